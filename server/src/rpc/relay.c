/* The server's side of a relay. Its thread turns requests, cancellations and its clients' readiness into *orders* for
 * the relay end; whoever receives from the channel turns the answers into results and stream messages. */
#include "rpc/relay.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "rpc/state.h"

#define CANCEL_POLL_PERIOD (50 * TW_MILLISECOND)
/* With this many requests unanswered, the rest wait in the inbox, which holds their clients back. */
enum { MAX_UNANSWERED = 512 };
enum { TREE_BYTES_PER_BYTE = 8 }; /* About what MessagePack takes once it is decoded. */

/* Its place in its exchange is its id over there. */
typedef struct relayed_call {
    tw_call *call;     /* Held; NULL once it is answered or taken. */
    tw_outlet *outlet; /* Of a stream.open, until the stream ends. */
    uint64_t stream;   /* Its number over there, once it is open. */
    bool cancelled, awaits_readiness;
} relayed_call;

typedef struct exchange {
    struct exchange *next;
    uint64_t id;
    tw_session *session; /* Retained. */
    bool answered;
    relayed_call *calls;
    size_t count, capacity;
} exchange;

struct tw_relay {
    tw_channel *channel;
    tw_inbox *inbox;
    pthread_t thread;
    atomic_bool stopping, was_controlled;

    pthread_mutex_t mutex; /* For the rest. It is never held while sending. */
    exchange *exchanges;
    exchange *gathered; /* The request that the inbox is running. */
    uint64_t last_id;
    tw_problem failure;
    tw_document *failure_document;
    const tw_value *failure_data;
};

static void release_call(relayed_call *relayed) {
    if (relayed->outlet && relayed->call->problem.fault) {
        tw_outlet_take_back(relayed->outlet);
        relayed->outlet = NULL;
    }
    tw_call_release(relayed->call);
    relayed->call = NULL;
}

static void end_stream(relayed_call *relayed, const char *reason) {
    tw_outlet_end(relayed->outlet, reason);
    relayed->outlet = NULL;
}

static void remove_exchange(exchange **link) {
    exchange *removed = *link;
    *link = removed->next;
    tw_session_release(removed->session);
    free(removed->calls);
    free(removed);
}

/* ---- The relay's thread ---- */

static void leave_outlet_open(tw_call *call, tw_outlet *outlet) { (void)call, (void)outlet; }

static void gather_call(tw_call *call) {
    static const tw_topic relayed_topic = {.open = leave_outlet_open};
    tw_relay *self = call->target;
    if (self->failure.fault) {
        tw_call_fail_with(call, &self->failure, self->failure_data);
        return;
    }
    if (!self->gathered) self->gathered = calloc(1, sizeof *self->gathered);
    exchange *gathered = self->gathered;
    if (!gathered || !TW_GROW(gathered->calls, gathered->capacity, gathered->count + 1)) {
        tw_problem_fail_memory(&call->problem);
        return;
    }
    tw_outlet *outlet = ((tw_request_call *)call)->outlet;
    if (outlet) tw_outlet_hand_over(outlet, &relayed_topic, call);
    if (call->method->flags & (TW_METHOD_CONTROLS | TW_METHOD_EDITS)) self->was_controlled = true;
    tw_call_hold(call);
    gathered->calls[gathered->count++] = (relayed_call){.call = call, .outlet = outlet};
}

static tw_value *add_order(tw_value *orders, const char *name, const exchange *about) {
    tw_value *order = tw_value_push_map(orders);
    tw_value_put_string(order, "order", name);
    tw_value_put_uint(order, "exchange", about->id);
    return order;
}

static tw_value *encode_call(tw_document *document, const tw_call *call, size_t id) {
    tw_value *request = tw_value_map(document);
    tw_value_put_string(request, "jsonrpc", "2.0");
    tw_value_put_uint(request, "id", id);
    tw_value_put_string(request, "method", call->method->name);
    tw_value_put(request, "params", tw_value_copy(document, call->params));
    return request;
}

