/* Tickwire's side of the rows that run systems. A round is a whole tick, with versions and timing on. */
#include "tickwire_world.h"

#include <stdio.h>

TW_QUERY(Movers, (write, Position, position), (read, Velocity, velocity));
TW_QUERY_WITH(MoverRuns, TW_LONG_RUNS, (write, Position), (read, Velocity));

static void move_chunk(tw_chunk *chunk) {
    Movers m = Movers_view(chunk);
    TW_EACH(chunk, i) move(&m.position[i], &m.velocity[i]);
}

static void wave_chunk(tw_chunk *chunk) {
    Movers m = Movers_view(chunk);
    TW_EACH(chunk, i) wave(&m.position[i], &m.velocity[i]);
}

static scene *with_system(scene *s, const char *name, const tw_query_desc *query, tw_chunk_function *function) {
    tw_system_add(s->world, &(tw_system_desc){
                                .name = name, .query = query, .each_chunk = function, .parallel = true, .context = s});
    return s;
}

static void *create_iterate(bench_size size) {
    return with_system(scene_create_movers(size), "Move", &Movers_query, move_chunk);
}

static void *create_long_runs(bench_size size) {
    return with_system(scene_create_movers(size), "Move", &MoverRuns_query, move_chunk);
}

static void *create_swarm(bench_size size) {
    scene *s = scene_create(size, &Position_type, 1);
    swarm_add_systems(s->world, false); /* The plain kernels, compiled with the same flags as the other contenders'. */
    swarm_add_entities(s->world, (uint32_t)size.entities);
    return s;
}

static void *create_fragmented(bench_size size) {
    scene *s = scene_create_movers(size);
    for (unsigned bit = 0; bit < FRAGMENT_TAGS; bit++) {
        char name[16];
        snprintf(name, sizeof name, "Fragment%u", bit);
        const tw_type *tag = tw_type_register(s->world, &(tw_type){.name = name, .kind = TW_KIND_TAG});
        for (size_t i = 0; i < size.entities; i++)
            if (i % size.variety >> bit & 1) tw_entity_add(s->world, s->ids[i], tag, NULL);
    }
    scene_idle(s);
    return with_system(s, "Move", &Movers_query, move_chunk);
}

/* The same movers, after half of them have gone and come back in random order, five times over. */
static void *create_churned(bench_size size) {
    scene *s = create_iterate(size);
    s->order = bench_shuffled(size.entities);
    for (size_t pass = 0; pass < 5; pass++) {
        const uint32_t *chosen = s->order + pass * size.entities / 10;
        for (size_t n = 0; n < size.entities / 2; n++) tw_entity_destroy(s->world, s->ids[chosen[n]]);
        for (size_t n = 0; n < size.entities / 2; n++) {
            size_t i = chosen[n];
            s->ids[i] = TW_SPAWN(s->world, TW_WITH(Position, position_of(i)), TW_WITH(Velocity, velocity_of(i)),
                                 TW_ZERO(Extra));
        }
        for (size_t n = 0; n < size.entities / 2; n++) TW_REMOVE(s->world, s->ids[chosen[n]], Extra);
    }
    return s;
}

static void *create_schedule(bench_size size) {
    scene *s = scene_create_movers((bench_size){.entities = 1});
    for (size_t i = 0; i < size.variety; i++) {
        char name[32];
        snprintf(name, sizeof name, "Move%zu", i);
        tw_system_add(s->world, &(tw_system_desc){.name = name, .query = &Movers_query, .each_chunk = move_chunk});
    }
    return s;
}

static void *create_waves(bench_size size, uint32_t workers) {
    scene *s = scene_create(size, &Position_type, workers);
    scene_spawn(s);
    return with_system(s, "Wave", &Movers_query, wave_chunk);
}

static void *create_two_workers(bench_size size) { return create_waves(size, 2); }
static void *create_one_worker(bench_size size) { return create_waves(size, 1); }

typedef Position TrackedPosition;
TW_COMPONENT_WITH(TrackedPosition, TW_TRACK_ROWS, (x), (y), (z));
TW_QUERY(Moved, (changed, Position, position));
TW_QUERY(MovedRows, (changed, TrackedPosition, position));

/* A round's writes carry its mark in z, so that the sum is the same whether a filter yields rows or whole chunks. */
static void sum_marked(tw_chunk *chunk) {
    scene *s = chunk->context;
    const Position *position = chunk->columns[0];
    const float mark = (float)(s->round + 1);
    uint64_t sum = 0;
    TW_EACH(chunk, i) sum += position[i].z == mark ? (uint32_t)position[i].x : 0;
    s->sum += sum;
}

static void *create_watched(bench_size size, const tw_query_desc *query) {
    scene *s = scene_create(size, query->terms[0].type, 1);
    scene_spawn(s);
    return with_system(s, "Sum", query, sum_marked);
}

static void *create_chunk_filter(bench_size size) { return create_watched(size, &Moved_query); }
static void *create_row_filter(bench_size size) { return create_watched(size, &MovedRows_query); }

static inline void write_then_tick(scene *s, bool scattered) {
    const float mark = (float)(++s->round + 1);
    for (size_t nth = 0; nth < s->size.entities / CHANGED_ONE_IN; nth++) {
        size_t i = changed_index(nth, s->round, s->size.entities, scattered);
        tw_entity_set(s->world, s->ids[i], s->position, &(Position){(float)nth, 0, mark});
    }
    scene_tick(s);
}

static void run_contiguous(void *state) { write_then_tick(state, false); }
static void run_scattered(void *state) { write_then_tick(state, true); }

static void count_visits(tw_chunk *chunk) { ((scene *)chunk->context)->sum += (uint64_t)chunk->count; }

static void *create_idle(bench_size size) {
    return with_system(scene_create_movers(size), "Count", &Moved_query, count_visits);
}

static uint64_t idle_result(void *state) {
    const scene *s = state;
    scene_expect("entities visited over all ticks", s->sum, s->size.entities);
    return s->sum;
}

const bench_contender bench_tickwire_systems[] = {
    {"iterate", "Tickwire", create_long_runs, scene_tick, scene_result, scene_destroy},
    {"iterate", "Tickwire by chunk", create_iterate, scene_tick, scene_result, scene_destroy},
    {"systems7", "Tickwire", create_swarm, scene_tick, scene_result, scene_destroy},
    {"fragmented", "Tickwire", create_fragmented, scene_tick, scene_result, scene_destroy},
    {"changed_contiguous", "Tickwire", create_chunk_filter, run_contiguous, scene_result, scene_destroy},
    {"changed_scattered", "Tickwire", create_row_filter, run_scattered, scene_result, scene_destroy},
    {"schedule", "Tickwire", create_schedule, scene_tick, scene_result, scene_destroy},
    {"parallel", "Tickwire", create_two_workers, scene_tick, scene_result, scene_destroy},
    {"parallel", "one worker", create_one_worker, scene_tick, scene_result, scene_destroy},
    {"churned", "Tickwire", create_churned, scene_tick, scene_result, scene_destroy},
    {"churned", "freshly built", create_iterate, scene_tick, scene_result, scene_destroy},
    {"idle", "Tickwire", create_idle, scene_tick, idle_result, scene_destroy},
    {0},
};
