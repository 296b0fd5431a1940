/* Loads a scene in two rounds. The first decodes everything, with the new types in a scratch world, and writes nothing;
 * the second decodes it again into the real world, and can then fail only for lack of memory. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/codec.h>
#include <tickwire/inspect.h>
#include <tickwire/migration.h>
#include <tickwire/world.h>

#include "base/nearest.h"
#include "scene/scene.h"
#include "values/lookup.h"
#include "values/patch.h"
#include "values/schema.h"

/* One item of `entities`. */
typedef struct entry {
    const tw_value *map, *prefab;
    const char *name;
    uint64_t id;
    uint32_t first, count; /* Its stretch of `created`. */
    uint64_t bytes;        /* About what each takes. */
    bool waits;            /* It was filled before an entity that it refers to existed. */
} entry;

/* A type that the scene is too old to know, for each of its entities that has `holder`. */
typedef struct addition {
    const tw_type *type, *holder;
} addition;

typedef struct importer {
    tw_problem *problem;
    tw_world *world, *scratch;
    entry *entries;
    entry **by_name, **by_id; /* Those that have one, sorted. */
    size_t count, named, numbered;
    tw_entity *created;
    uint64_t total;
    entry *current;
    tw_bytes additions;
} importer;

static bool fail_in(tw_problem *problem, const char *list, size_t index) {
    char path[48], prefix[52];
    snprintf(path, sizeof path, "%s[%zu]", list, index);
    snprintf(prefix, sizeof prefix, "%s: ", path);
    return tw_problem_locate(problem, prefix, path);
}

static bool check_head(tw_problem *problem, const tw_value *scene) {
    static const tw_key keys[] = {{"format", TW_VALUE_STRING, false},
                                  {"version", TW_VALUE_INT, true},
                                  {"complete", TW_VALUE_BOOL, false},
                                  {"types", TW_VALUE_ARRAY, false},
                                  {"entities", TW_VALUE_ARRAY, false},
                                  {"lost_references", TW_VALUE_INT, false},
                                  {0}};
    const char *format = tw_value_get_text(scene, "format", TW_SCENE_FORMAT);
    uint64_t version = tw_value_get_uint(scene, "version", TW_SCENE_VERSION);
    if (strcmp(format, TW_SCENE_FORMAT) != 0) {
        tw_problem_fail(problem, TW_FAULT_INVALID, "the format is '%.64s', not '" TW_SCENE_FORMAT "'", format);
        return tw_problem_locate(problem, "", "format");
    }
    if (version != TW_SCENE_VERSION) {
        tw_problem_fail(problem, TW_FAULT_INVALID,
                        "the scene is of version %" PRIu64 ", and this server reads version %d", version,
                        TW_SCENE_VERSION);
        return tw_problem_locate(problem, "", "version");
    }
    return tw_schema_check_map(problem, scene, keys);
}

static void ignore_log(void *context, const tw_log_entry *line) {
    (void)context;
    (void)line;
}

/* Whether the module has since taken the type over, and says how to read its former values. */
static bool is_superseded(const importer *in, const tw_value *definition) {
    return tw_migration_at(tw_migration_find_type(in->world, tw_value_get_text(definition, "name", "")), 0) != NULL;
}

