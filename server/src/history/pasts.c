/* The life of a past world as the server sees it, and who gets one of the places. */
#include "history/pasts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "rpc/relay.h"

#define ABANDONED_AFTER (600 * TW_SECOND)
#define POLL_PERIOD TW_SECOND

typedef struct tw_past {
    tw_pasts *pasts;
    tw_call *call; /* That opens it. */
    uint64_t id, epoch, segment;
    tw_game *game;
    tw_session *opener;
    bool opened_by_observer;
    tw_child_process child;

    /* Under the mutex. */
    struct tw_past *next;
    tw_relay *relay; /* Once it is open. */
    bool closing;
    bool failed;      /* Its process has ended. It stays, to say why. */
    int64_t orphaned; /* When its opener was first seen to have gone, or 0. */
} tw_past;

/* ---- A past world's thread ---- */

static bool start_serving(tw_past *self) {
    tw_pasts *pasts = self->pasts;
    tw_message order = tw_message_create("past");
    tw_value_put_uint(order.value, "world", self->id);
    tw_value_put_uint(order.value, "epoch", self->epoch);
    tw_value_put_uint(order.value, "segment", self->segment);
    tw_children_send_order(pasts->children, &self->child, self->game, self->call, &order);
    bool rebuilt = tw_children_await_answer(pasts->children, &self->child, self->call, &pasts->threads);
    tw_relay *relay = rebuilt ? tw_relay_start(&self->child.channel) : NULL;

    pthread_mutex_lock(&pasts->mutex);
    self->relay = relay;
    if (self->closing) {
        self->call->problem = (tw_problem){0};
        tw_call_fail(self->call, TW_FAULT_CONFLICT,
                     "the live world was replaced in the meantime, or the copy's place was needed");
    } else if (rebuilt && (!relay || !tw_rpc_route(pasts->rpc, self->id, tw_relay_inbox(relay)))) {
        tw_problem_fail_memory(&self->call->problem);
    }
    self->closing = self->call->problem.fault != TW_FAULT_NONE;
    pthread_mutex_unlock(&pasts->mutex);
    return !self->call->problem.fault;
}

static void pass_on_resumption(tw_past *self, tw_call *call, tw_message *message) {
    tw_resumption *resumption = tw_resumption_create(call, self->epoch, message), *none = NULL;
    if (!resumption) return;
    if (atomic_compare_exchange_strong(&self->pasts->resumption, &none, resumption)) {
        tw_stage_wake(self->pasts->recorder->stage);
        return;
    }
    tw_call_fail(call, TW_FAULT_CONFLICT, "another past world is being resumed");
    tw_resumption_end(resumption);
}

static void take_message(tw_past *self, tw_message *message) {
    tw_call *call = tw_relay_receive(self->relay, message) ? NULL : tw_relay_take_call(self->relay, message);
    if (!call) return;
    if (tw_message_is(message, "resume")) pass_on_resumption(self, call, message);
    else tw_children_delegate(self->pasts->children, self->game, call, message);
    tw_call_release(call);
}

static void stay_until_closed(tw_past *self, const tw_child_failure *failure) {
    tw_pasts *pasts = self->pasts;
    tw_child_kill(&self->child);
    pthread_mutex_lock(&pasts->mutex);
    self->failed = true;
    bool is_wanted = !self->closing;
    pthread_mutex_unlock(&pasts->mutex);
    if (!is_wanted) return;

    tw_logger_write(pasts->children->config->logger, TW_VERBOSITY_WARN, "past world %" PRIu64 " has ended: %s",
                    self->id, failure->problem.message);
    tw_relay_fail(self->relay, &failure->problem, failure->report);
    pthread_mutex_lock(&pasts->mutex);
    while (!self->closing) pthread_cond_wait(&pasts->closed, &pasts->mutex);
    pthread_mutex_unlock(&pasts->mutex);
}

static void serve(tw_past *self) {
    tw_child_failure failure = {0};
    tw_message message;
    while (tw_children_await(self->pasts->children, &self->child, TW_NEVER, &message, &failure) == TW_CHILD_MESSAGE) {
        take_message(self, &message);
        tw_message_free(&message);
    }
    stay_until_closed(self, &failure);
    tw_message_free(&failure.message);
}

static void destroy(tw_past *self) {
    tw_child_kill(&self->child);
    tw_relay_destroy(self->relay);
    tw_children_close(self->pasts->children, &self->child);
    tw_game_release(self->game);
    tw_session_release(self->opener);
    free(self);
}

static void run(void *context) {
    tw_past *self = context;
    bool opened = start_serving(self);
    tw_call_release(self->call);
    if (opened) serve(self);

    pthread_mutex_lock(&self->pasts->mutex);
    tw_past **link = &self->pasts->list;
    while (*link != self) link = &(*link)->next;
    *link = self->next;
    pthread_mutex_unlock(&self->pasts->mutex);
    destroy(self);
}

/* ---- The list. These run with the mutex. ---- */

static void close_past(tw_past *past) {
    past->closing = true;
    tw_rpc_route(past->pasts->rpc, past->id, NULL);
    tw_child_kill(&past->child);
    pthread_cond_broadcast(&past->pasts->closed);
}

static tw_past *find(const tw_pasts *pasts, uint64_t id) {
    tw_past *past = pasts->list;
    while (past && !(past->relay && !past->closing && past->id == id)) past = past->next;
    return past;
}

