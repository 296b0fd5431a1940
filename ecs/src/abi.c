/* The calls of ABI 1 whose structs can grow. Each converts between the released struct and today's. */
#include "released.h"

#include <tickwire/inspect.h>
#include <tickwire/job.h>
#include <tickwire/observe.h>
#include <tickwire/snapshot.h>
#include <tickwire/spatial.h>
#include <tickwire/world.h>

/* ---- What a caller fills ---- */

TW_RELEASED(tw_allocator, 24, (allocate), (release), (context));
TW_RELEASED(tw_world_desc, 104, (hz), (workers), (seed), (memory_limit), (allocator, 1, tw_allocator), (log),
            (log_context), (parameters), (parameter_count), (disabled_optimizations), (first_tick), (first_version));
TW_RELEASED(tw_change, 32, (add), (add_count), (remove), (remove_count));
TW_RELEASED(tw_system_desc, 712, (name), (kind), (query), (each_chunk), (parallel), (indexed), (no_commands), (update),
            (queries, 8), (lookups, 8), (context), (context_size), (group), (order), (before, 8), (after, 8), (every),
            (disabled), (in_order), (require, 8), (require_any, 8), (require_types, 8), (require_matching), (on_create),
            (on_start), (on_stop), (on_destroy), (on_restore));
TW_RELEASED(tw_job_desc, 328, (name), (run), (each_batch), (count), (batch_size), (query), (each_chunk), (parallel),
            (indexed), (no_commands), (lookups, 8), (after, 8), (context), (context_size));
TW_RELEASED(tw_observer, 32, (before_command), (after_command), (context), (trace), (unfused), (audit));
TW_RELEASED(tw_snapshot_desc, 32, (previous), (allocator, 1, tw_allocator));
TW_RELEASED(tw_restore_desc, 24, (allow_data_loss), (on_migrate), (context));
TW_RELEASED(tw_spatial_desc, 72, (type), (x), (y), (z), (cell_size), (filter), (name), (group), (marker));

TW_RELEASED_CALL(tw_world *, tw_world_create, const tw_world_desc_1 *desc) {
    return tw_world_create(TW_FROM_1(tw_world_desc, desc));
}

TW_RELEASED_CALL(tw_error, tw_entities_change, tw_world *world, const tw_entity *entities, uint32_t count,
                 const tw_change_1 *change) {
    return tw_entities_change(world, entities, count, TW_FROM_1(tw_change, change));
}

TW_RELEASED_CALL(tw_error, tw_query_change_all, tw_query *query, const tw_change_1 *change) {
    return tw_query_change_all(query, TW_FROM_1(tw_change, change));
}

TW_RELEASED_CALL(tw_system *, tw_system_add, tw_world *world, const tw_system_desc_1 *desc) {
    return tw_system_add(world, TW_FROM_1(tw_system_desc, desc));
}

TW_RELEASED_CALL(tw_error, tw_job_schedule, tw_update *update, const tw_job_desc_1 *desc, tw_job *handle) {
    return tw_job_schedule(update, TW_FROM_1(tw_job_desc, desc), handle);
}

TW_RELEASED_CALL(void, tw_world_observe, tw_world *world, const tw_observer_1 *observer) {
    tw_world_observe(world, TW_FROM_1(tw_observer, observer));
}

TW_RELEASED_CALL(tw_snapshot *, tw_snapshot_create, tw_world *world, const tw_snapshot_desc_1 *desc) {
    return tw_snapshot_create(world, TW_FROM_1(tw_snapshot_desc, desc));
}

TW_RELEASED_CALL(tw_snapshot *, tw_snapshot_from_parts, const tw_snapshot_part *parts, uint32_t count,
                 const tw_snapshot_desc_1 *desc) {
    return tw_snapshot_from_parts(parts, count, TW_FROM_1(tw_snapshot_desc, desc));
}

TW_RELEASED_CALL(tw_error, tw_snapshot_restore, tw_world *world, const tw_snapshot *snapshot,
                 const tw_restore_desc_1 *desc) {
    return tw_snapshot_restore(world, snapshot, TW_FROM_1(tw_restore_desc, desc));
}

