/* Keeps the calls that wait for ticks, and answers each exactly once. */
#include "loop/tick_task.h"

#include <inttypes.h>
#include <stdlib.h>

#include "values/lookup.h"

void tw_tick_tasks_add(tw_tick_task **list, const tw_tick_task *task) {
    size_t count = 0;
    for (; *list; list = &(*list)->next) count++;
    if (count == TW_MAX_TICK_TASKS) {
        tw_call_fail(task->call, TW_FAULT_LIMIT, "the limit of %d requests that wait for ticks is reached",
                     TW_MAX_TICK_TASKS);
    } else if ((*list = malloc(sizeof **list))) {
        **list = *task;
        (*list)->next = NULL;
        tw_call_hold(task->call);
    } else {
        tw_call_fail_memory(task->call);
    }
}

static void answer(tw_tick_task **link, tw_world *world) {
    tw_tick_task *task = *link;
    *link = task->next;
    if (!task->call->problem.fault) task->on_end(task, world);
    tw_call_release(task->call);
    free(task);
}

bool tw_tick_task_count_tick(tw_tick_task **link, tw_world *world) {
    tw_tick_task *task = *link;
    if (task->on_tick) task->on_tick(task, world);
    if (++task->done < task->total && !task->call->problem.fault) return false;
    answer(link, world);
    return true;
}

void tw_tick_tasks_prune(tw_tick_task **list) {
    while (*list) {
        tw_tick_task *task = *list;
        if (tw_call_cancelled(task->call)) {
            tw_call_fail(task->call, TW_FAULT_CANCELLED, "cancelled after %" PRIu64 " of %" PRIu64 " ticks", task->done,
                         task->total);
            answer(list, NULL);
        } else {
            list = &task->next;
        }
    }
}

void tw_tick_tasks_end(tw_tick_task **list, tw_world *world, const char *failure) {
    while (*list) {
        if (failure) tw_call_fail((*list)->call, TW_FAULT_CONFLICT, "%s", failure);
        answer(list, world);
    }
}
