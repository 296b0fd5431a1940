/* Random schedules give one world however they are run. A plain program, so that ThreadSanitizer can run it too. */
#include "schedule.h"
#include "script.h"
#include "support/rig.h"
#include "support/state.h"

#include <tickwire/observe.h>

enum { TICKS = 5, ENTITIES = 1500 };

typedef enum manner { RUN, STEPPED, HALF_STEPPED, WATCHED } manner;

typedef struct variant {
    uint32_t workers;
    uint32_t disabled_optimizations;
    manner manner;
} variant;

/* These worlds are small, so most of the variants keep their jobs from running inline. */
static const variant variants[] = {
    {1, NO_OPTIMIZATIONS, RUN},
    {1, 0, RUN},
    {1, 0, STEPPED},
    {1, TW_OPTIMIZE_PLAIN_VISIT, RUN},
    {1, TW_OPTIMIZE_SAMPLING, RUN},
    {1, TW_OPTIMIZE_QUICK_LOOKUP | TW_OPTIMIZE_WALK_BY_VALUE, RUN},
    {2, 0, RUN},
    {2, TW_OPTIMIZE_INLINE_JOBS, HALF_STEPPED},
    {3, TW_OPTIMIZE_INLINE_JOBS, RUN},
    {3, TW_OPTIMIZE_INLINE_JOBS | TW_OPTIMIZE_FUSION, RUN},
    {3, TW_OPTIMIZE_INLINE_JOBS, WATCHED},
    {8, TW_OPTIMIZE_INLINE_JOBS, RUN},
    {8, NO_OPTIMIZATIONS, STEPPED},
};

static void ignore_command(void *context, const tw_command_info *command) {
    (void)context;
    (void)command;
}

static void run_tick(tw_world *world, manner way, int tick) {
    if (way == STEPPED) {
        do OK(tw_world_step(world, NULL));
        while (tw_world_inspect(world).place);
        return;
    }
    for (int step = 0; way == HALF_STEPPED && step <= tick; step++) {
        OK(tw_world_step(world, NULL));
        if (!tw_world_inspect(world).place) return;
    }
    OK(tw_world_tick(world));
}

/* The world's state, with what each system says that it did. */
static uint64_t digest_of(tw_world *world) {
    uint64_t digest = state_digest(world);
    for (uint32_t i = 0; i < tw_system_count(world); i++) {
        tw_system_info info = tw_system_inspect(tw_system_at(world, i));
        const uint64_t facts[] = {info.last_version, info.entities, info.chunks, info.commands, info.failed_commands};
        for (uint32_t f = 0; f < LENGTH(facts); f++) digest = digest * 31 + facts[f];
    }
    return digest;
}

static void try_schedule(uint32_t seed) {
    uint64_t expected[TICKS];
    for (uint32_t v = 0; v < LENGTH(variants); v++) {
        const variant *way = &variants[v];
        tw_world *world = open_stage((tw_world_desc){
            .workers = way->workers, .seed = seed, .disabled_optimizations = way->disabled_optimizations});
        OK(add_random_systems(world, seed));
        OK(add_random_entities(world, seed, ENTITIES));
        if (way->manner == WATCHED) {
            tw_world_observe(world, &(tw_observer){ignore_command, ignore_command, .trace = true, .audit = 2});
        }
        uint64_t first_hash = tw_world_hash(world);
        for (int tick = 0; tick < TICKS; tick++) {
            set_circumstances("seed %u, variant %u, tick %d", seed, v, tick + 1);
            run_tick(world, way->manner, tick);
            OK(tw_world_validate(world));
            if (v == 0) expected[tick] = digest_of(world);
            else EQUAL(digest_of(world), expected[tick]);
        }
        CHECK(tw_world_hash(world) != first_hash);
        close_world(world);
    }
}

int main(void) {
    for (uint32_t seed = 0; seed < seed_count(12); seed++) try_schedule(seed);
    return 0;
}
