/* Finding, adding and freeing the records of types. */
#include "types/registry.h"

#include "base/extended.h"
#include "base/hash.h"
#include "state/world.h"
#include "types/forms.h"
#include "types/layout.h"

#include <string.h>

static bool has_name(const void *record, const void *name) {
    return strcmp(((const tw_type_record *)record)->type.name, name) == 0;
}

tw_type_record *tw_registry_find(const tw_registry *registry, const char *name) {
    return name ? tw_table_find(&registry->by_name, tw_hash_text(name), has_name, name) : NULL;
}

tw_type_record *tw_registry_search(const tw_registry *registry, const tw_type *type) {
    if (!type) return NULL;
    /* The neighbouring entry holds what the last collision pushed out. */
    _Atomic uint64_t *cache = (_Atomic uint64_t *)registry->cache;
    size_t index = tw_registry_cache_index(type);
    uint64_t key = (uint64_t)(uintptr_t)type << 16, id = TW_LOAD(&cache[index ^ 1]) ^ key;
    if (id < TW_MAX_TYPES) return registry->records.items[id];

    tw_type_record *record = tw_registry_find(registry, type->name);
    if (!record || (type != &record->type && !tw_layout_matches(&record->type, type))) return NULL;
    if (type == &record->type || type->flags & TW_STATIC) {
        uint64_t pushed_out = TW_LOAD(&cache[index]);
        if (pushed_out) TW_STORE(&cache[index ^ 1], pushed_out);
        TW_STORE(&cache[index], key | record->id);
    }
    return record;
}

static void free_record(tw_heap *heap, tw_type_record *record) {
    if (!record) return;
    tw_heap_free(heap, record->field_bytes);
    tw_heap_free(heap, record->entity_offsets.items);
    tw_heap_free(heap, record->write_groups.items);
    tw_heap_free(heap, record->group_members.items);
    for (uint32_t i = 0; i < record->migrations.count; i++) tw_heap_free(heap, record->migrations.items[i]);
    tw_heap_free(heap, record->migrations.items);
    tw_heap_free(heap, record);
}

static const char *place_text(char **cursor, const char *text) {
    size_t size = strlen(text) + 1;
    *cursor += size;
    return memcpy(*cursor - size, text, size);
}

static bool has_forms(const tw_type *type) {
    tw_field_form form;
    for (uint32_t i = 0; i < type->field_count; i++) {
        tw_form_resolve(type, i, &form);
        if (!tw_form_is_plain(&form) || form.first_bit) return true;
    }
    return false;
}

/* A record with its own copy of the description, lists and names included, in one allocation. */
static tw_type_record *copy_description(tw_heap *heap, const tw_type *type) {
    uint32_t form_count = has_forms(type) ? type->field_count : 0;
    size_t size = sizeof(tw_type_record) + form_count * sizeof(tw_field_form) + strlen(type->name) + 1;
    for (uint32_t i = 0; i < type->field_count; i++) size += sizeof(tw_field) + strlen(type->fields[i].name) + 1;
    for (uint32_t i = 0; i < type->constant_count; i++)
        size += sizeof(tw_constant) + strlen(type->constants[i].name) + 1;
    tw_type_record *record = tw_heap_allocate_zeroed(heap, size);
    if (!record) return NULL;

    tw_field *fields = (tw_field *)(record + 1);
    tw_field_form *forms = (tw_field_form *)(fields + type->field_count), plain;
    tw_constant *constants = (tw_constant *)(forms + form_count);
    char *text = (char *)(constants + type->constant_count);
    record->type = *type;
    record->type.name = place_text(&text, type->name);
    record->type.flags = (type->flags & ~(uint32_t)TW_STATIC) | TW_EXTENDED;
    record->type.fields = fields;
    record->type.forms = form_count ? forms : NULL;
    record->type.constants = constants;
    record->type.write_groups = NULL;
    record->type.write_group_count = 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        fields[i] = tw_form_resolve(type, i, form_count ? &forms[i] : &plain);
        fields[i].name = place_text(&text, fields[i].name);
    }
    for (uint32_t i = 0; i < type->constant_count; i++)
        constants[i] = (tw_constant){place_text(&text, type->constants[i].name), type->constants[i].value};
    record->name_hash = tw_hash_text(type->name);
    return record;
}

static tw_type_record *add(tw_world *world, tw_registry *registry, const tw_type *given, uint32_t depth);

/* Points each field at the registry's copy of its nested type. */
static tw_error add_nested(tw_world *world, tw_registry *registry, tw_type_record *record, uint32_t depth) {
    for (uint32_t i = 0; i < record->type.field_count; i++) {
        tw_field *field = (tw_field *)&record->type.fields[i];
        if (field->kind != TW_FIELD_NESTED) {
            field->type = NULL;
            continue;
        }
        tw_type_record *nested = depth < TW_MAX_NESTING ? add(world, registry, field->type, depth + 1) : NULL;
        if (!nested && depth < TW_MAX_NESTING) return tw_last_error();
        if (!nested || nested->depth >= TW_MAX_NESTING)
            return tw_fail(world, TW_ERROR_LIMIT, "type %s nests more than %d deep", record->type.name, TW_MAX_NESTING);
        field->type = &nested->type;
        record->depth = TW_MAX(record->depth, nested->depth + 1);
    }
    return TW_OK;
}

static tw_error check_name_is_free(tw_world *world, const tw_registry *registry, const char *name) {
    tw_type_record *other = tw_registry_find(registry, name);
    if (!other) return TW_OK;
    bool restored = world->module.entry && !other->from_setup && world->storage.restored;
    return tw_fail(world, TW_ERROR_CONFLICT, "there is already another type named %s%s", name,
                   restored ? "; register a type in setup, so that its stored values can be migrated" : "");
}

static tw_error enter(tw_world *world, tw_registry *registry, tw_type_record *record) {
    TW_TRY(check_name_is_free(world, registry, record->type.name));
    if (registry->records.count == TW_MAX_TYPES)
        return tw_fail(world, TW_ERROR_LIMIT, "a world holds at most %d types", TW_MAX_TYPES);
    record->id = registry->records.count;
    if (!tw_table_reserve(&world->heap, &registry->by_name) || !TW_ARRAY_PUSH(&world->heap, &registry->records, record))
        return tw_fail_memory(world);
    tw_table_insert(&registry->by_name, record->name_hash, record);
    return TW_OK;
}

static tw_type_record *add(tw_world *world, tw_registry *registry, const tw_type *given, uint32_t depth) {
    tw_type_record *record = tw_registry_resolve(registry, given);
    if (record) return record;
    tw_type room;
    const tw_type *type = tw_type_extend(&room, given);
    if (tw_layout_check(world, type) || check_name_is_free(world, registry, type->name)) return NULL;
    record = copy_description(&world->heap, type);
    tw_error error = record ? add_nested(world, registry, record, depth) : tw_fail_memory(world);
    if (error || tw_layout_complete(world, record) || enter(world, registry, record)) {
        free_record(&world->heap, record);
        return NULL;
    }
    if (!tw_type_needs_extension(&record->type)) record->type.flags &= ~TW_EXTENDED;
    record->from_setup = world->module.in_setup;
    return record;
}

tw_type_record *tw_registry_add(tw_world *world, tw_registry *registry, const tw_type *type) {
    return add(world, registry, type, 0);
}

void tw_registry_free(tw_heap *heap, tw_registry *registry) {
    for (uint32_t i = 0; i < registry->records.count; i++) free_record(heap, registry->records.items[i]);
    tw_heap_free(heap, registry->records.items);
    tw_heap_free(heap, registry->by_name.entries);
}
