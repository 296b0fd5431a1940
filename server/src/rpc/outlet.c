/* A stream's two ends: its owner posts deliveries from a world's thread, and the network thread sends them. The
 * session, the opening call and the owner each hold a reference. The owner's last delivery gives up its own, so that
 * the outlet outlives all of its deliveries. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "rpc/state.h"

#define DEFAULT_HZ 10

typedef struct data_delivery {
    tw_delivery delivery;
    tw_outlet *outlet;
    tw_document *document;
    tw_value *data;
    size_t size;
    tw_outlet_moment moment;
    unsigned flags;
} data_delivery;

/* ---- The network thread's end ---- */

tw_outlet *tw_outlet_open(tw_call *call) {
    tw_session *session = call->session;
    uint64_t count = 0;
    for (const tw_outlet *open = session->outlets; open; open = open->next) count++;
    tw_outlet *outlet = count < session->rpc->limits.streams ? calloc(1, sizeof *outlet) : NULL;
    if (!outlet) {
        tw_call_fail(call, TW_FAULT_LIMIT, "this client has reached its limit of %" PRIu64 " streams", count);
        return NULL;
    }
    tw_session_retain(session);
    outlet->session = session;
    outlet->id = ++session->last_stream;
    outlet->hz = tw_value_get_f64(call->params, "hz", DEFAULT_HZ);
    outlet->encoding = call->request->encoding;
    outlet->references = 2;
    outlet->next = session->outlets;
    session->outlets = outlet;
    return outlet;
}

void tw_outlet_release(tw_outlet *outlet) {
    if (--outlet->references) return;
    tw_session_release(outlet->session);
    free(outlet);
}

void tw_outlet_wake_owner(tw_outlet *outlet) {
    pthread_mutex_lock(&outlet->session->rpc->mutex);
    if (outlet->inbox) tw_inbox_wake(outlet->inbox);
    pthread_mutex_unlock(&outlet->session->rpc->mutex);
}

void tw_outlet_announce(tw_outlet *outlet) {
    outlet->announced = true;
    tw_outlet_wake_owner(outlet);
}

void tw_outlet_close(tw_outlet *outlet) {
    if (atomic_exchange(&outlet->closed, true)) return;
    tw_outlet **link = &outlet->session->outlets;
    while (*link != outlet) link = &(*link)->next;
    *link = outlet->next;
    tw_outlet_wake_owner(outlet);
    tw_outlet_release(outlet);
}

static void close_with_reason(tw_outlet *outlet, const char *reason) {
    if (outlet->closed) return;
    tw_document *document = tw_document_create(0);
    tw_value *params = tw_value_map(document);
    tw_value_put_uint(params, "stream", outlet->id);
    tw_value_put_string(params, "reason", reason);
    if (!tw_document_failed(document)) tw_session_notify(outlet->session, "stream.end", params, outlet->encoding);
    tw_document_destroy(document);
    tw_outlet_close(outlet);
}

/* Returns NULL, or why it was not sent. */
static const char *send_data(const data_delivery *delivery) {
    tw_outlet *outlet = delivery->outlet;
    tw_value *params = tw_value_map(delivery->document);
    tw_value_put_uint(params, "stream", outlet->id);
    tw_value_put_uint(params, "seq", outlet->seq++);
    tw_value_put_uint(params, "tick", delivery->moment.tick);
    tw_value_put_bool(params, "reset", delivery->flags & TW_OUTLET_RESET);
    tw_value_put_bool(params, "more", delivery->flags & TW_OUTLET_MORE);
    bool same = delivery->flags & TW_OUTLET_SAME;
    if (delivery->flags & TW_OUTLET_DATED) {
        tw_value_put_uint(params, "epoch", delivery->moment.epoch);
        tw_value_put_uint(params, "version", delivery->moment.version);
        tw_value_put_uint(params, "edits", delivery->moment.edits);
        tw_value_put_bool(params, "same", same);
    }
    tw_value_put(params, "data", same ? tw_value_null(delivery->document) : delivery->data);
    if (tw_document_failed(delivery->document)) return "the server ran out of memory";
    return tw_session_notify(outlet->session, "stream.data", params, outlet->encoding);
}

