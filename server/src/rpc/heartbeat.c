/* The live world's signs of life, under one mutex that neither thread holds for long. */
#include "rpc/heartbeat.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/metrics.h"

enum { KEPT_FRAMES = 2048 };
#define HUNG_AFTER TW_SECOND

static const struct {
    int64_t microseconds;
    const char *label;
} buckets[] = {{100, "0.0001"}, {250, "0.00025"}, {500, "0.0005"},    {1000, "0.001"},  {2000, "0.002"},
               {4000, "0.004"}, {8000, "0.008"},  {16000, "0.016"},   {33000, "0.033"}, {50000, "0.05"},
               {100000, "0.1"}, {1000000, "1"},   {INT64_MAX, "+Inf"}};
#define BUCKET_COUNT (sizeof buckets / sizeof *buckets)

typedef struct histogram {
    uint64_t counts[BUCKET_COUNT];
    int64_t sum_ns;
} histogram;

struct tw_heartbeat {
    pthread_mutex_t mutex;
    tw_heartbeat_state state;
    int64_t last_beat;
    const char *(*running)(void *context);
    void *context;
    uint64_t first, next; /* The numbers of this epoch's first frame, and of the one to come. */
    tw_heartbeat_frame frames[KEPT_FRAMES];
    histogram durations;
    int64_t
        thread_time; /* The simulation thread's at the end of the last tick, or 0 after a pause. Only it uses this. */
};

tw_heartbeat *tw_heartbeat_create(void) {
    tw_heartbeat *heartbeat = calloc(1, sizeof *heartbeat);
    if (!heartbeat) return NULL;
    pthread_mutex_init(&heartbeat->mutex, NULL);
    heartbeat->last_beat = tw_monotonic_ns();
    return heartbeat;
}

void tw_heartbeat_destroy(tw_heartbeat *heartbeat) {
    if (!heartbeat) return;
    pthread_mutex_destroy(&heartbeat->mutex);
    free(heartbeat);
}

void tw_heartbeat_beat(tw_heartbeat *heartbeat, const tw_heartbeat_state *state) {
    int64_t now = tw_monotonic_ns();
    pthread_mutex_lock(&heartbeat->mutex);
    if (state->epoch != heartbeat->state.epoch) heartbeat->first = heartbeat->next;
    heartbeat->state = *state;
    heartbeat->last_beat = now;
    pthread_mutex_unlock(&heartbeat->mutex);
    if (state->paused) heartbeat->thread_time = 0;
}

/* Stepped ticks go without: they can follow each other faster than this clock is read. */
static int64_t take_thread_time(tw_heartbeat *heartbeat) {
    if (heartbeat->state.paused) return 0;
    int64_t before = heartbeat->thread_time;
    heartbeat->thread_time = tw_thread_time_ns();
    return before && heartbeat->thread_time > before ? heartbeat->thread_time - before : 0;
}

void tw_heartbeat_record(tw_heartbeat *heartbeat, const tw_heartbeat_frame *frame) {
    size_t bucket = 0;
    while (frame->duration_ns / 1000 > buckets[bucket].microseconds) bucket++;
    tw_heartbeat_frame whole = *frame;
    whole.cpu_ns = take_thread_time(heartbeat);
    pthread_mutex_lock(&heartbeat->mutex);
    heartbeat->frames[heartbeat->next++ % KEPT_FRAMES] = whole;
    heartbeat->durations.counts[bucket]++;
    heartbeat->durations.sum_ns += frame->duration_ns;
    pthread_mutex_unlock(&heartbeat->mutex);
}

void tw_heartbeat_set_source(tw_heartbeat *heartbeat, const char *(*running)(void *context), void *context) {
    pthread_mutex_lock(&heartbeat->mutex);
    heartbeat->running = running;
    heartbeat->context = context;
    pthread_mutex_unlock(&heartbeat->mutex);
}

tw_heartbeat_health tw_heartbeat_read_health(tw_heartbeat *heartbeat) {
    pthread_mutex_lock(&heartbeat->mutex);
    tw_heartbeat_health health = {.state = heartbeat->state, .silent_ns = tw_monotonic_ns() - heartbeat->last_beat};
    health.hung = health.silent_ns > HUNG_AFTER;
    const char *system = health.hung && heartbeat->running ? heartbeat->running(heartbeat->context) : NULL;
    if (system) snprintf(health.system, sizeof health.system, "%s", system);
    pthread_mutex_unlock(&heartbeat->mutex);
    return health;
}

size_t tw_heartbeat_read_frames(tw_heartbeat *heartbeat, uint64_t *cursor, tw_heartbeat_frame *frames, size_t capacity,
                                uint64_t *dropped) {
    if (capacity > KEPT_FRAMES) capacity = KEPT_FRAMES;
    pthread_mutex_lock(&heartbeat->mutex);
    uint64_t unread = heartbeat->next - (*cursor > heartbeat->first ? *cursor : heartbeat->first);
    size_t count = unread < capacity ? (size_t)unread : capacity;
    for (size_t i = 0; i < count; i++) frames[i] = heartbeat->frames[(heartbeat->next - count + i) % KEPT_FRAMES];
    *dropped += unread - count;
    *cursor = heartbeat->next;
    pthread_mutex_unlock(&heartbeat->mutex);
    return count;
}

void tw_heartbeat_write_metrics(tw_heartbeat *heartbeat, tw_bytes *out) {
    tw_heartbeat_health health = tw_heartbeat_read_health(heartbeat);
    tw_metrics_gauge(out, "tick", "Ticks completed by the live world.", (double)health.state.tick);
    tw_metrics_gauge(out, "paused", "Whether the world is paused.", health.state.paused);
    tw_metrics_gauge(out, "hung", "Whether the tick loop has been silent for over a second.", health.hung);
    tw_metrics_counter(out, "tick_overruns_total", "Ticks that took longer than the step.",
                       (double)health.state.overruns);
    tw_metrics_counter(out, "ticks_dropped_total", "Ticks given up after falling behind the clock.",
                       (double)health.state.ticks_dropped);

    pthread_mutex_lock(&heartbeat->mutex);
    histogram durations = heartbeat->durations;
    pthread_mutex_unlock(&heartbeat->mutex);
    tw_metrics_begin(out, "tick_duration_seconds", "histogram", "The time that each tick took.");
    uint64_t count = 0;
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        count += durations.counts[i];
        tw_metrics_sample(out, "tick_duration_seconds_bucket", "le", buckets[i].label, (double)count);
    }
    tw_metrics_sample(out, "tick_duration_seconds_sum", NULL, NULL, (double)durations.sum_ns / TW_SECOND);
    tw_metrics_sample(out, "tick_duration_seconds_count", NULL, NULL, (double)count);
}
