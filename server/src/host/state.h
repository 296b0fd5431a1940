/* The inside of a host, for the files of this folder only.
 *
 * The host's own thread does nearly everything, and holds `mutex` unless it sleeps. The two network threads take that
 * to pass a socket to a room, and for the metrics. */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/queue.h"
#include "code/watch.h"
#include "host/control.h"
#include "host/host.h"
#include "net/listener.h"
#include "play/port.h"
#include "play/verifier.h"
#include "rpc/rpc.h"

enum { TW_MAX_ROOM_NAME = 64, TW_MAX_KINDS = 32, TW_MAX_PARTY = 64 };
enum { TW_ESCAPED_ROOM_NAME_SIZE = 3 * TW_MAX_ROOM_NAME + 1 };

/* A child process that runs one server. All descriptors are -1 without one. */
typedef struct tw_room_process {
    pid_t id;
    int control, play_inlet, debug_inlet, memory_file;
} tw_room_process;

#define TW_NO_ROOM_PROCESS ((tw_room_process){0, -1, -1, -1, -1})

/* One version of a module's code. Its kind and each of its rooms hold a reference. */
typedef struct tw_module_version {
    uint32_t references;
    char path[PATH_MAX];
    int copy; /* Its bundle; -1 for an example, which is loaded in place. */
    const tw_bundle_index *files;
} tw_module_version;

typedef struct tw_room_kind {
    const char *module; /* As on the command line. */
    char name[TW_MAX_NAME + 1];
    char files[PATH_MAX]; /* Its page's folder, or empty. */
    tw_module_version *version;

    /* A room without players that tries the module's file out. */
    tw_room_process trial;
    int64_t trial_deadline; /* 0 once it has succeeded. */
    tw_problem trial_problem;
    tw_module_watch watch;

    uint64_t rooms_created, crashes, ticks_dropped;
} tw_room_kind;

typedef enum tw_room_state {
    TW_ROOM_STARTING,
    TW_ROOM_WAITING,
    TW_ROOM_PLAYING,
    TW_ROOM_PAUSED,
    TW_ROOM_HUNG,
    TW_ROOM_CLOSING,
    TW_ROOM_CRASHED,
    TW_ROOM_STATE_COUNT,
} tw_room_state;

/* Who asked for a room by POST match. */
typedef struct tw_creator {
    bool is_player;                    /* And not an operator. */
    char name[TW_MAX_PLAYER_NAME + 1]; /* Empty for a guest. */
    tw_ip address;
} tw_creator;

typedef struct tw_room {
    char name[TW_MAX_ROOM_NAME + 1];
    char escaped_name[TW_ESCAPED_ROOM_NAME_SIZE]; /* For links and the names of files. */
    char seat_key[TW_TOKEN_SIZE]; /* Signs the tickets that hold its seats, which no later room of its name takes. */
    tw_room_kind *kind;
    tw_module_version *version;
    /* What it was created with, as the data folder keeps it: kind, seats, parameters, properties, private, exclusive,
     * and perhaps code. */
    tw_value *spec;
    tw_creator creator;
    int64_t created;

    tw_room_process process; /* Once it has crashed: its viewer, while someone looks. */
    bool has_started;
    bool was_entered;     /* By a player. */
    bool was_restored;    /* From the data folder. */
    bool is_unwanted;     /* Its files go with it, unless they may have an outbox. */
    bool may_have_outbox; /* In its world file, as its last process left that. */
    bool has_courier;     /* It is over, and its process only empties the outbox. */
    bool is_unresponsive; /* It has let a booking wait, and has not been heard since. */
    int64_t kill_time;    /* 0 unless it has been told to end. */
    bool is_over_memory;  /* It has been made to crash for that. */
    int64_t heard, empty_since;
    tw_control_message status;
    double tick_ms, slowest_tick_ms;
    uint64_t memory;
    uint32_t seats_asked; /* In bookings that it has not answered. */

    tw_document *crash_document;
    const tw_value *crash;         /* The last, even if it came back from that. */
    bool has_crash_to_explain_end; /* It has not come back since. */
    int recording;                 /* Of that crash, or -1. */
    int64_t ended;                 /* When it crashed for good; 0 while it has not. */
} tw_room;

