/* The insides of a listener, shared by the files of this folder only.
 *
 * A listener has sockets, and a socket carries one connection at a time: any number of HTTP requests, and then perhaps
 * a websocket. libwebsockets has a socket once it asks for a websocket, and until then plain.c has. TLS ends in a
 * tunnel before them, or else the library has the socket from the start. */
#pragma once

#include <libwebsockets.h>
#include <stdatomic.h>
#include <tickwire/codec.h>
#include <uv.h>

#include "base/clock.h"
#include "net/head.h"
#include "net/listener.h"
#include "net/proxies.h"

/* How long a socket may take over the head of a request, and how long it is kept between two. Load balancers commonly
 * keep theirs for a minute, and must be the ones to close. */
#define TW_HEAD_PATIENCE (10 * TW_SECOND)
#define TW_KEEP_ALIVE (75 * TW_SECOND)

enum { TW_PLAIN_READ_BYTES = 65536, TW_UNREACHABLE_MS = 60000 };

struct tw_listener {
    tw_listener_desc desc; /* Its strings point into `strings`; the prefix is "" or "/a/b". */
    tw_document *strings;
    const char *url;
    tw_proxies proxies;
    tw_port_binding binding;

    struct ssl_ctx_st *tunnel_context; /* If it has TLS, and that is not libwebsockets' job. */
    lws_dll2_owner_t tunnels;
    lws_dll2_owner_t abandoned_tunnels; /* Those that only wait for their client to take the last of an answer. */
    int64_t tunnel_check_time;
    struct lws_context *lws;
    struct lws_vhost *vhost;
    struct lws_protocols protocols[2];
    uv_loop_t loop;
    uv_poll_t acceptors[TW_PORT_SOCKETS];
    uv_async_t waker;
    uv_timer_t timer;
    uv_idle_t finisher; /* Runs while `finished` has any. */

    pthread_t thread;
    bool has_loop, running;
    atomic_bool stop_asked;
    int64_t stop_deadline; /* 0 until it is stopping. */

    lws_dll2_owner_t sockets;
    lws_dll2_owner_t waiting;  /* Those that it is up to the client to move on, the longest silent first. */
    lws_dll2_owner_t finished; /* Those whose HTTP request is answered, but whose owner has yet to hear of it. */
    tw_net_socket *adopting;   /* The one that libwebsockets is just being given. */
    size_t max_descriptors, max_waiting;
    size_t connections, clients;
    uint8_t *scratch;
    size_t scratch_size;
    atomic_uint_least64_t websockets, bytes_received, bytes_sent, refused, dropped, shed;
};

struct tw_net_socket {
    tw_listener *listener;
    lws_dll2_t in_sockets, in_waiting, in_finished;
    int descriptor;
    tw_ip peer, client;        /* They differ while a trusted proxy carries a client's request. */
    int64_t deadline;          /* When to cut it off. */
    int64_t protected_until;   /* While waiting: before this, it is not shed. */
    tw_connection *connection; /* NULL between requests. */
    struct lws *wsi;           /* Or else, for plain.c: */
    uv_poll_t *poll;
    int events;
    tw_bytes input;
};

typedef struct tw_http_exchange {
    tw_head request;
    const char *path; /* The request's, after the prefix. */
    bool allows_origin, body_unread, body_ended, answered;
    uint64_t body_left; /* Of the request. */
    tw_bytes head, copy;
    const uint8_t *body;
    int file;
    uint64_t size; /* Of the response's body. */
    uint64_t sent; /* Of its head and body together. */
} tw_http_exchange;

typedef struct tw_queued_message {
    struct tw_queued_message *next;
    size_t size;
    bool binary;
    uint8_t bytes[]; /* LWS_PRE spare bytes, then the message. */
} tw_queued_message;

struct tw_connection {
    tw_listener *listener;
    tw_net_socket *socket;
    void *data;
    bool announced; /* The owner knows of it, and is due an on_close. */
    bool counted;   /* It takes one of max_clients. */
    tw_bytes incoming;
    tw_http_exchange *http; /* NULL for a websocket. */

    tw_queued_message *first, *last;
    size_t queued;     /* Bytes in that list. */
    size_t in_library; /* Bytes of the last write, if libwebsockets still holds some of them. */
    bool paused, mid_message;
    int64_t ping_time;
    int64_t last_discarded; /* While closing: when input last came. */
    unsigned close_code;    /* 0 until it is closing. */
    char close_reason[124];
};

