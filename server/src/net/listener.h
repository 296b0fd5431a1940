/* One listening port, with HTTP and websockets, on a thread of its own. It knows nothing of what the messages mean.
 * Handlers run on that thread, and tw_connection_ functions may be called only there. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/logger.h"
#include "base/problem.h"
#include "net/proxies.h"

typedef struct tw_listener tw_listener;
/* A websocket, or one HTTP request. Valid from `on_open` or `on_request` until `on_close` returns. */
typedef struct tw_connection tw_connection;

/* Its strings last for the call to `on_request`. */
typedef struct tw_http_request {
    const char *method; /* "GET" or "POST"; HEAD arrives as "GET". */
    const char *path;   /* Decoded, without the prefix or the query; starts with '/' and has no "..". */
    const char *bearer; /* The token of "Authorization: Bearer", or NULL. */
    const char *host;   /* The Host header; it may be empty. */
    tw_ip client;       /* Past any trusted proxies. */
    const uint8_t *body;
    size_t body_size;
} tw_http_request;

typedef struct tw_http_response {
    unsigned status;          /* 200 by default. */
    const char *content_type; /* Plain text by default. */
    const char *download;     /* A file name for the browser to save the body under. */
    const char *policy;       /* A Content-Security-Policy. */
    const void *body;         /* Copied, unless `body_lasts`. */
    size_t body_size;
    bool body_lasts;
    int file; /* If above 0: an open file to send as the body, piece by piece. The listener closes it. */
} tw_http_response;

/* A client's socket, whose request has yet to be served. */
typedef struct tw_net_socket tw_net_socket;

typedef enum tw_routing {
    TW_ROUTING_KEEP,   /* This listener serves the request. */
    TW_ROUTING_PASSED, /* tw_net_socket_pass has succeeded. */
    TW_ROUTING_REFUSE, /* The refusal's code is an HTTP status. */
} tw_routing;

/* For a `route` handler: gives the socket to the listener whose address is the other end of `inlet`, a pair from
 * tw_packet_pair_open. False if that one has gone, or has too many waiting. */
bool tw_net_socket_pass(tw_net_socket *socket, int inlet);

typedef struct tw_listener_handlers {
    /* An HTTP request with its whole body. Answer with tw_connection_respond, now or later. */
    void (*on_request)(void *context, tw_connection *connection, const tw_http_request *request);
    /* Optional: a websocket opened at "/ws". `bearer` is as in a request. */
    void (*on_open)(void *context, tw_connection *connection, const char *bearer);
    /* One whole message. Text has not been checked for UTF-8. */
    void (*on_message)(void *context, tw_connection *connection, const uint8_t *data, size_t size, bool binary);
    /* Optional: everything queued for this websocket has gone to the kernel. */
    void (*on_drain)(void *context, tw_connection *connection);
    /* The end of a websocket or of an HTTP request, answered or not. Never called from a tw_connection_ function. */
    void (*on_close)(void *context, tw_connection *connection);
    /* Optional: runs at least once after each tw_listener_wake. */
    void (*on_wake)(void *context);
    /* Optional: runs about every 50 ms, or 250 on a public port; for an inlet, only while it has a socket. */
    void (*on_timer)(void *context);
    /* Optional: sees the path of each request and handshake first, and may pass its socket to another process. */
    tw_routing (*route)(void *context, tw_net_socket *socket, const char *path, tw_problem *refusal);
    /* Optional: a websocket has answered a ping. */
    void (*on_pong)(void *context, tw_connection *connection);
    /* Optional: an inlet has brought a packet without a socket, which is how its host asks for attention. */
    void (*on_knock)(void *context);
} tw_listener_handlers;

/* The strings are copied. */
typedef struct tw_listener_desc {
    const char *address;     /* As for tw_port_binding_open. */
    const char *subprotocol; /* A websocket must offer this one, or none. */
    const char *tls_cert, *tls_key;
    const char *path_prefix;
    const char *allow_origins;   /* Besides its own, with commas between; "*" is any. */
    bool loopback_host_only;     /* Refuse requests whose Host is not loopback, against DNS rebinding. */
    size_t max_clients;          /* Websockets and unanswered POST requests; more get 503. */
    size_t max_message_bytes;    /* A larger message closes with 1009, and a larger body gets 413. */
    size_t max_queued_bytes;     /* A websocket that falls further behind is closed with 1008. */
    size_t max_per_address;      /* Sockets of one client's address, if not 0; more get 429. */
    const char *trusted_proxies; /* As for tw_proxies_parse. Their X-Forwarded-For names the client. */
    bool is_public; /* Anyone may connect, and many at once: every place is open to sockets that have yet to speak. */
    unsigned ping_seconds; /* Ping each websocket this often: 25. */
    const tw_logger *logger;
    tw_listener_handlers handlers;
    void *context;
} tw_listener_desc;

/* Whether a desc may have these origins, or this prefix; either may be NULL. Creating a listener checks both. */
bool tw_guard_check_origins(const char *origins, tw_problem *problem);
bool tw_guard_check_prefix(const char *prefix, tw_problem *problem);

typedef struct tw_listener_stats {
    uint64_t clients; /* Open websockets. */
    uint64_t bytes_received, bytes_sent;
    uint64_t refused; /* Requests and handshakes turned away. */
    uint64_t dropped; /* Websockets closed for passing a limit. */
    uint64_t shed;    /* Silent sockets closed to make room. */
} tw_listener_stats;

/* Binds the port. Nothing is served before tw_listener_start. */
tw_listener *tw_listener_create(const tw_listener_desc *desc, tw_problem *problem);
bool tw_listener_start(tw_listener *listener, tw_problem *problem);
/* Runs `on_wake` once more, gives queued messages half a second to leave, closes every connection (calling
 * `on_close`) and ends the thread. After it, tw_listener_wake does nothing. */
void tw_listener_stop(tw_listener *listener);
/* Stops it if need be, and frees it. */
void tw_listener_destroy(tw_listener *listener);

/* These three are safe on any thread. */
void tw_listener_wake(tw_listener *listener);
tw_listener_stats tw_listener_read_stats(const tw_listener *listener);
/* "http://HOST:PORT/PREFIX/", with the port really bound. */
const char *tw_listener_url(const tw_listener *listener);

/* The owner's own pointer for a connection; NULL at first. */
void tw_connection_set_data(tw_connection *connection, void *data);
void *tw_connection_data(const tw_connection *connection);

/* Answers an HTTP request, once. */
void tw_connection_respond(tw_connection *connection, const tw_http_response *response);
/* Answers with a status and one line of text. */
void tw_connection_respond_text(tw_connection *connection, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Says that a websocket's client has shown that it belongs here. Until then it may be shed to make room. */
void tw_connection_admit(tw_connection *connection);
/* Queues a copy of a websocket message. False if the websocket is closing, perhaps because this passed its limit. */
bool tw_connection_send(tw_connection *connection, const void *data, size_t size, bool binary);
/* The same for a binary message, without the copy if it can go at once. The caller lends it TW_CONNECTION_HEADROOM
 * bytes before `data`. */
enum { TW_CONNECTION_HEADROOM = 32 };
bool tw_connection_send_in_place(tw_connection *connection, uint8_t *data, size_t size);
/* Bytes queued and not yet taken by the kernel. */
size_t tw_connection_queued(const tw_connection *connection);
/* Stops or resumes reading from a websocket, which pushes back on its sender. */
void tw_connection_pause(tw_connection *connection, bool paused);
/* Closes a websocket after what is queued, or within two seconds. No message arrives from it after this. */
void tw_connection_close(tw_connection *connection, unsigned code, const char *reason);
