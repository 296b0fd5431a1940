/* Timing systems, and running those that are so quick that the clock and the bookkeeping would be most of their cost.
 */
#pragma once

#include "query/query.h"
#include "state/system.h"

enum {
    TW_QUICK_CYCLES = 1000, /* Work that takes fewer is not worth a reading of the clock in each tick. */
    TW_TIMING_PERIOD = 16,  /* In ticks. */
};

/* Whether this tick may share out time by the figures of the last. */
static inline bool tw_tick_may_estimate(const tw_world *world) {
    return world->optimizations & TW_OPTIMIZE_SAMPLING && !world->trace.on && world->tick % TW_TIMING_PERIOD;
}

/* The main thread's time since the last call, less what it spent on jobs. One reading of the clock thus both ends a
 * system and begins the next. */
TW_INLINE uint64_t tw_schedule_take_time(tw_world *world) {
    uint64_t now = tw_cycles();
    int64_t own = (int64_t)(now - world->schedule.mark - world->jobs.waited);
    world->schedule.mark = now;
    world->jobs.waited = 0;
    return (uint64_t)TW_MAX(own, 1);
}

/* Whether it took next to no time in the last tick, is due again, and only calls its function on every chunk of a query
 * that is up to date, with no job to wait for. */
TW_INLINE bool tw_system_is_quick(const tw_system *system) {
    if (system->work.cycles - 1 >= TW_QUICK_CYCLES || !system->is_bare || !system->enabled || !system->started ||
        system->period > 1)
        return false;
    const tw_world *world = system->world;
    const tw_query *query = system->queries[0];
    return query->revision == world->queries.revision && !query->may_skip_chunks && !query->filter_count &&
           !world->jobs.guarded;
}

/* Runs the quick system at the cursor, and those that follow it. */
void tw_quick_systems_run(tw_world *world, tw_system *system);
