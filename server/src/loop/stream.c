/* Keeps a stage's streams in a list, and moves each to the back once it has had its turn. */
#include "loop/stream.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "loop/state.h"
#include "values/lookup.h"

/* A stream rests this many times as long as its update took, whatever rate it asked for. */
#define REST_FACTOR 10
/* Of one message in memory. Only a single huge row can reach these, as updates come in parts. */
#define RUNNING_MESSAGE_BYTES ((size_t)32 << 20)
#define PAUSED_MESSAGE_BYTES ((size_t)512 << 20)

/* Where a stream is with a capture that has outlasted its slice. */
typedef enum long_capture { CAPTURE_NONE, CAPTURE_WAITING, CAPTURE_FORKED, CAPTURE_ENDED } long_capture;

/* A fork sends the state's buffers, and then in this part a tw_problem and the state itself. */
enum { PART_STATE = TW_FORK_PARTS - 1 };

typedef struct tw_open_stream tw_open_stream;
struct tw_open_stream {
    tw_open_stream *next;
    tw_stage *stage;
    tw_outlet *outlet;
    const tw_stream_source *source;
    tw_document *document;
    const tw_value *params;
    void *state;
    uint64_t seen;           /* The stage's clock at the last update. */
    tw_outlet_moment moment; /* At which that update began. */
    int64_t due;
    long_capture capture;
    tw_problem capture_problem;
    bool dated, reset, more;
};

/* Rises with whatever a stream may show. Events are counted apart, since any thread may add them. */
static uint64_t clock_of(const tw_stage *stage) { return stage->revision + tw_events_end(stage->events); }

static tw_outlet_moment moment_of(const tw_stage *stage) {
    tw_world_info info = tw_world_inspect(stage->world);
    return (tw_outlet_moment){stage->epoch, info.tick, info.version, stage->edits};
}

static tw_time_budget *time_of(const tw_open_stream *stream) { return tw_inbox_time(stream->stage->inbox); }

static void free_buffers(tw_open_stream *stream) {
    for (size_t i = 0; i < stream->source->buffer_count; i++) tw_bytes_free((tw_bytes *)stream->state + i);
}

static void stop(tw_open_stream *stream) {
    if (stream->capture == CAPTURE_FORKED) tw_time_budget_abandon(time_of(stream), TW_READER_STREAMS);
    stream->capture = CAPTURE_NONE;
    if (stream->source->stop) stream->source->stop(stream->state);
    free_buffers(stream);
}

static size_t weigh(const tw_open_stream *stream) {
    size_t bytes = tw_document_size(stream->document);
    for (size_t i = 0; i < stream->source->buffer_count; i++) bytes += ((const tw_bytes *)stream->state)[i].capacity;
    return bytes + (stream->source->weigh ? stream->source->weigh(stream->state) : 0);
}

static void destroy_stream(tw_open_stream *stream) {
    if (stream->state) stop(stream);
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
    assert(source->buffer_count <= PART_STATE);
    tw_open_stream *stream = malloc(sizeof *stream);
    if (!stream) {
        tw_call_fail_memory(call);
        return;
    }
    *stream = (tw_open_stream){.stage = tw_call_stage(call),
                               .outlet = outlet,
                               .source = source,
                               .document = tw_document_create(0),
                               .state = calloc(1, source->state_size),
                               .dated = tw_value_get_bool(call->params, "dated", false),
                               .reset = true};
    stream->params = tw_value_copy(stream->document, call->params);
    if (!stream->state || tw_document_failed(stream->document)) tw_call_fail_memory(call);
    else if (source->start) source->start(stream->state, call);
    if (!call->problem.fault) tw_outlet_keep(outlet, weigh(stream), call);
    if (call->problem.fault) {
        tw_outlet_keep(outlet, 0, call);
        destroy_stream(stream);
    } else {
        append(&stream->stage->streams, stream);
    }
}

static void capture_in_fork(void *context, tw_bytes parts[TW_FORK_PARTS]) {
    tw_open_stream *stream = context;
    tw_call call = tw_call_local(NULL, stream->params, tw_document_create(0), stream->stage);
    stream->source->capture(stream->state, &call);
    memcpy(parts, stream->state, stream->source->buffer_count * sizeof *parts);
    tw_bytes_append(&parts[PART_STATE], &call.problem, sizeof call.problem);
    tw_bytes_append(&parts[PART_STATE], stream->state, stream->source->state_size);
}

static void take_capture(void *context, tw_bytes parts[TW_FORK_PARTS], const tw_problem *problem) {
    tw_open_stream *stream = context;
    stream->capture = CAPTURE_ENDED;
    stream->capture_problem = problem ? *problem : *(const tw_problem *)parts[PART_STATE].data;
    if (stream->capture_problem.fault) return;
    free_buffers(stream);
    memcpy(stream->state, parts[PART_STATE].data + sizeof(tw_problem), stream->source->state_size);
    memcpy(stream->state, parts, stream->source->buffer_count * sizeof *parts);
    memset(parts, 0, stream->source->buffer_count * sizeof *parts);
    /* Its client may not be ready, so this cannot be left to the update. */
    tw_call call = {0};
    tw_outlet_keep(stream->outlet, weigh(stream), &call);
    stream->capture_problem = call.problem;
}