/* A type that the world has already is defined there, which changes nothing and fails if the two differ. */
static bool check_types(importer *in, const tw_value *types) {
    static const tw_key keys[] = {{"name", TW_VALUE_STRING, true},         {"kind", TW_VALUE_STRING, false},
                                  {"fields", TW_VALUE_ARRAY, false},       {"values", TW_VALUE_ARRAY, false},
                                  {"size", TW_VALUE_INT, false},           {"align", TW_VALUE_INT, false},
                                  {"flags", TW_VALUE_BOOL, false},         {"heap_only", TW_VALUE_BOOL, false},
                                  {"enableable", TW_VALUE_BOOL, false},    {"cleanup", TW_VALUE_BOOL, false},
                                  {"track_rows", TW_VALUE_BOOL, false},    {"inline_capacity", TW_VALUE_INT, false},
                                  {"write_groups", TW_VALUE_ARRAY, false}, {0}};
    if (!tw_value_count(types)) return true;
    if (!(in->scratch = tw_world_create(&(tw_world_desc){.log = ignore_log})))
        return tw_problem_fail_memory(in->problem);
    uint32_t type_count = tw_type_count(in->world);
    for (size_t i = 0; i < tw_value_count(types); i++) {
        const tw_value *definition = tw_value_at(types, i);
        if (!tw_schema_check_map(in->problem, definition, keys)) return fail_in(in->problem, "types", i);
        if (is_superseded(in, definition)) continue;
        bool known = tw_type_find(in->world, tw_value_get_text(definition, "name", ""));
        if (!known && ++type_count > TW_MAX_TYPES)
            tw_problem_fail(in->problem, TW_FAULT_LIMIT, "a world may have %d types", TW_MAX_TYPES);
        if (!tw_schema_define(in->problem, known ? in->world : in->scratch, known ? NULL : in->world, definition))
            return fail_in(in->problem, "types", i);
    }
    for (size_t i = 0; i < tw_value_count(types); i++)
        if (!is_superseded(in, tw_value_at(types, i)) &&
            !tw_schema_check_groups(in->problem, in->world, in->scratch, tw_value_at(types, i)))
            return fail_in(in->problem, "types", i);
    return true;
}

static bool create_types(importer *in, const tw_value *types) {
    for (size_t i = 0; i < tw_value_count(types); i++)
        if (!is_superseded(in, tw_value_at(types, i)) &&
            !tw_schema_define(in->problem, in->world, NULL, tw_value_at(types, i)))
            return fail_in(in->problem, "types", i);
    for (size_t i = 0; i < tw_value_count(types); i++)
        if (!is_superseded(in, tw_value_at(types, i)) &&
            !tw_schema_join_groups(in->problem, in->world, tw_value_at(types, i)))
            return fail_in(in->problem, "types", i);
    return true;
}

static bool read_entry(importer *in, const tw_value *map, entry *item) {
    static const tw_key keys[] = {{"id", TW_VALUE_INT, false},
                                  {"name", TW_VALUE_STRING, false},
                                  {"prefab", TW_VALUE_NULL, false},
                                  {"count", TW_VALUE_INT, false},
                                  {"components", TW_VALUE_MAP, false},
                                  {"disabled", TW_VALUE_ARRAY, false},
                                  {0}};
    if (!tw_schema_check_map(in->problem, map, keys)) return false;
    *item = (entry){.map = map,
                    .prefab = tw_value_get(map, "prefab"),
                    .name = tw_value_get_text(map, "name", NULL),
                    .id = tw_value_get_uint(map, "id", 0),
                    .first = (uint32_t)in->total,
                    .count = (uint32_t)tw_value_get_uint(map, "count", 1)};
    in->total += item->count;
    if (item->name) in->by_name[in->named++] = item;
    if (item->id) in->by_id[in->numbered++] = item;
    if (item->name && !tw_lookup_free_name(in->problem, in->world, item->name))
        return tw_problem_locate(in->problem, "", "name");
    if (!item->id && tw_value_get(map, "id")) {
        tw_problem_fail(in->problem, TW_FAULT_INVALID, "ids start at 1, since 0 is the null entity");
        return tw_problem_locate(in->problem, "", "id");
    }
    if (item->count == 1 || (!item->name && !item->id)) return true;
    tw_problem_fail(in->problem, TW_FAULT_INVALID, "a name or an id is for one entity, and 'count' is %u", item->count);
    return tw_problem_locate(in->problem, "", "count");
}

static int compare_names(const void *left, const void *right) {
    return strcmp((*(entry *const *)left)->name, (*(entry *const *)right)->name);
}

static int compare_ids(const void *left, const void *right) {
    uint64_t a = (*(entry *const *)left)->id, b = (*(entry *const *)right)->id;
    return (a > b) - (a < b);
}

