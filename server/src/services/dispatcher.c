/* At each turn of the live world's loop, between ticks, this takes every call one step further. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "base/array.h"
#include "base/clock.h"
#include "loop/hooks.h"
#include "loop/pace.h"
#include "services/ask.h"
#include "services/declared.h"
#include "services/entry.h"
#include "services/state.h"
#include "values/read.h"

/* A turn finds this many new calls, and enters answers for this long. The rest are for the next. */
enum { NEW_IN_A_TURN = 64 };
#define ENTERING_TIME TW_MILLISECOND
#define FLUSH_RETRY TW_SECOND
/* How long an outbox is tried: at the end of a match whose file will keep it, and as a server without a file stops. */
#define END_PATIENCE (10 * TW_SECOND)
#define STOP_PATIENCE (5 * TW_SECOND)

static tw_world *world_of(const tw_dispatcher *self) { return tw_stage_world(self->stage); }

static tw_service_counts *counts_of(tw_dispatcher *self, const tw_endpoint *endpoint) {
    return &self->counts[endpoint - self->endpoints.items];
}

static uint32_t author_of(const tw_dispatcher *self, const tw_service_call *call) {
    return tw_declared_services_find(tw_declared_services_of(world_of(self)), call->service);
}

/* At most once a second, as a service that is down fails every call. */
static void warn(tw_dispatcher *self, const tw_service_call *call, const char *what, const char *cause) {
    int64_t now = tw_monotonic_ns();
    if (now < self->next_warning) return;
    self->next_warning = now + TW_SECOND;
    tw_logger_write(tw_stage_logger(self->stage), TW_VERBOSITY_WARN, "service %s: %s %.200s %s: %s", call->service,
                    call->method, call->path, what, cause);
}

static void wake(void *context) { tw_stage_wake(((tw_dispatcher *)context)->stage); }

/* ---- Finding calls ---- */

typedef struct search {
    tw_dispatcher *self;
    tw_entity found[NEW_IN_A_TURN];
    size_t count;
    uint32_t outbox; /* The durable calls that this server can send. */
    uint32_t strays; /* Those that another began to send, and that this one cannot. */
} search;

static tw_open_call *find_open(const tw_dispatcher *self, tw_entity entity) {
    uint32_t index = (uint32_t)entity.id;
    tw_open_call *open = index < self->index_capacity ? self->by_index[index] : NULL;
    return open && !open->is_void && open->record.entity.id == entity.id ? open : NULL;
}

static void search_chunk(tw_chunk *chunk) {
    search *state = chunk->context;
    const tw_dispatcher *self = state->self;
    const tw_service_call *calls = tw_column_inspect(chunk->world, chunk->id, &tw_service_call_type).values;
    TW_EACH(chunk, i) {
        char name[sizeof calls->service] = {0};
        memcpy(name, calls[i].service, sizeof name - 1);
        bool in_outbox = calls[i].durable && tw_endpoints_find(&self->endpoints, name);
        bool is_stray = calls[i].durable && !in_outbox && *calls[i].key;
        state->outbox += in_outbox;
        state->strays += is_stray;
        if (is_stray || (in_outbox && self->open_counts[true] >= TW_MAX_OPEN_CALLS)) continue;
        if (state->count < NEW_IN_A_TURN && !find_open(self, chunk->entities[i]))
            state->found[state->count++] = chunk->entities[i];
    }
}

static search search_world(tw_dispatcher *self) {
    search state = {.self = self};
    tw_world *world = world_of(self);
    if (!tw_declared_services_of(world)->count || !tw_type_count_entities(world, &tw_service_call_type)) return state;
    const tw_term terms[] = {{.type = &tw_service_call_type}, {.type = &tw_service_answer_type, .clause = TW_NONE}};
    tw_query *query = tw_query_create(world, &(tw_query_desc){.terms = terms, .term_count = 2});
    if (!query) return state;
    tw_query_each(query, search_chunk, &state);
    tw_query_destroy(query);
    return state;
}

