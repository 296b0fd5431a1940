/* The errors for an entity that is not there, or lacks something. */
#include "storage/records.h"

#include <inttypes.h>

tw_error tw_fail_dead(tw_world *world, tw_entity entity) {
    if (!entity.id) return tw_fail(world, TW_ERROR_DEAD_ENTITY, "the entity is null");
    if (entity.id & TW_PLACEHOLDER_BIT)
        return tw_fail(world, TW_ERROR_DEAD_ENTITY, "the entity is a placeholder, which only commands can use");
    return tw_fail(world, TW_ERROR_DEAD_ENTITY, "entity %" PRIu64 " %s", entity.id,
                   tw_record_find(&world->storage, entity) ? "was destroyed, and only its cleanup types remain"
                                                           : "does not exist");
}

tw_error tw_fail_missing(tw_world *world, tw_entity entity, const tw_type *type) {
    if (!type || !type->name) return tw_fail_null(world, "type");
    if (!tw_record_find(&world->storage, entity)) return tw_fail_dead(world, entity);
    if (!tw_registry_resolve(&world->types, type) && tw_registry_find(&world->types, type->name))
        return tw_fail(world, TW_ERROR_CONFLICT, "the world has another type named %s", type->name);
    return tw_fail(world, TW_ERROR_MISSING_TYPE, "entity %" PRIu64 " has no %s", entity.id, type->name);
}
