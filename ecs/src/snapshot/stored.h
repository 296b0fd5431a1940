/* A snapshot's head, read and checked, and what becomes of each stored type in the world that it is restored to. All of
 * it lies in the world's scratch, or points into the snapshot. */
#pragma once

#include "base/reader.h"
#include "snapshot/plan.h"
#include "snapshot/snapshot.h"
#include "storage/storage.h"

typedef struct tw_stored_type {
    tw_type_record *record; /* In the head's own registry. */
    bool from_setup;
    bool has_values; /* Some entity has it. */
    tw_reader write_groups;
    bool adopted;           /* The world lacked it, and takes it as it was stored. */
    tw_type_record *target; /* The world's type; null if it is gone. */
    bool identical;         /* Values can be copied as they are. Otherwise they go by the plan. */
    tw_conversion_plan plan;
} tw_stored_type;

typedef struct tw_stored_system {
    tw_system *target; /* Null if it is gone. */
    bool enabled;
    bool started;
    uint64_t last_version;
} tw_stored_system;

typedef struct tw_stored_block {
    uint32_t id;
    uint32_t slot_count;
    const uint8_t *counts;
    uint32_t chunk_count;
    uint32_t row_count;
    tw_part *const *parts; /* Its ids, then its columns. */
} tw_stored_block;

typedef struct tw_stored_archetype {
    bool remnant;
    uint64_t order_version;
    uint32_t type_count;
    tw_stored_type **types;
    uint32_t block_count;
    tw_stored_block *blocks;
    tw_reader part_filled;
    tw_archetype *target; /* Null if its entities are remnants with no cleanup type left. */
} tw_stored_archetype;

typedef struct tw_stored {
    tw_world *world;
    const tw_snapshot *snapshot;
    uint64_t tick, version, seed;
    double hz;
    tw_rules_edition rules;
    uint64_t entity_count;
    uint32_t type_count, system_count, archetype_count;
    tw_stored_type *types;
    tw_stored_system *systems;
    tw_stored_archetype *archetypes;
    tw_registry registry;
} tw_stored;

/* `stored` is zero but for `world` and `snapshot`. Call tw_stored_free whether it succeeds or not. */
tw_error tw_stored_read(tw_stored *stored);
void tw_stored_free(tw_stored *stored);

/* Finds or registers the target of each type, and plans its conversions. */
tw_error tw_stored_match_types(tw_stored *stored, const tw_restore_desc *desc);

/* Converts `count` values that lie side by side on both sides. A null `from` gives a changed type's defaults. */
void tw_stored_convert(const tw_stored_type *type, void *to, const void *from, size_t count);

/* Fills the world's storage, which is empty. On failure that is left fit only to be freed. */
tw_error tw_stored_load(tw_stored *stored);

/* Gives the types that were not stored to the entities that their migrations name, once the world is restored. */
tw_error tw_stored_add_new_types(const tw_stored *stored, const tw_restore_desc *desc);

tw_error tw_fail_corrupt(tw_world *world, const char *what);