/* False if no request was waiting. */
static bool order_next_request(tw_relay *self, tw_value *orders) {
    if (!tw_inbox_run(self->inbox, 0)) return false;
    exchange *added = self->gathered;
    self->gathered = NULL;
    if (!added || !added->count) {
        free(added);
        return true;
    }
    added->id = ++self->last_id;
    added->next = self->exchanges;
    self->exchanges = added;

    const tw_call *first = added->calls->call;
    added->session = first->session;
    tw_session_retain(added->session);
    tw_document *document = tw_document_create(0);
    tw_value *batch = tw_value_array(document);
    for (size_t i = 0; i < added->count; i++) tw_value_push(batch, encode_call(document, added->calls[i].call, i));
    tw_bytes request = {0};
    tw_codec_encode(first->request->batch ? batch : tw_value_at(batch, 0), TW_ENCODING_MSGPACK, &request);
    tw_value *order = add_order(orders, "request", added);
    tw_value_put_uint(order, "client", tw_session_id(first->session));
    tw_value_put(order, "request", tw_value_binary(tw_value_document(order), request.data, request.size));
    tw_bytes_free(&request);
    tw_document_destroy(document);
    return true;
}

/* Returns whether the call or its stream is still open. */
static bool order_for_call(exchange *about, size_t id, tw_value *orders) {
    relayed_call *relayed = &about->calls[id];
    if (relayed->call) {
        if (relayed->cancelled || !tw_call_cancelled(relayed->call)) return true;
        relayed->cancelled = true;
        tw_value_put_uint(add_order(orders, "cancel", about), "id", id);
    } else if (relayed->outlet && tw_outlet_closed(relayed->outlet)) {
        end_stream(relayed, "closed");
        tw_value_put_uint(add_order(orders, "close", about), "stream", relayed->stream);
    } else if (relayed->outlet && relayed->awaits_readiness && tw_outlet_ready(relayed->outlet)) {
        relayed->awaits_readiness = false;
        tw_value_put_uint(add_order(orders, "ready", about), "stream", relayed->stream);
    }
    return relayed->call || relayed->outlet;
}

/* Returns how many exchanges are unanswered. */
static size_t order_for_exchanges(tw_relay *self, tw_value *orders) {
    size_t unanswered = 0;
    for (exchange **link = &self->exchanges; *link;) {
        exchange *each = *link;
        bool is_open = !each->answered;
        for (size_t id = 0; id < each->count; id++) is_open |= order_for_call(each, id, orders);
        unanswered += !each->answered;
        if (is_open) {
            link = &each->next;
        } else {
            add_order(orders, "end", each);
            remove_exchange(link);
        }
    }
    return unanswered;
}

static void *run(void *context) {
    tw_relay *self = context;
    while (!self->stopping) {
        tw_message message = tw_message_create("orders");
        tw_value *orders = tw_value_put_array(message.value, "orders");
        pthread_mutex_lock(&self->mutex);
        size_t unanswered = order_for_exchanges(self, orders);
        bool is_full = unanswered >= MAX_UNANSWERED;
        bool took_request = !is_full && order_next_request(self, orders);
        pthread_mutex_unlock(&self->mutex);

        if (tw_value_count(orders) || tw_document_failed(message.document)) tw_channel_send(self->channel, &message);
        tw_message_free(&message);
        if (is_full) nanosleep(&(struct timespec){.tv_nsec = TW_MILLISECOND}, NULL);
        else if (!took_request)
            tw_inbox_wait(self->inbox, unanswered ? tw_monotonic_ns() + CANCEL_POLL_PERIOD : TW_NEVER);
    }
    return NULL;
}

/* ---- What comes back ---- */

static exchange *find_exchange(const tw_relay *self, const tw_message *message) {
    uint64_t id = tw_value_get_uint(message->value, "exchange", 0);
    exchange *found = self->exchanges;
    while (found && found->id != id) found = found->next;
    return found;
}

