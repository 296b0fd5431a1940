/* A read-only view of a world's storage, for tools. Nothing here stamps, creates an archetype or alters the hash.
 * For the main thread; what it returns lasts until the next structural change. */
#pragma once

#include <tickwire/chunk.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_archetype_info {
    const tw_type *const *types; /* In the order of their registration. */
    uint32_t type_count;
    uint32_t capacity; /* The rows of a chunk. */
    uint32_t entities;
    uint32_t chunks;          /* That have entities. */
    uint32_t reserved_chunks; /* That its blocks have room for. */
    /* The bytes of a chunk's columns: capacity x 8 for the ids, and capacity x row_size for each type, each rounded up
     * to 64. */
    uint32_t chunk_size;
    uint64_t order_version; /* When an entity last came or went. */
    bool remnant;           /* Its entities are destroyed, and wait for their cleanup types to be removed. */
} tw_archetype_info;

typedef struct tw_chunk_info {
    uint32_t archetype;
    uint32_t count; /* 0 if there is no such chunk. */
    const tw_entity *entities;
    tw_stamp order;
} tw_chunk_info;

typedef struct tw_column_info {
    const void *values; /* Null if the chunk lacks the type. Row n is at n x row_size. */
    uint32_t row_size;  /* 0 for tags, and for shared and chunk types, which have one value. */
    tw_stamp change;
    const uint64_t *enabled;      /* Two words with a bit for each row; null unless the type is enableable. */
    const uint64_t *row_versions; /* Null unless the type tracks rows. */
} tw_column_info;

typedef struct tw_entity_info {
    uint32_t archetype;
    uint32_t chunk; /* 0 if the entity does not exist. */
    uint32_t row;
} tw_entity_info;

/* An archetype's id is its index in the order of creation. Archetypes never go away, but for a restore. */
TW_API uint32_t tw_archetype_count(const tw_world *world);
TW_API tw_archetype_info tw_archetype_inspect(const tw_world *world, uint32_t archetype);

/* No version in any of the archetype's chunks is above this, so an observer that has seen it can pass them over. */
TW_API uint64_t tw_archetype_version(tw_world *world, uint32_t archetype);

/* The id of the archetype's first chunk for `after` 0, or else of the one that follows `after`; 0 at the end. */
TW_API uint32_t tw_archetype_next_chunk(const tw_world *world, uint32_t archetype, uint32_t after);

TW_API tw_chunk_info tw_chunk_inspect(const tw_world *world, uint32_t chunk);
TW_API tw_column_info tw_column_inspect(tw_world *world, uint32_t chunk, const tw_type *type);
TW_API tw_entity_info tw_entity_inspect(const tw_world *world, tw_entity entity);

/* One type's share of tw_world_hash, to tell where two worlds differ. 0 if no entity has it. */
TW_API uint64_t tw_type_hash(tw_world *world, const tw_type *type);

/* Calls `read` for each item below `count`, on all the world's workers, and returns when all are done. Outside systems
 * and edits. `worker` is below the world's `workers`, and no two calls run at once with the same one. `read` may do
 * what a job may that has declared every type as a lookup: so it can neither write nor record commands. */
typedef void tw_read_function(void *context, uint32_t item, uint32_t worker);
TW_API tw_error tw_world_read_parallel(tw_world *world, uint32_t count, tw_read_function *read, void *context);

/* Keeps a log of the entities that are created with a type or given it, in that order, which queries do not keep across
 * archetypes. A world logs one type at a time, until it is restored; null ends the log. Whole-query changes are not
 * logged, nor is anything once memory has run out. */
TW_API tw_error tw_arrivals_track(tw_world *world, const tw_type *type);

/* The entities that were logged since the last call, some of which may be gone or have lost the type. */
TW_API const tw_entity *tw_arrivals_take(tw_world *world, uint32_t *count);

/* Checks all that must hold of the storage, the queries' caches and the systems' order, once all jobs are complete. It
 * costs by the size of the world. TW_ERROR_CORRUPT names what does not hold: a sign of a stray write by the game, such
 * as one past the end of a column. */
TW_API tw_error tw_world_validate(tw_world *world);

#ifdef __cplusplus
}
#endif
