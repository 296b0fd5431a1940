/* schedule.get, schedule.trace and world.problems: what ticks show when they are watched. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "methods/methods.h"
#include "methods/probe_ticks.h"
#include "methods/systems.h"
#include "values/lookup.h"

#define MAX_AMBIGUITIES 1000
/* About what it takes to describe a job, an edge or a span; to look at a system; and to search for ambiguities. */
#define NS_PER_ITEM UINT64_C(500)
#define NS_PER_SYSTEM 40
#define NS_PER_64_PAIRS 16
#define MAX_TRACE_BYTES ((size_t)64 << 20)

static const char *name_of(const tw_system *system) { return system ? tw_system_inspect(system).name : "host"; }

static void put_interval(tw_value *map, uint64_t begin_ns, uint64_t end_ns) {
    tw_value_put_f64(map, "start_us", tw_microseconds(begin_ns));
    tw_value_put_f64(map, "end_us", tw_microseconds(end_ns));
}

typedef struct job_times {
    uint64_t begin_ns, end_ns;
    uint32_t awaited; /* 1 + the job that it waited for longest, or 0. */
    bool critical;
} job_times;

/* The critical path leads back from the job that ended last. A job without a dependency waited for the main thread. */
static void time_jobs(const tw_tick_info *tick, job_times *jobs) {
    for (uint32_t i = 0; i < tick->span_count; i++) {
        const tw_trace_span *span = &tick->spans[i];
        job_times *job = &jobs[span->job];
        if (!job->end_ns || span->begin_ns < job->begin_ns) job->begin_ns = span->begin_ns;
        if (span->end_ns > job->end_ns) job->end_ns = span->end_ns;
    }
    uint32_t on_main_thread = 0, last = 0;
    for (uint32_t i = 0; i < tick->job_count; i++) {
        jobs[i].awaited = on_main_thread;
        if (tick->jobs[i].main_thread) on_main_thread = i + 1;
        if (!last || jobs[i].end_ns >= jobs[last - 1].end_ns) last = i + 1;
    }
    for (uint32_t i = 0; i < tick->edge_count; i++) {
        const tw_trace_edge *edge = &tick->edges[i];
        uint32_t *awaited = &jobs[edge->after].awaited;
        if (!*awaited || jobs[edge->before].end_ns > jobs[*awaited - 1].end_ns) *awaited = edge->before + 1;
    }
    for (; last && !jobs[last - 1].critical; last = jobs[last - 1].awaited) jobs[last - 1].critical = true;
}

static void describe_jobs(tw_call *call, const tw_tick_info *tick) {
    job_times *times = calloc(tick->job_count + 1, sizeof *times);
    if (!times) {
        tw_call_fail_memory(call);
        return;
    }
    time_jobs(tick, times);
    tw_value *jobs = tw_value_put_array(call->result, "jobs");
    for (uint32_t i = 0; i < tick->job_count; i++) {
        tw_value *job = tw_value_push_map(jobs);
        tw_value_put_uint(job, "id", i);
        tw_value_put_string(job, "system", name_of(tick->jobs[i].system));
        tw_value_put_string(job, "name", tick->jobs[i].name);
        tw_value_put_bool(job, "parallel", tick->jobs[i].parallel);
        tw_value_put_uint(job, "fused", tick->jobs[i].fused);
        put_interval(job, times[i].begin_ns, times[i].end_ns);
        tw_value_put_bool(job, "critical", times[i].critical);
    }
    free(times);
}

static tw_value *explain_edge(tw_document *document, const tw_tick_info *tick, const tw_trace_edge *edge) {
    const tw_trace_job *before = &tick->jobs[edge->before], *after = &tick->jobs[edge->after];
    const tw_system *first = edge->before_system ? edge->before_system : before->system;
    const tw_system *second = edge->after_system ? edge->after_system : after->system;
    const char *awaited = first == second ? before->name : name_of(first);
    const char *waiting = first == second ? after->name : name_of(second);
    if (!edge->type) return tw_value_format(document, "%s waits for %s, by its handle", waiting, awaited);
    if (edge->before_writes)
        return tw_value_format(document, "%s waits for %s, which writes %s", waiting, awaited, edge->type->name);
    return tw_value_format(document, "%s writes %s, so it waits for %s, which reads it", waiting, edge->type->name,
                           awaited);
}

