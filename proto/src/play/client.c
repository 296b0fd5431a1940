/* The player's client: a peer on a socket, which is opened again whenever it is lost. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "client/socket.h"
#include "play/peer.h"
#include "released.h"

enum { MAX_MESSAGE = 64 << 20, CONNECT_SECONDS = 10 };
#define FIRST_DELAY 0.1
#define LONGEST_DELAY 5.0
#define LONGEST_WAIT 0.05 /* Between looks at the timers. */

struct tw_play_client {
    tw_peer peer;
    tw_link link;
    tw_socket_loop *loop;
    tw_play_client *next; /* In the ring of those that share the loop. */
    tw_socket *socket;    /* NULL while it waits to try again, and once it is closed. */
    bool greeted;
    double connect_at; /* When the socket was opened, or is to be. */
    double delay;
};

static double read_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void flush(tw_play_client *client) {
    tw_bytes *outgoing = &client->peer.outgoing;
    if (!client->greeted || outgoing->failed) return;
    for (size_t at = 0; at < outgoing->size && tw_socket_is_open(client->socket);) {
        uint32_t size;
        memcpy(&size, outgoing->data + at, sizeof size);
        tw_socket_send(client->socket, outgoing->data + at + sizeof size, size, true);
        at += sizeof size + size;
    }
    outgoing->size = 0;
}

static void on_message(void *context, const uint8_t *data, size_t size, bool binary) {
    (void)binary;
    tw_play_client *client = context;
    if (*client->peer.reason) return;
    if (!tw_peer_receive(&client->peer, data, size, read_clock())) tw_socket_fail(client->socket, "closed");
}

static tw_socket_desc describe_socket(tw_play_client *client, const char *ca_file) {
    return (tw_socket_desc){&client->link, TW_PLAY_SUBPROTOCOL,
                            ca_file,       MAX_MESSAGE,
                            on_message,    client,
                            client->loop,  .direct = client->peer.replica.only_counts};
}

static void hang_up(tw_play_client *client, const char *message, double now) {
    tw_socket *socket = client->socket;
    const char *reason = client->greeted ? "lost" : "unreachable";
    bool played = client->peer.frames > TW_PLAY_PING_FRAMES;
    client->socket = NULL;
    client->greeted = false;
    tw_peer_close(&client->peer, reason, message);
    tw_socket_close(socket);

    /* The clock's lowest digits spread out the players of a server that has gone down. */
    client->delay = played ? FIRST_DELAY : fmin(fmax(2 * client->delay, FIRST_DELAY), LONGEST_DELAY);
    client->connect_at = now + client->delay * (0.5 + fmod(read_clock() * 1e6, 1) / 2);
    client->peer.frames = 0;
}

static void advance(tw_play_client *client, double now) {
    if (client->peer.status.state == TW_PLAY_CLOSED) return;
    if (client->peer.leaving && !client->greeted) {
        hang_up(client, "the player left before a connection was made", now);
        return;
    }
    if (!client->socket) {
        if (now < client->connect_at) return;
        tw_socket_desc desc = describe_socket(client, NULL);
        client->socket = tw_socket_open(&desc);
        client->connect_at = now;
    }
    if (client->socket && !client->greeted && tw_socket_is_open(client->socket)) {
        client->greeted = true;
        tw_peer_open(&client->peer, now);
    }
    const char *failure = client->socket ? tw_socket_failure(client->socket) : "out of memory";
    bool alive = client->greeted ? tw_peer_advance(&client->peer, now) : now - client->connect_at < CONNECT_SECONDS;
    if (failure || !alive) hang_up(client, failure ? failure : "the server does not answer", now);
    else flush(client);
}

static void advance_all(tw_play_client *first) {
    double now = read_clock();
    tw_play_client *client = first;
    do advance(client, now);
    while ((client = client->next) != first);
}

void tw_play_client_poll(tw_play_client *client, double seconds) {
    advance_all(client);
    tw_socket_loop_wait(client->loop, tw_socket_deadline((int)ceil(1000 * fmin(fmax(seconds, 0), LONGEST_WAIT))));
    advance_all(client);
}

