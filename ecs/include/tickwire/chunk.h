/* A chunk as a chunk function sees it: up to 128 entities of one archetype, column by column. */
#pragma once

#include <tickwire/type.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_ROWS 128      /* In a chunk. */
#define TW_CHUNK_BYTES 16320 /* What a chunk's columns may total, unless it has just one row. */

typedef struct tw_chunk {
    int count;                 /* The rows, matching or not. */
    bool masked;               /* Some rows do not match. TW_EACH passes over them. */
    bool unchanged;            /* Set it to say that nothing was written: the chunk is then not stamped. */
    bool stop;                 /* Set it to end the iteration after this chunk. Parallel jobs ignore it. */
    uint64_t mask[2];          /* When `masked`: a bit for each row that matches. */
    const tw_entity *entities; /* One a row. */
    /* One for each term of the query, in order; null where the chunk lacks the type. That of a shared or chunk type
     * points to its one value. A query's view function gives them names and types. */
    void *const *columns;
    uint32_t id;          /* Names the chunk for as long as it has entities. */
    uint32_t first_index; /* The matching rows before this chunk. A parallel job has it only when `indexed`. */
    float dt;             /* In seconds, scaled for a system that runs every nth tick. */
    uint64_t tick;        /* The one in progress, counted from 1. */
    tw_world *world;
    tw_commands *commands;
    void *context;
    uint64_t version;      /* The one that its writes get. */
    uint64_t last_version; /* That of the system's previous update; outside a system, the query's baseline. */
} tw_chunk;

typedef void tw_chunk_function(tw_chunk *chunk);

/* Finds the first stretch of matching rows at or after *end. TW_EACH is the way to use it. */
static inline bool tw_chunk_next_rows(const tw_chunk *chunk, int *begin, int *end) {
    int row = *end;
    if (row >= chunk->count) return false;
    if (!chunk->masked) {
        *begin = 0;
        *end = chunk->count;
        return true;
    }
    uint64_t ahead = chunk->mask[row / 64] >> (row % 64);
    if (!ahead) {
        if (row >= 64 || !chunk->mask[1]) return false;
        row = 64;
        ahead = chunk->mask[1];
    }
    int gap = __builtin_ctzll(ahead);
    uint64_t after = ~(ahead >> gap);
    *begin = row + gap;
    *end = *begin + (after ? __builtin_ctzll(after) : 64);
    return true;
}

/* Loops `row` over the matching rows. With none masked it is one plain loop, which compilers vectorise at -O3.
 * `break` and `continue` work as in any loop. */
#define TW_EACH(chunk, row)                                                                                  \
    for (int row = 0, row##_end = 0; (row) == row##_end && tw_chunk_next_rows((chunk), &(row), &row##_end);) \
        for (; (row) < row##_end; (row)++)

/* The entity's index in the query: dense from 0 over matching rows, whatever the number of workers. */
TW_API uint32_t tw_chunk_index(const tw_chunk *chunk, int row);

/* The type of the query's nth term, for a function that serves several queries. */
TW_API const tw_type *tw_chunk_type(const tw_chunk *chunk, uint32_t term);

/* Whether the chunk's archetype has the type, be it in the query or not. */
TW_API bool tw_chunk_has(const tw_chunk *chunk, const tw_type *type);

/* The chunk's change version for a type, 0 if it lacks it. A job must have the type as a term or a lookup. */
TW_API uint64_t tw_chunk_version(const tw_chunk *chunk, const tw_type *type);

/* The version at which an entity last came or went. */
TW_API uint64_t tw_chunk_order_version(const tw_chunk *chunk);

/* Whether those are newer than the query's baseline, which for a system is its previous update. */
TW_API bool tw_chunk_did_change(const tw_chunk *chunk, const tw_type *type);
TW_API bool tw_chunk_did_reorder(const tw_chunk *chunk);

/* A row's enable bit. Setting it needs the type as a term with write access. */
TW_API bool tw_chunk_is_enabled(const tw_chunk *chunk, int row, const tw_type *type);
TW_API tw_error tw_chunk_enable(tw_chunk *chunk, int row, const tw_type *type, bool enabled);

/* Sets a shared value or a chunk component for the whole chunk with that id; its rows stay where they are. For a
 * shared type it is a structural change. */
TW_API tw_error tw_chunk_set(tw_world *world, uint32_t chunk, const tw_type *type, const void *value);

#ifdef __cplusplus
}
#endif