/* sockets.c */
/* Sets how many sockets the listener may have, from its desc and the process's limit on descriptors. */
void tw_sockets_set_budget(tw_listener *listener);
/* Whether one more may be opened, perhaps by shedding another. Abandoned tunnels make way at once. */
bool tw_sockets_make_room(tw_listener *listener);
/* Takes the descriptor, also if it fails. */
tw_net_socket *tw_net_socket_open(tw_listener *listener, int descriptor, tw_ip peer);
/* Accepts some of those that are queued. False if there is no room, and none can be made. */
bool tw_sockets_accept(tw_listener *listener, int listening);
/* Sheds a socket that takes one of max_clients without using it. False if there is none. */
bool tw_sockets_shed_client(tw_listener *listener);
/* Makes a socket that of the client whose request it carries. False if that one has all the sockets that it may. */
bool tw_net_socket_assign(tw_net_socket *socket, const char *forwarded_for);
/* It is the client's turn: the socket is cut off after `patience`, and may be shed before. */
void tw_net_socket_wait(tw_net_socket *socket, int64_t patience);
/* The same, for a client that has just sent or taken part of a body, which keeps it from being shed for a moment. */
void tw_net_socket_wait_for_more(tw_net_socket *socket, int64_t patience);
/* It is the server's turn, or the client has been admitted: the socket stays. */
void tw_net_socket_keep(tw_net_socket *socket);
/* Gives it to libwebsockets, with what has been read of it. It may be freed by the time that this returns. */
void tw_net_socket_hand_over(tw_net_socket *socket);
/* The socket that an event of libwebsockets is about, or NULL. `is_request` says that it may be a new one's first. */
tw_net_socket *tw_net_socket_of(struct lws *wsi, bool is_request);
/* Cuts it off, and frees it with its connection. */
void tw_net_socket_close(tw_net_socket *socket);
/* Only frees it with its connection, once libwebsockets has closed it. */
void tw_net_socket_free(tw_net_socket *socket);
/* Whether the other machine has acknowledged nothing for TW_UNREACHABLE_MS. One that only does not read still does. */
bool tw_tcp_is_unreachable(int descriptor);

/* passing.c */
/* Asks the `route` handler, if there is one. A socket that has been passed is freed. */
tw_routing tw_net_socket_route(tw_net_socket *socket, const tw_head *head, tw_problem *refusal);
/* As tw_sockets_accept, for those that another process has passed. */
bool tw_sockets_receive(tw_listener *listener, int inlet);

/* tunnel.c */
/* Takes a TLS client's socket, and returns one that carries the same in plain; or -1. */
int tw_tunnel_open(tw_listener *listener, int descriptor);
/* Closes the oldest that is abandoned. False if there is none. */
bool tw_tunnels_shed(tw_listener *listener);
/* For each run of the timer. */
void tw_tunnels_tend(tw_listener *listener, int64_t now);
void tw_tunnels_close(tw_listener *listener);

/* plain.c. Those that return nothing may close the socket. */
/* False if it has closed the socket instead. */
bool tw_plain_start(tw_net_socket *socket);
void tw_plain_stop(tw_net_socket *socket);
/* Goes on with the input that has come so far. */
void tw_plain_serve(tw_net_socket *socket);
/* The bytes that the kernel took, or -1. */
ssize_t tw_plain_write(tw_net_socket *socket, const void *data, size_t size);
/* Has tw_http_write called once, when there is room. */
bool tw_plain_await_room(tw_net_socket *socket);

/* connection.c */
tw_connection *tw_connection_create(tw_net_socket *socket);
/* Makes it take one of max_clients. */
void tw_connection_count(tw_connection *connection);
/* Tells the owner, and frees it. The socket stays. */
void tw_connection_destroy(tw_connection *connection);
void tw_connection_set_reading(tw_connection *connection, bool reading);
/* The listener's scratch space with room for `size` bytes, which lws_write may be given; or NULL. */
uint8_t *tw_listener_scratch(tw_listener *listener, size_t size);
/* Has the timer run, which it does not while there is nothing to tend. */
void tw_listener_start_timer(tw_listener *listener);
/* Makes libwebsockets look at its timers and buffered input, after a change made outside its callbacks. */
void tw_listener_nudge(tw_listener *listener);

/* guard.c: what every request and handshake must pass. A refusal's code is an HTTP status. */
/* Checks Host, Origin and the limit for each address. */
bool tw_guard_check(tw_net_socket *socket, const tw_head *head, tw_problem *refusal);
/* Whether there is room for one more of max_clients, or can be made. */
bool tw_guard_make_room(tw_listener *listener, tw_problem *refusal);
/* The rest of a path after the listener's prefix, or NULL if it lies outside. */
const char *tw_guard_strip_prefix(const tw_listener *listener, const char *path);

/* http.c and websocket.c. For those that return a bool, false means that the socket is to be closed. */
/* Starts on a request; or, given a refusal, only answers with that. */
bool tw_http_begin(tw_net_socket *socket, const tw_head *head, const tw_problem *refusal);
/* Takes part of the body. */
bool tw_http_receive(tw_connection *connection, const void *data, size_t size);
/* For libwebsockets' word that the body is over. */
bool tw_http_end_body(tw_connection *connection);
bool tw_http_write(tw_connection *connection);
/* Ends the request of a socket in `finished`, and readies that for the next. */
bool tw_http_end(tw_net_socket *socket);
/* Answers a handshake with an error, at once. */
void tw_http_refuse_handshake(tw_net_socket *socket, const tw_problem *refusal);

bool tw_websocket_confirm(tw_net_socket *socket);
bool tw_websocket_open(tw_net_socket *socket);
void tw_websocket_receive(tw_connection *connection, const void *data, size_t size);
void tw_websocket_receive_pong(tw_connection *connection);
bool tw_websocket_write(tw_connection *connection);
/* For each run of the timer. */
bool tw_websocket_tend(tw_connection *connection, int64_t now);
