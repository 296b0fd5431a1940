/* The inspection port's life, and what it does at each of the listener's events. */
#include <assert.h>
#include <stdlib.h>

#include "base/clock.h"
#include "net/address.h"
#include "rpc/state.h"

#define DEFAULT_ADDRESS "localhost:7470"
/* How long a websocket may take to show a token. */
#define AUTH_PATIENCE (10 * TW_SECOND)
/* How long requests wait for a silent world: briefly if a system is to blame, longer if it is some other work. */
#define SYSTEM_PATIENCE (3 * TW_SECOND)
#define LOOP_PATIENCE (30 * TW_SECOND)
/* A result may take this much more memory as a tree than the limit of queued bytes. */
#define TREE_BYTES_PER_BYTE 8
#define BACKLOG_BYTES ((size_t)16 << 20)
#define KEPT_BYTES ((size_t)1 << 20) /* The encoding buffer is not kept past this size. */
#define MOST_DEFAULT_TOTAL ((uint64_t)1 << 30)

size_t tw_rpc_tree_limit(const tw_rpc *rpc) { return TREE_BYTES_PER_BYTE * rpc->limits.queued_bytes; }

bool tw_rpc_is_backlogged(const tw_rpc *rpc) { return rpc->unsent_bytes > BACKLOG_BYTES; }

void tw_rpc_post(tw_rpc *rpc, tw_delivery *delivery) {
    tw_queue_push(&rpc->outbox, &delivery->link);
    if (rpc->relay_end) tw_relay_end_wake(rpc->relay_end);
    else tw_listener_wake(rpc->listener);
}

/* Only those that are there now, so that a busy world cannot keep the thread from its sockets. */
void tw_rpc_deliver(tw_rpc *rpc) {
    for (size_t count = tw_queue_count(&rpc->outbox); count; count--) {
        tw_delivery *delivery = (tw_delivery *)tw_queue_pop(&rpc->outbox);
        delivery->deliver(delivery);
        if (rpc->encoded.capacity > KEPT_BYTES) tw_bytes_free(&rpc->encoded);
    }
}

static void on_request(void *rpc, tw_connection *connection, const tw_http_request *request) {
    tw_pages_serve(rpc, connection, request);
}

static void on_open(void *rpc, tw_connection *connection, const char *bearer) {
    if (!tw_session_open(rpc, connection, true, bearer)) tw_connection_close(connection, 1011, "out of memory");
}

static void on_message(void *rpc, tw_connection *connection, const uint8_t *data, size_t size, bool binary) {
    (void)rpc;
    tw_request_receive(tw_connection_data(connection), data, size, binary ? TW_ENCODING_MSGPACK : TW_ENCODING_JSON);
}

static void on_drain(void *rpc, tw_connection *connection) {
    (void)rpc;
    tw_session_settle(tw_connection_data(connection));
}

static void on_close(void *rpc, tw_connection *connection) {
    (void)rpc;
    if (tw_connection_data(connection)) tw_session_close(tw_connection_data(connection));
}

static void on_wake(void *rpc) { tw_rpc_deliver(rpc); }

static tw_routing route(void *context, tw_net_socket *socket, const char *path, tw_problem *refusal) {
    tw_rpc *rpc = context;
    return rpc->route_to_room(rpc->route_context, socket, path, refusal);
}

static void refuse_if_hung(tw_rpc *rpc) {
    tw_heartbeat_health health = tw_heartbeat_read_health(rpc->heartbeat);
    if (health.silent_ns < (health.system[0] ? SYSTEM_PATIENCE : LOOP_PATIENCE)) {
        rpc->hang_logged = false;
        return;
    }
    char message[256];
    tw_pages_describe_hang(&health, message, sizeof message);
    if (!rpc->hang_logged) tw_logger_write(rpc->logger, TW_VERBOSITY_ERROR, "%s", message);
    rpc->hang_logged = true;
    tw_inbox_refuse(rpc->inbox, TW_FAULT_UNAVAILABLE, message, health.system[0] ? health.system : NULL);
}

