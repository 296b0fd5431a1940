/* Turns a replayed stage's hooks into one stream of writes. */
#include "search/search.h"

#include <stdlib.h>

#include "base/array.h"
#include "history/remote_timeline.h"
#include "loop/advance.h"

typedef struct walk {
    tw_search *search;
    const tw_search_pass *pass;
    tw_stage *stage;
    bool is_over;     /* No later write is wanted. */
    tw_moment step;   /* The latest. */
    tw_moment *steps; /* Each system's latest, by its id. */
    size_t step_capacity;
} walk;

static void show(walk *self, tw_past_write write) {
    write.stage = self->stage;
    write.version = tw_world_inspect(tw_stage_world(self->stage)).version;
    self->is_over |= write.tick > self->search->until_tick || write.version > self->search->until_version;
    if (!self->is_over) self->is_over = !self->pass->look(self->pass->context, &write);
}

static void show_system(walk *self, tw_author_kind kind, const tw_system *system, const tw_command_info *command) {
    uint32_t id = tw_system_inspect(system).id;
    tw_moment step = id < self->step_capacity ? self->steps[id] : (tw_moment){0};
    show(self, (tw_past_write){.tick = self->step.tick + 1, .author = {kind, id}, .step = step, .command = command});
}

static void show_outside_write(walk *self, tw_author author, bool is_cut) {
    tw_moment now = tw_stage_moment(self->stage);
    show(self, (tw_past_write){.tick = now.tick + (now.place > 0), .author = author, .is_cut = is_cut});
}

static void before_tick(void *context, tw_stage *stage) {
    const walk *self = context;
    if (self->is_over) return;
    tw_stage_go_stepwise(stage);
    if (self->pass->wants_chunks) tw_stage_probe(stage, TW_PROBE_LOOKUPS);
}

static void before_step(void *context, tw_stage *stage) {
    walk *self = context;
    self->step = tw_stage_moment(stage);
    size_t id = tw_system_inspect(tw_world_next_step(tw_stage_world(stage))).id;
    if (TW_GROW(self->steps, self->step_capacity, id + 1)) self->steps[id] = self->step;
}

/* A command that no system recorded is part of the entry that follows it. */
static void after_command(void *context, tw_stage *stage, const tw_command_info *command) {
    (void)stage;
    if (command->recorder) show_system(context, TW_AUTHOR_COMMAND, command->recorder, command);
}

static void after_step(void *context, tw_stage *stage, tw_system *ran) {
    (void)stage;
    show_system(context, TW_AUTHOR_SYSTEM, ran, NULL);
}

static void on_entry(void *context, tw_stage *stage, const tw_entry *entry) {
    (void)stage;
    show_outside_write(context, entry->author, false);
}

static void on_cut(void *context) { show_outside_write(context, (tw_author){.kind = TW_AUTHOR_HOST}, true); }

bool tw_search_replay(tw_search *search, uint64_t segment, const tw_search_pass *pass) {
    tw_child_job *job = search->job;
    tw_replay *replay = tw_child_job_replay(job, (tw_replay_desc){.segment = segment, .one_segment = true});
    if (!replay) {
        if (job->call.problem.fault == TW_FAULT_NOT_FOUND) job->call.problem = (tw_problem){0};
        return false;
    }
    walk self = {.search = search, .pass = pass, .stage = replay->stage};
    tw_stage_hooks hooks = {.context = &self,
                            .before_tick = before_tick,
                            .before_step = before_step,
                            .after_command = after_command,
                            .after_step = after_step,
                            .on_entry = on_entry};
    tw_stage_attach(replay->stage, TW_HOOKS_HISTORY, &hooks);
    replay->on_cut = on_cut;
    replay->context = &self;

    pass->begin(pass->context, replay->stage);
    while (!replay->diverged && !job->call.problem.fault && tw_replay_advance(replay)) {
        tw_child_job_progress(job, ++search->replayed, search->until_tick - search->oldest);
    }
    if (replay->diverged) tw_child_job_fail_diverged(job, replay);
    pass->end(pass->context, replay->stage);
    tw_replay_destroy(replay);
    free(self.steps);
    return !job->call.problem.fault;
}

uint64_t tw_search_find_segment(const tw_search *search, uint64_t tick, uint64_t version) {
    uint64_t low = search->first_segment, high = search->last_segment;
    while (low < high) {
        uint64_t middle = low + (high - low + 1) / 2;
        tw_segment_info info;
        bool is_kept = tw_remote_timeline_describe(&search->job->timeline, middle, &info);
        if (!is_kept || (info.tick <= tick && info.version <= version)) low = middle;
        else high = middle - 1;
    }
    return low;
}

void tw_search_narrow(tw_search *search, uint64_t tick, uint64_t version) {
    if (tick < search->until_tick) search->until_tick = tick;
    if (version < search->until_version) search->until_version = version;
    search->last_segment = tw_search_find_segment(search, search->until_tick, search->until_version);
}

tw_search tw_search_begin(tw_child_job *job) {
    const tw_value *order = job->order.value;
    tw_search search = {.job = job,
                        .first_segment = tw_value_get_uint(order, "first_segment", 0),
                        .last_segment = tw_value_get_uint(order, "last_segment", 0),
                        .oldest = tw_value_get_uint(order, "oldest", 0),
                        .until_tick = UINT64_MAX,
                        .until_version = UINT64_MAX};
    tw_search_narrow(&search, tw_value_get_uint(order, "tick", 0), tw_value_get_uint(order, "version", 0));
    return search;
}

void tw_past_write_describe(const tw_past_write *write, tw_value *map) {
    static const char *const kinds[] = {
        [TW_AUTHOR_HOST] = "host",     [TW_AUTHOR_SYSTEM] = "system", [TW_AUTHOR_COMMAND] = "command",
        [TW_AUTHOR_CLIENT] = "client", [TW_AUTHOR_PLAYER] = "player", [TW_AUTHOR_SERVICE] = "service",
    };
    tw_value_put_uint(map, "tick", write->tick);
    tw_value_put_uint(map, "version", write->version);
    tw_value_put(map, "author", tw_stage_name_author(write->stage, tw_value_document(map), write->author));
    tw_value_put_string(map, "author_kind", kinds[write->author.kind]);
}
