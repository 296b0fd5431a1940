/* From a job's description to a node in the graph, or straight to running it.
 *
 * The order in which jobs are scheduled is always one in which they could run. So it is never wrong to wait for all
 * earlier jobs and then run one on the spot: that is what a single worker does, and what is done when memory runs out.
 */
#include "schedule/job.h"

#include "schedule/runner.h"
#include "schedule/system.h"
#include "workers/guard.h"
#include "workers/pool.h"
#include "workers/trace.h"

#include <string.h>

enum { DEFAULT_BATCH_SIZE = 64, SMALL_JOB_NS = 5000 /* About what it costs to hand a job over and get it back. */ };

tw_error tw_job_check_parallel(tw_system *system, const tw_query *query, tw_lookups lookups) {
    for (uint32_t i = 0; i < lookups.count; i++) {
        const tw_lookup *lookup = &lookups.items[i];
        const char *problem = lookup->flags & TW_WRITE ? "writes through a lookup" : NULL;
        for (uint32_t j = 0; query && j < query->write_count; j++)
            if (query->terms.items[query->writes[j]].type == lookup->type) problem = "both writes and looks up";
        if (problem && !(lookup->flags & TW_UNCHECKED))
            return tw_fail(system->world, TW_ERROR_CONFLICT,
                           "a parallel job of %s %s %s; run it in order, or declare the lookup unchecked", system->name,
                           problem, lookup->type->type.name);
    }
    return TW_OK;
}

static tw_node *node_of(const tw_world *world, tw_job job) {
    const tw_job_state *jobs = &world->jobs;
    return job.id - jobs->first_id < jobs->nodes.count ? jobs->nodes.items[job.id - jobs->first_id] : NULL;
}

typedef struct launch {
    tw_world *world;
    tw_runner runner;
    const char *name;
    const tw_job *after;
    uint32_t after_count;
    bool parallel;
} launch;

static bool has_query(const tw_runner *runner) { return runner->node.run == tw_runner_run_spans; }

static void run_passes_here(tw_world *world, tw_runner *runner) {
    tw_worker *worker = &world->pool.workers[0];
    tw_worker_state outer = tw_worker_save(worker);
    for (const tw_pass *pass = runner->passes; pass < runner->passes + runner->pass_count; pass++) {
        tw_worker_enter(worker, &pass->task, NULL);
        tw_pass_run_here(pass);
    }
    tw_worker_restore(worker, outer);
}

/* For a job that has nothing to wait for, and that nothing needs to know of afterwards. */
static void run_now(tw_world *world, tw_runner *runner) {
    bool walks = has_query(runner) && (runner->pass_count == 1 || !tw_runner_list_spans(runner, false));
    if (walks) run_passes_here(world, runner);
    else tw_pool_run_here(world, &runner->node);
}