/* Begins an update. Returns whether it can go on now, or has failed. */
static bool begin_update(tw_open_stream *stream, tw_call *call) {
    tw_time_budget *time = time_of(stream);
    if (stream->capture == CAPTURE_ENDED) {
        stream->capture = CAPTURE_NONE;
        call->problem = stream->capture_problem;
        return true;
    }
    stream->seen = clock_of(stream->stage);
    stream->moment = moment_of(stream->stage);
    if (stream->capture == CAPTURE_NONE || !time->slice_ns) {
        stream->capture = CAPTURE_NONE;
        if (stream->source->capture) stream->source->capture(stream->state, call);
        if (!call->problem.out_of_time) return true;
        call->problem = (tw_problem){0};
    }
    stream->capture = CAPTURE_WAITING;
    if (!tw_time_budget_can_fork(time, TW_READER_STREAMS)) return false;
    tw_long_read read = {.work = capture_in_fork, .finish = take_capture, .context = stream};
    if (!tw_time_budget_fork(time, TW_READER_STREAMS, &read, &call->problem)) return true;
    stream->capture = CAPTURE_FORKED;
    return false;
}

/* Takes the call's document if it sends it. */
static void send_part(tw_open_stream *stream, tw_call *call) {
    tw_stream_update outcome = stream->source->update(stream->state, call);
    if (tw_document_failed(call->document))
        tw_call_fail(call, TW_FAULT_LIMIT, "a message is over the limit of its size in memory: select less");
    tw_outlet_keep(stream->outlet, weigh(stream), call);
    if (call->problem.fault) return;
    /* The parts of a dated update all have the moment of the first, so that none seems newer than it is. */
    if (stream->more && !stream->dated) stream->moment = moment_of(stream->stage);
    bool same = outcome == TW_STREAM_SAME && !stream->reset && !stream->more;
    stream->more = outcome == TW_STREAM_MORE;
    unsigned flags = (stream->reset ? TW_OUTLET_RESET : 0) | (stream->more ? TW_OUTLET_MORE : 0) |
                     (stream->dated ? TW_OUTLET_DATED : 0) | (same ? TW_OUTLET_SAME : 0);
    stream->reset = false;
    if (same && !stream->dated) return;
    tw_outlet_send(stream->outlet, call->document, call->result, stream->moment, flags);
    call->document = NULL;
}

static void schedule_next(tw_open_stream *stream, int64_t start) {
    int64_t now = tw_monotonic_ns(), rested = now + (stream->stage->paused ? 0 : (now - start) * REST_FACTOR);
    int64_t period = (int64_t)((double)TW_SECOND / tw_outlet_hz(stream->outlet));
    /* Counting from when it was due keeps the rate, though updates can only follow ticks. */
    int64_t due = (start - stream->due < period ? stream->due : start) + period;
    stream->due = stream->more ? now : due > rested ? due : rested;
}

/* Returns false if the stream has ended. */
static bool update(tw_stage *stage, tw_open_stream **link) {
    tw_open_stream *stream = *link;
    tw_time_budget *time = time_of(stream);
    int64_t start = tw_monotonic_ns(), processor_start = tw_thread_time_ns();
    tw_document *document = tw_document_create(time->slice_ns ? RUNNING_MESSAGE_BYTES : PAUSED_MESSAGE_BYTES);
    tw_call call = tw_call_local(NULL, stream->params, document, stage);
    call.deadline = tw_deadline_after(time->slice_ns);
    tw_stage_mute(stage, true);
    if ((stream->more || begin_update(stream, &call)) && !call.problem.fault) {
        send_part(stream, &call);
        schedule_next(stream, start);
    }
    tw_stage_mute(stage, false);
    tw_document_destroy(call.document);
    tw_time_budget_charge(time, TW_READER_STREAMS, tw_thread_time_ns() - processor_start);
    if (call.problem.fault) end_stream(link, call.problem.message);
    return !call.problem.fault;
}

/* When the stream can next go on. The outlet wakes the stage when it becomes ready, and so do the end of a fork and
 * whatever changes the world. */
static int64_t next_turn(const tw_stage *stage, tw_open_stream *stream) {
    const tw_time_budget *time = time_of(stream);
    if (stream->capture == CAPTURE_FORKED) return TW_NEVER;
    if (stream->capture == CAPTURE_WAITING && time->slice_ns && !tw_time_budget_can_fork(time, TW_READER_STREAMS))
        return TW_NEVER;
    if (stream->capture == CAPTURE_ENDED && stream->capture_problem.fault) return 0;
    bool behind = stream->reset || stream->more || stream->capture || stream->seen != clock_of(stage);
    if (!behind || !tw_outlet_ready(stream->outlet)) return TW_NEVER;
    int64_t paid = tw_time_budget_next_turn(time, TW_READER_STREAMS);
    return paid > stream->due ? paid : stream->due;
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
        if (turn > now || (served && now >= deadline) || !tw_time_budget_allows(time_of(stream), TW_READER_STREAMS)) {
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
        stop(stream);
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
