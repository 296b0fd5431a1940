/* Neighbouring quick systems share one pass and one visit, in which each sets only what differs, and one reading of the
 * clock. It must come to the same as a step of tick.c for each. */
#include "schedule/quick.h"

#include "query/visit.h"
#include "schedule/system.h"

enum { MOST_SYSTEMS = 32 /* That share one reading of the clock. */ };

TW_INLINE void hand_over(tw_pass *pass, tw_visit *visit, tw_system *system) {
    tw_world *world = system->world;
    tw_system_enter(system);
    world->writer.version = ++world->version;
    pass->task.system = visit->commands.recorder = system;
    pass->task.stamp = visit->stamp = world->writer;
    pass->selection.query = system->queries[0];
    pass->selection.since = visit->chunk.last_version = system->last_version;
    pass->function = visit->function = system->each_chunk;
    visit->commands.key.order = world->commands.last_order;
    visit->width = system->queries[0]->width;
    visit->chunk.context = system->context;
    visit->chunk.version = world->version;
    visit->chunk.count = 0;
    visit->chunk.stop = false;
    visit->chunk.first_index = visit->chunk_count = 0;
}

TW_INLINE void run(tw_system *system, tw_visit *visit) {
    tw_query *query = system->queries[0];
    query->iterations++;
    const tw_span *span = query->spans.items;
    for (uint32_t left = query->spans.count; left; left--, span++)
        if (!tw_visit_slots(visit, span->binding, 0, span->block->end)) break;
    query->iterations--;
    query->since = system->last_version = visit->stamp.version;
    system->work.entities = visit->chunk.first_index;
    system->work.chunks = system->work.candidate_chunks = visit->chunk_count;
    system->commands = system->failed_commands = 0;
}

/* Gives each system the share that it had in the last tick. One that met many more rows than then gets what is over. */
static void share_time(tw_world *world, uint32_t first, uint64_t expected, tw_system *grown) {
    uint64_t cycles = tw_schedule_take_time(world), shared = grown ? TW_MIN(cycles, expected) : cycles;
    uint64_t factor = (shared << 16) / expected;
    for (uint32_t i = first; i < world->schedule.cursor; i++) {
        tw_work *work = &world->schedule.order.items[i]->work;
        work->cycles = (work->cycles * factor >> 16) + 1;
    }
    if (grown) grown->work.cycles += cycles - shared;
}

void tw_quick_systems_run(tw_world *world, tw_system *system) {
    tw_schedule *schedule = &world->schedule;
    _Alignas(16) void *columns[TW_MAX_TERMS];
    tw_pass pass = {.task = {.world = world, .stamp.version = world->version + 1},
                    .selection.query = system->queries[0],
                    .dt = system->dt,
                    .has_index = true};
    tw_visit visit;
    tw_visit_init(&visit, &pass, &world->pool.workers[0], columns, true);
    const tw_chunk *outer = tw_current_chunk;
    tw_current_chunk = &visit.chunk;
    world->iterating++;

    uint32_t first = schedule->cursor;
    uint64_t expected = 0;
    tw_system *grown = NULL;
    do {
        /* A root's playback is always to come. */
        tw_system *next = schedule->order.items[++schedule->cursor];
        uint32_t entities = system->work.entities;
        TW_PREFETCH(next->queries[0]);
        hand_over(&pass, &visit, system);
        run(system, &visit);
        schedule->place++;
        expected += system->work.cycles;
        if (system->work.entities > 2 * entities + TW_MAX_ROWS) grown = system;
        system = next;
    } while (!grown && schedule->cursor - first < MOST_SYSTEMS && tw_system_is_quick(system));

    world->iterating--;
    tw_current_chunk = outer;
    tw_system_leave(world);
    share_time(world, first, expected, grown);
}
