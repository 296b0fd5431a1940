/* What Tickwire's contenders share: the workload's types, and a world of movers. Only the public API is used. */
#pragma once

#include <tickwire/tickwire.h>

#include "harness.h"
#include "workload.h"

TW_COMPONENT(Extra, (x), (y), (z));

typedef struct scene {
    tw_world *world;
    const tw_type *position; /* Position, or the same struct with the flags that a row needs. */
    tw_query *query;
    bench_size size;
    tw_entity *ids;
    uint32_t *order;
    size_t round;
    uint64_t sum;
} scene;

/* A world without entities. Any error in it ends the program. */
scene *scene_create(bench_size size, const tw_type *position, uint32_t workers);
/* Creates the movers one by one, and destroys them so. */
void scene_spawn(scene *s);
void scene_despawn(scene *s);

/* Runs ten seconds of ticks, as a world that has been up for a while has. Call it before adding systems. */
enum { IDLE_TICKS = 10 * HZ };
void scene_idle(scene *s);

uint64_t scene_digest(const scene *s, const tw_type *const *types, size_t count);

/* For a bench_contender. */
void scene_tick(void *state);
void *scene_create_movers(bench_size size);
uint64_t scene_result(void *state);
void scene_destroy(void *state);

/* For the rows that have no other contender to agree with. */
void scene_expect(const char *what, uint64_t actual, uint64_t expected);