/* A version 4 UUID. It is drawn, not derived, as two matches with one seed must not share a key. */
static bool draw_key(tw_dispatcher *self, tw_open_call *open) {
    tw_service_call *call = &open->transfer.call;
    uint16_t words[8];
    if (getrandom(words, sizeof words, 0) != sizeof words) return false;
    snprintf(call->key, sizeof call->key, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", words[0], words[1], words[2],
             words[3] & 0xfff, (words[4] & 0x3fff) | 0x8000, words[5], words[6], words[7]);
    return tw_service_enter_key(self->stage, author_of(self, call), open->record.entity, call->key, &(tw_problem){0});
}

static void send_call(tw_dispatcher *self, tw_open_call *open) {
    open->record.state = TW_DISPATCH_SENT;
    tw_transport_send(self->transport, &open->transfer);
}

static void refuse(tw_open_call *open, tw_service_outcome outcome, const char *message) {
    open->record.state = TW_DISPATCH_RETURNED;
    open->transfer.answer.outcome = outcome;
    snprintf(open->transfer.answer.message, sizeof open->transfer.answer.message, "%s", message);
}

static void free_call(tw_open_call *open) {
    tw_bytes_free(&open->transfer.body);
    tw_bytes_free(&open->transfer.received);
    free(open);
}

/* False if it must be left for a later turn. */
static bool prepare(tw_dispatcher *self, tw_open_call *open) {
    tw_transfer *transfer = &open->transfer;
    tw_component_data body = tw_component_data_of_entity(world_of(self), open->record.entity, &tw_service_body_type);
    const char *fault = tw_service_call_check(&transfer->call);
    if (body.count > TW_MAX_SERVICE_BODY) fault = "its body is too large";
    else if (body.count) tw_bytes_append(&transfer->body, body.bytes, body.count);
    transfer->endpoint = tw_endpoints_find(&self->endpoints, transfer->call.service);
    if (transfer->body.failed) return false;

    if (!transfer->endpoint) refuse(open, TW_SERVICE_ABSENT, "the server was not given this service");
    else if (fault) refuse(open, TW_SERVICE_INVALID, fault);
    else if (transfer->call.durable) return *transfer->call.key || draw_key(self, open);
    else if (self->open_counts[false] >= TW_MAX_OPEN_CALLS) refuse(open, TW_SERVICE_BUSY, "too many calls are waiting");
    else send_call(self, open);
    return true;
}

static bool open_call(tw_dispatcher *self, tw_entity entity) {
    uint32_t index = (uint32_t)entity.id;
    tw_open_call *open = TW_GROW(self->by_index, self->index_capacity, (size_t)index + 1) ? malloc(sizeof *open) : NULL;
    if (!open) return false;
    *open = (tw_open_call){.transfer.call = *tw_service_find_open_call(world_of(self), entity),
                           .record = {.number = self->last_number + 1,
                                      .entity = entity,
                                      .state = TW_DISPATCH_UNSAVED,
                                      .tick = tw_world_inspect(world_of(self)).tick,
                                      .began_unix_ms = tw_unix_ms(),
                                      .began_ns = tw_monotonic_ns()}};
    if (!prepare(self, open)) {
        free_call(open);
        return false;
    }
    const tw_transfer *transfer = &open->transfer;
    self->last_number++;
    self->open_counts[transfer->call.durable]++;
    self->by_index[index] = open;
    *self->open_end = open;
    self->open_end = &open->next;
    if (transfer->endpoint) counts_of(self, transfer->endpoint)->open++;
    if (transfer->endpoint) counts_of(self, transfer->endpoint)->outbox += transfer->call.durable;
    return true;
}

static void find_new_calls(tw_dispatcher *self) {
    uint64_t revision = tw_stage_inspect(self->stage).revision;
    /* Calls that were refused are open too until their answers are entered, and this bounds them. */
    if (revision == self->searched_revision || self->open_counts[false] >= 2 * (size_t)TW_MAX_OPEN_CALLS) return;
    search state = search_world(self);
    size_t opened = 0;
    while (opened < state.count && open_call(self, state.found[opened])) opened++;
    if (opened == NEW_IN_A_TURN) wake(self);
    else if (opened == state.count) self->searched_revision = revision;
}

/* ---- The outbox ---- */

