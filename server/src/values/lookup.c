/* Finds types, fields, systems and entities by name, and words the errors for those that are not there. */
#include "values/lookup.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tickwire/inspect.h>
#include <tickwire/migration.h>
#include <tickwire/world.h>

#include "base/nearest.h"

/* A misspelt name must not cost a tick, so the search for a near one looks no further than this many entities. */
#define MAX_NAME_SEARCH 20000

bool tw_type_is_component(const tw_type *type) { return type->kind != TW_KIND_STRUCT && type->kind != TW_KIND_ENUM; }

const tw_type *tw_lookup_component(tw_problem *problem, const tw_world *world, const char *name) {
    const tw_type *type = tw_migration_find_type(world, name);
    if (type && tw_type_is_component(type)) return type;
    if (type) {
        tw_problem_fail(problem, TW_FAULT_INVALID, "'%s' is the type of a field, not a component", name);
        return NULL;
    }
    tw_nearest nearest = {.wanted = name};
    for (uint32_t index = 0; (type = tw_type_at(world, index)); index++)
        if (tw_type_is_component(type)) tw_nearest_offer(&nearest, type->name);
    tw_problem_fail(problem, TW_FAULT_NOT_FOUND, "there is no component '%.128s'%s", name, tw_nearest_hint(&nearest));
    return NULL;
}

const tw_field *tw_lookup_field(tw_problem *problem, const tw_type *type, const char *name) {
    name = tw_migration_member_name(type, name);
    for (uint32_t i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, name) == 0) return &type->fields[i];
    tw_nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < type->field_count; i++) tw_nearest_offer(&nearest, type->fields[i].name);
    tw_problem_fail(problem, TW_FAULT_NOT_FOUND, "%s has no field '%.128s'%s", type->name, name,
                    tw_nearest_hint(&nearest));
    return NULL;
}

const tw_constant *tw_lookup_constant(tw_problem *problem, const tw_type *enumeration, const char *name) {
    name = tw_migration_member_name(enumeration, name);
    tw_nearest nearest = {.wanted = name};
    for (uint32_t i = 0; i < enumeration->constant_count; i++)
        if (strcmp(enumeration->constants[i].name, name) == 0) return &enumeration->constants[i];
    for (uint32_t i = 0; i < enumeration->constant_count; i++)
        tw_nearest_offer(&nearest, enumeration->constants[i].name);
    tw_problem_fail(problem, TW_FAULT_INVALID, "%s has no value '%.128s'%s", enumeration->name, name,
                    tw_nearest_hint(&nearest));
    return NULL;
}

tw_system *tw_lookup_system(tw_problem *problem, tw_world *world, const char *name) {
    tw_system *system = tw_system_find(world, name);
    if (system) return system;
    tw_nearest nearest = {.wanted = name};
    for (uint32_t index = 0; (system = tw_system_at(world, index)); index++)
        tw_nearest_offer(&nearest, tw_system_inspect(system).name);
    tw_problem_fail(problem, TW_FAULT_NOT_FOUND, "there is no system '%.128s'%s", name, tw_nearest_hint(&nearest));
    return NULL;
}

static void offer_entity_names(const tw_world *world, tw_nearest *nearest) {
    uint32_t searched = 0;
    for (uint32_t archetype = 0; archetype < tw_archetype_count(world) && searched < MAX_NAME_SEARCH; archetype++) {
        /* Named entities are mostly in small archetypes, so a large one gets only a share of the search. */
        uint32_t stop = searched + MAX_NAME_SEARCH / 10;
        for (uint32_t id = 0; searched < stop && (id = tw_archetype_next_chunk(world, archetype, id));) {
            tw_chunk_info chunk = tw_chunk_inspect(world, id);
            searched += chunk.count;
            for (uint32_t row = 0; row < chunk.count; row++) {
                const char *name = tw_entity_name(world, chunk.entities[row]);
                if (name) tw_nearest_offer(nearest, name);
            }
        }
    }
}

