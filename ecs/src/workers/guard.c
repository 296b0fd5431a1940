/* The slow halves of the guards, and the registering of types, which every guarded call may come to. */
#include "workers/guard.h"

#include "state/system.h"
#include "types/layout.h"
#include "workers/graph.h"
#include "workers/pool.h"
#include "workers/trace.h"

tw_error tw_guard_main(tw_world *world, const char *call) {
    if (!world) return tw_fail_null(NULL, "world");
    const tw_task *task = tw_task_of(world);
    if (!task) return TW_OK;
    return tw_fail(world, TW_ERROR_BUSY,
                   "%s is for the main thread, but a job of %s called it; record a command instead", call,
                   task->system->name);
}

tw_error tw_guard_idle(tw_world *world, const char *call) {
    TW_TRY(tw_guard_main(world, call));
    const char *where = world->schedule.current ? "a system"
                        : world->iterating      ? "an iteration"
                        : world->editing        ? "an edit"
                        : world->writer_holds   ? "a playback"
                                                : NULL;
    return where ? tw_fail(world, TW_ERROR_BUSY, "%s cannot be called within %s", call, where) : TW_OK;
}

tw_error tw_guard_between_ticks(tw_world *world, const char *call) {
    TW_TRY(tw_guard_idle(world, call));
    return world->schedule.place ? tw_fail(world, TW_ERROR_BUSY, "%s cannot be called in a part-run tick", call)
                                 : TW_OK;
}

void tw_jobs_sync(tw_world *world, const char *cause) {
    if (!world->jobs.unsynced) return;
    uint64_t begin = tw_cycles();
    tw_pool_wait(world, NULL);
    world->jobs.unsynced = false;
    tw_trace_add_sync_point(world, world->commands.playing ? "playback" : cause, begin);
}

tw_error tw_guard_structure_slowly(tw_world *world, const char *call) {
    TW_TRY(tw_guard_main(world, call));
    if (world->iterating)
        return tw_fail(world, TW_ERROR_BUSY,
                       "%s is a structural change, which cannot be made while iterating; record a command instead",
                       call);
    tw_jobs_sync(world, call);
    return TW_OK;
}

tw_error tw_guard_access_slowly(tw_world *world, tw_type_record *type, bool write) {
    const tw_task *task = tw_task_of(world);
    if (!task) {
        if (world->jobs.guarded) tw_claim_type_now(world, type, write);
        return TW_OK;
    }
    for (uint32_t i = 0; i < task->lookups.count; i++)
        if (task->lookups.items[i].type == type && (!write || task->lookups.items[i].flags & TW_WRITE)) return TW_OK;
    return tw_fail(world, TW_ERROR_UNDECLARED, "a job of %s %s %s by entity, but has not declared (%s, %s)",
                   task->system->name, write ? "writes" : "reads", type->type.name, write ? "lookup_write" : "lookup",
                   type->type.name);
}

/* Comes before the registering, so that a type is never there without its groups for a reason known by then. */
static tw_error check_write_groups(tw_world *world, const tw_type *type) {
    if (!type || !(type->flags & TW_EXTENDED) || !type->write_group_count || !type->write_groups) return TW_OK;
    TW_TRY(tw_guard_structure(world, "the registering of a type with write groups"));
    for (uint32_t i = 0; i < type->write_group_count; i++) {
        const tw_type *target = type->write_groups[i];
        if (!target || !tw_type_is_component(target) || !tw_type_is_component(type))
            return tw_fail(world, TW_ERROR_INVALID, "only components have write groups, or are in them");
    }
    return TW_OK;
}

/* The types that are nested in one were registered with it. */
static tw_error join_write_groups(tw_world *world, const tw_type *type) {
    for (uint32_t i = 0; type->flags & TW_EXTENDED && i < type->write_group_count; i++)
        TW_TRY(tw_write_group_add(world, type->write_groups[i], type));
    for (uint32_t i = 0; i < type->field_count; i++)
        if (type->fields[i].kind == TW_FIELD_NESTED) TW_TRY(join_write_groups(world, type->fields[i].type));
    return TW_OK;
}

const tw_type *tw_type_register(tw_world *world, const tw_type *type) {
    TW_NEED_WORLD(world, NULL);
    const tw_type_record *record = tw_registry_resolve(&world->types, type);
    if (record) return &record->type;
    if (tw_guard_main(world, "the registering of a type") || check_write_groups(world, type)) return NULL;
    tw_jobs_sync(world, __func__); /* Jobs read the registry. */
    uint32_t first = world->types.records.count;
    record = tw_registry_add(world, &world->types, type);
    for (uint32_t id = first; id < world->types.records.count; id++) {
        const tw_type_record *added = world->types.records.items[id];
        uint32_t offset = tw_layout_first_unexplained(added);
        if (offset < added->type.size)
            tw_log(world, TW_LOG_WARNING,
                   "type %s has bytes from offset %u that neither a field nor padding explains; unless it is listed, a "
                   "field is not shown, hashed or migrated",
                   added->type.name, offset);
    }
    return record && !join_write_groups(world, type) ? &record->type : NULL;
}

tw_type_record *tw_component_register(tw_world *world, const tw_type *type) {
    const tw_type *registered = tw_type_register(world, type);
    if (!registered || tw_type_is_component(registered)) return tw_record_of(registered);
    tw_fail_kind(world, registered, "a component");
    return NULL;
}