static void on_flushed(void *context, const char *failure) {
    tw_dispatcher *self = context;
    self->flush_state = failure ? TW_FLUSH_FAILED : TW_FLUSH_DONE;
    wake(self);
}

static void save_outbox(tw_dispatcher *self) {
    tw_flush_state flushed = self->flush_state;
    if (flushed == TW_FLUSH_UNDER_WAY) return;
    int64_t now = tw_monotonic_ns();
    if (flushed == TW_FLUSH_FAILED) self->next_flush = now + FLUSH_RETRY;
    bool needs_flush = false;
    for (tw_open_call *open = self->open; open; open = open->next) {
        tw_dispatch_state state = open->record.state;
        if (open->is_void || (state != TW_DISPATCH_UNSAVED && state != TW_DISPATCH_SAVING)) continue;
        if (!self->flush || (state == TW_DISPATCH_SAVING && flushed == TW_FLUSH_DONE)) {
            send_call(self, open);
            continue;
        }
        open->record.state = now < self->next_flush ? TW_DISPATCH_UNSAVED : TW_DISPATCH_SAVING;
        needs_flush |= open->record.state == TW_DISPATCH_SAVING;
    }
    self->flush_state = needs_flush ? TW_FLUSH_UNDER_WAY : TW_FLUSH_NONE;
    if (needs_flush) self->flush(self->context, (tw_waiter){on_flushed, self});
}

/* ---- Ending calls ---- */

static void keep_record(tw_dispatcher *self, const tw_open_call *open) {
    if (!self->ended) self->ended = calloc(TW_KEPT_CALLS, sizeof *self->ended);
    if (self->ended)
        self->ended[self->ended_count++ % TW_KEPT_CALLS] =
            (tw_ended_call){open->record, open->transfer.call, open->transfer.answer};
}

static void close_call(tw_dispatcher *self, tw_open_call **link) {
    tw_open_call *open = *link;
    const tw_transfer *transfer = &open->transfer;
    assert(open->record.state != TW_DISPATCH_SENT);
    open->record.state = open->is_void ? TW_DISPATCH_CANCELLED : TW_DISPATCH_ANSWERED;
    open->record.ended_ns = tw_monotonic_ns();
    keep_record(self, open);
    if (transfer->endpoint) {
        tw_service_counts *counts = counts_of(self, transfer->endpoint);
        bool failed = !open->is_void && transfer->answer.outcome != TW_SERVICE_OK;
        if (failed) warn(self, &transfer->call, "failed", transfer->answer.message);
        counts->calls++;
        counts->failures += failed;
        counts->nanoseconds += (uint64_t)(open->record.ended_ns - open->record.began_ns);
        counts->open--;
        counts->outbox -= transfer->call.durable;
    }
    /* A durable call that had to wait in the world has room now. */
    if (self->open_counts[transfer->call.durable]-- >= TW_MAX_OPEN_CALLS) self->searched_revision = 0;
    tw_open_call **slot = &self->by_index[(uint32_t)open->record.entity.id];
    if (*slot == open) *slot = NULL;
    *link = open->next;
    if (!*link) self->open_end = link;
    free_call(open);
}

static void make_void(tw_dispatcher *self, tw_open_call *open) {
    if (!open->is_void && open->record.state == TW_DISPATCH_SENT) tw_transport_cancel(self->transport, &open->transfer);
    open->is_void = true;
}

/* The world has the last word, since only it knows whether the answer fitted its type. */
static bool enter_answer(tw_dispatcher *self, tw_open_call *open) {
    tw_transfer *transfer = &open->transfer;
    tw_problem problem = {0};
    if (!tw_service_enter_answer(self->stage, author_of(self, &transfer->call), open->record.entity, &transfer->answer,
                                 &transfer->received, &problem)) {
        warn(self, &transfer->call, "has an answer that the world cannot take yet", problem.message);
        return false;
    }
    transfer->answer =
        *(const tw_service_answer *)tw_entity_get(world_of(self), open->record.entity, &tw_service_answer_type);
    return true;
}

