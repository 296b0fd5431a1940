/* Sharing out a job's chunks or items, and taking each chunk through all systems of a fused job. */
#include "schedule/runner.h"

#include "base/copy.h"
#include "schedule/quick.h"

enum {
    SPANS_PER_WORKER = 8, /* So that none is left with a long tail of the work. */
    MAX_SHARED_SPAN = 32,
    /* Taken through all passes together: few enough to stay in the second cache, and enough for the CPU to see that a
     * column is read in order, and fetch ahead. */
    FUSED_SLOTS = 64,
};

static const tw_block *block_of(const tw_job_span *span) { return span->steps->binding->block; }

static uint32_t end_of(const tw_job_span *span) { return TW_MIN(span->end, block_of(span)->end); }

/* For a pass that filters on shared values, which can find its chunks without a scan. */
typedef struct lister {
    tw_arena *arena;
    tw_job_span *spans;
    uint32_t count;
    uint32_t capacity;
    bool failed;
} lister;

static bool list_span(void *context, const tw_span *span) {
    lister *list = context;
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 4;
        tw_job_span *grown = tw_arena_allocate(list->arena, list->capacity * sizeof *grown);
        if (grown) tw_copy(grown, list->spans, list->count * sizeof *grown);
        list->spans = grown;
    }
    tw_step *step = tw_arena_allocate(list->arena, sizeof *step);
    list->failed = !step || !list->spans;
    if (list->failed) return false;
    *step = (tw_step){span->binding};
    list->spans[list->count++] = (tw_job_span){step, 1, span->begin, span->end};
    return true;
}

static bool list_by_value(tw_runner *runner, tw_arena *arena) {
    lister list = {arena};
    tw_selection_walk(&runner->passes->selection, list_span, &list);
    runner->spans = list.spans;
    runner->span_count = list.count;
    return !list.failed;
}

static bool cut_spans(tw_runner *runner, tw_world *world) {
    uint32_t slots = 0;
    for (uint32_t i = 0; i < runner->span_count; i++) slots += end_of(&runner->spans[i]) - runner->spans[i].begin;
    uint32_t size = TW_MIN(slots / (world->pool.worker_count * SPANS_PER_WORKER) + 1, MAX_SHARED_SPAN), count = 0;
    tw_job_span *pieces = tw_arena_allocate(&world->jobs.arena, (runner->span_count + slots / size) * sizeof *pieces);
    if (!pieces) return false;
    for (uint32_t i = 0; i < runner->span_count; i++) {
        const tw_job_span *span = &runner->spans[i];
        for (uint32_t begin = span->begin, end = end_of(span); begin < end; begin += size)
            pieces[count++] = (tw_job_span){span->steps, span->step_count, begin, TW_MIN(end, begin + size)};
    }
    runner->spans = pieces;
    runner->span_count = count;
    return true;
}

/* Reading the clock after each step would take small steps half of their time. In most ticks, those are given the
 * shares that they had in the tick before. */
static bool should_sample(const tw_runner *runner, const tw_plan *plan) {
    const tw_world *world = runner->passes->task.world;
    uint64_t cycles = 0;
    for (uint32_t i = 0; i < runner->pass_count; i++) cycles += runner->passes[i].task.system->last_cycles;
    return runner->pass_count > 1 &&
           (!tw_tick_may_estimate(world) || cycles > (uint64_t)plan->step_count * TW_QUICK_CYCLES);
}

bool tw_runner_list_spans(tw_runner *runner, bool shared) {
    tw_world *world = runner->passes->task.world;
    if (runner->passes->selection.filter_count) {
        if (!list_by_value(runner, &world->jobs.arena)) return false;
    } else {
        const tw_plan *plan = tw_plan_for(runner->passes, runner->pass_count);
        if (!plan) return false;
        runner->spans = (tw_job_span *)plan->spans;
        runner->span_count = plan->span_count;
        runner->sampled = should_sample(runner, plan);
    }
    if (shared && !cut_spans(runner, world)) return false;
    runner->node.batch_count = shared ? runner->span_count : 1;
    for (tw_pass *pass = runner->passes; pass < runner->passes + runner->pass_count; pass++) {
        const tw_query *query = pass->selection.query;
        if (query->may_skip_chunks || query->filter_count)
            pass->task.system->work.candidate_chunks += tw_query_chunk_count(query);
    }
    return true;
}

void tw_runner_index_spans(tw_node *node) {
    const tw_runner *runner = (const tw_runner *)node;
    for (uint32_t i = 0, index = 0; i < runner->span_count; i++) {
        tw_job_span *span = &runner->spans[i];
        const tw_binding *binding = span->steps->binding;
        span->first_index = index;
        index += tw_selection_count(&runner->passes->selection,
                                    &(tw_span){binding->match, binding->block, span->begin, span->end});
    }
}

/* One worker's part in a job. */
typedef struct worker_part {
    const tw_runner *runner;
    tw_worker *worker;
    uint64_t samples[TW_MAX_FUSED];
    tw_visit *visit_of[TW_MAX_FUSED]; /* So that a step costs no multiplying, and the compiler keeps one address. */
    tw_visit visits[TW_MAX_FUSED];
} worker_part;

TW_INLINE bool take_step(worker_part *own, const tw_step *step, uint32_t begin, uint32_t end) {
    tw_visit *visit = own->visit_of[step->pass];
    tw_worker_enter(own->worker, &visit->pass->task, &visit->chunk);
    return tw_visit_slots(visit, step->binding, begin, end);
}