static bool sort_uniquely(importer *in, entry **list, size_t count, int (*compare)(const void *, const void *),
                          const char *key) {
    qsort(list, count, sizeof *list, compare);
    for (size_t i = 1; i < count; i++) {
        if (compare(&list[i - 1], &list[i]) != 0) continue;
        const entry *first = list[i - 1] < list[i] ? list[i - 1] : list[i];
        const entry *second = first == list[i] ? list[i - 1] : list[i];
        tw_problem_fail(in->problem, TW_FAULT_INVALID, "entities[%td] has the same %s", first - in->entries, key);
        tw_problem_locate(in->problem, "", key);
        return fail_in(in->problem, "entities", (size_t)(second - in->entries));
    }
    return true;
}

static bool read_entries(importer *in, const tw_value *list, uint32_t limit) {
    in->count = tw_value_count(list);
    in->entries = calloc(in->count + 1, sizeof *in->entries);
    in->by_name = calloc(in->count + 1, sizeof *in->by_name);
    in->by_id = calloc(in->count + 1, sizeof *in->by_id);
    if (!in->entries || !in->by_name || !in->by_id) return tw_problem_fail_memory(in->problem);
    for (size_t i = 0; i < in->count; i++)
        if (!read_entry(in, tw_value_at(list, i), &in->entries[i]) ||
            !tw_check_entity_limit(in->problem, in->total, limit))
            return fail_in(in->problem, "entities", i);
    in->created = calloc(in->total + 1, sizeof *in->created);
    return (in->created || tw_problem_fail_memory(in->problem)) &&
           sort_uniquely(in, in->by_name, in->named, compare_names, "name") &&
           sort_uniquely(in, in->by_id, in->numbered, compare_ids, "id");
}

/* A name is the scene's or else the world's; a number is always an `id` in the scene. `target` is NULL for an entity of
 * the world's, and `entity` is null for one that is not created yet. */
static bool resolve(importer *in, const tw_value *reference, const entry **target, tw_entity *entity) {
    entry key = {.name = tw_value_text(reference)}, *wanted = &key, **found = NULL;
    if (key.name) found = bsearch(&wanted, in->by_name, in->named, sizeof wanted, compare_names);
    else if (tw_value_to_uint(reference, &key.id))
        found = bsearch(&wanted, in->by_id, in->numbered, sizeof wanted, compare_ids);
    else tw_problem_fail(in->problem, TW_FAULT_INVALID, "an entity is a name, or an id of this scene");
    *target = found ? *found : NULL;
    *entity = found ? in->created[(*found)->first] : key.name ? tw_entity_find(in->world, key.name) : (tw_entity){0};
    if (!found && key.id)
        tw_problem_fail(in->problem, TW_FAULT_NOT_FOUND, "no entity of this scene has the id %" PRIu64, key.id);
    if (found || !key.name || entity->id) return !in->problem->fault;

    tw_nearest nearest = {.wanted = key.name};
    for (size_t i = 0; i < in->named; i++) tw_nearest_offer(&nearest, in->by_name[i]->name);
    return tw_problem_fail(in->problem, TW_FAULT_NOT_FOUND, "no entity is named '%.128s'%s", key.name,
                           tw_nearest_hint(&nearest));
}

static bool read_reference(void *context, const tw_value *reference, tw_entity *entity) {
    importer *in = context;
    const entry *target;
    if (!resolve(in, reference, &target, entity)) return false;
    in->current->waits |= target && !entity->id;
    return true;
}

static bool mentions(const importer *in, const tw_type *type) {
    for (const entry *item = in->entries; item < in->entries + in->count; item++) {
        const tw_value *components = tw_value_get(item->map, "components");
        for (size_t i = 0; i < tw_value_count(components); i++)
            if (tw_migration_find_type(in->world, tw_value_key_at(components, i)) == type) return true;
    }
    return false;
}

