/* Restoring a snapshot: a new storage is built beside the old one, which goes only once nothing can fail. */
#include "base/hash.h"
#include "commands/stream.h"
#include "schedule/order.h"
#include "schedule/system.h"
#include "schedule/validate.h"
#include "snapshot/stored.h"
#include "workers/guard.h"

static tw_error replace_storage(tw_stored *stored) {
    tw_world *world = stored->world;
    tw_storage old = world->storage;
    world->storage = (tw_storage){.restored = true};
    tw_error error = tw_stored_load(stored);
    tw_storage kept = error ? old : world->storage;
    if (!error) world->storage = old;
    tw_storage_free(world);
    world->storage = kept;
    world->queries.revision++;
    world->queries.reset++;
    return error;
}

static void restore_counters(const tw_stored *stored) {
    tw_world *world = stored->world;
    world->tick = stored->tick;
    world->version = stored->version;
    world->seed = stored->seed;
    world->hz = stored->hz;
    tw_schedule_set_rules(world, stored->rules);
    world->lineage = tw_hash_mix(world->lineage, 1);
    tw_command_streams_reset(world);
    for (uint32_t i = 0; i < world->schedule.systems.count; i++) {
        tw_system *system = world->schedule.systems.items[i];
        system->last_version = 0;
        system->started = system->is_current = false;
        system->dt = (float)(system->period / world->hz);
    }
    for (const tw_stored_system *system = stored->systems; system < stored->systems + stored->system_count; system++) {
        if (!system->target) continue;
        system->target->enabled =
            system->enabled || (system->target->built_in && system->target->kind == TW_SYSTEM_PLAYBACK);
        system->target->started = system->started;
        system->target->last_version = system->last_version;
    }
    for (uint32_t i = 0; i < world->schedule.systems.count; i++)
        tw_system_set_baselines(world->schedule.systems.items[i]);
}

tw_error tw_snapshot_restore(tw_world *world, const tw_snapshot *snapshot, const tw_restore_desc *desc) {
    TW_TRY(tw_guard_between_ticks(world, __func__));
    if (!snapshot) return tw_fail_null(world, "snapshot");
    static const tw_restore_desc defaults;
    if (!desc) desc = &defaults;
    tw_arena_mark mark = world->scratch.top;
    tw_stored stored = {.world = world, .snapshot = snapshot};
    tw_error error = tw_stored_read(&stored);
    if (!error) error = tw_stored_match_types(&stored, desc);
    if (!error) error = replace_storage(&stored);
    bool restored = !error;
    if (restored) {
        restore_counters(&stored);
        error = tw_stored_add_new_types(&stored, desc);
    }
    tw_stored_free(&stored);
    world->scratch.top = mark;
    if (TW_VALIDATING) tw_world_assert_valid(world);
    for (uint32_t i = 0; restored && i < world->schedule.systems.count; i++) {
        tw_system *system = world->schedule.systems.items[i];
        tw_system_run_hook(system, system->desc.on_restore);
    }
    return error;
}
