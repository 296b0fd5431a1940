/* What the port serves over plain HTTP: POST /rpc, /healthz, /metrics, downloads and the debugger's files. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "net/files.h"
#include "rpc/state.h"

extern const tw_embedded_file tw_debugger_files[];

/* The page loads nothing from elsewhere, and no other page may frame it to steal a click. */
static const char page_policy[] = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
                                  "base-uri 'none'; frame-ancestors 'self'";

void tw_pages_describe_hang(const tw_heartbeat_health *health, char *text, size_t size) {
    int64_t ms = health->silent_ns / TW_MILLISECOND;
    if (health->system[0])
        snprintf(text, size, "the world has hung for %" PRId64 " ms in the system %s", ms, health->system);
    else snprintf(text, size, "the world's loop has not run for %" PRId64 " ms", ms);
}

static void serve_health(tw_rpc *rpc, tw_connection *connection) {
    tw_heartbeat_health health = tw_heartbeat_read_health(rpc->heartbeat);
    char text[256] = "ok";
    if (health.hung) tw_pages_describe_hang(&health, text, sizeof text);
    tw_connection_respond_text(connection, health.hung ? 503 : 200, "%s", text);
}

static void write_port_metrics(tw_rpc *rpc, tw_bytes *out) {
    tw_listener_stats stats = tw_listener_read_stats(rpc->listener);
    size_t streams = 0, queued = 0;
    for (const tw_session *session = rpc->sessions; session; session = session->next) {
        queued += session->queued;
        for (const tw_outlet *outlet = session->outlets; outlet; outlet = outlet->next) streams++;
    }
    tw_metrics_gauge(out, "clients", "Open inspection websockets.", (double)stats.clients);
    tw_metrics_gauge(out, "streams", "Open streams.", (double)streams);
    tw_metrics_gauge(out, "queued_bytes", "Bytes waiting to be sent to clients.", (double)queued);
    tw_metrics_gauge(out, "client_memory_bytes", "Memory held for all clients together.", (double)rpc->held_bytes);
    tw_metrics_counter(out, "client_memory_refusals_total", "Requests, replies and streams refused for lack of it.",
                       (double)rpc->memory_refusals);
    tw_metrics_counter(out, "long_reads_total", "Requests that were answered from a fork, beside the ticks.",
                       (double)rpc->long_read_count);
    tw_metrics_counter(out, "requests_total", "Requests finished.", (double)rpc->call_count);
    tw_metrics_counter(out, "request_errors_total", "Requests that failed.", (double)rpc->error_count);
    tw_metrics_counter(out, "received_bytes_total", "Bytes received on the inspection port.",
                       (double)stats.bytes_received);
    tw_metrics_counter(out, "sent_bytes_total", "Bytes sent on the inspection port.", (double)stats.bytes_sent);
    tw_metrics_counter(out, "clients_refused_total", "Connections refused for their origin, host, size or number.",
                       (double)stats.refused);
    tw_metrics_counter(out, "clients_dropped_total", "Websockets closed for passing a limit.", (double)stats.dropped);
    tw_metrics_counter(out, "sockets_shed_total", "Silent sockets closed to make room.", (double)stats.shed);
}

static void serve_metrics(tw_rpc *rpc, tw_connection *connection) {
    tw_bytes text = {0};
    if (!rpc->route_to_room) tw_heartbeat_write_metrics(rpc->heartbeat, &text);
    write_port_metrics(rpc, &text);
    for (size_t i = 0; i < TW_RPC_MAX_HOOKS && rpc->metrics[i].write; i++)
        rpc->metrics[i].write(rpc->metrics[i].context, &text);
    tw_http_response response = {
        .content_type = "text/plain; version=0.0.4; charset=utf-8", .body = text.data, .body_size = text.size};
    if (text.failed) tw_connection_respond_text(connection, 503, "out of memory");
    else tw_connection_respond(connection, &response);
    tw_bytes_free(&text);
}

/* The body is a JSON-RPC error, so that a client of /rpc can read it like any other. */
static void deny(tw_connection *connection, bool had_token) {
    char body[256];
    int size =
        snprintf(body, sizeof body,
                 "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32003,\"message\":\"%s\",\"data\":{\"kind\":"
                 "\"denied\"}}}\n",
                 had_token ? "the token is wrong" : "this server needs a token: send Authorization: Bearer TOKEN");
    tw_connection_respond(
        connection, &(tw_http_response){
                        .status = 401, .content_type = "application/json", .body = body, .body_size = (size_t)size});
}

static const tw_method *find_download(const tw_rpc *rpc, const char *path) {
    for (size_t i = 0; i < TW_RPC_MAX_HOOKS && rpc->downloads[i].name; i++) {
        if (strcmp(rpc->downloads[i].name, path) == 0) return &rpc->downloads[i];
    }
    return NULL;
}

static void start_session(tw_rpc *rpc, tw_connection *connection, const tw_http_request *request,
                          const tw_method *download) {
    tw_session *session = tw_session_open(rpc, connection, false, request->bearer);
    if (!session) tw_connection_respond_text(connection, 503, "out of memory");
    else if (download) tw_request_download(session, download);
    else tw_request_receive(session, request->body, request->body_size, TW_ENCODING_JSON);
}

void tw_pages_serve(tw_rpc *rpc, tw_connection *connection, const tw_http_request *request) {
    const char *path = rpc->route_to_room && strcmp(request->path, "/") == 0 ? "/rooms.html" : request->path;
    bool calls = strcmp(path, "/rpc") == 0, metrics = strcmp(path, "/metrics") == 0;
    const tw_method *download = find_download(rpc, path);

    if (calls != (strcmp(request->method, "POST") == 0)) {
        tw_connection_respond_text(connection, 405, calls ? "/rpc takes a POST" : "only /rpc takes a POST");
    } else if ((calls || metrics || download) && tw_access_role(&rpc->access, request->bearer) == TW_ROLE_NONE) {
        deny(connection, request->bearer != NULL);
    } else if (calls || download) {
        start_session(rpc, connection, request, download);
    } else if (metrics) {
        serve_metrics(rpc, connection);
    } else if (strcmp(path, "/healthz") == 0) {
        serve_health(rpc, connection);
    } else if (strcmp(path, "/ws") == 0) {
        tw_connection_respond_text(connection, 400, "/ws is a websocket; a proxy must pass the Upgrade header on");
    } else if (!tw_files_serve(tw_debugger_files, connection, path, page_policy)) {
        tw_connection_respond_text(connection, 404, "nothing is served at this path");
    }
}
