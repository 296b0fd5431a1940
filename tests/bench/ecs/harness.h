/* Times contenders against one another: interleaved rounds, the median of each, and results that must agree. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How large a run is. What `variety` counts depends on the row: archetypes, systems or shared values. */
typedef struct bench_size {
    size_t entities;
    size_t variety;
} bench_size;

/* One way to do one row's work. */
typedef struct bench_contender {
    const char *row;
    const char *name;
    void *(*create)(bench_size size);
    void (*run)(void *state);        /* One round, timed. Rows that weigh memory have none. */
    uint64_t (*result)(void *state); /* After the same number of rounds, the same for all of a row's contenders. */
    void (*destroy)(void *state);
    void (*prepare)(void *state); /* Before each round, not timed. Optional. */
} bench_contender;

/* What a round's time is divided by. */
typedef enum bench_unit { PER_ENTITY, PER_VARIETY, BYTES_PER_ENTITY } bench_unit;

/* The highest ratio to the baseline that passes, with so many entities. */
typedef struct bench_target {
    size_t entities;
    double ratio;
} bench_target;

enum { MOST_TARGETS = 3 };

typedef struct bench_row {
    const char *name;
    const char *baseline; /* The best of the contenders whose name starts with this; empty for none. */
    bench_target targets[MOST_TARGETS];
    bench_unit unit;
    size_t variety;
} bench_row;

/* Each list ends with a zeroed element. */
extern const bench_row bench_rows[];
extern const bench_contender bench_tickwire_systems[], bench_tickwire_structure[], bench_tickwire_game[],
    bench_arrays[], bench_arrays_game[], bench_entt[];

/* Runs `ROW ENTITIES [VARIETY]` with the contenders of a null-terminated list of lists, and prints a line of JSON. */
int bench_main(int argc, char **argv, const bench_contender *const *lists);

/* Zeroed memory, aligned as the ECS aligns columns. Ends the program when there is none. */
void *bench_allocate(size_t count, size_t size);

/* The numbers below `count` in a fixed random order. The caller frees them. */
uint32_t *bench_shuffled(size_t count);

#ifdef __cplusplus
}
#endif