static bool find_additions(importer *in) {
    const tw_type *type;
    const tw_migration_desc *migration;
    for (uint32_t id = 0; (type = tw_type_at(in->world, id)); id++)
        for (uint32_t i = 0; (migration = tw_migration_at(type, i)); i++)
            if (migration->add_to && !mentions(in, type))
                tw_bytes_append(&in->additions, &(addition){type, migration->add_to}, sizeof(addition));
    return !in->additions.failed || tw_problem_fail_memory(in->problem);
}

static bool has_patch(const tw_patches *patches, const tw_type *type) {
    for (uint32_t i = 0; i < patches->count; i++)
        if (patches->items[i].type == type) return true;
    return false;
}

static bool add_new_types(importer *in, const entry *item, tw_patches *patches) {
    const addition *additions = (const addition *)in->additions.data;
    for (size_t i = 0; i < in->additions.size / sizeof *additions; i++) {
        const tw_type *type = additions[i].type;
        bool would_empty = item->prefab && type->kind == TW_KIND_BUFFER;
        if (would_empty || !has_patch(patches, additions[i].holder) || has_patch(patches, type)) continue;
        if (!tw_patches_add_defaults(patches, in->problem, type)) return false;
    }
    return true;
}

static bool decode(importer *in, entry *item, tw_patches *patches) {
    tw_decoder decoder = {
        in->problem, in->world, in->scratch, read_reference, in, .any_enum_number = true, .creates = !item->prefab};
    in->current = item;
    item->waits = false;
    return (tw_patches_decode(patches, &decoder, tw_value_get(item->map, "components")) &&
            add_new_types(in, item, patches)) ||
           tw_problem_locate(in->problem, "", "components");
}

static bool check_prefab(importer *in, const entry *item) {
    const entry *target;
    tw_entity entity;
    if (!item->prefab) return true;
    if (!resolve(in, item->prefab, &target, &entity)) return tw_problem_locate(in->problem, "", "prefab");
    if (target && target->prefab && target >= item)
        tw_problem_fail(in->problem, TW_FAULT_INVALID,
                        "a prefab that is itself a copy must come before its own copies");
    else if (!target && !tw_entity_is_alive(in->world, entity))
        tw_problem_fail(in->problem, TW_FAULT_INVALID, "the prefab is null or destroyed");
    return !in->problem->fault || tw_problem_locate(in->problem, "", "prefab");
}

static bool check_disabled(importer *in, const entry *item, const tw_patches *patches) {
    const tw_value *names = tw_value_get(item->map, "disabled");
    for (size_t i = 0; i < tw_value_count(names) && !in->problem->fault; i++) {
        const char *name = tw_value_text(tw_value_at(names, i));
        const tw_type *type = NULL, *renamed = tw_migration_find_type(in->world, name);
        if (renamed) name = renamed->name;
        for (uint32_t each = 0; name && each < patches->count; each++)
            if (strcmp(patches->items[each].type->name, name) == 0) type = patches->items[each].type;
        if (!name) tw_problem_fail(in->problem, TW_FAULT_INVALID, "'disabled' must be a list of names");
        else if (!type)
            tw_problem_fail(in->problem, TW_FAULT_INVALID, "'%.128s' is disabled, but not in 'components'", name);
        else if (!(type->flags & TW_ENABLEABLE))
            tw_problem_fail(in->problem, TW_FAULT_INVALID, "%s is not enableable", name);
    }
    return !in->problem->fault || tw_problem_locate(in->problem, "", "disabled");
}

static bool check_entry(importer *in, entry *item, const tw_patches *patches) {
    const entry *target;
    tw_entity prefab = {0};
    if (!check_prefab(in, item) || !check_disabled(in, item, patches)) return false;
    if (item->prefab) resolve(in, item->prefab, &target, &prefab);
    item->bytes = tw_patches_weigh(patches, in->world, prefab);
    return true;
}