static void on_timer(void *context) {
    tw_rpc *rpc = context;
    int64_t now = tw_monotonic_ns();
    for (tw_session *session = rpc->sessions; session; session = session->next) {
        if (session->role == TW_ROLE_NONE && now - session->opened > AUTH_PATIENCE) {
            tw_connection_close(session->connection, 1008, "no token came in time: call session.auth first");
        }
        tw_session_settle(session);
    }
    tw_memory_shed(rpc, now);
    tw_frames_send(rpc);
    refuse_if_hung(rpc);
}

static uint64_t or_default(uint64_t given, uint64_t fallback) { return given ? given : fallback; }

/* All clients together may have as much as the world, but no less than one of them may. */
static uint64_t default_total(uint64_t world_bytes, uint64_t queued_bytes) {
    uint64_t total = world_bytes && world_bytes < MOST_DEFAULT_TOTAL ? world_bytes : MOST_DEFAULT_TOTAL;
    return total > queued_bytes ? total : queued_bytes;
}

static tw_limits with_defaults(const tw_limits *given, uint64_t world_bytes) {
    tw_limits limits = {
        .message_bytes = or_default(given->message_bytes, 4 << 20),
        .elements = or_default(given->elements, 500000),
        .batch = or_default(given->batch, 256),
        .streams = or_default(given->streams, 64),
        .queued_bytes = or_default(given->queued_bytes, 64 << 20),
        .clients = or_default(given->clients, 128),
        .stream_bytes = or_default(given->stream_bytes, 1 << 30),
    };
    limits.total_bytes = or_default(given->total_bytes, default_total(world_bytes, limits.queued_bytes));
    return limits;
}

static bool build_table(tw_rpc *rpc, const tw_method_slice *const *slices, tw_problem *problem) {
    for (; slices && *slices; slices++) {
        if (!tw_method_table_add(&rpc->table, *slices, problem)) return false;
    }
    if (!tw_method_table_add(&rpc->table, &tw_builtin_slice, problem) ||
        (!rpc->route_to_room && !tw_method_table_add(&rpc->table, &tw_frames_slice, problem)) ||
        !tw_method_table_verify(&rpc->table, problem)) {
        return false;
    }
    rpc->description = tw_method_table_describe(&rpc->table, rpc->document);
    return true;
}

static bool open_port(tw_rpc *rpc, const tw_access_desc *access, tw_problem *problem) {
    const char *listen = access->listen ? access->listen : DEFAULT_ADDRESS;
    /* A room's host has made a token if its own address needs one. */
    bool is_inlet = tw_address_is_inlet(listen);
    tw_address address;
    if ((!is_inlet && !tw_address_parse(listen, &address, problem)) ||
        !tw_access_init(&rpc->access, access, is_inlet || tw_address_is_loopback(&address), problem)) {
        return false;
    }
    tw_listener_desc desc = {
        .address = listen,
        .subprotocol = "tickwire.v1",
        .tls_cert = access->tls_cert,
        .tls_key = access->tls_key,
        .path_prefix = access->path_prefix,
        .allow_origins = access->allow_origins,
        .loopback_host_only = !rpc->access.required,
        .max_clients = rpc->limits.clients,
        .max_message_bytes = rpc->limits.message_bytes,
        .max_queued_bytes = rpc->limits.queued_bytes,
        .max_per_address = access->max_per_address,
        .trusted_proxies = access->trusted_proxies,
        .ping_seconds = access->ping_seconds,
        .logger = rpc->logger,
        .handlers = {on_request, on_open, on_message, on_drain, on_close, on_wake, on_timer,
                     .route = rpc->route_to_room ? route : NULL},
        .context = rpc,
    };
    rpc->listener = tw_listener_create(&desc, problem);
    if (!rpc->listener) return false;
    rpc->url = tw_value_text(tw_value_format(rpc->document, "%s%s%s", tw_listener_url(rpc->listener),
                                             rpc->access.made[0] ? "#token=" : "", rpc->access.made));
    return !tw_document_failed(rpc->document) || tw_problem_set(problem, "out of memory");
}

