/* The relay end. Its thread does what a port's network thread would, with a session for each exchange. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "rpc/relay.h"
#include "rpc/state.h"

struct tw_relay_end {
    tw_rpc *rpc;
    tw_channel *channel;
    int wake_up; /* An eventfd. */
};

void tw_relay_end_wake(tw_relay_end *end) { eventfd_write(end->wake_up, 1); }

static tw_outlet *find_outlet(const tw_session *session, const tw_value *map) {
    tw_outlet *outlet = session->outlets;
    while (outlet && outlet->id != tw_value_get_uint(map, "stream", 0)) outlet = outlet->next;
    return outlet;
}

void tw_relay_end_write(tw_relay_end *end, const tw_session *session, const tw_bytes *body) {
    tw_message message = tw_message_create("rpc");
    tw_value_put_uint(message.value, "exchange", session->exchange);
    tw_value_put(message.value, "body", tw_value_binary(message.document, body->data, body->size));
    tw_channel_send(end->channel, &message);
}

void tw_relay_end_hand_back(tw_call *call, tw_message *message) {
    tw_value_put_uint(message->value, "exchange", call->session->exchange);
    tw_value_put(message->value, "id", tw_value_copy(message->document, ((tw_request_call *)call)->id));
    tw_channel_send(call->session->rpc->relay_end->channel, message);
}

static void begin_exchange(tw_relay_end *self, const tw_value *order) {
    tw_session *session = tw_session_open(self->rpc, NULL, true, NULL);
    if (!session) _exit(EXIT_FAILURE);
    session->id = (uint32_t)tw_value_get_uint(order, "client", 0);
    session->exchange = tw_value_get_uint(order, "exchange", 0);
    const tw_value *request = tw_value_get(order, "request");
    tw_request_receive(session, tw_value_bytes(request), tw_value_count(request), TW_ENCODING_MSGPACK);
}

static void obey(tw_relay_end *self, const tw_value *order) {
    const char *name = tw_value_get_text(order, "order", "");
    if (strcmp(name, "request") == 0) {
        begin_exchange(self, order);
        return;
    }
    tw_session *session = self->rpc->sessions;
    while (session && session->exchange != tw_value_get_uint(order, "exchange", 0)) session = session->next;
    if (!session) return;
    tw_outlet *outlet = find_outlet(session, order);
    if (strcmp(name, "end") == 0) tw_session_close(session);
    else if (strcmp(name, "cancel") == 0 && session->requests)
        session->requests->calls[tw_value_get_uint(order, "id", 0)].cancelled = true;
    else if (strcmp(name, "ready") == 0 && outlet) tw_outlet_announce(outlet);
    else if (strcmp(name, "close") == 0 && outlet) tw_outlet_close(outlet);
}

static void *run(void *context) {
    tw_relay_end *self = context;
    for (;;) {
        enum { ORDERS, WAKE_UP, COUNT };
        struct pollfd files[COUNT] = {{self->channel->socket, POLLIN}, {self->wake_up, POLLIN}};
        poll(files, COUNT, -1);
        if (files[WAKE_UP].revents) eventfd_read(self->wake_up, &(eventfd_t){0});
        tw_rpc_deliver(self->rpc);
        if (!files[ORDERS].revents) continue;

        tw_message message;
        if (!tw_channel_receive(self->channel, &message)) _exit(EXIT_FAILURE);
        const tw_value *orders = tw_value_get(message.value, "orders");
        for (size_t i = 0; i < tw_value_count(orders); i++) obey(self, tw_value_at(orders, i));
        tw_message_free(&message);
    }
}

bool tw_relay_end_start(const tw_rpc_desc *desc, uint64_t world, tw_channel *channel, tw_problem *problem) {
    tw_relay_end *self = malloc(sizeof *self);
    if (!self) return tw_problem_fail_memory(problem);
    *self = (tw_relay_end){
        .rpc = tw_rpc_create_portless(desc, problem), .channel = channel, .wake_up = eventfd(0, EFD_CLOEXEC)};
    if (self->rpc) self->rpc->relay_end = self;
    pthread_t thread;
    if (self->rpc && self->wake_up >= 0 && tw_rpc_route(self->rpc, world, desc->inbox) &&
        pthread_create(&thread, NULL, run, self) == 0)
        return true;
    free(self);
    return tw_problem_fail_memory(problem);
}