static void describe_waits(tw_call *call, const tw_tick_info *tick) {
    tw_value *edges = tw_value_put_array(call->result, "edges");
    for (uint32_t i = 0; i < tick->edge_count; i++) {
        const tw_trace_edge *edge = &tick->edges[i];
        tw_value *item = tw_value_push_map(edges);
        tw_value_put_uint(item, "from", edge->before);
        tw_value_put_uint(item, "to", edge->after);
        tw_value_put_string(item, "component", edge->type ? edge->type->name : NULL);
        tw_value_put(item, "cause", explain_edge(call->document, tick, edge));
    }
    tw_value *points = tw_value_put_array(call->result, "sync_points");
    for (uint32_t i = 0; i < tick->sync_point_count && i < TW_MAX_SYNC_POINTS; i++) {
        const tw_sync_point *point = &tick->sync_points[i];
        tw_value *item = tw_value_push_map(points);
        tw_value_put_string(item, "system", name_of(point->system));
        tw_value_put_string(item, "cause", point->cause);
        put_interval(item, point->begin_ns, point->end_ns);
    }
}

/* Returns how many it copied, and puts the number of all into the result. */
static uint32_t find_ambiguities(tw_call *call, tw_world *world, tw_ambiguity found[MAX_AMBIGUITIES]) {
    uint32_t total = tw_systems_ambiguities(world, found, MAX_AMBIGUITIES);
    tw_value_put_uint(call->result, "ambiguities_total", total);
    return total < MAX_AMBIGUITIES ? total : MAX_AMBIGUITIES;
}

static uint64_t expect_ambiguities_ns(const tw_world *world) {
    uint64_t systems = tw_system_count(world);
    return systems * NS_PER_ITEM + systems * systems / 64 * NS_PER_64_PAIRS;
}

static void describe_schedule(tw_call *call, void *world) {
    tw_tick_info tick = tw_tick_inspect(world);
    tw_value_put_uint(call->result, "tick", tick.tick);
    tw_value_put_uint(call->result, "workers", tw_world_inspect(world).workers);
    tw_value_put_f64(call->result, "duration_us", tw_microseconds(tick.time_ns));
    tw_value_put_bool(call->result, "truncated", tick.truncated);
    describe_jobs(call, &tick);
    describe_waits(call, &tick);
    tw_value *spans = tw_value_put_array(call->result, "spans");
    for (uint32_t i = 0; i < tick.span_count; i++) {
        tw_value *span = tw_value_push_map(spans);
        tw_value_put_uint(span, "job", tick.spans[i].job);
        tw_value_put_uint(span, "worker", tick.spans[i].worker);
        put_interval(span, tick.spans[i].begin_ns, tick.spans[i].end_ns);
    }
    tw_ambiguity found[MAX_AMBIGUITIES];
    tw_value *ambiguities = tw_value_put_array(call->result, "ambiguities");
    for (uint32_t i = 0, count = find_ambiguities(call, world, found); i < count; i++) {
        tw_value *item = tw_value_push_map(ambiguities);
        tw_value_put_string(item, "first", name_of(found[i].first));
        tw_value_put_string(item, "second", name_of(found[i].second));
        tw_value_put_string(item, "component", found[i].type->name);
    }
}

static void answer_schedule(tw_tick_task *task, tw_world *world) {
    tw_tick_info tick = tw_tick_inspect(world);
    uint64_t items = (uint64_t)tick.job_count + tick.edge_count + tick.span_count;
    tw_call_read(task->call, items * NS_PER_ITEM + expect_ambiguities_ns(world), describe_schedule, world);
}

static void get_schedule(tw_call *call) {
    unsigned probes = TW_PROBE_TRACE | (tw_value_get_bool(call->params, "fused", false) ? 0 : TW_PROBE_UNFUSED);
    tw_probe_ticks(&(tw_tick_task){.call = call, .total = 1, .probes = probes, .on_end = answer_schedule});
}

