/* A websocket to a server, or one HTTP request, which does its work only while its owner waits on it. */
#pragma once

#include <tickwire/codec.h>

#include "client/link.h"

typedef struct tw_socket tw_socket;
/* An event loop, for any number of sockets of one subprotocol. */
typedef struct tw_socket_loop tw_socket_loop;

typedef struct tw_socket_desc {
    const tw_link *link;
    const char *subprotocol;
    const char *ca_file;
    size_t max_message_bytes;
    /* Called from within tw_socket_wait. */
    void (*on_message)(void *context, const uint8_t *data, size_t size, bool binary);
    void *context;
    tw_socket_loop *loop; /* One to share, whose `ca_file` counts instead. NULL gives the socket its own. */
    const tw_bytes *post; /* If set, it POSTs this JSON instead, and the answer's body is its one message. */
    /* Without TLS, read it from the kernel directly: libwebsockets' client parses a byte at a time, which was most of
     * the work of a load test. For a shared loop, and a server that does not speak first. */
    bool direct;
} tw_socket_desc;

/* A loop for sockets like this one, with room for `many` or for one. NULL if it cannot start. Close its sockets before
 * destroying it. */
tw_socket_loop *tw_socket_loop_create(const tw_socket_desc *desc, bool many);
void tw_socket_loop_destroy(tw_socket_loop *loop);
/* Works until something has happened, or the deadline. False if that had passed already. */
bool tw_socket_loop_wait(tw_socket_loop *loop, int64_t deadline);

/* Starts to connect. NULL when out of memory. */
tw_socket *tw_socket_open(const tw_socket_desc *desc);
void tw_socket_close(tw_socket *socket);

bool tw_socket_is_open(const tw_socket *socket);
/* The HTTP status of the answer to a POST. */
unsigned tw_socket_status(const tw_socket *socket);
/* Why it is of no more use, or NULL. */
const char *tw_socket_failure(const tw_socket *socket);
/* Makes it of no more use. The first reason stands. */
void tw_socket_fail(tw_socket *socket, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sends a message, or queues a copy of it. */
void tw_socket_send(tw_socket *socket, const void *data, size_t size, bool binary);
/* The deadline that lies `timeout_ms` from now; one that never comes if that is negative. */
int64_t tw_socket_deadline(int timeout_ms);
/* Works until something has happened. False once the deadline has passed or the socket has failed. */
bool tw_socket_wait(tw_socket *socket, int64_t deadline);
