/* A stage is one world with all that goes with running it: its requests, pace, breakpoints, events and streams.
 * Methods and streams see only this, so they work alike on the live world and on a past one.
 *
 * One thread at a time owns a stage, and makes every call on it unless a function says otherwise.
 * See advance.h for running systems, pace.h for the loop and frame control, journal.h for writes from outside, and
 * hooks.h for taking part in all that. */
#pragma once

#include <tickwire/observe.h>
#include <tickwire/world.h>

#include "base/logger.h"
#include "crash/rescuer.h"
#include "loop/entry.h"
#include "loop/events.h"
#include "loop/game.h"
#include "loop/tick_task.h"
#include "rpc/rpc.h"

/* What all the stages of a server share. It is fixed before a second thread sees it, and outlives them. */
typedef struct tw_stage_config {
    tw_world_desc world; /* But for its log. */
    uint32_t request_entities;
    const tw_logger *logger;
    const tw_method_slice *const *slices;   /* Where replay finds an entry's method. Ends with NULL. */
    const tw_entry_handler *entry_handlers; /* By tw_entry_kind, with a row for each. */
    const char *play_url;                   /* The player port's link, or NULL. */
    tw_rescuer *rescuer;                    /* Told when game code runs, and in which tick; or NULL. */
} tw_stage_config;

/* How a stage's world relates to what happened. WorldInfo has it as `standing`. */
typedef enum tw_stage_status {
    TW_STAGE_LIVE,
    TW_STAGE_RECORDED, /* A copy of the past, as it was. */
    TW_STAGE_DEPARTED, /* A copy that was edited, or has run beyond the record. */
    TW_STAGE_DIVERGED, /* A copy whose replay missed a recorded hash. */
} tw_stage_status;

typedef struct tw_stage_desc {
    const tw_stage_config *config;
    tw_game *game; /* Retained. */
    uint64_t id;
    uint64_t epoch;
    tw_heartbeat *heartbeat; /* The live stage's, which must outlive it. */
    uint32_t workers;        /* Default: the config's. */
    bool running;            /* It does not start paused. */
    bool replaying;          /* See tw_world_is_replaying. Such a world logs to its events alone. */
} tw_stage_desc;

/* A stage whose world has had the game's `setup`: populate it, or restore a snapshot into it, and then call
 * tw_stage_settle. Any thread. To serve it: tw_rpc_route(rpc, id, its inbox), and tw_stage_run on some thread. */
tw_stage *tw_stage_create(const tw_stage_desc *desc, tw_problem *problem);

/* Fails its waiting calls and ends its streams. First remove its route. */
void tw_stage_destroy(tw_stage *stage);

/* Takes the world as it now is for known, after a direct write such as a restore. */
void tw_stage_settle(tw_stage *stage);

/* Tells the module that its world is live, and from then on of every swap. */
void tw_stage_go_live(tw_stage *stage);

/* Whether an entity that is no prefab has the world's type of that name. */
bool tw_stage_has_tag(const tw_stage *stage, const tw_type *declared);

/* Keeps the world's errors out of the log while the caller reports them itself, from tw_world_last_error. */
void tw_stage_mute(tw_stage *stage, bool muted);

/* Commands that could not be applied, since the stage was created. */
typedef struct tw_skipped_commands {
    uint64_t for_memory, others;
} tw_skipped_commands;

typedef struct tw_stage_info {
    const tw_stage_config *config;
    uint64_t id; /* The parameter `world`: 0 for the live one. */
    uint64_t epoch;
    uint64_t revision;      /* Rises whenever something that a stream shows may have changed. */
    uint64_t tick_versions; /* That the last tick took. */
    tw_stage_status status;
    bool is_stepping; /* A frame.step is under way. */
    tw_heartbeat *heartbeat;
    tw_skipped_commands skipped;
    uint64_t diverged_tick; /* See tw_stage_set_divergence; 0 and NULL for none. */
    const char *divergence;
} tw_stage_info;

tw_stage_info tw_stage_inspect(const tw_stage *stage);
bool tw_stage_is_paused(const tw_stage *stage);
/* The entities that one request may create, edit or stream. */
uint32_t tw_stage_entity_limit(const tw_stage *stage);

/* A swap replaces these two. */
tw_world *tw_stage_world(const tw_stage *stage);
tw_game *tw_stage_game(const tw_stage *stage);

/* These last as long as the stage. The first three may be asked for on any thread. */
const tw_logger *tw_stage_logger(const tw_stage *stage);
tw_inbox *tw_stage_inbox(const tw_stage *stage);
tw_events *tw_stage_events(const tw_stage *stage);
struct tw_breakpoints *tw_stage_breakpoints(const tw_stage *stage);
/* The commands that the last step played. */
struct tw_command_log *tw_stage_commands(const tw_stage *stage);

void tw_stage_set_status(tw_stage *stage, tw_stage_status status);
const char *tw_stage_status_name(tw_stage_status status);

/* Says that from this tick on, the world is not the one that its file recorded. The message must outlive the stage's
 * requests. */
void tw_stage_set_divergence(tw_stage *stage, uint64_t tick, const char *message);

/* Says that the coming tick is one that has crashed before. The stage keeps a copy of the report, and of the entry that
 * was being applied if its `data` is not NULL, until that tick is complete. A NULL report does nothing. */
void tw_stage_set_crash(tw_stage *stage, const tw_value *report, const tw_entry *entry);
/* That report and that entry; or NULL. */
const tw_value *tw_stage_crash(const tw_stage *stage);
const tw_entry *tw_stage_fatal_entry(const tw_stage *stage);

/* Makes the loop take its next turn at once. Any thread. */
void tw_stage_wake(tw_stage *stage);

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
static inline tw_world *tw_call_world(const tw_call *call) { return tw_stage_world(tw_call_stage(call)); }
static inline tw_author tw_call_author(const tw_call *call) {
    return (tw_author){TW_AUTHOR_CLIENT, tw_session_id(call->session)};
}