static void warn_of_retries(tw_dispatcher *self, tw_open_call *open) {
    if (open->warned || !open->transfer.call.durable) return;
    tw_service_answer last = tw_transport_peek(self->transport, &open->transfer);
    open->warned = last.outcome != TW_SERVICE_OK;
    if (open->warned) warn(self, &open->transfer.call, "stays in the outbox", last.message);
}

static void end_calls(tw_dispatcher *self) {
    for (tw_transfer *transfer; self->transport && (transfer = tw_transport_receive(self->transport));)
        ((tw_open_call *)transfer)->record.state = TW_DISPATCH_RETURNED;
    int64_t deadline = tw_monotonic_ns() + ENTERING_TIME;
    bool has_time = true;
    for (tw_open_call **link = &self->open, *open; (open = *link);) {
        if (!open->is_void && !tw_service_find_open_call(world_of(self), open->record.entity)) make_void(self, open);
        bool ends = open->is_void && open->record.state != TW_DISPATCH_SENT;
        if (!open->is_void && open->record.state == TW_DISPATCH_SENT) warn_of_retries(self, open);
        if (!open->is_void && open->record.state == TW_DISPATCH_RETURNED && has_time) {
            ends = enter_answer(self, open);
            has_time = ends && tw_monotonic_ns() < deadline;
            if (ends && !has_time) wake(self);
        }
        if (ends) close_call(self, link);
        else link = &open->next;
    }
}

/* ---- The stage's hooks ---- */

static void log_outbox(const tw_dispatcher *self, uint32_t count) {
    tw_logger_write(tw_stage_logger(self->stage), self->flush ? TW_VERBOSITY_WARN : TW_VERBOSITY_ERROR,
                    "%u durable call%s not been taken, and %s", count, count == 1 ? " has" : "s have",
                    self->flush ? "the world file keeps the outbox for the next start"
                                : "without a world file (--data) the outbox is lost");
}

static void end_match(tw_dispatcher *self) {
    bool is_kept = self->flush && !self->is_last_start && tw_monotonic_ns() - self->match_ended > END_PATIENCE;
    for (const tw_open_call *open = self->open; open; open = open->next)
        if (open->record.state == TW_DISPATCH_UNSAVED || open->record.state == TW_DISPATCH_SAVING) is_kept = false;
    if (is_kept || !search_world(self).outbox) tw_stage_quit(self->stage);
    else if (!tw_stage_is_paused(self->stage)) tw_stage_pause(self->stage, 0);
}

static void advance_calls(tw_dispatcher *self) {
    find_new_calls(self);
    if (self->open) end_calls(self);
    if (self->open) save_outbox(self);
}

static void on_turn(void *context, tw_stage *stage) {
    tw_dispatcher *self = context;
    /* A world that stands before its crash must run into it just as it did, if it is ever to go on. */
    bool holds_for_crash = tw_stage_crash(stage) && tw_stage_is_paused(stage);
    if (!self->is_last_start && (holds_for_crash || tw_world_inspect(world_of(self)).place)) return;
    advance_calls(self);
    if (self->match_ended) end_match(self);
}

static bool is_same_call(const tw_dispatcher *self, const tw_open_call *open) {
    tw_world *world = world_of(self);
    const tw_transfer *transfer = &open->transfer;
    const tw_service_call *call =
        tw_declared_services_of(world)->count ? tw_service_find_open_call(world, open->record.entity) : NULL;
    if (!call || strncmp(call->key, transfer->call.key, sizeof call->key) != 0 ||
        strncmp(call->service, transfer->call.service, sizeof call->service) != 0 ||
        strncmp(call->method, transfer->call.method, sizeof call->method) != 0 ||
        strncmp(call->path, transfer->call.path, sizeof call->path) != 0)
        return false;
    tw_component_data body = tw_component_data_of_entity(world, open->record.entity, &tw_service_body_type);
    return body.count == transfer->body.size &&
           (!body.count || memcmp(body.bytes, transfer->body.data, body.count) == 0);
}

/* A call that the new world has too goes on, so that a reload sends nothing twice. */
static void on_swap(void *context, tw_stage *stage) {
    (void)stage;
    tw_dispatcher *self = context;
    self->searched_revision = 0;
    self->match_ended = 0;
    for (tw_open_call *open = self->open; open; open = open->next) {
        if (!is_same_call(self, open)) make_void(self, open);
        if (open->record.state == TW_DISPATCH_SAVING) open->record.state = TW_DISPATCH_UNSAVED;
    }
}

