/* The insides of the inspection port, shared by the files of this folder only.
 *
 * A request goes from the network thread to an inbox, and comes back as a delivery in the outbox; so does all that a
 * world sends. Members that are not atomic belong to the network thread, unless a comment says otherwise. */
#pragma once

#include <stdatomic.h>

#include "base/queue.h"
#include "net/listener.h"
#include "rpc/outlet.h"
#include "rpc/rpc.h"
#include "rpc/table.h"

enum {
    TW_CODE_PARSE_ERROR = -32700,
    TW_CODE_INVALID_REQUEST = -32600,
    TW_CODE_METHOD_NOT_FOUND = -32601,
    TW_RPC_MAX_HOOKS = 8,
    TW_RPC_MAX_WRONG_TOKENS = 3,
    TW_RPC_SMALL_BYTES = 64 << 10, /* The memory budget refuses nothing of this size. */
};

typedef enum tw_role { TW_ROLE_NONE, TW_ROLE_OBSERVE, TW_ROLE_CONTROL } tw_role;

/* Tokens are kept and compared as digests, which hides their length too. */
typedef struct tw_access {
    bool required, has_observer;
    unsigned char control[32], observe[32];
    char made[33]; /* The control token, if the server chose it. */
} tw_access;

typedef struct tw_delivery {
    tw_queue_link link;
    /* Runs on the network thread, or with the session closed, and frees the delivery. */
    void (*deliver)(struct tw_delivery *delivery);
} tw_delivery;

typedef struct tw_request_call {
    tw_call call;       /* First, so that a handler's pointer leads back here. */
    const tw_value *id; /* NULL for a notification. */
    bool needs_world;
    const tw_topic *topic;
    tw_outlet *outlet;
    atomic_bool cancelled, was_held;
    atomic_int_least64_t next_progress;
    size_t kept; /* Its share of the memory budget while it is held. */
} tw_request_call;

/* One message: a call, or a batch of them. */
typedef struct tw_request {
    tw_delivery delivery; /* Its link also holds it in an inbox. */
    tw_session *session;
    struct tw_request *next; /* Of the session's unanswered ones. */
    tw_inbox *inbox;
    struct tw_request *next_client, *follower; /* In the inbox's line: another client's first, and this one's next. */
    tw_encoding encoding;
    tw_document *document; /* The decoded message. */
    size_t size;
    atomic_uint holds;
    bool batch, download;
    bool edits, writes; /* Whether a call edits the world; and whether one edits or controls it. */

    /* The world's thread's, until the request is released. */
    bool is_long; /* It has outlasted its slice. */
    struct {
        void (*read)(tw_call *call, void *context);
        void *context;
    } rest;          /* See tw_call_read. */
    bool is_encoded; /* A fork has made `reply`. */
    tw_bytes reply;
    size_t unsent_bytes; /* Of the results, or of that reply. */

    int file;
    const char *file_name;
    size_t count;
    tw_request_call calls[];
} tw_request;

struct tw_outlet {
    tw_delivery end; /* Allocated ahead, so that ending cannot fail. */
    char reason[200];
    tw_session *session;
    tw_outlet *next; /* Of the session's open ones. */
    tw_inbox *inbox; /* The owner's, under the port's mutex. */
    uint64_t id, seq;
    double hz;
    tw_encoding encoding;
    atomic_uint references;
    size_t kept; /* The owner's: its share of the session's `kept`. */
    atomic_bool announced, closed, wants_wake;
    atomic_bool broken; /* A message was lost for want of memory. */
};

struct tw_session {
    tw_rpc *rpc;
    tw_connection *connection;
    tw_session *next;
    uint32_t id;
    bool websocket;
    _Atomic tw_role role;
    int64_t opened;
    int64_t last_read; /* When it last took bytes, or had none waiting. */
    unsigned wrong_tokens;
    tw_request *requests;
    size_t request_count, request_bytes;
    tw_outlet *outlets;
    uint64_t last_stream;
    uint64_t exchange; /* At a relay end: the one that it stands for. */
    atomic_uint references;
    atomic_uint waiting; /* Requests in an inbox. */
    atomic_bool closed;
    atomic_size_t posted, queued; /* Bytes of deliveries in the outbox, and of messages in the connection. */
    atomic_size_t kept;           /* Bytes that its streams' owners keep. */
};

struct tw_inbox {
    tw_queue queue;        /* Requests that have just arrived. */
    pthread_mutex_t mutex; /* For the line, which the network thread empties when the world hangs. */
    tw_request *line;      /* Each client's first request. */
    size_t lined_up;
    tw_time_budget time;
    void *target;
    void (*dispatch)(tw_call *call);
};

typedef struct tw_route {
    struct tw_route *next;
    uint64_t world;
    tw_inbox *inbox;
} tw_route;

struct tw_rpc {
    tw_limits limits;
    tw_access access;
    tw_method_table table;
    tw_document *document; /* Holds the next two. */
    tw_value *description;
    const char *url;
    const tw_logger *logger;
    tw_heartbeat *heartbeat;
    tw_routing (*route_to_room)(void *context, tw_net_socket *socket, const char *path, tw_problem *refusal);
    void *route_context;
    tw_inbox *inbox;
    tw_listener *listener;
    struct tw_relay_end *relay_end; /* Instead of a listener, in a child process. */

    pthread_mutex_t mutex; /* Keeps an inbox from going while the network thread uses it. */
    tw_route *routes;
    tw_queue outbox;

    tw_session *sessions;
    uint32_t last_session;
    struct tw_frames_reader *frames_readers;
    tw_bytes encoded;
    uint64_t call_count, error_count, long_read_count;
    bool hang_logged;

