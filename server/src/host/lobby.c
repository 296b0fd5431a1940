/* The host's public port: POST match, GET rooms, and the game's page. Requests that need the rooms visit the host's
 * thread, and come back to the network thread with their answer. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/play_wire.h>

#include "host/matching.h"
#include "play/www.h"

enum { MAX_BODY = 256 << 10, MAX_VISITS = 4096, SPARE_CLIENTS = 4096 };

typedef struct visit {
    tw_queue_link link;
    tw_connection *connection; /* The network thread's; NULL once the client has gone. */
    bool lists;                /* It is for GET rooms. */
    tw_match_request match;
    tw_bytes body;
} visit;

static const char *name_status(int status) {
    switch (status) {
    case 401: return "bad_ticket";
    case 404: return "not_found";
    case 409: return "full";
    case 429: return "limit";
    case 503: return "unavailable";
    default: return "invalid";
    }
}

static void send_json(tw_connection *connection, int status, const tw_bytes *body) {
    tw_http_response response = {
        .status = (unsigned)status, .content_type = "application/json", .body = body->data, .body_size = body->size};
    if (body->failed) tw_connection_respond_text(connection, 503, "out of memory");
    else tw_connection_respond(connection, &response);
}

static void send_refusal(tw_connection *connection, const tw_problem *refusal) {
    tw_document *document = tw_document_create(0);
    tw_value *map = tw_value_map(document);
    tw_value_put_string(map, "error", name_status(refusal->code));
    tw_value_put_string(map, "message", refusal->message);
    tw_value_put_bool(map, "retry", refusal->code == 429 || refusal->code == 503);
    tw_bytes body = {.failed = tw_document_failed(document)};
    tw_codec_encode(map, TW_ENCODING_JSON, &body);
    send_json(connection, refusal->code, &body);
    tw_bytes_free(&body);
    tw_document_destroy(document);
}

/* ---- The network thread ---- */

static void answer(tw_host *host, visit *done) {
    if (done->connection) {
        tw_connection_set_data(done->connection, NULL);
        if (done->match.refusal.fault) send_refusal(done->connection, &done->match.refusal);
        else send_json(done->connection, 200, &done->body);
    }
    if (done->match.answer) tw_document_destroy(tw_value_document(done->match.answer));
    tw_bytes_free(&done->body);
    free(done);
    host->visit_count--;
}

static void send_back(tw_host *host, visit *done) {
    tw_queue_push(&host->answered_visits, &done->link);
    tw_listener_wake(host->lobby);
}

static void on_matched(tw_host *host, tw_match_request *request) {
    visit *done = (visit *)((char *)request - offsetof(visit, match));
    done->body.failed = tw_document_failed(tw_value_document(request->answer));
    tw_codec_encode(request->answer, TW_ENCODING_JSON, &done->body);
    send_back(host, done);
}

/* The host's own link may name an address that only it can reach, such as 0.0.0.0. */
static const char *find_link(const tw_host *host, const tw_http_request *request, tw_document *document) {
    const char *own = tw_host_play_url(host), *authority = strstr(own, "://") + strlen("://");
    if (host->desc.public_url) return host->desc.public_url;
    if (!*request->host ||
        request->host[strspn(request->host, "-.:[]0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")])
        return own;
    const char *link = tw_value_text(
        tw_value_format(document, "%.*s%s%s", (int)(authority - own), own, request->host, strchr(authority, '/')));
    return link ? link : own;
}

static bool read_match(tw_host *host, tw_match_request *match, const tw_http_request *request) {
    tw_document *document = tw_document_create(0);
    *match = (tw_match_request){
        .done = on_matched, .answer = tw_value_map(document), .link = find_link(host, request, document)};
    if (match->answer) return tw_match_request_read(host, match, request);
    tw_document_destroy(document);
    return tw_problem_refuse(&match->refusal, 503, "out of memory");
}