/* The unanswered call whose id the map has, or NULL. */
static relayed_call *find_call(const exchange *about, const tw_value *map) {
    uint64_t id = tw_value_get_uint(map, "id", UINT64_MAX);
    return about && id < about->count && about->calls[id].call ? &about->calls[id] : NULL;
}

static relayed_call *find_stream(const exchange *about, const tw_value *map) {
    for (relayed_call *each = about->calls; each < about->calls + about->count; each++) {
        if (each->outlet && !each->call && each->stream == tw_value_get_uint(map, "stream", UINT64_MAX)) return each;
    }
    return NULL;
}

static void copy_error(tw_call *call, const tw_value *error) {
    const tw_value *data = tw_value_get(error, "data");
    tw_fault fault = TW_FAULT_INVALID;
    while (fault < TW_FAULT_INTERNAL && strcmp(tw_fault_name(fault), tw_value_get_text(data, "kind", "")) != 0) fault++;
    tw_problem problem = {0};
    tw_problem_fail(&problem, fault, "%s", tw_value_get_text(error, "message", "the copy gave no answer"));
    tw_call_fail_with(call, &problem, data);
}

static void answer_call(relayed_call *relayed, const tw_value *response) {
    tw_call *call = relayed->call;
    const tw_value *result = tw_value_get(response, "result");
    if (!result) {
        copy_error(call, tw_value_get(response, "error"));
    } else if (relayed->outlet) {
        tw_value_put_uint(call->result, "stream", relayed->outlet->id);
        relayed->stream = tw_value_get_uint(result, "stream", 0);
        relayed->awaits_readiness = true;
    } else {
        call->result = tw_value_copy(call->document, result);
        if (!call->request->edits) tw_call_keep(call);
    }
    release_call(relayed);
}

/* A response without an id is about the request as a whole. */
static void take_reply(exchange *about, const tw_value *reply) {
    bool is_batch = tw_value_kind_of(reply) == TW_VALUE_ARRAY;
    for (size_t i = 0; is_batch && i < tw_value_count(reply); i++) {
        relayed_call *relayed = find_call(about, tw_value_at(reply, i));
        if (relayed) answer_call(relayed, tw_value_at(reply, i));
    }
    for (size_t i = 0; i < about->count; i++) {
        if (about->calls[i].call) answer_call(&about->calls[i], reply);
    }
    about->answered = true;
}

static void pass_on_data(relayed_call *relayed, const tw_value *params) {
    tw_outlet_moment moment = {tw_value_get_uint(params, "epoch", 0), tw_value_get_uint(params, "tick", 0),
                               tw_value_get_uint(params, "version", 0), tw_value_get_uint(params, "edits", 0)};
    unsigned flags = 0;
    if (tw_value_get_bool(params, "reset", false)) flags |= TW_OUTLET_RESET;
    if (tw_value_get_bool(params, "more", false)) flags |= TW_OUTLET_MORE;
    if (tw_value_get(params, "epoch")) flags |= TW_OUTLET_DATED;
    if (tw_value_get_bool(params, "same", false)) flags |= TW_OUTLET_SAME;
    tw_outlet_send(relayed->outlet, tw_value_document(params), (tw_value *)tw_value_get(params, "data"), moment, flags);
    relayed->awaits_readiness = true;
}

static void take_body(exchange *about, const tw_value *encoded) {
    tw_document *document = tw_document_create(tw_rpc_tree_limit(about->session->rpc));
    const tw_value *body =
        tw_codec_decode(document, TW_ENCODING_MSGPACK, tw_value_bytes(encoded), tw_value_count(encoded), 0, NULL);
    const char *method = tw_value_get_text(body, "method", NULL);
    const tw_value *params = tw_value_get(body, "params");
    relayed_call *call = find_call(about, params), *stream = find_stream(about, params);
    if (!method) {
        take_reply(about, body);
    } else if (call) {
        tw_call_progress(call->call, tw_value_get_uint(params, "done", 0), tw_value_get_uint(params, "total", 0));
    } else if (stream && strcmp(method, "stream.data") == 0) {
        pass_on_data(stream, params);
        return;
    } else if (stream) {
        end_stream(stream, tw_value_get_text(params, "reason", NULL));
    }
    tw_document_destroy(document);
}

