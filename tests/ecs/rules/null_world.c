/* No call crashes on a null world. There is no log to write to, so each error goes to standard error. */
#include "support/suite.h"

#include <criterion/redirect.h>
#include <tickwire/snapshot.h>
#include <tickwire/spatial.h>
#include <tickwire/transform.h>

Test(null_world, is_an_error_in_every_call, .init = cr_redirect_stderr) {
    const tw_entity e = {1ull << 32};
    const tw_type *type = &Shield_type;
    tw_buffer buffer = {0};
    uint32_t capacity = 0;
    const tw_error errors[] = {
        TW_SET(NULL, e, Shield, {1}),
        TW_SET(NULL, e, Cell, {1}),
        TW_ADD_ZERO(NULL, e, Shield),
        TW_REMOVE(NULL, e, Shield),
        TW_PUSH(NULL, e, Fat, {1}),
        tw_entity_enable(NULL, e, type, true),
        tw_entity_destroy(NULL, e),
        tw_entity_activate(NULL, e, true),
        tw_entity_set_name(NULL, e, "a"),
        tw_chunk_set(NULL, 128, &Cell_type, &(Cell){1}),
        tw_buffer_resize(NULL, &Fat_type, &buffer, 1),
        tw_buffer_trim(NULL, &Fat_type, &buffer),
        tw_world_tick(NULL),
        tw_world_step(NULL, NULL),
        tw_world_compact(NULL),
        tw_world_playback(NULL),
        tw_world_validate(NULL),
        tw_world_upgrade(NULL),
        tw_write_group_add(NULL, type, &A_type),
        tw_snapshot_restore(NULL, NULL, NULL),
        tw_hierarchy_add(NULL, NULL),
        tw_transform_add(NULL, NULL),
        tw_hierarchy_destroy(NULL, e),
        tw_module_populate(NULL),
        tw_jobs_complete(NULL),
    };
    for (uint32_t i = 0; i < LENGTH(errors); i++) EQUAL(errors[i], TW_ERROR_INVALID);
    const void *pointers[] = {
        TW_GET(NULL, e, Shield),
        TW_TRY_GET(NULL, e, Shield),
        TW_MODIFY(NULL, e, Shield),
        TW_SINGLETON(NULL, Shield),
        tw_entity_name(NULL, e),
        tw_type_find(NULL, "A"),
        tw_type_at(NULL, 0),
        tw_type_register(NULL, type),
        tw_system_find(NULL, "A"),
        tw_system_at(NULL, 0),
        tw_system_by_id(NULL, 1),
        tw_world_next_step(NULL),
        tw_world_running(NULL),
        tw_world_allocate(NULL, 1),
        tw_world_reserve(NULL, NULL, &capacity, 1, 1),
        tw_module_context(NULL),
        tw_column_inspect(NULL, 128, type).values,
        tw_spatial_add(NULL, &(tw_spatial_desc){&Position_type}),
    };
    for (uint32_t i = 0; i < LENGTH(pointers); i++) CHECK(!pointers[i]);
    const uint64_t numbers[] = {
        tw_entity_exists(NULL, e),
        tw_entity_is_alive(NULL, e),
        TW_HAS(NULL, e, Shield),
        tw_entity_is_enabled(NULL, e, type),
        tw_entity_version(NULL, e, type),
        TW_DID_CHANGE(NULL, e, Shield),
        tw_entity_find(NULL, "a").id,
        tw_singleton_find(NULL, type).id,
        tw_world_inspect(NULL).workers,
        tw_world_hash(NULL),
        tw_type_hash(NULL, type),
        tw_type_inspect(NULL, type).row_size,
        tw_type_count_entities(NULL, type),
        tw_archetype_count(NULL),
        tw_archetype_inspect(NULL, 0).capacity,
        tw_archetype_version(NULL, 0),
        tw_archetype_next_chunk(NULL, 0, 0),
        tw_chunk_inspect(NULL, 128).count,
        tw_entity_inspect(NULL, e).chunk,
        tw_tick_inspect(NULL).tick,
        tw_world_is_replaying(NULL),
        tw_random_for(NULL, e).state,
    };
    for (uint32_t i = 0; i < LENGTH(numbers); i++) EQUAL(numbers[i], 0);
}
