/* The `game` rows on plain arrays: a set for each archetype, which the systems go through one after another. */
#include "game.h"
#include "harness.h"

#include <stdlib.h>

typedef struct table {
    size_t count;
    Triple *columns[GAME_COMPONENTS];
} table;

static void *create_game(bench_size size) {
    table *tables = bench_allocate(GAME_ARCHETYPES, sizeof *tables);
    for (size_t i = 0; i < size.entities; i++) tables[game_tags(i)].count++;
    for (table *t = tables; t < tables + GAME_ARCHETYPES; t++) {
        for (size_t c = 0; c < GAME_COMPONENTS; c++) t->columns[c] = bench_allocate(t->count, sizeof(Triple));
        t->count = 0;
    }
    for (size_t i = 0; i < size.entities; i++) {
        table *t = &tables[game_tags(i)];
        for (size_t c = 0; c < GAME_COMPONENTS; c++) t->columns[c][t->count] = game_value(i, c);
        t->count++;
    }
    return tables;
}

static void run_game(void *state) {
    const table *tables = state;
    for (int system = 0; system < GAME_SYSTEMS; system++) {
        int mask = GAME_FILTER(system) == GAME_EVERYONE ? 0 : 1 << GAME_TAG(system);
        int wanted = GAME_FILTER(system) == GAME_TAGGED ? mask : 0;
        for (int tags = 0; tags < GAME_ARCHETYPES; tags++) {
            if ((tags & mask) != wanted) continue;
            Triple *written = tables[tags].columns[GAME_WRITTEN(system)];
            const Triple *read = tables[tags].columns[GAME_READ(system)];
            for (size_t i = 0; i < tables[tags].count; i++) game_blend(&written[i], &read[i]);
        }
    }
}

static uint64_t result(void *state) {
    uint64_t sum = 0;
    for (const table *t = state; t < (table *)state + GAME_ARCHETYPES; t++)
        for (size_t c = 0; c < GAME_COMPONENTS; c++)
            for (size_t i = 0; i < t->count; i++) sum += digest(&t->columns[c][i], sizeof(Triple));
    return sum;
}

static void destroy(void *state) {
    for (table *t = state; t < (table *)state + GAME_ARCHETYPES; t++)
        for (size_t c = 0; c < GAME_COMPONENTS; c++) free(t->columns[c]);
    free(state);
}

const bench_contender bench_arrays_game[] = {
    {"game", "arrays", create_game, run_game, result, destroy},
    {"game_main_thread", "arrays", create_game, run_game, result, destroy},
    {"game_memory", "arrays", create_game, NULL, result, destroy},
    {0},
};
