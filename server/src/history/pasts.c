/* The life of a past world: opened and served on its own thread, then closed, or made the live one. */
#include "history/pasts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "history/seek.h"
#include "loop/advance.h"
#include "loop/pace.h"
#include "values/lookup.h"

#define ABANDONED_AFTER (600 * TW_SECOND)
#define POLL_PERIOD TW_SECOND

typedef struct tw_past {
    tw_pasts *pasts;
    tw_call *call; /* That opens it. */
    uint64_t tick;
    tw_replay_desc desc;
    tw_session *opener;
    tw_replay *replay;
    bool halted; /* At its divergence. */

    /* Under the mutex. */
    struct tw_past *next;
    bool serving, closing;
    int64_t orphaned; /* When its opener was first seen to have gone, or 0. */
} tw_past;

/* A world that is ready to become the live one. */
typedef struct tw_resumption {
    tw_call *call;
    tw_stage *stage;
    bool keeps_history;
} tw_resumption;

static uint64_t id_of(const tw_past *past) { return past->desc.stage.id; }

/* ---- A past world's thread ---- */

static void note_status(void *context, tw_stage *stage) {
    const tw_replay *replay = ((tw_past *)context)->replay;
    tw_stage_set_status(stage, replay->diverged   ? TW_STAGE_DIVERGED
                               : replay->departed ? TW_STAGE_DEPARTED
                                                  : TW_STAGE_RECORDED);
}

static void on_entry(void *context, tw_stage *stage, const tw_entry *entry) {
    (void)entry;
    note_status(context, stage);
}

static void on_turn(void *context, tw_stage *stage) {
    tw_past *self = context;
    note_status(self, stage);
    if (!self->replay->diverged || self->halted) return;
    self->halted = true;
    tw_event event = {.kind = "divergence", .level = TW_VERBOSITY_ERROR};
    tw_stage_report(stage, event, "%s", self->replay->divergence.message);
    tw_stage_pause(stage, 0);
}

static bool rebuild(tw_past *self) {
    tw_problem problem = {0};
    self->replay = tw_replay_create(&self->desc, &problem);
    if (!self->replay) {
        tw_call_fail(self->call, problem.fault == TW_FAULT_NOT_FOUND ? TW_FAULT_NOT_FOUND : TW_FAULT_UNAVAILABLE,
                     "cannot open tick %" PRIu64 ": %s", self->tick, problem.message);
        return false;
    }
    bool verified;
    if (!tw_replay_seek(self->replay, self->tick, &self->pasts->threads, self->call, &verified)) {
        if (self->replay->diverged)
            tw_replay_report_divergence(self->replay, self->call, tw_stage_events(self->pasts->recorder->stage));
        return false;
    }
    tw_value_put_uint(self->call->result, "world", id_of(self));
    tw_value_put_uint(self->call->result, "tick", self->tick);
    tw_value_put_bool(self->call->result, "verified", verified);
    return true;
}

static bool start_serving(tw_past *self) {
    tw_pasts *pasts = self->pasts;
    tw_stage *stage = self->replay->stage;
    tw_stage_hooks hooks = {.context = self, .on_turn = on_turn, .after_tick = note_status, .on_entry = on_entry};
    tw_stage_attach(stage, TW_HOOKS_RECORD, &hooks);
    void *history = tw_stage_context(pasts->recorder->stage, TW_HOOKS_HISTORY);
    tw_stage_attach(stage, TW_HOOKS_HISTORY, &(tw_stage_hooks){.context = history});
    note_status(self, stage);
    pthread_mutex_lock(&pasts->mutex);
    if (self->closing) tw_call_fail(self->call, TW_FAULT_CONFLICT, "the live world was replaced in the meantime");
    else if (tw_rpc_route(pasts->rpc, id_of(self), tw_stage_inbox(stage))) self->serving = true;
    else tw_call_fail_memory(self->call);
    pthread_mutex_unlock(&pasts->mutex);
    return !self->call->problem.fault;
}

static void unlist(tw_past *self) {
    pthread_mutex_lock(&self->pasts->mutex);
    tw_past **link = &self->pasts->list;
    while (*link != self) link = &(*link)->next;
    *link = self->next;
    if (self->serving) tw_rpc_route(self->pasts->rpc, id_of(self), NULL);
    pthread_mutex_unlock(&self->pasts->mutex);
}

static void destroy(tw_past *self) {
    tw_replay_destroy(self->replay);
    tw_game_release(self->desc.stage.game);
    if (self->opener) tw_session_release(self->opener);
    free(self);
}

