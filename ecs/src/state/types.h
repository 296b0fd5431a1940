/* What a world keeps of its types. */
#pragma once

#include "base/table.h"

#include <tickwire/buffer.h>

/* The types that are registered first in every world, by id. */
enum { TW_TYPE_PREFAB, TW_TYPE_DISABLED, TW_TYPE_LINKED, TW_BUILT_IN_TYPES };

typedef struct tw_type_record {
    tw_type type; /* First, so that the world's own description leads straight to its record. */
    uint32_t id;
    uint32_t row_size;
    uint32_t alignment;
    uint32_t padding;
    uint32_t depth; /* Of its nested structs. */
    bool from_setup;
    bool splits_bytes; /* Some byte is partly a bit-field's, and partly padding. */
    uint64_t name_hash;
    unsigned char *field_bytes;              /* A value with each bit of a field set. Null if that is every bit. */
    TW_ARRAY(uint32_t) entity_offsets;       /* Of every entity field, however nested. */
    TW_ARRAY(const tw_type *) write_groups;  /* The types that it claims. */
    TW_ARRAY(const tw_type *) group_members; /* The types that claim it. */
    TW_ARRAY(struct tw_migration_desc *) migrations;
    const void *defaults;        /* Those of its latest migration that has any. */
    struct tw_type_usage *usage; /* The jobs that use it in this tick, if `usage_epoch` is current. */
    uint64_t usage_epoch;
} tw_type_record;

enum { TW_TYPE_CACHE_BITS = 10 };

typedef struct tw_registry {
    TW_ARRAY(tw_type_record *) records;
    tw_table by_name;
    /* Each entry is a description's address << 16 | its id. As one word, it can be read and written by any thread. */
    _Atomic uint64_t cache[1 << TW_TYPE_CACHE_BITS];
} tw_registry;

static inline tw_type_record *tw_record_of(const tw_type *registered) { return (tw_type_record *)registered; }

/* The unused bytes before each row of a buffer, which bring the elements after its head to their alignment. */
static inline uint32_t tw_buffer_lead(const tw_type_record *record) {
    bool strict = record->type.kind == TW_KIND_BUFFER && record->alignment > sizeof(tw_buffer);
    return strict ? record->alignment - (uint32_t)sizeof(tw_buffer) : 0;
}

static inline bool tw_type_is_component(const tw_type *type) { return type->kind < TW_KIND_STRUCT; }

static inline bool tw_type_is_per_chunk(const tw_type *type) {
    return type->kind == TW_KIND_SHARED || type->kind == TW_KIND_CHUNK;
}