/* A Chrome trace has a row for each `tid`: here one for the ticks, and then one for each worker. */
static tw_value *add_trace_event(tw_value *events, const char *phase, const char *name, uint32_t row) {
    tw_value *event = tw_value_push_map(events);
    tw_value_put_string(event, "name", name);
    tw_value_put_string(event, "ph", phase);
    tw_value_put_uint(event, "pid", 1);
    tw_value_put_uint(event, "tid", row);
    return event;
}

static tw_value *add_slice(const tw_tick_task *task, const char *name, uint32_t row, uint64_t begin_ns,
                           uint64_t end_ns) {
    tw_value *event = add_trace_event(task->gathered, "X", name, row);
    tw_value_put_f64(event, "ts", tw_microseconds(task->elapsed_ns + begin_ns));
    tw_value_put_f64(event, "dur", tw_microseconds(end_ns - begin_ns));
    return tw_value_put_map(event, "args");
}

/* A job's systems. Those of a fused one are its own and the next that ran. */
typedef struct job_systems {
    uint32_t first; /* In update order. */
    uint64_t time_ns;
    const char *name;
} job_systems;

static tw_system_info next_fused(tw_world *world, uint32_t *position) {
    tw_system *system;
    while ((system = tw_system_at(world, (*position)++))) {
        tw_system_info info = tw_system_inspect(system);
        if (info.fused) return info;
    }
    return (tw_system_info){.name = "?"};
}

/* `position` is where to look from: jobs are listed in update order. */
static job_systems describe_fused(tw_document *document, tw_world *world, const tw_trace_job *job, uint32_t *position) {
    while (tw_system_at(world, *position) && tw_system_at(world, *position) != job->system) ++*position;
    job_systems systems = {.first = *position, .name = ""};
    for (uint32_t i = 0; i < job->fused && systems.name; i++) {
        tw_system_info info = next_fused(world, position);
        systems.time_ns += info.time_ns;
        systems.name = tw_value_text(tw_value_format(document, "%s%s%s", systems.name, i ? " + " : "", info.name));
    }
    return systems;
}

/* Fused systems take turns on each chunk, too fast to time. So each gets a part of the span, by its sampled time. */
static void trace_shares(const tw_tick_task *task, tw_world *world, const tw_trace_span *span, uint32_t count,
                         const job_systems *systems) {
    double scale = systems->time_ns ? (double)(span->end_ns - span->begin_ns) / (double)systems->time_ns : 0;
    uint64_t begin_ns = span->begin_ns;
    for (uint32_t i = 0, position = systems->first; i < count; i++) {
        tw_system_info info = next_fused(world, &position);
        uint64_t end_ns = begin_ns + (uint64_t)((double)info.time_ns * scale);
        tw_value *args = add_slice(task, info.name, span->worker + 1, begin_ns, end_ns);
        tw_value_put_string(args, "system", info.name);
        tw_value_put_bool(args, "estimated", true);
        begin_ns = end_ns;
    }
}

static void trace_spans(const tw_tick_task *task, tw_world *world, const tw_tick_info *tick) {
    job_systems *jobs = calloc(tick->job_count + 1, sizeof *jobs);
    if (!jobs) {
        tw_call_fail_memory(task->call);
        return;
    }
    for (uint32_t i = 0, position = 0; i < tick->job_count; i++) {
        if (tick->jobs[i].fused > 1) jobs[i] = describe_fused(task->call->document, world, &tick->jobs[i], &position);
        else jobs[i].name = tick->jobs[i].name;
    }
    for (const tw_trace_span *span = tick->spans; span < tick->spans + tick->span_count; span++) {
        const tw_trace_job *job = &tick->jobs[span->job];
        tw_value *args = add_slice(task, jobs[span->job].name, span->worker + 1, span->begin_ns, span->end_ns);
        tw_value_put_string(args, "system", name_of(job->system));
        tw_value_put_uint(args, "job", span->job);
        if (job->fused > 1) trace_shares(task, world, span, job->fused, &jobs[span->job]);
    }
    free(jobs);
}

