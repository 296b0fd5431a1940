/* The topic `frames`. It lives wholly on the network thread, so it is the heartbeat that outlasts a hung system. */
#include <stdlib.h>

#include "base/clock.h"
#include "rpc/state.h"

enum { FIRST_FRAMES = 600, FRAMES_PER_MESSAGE = 2048 };
/* With the timer's 50 ms and some slack, this keeps the promise of a message every 250 ms. */
#define HEARTBEAT (140 * TW_MILLISECOND)

typedef struct tw_frames_reader {
    struct tw_frames_reader *next;
    tw_outlet *outlet;
    bool started;
    uint64_t cursor;
    tw_heartbeat_state seen;
    int64_t last_sent;
} tw_frames_reader;

static void open_frames(tw_call *call, tw_outlet *outlet) {
    tw_rpc *rpc = call->session->rpc;
    tw_frames_reader *reader = malloc(sizeof *reader);
    if (!reader) {
        tw_call_fail(call, TW_FAULT_LIMIT, "out of memory");
        return;
    }
    *reader = (tw_frames_reader){.next = rpc->frames_readers, .outlet = outlet};
    rpc->frames_readers = reader;
}

static void put_frames(tw_value *data, tw_heartbeat *heartbeat, uint64_t *cursor, bool reset) {
    tw_heartbeat_frame frames[FRAMES_PER_MESSAGE];
    uint64_t dropped = 0;
    size_t count =
        tw_heartbeat_read_frames(heartbeat, cursor, frames, reset ? FIRST_FRAMES : FRAMES_PER_MESSAGE, &dropped);
    tw_value *list = tw_value_put_array(data, "frames");
    for (size_t i = 0; i < count; i++) {
        tw_value *frame = tw_value_push_map(list);
        tw_value_put_uint(frame, "tick", frames[i].tick);
        tw_value_put_f64(frame, "duration_us", (double)frames[i].duration_ns / 1000);
        if (frames[i].cpu_ns) tw_value_put_f64(frame, "cpu_us", (double)frames[i].cpu_ns / 1000);
        tw_value_put_uint(frame, "sync_points", frames[i].sync_points);
        tw_value_put_uint(frame, "structural_changes", frames[i].structural_changes);
        tw_value_put_uint(frame, "commands", frames[i].commands);
        tw_value_put_uint(frame, "edits", frames[i].edits);
    }
    tw_value_put_uint(data, "dropped", reset ? 0 : dropped);
}

static void send_message(tw_frames_reader *reader, tw_heartbeat *heartbeat, const tw_heartbeat_health *health) {
    bool reset = !reader->started || reader->seen.epoch != health->state.epoch;
    if (reset) reader->cursor = 0;
    tw_document *document = tw_document_create(0);
    tw_value *data = tw_value_map(document);
    put_frames(data, heartbeat, &reader->cursor, reset);
    tw_value_put_uint(data, "overruns", health->state.overruns);
    tw_value_put_uint(data, "ticks_dropped", health->state.ticks_dropped);
    tw_value_put_bool(data, "paused", health->state.paused);
    tw_value_put_uint(data, "epoch", health->state.epoch);
    if (health->hung) {
        tw_value *hung = tw_value_put_map(data, "hung");
        tw_value_put_string(hung, "system", health->system[0] ? health->system : NULL);
        tw_value_put_int(hung, "ms", health->silent_ns / TW_MILLISECOND);
    } else {
        tw_value_put_null(data, "hung");
    }
    tw_outlet_moment moment = {.epoch = health->state.epoch, .tick = health->state.tick};
    tw_outlet_send(reader->outlet, document, data, moment, reset ? TW_OUTLET_RESET : 0);
    reader->started = true;
    reader->seen = health->state;
}

static bool is_due(const tw_frames_reader *reader, const tw_heartbeat_state *state, int64_t now) {
    /* Rounding to the nearest turn of the timer, and not up, keeps the rate that was asked for. */
    double seconds = (double)(now - reader->last_sent + 25 * TW_MILLISECOND) / TW_SECOND;
    bool changed = state->tick != reader->seen.tick || state->paused != reader->seen.paused;
    return !reader->started || now - reader->last_sent >= HEARTBEAT ||
           (changed && seconds * tw_outlet_hz(reader->outlet) >= 1);
}

void tw_frames_send(tw_rpc *rpc) {
    if (!rpc->frames_readers) return;
    tw_heartbeat_health health = tw_heartbeat_read_health(rpc->heartbeat);
    int64_t now = tw_monotonic_ns();
    for (tw_frames_reader **link = &rpc->frames_readers; *link;) {
        tw_frames_reader *reader = *link;
        if (tw_outlet_closed(reader->outlet)) {
            *link = reader->next;
            tw_outlet_end(reader->outlet, NULL);
            free(reader);
            continue;
        }
        /* Unlike other streams it does not wait for room in the outbox, which a busy one could keep full. */
        bool ready = reader->outlet->announced && tw_session_is_reading(reader->outlet->session);
        if (ready && is_due(reader, &health.state, now)) {
            send_message(reader, rpc->heartbeat, &health);
            reader->last_sent = now;
        }
        link = &reader->next;
    }
}

static const tw_shape shapes[] = {
    {"Frame", "One tick.",
     TW_MEMBERS({"tick", "uint"}, {"duration_us", "number"},
                {"cpu_us?", "number",
                 "The simulation thread's processor time since the tick before, with requests and streams. Not for a "
                 "stepped tick, or the first after a pause."},
                {"sync_points", "uint", "Times that the simulation thread waited for all jobs."},
                {"structural_changes", "uint", "Entities created, destroyed or moved."},
                {"commands", "uint", "Commands played."}, {"edits", "uint", "Writes from outside."})},
    {"Hang", "A tick loop that has been silent for over a second.",
     TW_MEMBERS({"system", "string|null", "The one that is running."}, {"ms", "uint", "How long it has been silent."})},
    {"Frames", "A message of the topic `frames`.",
     TW_MEMBERS({"frames", "Frame[]", "The ticks since the last message; in the first, up to the last 600."},
                {"dropped", "uint", "Ticks since the last message that are not listed."},
                {"overruns", "uint", "Ticks that took longer than the step, since the start."},
                {"ticks_dropped", "uint", "Ticks given up after falling behind the clock, since the start."},
                {"paused", "bool"}, {"epoch", "uint"}, {"hung", "Hang|null"})},
    {0},
};

static const tw_topic topics[] = {
    {.name = "frames",
     .summary = "Every tick of the live world. It is the heartbeat: a message comes at least every 250 ms, also while "
                "the world is paused or a system hangs.",
     .flags = TW_METHOD_ANY_THREAD,
     .data = "Frames",
     .open = open_frames},
    {0},
};

const tw_method_slice tw_frames_slice = {.topics = topics, .shapes = shapes};