static void run_past(void *context) {
    tw_past *self = context;
    bool opened = rebuild(self) && start_serving(self);
    if (!opened) unlist(self);
    tw_call_release(self->call);
    if (opened) {
        tw_stage_run(self->replay->stage);
        unlist(self);
    }
    destroy(self);
}

/* ---- The list. These run with the mutex. ---- */

static void close_past(tw_past *past) {
    past->closing = true;
    if (!past->serving) return;
    past->serving = false;
    tw_rpc_route(past->pasts->rpc, id_of(past), NULL);
    tw_stage_quit(past->replay->stage);
    tw_stage_wake(past->replay->stage);
}

static tw_past *find(const tw_pasts *pasts, uint64_t id) {
    tw_past *past = pasts->list;
    while (past && !(past->serving && id_of(past) == id)) past = past->next;
    return past;
}

/* The place of one whose websocket has closed goes to whoever needs it. An HTTP request always leaves at once. */
static bool make_room(tw_pasts *pasts) {
    unsigned count = 0;
    tw_past *oldest_orphan = NULL;
    for (tw_past *past = pasts->list; past; past = past->next) {
        if (past->closing) continue;
        count++;
        if (past->opener && tw_session_lasts(past->opener) && tw_session_closed(past->opener)) oldest_orphan = past;
    }
    if (count < TW_MAX_PASTS) return true;
    if (oldest_orphan) close_past(oldest_orphan);
    return oldest_orphan != NULL;
}

/* ---- Opening and closing ---- */

void tw_pasts_init(tw_pasts *pasts) {
    pthread_mutex_init(&pasts->mutex, NULL);
    tw_tasks_init(&pasts->threads, 4 * TW_MAX_PASTS, "past worlds that are opening or closing");
}

void tw_pasts_open(tw_pasts *pasts, tw_call *call, uint64_t tick, uint64_t segment) {
    tw_past *past = malloc(sizeof *past);
    if (!past) {
        tw_call_fail_memory(call);
        return;
    }
    tw_stage_info live = tw_stage_inspect(pasts->recorder->stage);
    *past = (tw_past){.pasts = pasts, .call = call, .tick = tick, .opener = call->session};
    past->desc = (tw_replay_desc){
        .stage = {live.config, tw_game_retain(tw_stage_game(pasts->recorder->stage)), .id = ++pasts->last_id,
                  .epoch = live.epoch, .workers = tw_replay_workers(live.config)},
        .timeline = pasts->recorder->timeline,
        .segment = segment,
    };
    if (past->opener) tw_session_retain(past->opener);

    pthread_mutex_lock(&pasts->mutex);
    bool started = false;
    if (make_room(pasts)) started = tw_tasks_start(&pasts->threads, call, run_past, past);
    else tw_call_fail(call, TW_FAULT_LIMIT, "the limit of %d open past worlds is reached: close one", TW_MAX_PASTS);
    if (started) {
        past->next = pasts->list;
        pasts->list = past;
    }
    pthread_mutex_unlock(&pasts->mutex);
    if (!started) destroy(past);
}

void tw_pasts_close(tw_pasts *pasts, tw_call *call) {
    uint64_t id = tw_value_get_uint(call->params, "world", 0);
    pthread_mutex_lock(&pasts->mutex);
    tw_past *past = find(pasts, id);
    if (past) close_past(past);
    else if (id) tw_call_fail(call, TW_FAULT_NOT_FOUND, "no past world %" PRIu64 " is open", id);
    else tw_call_fail(call, TW_FAULT_INVALID, "the live world cannot be closed: give a world from history.open");
    pthread_mutex_unlock(&pasts->mutex);
}

void tw_pasts_close_all(tw_pasts *pasts) {
    pthread_mutex_lock(&pasts->mutex);
    for (tw_past *past = pasts->list; past; past = past->next) close_past(past);
    pthread_mutex_unlock(&pasts->mutex);
}

void tw_pasts_list(tw_pasts *pasts, tw_value *array) {
    pthread_mutex_lock(&pasts->mutex);
    for (const tw_past *past = pasts->list; past; past = past->next) {
        if (past->serving) tw_value_push_uint(array, id_of(past));
    }
    pthread_mutex_unlock(&pasts->mutex);
}

