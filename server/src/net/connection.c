/* What websockets and HTTP requests have in common: their life on a socket, and their share of the listener. */
#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "net/state.h"

tw_connection *tw_connection_create(tw_net_socket *socket) {
    assert(!socket->connection);
    tw_connection *connection = calloc(1, sizeof *connection);
    if (!connection) return NULL;
    connection->listener = socket->listener;
    connection->socket = socket;
    socket->connection = connection;
    socket->listener->connections++;
    return connection;
}

void tw_connection_count(tw_connection *connection) {
    connection->counted = true;
    connection->listener->clients++;
}

void tw_connection_destroy(tw_connection *connection) {
    tw_listener *listener = connection->listener;
    tw_http_exchange *http = connection->http;
    /* From here on, whatever the owner sends is ignored. */
    connection->close_code = LWS_CLOSE_STATUS_ABNORMAL_CLOSE;
    if (http) http->answered = true;
    if (connection->announced) listener->desc.handlers.on_close(listener->desc.context, connection);

    connection->socket->connection = NULL;
    lws_dll2_remove(&connection->socket->in_finished);
    listener->connections--;
    listener->clients -= connection->counted;
    if (http) {
        if (http->file > 0) close(http->file);
        tw_bytes_free(&http->head);
        tw_bytes_free(&http->copy);
        free(http);
    } else if (connection->announced) {
        listener->websockets--;
    }
    while (connection->first) {
        tw_queued_message *next = connection->first->next;
        free(connection->first);
        connection->first = next;
    }
    tw_bytes_free(&connection->incoming);
    free(connection);
}

void tw_connection_set_data(tw_connection *connection, void *data) { connection->data = data; }

void *tw_connection_data(const tw_connection *connection) { return connection->data; }

void tw_connection_set_reading(tw_connection *connection, bool reading) {
    if (connection->paused != reading || !connection->socket->wsi) return;
    connection->paused = !reading;
    lws_rx_flow_control(connection->socket->wsi, reading);
    if (reading) tw_listener_nudge(connection->listener);
}

uint8_t *tw_listener_scratch(tw_listener *listener, size_t size) {
    if (listener->scratch_size < size + LWS_PRE) {
        free(listener->scratch);
        listener->scratch = malloc(size + LWS_PRE);
        listener->scratch_size = listener->scratch ? size + LWS_PRE : 0;
    }
    return listener->scratch ? listener->scratch + LWS_PRE : NULL;
}

void tw_listener_nudge(tw_listener *listener) { lws_cancel_service(listener->lws); }
