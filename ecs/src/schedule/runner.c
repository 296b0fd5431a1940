/* Sharing out a job's chunks or items, and taking each chunk through all systems of a fused job. */
#include "schedule/runner.h"

enum {
    SPANS_PER_WORKER = 8, /* So that none is left with a long tail of the work. */
    MAX_SHARED_SPAN = 32,
    FUSED_SLOTS = 4,    /* Taken through all passes together: few enough to stay in the first cache. */
    SAMPLE_PERIOD = 16, /* Of such groups; reading the clock for each would cost what fusing gains. */
};

typedef struct lister {
    tw_runner *runner;
    tw_arena *arena;
    const tw_match **matches;
    uint32_t span_size;
    tw_job_span *last;
    bool failed;
} lister;

static bool list_block(lister *list, tw_block *block, uint32_t begin, uint32_t end) {
    for (; begin < end && !list->failed; begin += list->span_size) {
        tw_job_span *span = tw_arena_allocate(list->arena, sizeof *span);
        list->failed = !span;
        if (!span) break;
        *span = (tw_job_span){list->matches, block, begin, TW_MIN(end, begin + list->span_size), 0, list->last};
        list->last = span;
        list->runner->span_count++;
    }
    return !list->failed;
}

static bool new_matches(lister *list) {
    list->matches = tw_arena_allocate(list->arena, list->runner->pass_count * sizeof *list->matches);
    list->failed = !list->matches;
    return !list->failed;
}

static bool list_single(void *context, const tw_span *span) {
    lister *list = context;
    if (!list->matches || *list->matches != span->match) {
        if (!new_matches(list)) return false;
        *list->matches = span->match;
    }
    return list_block(list, span->block, span->begin, span->end);
}

/* Merges the passes' matches, each of which is in the order of the archetypes. */
static void list_fused(lister *list) {
    const tw_runner *runner = list->runner;
    uint32_t cursors[TW_MAX_FUSED] = {0};
    while (!list->failed) {
        const tw_match *next[TW_MAX_FUSED];
        const tw_archetype *lowest = NULL;
        for (uint32_t i = 0; i < runner->pass_count; i++) {
            const tw_query *query = runner->passes[i].selection.query;
            while (cursors[i] < query->match_count && !tw_query_match(query, cursors[i])->archetype->first)
                cursors[i]++;
            next[i] = cursors[i] < query->match_count ? tw_query_match(query, cursors[i]) : NULL;
            if (next[i] && (!lowest || next[i]->archetype->id < lowest->id)) lowest = next[i]->archetype;
        }
        if (!lowest || !new_matches(list)) return;
        for (uint32_t i = 0; i < runner->pass_count; i++) {
            list->matches[i] = next[i] && next[i]->archetype == lowest ? next[i] : NULL;
            cursors[i] += list->matches[i] != NULL;
        }
        for (tw_block *block = lowest->first; block; block = block->next) list_block(list, block, 0, block->slot_count);
    }
}

bool tw_runner_list_spans(tw_runner *runner, bool shared) {
    tw_world *world = runner->passes->task.world;
    lister list = {.runner = runner, .arena = &world->jobs.arena, .span_size = TW_MAX_SLOTS};
    uint32_t most = 0;
    for (tw_pass *pass = runner->passes; pass < runner->passes + runner->pass_count; pass++) {
        uint32_t chunks = tw_query_chunk_count(pass->selection.query);
        pass->task.system->work.candidate_chunks += chunks;
        most = TW_MAX(most, chunks);
    }
    if (shared) list.span_size = TW_MIN(most / (world->pool.worker_count * SPANS_PER_WORKER) + 1, MAX_SHARED_SPAN);
    if (runner->pass_count == 1) tw_selection_walk(&runner->passes->selection, list_single, &list);
    else list_fused(&list);
    runner->spans = list.failed ? NULL : tw_arena_allocate(list.arena, runner->span_count * sizeof *runner->spans);
    if (!runner->spans) return false;
    for (uint32_t i = runner->span_count; i--; list.last = list.last->next) runner->spans[i] = list.last;
    runner->node.batch_count = shared ? runner->span_count : 1;
    return true;
}

