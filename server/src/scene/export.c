/* Writes entities as a scene. It holds no id of this world, so importing it and exporting again gives the same text. */
#include <stdlib.h>

#include "query/selector.h"
#include "scene/scene.h"
#include "values/lookup.h"
#include "values/read.h"
#include "values/schema.h"

#define NS_PER_ENTITY UINT64_C(300) /* At the least. */

typedef struct exporter {
    tw_problem *problem;
    tw_deadline deadline;
    tw_world *world;
    tw_document *document;
    tw_entity *entities; /* In the order of their ids. */
    bool *referenced;
    size_t count;
    uint64_t lost;
} exporter;

static int compare_entities(const void *left, const void *right) {
    uint64_t a = ((const tw_entity *)left)->id, b = ((const tw_entity *)right)->id;
    return (a > b) - (a < b);
}

static tw_value *write_reference(void *context, tw_entity entity) {
    exporter *out = context;
    if (!tw_entity_is_alive(out->world, entity)) return tw_value_null(out->document);
    const char *name = tw_entity_name(out->world, entity);
    if (name) return tw_value_string(out->document, name);
    const tw_entity *found = bsearch(&entity, out->entities, out->count, sizeof entity, compare_entities);
    if (!found) {
        out->lost++;
        return tw_value_null(out->document);
    }
    out->referenced[found - out->entities] = true;
    return tw_value_uint(out->document, (uint64_t)(found - out->entities) + 1);
}

static void write_entity(exporter *out, tw_entity entity, tw_value *map) {
    const char *name = tw_entity_name(out->world, entity);
    if (name) tw_value_put_string(map, "name", name);
    tw_value *components = tw_value_put_map(map, "components"), *disabled = NULL;
    tw_encoder encoder = {out->document, write_reference, out};
    tw_archetype_info archetype = tw_archetype_inspect(out->world, tw_entity_inspect(out->world, entity).archetype);
    for (uint32_t i = 0; i < archetype.type_count; i++) {
        const tw_type *type = archetype.types[i];
        tw_component_data data = tw_component_data_of_entity(out->world, entity, type);
        if (!tw_deadline_check(&out->deadline, out->problem, tw_read_expect_ns((uint64_t)data.count * type->size)))
            return;
        tw_field_place whole = tw_place_of_type(type);
        tw_value_put(components, type->name, tw_read_data(&encoder, type, &whole, data));
        if (data.enabled) continue;
        if (!disabled) disabled = tw_value_put_array(map, "disabled");
        tw_value_push_string(disabled, type->name);
    }
}

static void write_scene(exporter *out, bool complete, tw_value *scene) {
    tw_value_put_string(scene, "format", TW_SCENE_FORMAT);
    tw_value_put_uint(scene, "version", TW_SCENE_VERSION);
    if (complete) tw_value_put_bool(scene, "complete", true);
    tw_value *types = tw_value_put_array(scene, "types");
    const tw_type *type;
    for (uint32_t index = 0; (type = tw_type_at(out->world, index)); index++) {
        tw_type_info info = tw_type_inspect(out->world, type);
        if (!info.from_setup && !info.built_in) tw_schema_write_definition(out->world, type, tw_value_push_map(types));
    }
    tw_value *list = tw_value_put_array(scene, "entities");
    for (size_t i = 0; i < out->count && !out->problem->fault; i++)
        write_entity(out, out->entities[i], tw_value_push_map(list));
    if (out->problem->fault) return;
    for (size_t i = 0; i < out->count; i++)
        if (out->referenced[i]) tw_value_put_uint((tw_value *)tw_value_at(list, i), "id", i + 1);
    if (out->lost) tw_value_put_uint(scene, "lost_references", out->lost);
}

void tw_scene_export(tw_problem *problem, tw_world *world, const tw_value *query, tw_deadline deadline,
                     tw_value *scene) {
    const tw_value *everything = tw_value_string(tw_value_document(scene), "options(prefabs, disabled_entities)");
    tw_selector *selector = tw_selector_run(problem, world, query ? query : everything, deadline);
    if (!selector) return;
    exporter out = {.problem = problem, .deadline = deadline, .world = world, .document = tw_value_document(scene)};
    if (selector->total > TW_SCENE_MAX_EXPORT) {
        tw_problem_fail(problem, TW_FAULT_LIMIT,
                        "%u entities are over the limit of %d for one export: narrow the query", selector->total,
                        TW_SCENE_MAX_EXPORT);
    } else if (!tw_deadline_allows(&deadline, selector->total * NS_PER_ENTITY)) {
        tw_deadline_fail(&deadline, problem);
    } else if ((out.entities = tw_selector_entities(selector)) && (out.referenced = calloc(selector->total + 1, 1))) {
        for (size_t i = 0; i < selector->total; i++)
            if (tw_entity_is_alive(world, out.entities[i])) out.entities[out.count++] = out.entities[i];
        qsort(out.entities, out.count, sizeof *out.entities, compare_entities);
        write_scene(&out, !query, scene);
    } else {
        tw_problem_fail_memory(problem);
    }
    free(out.entities);
    free(out.referenced);
    tw_selector_destroy(selector);
}