static TW_NOINLINE void take_timed_steps(worker_part *own, const tw_job_span *span, uint32_t begin, uint32_t end) {
    uint64_t before = tw_cycles();
    for (const tw_step *step = span->steps; step < span->steps + span->step_count; step++) {
        take_step(own, step, begin, end);
        uint64_t now = tw_cycles();
        own->samples[step->pass] += (uint64_t)TW_MAX((int64_t)(now - before), 1);
        before = now;
    }
}

/* Each step's binding lies with its own query, so the CPU cannot foresee them. */
static TW_NOINLINE void take_steps(worker_part *own, const tw_job_span *span, uint32_t begin, uint32_t end) {
    for (const tw_step *step = span->steps, *last = step + span->step_count; step < last; step++) {
        uintptr_t ahead = (uintptr_t)step[TW_STEPS_AHEAD].binding;
        TW_PREFETCH((const void *)ahead);
        TW_PREFETCH((const void *)(ahead + TW_CACHE_LINE));
        take_step(own, step, begin, end);
    }
}

static void run_fused(worker_part *own, const tw_job_span *span, uint32_t end) {
    for (uint32_t begin = span->begin; begin < end; begin += FUSED_SLOTS) {
        uint32_t stop = TW_MIN(end, begin + FUSED_SLOTS);
        if (own->runner->sampled) take_timed_steps(own, span, begin, stop);
        else take_steps(own, span, begin, stop);
    }
}

/* Returns whether to go on. */
static bool run_span(worker_part *own, const tw_job_span *span) {
    uint32_t end = end_of(span);
    if (own->runner->pass_count == 1) return take_step(own, span->steps, span->begin, end);
    run_fused(own, span, end);
    return true;
}

/* The span's index puts its commands in their place, whichever worker records them. */
static void run_shared_span(worker_part *own, uint32_t index) {
    const tw_job_span *span = &own->runner->spans[index];
    for (const tw_step *step = span->steps; step < span->steps + span->step_count; step++) {
        tw_visit *visit = &own->visits[step->pass];
        tw_visit_set_index(visit, span->first_index);
        visit->commands.key.part = index;
        if (visit->chunk.commands) tw_commands_rekey(&visit->commands);
    }
    run_span(own, span);
}

/* Shares the worker's time among its systems as the samples say. */
static void credit(const worker_part *own, uint64_t cycles) {
    uint64_t sampled = 0;
    for (uint32_t i = 0; i < own->runner->pass_count; i++) sampled += own->samples[i];
    for (uint32_t i = 0; i < own->runner->pass_count; i++) {
        tw_system *system = own->runner->passes[i].task.system;
        double share = sampled ? (double)own->samples[i] / (double)sampled : 1.0 / own->runner->pass_count;
        tw_work done = {(uint64_t)((double)cycles * share), tw_visit_entity_count(&own->visits[i]),
                        own->visits[i].chunk_count};
        tw_job_work *work = &system->job_work;
        if (system->is_job && own->runner->node.batch_count <= 1) { /* This is all of its one job. */
            TW_STORE(&work->cycles, done.cycles);
            TW_STORE(&work->entities, done.entities);
            TW_STORE(&work->chunks, done.chunks);
        } else {
            TW_FETCH_ADD(&work->cycles, done.cycles);
            TW_FETCH_ADD(&work->entities, done.entities);
            TW_FETCH_ADD(&work->chunks, done.chunks);
        }
    }
}

void tw_runner_run_spans(tw_node *node, tw_worker *worker) {
    const tw_runner *runner = (const tw_runner *)node;
    tw_worker_state outer = tw_worker_save(worker);
    bool shared = node->batch_count > 1;
    _Alignas(16) void *columns[TW_MAX_TERMS];
    worker_part own;
    own.runner = runner;
    own.worker = worker;
    for (uint32_t i = 0; i < runner->pass_count; i++) {
        own.samples[i] = runner->sampled ? 0 : runner->passes[i].task.system->last_cycles;
        own.visit_of[i] = &own.visits[i];
        tw_visit_init(&own.visits[i], &runner->passes[i], worker, columns, !shared);
    }
    uint64_t begin = tw_cycles();
    if (shared)
        for (uint32_t index; (index = TW_FETCH_ADD(&node->next_batch, 1)) < runner->span_count;)
            run_shared_span(&own, index);
    else
        for (uint32_t index = 0; index < runner->span_count && run_span(&own, &runner->spans[index]);) index++;
    credit(&own, tw_cycles() - begin);
    tw_worker_restore(worker, outer);
}

void tw_runner_run_batches(tw_node *node, tw_worker *worker) {
    const tw_runner *runner = (const tw_runner *)node;
    const tw_pass *pass = runner->passes;
    tw_world *world = pass->task.world;
    tw_worker_state outer = tw_worker_save(worker);
    uint64_t begin = tw_cycles();
    tw_worker_enter(worker, &pass->task, NULL);
    for (uint32_t index; (index = TW_FETCH_ADD(&node->next_batch, 1)) < node->batch_count;) {
        tw_commands commands = {
            world, &worker->commands, pass->task.system, {.order = pass->task.order, .part = index}};
        if (!pass->no_commands) tw_commands_rekey(&commands);
        uint32_t first = index * runner->batch_size, count = TW_MIN(runner->batch_size, runner->item_count - first);
        worker->failed_order = 0;
        runner->each_batch(&(tw_batch){first, first + count, pass->dt, world->tick + 1, world,
                                       pass->no_commands ? NULL : &commands, pass->context, pass->task.stamp.version,
                                       pass->task.last_version});
    }
    TW_FETCH_ADD(&pass->task.system->job_work.cycles, tw_cycles() - begin);
    tw_worker_restore(worker, outer);
}
