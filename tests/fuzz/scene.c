/* A scene file: any bytes either change nothing, or load into a world whose export loads too. */
#include "scene/scene.h"

#include <string.h>

#include "lab.h"

#define MAX_ENTITIES 200

static void check_export(tw_world *world) {
    tw_document *document = tw_document_create((size_t)16 << 20);
    tw_value *scene = tw_value_map(document);
    tw_problem problem = {0};
    tw_scene_export(&problem, world, NULL, (tw_deadline){0}, scene);
    if (!problem.fault && !tw_document_failed(document)) {
        tw_world *other = create_lab();
        tw_entity_set_name(other, tw_entity_find(other, "hero"), NULL);
        REQUIRE(tw_scene_import(&problem, other, scene, UINT32_MAX, NULL) || problem.fault == TW_FAULT_LIMIT);
        tw_world_destroy(other);
    }
    tw_document_destroy(document);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Kept for as long as no input has changed it. */
    static tw_world *world;
    if (!world) world = create_lab();
    uint64_t version = tw_world_inspect(world).version;
    uint32_t types = tw_type_count(world);

    tw_scene_text text = {0};
    tw_problem problem = {.message = ""};
    bool loaded = tw_scene_text_decode(&text, "fuzz", data, size, &problem) &&
                  tw_scene_text_import(&text, world, MAX_ENTITIES, &problem);
    bool changed = tw_world_inspect(world).version != version || tw_type_count(world) != types;
    if (loaded) check_export(world);
    else REQUIRE(*problem.message && (!changed || strstr(problem.message, "memory")));
    if (loaded || changed) {
        tw_world_destroy(world);
        world = NULL;
    }
    tw_scene_text_free(&text);
    return 0;
}