void tw_runner_index_spans(tw_node *node) {
    const tw_runner *runner = (const tw_runner *)node;
    for (uint32_t i = 0, index = 0; i < runner->span_count; i++) {
        tw_job_span *span = runner->spans[i];
        span->first_index = index;
        index += tw_selection_count(&runner->passes->selection,
                                    &(tw_span){*span->matches, span->block, span->begin, span->end});
    }
}

/* One worker's part in a job. */
typedef struct worker_part {
    const tw_runner *runner;
    tw_worker *worker;
    uint64_t samples[TW_MAX_FUSED];
    tw_visit visits[TW_MAX_FUSED];
} worker_part;

/* Every span is sampled, since systems differ in the archetypes that they match. */
static void run_fused(worker_part *own, const tw_job_span *span) {
    tw_mask left = tw_mask_without(tw_mask_range(span->begin, span->end - span->begin), span->block->vacant);
    for (uint32_t group = 0; !tw_mask_is_empty(left); group++) {
        uint32_t stands_for = 0;
        if (group % SAMPLE_PERIOD == 0) stands_for = TW_MIN((tw_mask_count(left) - 1) / FUSED_SLOTS + 1, SAMPLE_PERIOD);
        uint32_t begin = tw_mask_pop(&left), end = TW_MIN(span->end, begin + FUSED_SLOTS);
        left = tw_mask_without(left, tw_mask_below(end));
        uint64_t before = stands_for ? tw_cycles() : 0;
        for (uint32_t i = 0; i < own->runner->pass_count; i++) {
            if (!span->matches[i]) continue;
            tw_worker_enter(own->worker, &own->runner->passes[i].task, &own->visits[i].chunk);
            tw_visit_span(&own->visits[i], &(tw_span){span->matches[i], span->block, begin, end});
            if (!stands_for) continue;
            uint64_t now = tw_cycles();
            own->samples[i] += (uint64_t)TW_MAX((int64_t)(now - before), 1) * stands_for;
            before = now;
        }
    }
}

/* Returns whether to go on. */
static bool run_span(worker_part *own, uint32_t index) {
    const tw_runner *runner = own->runner;
    const tw_job_span *span = runner->spans[index];
    for (tw_visit *visit = own->visits; visit < own->visits + runner->pass_count; visit++) {
        if (runner->node.batch_count > 1) visit->chunk.first_index = span->first_index;
        visit->commands.key.part = index;
        if (visit->chunk.commands) tw_commands_rekey(&visit->commands);
    }
    if (runner->pass_count > 1) {
        run_fused(own, span);
        return true;
    }
    tw_worker_enter(own->worker, &runner->passes->task, &own->visits->chunk);
    return tw_visit_span(own->visits, &(tw_span){*span->matches, span->block, span->begin, span->end});
}

/* Shares the worker's time among its systems as the samples say. */
static void credit(const worker_part *own, uint64_t cycles) {
    uint64_t sampled = 0;
    for (uint32_t i = 0; i < own->runner->pass_count; i++) sampled += own->samples[i];
    for (uint32_t i = 0; i < own->runner->pass_count; i++) {
        tw_job_work *work = &own->runner->passes[i].task.system->job_work;
        double share = sampled ? (double)own->samples[i] / (double)sampled : 1.0 / own->runner->pass_count;
        TW_FETCH_ADD(&work->cycles, (uint64_t)((double)cycles * share));
        TW_FETCH_ADD(&work->entities, own->visits[i].entity_count);
        TW_FETCH_ADD(&work->chunks, own->visits[i].chunk_count);
    }
}

void tw_runner_run_spans(tw_node *node, tw_worker *worker) {
    const tw_runner *runner = (const tw_runner *)node;
    tw_worker_state outer = tw_worker_save(worker);
    void *columns[TW_MAX_TERMS];
    worker_part own;
    own.runner = runner;
    own.worker = worker;
    for (uint32_t i = 0; i < runner->pass_count; i++) {
        own.samples[i] = 0;
        tw_visit_init(&own.visits[i], &runner->passes[i], worker, columns);
    }
    uint64_t begin = tw_cycles();
    if (node->batch_count > 1)
        for (uint32_t index; (index = TW_FETCH_ADD(&node->next_batch, 1)) < runner->span_count;) run_span(&own, index);
    else
        for (uint32_t index = 0; index < runner->span_count && run_span(&own, index);) index++;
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
