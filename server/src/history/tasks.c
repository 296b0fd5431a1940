/* Detached threads, counted so that there is a bound on them and an end to them. */
#include "history/tasks.h"

#include <stdlib.h>

typedef struct task {
    tw_tasks *tasks;
    void (*run)(void *context);
    void *context;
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

static bool count_in(tw_tasks *tasks) {
    pthread_mutex_lock(&tasks->mutex);
    bool has_room = tasks->running < tasks->limit;
    tasks->running += has_room;
    pthread_mutex_unlock(&tasks->mutex);
    return has_room;
}

static void count_out(tw_tasks *tasks) {
    pthread_mutex_lock(&tasks->mutex);
    tasks->running--;
    pthread_cond_signal(&tasks->ended);
    pthread_mutex_unlock(&tasks->mutex);
}

static void *run_task(void *context) {
    task started = *(task *)context;
    free(context);
    started.run(started.context);
    count_out(started.tasks);
    return NULL;
}

bool tw_tasks_start(tw_tasks *tasks, tw_call *call, void (*run)(void *context), void *context) {
    if (!count_in(tasks)) {
        tw_call_fail(call, TW_FAULT_LIMIT, "the limit of %u %s at a time is reached", tasks->limit, tasks->what);
        return false;
    }
    task *started = malloc(sizeof *started);
    if (started) *started = (task){tasks, run, context};
    tw_call_hold(call);
    pthread_t thread;
    if (started && pthread_create(&thread, NULL, run_task, started) == 0) {
        pthread_detach(thread);
        return true;
    }
    free(started);
    count_out(tasks);
    tw_call_fail(call, TW_FAULT_LIMIT, "there is no memory for another thread");
    tw_call_release(call);
    return false;
}

bool tw_tasks_give_up(tw_tasks *tasks, tw_call *call) {
    if (atomic_load(&tasks->stopping)) tw_call_fail(call, TW_FAULT_UNAVAILABLE, "the server is stopping");
    else if (tw_call_cancelled(call)) tw_call_fail(call, TW_FAULT_CANCELLED, "the request was cancelled");
    else return false;
    return true;
}
