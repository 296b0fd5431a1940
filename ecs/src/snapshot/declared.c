/* Keeping what a game declares of its types' past, and answering from it. */
#include "base/text.h"
#include "snapshot/plan.h"
#include "types/layout.h"
#include "workers/guard.h"

#include <string.h>

static bool has_member(const tw_type *type, const char *name) {
    for (uint32_t i = 0; i < type->field_count + type->constant_count; i++)
        if (strcmp(tw_type_member_name(type, i), name) == 0) return true;
    return false;
}

const tw_migration_desc *tw_migration_at(const tw_type *type, uint32_t index) {
    const tw_type_record *record = tw_record_of(type);
    return record && index < record->migrations.count ? record->migrations.items[index] : NULL;
}

const char *tw_migration_member_name(const tw_type *type, const char *name) {
    const tw_migration_desc *desc;
    for (uint32_t i = 0; name && (desc = tw_migration_at(type, i)); i++)
        if (desc->member && strcmp(desc->former_name, name) == 0) return desc->member;
    return name;
}

const tw_type *tw_migration_find_type(const tw_world *world, const char *name) {
    const tw_type *found = tw_type_find(world, name), *type;
    for (uint32_t id = 0; !found && name && (type = tw_type_at(world, id)); id++) {
        const tw_migration_desc *desc;
        for (uint32_t i = 0; (desc = tw_migration_at(type, i)); i++)
            if (desc->former_name && !desc->member && strcmp(desc->former_name, name) == 0) found = type;
    }
    return found;
}

void tw_migration_defaults(const tw_type *type, void *value) {
    if (!type || !value) return;
    if (tw_record_of(type)->defaults) {
        memcpy(value, tw_record_of(type)->defaults, type->size);
        return;
    }
    memset(value, 0, type->size);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_field *field = &type->fields[i];
        if (!field->type || field->type->kind == TW_KIND_ENUM) continue;
        for (size_t item = 0; item < field->count; item++)
            tw_migration_defaults(field->type, (char *)value + field->offset + item * field->type->size);
    }
}

static const char *renaming_problem(const tw_world *world, const tw_type *type, const tw_migration_desc *desc) {
    const char *name = desc->former_name;
    if (!tw_text_is_identifier(name)) return "needs a former name of letters, digits and underscores";
    if (!desc->member)
        return tw_migration_find_type(world, name) ? "has a former name that another type has or had" : NULL;
    if (!has_member(type, desc->member)) return "names a field or a constant that the type lacks";
    bool taken = has_member(type, name) || tw_migration_member_name(type, name) != name;
    return taken ? "has a former name that another member has or had: use a function" : NULL;
}

/* `desc` has the world's types. */
static const char *problem_with(const tw_world *world, const tw_type *type, const tw_migration_desc *desc) {
    if (!desc->former_name && !desc->member && !desc->defaults && !desc->add_to && !desc->from && !desc->migrate)
        return "says nothing";
    if ((desc->defaults || desc->from) && !type->field_count) return "has defaults or a function, which need fields";
    if (!desc->from != !desc->migrate) return "needs `from` and `migrate` together";
    if (desc->from && !desc->from->field_count) return "needs a `from` that has fields";
    if (desc->from && tw_types_have_same_fields(desc->from, type))
        return "has a `from` with today's fields, so it would run at every restore: rename the field that changed";
    if (desc->add_to && (!tw_type_is_component(type) || !tw_type_is_component(desc->add_to) || desc->add_to == type))
        return "needs two different components for `add_to`";
    if (desc->add_to && desc->add_to->flags & TW_CLEANUP) return "cannot add to a cleanup type, which remnants have";
    return desc->former_name || desc->member ? renaming_problem(world, type, desc) : NULL;
}

/* One allocation holds the description, its defaults and its names. */
static tw_migration_desc *copy_desc(tw_heap *heap, const tw_type_record *record, const tw_migration_desc *desc) {
    size_t value_offset = TW_ROUND_UP(sizeof *desc, TW_MAX_ALIGNMENT);
    size_t former_offset = value_offset + (desc->defaults ? record->type.size : 0);
    size_t former_size = desc->former_name ? strlen(desc->former_name) + 1 : 0;
    size_t member_size = desc->member ? strlen(desc->member) + 1 : 0;
    void *memory = tw_heap_allocate_aligned(heap, former_offset + former_size + member_size);
    if (!memory) return NULL;
    tw_migration_desc *copy = memory;
    char *bytes = memory;
    *copy = *desc;
    if (desc->former_name) copy->former_name = memcpy(bytes + former_offset, desc->former_name, former_size);
    if (desc->member) copy->member = memcpy(bytes + former_offset + former_size, desc->member, member_size);
    if (desc->defaults) {
        tw_values_copy_fields(record, bytes + value_offset, desc->defaults, 1);
        copy->defaults = bytes + value_offset;
    }
    return copy;
}

tw_error tw_migration_add(tw_world *world, const tw_type *type, const tw_migration_desc *desc) {
    TW_TRY(tw_guard_between_ticks(world, __func__));
    if (!desc) return tw_fail_null(world, "migration's description");
    tw_migration_desc resolved = *desc;
    if (!(type = tw_type_register(world, type))) return tw_last_error();
    if (desc->add_to && !(resolved.add_to = tw_type_register(world, desc->add_to))) return tw_last_error();
    if (desc->from && !(resolved.from = tw_type_register(world, desc->from))) return tw_last_error();
    const char *problem = problem_with(world, type, &resolved);
    if (problem) return tw_fail(world, TW_ERROR_INVALID, "a migration of %s %s", type->name, problem);

    tw_type_record *record = tw_record_of(type);
    if (record->migrations.count == TW_MAX_MIGRATIONS)
        return tw_fail(world, TW_ERROR_LIMIT, "a type has at most %d migrations", TW_MAX_MIGRATIONS);
    if (!TW_ARRAY_RESERVE(&world->heap, &record->migrations, record->migrations.count + 1))
        return tw_fail_memory(world);
    tw_migration_desc *copy = copy_desc(&world->heap, record, &resolved);
    if (!copy) return tw_fail_memory(world);
    record->migrations.items[record->migrations.count++] = copy;
    if (copy->defaults) record->defaults = copy->defaults;
    return TW_OK;
}
