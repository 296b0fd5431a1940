/* The live world's signs of life, under one mutex that neither thread holds for long. */
#include "rpc/pulse.h"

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

struct tw_pulse {
    pthread_mutex_t mutex;
    tw_pulse_state state;
    int64_t last_beat;
    const char *(*running)(void *context);
    void *context;
    uint64_t first, next; /* The numbers of this epoch's first frame, and of the one to come. */
    tw_pulse_frame frames[KEPT_FRAMES];
    histogram durations;
};

tw_pulse *tw_pulse_create(void) {
    tw_pulse *pulse = calloc(1, sizeof *pulse);
    if (!pulse) return NULL;
    pthread_mutex_init(&pulse->mutex, NULL);
    pulse->last_beat = tw_monotonic_ns();
    return pulse;
}

void tw_pulse_destroy(tw_pulse *pulse) {
    if (!pulse) return;
    pthread_mutex_destroy(&pulse->mutex);
    free(pulse);
}

void tw_pulse_beat(tw_pulse *pulse, const tw_pulse_state *state) {
    int64_t now = tw_monotonic_ns();
    pthread_mutex_lock(&pulse->mutex);
    if (state->epoch != pulse->state.epoch) pulse->first = pulse->next;
    pulse->state = *state;
    pulse->last_beat = now;
    pthread_mutex_unlock(&pulse->mutex);
}

void tw_pulse_record(tw_pulse *pulse, const tw_pulse_frame *frame) {
    size_t bucket = 0;
    while (frame->duration_ns / 1000 > buckets[bucket].microseconds) bucket++;
    pthread_mutex_lock(&pulse->mutex);
    pulse->frames[pulse->next++ % KEPT_FRAMES] = *frame;
    pulse->durations.counts[bucket]++;
    pulse->durations.sum_ns += frame->duration_ns;
    pthread_mutex_unlock(&pulse->mutex);
}

void tw_pulse_watch(tw_pulse *pulse, const char *(*running)(void *context), void *context) {
    pthread_mutex_lock(&pulse->mutex);
    pulse->running = running;
    pulse->context = context;
    pthread_mutex_unlock(&pulse->mutex);
}

tw_pulse_health tw_pulse_read_health(tw_pulse *pulse) {
    pthread_mutex_lock(&pulse->mutex);
    tw_pulse_health health = {.state = pulse->state, .silent_ns = tw_monotonic_ns() - pulse->last_beat};
    health.hung = health.silent_ns > HUNG_AFTER;
    const char *system = health.hung && pulse->running ? pulse->running(pulse->context) : NULL;
    if (system) snprintf(health.system, sizeof health.system, "%s", system);
    pthread_mutex_unlock(&pulse->mutex);
    return health;
}

size_t tw_pulse_read_frames(tw_pulse *pulse, uint64_t *cursor, tw_pulse_frame *frames, size_t capacity,
                            uint64_t *dropped) {
    if (capacity > KEPT_FRAMES) capacity = KEPT_FRAMES;
    pthread_mutex_lock(&pulse->mutex);
    uint64_t unread = pulse->next - (*cursor > pulse->first ? *cursor : pulse->first);
    size_t count = unread < capacity ? (size_t)unread : capacity;
    for (size_t i = 0; i < count; i++) frames[i] = pulse->frames[(pulse->next - count + i) % KEPT_FRAMES];
    *dropped += unread - count;
    *cursor = pulse->next;
    pthread_mutex_unlock(&pulse->mutex);
    return count;
}

void tw_pulse_write_metrics(tw_pulse *pulse, tw_bytes *out) {
    tw_pulse_health health = tw_pulse_read_health(pulse);
    tw_metrics_gauge(out, "tick", "Ticks completed by the live world.", (double)health.state.tick);
    tw_metrics_gauge(out, "paused", "Whether the world is paused.", health.state.paused);
    tw_metrics_gauge(out, "hung", "Whether the tick loop has been silent for over a second.", health.hung);
    tw_metrics_counter(out, "tick_overruns_total", "Ticks that took longer than the step.",
                       (double)health.state.overruns);
    tw_metrics_counter(out, "ticks_dropped_total", "Ticks given up after falling behind the clock.",
                       (double)health.state.ticks_dropped);

    pthread_mutex_lock(&pulse->mutex);
    histogram durations = pulse->durations;
    pthread_mutex_unlock(&pulse->mutex);
    tw_metrics_begin(out, "tick_duration_seconds", "histogram", "The time that each tick took.");
    uint64_t count = 0;
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        count += durations.counts[i];
        tw_metrics_sample(out, "tick_duration_seconds_bucket", "le", buckets[i].label, (double)count);
    }
    tw_metrics_sample(out, "tick_duration_seconds_sum", NULL, NULL, (double)durations.sum_ns / TW_SECOND);
    tw_metrics_sample(out, "tick_duration_seconds_count", NULL, NULL, (double)count);
}