static const char *start(tw_play_client *client, const tw_play_client_desc *desc) {
    tw_peer_init(&client->peer, &desc->handlers, desc->context);
    client->peer.types = desc->types;
    client->peer.replica.only_counts = desc->no_replica;
    if (!TW_RESERVED_IS_ZERO(desc) || !TW_RESERVED_IS_ZERO(&desc->handlers)) return "`reserved` is not zero";
    if (!desc->url || !tw_link_parse(desc->url, &client->link))
        return "the URL is not a link such as http://HOST:PORT/";
    if (!tw_play_client_set_ticket(client, desc->ticket)) return "out of memory";
    tw_socket_desc socket = describe_socket(client, desc->ca_file);
    client->loop = desc->beside ? desc->beside->loop : tw_socket_loop_create(&socket, true);
    if (!client->loop) return "libwebsockets did not start";
    client->next = desc->beside ? desc->beside->next : client;
    if (desc->beside) desc->beside->next = client;
    return NULL;
}

tw_play_client *tw_play_client_create(const tw_play_client_desc *desc, const char **error) {
    tw_play_client *client = calloc(1, sizeof *client);
    const char *cause = client ? start(client, desc) : "out of memory";
    if (error) *error = cause;
    if (!cause) return client;
    if (client) tw_peer_free(&client->peer);
    free(client);
    return NULL;
}

void tw_play_client_destroy(tw_play_client *client) {
    if (!client) return;
    tw_socket_close(client->socket);
    tw_play_client *previous = client;
    while (previous->next != client) previous = previous->next;
    if (previous == client) tw_socket_loop_destroy(client->loop);
    previous->next = client->next;
    tw_peer_free(&client->peer);
    free(client);
}

tw_play_status tw_play_client_status(const tw_play_client *client) {
    return tw_peer_status(&client->peer, read_clock());
}

bool tw_play_client_set_ticket(tw_play_client *client, const char *ticket) {
    char *copy = ticket ? strdup(ticket) : NULL;
    if (ticket && !copy) return false;
    free(client->peer.ticket);
    client->peer.ticket = copy;
    return true;
}

const tw_row_type *tw_play_client_component(const tw_play_client *client, const char *name) {
    const tw_schema *schema = client->peer.replica.schema;
    return schema ? tw_schema_find(&schema->components, name) : NULL;
}

const tw_row_type *tw_play_client_command(const tw_play_client *client, const char *name) {
    const tw_schema *schema = client->peer.replica.schema;
    return schema ? tw_schema_find(&schema->commands, name) : NULL;
}

uint64_t tw_play_client_send_input(tw_play_client *client, const void *row) {
    uint64_t sequence = tw_peer_send_input(&client->peer, row, read_clock());
    flush(client);
    return sequence;
}

bool tw_play_client_predict(tw_play_client *client, const tw_prediction_desc *desc) {
    if (!desc || !desc->count || desc->count > TW_MAX_PREDICTED || !desc->read || !desc->step) return false;
    tw_predictor *predictor = &client->peer.predictor;
    predictor->desc = *desc;
    predictor->has_state = false;
    if (client->peer.frames) tw_predictor_reconcile(predictor, &client->peer.status, UINT64_MAX, read_clock());
    return true;
}

bool tw_play_client_predicted(const tw_play_client *client, double *state, double *view) {
    const tw_predictor *predictor = &client->peer.predictor;
    if (!predictor->has_state) return false;
    if (state) memcpy(state, predictor->state, predictor->desc.count * sizeof *state);
    if (view) tw_predictor_view(predictor, &client->peer.status, read_clock(), view);
    return true;
}

uint64_t tw_play_client_send_command(tw_play_client *client, const tw_row_type *command, const void *row) {
    uint64_t id = tw_peer_send_command(&client->peer, command, row);
    flush(client);
    return id;
}

void tw_play_client_reconnect(tw_play_client *client) {
    double now = read_clock();
    if (client->socket) hang_up(client, "the game asked to connect again", now);
    client->connect_at = now;
}

void tw_play_client_leave(tw_play_client *client) {
    tw_peer_leave(&client->peer);
    flush(client);
}

tw_replica_entity *tw_play_client_entity_at(const tw_play_client *client, uint32_t index) {
    return tw_replica_at(&client->peer.replica, index);
}

tw_replica_entity *tw_play_client_find(const tw_play_client *client, uint64_t id) {
    tw_replica_entity *entity;
    for (uint32_t i = 0; (entity = tw_play_client_entity_at(client, i)) && entity->id != id;) i++;
    return entity;
}