/* A request for seats that a room has yet to answer. Make it the first member of what asks. */
typedef struct tw_booking tw_booking;
struct tw_booking {
    const tw_value *players; /* Their names. It may be empty, to learn that the room has started. */
    const tw_value *claims;  /* Optional: for each of them, those of their own ticket. */
    /* `refusal` is NULL if the seats are held. It may book again. */
    void (*done)(tw_host *host, tw_booking *booking, const tw_problem *refusal);

    tw_room *room;
    uint64_t id;
    int64_t deadline;
    tw_booking *next;
};

typedef struct tw_room_stream tw_room_stream;

typedef enum tw_match_outcome {
    TW_MATCH_JOINED,
    TW_MATCH_CREATED,
    TW_MATCH_REFUSED,
    TW_MATCH_OUTCOME_COUNT
} tw_match_outcome;

struct tw_host {
    tw_host_desc desc;
    tw_logger logger;
    pthread_mutex_t mutex;
    atomic_bool stop_asked;
    int64_t drain_deadline; /* 0 until it is stopping. */

    tw_room_kind kinds[TW_MAX_KINDS];
    size_t kind_count;
    tw_room **rooms; /* The oldest first. */
    size_t room_count, room_capacity;
    uint64_t revision; /* Rises whenever a list of rooms may have changed. */
    tw_booking *bookings;
    uint64_t last_booking;
    uint64_t matches[TW_MATCH_OUTCOME_COUNT];
    int64_t next_tending;
    int data_folder, data_lock; /* Or -1. */

    /* `readable` has every room's control socket. The doorbell's thread wakes the inbox when one has a message. */
    int readable, doorbell, doorbell_stop;
    pthread_t doorbell_thread;
    bool has_doorbell_thread;

    tw_heartbeat *heartbeat;
    tw_inbox *inbox;
    tw_rpc *rpc;
    tw_room_stream *streams;

    struct tw_sidecar *sidecar; /* Or NULL. */

    tw_listener *lobby;
    tw_ticket_verifier *verifier; /* The network thread's. */
    tw_queue visits, answered_visits;
    size_t visit_count; /* The network thread's. */
    tw_bytes listing;   /* The body of GET rooms, as of that revision. */
    uint64_t listing_revision;
};

/* ---- room_process.c ---- */

typedef struct tw_room_launch {
    const tw_room_kind *kind;
    const tw_room *room; /* NULL for a trial. One that has crashed gets a viewer. */
} tw_room_launch;

bool tw_room_process_start(tw_host *host, const tw_room_launch *launch, tw_room_process *process, tw_problem *problem);
/* After it has been waited for: ends all that it started, and closes its descriptors. */
void tw_room_process_release(tw_room_process *process);
/* The memory that is its alone, in bytes. */
uint64_t tw_room_process_memory(const tw_room_process *process);
/* Puts a status from waitpid into words: "was ended by SIGKILL". */
void tw_room_process_describe_end(int status, tw_problem *words);

/* ---- kinds.c ---- */

void tw_room_kind_start_trial(tw_host *host, tw_room_kind *kind);
/* Takes in what a kind's trial has sent, and its end. */
void tw_room_kind_receive(tw_host *host, tw_room_kind *kind);
void tw_room_kind_end_trial(tw_host *host, tw_room_kind *kind, int status);
/* Tries a module's file if it has changed, and gives up on a trial that takes too long. */
void tw_room_kind_tend(tw_host *host, tw_room_kind *kind);
/* `name` may be NULL if there is only one. */
tw_room_kind *tw_room_kind_find(tw_host *host, const char *name, tw_problem *problem);
void tw_module_version_release(tw_module_version *version);

/* ---- room_spec.c ---- */

/* Checks a name, and writes it percent-encoded. */
bool tw_room_escape_name(const char *name, char escaped[TW_ESCAPED_ROOM_NAME_SIZE], tw_problem *problem);
bool tw_room_check_properties(const tw_value *properties, tw_problem *problem);
/* A spec in a document of its own, from any map that has some of a spec's members; or NULL. */
tw_value *tw_room_spec_create(const tw_host *host, const tw_room_kind *kind, const tw_value *wanted,
                              tw_problem *problem);

/* ---- rooms.c ---- */

typedef enum tw_room_origin { TW_ROOM_NEW, TW_ROOM_RESTORED, TW_ROOM_RESTORED_FOR_OUTBOX } tw_room_origin;

/* Starts a room. It takes the spec, also if it fails. Without a name it makes one up. */
tw_room *tw_room_create(tw_host *host, tw_room_kind *kind, const char *name, tw_value *spec, tw_room_origin origin,
                        tw_problem *problem);
