/* The floor: each row's work on plain arrays, a set for each archetype, with no ids, versions or checks. */
#include "harness.h"
#include "workload.h"

#include <stdlib.h>

typedef struct table {
    size_t count;
    Position *position;
    Velocity *velocity;
    Noise *noise;
    Health *health;
    Stats *stats;
    Sprite *sprite;
} table;

typedef struct arrays {
    table tables[SWARM_ARCHETYPES];
    uint32_t *order;
    uint64_t sum;
} arrays;

static void table_allocate(table *t, size_t count, unsigned kind) {
    t->count = count;
    t->position = bench_allocate(count, sizeof(Position));
    t->velocity = bench_allocate(count, sizeof(Velocity));
    if (kind & SWARM_NOISY) t->noise = bench_allocate(count, sizeof(Noise));
    if (!(kind & SWARM_MORTAL)) return;
    t->health = bench_allocate(count, sizeof(Health));
    t->stats = bench_allocate(count, sizeof(Stats));
    t->sprite = bench_allocate(count, sizeof(Sprite));
}

static void *create_movers(bench_size size) {
    arrays *a = bench_allocate(1, sizeof *a);
    table_allocate(a->tables, size.entities, 0);
    for (size_t i = 0; i < size.entities; i++) {
        a->tables->position[i] = position_of(i);
        a->tables->velocity[i] = velocity_of(i);
    }
    return a;
}

static void *create_swarm(bench_size size) {
    arrays *a = bench_allocate(1, sizeof *a);
    for (uint32_t kind = 0; kind < SWARM_ARCHETYPES; kind++) {
        table *t = &a->tables[kind];
        table_allocate(t, swarm_share((uint32_t)size.entities, kind), kind);
        for (uint32_t i = 0; i < t->count; i++) {
            swarm_member member = swarm_member_at(0, kind, i);
            t->position[i] = member.position;
            t->velocity[i] = member.velocity;
            if (t->noise) t->noise[i] = member.noise;
            if (t->health) t->health[i] = member.health;
            if (t->stats) t->stats[i] = member.stats;
        }
    }
    return a;
}

static void *create_shuffled(bench_size size) {
    arrays *a = create_movers(size);
    a->order = bench_shuffled(size.entities);
    return a;
}

static void destroy(void *state) {
    arrays *a = state;
    for (table *t = a->tables; t < a->tables + SWARM_ARCHETYPES; t++) {
        void *columns[] = {t->position, t->velocity, t->noise, t->health, t->stats, t->sprite};
        for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) free(columns[i]);
    }
    free(a->order);
    free(a);
}

static uint64_t result(void *state) {
    const arrays *a = state;
    uint64_t sum = a->sum;
    for (const table *t = a->tables; t < a->tables + SWARM_ARCHETYPES; t++) {
        for (size_t i = 0; i < t->count; i++) {
            sum += digest(&t->position[i], sizeof(Position));
            if (t->sprite) sum += digest(&t->health[i], sizeof(Health)) + digest(&t->sprite[i], sizeof(Sprite));
        }
    }
    return sum;
}

/* Runs `kernel` on each table t that has `column`. */
#define PASS(a, column, kernel)                                                 \
    for (const table *t = (a)->tables; t < (a)->tables + SWARM_ARCHETYPES; t++) \
        if (t->column) kernel

static void run_iterate(void *state) {
    const arrays *a = state;
    PASS(a, position, swarm_move(t->position, t->velocity, (int)t->count, STEP));
}

static void run_seven(void *state) {
    const arrays *a = state;
    run_iterate(state);
    PASS(a, noise, swarm_shuffle(t->noise, (int)t->count));
    PASS(a, noise, swarm_steer(t->velocity, t->position, t->noise, (int)t->count, STEP));
    PASS(a, health, swarm_regenerate(t->health, (int)t->count, STEP));
    PASS(a, health, swarm_damage(t->health, t->stats, (int)t->count, STEP));
    PASS(a, sprite, swarm_animate(t->sprite, t->health, (int)t->count));
    PASS(a, sprite, swarm_locate(t->sprite, t->position, (int)t->count));
}

static void run_create_bulk(void *state) {
    table *t = ((arrays *)state)->tables;
    const Position position = position_of(1);
    const Velocity velocity = velocity_of(1);
    for (size_t i = 0; i < t->count; i++) t->position[i] = position;
    for (size_t i = 0; i < t->count; i++) t->velocity[i] = velocity;
}

static void run_get_random(void *state) {
    arrays *a = state;
    uint64_t sum = 0;
    for (size_t i = 0; i < a->tables->count; i++) sum += (uint32_t)a->tables->position[a->order[i]].x;
    a->sum += sum;
}

/* A schedule with nothing but the calls. */
typedef struct function_list {
    size_t count;
    void (**functions)(Position *, const Velocity *);
    Position position;
    Velocity velocity;
} function_list;

static void *create_function_list(bench_size size) {
    function_list *list = bench_allocate(1, sizeof *list);
    *list = (function_list){size.variety, bench_allocate(size.variety, sizeof *list->functions), position_of(0),
                            velocity_of(0)};
    for (size_t i = 0; i < list->count; i++) list->functions[i] = move;
    return list;
}

static void run_function_list(void *state) {
    function_list *list = state;
    for (size_t i = 0; i < list->count; i++) list->functions[i](&list->position, &list->velocity);
}

static uint64_t function_list_result(void *state) {
    return digest(&((function_list *)state)->position, sizeof(Position));
}

static void destroy_function_list(void *state) {
    free((void *)((function_list *)state)->functions);
    free(state);
}

const bench_contender bench_arrays[] = {
    {"iterate", "arrays", create_movers, run_iterate, result, destroy},
    {"systems7", "arrays", create_swarm, run_seven, result, destroy},
    {"fragmented", "arrays", create_movers, run_iterate, result, destroy},
    {"create_bulk", "arrays", create_movers, run_create_bulk, result, destroy},
    {"get_random", "arrays", create_shuffled, run_get_random, result, destroy},
    {"get_many", "arrays", create_shuffled, run_get_random, result, destroy},
    {"schedule", "function list", create_function_list, run_function_list, function_list_result, destroy_function_list},
    {"memory", "arrays", create_movers, NULL, result, destroy},
    {0},
};
