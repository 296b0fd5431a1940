/* What the tests of damaged snapshots and the fuzz target share. */
#include "stored.h"

#include "support/rig.h"
#include "support/state.h"
#include "support/types.h"

#include <stdlib.h>
#include <string.h>

stored store_world(tw_world *world) {
    tw_snapshot *snapshot = tw_snapshot_create(world, NULL);
    CHECK(snapshot);
    stored bytes = {.count = tw_snapshot_inspect(snapshot).part_count};
    bytes.parts = calloc(bytes.count, sizeof *bytes.parts);
    for (uint32_t i = 0; i < bytes.count; i++) {
        tw_snapshot_part part = tw_snapshot_part_at(snapshot, i);
        bytes.parts[i] = (tw_snapshot_part){memcpy(malloc(part.size + 1), part.data, part.size), part.size, 0};
    }
    tw_snapshot_destroy(snapshot);
    return bytes;
}

void free_stored(stored *bytes) {
    for (uint32_t i = 0; i < bytes->count; i++) free((void *)bytes->parts[i].data);
    free(bytes->parts);
}

tw_error restore_stored(tw_world *world, const stored *bytes, const tw_restore_desc *desc) {
    tw_snapshot *snapshot = tw_snapshot_from_parts(bytes->parts, bytes->count, NULL);
    CHECK(snapshot);
    tw_error error = tw_snapshot_restore(world, snapshot, desc);
    tw_snapshot_destroy(snapshot);
    return error;
}

TW_QUERY(Warming, (write, Heat, heat), (optional_write, Waypoint, routes));

static void warm(tw_chunk *chunk) {
    Warming view = Warming_view(chunk);
    TW_EACH(chunk, row) {
        view.heat[row].value ^= 1;
        if (view.routes) TW_BUFFER_PUSH(chunk->world, &view.routes[row].buffer, Waypoint, {1, chunk->entities[row]});
    }
}

static void populate(tw_world *world) {
    const tw_type mood = {"Mood", TW_KIND_ENUM, .constants = (tw_constant[]){{"CALM", 0}, {"ANGRY", 1}},
                          .constant_count = 2};
    const tw_field fields[] = {
        {"mood", TW_FIELD_NESTED, &mood}, {"title", TW_FIELD_STRING, .count = 4}, {"seen", TW_FIELD_BOOL}};
    const tw_field_form forms[] = {{.first_bit = 3, .bit_count = 2}, {{2, 2}}, {{0}}};
    const tw_type late = {"Late",         .flags = TW_EXTENDED, .fields = fields, .field_count = LENGTH(fields),
                          .forms = forms, .alignment = 16};
    tw_entity entities[5];
    OK(tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Heat), TW_ZERO(Cell), TW_ZERO(Known)), 5, entities));
    OK(tw_entity_add(world, entities[0], &late, NULL));
    OK(TW_SET(world, entities[1], Cell, {1}));
    OK(tw_entity_enable(world, entities[2], &Heat_type, false));
    OK(tw_entity_destroy(world, entities[3]));
    tw_entity owner = TW_SPAWN(world, TW_ZERO(Heat), TW_WITH(Bounds, {3}), TW_ITEMS(Waypoint, (Waypoint[2]){{0}}, 2),
                               TW_ITEMS(tw_linked, &(tw_linked){entities[0]}, 1));
    OK(tw_entity_set_name(world, owner, "Owner"));
    OK(tw_entity_destroy(world, TW_SPAWN(world, TW_ZERO(Marked))));
    OK(tw_world_tick(world));
}

void build_sample(tw_world *world, bool populated) {
    CHECK(
        tw_system_add(world, &(tw_system_desc){"Warm", .query = &Warming_query, .each_chunk = warm, .parallel = true}));
    if (populated) populate(world);
}

/* Errors are in order here: a damaged world may be at any limit. */
static void change_everything(tw_world *world) {
    tw_query *all = tw_query_create(world, &(tw_query_desc){.options = TW_INCLUDE_PREFABS | TW_INCLUDE_DISABLED});
    if (!all) return;
    tw_entity entities[16];
    uint32_t count = tw_query_entities(all, entities, LENGTH(entities));
    for (uint32_t i = 0; i < count && i < LENGTH(entities); i++) {
        const char *name = tw_entity_name(world, entities[i]);
        if (name) EQUAL(tw_entity_find(world, name).id, entities[i].id);
        tw_entity_instantiate(world, entities[i]);
        if (i % 2) TW_ADD(world, entities[i], Cell, {1});
        else tw_entity_destroy(world, entities[i]);
    }
    tw_world_compact(world);
    check_storage(world);
    tw_query_destroy_all(all);
    tw_query_destroy(all);
}

void exercise(tw_world *world) {
    check_storage(world);
    uint64_t state = state_digest(world);
    tw_snapshot *snapshot = tw_snapshot_create(world, NULL);
    CHECK(snapshot);
    tw_world_tick(world);
    change_everything(world);
    tw_error error = tw_snapshot_restore(world, snapshot, NULL);
    if (error != TW_ERROR_LIMIT) {
        OK(error);
        EQUAL(state_digest(world), state);
    }
    tw_snapshot_destroy(snapshot);
    take_errors(world);
}
