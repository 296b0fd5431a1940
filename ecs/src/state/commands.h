/* How recorded commands lie in memory.
 *
 * Each worker appends to its own *stream* of pages. A stream is cut into *segments*, each with the key by which
 * playback sorts it. A segment is a series of *runs*, and a run is one header followed by any number of like commands:
 * a target, then a value. So a loop that records one kind of command writes little more than ids, and playback sees the
 * likeness. */
#pragma once

#include "base/platform.h"

#include <tickwire/observe.h>

enum { TW_ON_QUERY = 1 << 8 };

typedef struct tw_command_run {
    const tw_type *type;
    uint32_t kind;     /* A tw_command_kind, with or without TW_ON_QUERY. */
    uint32_t argument; /* Whether there is a value, or it is to be on; or the number of elements or components. */
    uint32_t item_size;
    uint32_t count;
} tw_command_run;

static inline tw_entity *tw_command_item(const tw_command_run *run, uint32_t index) {
    return (tw_entity *)((unsigned char *)(run + 1) + (size_t)index * run->item_size);
}

static inline const tw_command_run *tw_command_run_after(const tw_command_run *run) {
    return (const tw_command_run *)tw_command_item(run, run->count);
}

/* A command on a query has a null target and its value, if any, and then this: a copy of the query, followed by its
 * terms and by the values that they filter on. */
typedef struct tw_recorded_query {
    tw_query_desc desc;
    uint64_t since;
} tw_recorded_query;

/* After its original, a creation holds one of these for each component, each followed by its value. */
typedef struct tw_recorded_component {
    const tw_type *type;
    uint32_t count; /* Of values. */
    uint32_t size;  /* Their bytes, rounded up to 8. */
    bool given;     /* Even if it is a buffer of no elements. */
} tw_recorded_component;

typedef struct tw_command_key {
    uint64_t order; /* Of the update or the job. */
    uint32_t sort_key;
    uint32_t part; /* The batch, or the span of chunks. */
} tw_command_key;

typedef struct tw_command_segment {
    tw_command_key key;
    uint32_t sequence; /* Within its stream. Segments with equal keys are always in the same one. */
    uint32_t run_count;
    uint32_t chunk; /* For tw_command_info. */
    tw_system *recorder;
    struct tw_command_segment *previous;
} tw_command_segment;

typedef struct tw_command_page {
    struct tw_command_page *next;
    size_t size;
} tw_command_page;

typedef struct tw_command_stream {
    unsigned char *cursor, *limit;
    tw_command_run *run;       /* The one that can still be added to, or null. */
    const tw_commands *writer; /* Whose key the last segment has; null if the next command needs a new segment. */
    tw_command_segment *segment;
    tw_command_page *pages;
    uint32_t segment_count;
    uint32_t placeholder_count;
    uint32_t index;
} tw_command_stream;

struct tw_commands {
    tw_world *world;
    tw_command_stream *stream;
    tw_system *recorder;
    tw_command_key key;
};

typedef struct tw_command_state {
    tw_commands main;
    uint64_t last_order;
    uint32_t playbacks; /* Placeholders carry it, so that an old one is known for what it is. */
    bool playing;
    bool applying;       /* An error now means that a command is skipped. */
    tw_system *recorder; /* Of that command. */
    tw_mutex mutex;      /* Guards the rest. */
    tw_command_page *spare_pages;
    size_t spare_size;
    size_t used_size;
    size_t provided_for; /* The greatest `used_size` that the spare pages were stocked for. */
} tw_command_state;

/* A placeholder: bit 63, the playback's number, the stream, and the index among that stream's. */
#define TW_PLACEHOLDER_BIT (1ull << 63)

static inline uint64_t tw_placeholder_id(uint32_t playbacks, uint32_t stream, uint32_t index) {
    return TW_PLACEHOLDER_BIT | (uint64_t)(playbacks & 0x7fffff) << 40 | (uint64_t)stream << 32 | index;
}

/* Call it whenever a tw_commands is set up or its key changes. */
static inline void tw_commands_rekey(tw_commands *commands) { commands->stream->writer = NULL; }
