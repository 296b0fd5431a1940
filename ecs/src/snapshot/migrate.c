/* Matching stored types with the world's by name, or by a former one: what differs, and whether that loses data. */
#include "snapshot/stored.h"
#include "types/layout.h"

#include <tickwire/query.h>

static void start_reporting(tw_differences *differences, const char *name, bool has_values) {
    differences->has_values = has_values;
    *differences->path = '\0';
    tw_text_append(differences->path, sizeof differences->path, "%s", name);
}

static tw_error plan_type(tw_world *world, tw_differences *differences, tw_stored_type *type) {
    const tw_type *from = &type->record->type, *to = &type->target->type;
    type->identical = tw_layout_matches(to, from);
    if (type->identical || !tw_type_is_component(from)) return TW_OK;
    if (strcmp(from->name, to->name) != 0) {
        char text[TW_MAX_MESSAGE] = "";
        tw_text_append(text, sizeof text, "renamed to %s", to->name);
        tw_differences_report(differences, false, text);
    }
    bool same_kind = from->kind == to->kind;
    if (!same_kind) {
        bool drops = from->kind != TW_KIND_TAG || !tw_type_is_component(to);
        tw_differences_report(differences, drops, "became another kind of type");
        if (!tw_type_is_component(to)) type->target = NULL;
    }
    if (!tw_conversion_plan_make(&type->plan, &world->heap, differences, same_kind ? from : NULL, to))
        return tw_fail_memory(world);
    uint32_t lost = from->flags & ~to->flags;
    if (lost & TW_ENABLEABLE) tw_differences_report(differences, true, "no longer enableable");
    if (lost & TW_CLEANUP) tw_differences_report(differences, true, "no longer a cleanup type");
    return TW_OK;
}

static bool was_stored(const tw_stored *stored, const tw_type *type) {
    for (uint32_t i = 0; i < stored->type_count; i++)
        if (stored->types[i].target == tw_record_of(type)) return true;
    return tw_registry_find(&stored->registry, type->name) != NULL;
}

/* A former name counts only for a type that no other stored one becomes. */
static tw_type_record *find_target(const tw_stored *stored, const char *name) {
    const tw_type *type = tw_migration_find_type(stored->world, name);
    return type && (strcmp(type->name, name) == 0 || !was_stored(stored, type)) ? tw_record_of(type) : NULL;
}

static bool is_gone(const tw_world *world, const tw_stored_type *type) {
    return type->from_setup && world->module.entry;
}

/* Registers a stored type that the world lacks, on top of the world's own versions of the types nested in it. */
static tw_type_record *adopt(tw_stored *stored, const tw_type *type) {
    tw_world *world = stored->world;
    tw_type_record *record = tw_record_of(tw_migration_find_type(world, type->name));
    if (record) return record;
    tw_field fields[TW_MAX_FIELDS];
    tw_type adopted = *type;
    adopted.fields = fields;
    for (uint32_t i = 0; i < type->field_count; i++) {
        fields[i] = type->fields[i];
        if (!fields[i].type) continue;
        const tw_type_record *nested = adopt(stored, fields[i].type);
        if (!nested) return NULL;
        if (nested->type.size != fields[i].type->size && !tw_type_form(type, i).bit_count)
            adopted.size = fields[i].size = 0;
        fields[i].type = &nested->type;
    }
    if ((record = tw_registry_add(world, &world->types, &adopted)))
        record->from_setup = stored->types[tw_record_of(type)->id].from_setup;
    return record;
}

/* Plans the types that the world has, or else those that it has to adopt. */
static tw_error match(tw_stored *stored, tw_differences *differences, bool adopting) {
    for (tw_stored_type *type = stored->types; type < stored->types + stored->type_count; type++) {
        const tw_type *from = &type->record->type;
        start_reporting(differences, from->name, type->has_values);
        if (adopting) {
            if (!type->adopted) continue;
            if (!(type->target = adopt(stored, from))) return tw_last_error();
        } else if (!(type->target = find_target(stored, from->name))) {
            type->adopted = !is_gone(stored->world, type) && !tw_migration_find_type(stored->world, from->name);
            if (!type->adopted && tw_type_is_component(from)) tw_differences_report(differences, true, "removed");
            continue;
        }
        TW_TRY(plan_type(stored->world, differences, type));
    }
    if (!*differences->losses || differences->desc->allow_data_loss) return TW_OK;
    return tw_fail(stored->world, TW_ERROR_DATA_LOSS, "stored values would be lost: %s", differences->losses);
}

/* A module's setup says which write groups its own types are in. */
static tw_error restore_write_groups(tw_stored *stored, tw_stored_type *type) {
    while (type->adopted && type->write_groups.size) {
        const tw_stored_type *claimed = &stored->types[tw_read_below(&type->write_groups, stored->type_count)];
        if (type->write_groups.failed || claimed == type || !tw_type_is_component(&type->record->type))
            return tw_fail_corrupt(stored->world, "write groups");
        if (claimed->target && tw_type_is_component(&claimed->target->type))
            TW_TRY(tw_write_group_add(stored->world, &claimed->target->type, &type->target->type));
    }
    return TW_OK;
}

tw_error tw_stored_match_types(tw_stored *stored, const tw_restore_desc *desc) {
    tw_differences differences = {.desc = desc};
    TW_TRY(match(stored, &differences, false));
    TW_TRY(match(stored, &differences, true));
    for (uint32_t i = 0; i < stored->type_count; i++) TW_TRY(restore_write_groups(stored, &stored->types[i]));
    return TW_OK;
}

void tw_stored_convert(const tw_stored_type *type, void *to, const void *from, size_t count) {
    if (type->identical) memcpy(to, from, count * type->target->type.size);
    else tw_conversion_plan_apply(&type->plan, to, from, count);
}

/* Gives a type, with its defaults, to each entity that has `holder`. */
static tw_error add_to_holders(tw_world *world, const tw_type *type, const tw_type *holder) {
    void *value = tw_arena_allocate(&world->scratch, type->size);
    if (!value) return tw_fail_memory(world);
    tw_migration_defaults(type, value);
    tw_component added = {type, type->kind == TW_KIND_BUFFER ? NULL : value};
    tw_term terms[] = {{holder, TW_PRESENT}, {type, TW_ABSENT}};
    tw_query *query =
        tw_query_create(world, &(tw_query_desc){NULL, terms, 2, TW_INCLUDE_PREFABS | TW_INCLUDE_DISABLED});
    if (!query) return tw_last_error();
    tw_error error = tw_query_change_all(query, &(tw_change){.add = &added, .add_count = 1});
    tw_query_destroy(query);
    return error;
}

tw_error tw_stored_add_new_types(const tw_stored *stored, const tw_restore_desc *desc) {
    tw_differences differences = {.desc = desc};
    const tw_type *type;
    for (uint32_t id = 0; (type = tw_type_at(stored->world, id)); id++) {
        const tw_migration_desc *migration;
        for (uint32_t i = 0; (migration = tw_migration_at(type, i)); i++) {
            if (!migration->add_to || was_stored(stored, type)) continue;
            char text[TW_MAX_MESSAGE] = "";
            tw_text_append(text, sizeof text, "added to each entity that has %s", migration->add_to->name);
            start_reporting(&differences, type->name, false);
            tw_differences_report(&differences, false, text);
            TW_TRY(add_to_holders(stored->world, type, migration->add_to));
        }
    }
    return TW_OK;
}
