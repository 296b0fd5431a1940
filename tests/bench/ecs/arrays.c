/* The floor: each row's work on plain arrays, a set for each archetype, with no ids, versions or checks. */
#include "harness.h"
#include "workload.h"

#include <stdlib.h>

enum { WANDERS = 1, FIGHTS = 2, TABLES = 4 };

typedef struct table {
    size_t count;
    Position *position;
    Velocity *velocity;
    Wander *wander;
    Health *health;
    Stats *stats;
    Sprite *sprite;
} table;

typedef struct arrays {
    table tables[TABLES];
    uint32_t *order;
    uint64_t sum;
} arrays;

static void table_allocate(table *t, size_t capacity, unsigned kind) {
    t->position = bench_allocate(capacity, sizeof(Position));
    t->velocity = bench_allocate(capacity, sizeof(Velocity));
    if (kind & WANDERS) t->wander = bench_allocate(capacity, sizeof(Wander));
    if (!(kind & FIGHTS)) return;
    t->health = bench_allocate(capacity, sizeof(Health));
    t->stats = bench_allocate(capacity, sizeof(Stats));
    t->sprite = bench_allocate(capacity, sizeof(Sprite));
}

static void table_append(table *t, size_t i) {
    size_t row = t->count++;
    t->position[row] = position_of(i);
    t->velocity[row] = velocity_of(i);
    if (t->wander) t->wander[row] = wander_of(i);
    if (t->health) t->health[row] = health_of(i);
    if (t->stats) t->stats[row] = stats_of(i);
}

static void *create_movers(bench_size size) {
    arrays *a = bench_allocate(1, sizeof *a);
    table_allocate(a->tables, size.entities, 0);
    for (size_t i = 0; i < size.entities; i++) table_append(a->tables, i);
    return a;
}

static void *create_mixed(bench_size size) {
    arrays *a = bench_allocate(1, sizeof *a);
    for (unsigned kind = 0; kind < TABLES; kind++) table_allocate(&a->tables[kind], size.entities / TABLES + 1, kind);
    for (size_t i = 0; i < size.entities; i++) table_append(&a->tables[wanders(i) * WANDERS + fights(i) * FIGHTS], i);
    return a;
}

static void *create_shuffled(bench_size size) {
    arrays *a = create_movers(size);
    a->order = bench_shuffled(size.entities);
    return a;
}

static void destroy(void *state) {
    arrays *a = state;
    for (table *t = a->tables; t < a->tables + TABLES; t++) {
        void *columns[] = {t->position, t->velocity, t->wander, t->health, t->stats, t->sprite};
        for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) free(columns[i]);
    }
    free(a->order);
    free(a);
}

static uint64_t result(void *state) {
    const arrays *a = state;
    uint64_t sum = a->sum;
    for (const table *t = a->tables; t < a->tables + TABLES; t++) {
        for (size_t i = 0; i < t->count; i++) {
            sum += digest(&t->position[i], sizeof(Position));
            if (t->sprite) sum += digest(&t->health[i], sizeof(Health)) + digest(&t->sprite[i], sizeof(Sprite));
        }
    }
    return sum;
}

/* Runs `kernel` on row i of each table that has `column`. The copy of the table lets the loop vectorise. */
#define PASS(a, column, kernel)                          \
    for (unsigned kind = 0; kind < TABLES; kind++) {     \
        const table t = (a)->tables[kind];               \
        if (t.column)                                    \
            for (size_t i = 0; i < t.count; i++) kernel; \
    }

static void run_iterate(void *state) {
    arrays *a = state;
    PASS(a, position, move(&t.position[i], &t.velocity[i]))
}

static void run_seven(void *state) {
    arrays *a = state;
    run_iterate(a);
    PASS(a, wander, wander(&t.wander[i]))
    PASS(a, wander, steer(&t.velocity[i], &t.position[i], &t.wander[i]))
    PASS(a, health, regenerate(&t.health[i]))
    PASS(a, health, damage(&t.health[i], &t.stats[i]))
    PASS(a, sprite, pick_frame(&t.sprite[i], &t.health[i]))
    PASS(a, sprite, pick_cell(&t.sprite[i], &t.position[i]))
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
    {"systems7", "arrays", create_mixed, run_seven, result, destroy},
    {"fragmented", "arrays", create_movers, run_iterate, result, destroy},
    {"create_bulk", "arrays", create_movers, run_create_bulk, result, destroy},
    {"get_random", "arrays", create_shuffled, run_get_random, result, destroy},
    {"schedule", "function list", create_function_list, run_function_list, function_list_result, destroy_function_list},
    {"memory", "arrays", create_movers, NULL, result, destroy},
    {0},
};