tw_rpc *tw_rpc_create_portless(const tw_rpc_desc *desc, tw_problem *problem) {
    tw_rpc *rpc = calloc(1, sizeof *rpc);
    if (!rpc) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    rpc->limits = with_defaults(&desc->access.limits, desc->world_bytes);
    rpc->document = tw_document_create(0);
    rpc->logger = desc->logger;
    rpc->heartbeat = desc->heartbeat;
    rpc->route_to_room = desc->route_to_room;
    rpc->route_context = desc->route_context;
    rpc->inbox = desc->inbox;
    pthread_mutex_init(&rpc->mutex, NULL);
    /* A reply must never be lost, so the outbox's bound is the sum of what each session may have waiting. */
    tw_queue_init(&rpc->outbox, SIZE_MAX);
    if (build_table(rpc, desc->slices, problem)) return rpc;
    tw_rpc_destroy(rpc);
    return NULL;
}

tw_rpc *tw_rpc_create(const tw_rpc_desc *desc, tw_problem *problem) {
    tw_rpc *rpc = tw_rpc_create_portless(desc, problem);
    if (!rpc || open_port(rpc, &desc->access, problem)) return rpc;
    tw_rpc_destroy(rpc);
    return NULL;
}

bool tw_rpc_start(tw_rpc *rpc, tw_problem *problem) { return tw_listener_start(rpc->listener, problem); }

void tw_rpc_stop(tw_rpc *rpc) {
    if (rpc) tw_listener_stop(rpc->listener);
}

void tw_rpc_destroy(tw_rpc *rpc) {
    if (!rpc) return;
    tw_rpc_stop(rpc);
    /* With every session closed, these send nothing and only free. */
    tw_frames_send(rpc);
    while (tw_queue_count(&rpc->outbox)) tw_rpc_deliver(rpc);
    while (rpc->routes) tw_rpc_route(rpc, rpc->routes->world, NULL);

    tw_listener_destroy(rpc->listener);
    tw_queue_destroy(&rpc->outbox);
    pthread_mutex_destroy(&rpc->mutex);
    tw_bytes_free(&rpc->encoded);
    tw_document_destroy(rpc->document);
    free(rpc);
}

const char *tw_rpc_url(const tw_rpc *rpc) { return rpc->url; }

uint64_t tw_rpc_count_clients(const tw_rpc *rpc) { return tw_listener_read_stats(rpc->listener).clients; }

bool tw_rpc_route(tw_rpc *rpc, uint64_t world, tw_inbox *inbox) {
    tw_route *added = inbox ? malloc(sizeof *added) : NULL;
    if (inbox && !added) return false;
    pthread_mutex_lock(&rpc->mutex);
    tw_route **link = &rpc->routes;
    while (*link && (*link)->world != world) link = &(*link)->next;
    tw_route *removed = *link, *rest = removed ? removed->next : NULL;
    if (added) *added = (tw_route){rest, world, inbox};
    *link = added ? added : rest;
    pthread_mutex_unlock(&rpc->mutex);
    free(removed);
    return true;
}

void tw_rpc_add_metrics(tw_rpc *rpc, void (*write)(void *context, tw_bytes *out), void *context) {
    size_t slot = 0;
    while (rpc->metrics[slot].write) slot++;
    assert(slot + 1 < TW_RPC_MAX_HOOKS);
    rpc->metrics[slot].write = write;
    rpc->metrics[slot].context = context;
}

void tw_rpc_add_download(tw_rpc *rpc, const char *path, void (*handle)(tw_call *call)) {
    size_t slot = 0;
    while (rpc->downloads[slot].name) slot++;
    assert(slot + 1 < TW_RPC_MAX_HOOKS);
    rpc->downloads[slot] = (tw_method){.name = path, .flags = TW_METHOD_LIVE, .handle = handle};
}