static void *copy_for_tick(tw_world *world, const void *bytes, size_t size) {
    void *copy = tw_arena_allocate(&world->jobs.arena, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

/* A copy that lasts until the job has run; null when there is no memory. */
static tw_runner *make_lasting(const launch *job, bool here) {
    tw_world *world = job->world;
    tw_runner *runner = copy_for_tick(world, &job->runner, sizeof *runner);
    if (!runner || !(runner->passes = copy_for_tick(world, runner->passes, runner->pass_count * sizeof(tw_pass))))
        return NULL;
    for (uint32_t i = 0; i < runner->pass_count; i++) {
        tw_selection *selection = &runner->passes[i].selection;
        runner->node.records_commands |= !runner->passes[i].no_commands;
        if (selection->filter_count &&
            !(selection->filters = copy_for_tick(world, selection->filters, selection->filter_count * sizeof(void *))))
            return NULL;
    }
    if (has_query(runner) && !tw_runner_list_spans(runner, job->parallel && !here)) return NULL;
    if (has_query(runner) && runner->node.batch_count > 1 && runner->passes->has_index)
        runner->node.prepare = tw_runner_index_spans;
    return TW_ARRAY_RESERVE(&world->heap, &world->jobs.nodes, world->jobs.nodes.count + 1) ? runner : NULL;
}

static bool add_edges(const launch *job, tw_runner *runner) {
    tw_claimant claimant = {job->world, &runner->node, job->world->schedule.current, false};
    for (uint32_t i = 0; i < job->after_count; i++)
        if (node_of(job->world, job->after[i])) tw_claim_after(&claimant, node_of(job->world, job->after[i]));
    for (const tw_pass *pass = runner->passes; pass < runner->passes + runner->pass_count; pass++) {
        const tw_lookups *lookups = &pass->task.lookups;
        claimant.system = pass->task.system;
        if (pass->selection.query) tw_query_claim(pass->selection.query, &claimant, TW_CLAIM_DECLARED);
        for (uint32_t i = 0; i < lookups->count; i++)
            tw_claim_type(&claimant, lookups->items[i].type, lookups->items[i].flags & TW_WRITE);
    }
    return !claimant.failed;
}

static bool is_small(const launch *job) {
    uint64_t cycles = 0;
    for (uint32_t i = 0; i < job->runner.pass_count; i++) cycles += job->runner.passes[i].task.system->last_cycles;
    return job->world->optimizations & TW_OPTIMIZE_INLINE_JOBS &&
           tw_stopwatch_ns(&job->world->stopwatch, cycles) < SMALL_JOB_NS;
}

static tw_job start(launch *job) {
    tw_world *world = job->world;
    bool here = world->pool.worker_count == 1 || is_small(job);
    world->jobs.unsynced = true;
    job->runner.node.trace_index = TW_NOT_TRACED;
    tw_runner *runner = !here || world->trace.on || tw_pool_is_busy(world) ? make_lasting(job, here) : NULL;
    if (runner) {
        tw_node *node = &runner->node;
        tw_trace_job traced = {job->name, runner->passes->task.system, runner->pass_count, false, job->parallel};
        node->trace_index = tw_trace_add_job(world, traced);
        node->waiting_for = 1;
        if (!add_edges(job, runner)) {
            tw_pool_wait(world, NULL);
            here = true;
        }
        world->jobs.nodes.items[world->jobs.nodes.count++] = node;
        tw_pool_submit(world, node, here);
        return (tw_job){world->jobs.first_id + world->jobs.nodes.count - 1};
    }
    if (world->jobs.pending) tw_pool_wait(world, NULL);
    run_now(world, &job->runner);
    return (tw_job){0};
}

/* In the tick's arena. There are none while an observer must see every lookup, or without the memory. */
static const tw_permits *permits_for(tw_world *world, tw_lookups lookups) {
    tw_permits *permits =
        world->observer.on_lookup ? NULL : tw_arena_allocate_zeroed(&world->jobs.arena, sizeof *permits);
    if (!permits) return &tw_no_permits;
    for (uint32_t i = 0; i < lookups.count; i++) {
        uint32_t id = lookups.items[i].type->id;
        permits->entries[id % TW_PERMITS] = (uint16_t)tw_permit(id, lookups.items[i].flags & TW_WRITE);
    }
    return permits;
}

/* Fills in all but its selection, its function and its flags. */
TW_INLINE void begin_pass(tw_pass *pass, tw_system *system, tw_lookups lookups, bool parallel) {
    tw_world *world = system->world;
    pass->task = (tw_task){.world = world,
                           .system = system,
                           .lookups = lookups,
                           .stamp = tw_world_stamp(world),
                           .last_version = system->last_version,
                           .order = ++world->commands.last_order,
                           .parallel = parallel,
                           .permits = lookups.count ? permits_for(world, lookups) : &tw_no_permits};
    pass->context = system->context;
    pass->dt = system->dt;
}

tw_error tw_pass_of_system(tw_pass *pass, tw_system *system) {
    begin_pass(pass, system, system->queries[0]->lookups, system->desc.parallel);
    pass->function = system->each_chunk;
    pass->no_commands = system->desc.no_commands;
    pass->has_index = system->desc.indexed || !system->desc.parallel;
    return tw_selection_init(&pass->selection, system->queries[0]);
}

void tw_job_launch_systems(tw_world *world, tw_pass *passes, uint32_t count) {
    tw_runner runner = {.node.run = tw_runner_run_spans, .passes = passes, .pass_count = count};
    start(&(launch){
        .world = world, .runner = runner, .name = passes->task.system->name, .parallel = passes->task.parallel});
}

static tw_error check_caller(tw_update *update, const char *call) {
    if (!update) return tw_fail_null(NULL, "tw_update");
    tw_world *world = update->world;
    TW_TRY(tw_guard_main(world, call));
    if (world->iterating) return tw_fail(world, TW_ERROR_BUSY, "%s cannot be called while iterating", call);
    if (world->schedule.place && world->schedule.current == update->system) return TW_OK;
    return tw_fail(world, TW_ERROR_BUSY, "%s can be called only while its system updates", call);
}

static tw_error check(tw_system *system, const tw_job_desc *desc) {
    if (!desc) return tw_fail_null(system->world, "job's description");
    const char *problem = NULL;
    if (!!desc->run + !!desc->each_batch + !!desc->each_chunk != 1)
        problem = "needs one of `run`, `each_batch` and `each_chunk`";
    else if (!desc->each_chunk != !desc->query) problem = "needs `each_chunk` and `query` together";
    else if (desc->context_size && !desc->context) problem = "has a `context_size` but no `context`";
    return problem ? tw_fail(system->world, TW_ERROR_INVALID, "a job of %s %s", system->name, problem) : TW_OK;
}

/* Extends `lookups`, in the tick's arena, by those that the job declares itself. */
static tw_error add_own_lookups(tw_system *system, const tw_job_desc *desc, tw_lookups *lookups) {
    tw_world *world = system->world;
    tw_lookups all = {.capacity = lookups->count + TW_MAX_LIST, .count = lookups->count};
    if (!(all.items = tw_arena_allocate(&world->jobs.arena, all.capacity * sizeof *all.items)))
        return tw_fail_memory(world);
    for (uint32_t i = 0; i < lookups->count; i++) all.items[i] = lookups->items[i];
    for (const tw_term *term = desc->lookups; term < desc->lookups + TW_MAX_LIST && term->type; term++) {
        tw_type_record *type = tw_component_record(world, term->type);
        if (!type) return tw_last_error();
        TW_TRY(tw_lookups_add(world, &all, type, term->flags));
        if (!tw_system_note_access(system, &type->type, term->flags & TW_WRITE, true)) return tw_fail_memory(world);
    }
    *lookups = all;
    return TW_OK;
}

tw_error tw_job_schedule(tw_update *update, const tw_job_desc *desc, tw_job *handle) {
    if (handle) *handle = (tw_job){0};
    TW_TRY(check_caller(update, __func__));
    tw_world *world = update->world;
    tw_system *system = update->system;
    TW_TRY(check(system, desc));
    tw_query *query = desc->query ? tw_system_query(system, desc->query) : NULL;
    if (desc->query && !query) return tw_last_error();
    tw_lookups lookups = query ? query->lookups : system->lookups;
    if (desc->lookups->type) TW_TRY(add_own_lookups(system, desc, &lookups));
    bool parallel = desc->each_batch || (query && desc->parallel);
    if (parallel) TW_TRY(tw_job_check_parallel(system, query, lookups));

    tw_pass pass = {0};
    begin_pass(&pass, system, lookups, parallel);
    pass.function = desc->each_chunk;
    pass.no_commands = desc->no_commands;
    pass.has_index = desc->indexed || !parallel;
    if (desc->context) pass.context = desc->context;
    if (desc->context_size && !(pass.context = copy_for_tick(world, desc->context, desc->context_size)))
        return tw_fail_memory(world);
    tw_runner runner = {
        .node.run = query ? tw_runner_run_spans : tw_runner_run_batches, .passes = &pass, .pass_count = 1};
    if (query) {
        TW_TRY(tw_selection_init(&pass.selection, query));
    } else {
        runner.each_batch = desc->run ? desc->run : desc->each_batch;
        runner.item_count = desc->run ? 1 : desc->count;
        runner.batch_size = desc->batch_size ? desc->batch_size : DEFAULT_BATCH_SIZE;
        runner.node.batch_count = (uint32_t)(((uint64_t)runner.item_count + runner.batch_size - 1) / runner.batch_size);
    }
    const char *name = desc->name ? desc->name : query && query->desc.name ? query->desc.name : system->name;
    tw_job started = start(&(launch){world, runner, name, desc->after, TW_MAX_LIST, parallel});
    if (handle) *handle = started;
    return TW_OK;
}

/* A job that waits for others, and touches nothing of the world's. */
static tw_job start_follower(tw_update *update, const char *name, const tw_job *after, uint32_t count,
                             tw_batch_function *function, void *context) {
    tw_pass pass = {0};
    begin_pass(&pass, update->system, (tw_lookups){0}, false);
    pass.context = context;
    pass.no_commands = true;
    tw_runner runner = {.node = {.run = function ? tw_runner_run_batches : NULL, .batch_count = 1},
                        .passes = &pass,
                        .pass_count = 1,
                        .each_batch = function,
                        .item_count = 1,
                        .batch_size = 1};
    return start(&(launch){update->world, runner, name, after, count, false});
}

tw_job tw_job_combine(tw_update *update, const tw_job *jobs, uint32_t count) {
    if (check_caller(update, __func__)) return (tw_job){0};
    if (count && !jobs) {
        tw_fail_null(update->world, "list of jobs");
        return (tw_job){0};
    }
    return start_follower(update, "combine", jobs, count, NULL, NULL);
}

static void free_context(tw_batch *batch) { tw_world_free(batch->world, batch->context); }

void tw_job_free_after(tw_update *update, tw_job job, void *memory) {
    if (!check_caller(update, __func__)) start_follower(update, "free", &job, 1, free_context, memory);
}

tw_error tw_job_complete(tw_world *world, tw_job job) {
    TW_TRY(tw_guard_main(world, __func__));
    tw_claimant claimant = tw_main_claimant(world);
    if (node_of(world, job)) tw_claim_after(&claimant, node_of(world, job));
    return TW_OK;
}

tw_error tw_jobs_complete(tw_world *world) {
    TW_TRY(tw_guard_main(world, __func__));
    tw_jobs_sync(world, __func__);
    return TW_OK;
}

void *tw_scratch_allocate(tw_update *update, size_t size) {
    tw_error error = update ? tw_guard_main(update->world, __func__) : tw_fail_null(NULL, "tw_update");
    if (error) return NULL;
    void *memory = tw_arena_allocate(&update->world->jobs.arena, size);
    if (!memory) tw_fail_memory(update->world);
    return memory;
}

void tw_jobs_end_tick(tw_world *world) {
    tw_job_state *jobs = &world->jobs;
    tw_pool_wait(world, NULL);
    TW_ASSERT(!jobs->pending && !jobs->main_node);
    jobs->first_id += jobs->nodes.count;
    jobs->nodes.count = jobs->first_recorder = 0;
    jobs->unsynced = false;
    jobs->epoch++;
    jobs->arena.top = (tw_arena_mark){0};
}