/* While it is decoded, a message counts against the memory for all clients. A read that does not fit is refused. */
static void take_body_if_it_fits(exchange *about, const tw_value *encoded) {
    tw_problem problem = {0};
    size_t counted = 0;
    bool fits = tw_memory_keep(about->session, &counted, TREE_BYTES_PER_BYTE * tw_value_count(encoded), &problem);
    bool is_read = about->calls->call && !about->calls->call->request->edits;
    for (size_t i = 0; !fits && is_read && i < about->count; i++) {
        if (about->calls[i].call) about->calls[i].call->problem = problem;
    }
    if (!fits && is_read) take_reply(about, NULL);
    else take_body(about, encoded);
    tw_memory_count(about->session->rpc, counted, 0);
}

bool tw_relay_receive(tw_relay *relay, const tw_message *message) {
    if (!tw_message_is(message, "rpc")) return false;
    const tw_value *encoded = tw_value_get(message->value, "body");
    pthread_mutex_lock(&relay->mutex);
    exchange *about = find_exchange(relay, message);
    if (about && tw_value_bytes(encoded)) take_body_if_it_fits(about, encoded);
    pthread_mutex_unlock(&relay->mutex);
    tw_inbox_wake(relay->inbox);
    return true;
}

tw_call *tw_relay_take_call(tw_relay *relay, const tw_message *message) {
    pthread_mutex_lock(&relay->mutex);
    relayed_call *relayed = find_call(find_exchange(relay, message), message->value);
    tw_call *call = relayed && !relayed->outlet ? relayed->call : NULL;
    if (call) relayed->call = NULL;
    pthread_mutex_unlock(&relay->mutex);
    return call;
}

void tw_relay_fail(tw_relay *relay, const tw_problem *problem, const tw_value *data) {
    pthread_mutex_lock(&relay->mutex);
    relay->failure = *problem;
    relay->failure_data = tw_value_copy(relay->failure_document, data);
    while (relay->exchanges) {
        exchange *failed = relay->exchanges;
        for (relayed_call *each = failed->calls; each < failed->calls + failed->count; each++) {
            if (each->call) tw_call_fail_with(each->call, problem, data);
            if (each->call) release_call(each);
            if (each->outlet) end_stream(each, problem->message);
        }
        remove_exchange(&relay->exchanges);
    }
    pthread_mutex_unlock(&relay->mutex);
}

/* ---- Its life ---- */

static void free_relay(tw_relay *self) {
    tw_inbox_destroy(self->inbox);
    tw_document_destroy(self->failure_document);
    pthread_mutex_destroy(&self->mutex);
    free(self);
}

tw_relay *tw_relay_start(tw_channel *channel) {
    tw_relay *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->channel = channel;
    self->inbox = tw_inbox_create(self, gather_call);
    self->failure_document = tw_document_create(0);
    pthread_mutex_init(&self->mutex, NULL);
    if (self->inbox && pthread_create(&self->thread, NULL, run, self) == 0) return self;
    free_relay(self);
    return NULL;
}

void tw_relay_destroy(tw_relay *relay) {
    if (!relay) return;
    relay->stopping = true;
    tw_inbox_wake(relay->inbox);
    pthread_join(relay->thread, NULL);
    tw_relay_fail(relay, &(tw_problem){.fault = TW_FAULT_CONFLICT, .message = "the world was closed"}, NULL);
    free_relay(relay);
}

tw_inbox *tw_relay_inbox(const tw_relay *relay) { return relay->inbox; }

bool tw_relay_was_controlled(const tw_relay *relay) { return relay->was_controlled; }