static void deliver_data(tw_delivery *posted) {
    data_delivery delivery = *(data_delivery *)posted;
    tw_outlet *outlet = delivery.outlet;
    free(posted);
    const char *failure = outlet->closed ? NULL : send_data(&delivery);
    if (failure) close_with_reason(outlet, failure);
    if (outlet->session->rpc->relay_end) outlet->announced = false; /* Until the relay says again that it is ready. */
    tw_document_destroy(delivery.document);
    outlet->session->posted -= delivery.size;
    tw_session_settle(outlet->session);
}

static void deliver_end(tw_delivery *delivery) {
    tw_outlet *outlet = (tw_outlet *)delivery;
    close_with_reason(outlet, outlet->broken ? "the server ran out of memory" : outlet->reason);
    tw_outlet_release(outlet);
}

/* ---- The owner's end ---- */

static void set_inbox(tw_outlet *outlet, tw_inbox *inbox) {
    pthread_mutex_lock(&outlet->session->rpc->mutex);
    outlet->inbox = inbox;
    pthread_mutex_unlock(&outlet->session->rpc->mutex);
}

void tw_outlet_hand_over(tw_outlet *outlet, const tw_topic *topic, tw_call *call) {
    outlet->references++;
    set_inbox(outlet, call->request->inbox);
    topic->open(call, outlet);
    if (call->problem.fault) tw_outlet_take_back(outlet);
}

void tw_outlet_take_back(tw_outlet *outlet) {
    set_inbox(outlet, NULL);
    tw_outlet_release(outlet);
}

double tw_outlet_hz(const tw_outlet *outlet) { return outlet->hz; }

bool tw_outlet_closed(const tw_outlet *outlet) { return outlet->closed || outlet->broken; }

bool tw_outlet_ready(tw_outlet *outlet) {
    if (!outlet->announced || tw_outlet_closed(outlet)) return false;
    if (tw_session_has_room(outlet->session)) return true;
    /* Looking again after asking closes the gap in which the network thread could drain the client unseen. */
    outlet->wants_wake = true;
    return tw_session_has_room(outlet->session);
}

void tw_outlet_keep(tw_outlet *outlet, size_t bytes, tw_call *call) {
    uint64_t limit = outlet->session->rpc->limits.stream_bytes;
    outlet->session->kept += bytes - outlet->kept;
    if (bytes > outlet->kept && outlet->session->kept > limit)
        tw_call_fail(call, TW_FAULT_LIMIT, "this client is over the stream memory limit of %" PRIu64 " bytes", limit);
    tw_memory_keep(outlet->session, &outlet->kept, bytes, &call->problem);
}

void tw_outlet_send(tw_outlet *outlet, tw_document *document, tw_value *data, tw_outlet_moment moment, unsigned flags) {
    data_delivery *delivery =
        tw_outlet_closed(outlet) || tw_document_failed(document) ? NULL : malloc(sizeof *delivery);
    if (!delivery) {
        outlet->broken = true;
        tw_document_destroy(document);
        return;
    }
    *delivery =
        (data_delivery){{.deliver = deliver_data}, outlet, document, data, tw_document_size(document), moment, flags};
    outlet->session->posted += delivery->size;
    tw_rpc_post(outlet->session->rpc, &delivery->delivery);
}

void tw_outlet_end(tw_outlet *outlet, const char *reason) {
    set_inbox(outlet, NULL);
    outlet->session->kept -= outlet->kept;
    tw_memory_count(outlet->session->rpc, outlet->kept, 0);
    snprintf(outlet->reason, sizeof outlet->reason, "%s", reason ? reason : "the stream has ended");
    outlet->end.deliver = deliver_end;
    tw_rpc_post(outlet->session->rpc, &outlet->end);
}
