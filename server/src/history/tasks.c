/* Detached threads, counted so that there is a bound on them and an end to them. */
#include "history/tasks.h"

#include <assert.h>
#include <stdlib.h>

typedef struct task {
    tw_tasks *tasks;
    void (*run)(void *context);
    void *context;
    tw_call *released; /* Once its place is free, so that its client can use that at once. May be NULL. */
    bool is_observers;
} task;

void tw_tasks_init(tw_tasks *tasks, unsigned limit, const char *what) {
    *tasks = (tw_tasks){.limit = limit, .what = what};
    pthread_mutex_init(&tasks->mutex, NULL);
    pthread_cond_init(&tasks->ended, NULL);
}

void tw_tasks_stop(tw_tasks *tasks) {
    atomic_store(&tasks->stopping, true);
    pthread_mutex_lock(&tasks->mutex);
    while (tasks->running) pthread_cond_wait(&tasks->ended, &tasks->mutex);
    pthread_mutex_unlock(&tasks->mutex);
    pthread_cond_destroy(&tasks->ended);
    pthread_mutex_destroy(&tasks->mutex);
}

static bool count_in(const task *added, tw_call *call) {
    tw_tasks *tasks = added->tasks;
    unsigned observer_limit = tasks->limit - tasks->limit / 4;
    pthread_mutex_lock(&tasks->mutex);
    if (tasks->running == tasks->limit) {
        tw_call_fail(call, TW_FAULT_LIMIT, "the limit of %u %s at a time is reached", tasks->limit, tasks->what);
    } else if (added->is_observers && tasks->observers == observer_limit) {
        tw_call_fail(call, TW_FAULT_LIMIT, "the observers' limit of %u %s at a time is reached", observer_limit,
                     tasks->what);
    } else {
        tasks->running++;
        tasks->observers += added->is_observers;
    }
    pthread_mutex_unlock(&tasks->mutex);
    return !call->problem.fault;
}

/* The call is released under the mutex, since the server may go as soon as no task runs. */
static void count_out(const task *ended) {
    tw_tasks *tasks = ended->tasks;
    pthread_mutex_lock(&tasks->mutex);
    tasks->running--;
    tasks->observers -= ended->is_observers;
    if (ended->released) tw_call_release(ended->released);
    pthread_cond_signal(&tasks->ended);
    pthread_mutex_unlock(&tasks->mutex);
}

static void *run_task(void *context) {
    task started = *(task *)context;
    free(context);
    started.run(started.context);
    count_out(&started);
    return NULL;
}

static bool start(task added, tw_call *call) {
    assert(!call->problem.fault);
    added.is_observers = !tw_session_controls(call->session);
    if (!count_in(&added, call)) return false;
    task *started = malloc(sizeof *started);
    if (started) *started = added;
    tw_call_hold(call);
    pthread_t thread;
    if (started && pthread_create(&thread, NULL, run_task, started) == 0) {
        pthread_detach(thread);
        return true;
    }
    free(started);
    tw_call_fail(call, TW_FAULT_LIMIT, "there is no memory for another thread");
    added.released = call;
    count_out(&added);
    return false;
}

bool tw_tasks_start(tw_tasks *tasks, tw_call *call, void (*run)(void *context), void *context) {
    return start((task){tasks, run, context, call}, call);
}

bool tw_tasks_start_lasting(tw_tasks *tasks, tw_call *call, void (*run)(void *context), void *context) {
    return start((task){tasks, run, context}, call);
}

bool tw_tasks_give_up(tw_tasks *tasks, tw_call *call) {
    if (atomic_load(&tasks->stopping)) tw_call_fail(call, TW_FAULT_UNAVAILABLE, "the server is stopping");
    else if (tw_call_cancelled(call)) tw_call_fail(call, TW_FAULT_CANCELLED, "the request was cancelled");
    else return false;
    return true;
}
