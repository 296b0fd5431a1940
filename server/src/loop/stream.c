/* Keeps a stage's streams in a list, and moves each to the back once it has had its turn. */
#include "loop/stream.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "loop/state.h"
#include "values/lookup.h"

/* A stream rests this many times as long as its update took, whatever rate it asked for. */
#define REST_FACTOR 10

typedef struct tw_open_stream tw_open_stream;
struct tw_open_stream {
    tw_open_stream *next;
    tw_outlet *outlet;
    const tw_stream_source *source;
    tw_document *document;
    const tw_value *params;
    void *state;
    uint64_t seen; /* The stage's clock at the last update. */
    int64_t due;
    tw_outlet_moment moment; /* At which that update began. */
    bool dated, reset, more;
};

/* Rises with whatever a stream may show. Events are counted apart, since any thread may add them. */
static uint64_t clock_of(const tw_stage *stage) { return stage->revision + tw_events_end(stage->events); }

static void destroy_stream(tw_open_stream *stream) {
    if (stream->state && stream->source->stop) stream->source->stop(stream->state);
    tw_document_destroy(stream->document);
    free(stream->state);
    free(stream);
}

static void end_stream(tw_open_stream **link, const char *reason) {
    tw_open_stream *stream = *link;
    *link = stream->next;
    tw_outlet_end(stream->outlet, reason);
    destroy_stream(stream);
}

static void append(tw_open_stream **link, tw_open_stream *stream) {
    while (*link) link = &(*link)->next;
    *link = stream;
    stream->next = NULL;
}

void tw_stream_open(tw_call *call, tw_outlet *outlet, const tw_stream_source *source) {
    tw_open_stream *stream = malloc(sizeof *stream);
    if (!stream) {
        tw_call_fail_memory(call);
        return;
    }
    *stream = (tw_open_stream){.outlet = outlet,
                               .source = source,
                               .document = tw_document_create(0),
                               .state = calloc(1, source->state_size),
                               .dated = tw_value_get_bool(call->params, "dated", false),
                               .reset = true};
    stream->params = tw_value_copy(stream->document, call->params);
    if (!stream->state || tw_document_failed(stream->document)) tw_call_fail_memory(call);
    else if (source->start) source->start(stream->state, call);
    if (call->problem.fault) destroy_stream(stream);
    else append(&tw_call_stage(call)->streams, stream);
}

/* Takes the call's document. */
static void send_update(tw_open_stream *stream, const tw_call *call, tw_stream_update outcome) {
    bool same = outcome == TW_STREAM_SAME && !stream->reset && !stream->more;
    stream->more = outcome == TW_STREAM_MORE;
    unsigned flags = (stream->reset ? TW_OUTLET_RESET : 0) | (stream->more ? TW_OUTLET_MORE : 0) |
                     (stream->dated ? TW_OUTLET_DATED : 0) | (same ? TW_OUTLET_SAME : 0);
    stream->reset = false;
    if (same && !stream->dated) tw_document_destroy(call->document);
    else tw_outlet_send(stream->outlet, call->document, call->result, stream->moment, flags);
}

/* Returns false if the stream has ended. */
static bool update(tw_stage *stage, tw_open_stream **link) {
    tw_open_stream *stream = *link;
    int64_t start = tw_monotonic_ns();
    tw_world_info info = tw_world_inspect(stage->world);
    if (!stream->more) stream->seen = clock_of(stage);
    /* The parts of a dated update all have the moment of the first, so that none seems newer than it is. */
    if (!stream->more || !stream->dated) stream->moment = (tw_outlet_moment){stage->epoch, info.tick, info.version};
    tw_call call = tw_call_local(NULL, stream->params, tw_document_create(0), stage);
    tw_stage_mute(stage, true);
    tw_stream_update outcome = stream->source->update(stream->state, &call);
    tw_stage_mute(stage, false);
    if (stream->source->weigh) tw_outlet_keep(stream->outlet, stream->source->weigh(stream->state), &call);
    if (call.problem.fault) {
        end_stream(link, call.problem.message);
        tw_document_destroy(call.document);
        return false;
    }

    send_update(stream, &call, outcome);

    int64_t now = tw_monotonic_ns(), rested = now + (stage->paused ? 0 : (now - start) * REST_FACTOR);
    int64_t period = (int64_t)((double)TW_SECOND / tw_outlet_hz(stream->outlet));
    /* Counting from when it was due keeps the rate, though updates can only follow ticks. */
    int64_t due = (start - stream->due < period ? stream->due : start) + period;
    stream->due = stream->more ? now : due > rested ? due : rested;
    return true;
}

/* When the stream can next send. The outlet wakes the stage when it becomes ready, and so does whatever changes. */
static int64_t next_turn(const tw_stage *stage, tw_open_stream *stream) {
    bool behind = stream->reset || stream->more || stream->seen != clock_of(stage);
    return behind && tw_outlet_ready(stream->outlet) ? stream->due : TW_NEVER;
}

int64_t tw_streams_pump(tw_stage *stage, int64_t deadline) {
    tw_open_stream *served = NULL, **link = &stage->streams;
    int64_t wake = TW_NEVER;
    while (*link) {
        tw_open_stream *stream = *link;
        int64_t now = tw_monotonic_ns(), turn = next_turn(stage, stream);
        if (tw_outlet_closed(stream->outlet)) {
            end_stream(link, "closed");
            continue;
        }
        if (turn > now || (served && now >= deadline)) {
            link = &stream->next;
        } else if (update(stage, link)) {
            *link = stream->next;
            append(&served, stream);
            turn = next_turn(stage, stream);
        }
        if (turn < wake) wake = turn;
    }
    *link = served;
    return wake;
}

void tw_streams_restart(tw_stage *stage) {
    for (tw_open_stream **link = &stage->streams; *link;) {
        tw_open_stream *stream = *link;
        const tw_stream_source *source = stream->source;
        if (source->stop) source->stop(stream->state);
        memset(stream->state, 0, source->state_size);
        stream->reset = true;
        stream->more = false;
        stream->due = 0;
        tw_call call = tw_call_local(NULL, stream->params, tw_document_create(0), stage);
        if (source->start) source->start(stream->state, &call);
        if (call.problem.fault) end_stream(link, call.problem.message);
        else link = &stream->next;
        tw_document_destroy(call.document);
    }
}

void tw_streams_end(tw_stage *stage, const char *reason) {
    while (stage->streams) end_stream(&stage->streams, reason);
}
