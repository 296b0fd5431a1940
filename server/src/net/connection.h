/* The insides of a listener and its connections, shared by the files of this folder only. */
#pragma once

#include <libwebsockets.h>
#include <stdatomic.h>
#include <tickwire/codec.h>
#include <uv.h>

#include "net/listener.h"

enum { TW_NET_PATH_SIZE = 1024, TW_NET_HEADER_SIZE = 512, TW_NET_BEARER_SIZE = 4200 };

struct tw_listener {
    tw_listener_desc desc; /* Its strings point into `strings`; the prefix is "" or "/a/b". */
    tw_document *strings;
    const char *url;
    int socket;

    struct lws_context *lws;
    struct lws_vhost *vhost;
    struct lws_protocols protocols[2];
    lws_retry_bo_t idle_policy;
    uv_loop_t loop;
    uv_poll_t acceptor;
    uv_async_t waker;
    uv_timer_t timer;

    pthread_t thread;
    bool has_loop, running;
    atomic_bool stop_asked;
    int64_t stop_deadline; /* 0 until it is stopping. */

    tw_connection *connections;
    size_t sockets, max_sockets;
    size_t clients;
    uint8_t *scratch;
    size_t scratch_size;
    atomic_uint_least64_t websockets, bytes_received, bytes_sent, refused, dropped;
};

typedef struct tw_http_exchange {
    char path[TW_NET_PATH_SIZE], origin[TW_NET_HEADER_SIZE], authorization[TW_NET_BEARER_SIZE];
    const char *bearer;
    bool head_only, body_unread, body_ended, answered;
    uint64_t body_left; /* Of the request. */
    tw_bytes head, copy;
    const uint8_t *body;
    int file;
    uint64_t size, sent;
} tw_http_exchange;

typedef struct tw_queued_message {
    struct tw_queued_message *next;
    size_t size;
    bool binary;
    uint8_t bytes[]; /* LWS_PRE spare bytes, then the message. */
} tw_queued_message;

struct tw_connection {
    tw_listener *listener;
    struct lws *wsi;
    tw_connection *previous, *next;
    void *data;
    bool announced;   /* The owner knows of it, and is due an on_close. */
    bool counted;     /* It takes one of max_clients. */
    int64_t deadline; /* When to cut it off. */
    tw_bytes incoming;
    tw_http_exchange *http; /* NULL for a websocket. */

    tw_queued_message *first, *last;
    size_t queued;     /* Bytes in that list. */
    size_t in_library; /* Bytes of the last write, if libwebsockets still holds some of them. */
    bool paused, mid_message;
    int64_t last_discarded; /* While closing: when input last came. */
    unsigned close_code;    /* 0 until it is closing. */
    char close_reason[124];
};

/* connection.c */
tw_connection *tw_connection_create(tw_listener *listener, struct lws *wsi, bool counted);
/* Tells the owner, and frees it. libwebsockets may keep the socket a little longer. */
void tw_connection_destroy(tw_connection *connection);
void tw_connection_set_reading(tw_connection *connection, bool reading);
/* The listener's scratch space with room for `size` bytes, which lws_write may be given; or NULL. */
uint8_t *tw_listener_scratch(tw_listener *listener, size_t size);
/* Makes libwebsockets look at its timers and buffered input, after a change made outside its callbacks. */
void tw_listener_nudge(tw_listener *listener);

/* guard.c: what every request and handshake must pass. */
/* Checks Host and Origin. `origin` gets the Origin header if it is allowed. A refusal's code is an HTTP status. */
bool tw_guard_check(const tw_listener *listener, struct lws *wsi, char origin[TW_NET_HEADER_SIZE], tw_problem *refusal);
/* Whether there is room for one more of max_clients. */
bool tw_guard_check_room(const tw_listener *listener, tw_problem *refusal);
/* The rest of a path after the listener's prefix, or NULL if it lies outside. */
const char *tw_guard_strip_prefix(const tw_listener *listener, const char *path);
/* The bearer token, in `buffer`, or NULL. */
const char *tw_guard_read_bearer(struct lws *wsi, char buffer[TW_NET_BEARER_SIZE]);

/* http.c and websocket.c. Those that return an int are libwebsockets' callbacks: -1 closes the socket. */
int tw_http_begin(tw_listener *listener, struct lws *wsi, const char *path);
int tw_http_receive(tw_connection *connection, const void *data, size_t size);
int tw_http_finish_body(tw_connection *connection);
int tw_http_write(tw_connection *connection);
/* Answers a handshake with an error, at once. */
int tw_http_refuse(tw_listener *listener, struct lws *wsi, const tw_problem *refusal);

int tw_websocket_confirm(tw_listener *listener, struct lws *wsi, const char *upgrade);
int tw_websocket_open(tw_listener *listener, struct lws *wsi);
void tw_websocket_receive(tw_connection *connection, const void *data, size_t size);
int tw_websocket_write(tw_connection *connection);