tw_entity tw_lookup_name(tw_problem *problem, const tw_world *world, const char *name) {
    tw_entity entity = tw_entity_find(world, name);
    if (entity.id) return entity;
    tw_nearest nearest = {.wanted = name};
    offer_entity_names(world, &nearest);
    tw_problem_fail(problem, TW_FAULT_NOT_FOUND, "no entity is named '%.128s'%s", name, tw_nearest_hint(&nearest));
    return entity;
}

bool tw_lookup_reference(tw_problem *problem, const tw_world *world, const tw_value *reference, tw_entity *entity) {
    const char *name = tw_value_text(reference);
    *entity = name ? tw_lookup_name(problem, world, name) : (tw_entity){0};
    if (name) return entity->id != 0;
    if (tw_value_to_uint(reference, &entity->id) && entity->id <= TW_MAX_ENTITY_ID) return true;
    return tw_problem_fail(problem, TW_FAULT_INVALID, "an entity is a name, or a whole number from 0 to 2^53 - 1");
}

tw_entity tw_lookup_entity(tw_problem *problem, const tw_world *world, const tw_value *reference) {
    tw_entity entity;
    if (!tw_lookup_reference(problem, world, reference, &entity)) return (tw_entity){0};
    if (tw_entity_exists(world, entity)) return entity;
    tw_problem_fail(problem, TW_FAULT_NOT_FOUND, "entity %" PRIu64 " is dead, or never existed", entity.id);
    return (tw_entity){0};
}

bool tw_lookup_free_name(tw_problem *problem, const tw_world *world, const char *name) {
    if (!*name || strlen(name) > TW_MAX_NAME)
        tw_problem_fail(problem, TW_FAULT_INVALID, "a name has 1 to %d bytes, not %zu", TW_MAX_NAME, strlen(name));
    else if (tw_entity_find(world, name).id)
        tw_problem_fail(problem, TW_FAULT_CONFLICT, "an entity is named '%s' already", name);
    return !problem->fault;
}

tw_label tw_entity_label(tw_entity entity, const char *name) {
    tw_label label;
    if (name && *name) snprintf(label.text, sizeof label.text, "%s", name);
    else snprintf(label.text, sizeof label.text, "entity %" PRIu64, entity.id);
    return label;
}

static tw_fault fault_of(tw_error error) {
    switch (error) {
    case TW_ERROR_DEAD_ENTITY:
    case TW_ERROR_MISSING_TYPE:
    case TW_ERROR_NOT_FOUND: return TW_FAULT_NOT_FOUND;
    case TW_ERROR_CONFLICT:
    case TW_ERROR_BUSY:
    case TW_ERROR_ORDER: return TW_FAULT_CONFLICT;
    case TW_ERROR_LIMIT:
    case TW_ERROR_NO_MEMORY: return TW_FAULT_LIMIT;
    default: return TW_FAULT_INVALID;
    }
}

bool tw_problem_fail_world(tw_problem *problem, tw_world *world) {
    tw_failure failure = tw_world_last_error(world);
    return tw_problem_fail(problem, fault_of(failure.error), "%s", failure.message);
}

bool tw_check_entity_limit(tw_problem *problem, uint64_t count, uint32_t limit) {
    if (count <= limit) return true;
    return tw_problem_fail(problem, TW_FAULT_LIMIT,
                           "%" PRIu64 " entities are over the limit of %u entities per request", count, limit);
}

bool tw_check_memory_limit(tw_problem *problem, const tw_world *world, uint64_t bytes) {
    tw_world_info info = tw_world_inspect(world);
    if (!info.memory_limit || info.memory + bytes <= info.memory_limit) return true;
    return tw_problem_fail(problem, TW_FAULT_LIMIT, "the world would pass its memory limit of %zu bytes",
                           info.memory_limit);
}