static bool check_memory(importer *in) {
    uint64_t bytes = 0;
    for (entry *item = in->entries; item < in->entries + in->count; item++) {
        const entry *target = NULL;
        tw_entity prefab;
        if (item->prefab) resolve(in, item->prefab, &target, &prefab);
        if (target) item->bytes += target->bytes; /* One that is a copy itself came earlier, and has its whole sum. */
        bytes += item->count * item->bytes;
    }
    return tw_check_memory_limit(in->problem, in->world, bytes);
}

static bool create_entry(importer *in, entry *item, const tw_patches *patches) {
    tw_entity *entities = in->created + item->first, prefab;
    const entry *target;
    if (!item->count) return true;
    if (item->prefab) {
        if (!resolve(in, item->prefab, &target, &prefab)) return false;
        if (tw_entities_instantiate(in->world, prefab, item->count, entities))
            return tw_problem_fail_world(in->problem, in->world);
    }
    if (item->prefab ? !tw_patches_apply(patches, in->problem, in->world, entities, item->count)
                     : !tw_patches_create(patches, in->problem, in->world, item->count, entities))
        return false;
    const tw_value *disabled = tw_value_get(item->map, "disabled");
    for (size_t i = 0; i < tw_value_count(disabled); i++) {
        const tw_type *type = tw_migration_find_type(in->world, tw_value_text(tw_value_at(disabled, i)));
        for (uint32_t each = 0; each < item->count; each++) tw_entity_enable(in->world, entities[each], type, false);
    }
    return !item->name || !tw_entity_set_name(in->world, *entities, item->name) ||
           tw_problem_fail_world(in->problem, in->world);
}

static bool fill_entry(importer *in, entry *item, const tw_patches *patches) {
    return tw_patches_apply(patches, in->problem, in->world, in->created + item->first, item->count);
}

static bool is_any(const entry *item) { return item != NULL; }
static bool is_original(const entry *item) { return !item->prefab; }
static bool is_copy(const entry *item) { return item->prefab != NULL; }
static bool is_waiting(const entry *item) { return item->waits; }
static bool is_waiting_original(const entry *item) { return item->waits && !item->prefab; }

static bool each_entry(importer *in, bool (*wanted)(const entry *),
                       bool (*act)(importer *, entry *, const tw_patches *)) {
    for (size_t i = 0; i < in->count; i++) {
        entry *item = &in->entries[i];
        if (!wanted(item)) continue;
        tw_patches patches;
        bool good = decode(in, item, &patches) && act(in, item, &patches);
        tw_patches_free(&patches);
        if (!good) return fail_in(in->problem, "entities", i);
    }
    return true;
}

/* Prefabs have their references before they are copied, so that a linked group is copied whole. */
static bool create_entities(importer *in) {
    if (each_entry(in, is_original, create_entry) && each_entry(in, is_waiting_original, fill_entry) &&
        each_entry(in, is_copy, create_entry) && each_entry(in, is_waiting, fill_entry))
        return true;
    for (uint64_t i = 0; i < in->total; i++)
        if (tw_entity_is_alive(in->world, in->created[i])) tw_entity_destroy(in->world, in->created[i]);
    return false;
}

bool tw_scene_import(tw_problem *problem, tw_world *world, const tw_value *scene, uint32_t limit, tw_value *ids) {
    importer in = {.problem = problem, .world = world};
    const tw_value *types = tw_value_get(scene, "types");
    bool good = check_head(problem, scene) && check_types(&in, types) &&
                read_entries(&in, tw_value_get(scene, "entities"), limit) && find_additions(&in) &&
                each_entry(&in, is_any, check_entry) && check_memory(&in) && create_types(&in, types) &&
                create_entities(&in);
    for (uint64_t i = 0; good && ids && i < in.total; i++) tw_value_push_uint(ids, in.created[i].id);
    if (in.scratch) tw_world_destroy(in.scratch);
    tw_bytes_free(&in.additions);
    free(in.entries);
    free(in.by_name);
    free(in.by_id);
    free(in.created);
    return good;
}