tw_room *tw_room_find(const tw_host *host, const char *name);
tw_room *tw_room_find_by_code(const tw_host *host, const tw_room_kind *kind, const char *code);
/* Asks its process to stop cleanly. */
void tw_room_stop(tw_room *room);
/* Ends it for good, with its files once their outbox is empty. The room may be freed. */
void tw_room_close(tw_host *host, tw_room *room);
/* Take in what its process has sent, and its end. After the second, the room may be freed. */
void tw_room_receive(tw_host *host, tw_room *room);
void tw_room_end(tw_host *host, tw_room *room, int status);
/* Holds every room to its limits. */
void tw_rooms_tend(tw_host *host);
/* Frees those that are left, which have no process. */
void tw_rooms_free(tw_host *host);

/* ---- listing.c ---- */

tw_room_state tw_room_read_state(const tw_room *room);
/* Whether it has neither crashed nor begun to close. */
bool tw_room_is_open(const tw_room *room);
const char *tw_room_state_name(tw_room_state state);
/* A count from its last status; 0 if it has none, or has crashed. */
uint64_t tw_room_read_count(const tw_room *room, const char *key);
bool tw_room_is_locked(const tw_room *room);
/* Whether it runs code that has been replaced since, and so gets no new matches. */
bool tw_room_is_draining(const tw_host *host, const tw_room *room);
const tw_value *tw_room_read_properties(const tw_room *room);
/* The members that players may see, and all of the shape Room. */
void tw_room_describe_publicly(const tw_room *room, tw_value *map);
void tw_room_describe(const tw_host *host, const tw_room *room, tw_value *map);
/* A room's link, under one of the host's. */
tw_value *tw_room_format_link(tw_document *document, const char *host_link, const tw_room *room);

/* ---- routing.c: the `route` handlers of the two ports ---- */

tw_routing tw_host_route_player(void *host, tw_net_socket *socket, const char *path, tw_problem *refusal);
tw_routing tw_host_route_debugger(void *host, tw_net_socket *socket, const char *path, tw_problem *refusal);

/* ---- booking.c ---- */

/* `done` runs later, or at once. */
void tw_booking_send(tw_host *host, tw_booking *booking, tw_room *room);
void tw_bookings_answer(tw_host *host, tw_room *room, const tw_value *answer);
/* Refuses those of a room that has gone, and those that have waited too long. */
void tw_bookings_fail(tw_host *host, const tw_room *room, const tw_problem *refusal);
void tw_bookings_tend(tw_host *host);
/* A ticket for a seat that is held, or NULL. */
tw_value *tw_booking_write_ticket(const tw_host *host, const tw_booking *booking, size_t player, tw_document *document);

/* ---- lobby.c: the public port ---- */

bool tw_lobby_open(tw_host *host, tw_problem *problem);
/* Takes up the next request, and says whether there was one. */
bool tw_lobby_serve(tw_host *host);
void tw_lobby_close(tw_host *host);

/* ---- data.c. All do nothing without a data folder. ---- */

#define TW_ROOM_SPEC_ENDING ".room"
#define TW_ROOM_WORLD_ENDING ".tickwire"

bool tw_host_data_open(tw_host *host, tw_problem *problem);
void tw_host_data_restore(tw_host *host);
/* It does not wait for the disk, which would hold up every room's sockets. The room's process does, as it starts. */
bool tw_host_data_save(const tw_host *host, const tw_room *room, tw_problem *problem);
/* From then on, a host that starts only empties its outbox. */
void tw_host_data_mark_ended(const tw_host *host, const tw_room *room);
void tw_host_data_delete(const tw_host *host, const tw_room *room);

/* ---- cluster.c ---- */

/* Starts to report to Agones, if the host runs under that. */
bool tw_host_join_cluster(tw_host *host, tw_problem *problem);

/* ---- methods.c and metrics.c ---- */

extern const tw_method_slice tw_host_methods;
void tw_host_pump_streams(tw_host *host);
void tw_host_end_streams(tw_host *host);
void tw_host_write_metrics(void *context, tw_bytes *out); /* The context is the host. */

/* ---- host.c ---- */

/* The next message from a process, if one waits. */
bool tw_host_receive(tw_host *host, const tw_room_process *process, tw_control_message *message);
/* Logs a line with the room on it. */
void tw_room_log(const tw_host *host, const tw_room *room, tw_verbosity level, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
