/* The public calls on a world's types and write groups. */
#include "query/query.h"
#include "workers/guard.h"

const tw_type *tw_type_find(const tw_world *world, const char *name) {
    TW_NEED_WORLD(world, NULL);
    const tw_type_record *record = tw_registry_find(&world->types, name);
    return record ? &record->type : NULL;
}

uint32_t tw_type_count(const tw_world *world) {
    TW_NEED_WORLD(world, 0);
    return world->types.records.count;
}

const tw_type *tw_type_at(const tw_world *world, uint32_t index) {
    return index < tw_type_count(world) ? &world->types.records.items[index]->type : NULL;
}

tw_type_info tw_type_inspect(const tw_world *world, const tw_type *type) {
    TW_NEED_WORLD(world, (tw_type_info){0});
    const tw_type_record *record = tw_registry_resolve(&world->types, type);
    if (!record) return (tw_type_info){0};
    return (tw_type_info){.id = record->id,
                          .alignment = record->alignment,
                          .row_size = record->row_size,
                          .padding = record->padding,
                          .from_setup = record->from_setup,
                          .built_in = record->id < TW_BUILT_IN_TYPES,
                          .write_groups = record->write_groups.items,
                          .write_group_count = record->write_groups.count};
}

uint32_t tw_type_count_entities(const tw_world *world, const tw_type *type) {
    TW_NEED_WORLD(world, 0);
    const tw_type_record *record = tw_registry_resolve(&world->types, type);
    tw_archetype_list list = record ? tw_storage_archetypes_with(&world->storage, record->id) : (tw_archetype_list){0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < list.count; i++) count += list.items[i]->entity_count;
    return count;
}

tw_error tw_write_group_add(tw_world *world, const tw_type *target, const tw_type *member) {
    TW_TRY(tw_guard_structure(world, __func__));
    tw_type_record *claimed = tw_component_record(world, target),
                   *claimer = claimed ? tw_component_record(world, member) : NULL;
    if (!claimer) return tw_last_error();
    if (claimed == claimer)
        return tw_fail(world, TW_ERROR_INVALID, "%s cannot be in its own write group", target->name);
    for (uint32_t i = 0; i < claimer->write_groups.count; i++)
        if (claimer->write_groups.items[i] == &claimed->type) return TW_OK;
    bool room = TW_ARRAY_RESERVE(&world->heap, &claimer->write_groups, claimer->write_groups.count + 1) &&
                TW_ARRAY_RESERVE(&world->heap, &claimed->group_members, claimed->group_members.count + 1);
    for (tw_query *query = world->queries.first; room && query; query = query->next)
        room = tw_query_reserve_term(query);
    if (!room) return tw_fail_memory(world);
    claimer->write_groups.items[claimer->write_groups.count++] = &claimed->type;
    claimed->group_members.items[claimed->group_members.count++] = &claimer->type;
    for (tw_query *query = world->queries.first; query; query = query->next) tw_query_imply_terms(query);
    world->queries.revision++;
    world->queries.reset++;
    return TW_OK;
}