/* One that a client in control has changed or stepped is no longer an observer's. */
static bool is_observers(const tw_past *past) {
    return past->opened_by_observer && !(past->relay && tw_relay_was_controlled(past->relay));
}

/* Why a past world must give up its place, the weakest reason first. */
typedef enum eviction { EVICT_NEVER, EVICT_FOR_CONTROL, EVICT_ORPHAN, EVICT_FAILED } eviction;

/* An HTTP request always leaves at once, so only a websocket's copy can be an orphan. */
static eviction judge(const tw_past *past, bool for_control) {
    if (past->failed) return EVICT_FAILED;
    bool is_orphan = tw_session_lasts(past->opener) && tw_session_closed(past->opener);
    if (is_orphan && (for_control || is_observers(past))) return EVICT_ORPHAN;
    return for_control && is_observers(past) ? EVICT_FOR_CONTROL : EVICT_NEVER;
}

static bool make_room(tw_pasts *pasts, bool for_control) {
    unsigned count = 0;
    tw_past *evicted = NULL;
    eviction strongest = EVICT_FOR_CONTROL;
    for (tw_past *past = pasts->list; past; past = past->next) {
        if (past->closing) continue;
        count++;
        eviction reason = judge(past, for_control);
        if (reason < strongest) continue;
        strongest = reason;
        evicted = past;
    }
    if (count < TW_MAX_PASTS) return true;
    if (evicted) close_past(evicted);
    return evicted != NULL;
}

/* An observer may close its own copy. Over HTTP it has a new session each time, so there any observer's will do. */
static bool may_close(const tw_past *past, const tw_session *session) {
    if (tw_session_controls(session)) return true;
    return is_observers(past) && (past->opener == session || tw_session_closed(past->opener));
}

/* ---- Opening and closing ---- */

void tw_pasts_init(tw_pasts *pasts) {
    pthread_mutex_init(&pasts->mutex, NULL);
    pthread_cond_init(&pasts->closed, NULL);
    tw_tasks_init(&pasts->threads, 4 * TW_MAX_PASTS, "past worlds that are opening or closing");
}

static tw_past *create(tw_pasts *pasts, tw_call *call, uint64_t segment) {
    tw_past *past = malloc(sizeof *past);
    if (!past) {
        tw_problem_fail_memory(&call->problem);
        return NULL;
    }
    const tw_stage *live = pasts->recorder->stage;
    *past = (tw_past){.pasts = pasts,
                      .call = call,
                      .id = ++pasts->last_id,
                      .epoch = tw_stage_inspect(live).epoch,
                      .segment = segment,
                      .game = tw_stage_game(live),
                      .opener = call->session,
                      .opened_by_observer = !tw_session_controls(call->session)};
    tw_spawn_request request = {.is_observers = past->opened_by_observer};
    if (!tw_children_start(pasts->children, &past->child, past->game, request, &call->problem)) {
        free(past);
        return NULL;
    }
    tw_game_retain(past->game);
    tw_session_retain(past->opener);
    return past;
}

void tw_pasts_open(tw_pasts *pasts, tw_call *call, uint64_t segment) {
    pthread_mutex_lock(&pasts->mutex);
    bool has_room = make_room(pasts, tw_session_controls(call->session));
    if (!has_room)
        tw_call_fail(call, TW_FAULT_LIMIT, "the limit of %d open past worlds is reached: close one", TW_MAX_PASTS);
    tw_past *past = has_room ? create(pasts, call, segment) : NULL;
    if (past && tw_tasks_start_lasting(&pasts->threads, call, run, past)) {
        past->next = pasts->list;
        pasts->list = past;
    } else if (past) {
        destroy(past);
    }
    pthread_mutex_unlock(&pasts->mutex);
}

void tw_pasts_close(tw_pasts *pasts, tw_call *call) {
    uint64_t id = tw_value_get_uint(call->params, "world", 0);
    pthread_mutex_lock(&pasts->mutex);
    tw_past *past = find(pasts, id);
    if (past && may_close(past, call->session)) close_past(past);
    else if (past)
        tw_call_fail(call, TW_FAULT_DENIED,
                     "the role observe cannot close past world %" PRIu64 ", which another client has opened or changed",
                     id);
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
        if (past->relay && !past->closing && !past->failed) tw_value_push_uint(array, past->id);
    }
    pthread_mutex_unlock(&pasts->mutex);
}

static void close_abandoned(tw_pasts *pasts, int64_t now) {
    pthread_mutex_lock(&pasts->mutex);
    for (tw_past *past = pasts->list; past; past = past->next) {
        if (!tw_session_closed(past->opener)) continue;
        if (!past->orphaned) past->orphaned = now;
        if (now - past->orphaned >= ABANDONED_AFTER) close_past(past);
    }
    pthread_mutex_unlock(&pasts->mutex);
}

void tw_pasts_tend(tw_pasts *pasts) {
    tw_resumption *resumption = atomic_exchange(&pasts->resumption, NULL);
    if (resumption) {
        if (tw_resumption_complete(resumption, pasts->recorder)) tw_pasts_close_all(pasts);
        tw_resumption_end(resumption);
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
        tw_resumption_end(pasts->resumption);
    }
    pthread_cond_destroy(&pasts->closed);
    pthread_mutex_destroy(&pasts->mutex);
}