static void trace_tick(tw_tick_task *task, tw_world *world) {
    if (tw_document_size(task->call->document) > MAX_TRACE_BYTES) {
        tw_call_fail(task->call, TW_FAULT_LIMIT, "a trace may take %zu MiB: ask for fewer ticks",
                     MAX_TRACE_BYTES >> 20);
        return;
    }
    tw_tick_info tick = tw_tick_inspect(world);
    uint64_t length = tick.time_ns, period = (uint64_t)(1e9 / tw_world_inspect(world).hz);
    trace_spans(task, world, &tick);
    for (uint32_t i = 0; i < tick.span_count; i++)
        if (tick.spans[i].end_ns > length) length = tick.spans[i].end_ns;
    tw_value_put_uint(add_slice(task, "tick", 0, 0, length), "tick", tick.tick);
    for (uint32_t i = 0; i < tick.sync_point_count && i < TW_MAX_SYNC_POINTS; i++) {
        const tw_sync_point *point = &tick.sync_points[i];
        tw_value *args = add_slice(task, "sync point", 0, point->begin_ns, point->end_ns);
        tw_value_put_string(args, "system", name_of(point->system));
        tw_value_put_string(args, "cause", point->cause);
    }
    task->elapsed_ns += length > period ? length : period;
    tw_call_keep(task->call);
}

static void name_trace_rows(tw_tick_task *task, tw_world *world) {
    tw_document *document = task->call->document;
    for (uint32_t row = 0; row <= tw_world_inspect(world).workers; row++) {
        tw_value *args = tw_value_put_map(add_trace_event(task->gathered, "M", "thread_name", row), "args");
        tw_value_put(args, "name",
                     row ? tw_value_format(document, "worker %u", row - 1) : tw_value_string(document, "ticks"));
    }
    tw_value_put_string(task->call->result, "displayTimeUnit", "ms");
}

static void get_trace(tw_call *call) {
    tw_probe_ticks(&(tw_tick_task){.call = call,
                                   .total = tw_value_get_uint(call->params, "ticks", 1),
                                   .probes = TW_PROBE_TRACE,
                                   .on_tick = trace_tick,
                                   .on_end = name_trace_rows,
                                   .gathered = tw_value_put_array(call->result, "traceEvents")});
}

static tw_value *add_problem(tw_value *list, const char *kind, const tw_system *system, const tw_type *type,
                             tw_value *message) {
    tw_value *problem = tw_value_push_map(list);
    tw_value_put_string(problem, "kind", kind);
    tw_value_put(problem, "message", message);
    tw_value_put_string(problem, "system", name_of(system));
    tw_value_put_string(problem, "component", type->name);
    return problem;
}

static bool filters_on(const tw_system_info *info, const tw_type *type) {
    for (uint32_t i = 0; i < info->query_count; i++) {
        const tw_query_desc *query = tw_query_inspect(info->queries[i]);
        for (uint32_t term = 0; term < query->term_count; term++)
            if (query->terms[term].type == type && query->terms[term].flags & TW_CHANGED) return true;
    }
    return false;
}

/* What was found of a system says nothing once it has ceased to run. One with a period is only waiting. */
static bool is_running(const tw_system_info *info, tw_known_groups *groups) {
    return info->enabled && (!info->skipped || info->period > 1) && tw_system_group(groups, info).enabled;
}

/* The names of the running systems with a change filter on a type. Every finding about that type needs them. */
static const tw_value *find_filterers(tw_world *world, const tw_type *type, tw_value *known) {
    const tw_value *found = tw_value_get(known, type->name);
    if (found) return found;
    tw_value *names = tw_value_put_array(known, type->name);
    tw_known_groups groups = {0};
    tw_system *system;
    for (uint32_t index = 0; (system = tw_system_at(world, index)); index++) {
        tw_system_info info = tw_system_inspect(system);
        if (filters_on(&info, type) && is_running(&info, &groups)) tw_value_push_string(names, info.name);
    }
    return names;
}