    atomic_size_t held_bytes;   /* Of the memory budget. */
    atomic_size_t unsent_bytes; /* Of results in the outbox. */
    atomic_uint_least64_t memory_refusals;
    uint64_t refusals_seen;

    struct {
        void (*write)(void *context, tw_bytes *out);
        void *context;
    } metrics[TW_RPC_MAX_HOOKS];
    tw_method downloads[TW_RPC_MAX_HOOKS]; /* The name is the path. */
};

/* access.c */
bool tw_access_init(tw_access *access, const tw_access_desc *desc, bool loopback, tw_problem *problem);
/* `token` may be NULL. */
tw_role tw_access_role(const tw_access *access, const char *token);

/* rpc.c. Posting is safe on any thread. */
tw_rpc *tw_rpc_create_portless(const tw_rpc_desc *desc, tw_problem *problem);
void tw_rpc_post(tw_rpc *rpc, tw_delivery *delivery);
void tw_rpc_deliver(tw_rpc *rpc);
/* The memory that one request's results may take as a tree. */
size_t tw_rpc_tree_limit(const tw_rpc *rpc);
/* Whether so many results wait to be encoded that no world should make more. Any thread. */
bool tw_rpc_is_backlogged(const tw_rpc *rpc);

/* memory_budget.c. All but shedding are safe on any thread. */
void tw_memory_count(tw_rpc *rpc, size_t before, size_t after);
bool tw_memory_is_full(const tw_session *session);
/* Whether the client may have that many bytes more. If not, tell it so with tw_memory_fail, which returns false. */
bool tw_memory_allows(const tw_session *session, size_t bytes);
bool tw_memory_fail(const tw_session *session, tw_problem *problem);
/* Brings what one holder has `counted` up to date, and fails if it has grown by more than is allowed. */
bool tw_memory_keep(tw_session *session, size_t *counted, size_t bytes, tw_problem *problem);
/* If anything was refused since the last call, closes the clients that hold memory by not reading. */
void tw_memory_shed(tw_rpc *rpc, int64_t now);

/* session.c. `connection` is NULL for a session whose replies go nowhere. */
tw_session *tw_session_open(tw_rpc *rpc, tw_connection *connection, bool websocket, const char *token);
void tw_session_close(tw_session *session);
/* Replaces `out` with a message. False if it is over the limit of queued bytes by itself. Any thread. */
bool tw_session_encode(const tw_session *session, const tw_value *message, tw_encoding encoding, tw_bytes *out);
/* Sends an encoded message; over HTTP, an empty one is status 204. */
void tw_session_write(tw_session *session, const tw_bytes *message, tw_encoding encoding);
/* Sends a notification, whose `params` may be in any document. Returns NULL, or why it was not sent. */
const char *tw_session_notify(tw_session *session, const char *method, tw_value *params, tw_encoding encoding);
/* Applies back-pressure, or lifts it, after anything has changed what the session has waiting. */
void tw_session_settle(tw_session *session);
/* Whether little waits for the client, in the outbox and the connection together; or in the connection alone. */
bool tw_session_has_room(const tw_session *session);
bool tw_session_is_reading(const tw_session *session);

/* request.c: from a message to an inbox. */
void tw_request_receive(tw_session *session, const void *data, size_t size, tw_encoding encoding);
void tw_request_download(tw_session *session, const tw_method *download);

/* run.c: on the world's thread. Running is false if the request has turned out to be long, and must wait again. */
bool tw_request_may_run(const tw_request *request);
bool tw_request_run(tw_request *request);

/* reply.c: from a finished request to its client. */
void tw_request_release(tw_request *request);
/* Replaces `out` with the reply, which is empty if there is nothing to say, or sets `failed`. */
void tw_request_encode(tw_request *request, tw_bytes *out);
void tw_request_reply(tw_delivery *delivery);

/* call.c */
const char *tw_fault_name(tw_fault fault);
int tw_fault_code(tw_fault fault);

/* inbox.c: fails every request that waits. `system`, which may be NULL, goes into the errors' data. */
void tw_inbox_refuse(tw_inbox *inbox, tw_fault fault, const char *message, const char *system);

/* outlet.c. Opening fails the call and returns NULL at the session's limit. */
tw_outlet *tw_outlet_open(tw_call *call);
/* Gives the outlet to its topic. */
void tw_outlet_hand_over(tw_outlet *outlet, const tw_topic *topic, tw_call *call);
/* Undoes that, for the owner of one whose opening has failed after all. */
void tw_outlet_take_back(tw_outlet *outlet);
void tw_outlet_announce(tw_outlet *outlet);
void tw_outlet_close(tw_outlet *outlet);
void tw_outlet_release(tw_outlet *outlet);
void tw_outlet_wake_owner(tw_outlet *outlet);

/* relay_end.c */
typedef struct tw_relay_end tw_relay_end;
void tw_relay_end_wake(tw_relay_end *end);
void tw_relay_end_write(tw_relay_end *end, const tw_session *session, const tw_bytes *body);

/* frames.c: sends what is due on every `frames` stream, and ends those that are closed. */
extern const tw_method_slice tw_frames_slice;
void tw_frames_send(tw_rpc *rpc);

/* builtin.c */
extern const tw_method_slice tw_builtin_slice;
/* For stream.open: finds the topic, or fails the call. */
const tw_topic *tw_builtin_find_topic(const tw_method_table *table, tw_call *call);
bool tw_builtin_opens_stream(const tw_method *method);

/* pages.c */
void tw_pages_serve(tw_rpc *rpc, tw_connection *connection, const tw_http_request *request);
/* Words a hung world's state. */
void tw_pages_describe_hang(const tw_heartbeat_health *health, char *text, size_t size);
