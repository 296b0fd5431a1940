/* The helpers of suite.h. */
#include "suite.h"

void in_both_worlds(void (*test)(tw_world *world)) {
    const tw_world_desc descs[] = {{0}, {.workers = 3, .disabled_optimizations = NO_OPTIMIZATIONS}};
    for (uint32_t i = 0; i < LENGTH(descs); i++) {
        set_circumstances(i ? "three workers, no optimization" : "default world");
        tw_world *world = open_world(descs[i]);
        test(world);
        close_world(world);
    }
}

tw_query *make_query(tw_world *world, const tw_query_desc *desc) {
    tw_query *query = tw_query_create(world, desc);
    if (!query) FAIL("no query: %s", LAST_MESSAGE(world));
    return query;
}

tw_system *make_system(tw_world *world, const tw_system_desc *desc) {
    tw_system *system = tw_system_add(world, desc);
    if (!system) FAIL("no system: %s", LAST_MESSAGE(world));
    return system;
}

void run_ticks(tw_world *world, int count) {
    for (int i = 0; i < count; i++) OK(tw_world_tick(world));
}

void ignore_chunk(tw_chunk *chunk) { (void)chunk; }
void ignore_update(tw_update *update) { (void)update; }

void count_rows(tw_chunk *chunk) {
    tally *counted = chunk->context;
    counted->chunks++;
    TW_EACH(chunk, row) counted->entities++;
}

int take_count(tally *counted) {
    counted->chunks = 0;
    return atomic_exchange(&counted->entities, 0);
}

int entities_visited(tw_query *query) {
    tally counted = {0};
    OK(tw_query_each(query, count_rows, &counted));
    return counted.entities;
}

int chunks_entered(tw_query *query) {
    tally counted = {0};
    OK(tw_query_each(query, count_rows, &counted));
    return counted.chunks;
}

uint64_t version_of(tw_world *world) { return tw_world_inspect(world).version; }

uint32_t chunk_of(tw_world *world, tw_entity entity) { return tw_entity_inspect(world, entity).chunk; }

tw_stamp stamp_of(tw_world *world, tw_entity entity, const tw_type *type) {
    return tw_column_inspect(world, chunk_of(world, entity), type).change;
}

uint64_t order_of(tw_world *world, tw_entity entity) {
    return tw_chunk_inspect(world, chunk_of(world, entity)).order.version;
}

tw_archetype_info archetype_of(tw_world *world, tw_entity entity) {
    return tw_archetype_inspect(world, tw_entity_inspect(world, entity).archetype);
}

void spawn_samples(tw_world *world, uint32_t count, tw_entity *out) {
    for (uint32_t i = 0; i < count; i++) {
        tw_entity entity = TW_SPAWN(world, TW_WITH(Sample, {(int32_t)i}), TW_ZERO(Fat));
        CHECK(entity.id);
        if (out) out[i] = entity;
    }
}
