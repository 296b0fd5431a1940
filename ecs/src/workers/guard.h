/* The checks and waits that stand before every use of the storage. Each costs two tests when no job is about. */
#pragma once

#include "storage/storage.h"

/* Fails in a job. `call` names the public function, for the message. */
tw_error tw_guard_main(tw_world *world, const char *call);

/* Fails unless the world is at rest: in no job, system, iteration or edit. */
tw_error tw_guard_idle(tw_world *world, const char *call);

/* Fails unless it is at rest, and no tick is part-run. */
tw_error tw_guard_between_ticks(tw_world *world, const char *call);

/* Waits for all jobs, on the main thread. It is a sync point if any was scheduled since the last, even one that has
 * ended, so that the record does not depend on timing. */
void tw_jobs_sync(tw_world *world, const char *cause);

tw_error tw_guard_structure_slowly(tw_world *world, const char *call);
tw_error tw_guard_access_slowly(tw_world *world, tw_type_record *type, bool write);

/* Begins a structural change: fails in a job or an iteration, and otherwise waits for all jobs. */
TW_INLINE tw_error tw_guard_structure(tw_world *world, const char *call) {
    if (TW_LIKELY(!tw_current_task && world && !world->iterating && !world->jobs.unsynced)) return TW_OK;
    return tw_guard_structure_slowly(world, call);
}

/* Before reaching a type by entity: a job must have declared that, and the main thread waits for the jobs in its way.
 */
TW_INLINE tw_error tw_guard_access(tw_world *world, tw_type_record *type, bool write) {
    if (TW_LIKELY(!tw_current_task && !world->jobs.guarded)) return TW_OK;
    return tw_guard_access_slowly(world, type, write);
}

tw_type_record *tw_component_register(tw_world *world, const tw_type *type);

/* The record of a component type, which is registered if need be. Null on error. */
TW_INLINE tw_type_record *tw_component_record(tw_world *world, const tw_type *type) {
    tw_type_record *record = tw_registry_resolve(&world->types, type);
    return TW_LIKELY(record && tw_type_is_component(&record->type)) ? record : tw_component_register(world, type);
}