static void add_idle_write(tw_system *system, const tw_system_access *access, const tw_value *filterers,
                           tw_value *list) {
    tw_value *message = tw_value_format(tw_value_document(list),
                                        "%s takes write access to %s, but changed nothing in %" PRIu64
                                        " of the %" PRIu64 " chunks checked",
                                        name_of(system), access->type->name, access->unchanged, access->audited);
    tw_value *problem = add_problem(list, "idle_write", system, access->type, message);
    tw_value_put_uint(problem, "chunks", access->unchanged);
    tw_value *affects = tw_value_put_array(problem, "affects");
    const char *own_name = name_of(system);
    for (size_t i = 0; affects && i < tw_value_count(filterers); i++) {
        const char *name = tw_value_text(tw_value_at(filterers, i));
        if (strcmp(name, own_name) != 0) tw_value_push_string(affects, name);
    }
}

static bool is_idle_write(const tw_system_access *access) { return access->unchanged * 2 > access->audited; }

static void add_divergence(const tw_stage *stage, tw_value *list) {
    tw_stage_info info = tw_stage_inspect(stage);
    if (!info.divergence) return;
    tw_value *problem = tw_value_push_map(list);
    tw_value_put_string(problem, "kind", "divergence");
    tw_value_put_string(problem, "message", info.divergence);
    tw_value_put_string(problem, "system", "");
    tw_value_put_null(problem, "component");
    tw_value_put_uint(problem, "tick", info.diverged_tick);
}

static void describe_problems(tw_call *call, void *world) {
    tw_value *list = tw_value_put_array(call->result, "problems"), *known = tw_value_map(call->document);
    tw_known_groups groups = {0};
    add_divergence(tw_call_stage(call), list);
    tw_system *system;
    for (uint32_t index = 0; (system = tw_system_at(world, index)); index++) {
        tw_system_info info = tw_system_inspect(system);
        for (uint32_t i = 0; i < info.access_count; i++) {
            const tw_system_access *access = &info.access[i];
            if (is_idle_write(access) && is_running(&info, &groups))
                add_idle_write(system, access, find_filterers(world, access->type, known), list);
        }
    }
    tw_ambiguity found[MAX_AMBIGUITIES];
    for (uint32_t i = 0, count = find_ambiguities(call, world, found); i < count; i++)
        add_problem(list, "ambiguous_order", found[i].second, found[i].type,
                    tw_value_format(call->document, "%s and %s conflict on %s, and only their registration orders them",
                                    name_of(found[i].first), name_of(found[i].second), found[i].type->name));
}

/* At worst, each idle write is of a type of its own, for which all the systems are searched. */
static void answer_problems(tw_tick_task *task, tw_world *world) {
    uint64_t idle_writes = 0;
    tw_system *system;
    for (uint32_t index = 0; (system = tw_system_at(world, index)); index++) {
        tw_system_info info = tw_system_inspect(system);
        for (uint32_t i = 0; i < info.access_count; i++) idle_writes += is_idle_write(&info.access[i]);
    }
    uint64_t expected_ns = idle_writes * tw_system_count(world) * NS_PER_SYSTEM + expect_ambiguities_ns(world);
    tw_value_put_uint(task->call->result, "tick", tw_world_inspect(tw_call_world(task->call)).tick);
    tw_value_put_uint(task->call->result, "ticks", task->done);
    tw_call_read(task->call, expected_ns, describe_problems, world);
}

static void find_problems(tw_call *call) {
    tw_probe_ticks(&(tw_tick_task){.call = call,
                                   .total = tw_value_get_uint(call->params, "ticks", 4),
                                   .probes = TW_PROBE_AUDIT,
                                   .on_end = answer_problems});
}

