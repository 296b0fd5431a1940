/* A plan merges the spans of its queries, each of which are in the same order. The first query keeps it. */
#include "schedule/plan.h"

#include "workers/pool.h"

static bool is_current(const tw_plan *plan, const tw_pass *passes, uint32_t count) {
    if (!plan || plan->pass_count != count) return false;
    for (uint32_t i = 0; i < count; i++)
        if (plan->listings[i] != passes[i].selection.query->listing) return false;
    return true;
}

static const tw_span *span_at(const tw_pass *pass, uint32_t index) {
    const tw_query *query = pass->selection.query;
    return index < query->spans.count ? &query->spans.items[index] : NULL;
}

static void merge(tw_plan *plan, tw_step *steps, const tw_pass *passes) {
    uint32_t cursors[TW_MAX_FUSED] = {0};
    for (const tw_step *end = steps + plan->step_count; steps < end;) {
        const tw_block *block = NULL;
        for (uint32_t i = 0; i < plan->pass_count; i++) {
            const tw_span *next = span_at(&passes[i], cursors[i]);
            if (next && (!block || tw_block_precedes(next->block, block))) block = next->block;
        }
        TW_ASSERT(block);
        tw_job_span *span = &plan->spans[plan->span_count++];
        *span = (tw_job_span){steps, .end = block->slot_count};
        for (uint32_t i = 0; i < plan->pass_count; i++) {
            const tw_span *next = span_at(&passes[i], cursors[i]);
            if (!next || next->block != block) continue;
            *steps++ = (tw_step){next->binding, i};
            span->step_count++;
            cursors[i]++;
        }
    }
    for (int i = 0; i < TW_STEPS_AHEAD; i++) steps[i] = (tw_step){0};
}

static tw_plan *make_plan(const tw_pass *passes, uint32_t count) {
    tw_query *first = passes->selection.query;
    tw_world *world = first->world;
    /* An earlier job of this tick may still be following the plan that this one replaces. */
    if (first->plan && first->plan->epoch == world->jobs.epoch) tw_pool_wait(world, NULL);
    size_t step_count = 0;
    for (uint32_t i = 0; i < count; i++) step_count += passes[i].selection.query->spans.count;
    size_t most_spans = TW_MIN(step_count, world->storage.blocks.count);
    size_t size = sizeof(tw_plan) + most_spans * sizeof(tw_job_span) + (step_count + TW_STEPS_AHEAD) * sizeof(tw_step);
    if (!first->plan || tw_heap_size_of(first->plan) < size) {
        tw_heap_free(&world->heap, first->plan);
        first->plan = tw_heap_allocate(&world->heap, size + size / 2);
        if (!first->plan) return NULL;
    }
    tw_plan *plan = first->plan;
    *plan = (tw_plan){.pass_count = count, .step_count = (uint32_t)step_count};
    for (uint32_t i = 0; i < count; i++) plan->listings[i] = passes[i].selection.query->listing;
    merge(plan, (tw_step *)(plan->spans + most_spans), passes);
    return plan;
}

const tw_plan *tw_plan_for(const tw_pass *passes, uint32_t count) {
    const tw_query *first = passes->selection.query;
    tw_plan *plan = TW_LIKELY(is_current(first->plan, passes, count)) ? first->plan : make_plan(passes, count);
    if (plan) plan->epoch = first->world->jobs.epoch;
    return plan;
}