static void close_abandoned(tw_pasts *pasts, int64_t now) {
    pthread_mutex_lock(&pasts->mutex);
    for (tw_past *past = pasts->list; past; past = past->next) {
        if (!past->opener || !tw_session_closed(past->opener)) continue;
        if (!past->orphaned) past->orphaned = now;
        if (now - past->orphaned >= ABANDONED_AFTER) close_past(past);
    }
    pthread_mutex_unlock(&pasts->mutex);
}

/* ---- Resuming ---- */

static void end_resumption(tw_resumption *resumption) {
    if (resumption->stage) tw_stage_destroy(resumption->stage);
    tw_call_release(resumption->call);
    free(resumption);
}

/* A past world has fewer workers, so the live one is a copy of it. */
static bool prepare(tw_resumption *resumption, tw_replay *replay, tw_problem *problem) {
    tw_stage *past = replay->stage;
    if (tw_stage_moment(past).place) tw_stage_tick(past);
    resumption->keeps_history =
        !replay->diverged && (!replay->departed || replay->departed_tick + 1 >= tw_stage_moment(past).tick);
    tw_stage_desc desc = {
        .config = tw_stage_inspect(past).config, .game = tw_stage_game(past), .epoch = tw_stage_inspect(past).epoch};
    resumption->stage = tw_stage_copy(past, &desc, NULL, problem);
    return resumption->stage != NULL;
}

void tw_pasts_resume(tw_pasts *pasts, tw_call *call) {
    pthread_mutex_lock(&pasts->mutex);
    const tw_past *past = find(pasts, tw_stage_inspect(tw_call_stage(call)).id);
    pthread_mutex_unlock(&pasts->mutex);
    if (!past) {
        tw_call_fail(call, TW_FAULT_INVALID, "only a world from history.open can be resumed");
        return;
    }
    tw_resumption *resumption = calloc(1, sizeof *resumption), *none = NULL;
    if (!resumption) {
        tw_call_fail_memory(call);
        return;
    }
    resumption->call = call;
    tw_call_hold(call);
    tw_problem problem;
    if (!prepare(resumption, past->replay, &problem)) {
        tw_call_fail(call, TW_FAULT_UNAVAILABLE, "cannot resume: %s", problem.message);
    } else if (atomic_compare_exchange_strong(&pasts->resumption, &none, resumption)) {
        tw_stage_wake(pasts->recorder->stage);
        return;
    } else {
        tw_call_fail(call, TW_FAULT_CONFLICT, "another past world is being resumed");
    }
    end_resumption(resumption);
}

static void complete_resumption(tw_pasts *pasts, tw_resumption *resumption) {
    tw_stage *now = pasts->recorder->stage;
    tw_call *call = resumption->call;
    if (tw_stage_inspect(resumption->stage).epoch != tw_stage_inspect(now).epoch) {
        tw_call_fail(call, TW_FAULT_CONFLICT, "the live world was replaced in the meantime");
        return;
    }
    uint64_t tick = tw_stage_moment(resumption->stage).tick;
    tw_restart restart = {.next = resumption->stage, .kept_ticks = resumption->keeps_history ? tick : 0};
    tw_problem problem;
    if (!tw_recorder_restart(pasts->recorder, &restart, &problem)) {
        tw_call_fail(call, TW_FAULT_UNAVAILABLE, "cannot resume: %s", problem.message);
        return;
    }
    tw_pasts_close_all(pasts);
    tw_stage_swap(now, resumption->stage);
    resumption->stage = NULL;
    tw_event event = {.kind = "reload", .client = tw_session_id(call->session)};
    tw_stage_report(now, event, "the world goes on from tick %" PRIu64 " of its past", tick);
    tw_stage_describe(now, call->result);
}

void tw_pasts_tend(tw_pasts *pasts) {
    tw_resumption *resumption = atomic_exchange(&pasts->resumption, NULL);
    if (resumption) {
        complete_resumption(pasts, resumption);
        end_resumption(resumption);
    }
    int64_t now = tw_monotonic_ns();
    if (now < pasts->poll_time) return;
    pasts->poll_time = now + POLL_PERIOD;
    close_abandoned(pasts, now);
}

void tw_pasts_stop(tw_pasts *pasts) {
    tw_pasts_close_all(pasts);
    tw_tasks_stop(&pasts->threads);
    if (pasts->resumption) {
        tw_call_fail(pasts->resumption->call, TW_FAULT_UNAVAILABLE, "the server is stopping");
        end_resumption(pasts->resumption);
    }
    pthread_mutex_destroy(&pasts->mutex);
}
