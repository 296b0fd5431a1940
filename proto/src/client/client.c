/* JSON-RPC over a socket: one call at a time, and a queue of the notifications that arrive meanwhile. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/client.h>
#include <unistd.h>

#include "client/error.h"
#include "client/socket.h"
#include "released.h"

#define DEFAULT_URL "http://127.0.0.1:7470/"
enum { DEFAULT_CONNECT_MS = 10000, MAX_KEPT_BYTES = 256 << 20 };

typedef struct message {
    struct message *next;
    tw_document *document;
    const tw_value *value;
} message;

struct tw_client {
    tw_link link;
    tw_socket *socket;
    tw_encoding encoding;
    uint64_t last_id;
    message *reply;        /* To the last call. */
    message *first, *last; /* Notifications not yet taken. */
    size_t kept_bytes;
    message *taken;
};

static void free_message(message *unwanted) {
    if (unwanted) tw_document_destroy(unwanted->document);
    free(unwanted);
}

static void report_silence(const tw_client *client, tw_client_error *error) {
    const char *failure = tw_socket_failure(client->socket);
    tw_client_fail(error, failure ? "disconnected" : "timeout", "%s",
                   failure ? failure : "the server did not answer in time");
}

static void keep_notification(tw_client *client, message *notification) {
    *(client->first ? &client->last->next : &client->first) = notification;
    client->last = notification;
    client->kept_bytes += tw_document_size(notification->document);
    if (client->kept_bytes > MAX_KEPT_BYTES) tw_socket_fail(client->socket, "too many notifications are unread");
}

static void on_message(void *context, const uint8_t *data, size_t size, bool binary) {
    tw_client *client = context;
    tw_codec_error cause = {.message = "out of memory"};
    message *received = calloc(1, sizeof *received);
    if (received) {
        received->document = tw_document_create(0);
        received->value =
            tw_codec_decode(received->document, binary ? TW_ENCODING_MSGPACK : TW_ENCODING_JSON, data, size, 0, &cause);
    }
    if (!received || !received->value) {
        tw_socket_fail(client->socket, "cannot read a message from the server: %s", cause.message);
        free_message(received);
    } else if (tw_value_get(received->value, "method")) {
        keep_notification(client, received);
    } else if (!client->reply && tw_value_get_uint(received->value, "id", client->last_id) == client->last_id) {
        /* An error without an id is about a request that could not be read, so it is ours too. */
        client->reply = received;
    } else {
        free_message(received); /* It answers a call that timed out. */
    }
}

static void send_request(tw_client *client, const char *method, const tw_value *params) {
    tw_document *document = tw_document_create(0);
    tw_value *request = tw_value_map(document);
    tw_value_put_string(request, "jsonrpc", "2.0");
    tw_value_put_uint(request, "id", ++client->last_id);
    tw_value_put_string(request, "method", method);
    if (params) tw_value_put(request, "params", tw_value_copy(document, params));

    tw_bytes encoded = {0};
    if (tw_document_failed(document) || !tw_codec_encode(request, client->encoding, &encoded))
        tw_socket_fail(client->socket, "out of memory");
    else tw_socket_send(client->socket, encoded.data, encoded.size, client->encoding == TW_ENCODING_MSGPACK);
    tw_bytes_free(&encoded);
    tw_document_destroy(document);
}

const tw_value *tw_client_call(tw_client *client, const char *method, const tw_value *params, int timeout_ms,
                               tw_client_error *error) {
    int64_t deadline = tw_socket_deadline(timeout_ms);
    send_request(client, method, params);
    free_message(client->reply);
    client->reply = NULL;
    while (!client->reply && tw_socket_wait(client->socket, deadline)) continue;
    if (!client->reply) {
        report_silence(client, error);
        return NULL;
    }
    const tw_value *result = tw_value_get(client->reply->value, "result");
    if (result) return result;
    const tw_value *refusal = tw_value_get(client->reply->value, "error");
    tw_client_fail(error, tw_value_get_text(tw_value_get(refusal, "data"), "kind", "internal"), "%s",
                   tw_value_get_text(refusal, "message", "the reply has neither a result nor an error"));
    if (error) error->code = (int)tw_value_get_int(refusal, "code", 0);
    return NULL;
}

