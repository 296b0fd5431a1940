/* Starts children and listens to them. A job that answers one call has a thread here for as long as it lasts. */
#include "history/children.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "history/remote_timeline.h"

#define CANCEL_POLL_PERIOD (20 * TW_MILLISECOND)

bool tw_children_start(tw_children *children, tw_child_process *child, const tw_game *game, tw_spawn_request request,
                       tw_problem *problem) {
    if (!tw_child_start(child, children->spawner, request, game->copy, problem)) return false;
    children->running++;
    return true;
}

void tw_children_close(tw_children *children, tw_child_process *child) {
    tw_child_close(child);
    children->running--;
}

/* If it cannot be sent, the child has ended or soon will, and the next wait says why. */
void tw_children_send_order(tw_children *children, tw_child_process *child, const tw_game *game, const tw_call *call,
                            tw_message *order) {
    tw_value_put_string(order->value, "module", game->path);
    tw_value_put_string(order->value, "play_url", children->config->play_url);
    if (call) {
        tw_value_put_string(order->value, "method", call->method->name);
        tw_value_put(order->value, "params", tw_value_copy(order->document, call->params));
    }
    tw_channel_send(&child->channel, order);
}

tw_child_event tw_children_await(tw_children *children, tw_child_process *child, int64_t deadline, tw_message *message,
                                 tw_child_failure *failure) {
    tw_problem end = {0};
    tw_child_event event;
    while ((event = tw_child_await(child, deadline, message, &end)) == TW_CHILD_SIDE_MESSAGE) {
        tw_remote_timeline_answer(children->timeline, message, &child->side_channel);
        tw_message_free(message);
        if (tw_monotonic_ns() >= deadline) return TW_CHILD_SILENT;
    }
    if (event == TW_CHILD_ENDED) {
        tw_problem_fail(&failure->problem, end.fault, "the copy of the world %s", end.message);
    } else if (event == TW_CHILD_MESSAGE && tw_message_is(message, "crash")) {
        failure->message = *message;
        failure->report = tw_value_get(message->value, "report");
        tw_problem_fail(&failure->problem, TW_FAULT_UNAVAILABLE, "in a copy of the world, %s",
                        tw_value_get_text(failure->report, "message", "the game crashed"));
        event = TW_CHILD_ENDED;
    }
    children->failures += event == TW_CHILD_ENDED && !child->was_killed;
    return event;
}

static void take_answer(tw_children *self, tw_call *call, const tw_value *answer) {
    const tw_value *result = tw_value_get(answer, "result"), *data = tw_value_get(answer, "data");
    if (result) {
        call->result = tw_value_copy(call->document, result);
        return;
    }
    uint64_t fault = tw_value_get_uint(answer, "fault", 0);
    tw_problem problem = {0};
    tw_problem_fail(&problem, fault && fault < TW_FAULT_INTERNAL ? (tw_fault)fault : TW_FAULT_INTERNAL, "%s",
                    tw_value_get_text(answer, "message", ""));
    tw_call_fail_with(call, &problem, data);
    if (tw_value_get(data, "diverged"))
        tw_events_add(self->events, (tw_event){.kind = "divergence", .level = TW_VERBOSITY_ERROR}, problem.message);
}

bool tw_children_await_answer(tw_children *children, tw_child_process *child, tw_call *call, tw_tasks *tasks) {
    tw_child_failure failure = {0};
    for (bool answered = false; !answered && !call->problem.fault && !tw_tasks_give_up(tasks, call);) {
        tw_message message;
        tw_child_event event =
            tw_children_await(children, child, tw_monotonic_ns() + CANCEL_POLL_PERIOD, &message, &failure);
        if (event == TW_CHILD_ENDED) tw_call_fail_with(call, &failure.problem, failure.report);
        if (event != TW_CHILD_MESSAGE) continue;
        answered = tw_message_is(&message, "answer");
        if (answered) take_answer(children, call, message.value);
        else
            tw_call_progress(call, tw_value_get_uint(message.value, "done", 0),
                             tw_value_get_uint(message.value, "total", 0));
        tw_message_free(&message);
    }
    tw_message_free(&failure.message);
    return !call->problem.fault;
}

/* ---- A child for one call ---- */

typedef struct delegation {
    tw_children *children;
    tw_tasks *tasks;
    tw_game *game;
    tw_call *call;
    tw_message order;
} delegation;

static void destroy_delegation(delegation *self) {
    tw_message_free(&self->order);
    tw_game_release(self->game);
    free(self);
}

static void run_delegation(void *context) {
    delegation *self = context;
    tw_call *call = self->call;
    tw_child_process child;
    tw_spawn_request request = {.is_observers = !tw_session_controls(call->session)};
    if (tw_children_start(self->children, &child, self->game, request, &call->problem)) {
        tw_children_send_order(self->children, &child, self->game, call, &self->order);
        tw_children_await_answer(self->children, &child, call, self->tasks);
        tw_children_close(self->children, &child);
    }
    destroy_delegation(self);
}

void tw_timeline_refuse_tick(tw_timeline *timeline, tw_call *call, uint64_t tick) {
    tw_timeline_info kept = tw_timeline_inspect(timeline);
    if (!timeline->budget) {
        tw_call_fail(call, TW_FAULT_UNAVAILABLE, "history is off (--history-mb 0)");
    } else if (!kept.segments) {
        tw_call_fail(call, TW_FAULT_LIMIT, "no history is kept: the world does not fit in %zu MiB (--history-mb)",
                     timeline->budget >> 20);
    } else {
        tw_value *data =
            tw_call_fail(call, TW_FAULT_NOT_FOUND, "tick %" PRIu64 " is not kept: history has %" PRIu64 " to %" PRIu64,
                         tick, kept.oldest, kept.end.tick);
        tw_value_put_uint(data, "oldest", kept.oldest);
        tw_value_put_uint(data, "newest", kept.end.tick);
    }
}

static bool add_kept_segments(tw_timeline *timeline, tw_call *call, tw_value *order) {
    tw_timeline_info kept = tw_timeline_inspect(timeline);
    uint64_t tick = tw_value_get_uint(order, "tick", 0);
    if (!kept.segments || tick < kept.oldest) {
        tw_timeline_refuse_tick(timeline, call, tick);
        return false;
    }
    tw_value_put_uint(order, "first_segment", kept.first);
    tw_value_put_uint(order, "last_segment", kept.first + kept.segments - 1);
    tw_value_put_uint(order, "oldest", kept.oldest);
    return true;
}

void tw_children_delegate(tw_children *children, tw_game *game, tw_call *call, tw_message *order) {
    delegation *self = malloc(sizeof *self);
    if (!self) {
        tw_message_free(order);
        tw_problem_fail_memory(&call->problem);
        return;
    }
    bool is_search = !order->snapshot;
    *self = (delegation){children, is_search ? children->searches : children->rehearsals, tw_game_retain(game), call,
                         *order};
    *order = (tw_message){0};
    bool is_sound = !is_search || add_kept_segments(children->timeline, call, self->order.value);
    if (!is_sound || !tw_tasks_start(self->tasks, call, run_delegation, self)) destroy_delegation(self);
}
