/* The types of the random tests: every kind, each holding a number, and some an entity too. */
#pragma once

#include <tickwire/tickwire.h>

enum {
    PLAIN,
    POINTER,
    WIDE, /* Lowers a chunk's capacity. */
    SWITCH,
    TRACKED,
    TRACKED_SWITCH,
    TAG,
    FLAG,
    LIST,
    SWITCHED_LIST,
    CELL,
    TEAM,
    AREA,
    HANDLE,
    TRAIL,
    PREFAB,
    DISABLED,
    LINKED,
    TYPE_COUNT
};

enum { MAX_VALUE_SIZE = 504, SHARED_VALUES = 3 };

extern const tw_type *const palette[TYPE_COUNT];

/* A value, or a buffer's element, whatever its type. */
typedef struct item {
    int32_t number;
    tw_entity target;
} item;

static inline bool is_kind(int type, tw_kind kind) { return palette[type]->kind == kind; }
static inline bool has_flag(int type, uint32_t flag) { return (palette[type]->flags & flag) != 0; }
static inline bool holds_entity(int type) { return type == LINKED || palette[type]->size == sizeof(item); }

/* Writes the fields, and leaves the padding as it is. */
void encode_item(int type, item value, void *bytes);
item decode_item(int type, const void *bytes);

/* Registers them all, and puts TAG and SWITCH in the write group of PLAIN. */
tw_error register_palette(tw_world *world);

static inline bool one_in(tw_random *random, uint32_t count) { return tw_random_below(random, count) == 0; }
