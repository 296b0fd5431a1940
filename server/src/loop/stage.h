/* A stage is one world with all that goes with running it: its requests, pace, breakpoints, events and streams.
 * Methods and streams see only this, so they work alike on the live world and on a past one.
 *
 * One thread at a time owns a stage, and makes every call on it unless a function says otherwise.
 * See advance.h for running systems, pace.h for the loop and frame control, and journal.h for writes from outside. */
#pragma once

#include <tickwire/observe.h>
#include <tickwire/world.h>

#include "base/logger.h"
#include "loop/errand.h"
#include "loop/events.h"
#include "loop/game.h"
#include "rpc/rpc.h"
#include "rpc/table.h"

typedef struct tw_stage tw_stage;

typedef enum tw_entry_kind {
    TW_ENTRY_METHOD, /* A method that edits: the MessagePack array [name, parameters]. */
    TW_ENTRY_PLAYER, /* Something that a player did, in the play folder's format. */
} tw_entry_kind;

/* One write from outside, as the journal keeps it. World files store these numbers. */
typedef struct tw_entry {
    uint64_t tick;  /* The ticks that were complete. */
    uint32_t place; /* Within the next one, as in tw_world_info: 0 before it began. */
    tw_author author;
    tw_entry_kind kind;
    const void *data;
    size_t size;
} tw_entry;

/* What all the stages of a server share. It is fixed before a second thread sees it, and outlives them. */
typedef struct tw_stage_config {
    tw_world_desc world; /* But for its log. */
    uint32_t request_entities;
    const tw_logger *logger;
    const tw_method_slice *const *slices; /* Where replay finds an entry's method. Ends with NULL. */
    /* Applies a TW_ENTRY_PLAYER to any stage, from the entry and the world alone. False if it changed nothing. */
    bool (*apply_player)(tw_stage *stage, const tw_entry *entry);
    /* Optional: the name of a player that is an author in this world, or NULL. */
    const char *(*name_player)(tw_world *world, uint32_t id);
    struct tw_play *play;       /* The player port, or NULL. */
    struct tw_history *history; /* NULL without a server. */
} tw_stage_config;

/* How the rest of the server takes part in a stage's life. Each is optional, and runs on the stage's thread. They run
 * in the order in which they were added. */
typedef struct tw_stage_hooks {
    void *context;
    /* At each turn of the loop, paused or not: at least every 100 ms, and after tw_inbox_wake. */
    void (*on_turn)(void *context, tw_stage *stage);
    /* Before a tick begins. The place to apply entries, and to set `stepwise`. */
    void (*before_tick)(void *context, tw_stage *stage);
    /* These three run only in ticks that go step by step. `before_step` may apply entries, and may run more than
     * once at a place; the others only read. */
    void (*before_step)(void *context, tw_stage *stage);
    void (*after_command)(void *context, tw_stage *stage, const tw_command_info *command);
    void (*after_step)(void *context, tw_stage *stage, tw_system *ran);
    void (*after_tick)(void *context, tw_stage *stage);
    /* An entry has been applied, replayed ones included. Its bytes last for the call. */
    void (*on_entry)(void *context, tw_stage *stage, const tw_entry *entry);
    /* The world's version has moved without an entry or a step: the host program wrote, or an edit failed half-way.
     * It runs before the next entry, tick or step. */
    void (*on_stray_write)(void *context, tw_stage *stage);
    /* After an edit with `durable: true`: hold the call until it is on disk. Without this hook they are refused. */
    void (*on_durable)(void *context, tw_stage *stage, tw_call *call);
    /* The stage has a new world and epoch. */
    void (*on_swap)(void *context, tw_stage *stage);
} tw_stage_hooks;

#define TW_MAX_STAGE_HOOKS 8

typedef struct tw_pace {
    double speed;
    int64_t deadline; /* Of the next tick. */
    double credit;    /* Under a host's loop: the ticks owed. */
    uint64_t overruns, ticks_dropped;
    int64_t overrun_reported;
    tw_errand *steps; /* Calls of frame.step that are not done, oldest first. */
    atomic_bool quit;
} tw_pace;