static void start_visit(tw_host *host, tw_connection *connection, const tw_http_request *request, bool lists) {
    visit *self = host->visit_count < MAX_VISITS ? calloc(1, sizeof *self) : NULL;
    if (!self) {
        send_refusal(connection, &(tw_problem){.message = "too many requests wait for the host", .code = 503});
        return;
    }
    host->visit_count++;
    self->connection = connection;
    self->lists = lists;
    if (!lists && !read_match(host, &self->match, request)) {
        answer(host, self);
        return;
    }
    tw_connection_set_data(connection, self);
    tw_queue_push(&host->visits, &self->link);
    tw_inbox_wake(host->inbox);
}

static void on_request(void *context, tw_connection *connection, const tw_http_request *request) {
    tw_host *host = context;
    bool is_post = strcmp(request->method, "POST") == 0, matches = strcmp(request->path, "/match") == 0;
    bool lists = strcmp(request->path, "/rooms") == 0 || strcmp(request->path, "/rooms/") == 0;
    if (matches != is_post) tw_connection_respond_text(connection, 405, "match takes a POST, and nothing else does");
    else if (matches || lists) start_visit(host, connection, request, lists);
    else tw_www_serve(*host->kinds->files ? host->kinds->files : NULL, connection, request);
}

static void on_close(void *host, tw_connection *connection) {
    (void)host;
    visit *waiting = tw_connection_data(connection);
    if (waiting) waiting->connection = NULL;
}

static void on_wake(void *context) {
    tw_host *host = context;
    for (tw_queue_link *done; (done = tw_queue_pop(&host->answered_visits));) answer(host, (visit *)done);
}

/* ---- The host's thread ---- */

static void refresh_listing(tw_host *host) {
    if (host->listing.size && host->listing_revision == host->revision) return;
    tw_document *document = tw_document_create(0);
    tw_value *map = tw_value_map(document), *list = tw_value_put_array(map, "rooms");
    for (size_t i = 0; i < host->room_count; i++) {
        const tw_room *room = host->rooms[i];
        if (room->has_started && tw_room_is_open(room) && !tw_value_get_bool(room->spec, "private", false))
            tw_room_describe_publicly(room, tw_value_push_map(list));
    }
    tw_bytes_free(&host->listing);
    if (tw_document_failed(document) || !tw_codec_encode(map, TW_ENCODING_JSON, &host->listing))
        tw_bytes_free(&host->listing);
    host->listing_revision = host->revision;
    tw_document_destroy(document);
}

bool tw_lobby_serve(tw_host *host) {
    visit *next = (visit *)tw_queue_pop(&host->visits);
    if (next && next->lists) {
        refresh_listing(host);
        next->body.failed = !host->listing.size;
        tw_bytes_append(&next->body, host->listing.data, host->listing.size);
        send_back(host, next);
    } else if (next) {
        tw_match_request_start(host, &next->match);
    }
    return next != NULL;
}

bool tw_lobby_open(tw_host *host, tw_problem *problem) {
    const tw_play_port_desc *port = &host->desc.server->play;
    /* With TLS, every player's socket stays here as a tunnel, which takes two places. */
    size_t tunnels = port->tls_cert ? (size_t)host->desc.limits.rooms * host->desc.limits.room_players : 0;
    tw_listener_desc desc = tw_play_describe_port(port, &host->logger);
    desc.max_clients = SPARE_CLIENTS + 2 * tunnels;
    desc.max_message_bytes = MAX_BODY;
    desc.handlers = (tw_listener_handlers){
        .on_request = on_request, .on_close = on_close, .on_wake = on_wake, .route = tw_host_route_player};
    desc.context = host;
    host->lobby = tw_listener_create(&desc, problem);
    return host->lobby != NULL;
}

void tw_lobby_close(tw_host *host) {
    tw_listener_destroy(host->lobby);
    on_wake(host);
    for (tw_queue_link *left; (left = tw_queue_pop(&host->visits));) answer(host, (visit *)left);
    tw_bytes_free(&host->listing);
}
