/* Builds, digests and frees the worlds of Tickwire's contenders. */
#include "tickwire_world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void stop_at_error(void *context, const tw_log_entry *entry) {
    (void)context;
    fprintf(stderr, "%s\n", entry->message);
    if (entry->error != TW_OK) exit(1);
}

scene *scene_create(bench_size size, const tw_type *position, uint32_t workers) {
    scene *s = bench_allocate(1, sizeof *s);
    s->world = tw_world_create(&(tw_world_desc){.hz = HZ, .workers = workers, .log = stop_at_error});
    s->position = position;
    s->size = size;
    s->ids = bench_allocate(size.entities, sizeof *s->ids);
    return s;
}

void scene_spawn(scene *s) {
    for (size_t i = 0; i < s->size.entities; i++) {
        Position position = position_of(i);
        Velocity velocity = velocity_of(i);
        s->ids[i] = TW_SPAWN(s->world, ((tw_component){s->position, &position}), TW_WITH(Velocity, velocity));
    }
}

void scene_despawn(scene *s) {
    for (size_t i = 0; i < s->size.entities; i++) tw_entity_destroy(s->world, s->ids[i]);
}

void *scene_create_movers(bench_size size) {
    scene *s = scene_create(size, &Position_type, 1);
    scene_spawn(s);
    return s;
}

static void digest_chunk(tw_chunk *chunk) {
    size_t size = tw_chunk_type(chunk, 0)->size;
    const char *values = chunk->columns[0];
    TW_EACH(chunk, i) *(uint64_t *)chunk->context += digest(values + (size_t)i * size, size);
}

void scene_tick(void *state) { tw_world_tick(((scene *)state)->world); }

void scene_idle(scene *s) {
    for (int tick = 0; tick < IDLE_TICKS; tick++) scene_tick(s);
}

uint64_t scene_digest(const scene *s, const tw_type *const *types, size_t count) {
    uint64_t sum = s->sum;
    for (size_t i = 0; i < count; i++) {
        tw_query *query = tw_query_create(s->world, &(tw_query_desc){.terms = &(tw_term){types[i]}, .term_count = 1});
        tw_query_each(query, digest_chunk, &sum);
        tw_query_destroy(query);
    }
    return sum;
}

uint64_t scene_result(void *state) {
    const tw_type *types[] = {((scene *)state)->position, &Health_type, &Sprite_type, &Extra_type};
    return scene_digest(state, types, sizeof types / sizeof *types);
}

void scene_destroy(void *state) {
    scene *s = state;
    tw_world_destroy(s->world);
    free(s->ids);
    free(s->order);
    free(s);
}

void scene_expect(const char *what, uint64_t actual, uint64_t expected) {
    if (actual == expected) return;
    fprintf(stderr, "%s: %" PRIu64 " instead of %" PRIu64 "\n", what, actual, expected);
    exit(1);
}