struct tw_stage {
    const tw_stage_config *config;
    uint64_t id; /* The parameter `world`: 0 for the live one. */
    uint64_t epoch;
    tw_game *game;
    tw_world *world;
    tw_inbox *inbox;
    tw_pulse *pulse; /* The live stage's; not owned. */
    tw_events *events;
    bool paused;
    const char *standing;    /* A past world's, as in WorldInfo; NULL for the live one. */
    const char *not_durable; /* Why `durable` edits are refused for now, or NULL. */
    bool stepwise;           /* Run the coming tick step by step. Cleared when it ends. */

    /* The rest is for reading outside this folder. */
    uint64_t revision;      /* Rises whenever something that a stream shows may have changed. */
    uint64_t known_version; /* The world's, after the last entry or step. */
    uint64_t tick_start_version;
    uint64_t tick_versions; /* That the last tick took. */
    int64_t hook_ns;        /* The time that hooks took of the tick under way. */
    uint32_t edits;         /* By clients, since the last tick. */
    tw_system *last_step;   /* In the tick under way. */
    unsigned probes;        /* Of tw_probe, for the coming tick. Cleared when it ends. */
    bool observed;          /* The world has an observer. */
    tw_pace pace;
    tw_table table; /* The config's slices. */
    struct tw_breakpoints *breakpoints;
    struct tw_command_log *commands; /* Those that the last step played. */
    tw_errand *watchers;             /* Calls that wait for ticks to pass. */
    struct tw_stream *streams;
    struct tw_world_log *log;
    tw_stage_hooks hooks[TW_MAX_STAGE_HOOKS];
    size_t hook_count;
};

typedef struct tw_stage_desc {
    const tw_stage_config *config;
    tw_game *game; /* Retained. */
    uint64_t id;
    uint64_t epoch;
    uint32_t workers; /* Default: the config's. */
    bool replaying;   /* See tw_world_is_replaying. Such a world logs to its events alone. */
} tw_stage_desc;

/* A paused stage whose world has had the game's `setup`: populate it, or restore a snapshot into it, and then call
 * tw_stage_settle. Any thread. To serve it: tw_rpc_route(rpc, id, stage->inbox), and tw_stage_run on some thread. */
tw_stage *tw_stage_create(const tw_stage_desc *desc, tw_problem *problem);

/* Fails its waiting calls and ends its streams. First remove its route. */
void tw_stage_destroy(tw_stage *stage);

/* Takes the world as it now is for known, after a direct write such as a restore. */
void tw_stage_settle(tw_stage *stage);

/* Keeps the world's errors out of the log while the caller reports them itself, from tw_world_last_error. */
void tw_stage_mute(tw_stage *stage, bool muted);

/* The hooks are copied. There is room for TW_MAX_STAGE_HOOKS. */
void tw_stage_add_hooks(tw_stage *stage, const tw_stage_hooks *hooks);

/* Runs one hook of each set that has it: TW_STAGE_NOTIFY(stage, after_step, stage, ran). */
#define TW_STAGE_NOTIFY(stage, hook, ...)                                                                  \
    for (const tw_stage_hooks *each = (stage)->hooks; each < (stage)->hooks + (stage)->hook_count; each++) \
        if (each->hook) each->hook(each->context, __VA_ARGS__)

/* Gives `stage` the world and the game of `other`, in a new epoch, and destroys `other` with the old world. Streams
 * start afresh, breakpoints carry over by name, and `on_swap` runs. `other` must have no route and no running thread.
 * Not from within a tick. */
void tw_stage_swap(tw_stage *stage, tw_stage *other);

/* Adds to the stage's events, at its present tick. */
void tw_stage_report(tw_stage *stage, tw_event event, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* The same, and writes the message to the log too. Any thread. */
void tw_stage_announce(tw_stage *stage, tw_event event, const char *message);

/* Fills a map with the members of the shape WorldInfo. */
void tw_stage_describe(tw_stage *stage, tw_value *map);

/* An author's name, as the protocol gives it: "Steer", "client 3", "player bob", "host". */
tw_value *tw_stage_name_author(tw_stage *stage, tw_document *document, tw_author author);

/* The stage that a call acts on, its world, and the client as an author. */
static inline tw_stage *tw_call_stage(const tw_call *call) { return call->target; }
static inline tw_world *tw_call_world(const tw_call *call) { return tw_call_stage(call)->world; }
static inline tw_author tw_call_author(const tw_call *call) {
    return (tw_author){TW_AUTHOR_CLIENT, tw_session_id(call->session)};
}
