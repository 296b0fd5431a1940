/* Snapshots: all of a world between two ticks, such that a restored world goes on exactly as the first did.
 *
 * A snapshot is a list of *parts*, byte strings that can be stored and read back. Parts that did not change are shared
 * with the previous snapshot. A snapshot never changes, may outlive its world, and may be used on any thread. */
#pragma once

#include <tickwire/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_snapshot tw_snapshot;

typedef struct tw_snapshot_desc {
    const tw_snapshot *previous; /* To share with. One from another world, or from before a restore, is ignored. */
    tw_allocator allocator;      /* For the snapshot, which does not count against the world's limit. */
} tw_snapshot_desc;

typedef struct tw_snapshot_part {
    const void *data; /* The same address in two snapshots means the same part. */
    size_t size;
    uint32_t element_size; /* A hint for compression: most of it is values of this many bytes. */
} tw_snapshot_part;

typedef struct tw_snapshot_info {
    uint64_t tick;
    uint64_t version;
    uint32_t part_count;
    size_t size;          /* Of all its parts. */
    size_t unshared_size; /* Of those that no other snapshot now holds: what destroying it would free. */
} tw_snapshot_info;

typedef struct tw_restore_desc {
    /* Go on where a type or a field that has stored values is gone, or is narrower than it was. Such values are
     * dropped or clamped. Otherwise that is TW_ERROR_DATA_LOSS, whose message lists them. */
    bool allow_data_loss;
    /* Told of each difference between the stored types and the world's: "Health.armor: added". */
    void (*on_migrate)(void *context, const char *difference, bool loses_data);
    void *context;
} tw_restore_desc;

/* Takes a snapshot, between ticks and with no command waiting; null on error. `desc` may be null. */
TW_API tw_snapshot *tw_snapshot_create(tw_world *world, const tw_snapshot_desc *desc);

/* A snapshot from stored parts, which are copied; null if memory runs out. They are checked when it is restored. */
TW_API tw_snapshot *tw_snapshot_from_parts(const tw_snapshot_part *parts, uint32_t count, const tw_snapshot_desc *desc);

/* Holds a snapshot for one more owner, each of whom calls tw_snapshot_destroy. Returns it. */
TW_API tw_snapshot *tw_snapshot_retain(tw_snapshot *snapshot);
TW_API void tw_snapshot_destroy(tw_snapshot *snapshot);

TW_API tw_snapshot_info tw_snapshot_inspect(const tw_snapshot *snapshot);
TW_API tw_snapshot_part tw_snapshot_part_at(const tw_snapshot *snapshot, uint32_t index);

/* Replaces the world's entities, tick, versions, seed, rate and rules, and the switch and last version of each system,
 * and then calls the on_restore hooks. Types, fields, enum constants and systems are matched by name. A stored type
 * that the world lacks is registered, unless one module's setup registered it and this world's did not: then it is
 * gone. migration.h adds former names, defaults and functions. On an error the world keeps its entities, unless it is
 * the adding of a type by `add_to` that fails: then it has the snapshot's. `desc` may be null. */
TW_API tw_error tw_snapshot_restore(tw_world *world, const tw_snapshot *snapshot, const tw_restore_desc *desc);

#ifdef __cplusplus
}
#endif