TW_RELEASED_CALL(tw_spatial *, tw_spatial_add, tw_world *world, const tw_spatial_desc_1 *desc) {
    return tw_spatial_add(world, TW_FROM_1(tw_spatial_desc, desc));
}

TW_RELEASED_CALL(tw_spatial *, tw_spatial_create, tw_world *world, const tw_spatial_desc_1 *desc) {
    return tw_spatial_create(world, TW_FROM_1(tw_spatial_desc, desc));
}

/* ---- What the library returns ---- */

TW_RELEASED(tw_world_info, 72, (tick), (version), (place), (hz), (seed), (workers), (entities), (chunks), (memory),
            (memory_limit));
TW_RELEASED(tw_type_info, 40, (id), (alignment), (row_size), (padding), (from_setup), (built_in), (write_groups),
            (write_group_count));
TW_RELEASED(tw_archetype_info, 48, (types), (type_count), (capacity), (entities), (chunks), (reserved_chunks),
            (chunk_size), (order_version), (remnant));
TW_RELEASED(tw_chunk_info, 32, (archetype), (count), (entities), (order));
TW_RELEASED(tw_column_info, 48, (values), (row_size), (change), (enabled), (row_versions));
TW_RELEASED(tw_entity_info, 12, (archetype), (chunk), (row));
TW_RELEASED(tw_explanation, 344, (exclusion), (clause), (type), (target), (text, 320));
TW_RELEASED(tw_system_info, 120, (name), (id), (kind), (group), (depth), (period), (enabled), (parallel),
            (last_version), (queries), (query_count), (access), (access_count), (skipped), (time_ns), (entities),
            (chunks), (filtered_chunks), (commands), (failed_commands), (fused));
TW_RELEASED(tw_tick_info, 96, (tick), (time_ns), (structural_changes), (commands), (failed_commands), (sync_points),
            (sync_point_count), (jobs), (job_count), (edges), (edge_count), (spans), (span_count), (truncated));
TW_RELEASED(tw_snapshot_info, 40, (tick), (version), (part_count), (size), (unshared_size));

TW_RELEASED_CALL(tw_world_info_1, tw_world_inspect, const tw_world *world) {
    return tw_world_info_to_1(tw_world_inspect(world));
}

TW_RELEASED_CALL(tw_type_info_1, tw_type_inspect, const tw_world *world, const tw_type *type) {
    return tw_type_info_to_1(tw_type_inspect(world, type));
}

TW_RELEASED_CALL(tw_archetype_info_1, tw_archetype_inspect, const tw_world *world, uint32_t archetype) {
    return tw_archetype_info_to_1(tw_archetype_inspect(world, archetype));
}

TW_RELEASED_CALL(tw_chunk_info_1, tw_chunk_inspect, const tw_world *world, uint32_t chunk) {
    return tw_chunk_info_to_1(tw_chunk_inspect(world, chunk));
}

TW_RELEASED_CALL(tw_column_info_1, tw_column_inspect, tw_world *world, uint32_t chunk, const tw_type *type) {
    return tw_column_info_to_1(tw_column_inspect(world, chunk, type));
}

TW_RELEASED_CALL(tw_entity_info_1, tw_entity_inspect, const tw_world *world, tw_entity entity) {
    return tw_entity_info_to_1(tw_entity_inspect(world, entity));
}

TW_RELEASED_CALL(tw_explanation_1, tw_query_explain, tw_query *query, tw_entity entity) {
    return tw_explanation_to_1(tw_query_explain(query, entity));
}

TW_RELEASED_CALL(tw_system_info_1, tw_system_inspect, const tw_system *system) {
    return tw_system_info_to_1(tw_system_inspect(system));
}

TW_RELEASED_CALL(tw_tick_info_1, tw_tick_inspect, tw_world *world) { return tw_tick_info_to_1(tw_tick_inspect(world)); }

TW_RELEASED_CALL(tw_snapshot_info_1, tw_snapshot_inspect, const tw_snapshot *snapshot) {
    return tw_snapshot_info_to_1(tw_snapshot_inspect(snapshot));
}