static message *take_notification(tw_client *client) {
    message *oldest = client->first;
    client->first = oldest->next;
    client->kept_bytes -= tw_document_size(oldest->document);
    return oldest;
}

const tw_value *tw_client_next(tw_client *client, int timeout_ms, tw_client_error *error) {
    int64_t deadline = tw_socket_deadline(timeout_ms);
    while (!client->first && tw_socket_wait(client->socket, deadline)) continue;
    free_message(client->taken);
    client->taken = client->first ? take_notification(client) : NULL;
    if (client->taken) return client->taken->value;
    report_silence(client, error);
    return NULL;
}

static bool authenticate(tw_client *client, const char *token, int timeout_ms, tw_client_error *error) {
    tw_document *document = tw_document_create(0);
    tw_value *params = tw_value_map(document);
    tw_value_put_string(params, "token", token);
    bool accepted = tw_client_call(client, "session.auth", params, timeout_ms, error) != NULL;
    tw_document_destroy(document);
    return accepted;
}

static bool open_socket(tw_client *client, const tw_client_desc *desc, int timeout_ms, tw_client_error *error) {
    char text[sizeof error->message];
    const char *url = desc->url ? desc->url : DEFAULT_URL;
    if (!tw_link_parse(url, &client->link)) {
        snprintf(text, sizeof text, "'%s' is not a link such as " DEFAULT_URL, url);
        tw_client_fail(error, "invalid", "%s", text);
        return false;
    }
    if (desc->ca_file && access(desc->ca_file, R_OK) != 0) {
        snprintf(text, sizeof text, "cannot read %s: %s", desc->ca_file, strerror(errno));
        tw_client_fail(error, "invalid", "%s", text);
        return false;
    }
    int64_t deadline = tw_socket_deadline(timeout_ms);
    client->socket = tw_socket_open(
        &(tw_socket_desc){&client->link, "tickwire.v1", desc->ca_file, MAX_KEPT_BYTES, on_message, client});
    while (client->socket && !tw_socket_is_open(client->socket) && tw_socket_wait(client->socket, deadline)) continue;
    if (client->socket && tw_socket_is_open(client->socket)) return true;

    const char *failure = client->socket ? tw_socket_failure(client->socket) : "out of memory";
    snprintf(text, sizeof text, "cannot connect to %s: %s", client->link.authority,
             failure ? failure : "no answer in time");
    tw_client_fail(error, failure ? "disconnected" : "timeout", "%s", text);
    return false;
}

tw_client *tw_client_connect(const tw_client_desc *desc, tw_client_error *error) {
    static const tw_client_desc defaults;
    if (!desc) desc = &defaults;
    if (!TW_RESERVED_IS_ZERO(desc)) {
        tw_client_fail(error, "invalid", "the desc's `reserved` is not zero");
        return NULL;
    }
    tw_client *client = calloc(1, sizeof *client);
    if (!client) {
        tw_client_fail(error, "limit", "out of memory");
        return NULL;
    }
    client->encoding = desc->encoding;
    int timeout_ms = desc->connect_ms ? (int)desc->connect_ms : DEFAULT_CONNECT_MS;
    if (open_socket(client, desc, timeout_ms, error)) {
        const char *token = desc->token ? desc->token : client->link.token;
        if (!*token || authenticate(client, token, timeout_ms, error)) return client;
    }
    tw_client_close(client);
    return NULL;
}

void tw_client_close(tw_client *client) {
    if (!client) return;
    tw_socket_close(client->socket);
    while (client->first) free_message(take_notification(client));
    free_message(client->taken);
    free_message(client->reply);
    free(client);
}