static const tw_method methods[] = {
    {.name = "schedule.get",
     .summary =
         "Traces the next tick, and gives its jobs and why each waited. A paused world runs that tick in a copy, "
         "and one that is paused within a tick gives that tick so far.",
     .flags = TW_METHOD_STEPS,
     .params = TW_MEMBERS(
         {"fused?", "bool",
          "Let systems fuse, as in any other tick. By default each has jobs of its own, so that every edge shows."}),
     .result = TW_MEMBERS({"...", "Schedule"}),
     .handle = get_schedule},
    {.name = "schedule.trace",
     .summary = "Traces the next ticks as `schedule.get` does with `fused`, and gives the workers' timings as a Chrome "
                "trace, which "
                "Perfetto opens. A copy runs for half a second at most.",
     .flags = TW_METHOD_STEPS,
     .params = TW_MEMBERS({"ticks?", "uint", "1 by default.", 1, 10000}),
     .result = TW_MEMBERS({"traceEvents", "any[]"}, {"displayTimeUnit", "string"}),
     .example = "{\"ticks\": 10}",
     .handle = get_trace},
    {.name = "world.problems",
     .summary =
         "Watches the next ticks, in a copy if the world is paused, for systems that mostly stamp chunks without "
         "changing them. It also lists systems whose order is ambiguous, and a recovery that diverged.",
     .flags = TW_METHOD_STEPS,
     .params =
         TW_MEMBERS({"ticks?", "uint", "4 by default. A running world's findings add up from call to call.", 1, 10000}),
     .result = TW_MEMBERS(
         {"tick", "uint"},
         {"ticks", "uint",
          "That it watched. With none, as in a world that is paused within a tick, it has only earlier findings."},
         {"problems", "Problem[]"}, {"ambiguities_total", "uint", "Of which the first 1,000 are listed."}),
     .handle = find_problems},
    {0},
};

static const tw_shape shapes[] = {
    {"Interval", "In microseconds from the tick's start.", TW_MEMBERS({"start_us", "number"}, {"end_us", "number"})},
    {"Job", "A job, a system's work on the main thread, or a playback.",
     TW_MEMBERS({"id", "uint"}, {"system", "string"}, {"name", "string"}, {"parallel", "bool"},
                {"fused", "uint", "The systems that it runs: this one and those that follow."}, {"...", "Interval"},
                {"critical", "bool", "It is on the chain of waits that ends the tick."})},
    {"Edge", "One job's wait for another.",
     TW_MEMBERS({"from", "uint"}, {"to", "uint", "The one that waits."}, {"component", "string|null"},
                {"cause", "string", "`Move waits for Steer, which writes Velocity`."})},
    {"Span", "A stretch of one job on one worker; worker 0 is the simulation thread.",
     TW_MEMBERS({"job", "uint"}, {"worker", "uint"}, {"...", "Interval"})},
    {"SyncPoint", "A wait of the simulation thread for all jobs.",
     TW_MEMBERS({"system", "string"}, {"cause", "string"}, {"...", "Interval"})},
    {"Ambiguity", "Two systems with conflicting access, which only their registration orders.",
     TW_MEMBERS({"first", "string"}, {"second", "string"}, {"component", "string"})},
    {"Schedule", "The job graph of one tick.",
     TW_MEMBERS({"tick", "uint"}, {"workers", "uint"}, {"duration_us", "number"},
                {"truncated", "bool", "A list passed 65,536 items."}, {"jobs", "Job[]"}, {"edges", "Edge[]"},
                {"sync_points", "SyncPoint[]", "The first 64."}, {"spans", "Span[]"},
                {"ambiguities", "Ambiguity[]", "The first 1,000."}, {"ambiguities_total", "uint"})},
    {"Problem", "Something that is probably a mistake.",
     TW_MEMBERS(
         {"kind", "'idle_write'|'ambiguous_order'|'divergence'"}, {"message", "string"},
         {"system", "string", "Empty for a divergence."}, {"component", "string|null"},
         {"chunks?", "uint", "Stamped without a change."},
         {"affects?", "string[]", "The systems whose change filter those stamps defeat."},
         {"tick?", "uint", "For a divergence: from which the recovered world differs from the one that was served."})},
    {0},
};

const tw_method_slice tw_schedule_methods = {.methods = methods, .shapes = shapes};