/* ---- Its life ---- */

static void compare_with_game(tw_dispatcher *self) {
    const tw_logger *logger = tw_stage_logger(self->stage);
    const tw_declared_services *declared = tw_declared_services_of(world_of(self));
    for (size_t i = 0; i < self->endpoints.count; i++) {
        const char *name = self->endpoints.items[i].name;
        if (tw_declared_services_find(declared, name) == declared->count)
            tw_logger_write(logger, TW_VERBOSITY_WARN, "the game declares no service '%s'", name);
    }
    for (uint32_t i = 0; i < declared->count; i++) {
        if (!tw_endpoints_find(&self->endpoints, declared->names[i]))
            tw_logger_write(logger, TW_VERBOSITY_INFO, "without --service %s=URL, the game's calls to it fail",
                            declared->names[i]);
    }
    uint32_t strays = search_world(self).strays;
    if (strays)
        tw_logger_write(logger, TW_VERBOSITY_WARN, "%u of the outbox's calls wait for a service that is not given",
                        strays);
}

tw_dispatcher *tw_dispatcher_create(const tw_dispatcher_desc *desc, tw_problem *problem) {
    tw_dispatcher *self = malloc(sizeof *self);
    if (!self) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    *self = (tw_dispatcher){.stage = desc->stage,
                            .flush = desc->flush,
                            .context = desc->context,
                            .is_last_start = desc->is_last_start,
                            .open_end = &self->open};
    bool good = tw_endpoints_read(&self->endpoints, &desc->services, problem);
    if (good && self->endpoints.count)
        good = (self->transport = tw_transport_start(&self->endpoints, wake, self, problem)) != NULL;
    if (!good) {
        tw_dispatcher_destroy(self);
        return NULL;
    }
    compare_with_game(self);
    tw_stage_attach(self->stage, TW_HOOKS_SERVICES,
                    &(tw_stage_hooks){.context = self, .on_turn = on_turn, .on_swap = on_swap});
    if (self->transport) tw_rpc_add_metrics(desc->rpc, tw_dispatcher_write_metrics, self);
    return self;
}

bool tw_dispatcher_delays_end(tw_dispatcher *dispatcher) {
    if (!dispatcher || !search_world(dispatcher).outbox) return false;
    if (!dispatcher->match_ended) dispatcher->match_ended = tw_monotonic_ns();
    tw_logger_write(tw_stage_logger(dispatcher->stage), TW_VERBOSITY_INFO, "the match waits for its outbox");
    return true;
}

bool tw_dispatcher_has_outbox(tw_dispatcher *dispatcher) {
    if (!dispatcher) return false;
    search state = search_world(dispatcher);
    return state.outbox || state.strays;
}

bool tw_dispatcher_stop(tw_dispatcher *dispatcher) {
    if (!dispatcher) return true;
    int64_t deadline = tw_monotonic_ns() + (dispatcher->flush ? 0 : STOP_PATIENCE);
    uint32_t left;
    while ((left = search_world(dispatcher).outbox) && tw_monotonic_ns() < deadline) {
        advance_calls(dispatcher); /* Also within a tick or before a crash, as this world will never go on. */
        nanosleep(&(struct timespec){.tv_nsec = TW_MILLISECOND}, NULL);
    }
    if (left) log_outbox(dispatcher, left);
    tw_stage_detach(dispatcher->stage, TW_HOOKS_SERVICES);
    tw_transport_stop(dispatcher->transport);
    dispatcher->transport = NULL;
    return !left || dispatcher->flush;
}

void tw_dispatcher_destroy(tw_dispatcher *dispatcher) {
    if (!dispatcher) return;
    assert(!dispatcher->transport);
    for (tw_open_call *open; (open = dispatcher->open);) {
        dispatcher->open = open->next;
        free_call(open);
    }
    tw_endpoints_free(&dispatcher->endpoints);
    free(dispatcher->by_index);
    free(dispatcher->ended);
    free(dispatcher);
}
