/* The player port's state on the simulation thread, shared by roster.c, commands.c, round.c, frames.c, port.c and
 * methods.c. None of it is needed to replay a match: what is, lives in the world. */
#pragma once

#include <pthread.h>

#include "loop/hooks.h"
#include "play/event_log.h"
#include "play/inputs.h"
#include "play/listener.h"
#include "play/player_index.h"
#include "play/port.h"
#include "play/seats.h"
#include "play/view.h"

enum { TW_KEPT_RESULTS = 64 };

typedef struct tw_player_slot_counts {
    uint64_t commands, frames, frames_skipped, bytes;
    uint64_t frames_partial; /* That held entities or rows back. */
} tw_player_slot_counts;

/* A player who is connected, or is being waited for. */
typedef struct tw_player_slot {
    tw_entity player;
    char name[TW_MAX_PLAYER_NAME + 1];
    tw_player_connection *connection; /* NULL while they are waited for. */
    tw_player_connection *held;       /* In its place, while the game holds a new player. */
    tw_token_hash token;
    uint64_t dropped_at;
    bool removed; /* The game has destroyed or dismissed the player, who is to get one last frame. */

    tw_inputs inputs;

    tw_bytes commands; /* That wait for a tick. */
    uint32_t command_count;
    uint64_t last_command;
    struct {
        uint64_t id;
        char *error;
    } kept[TW_KEPT_RESULTS];
    uint32_t next_kept;

    tw_view view;
    uint32_t phase;       /* Their frames follow the ticks that, with this added, are a multiple of the period. */
    double debt;          /* The bytes by which they are over their budget. */
    uint64_t next_event;  /* The number of the first in the log that they have not been offered. */
    tw_bytes events;      /* That wait for a frame: each a head and a row. */
    tw_bytes results;     /* Likewise: an id, a byte that says if it failed, and an error with its terminator. */
    uint64_t frames_sent; /* On this connection. */
    uint64_t sent_tick, sent_input, sent_avatar;
    bool sent_paused;

    tw_player_slot_counts counts;
    uint64_t component_bytes[TW_MAX_PLAY_TYPES], event_bytes;
    double bytes_per_second;
    uint64_t bytes_at_sample;
} tw_player_slot;

/* What other threads may read, under the port's mutex. */
typedef struct tw_play_totals {
    uint32_t connected, slots;
    uint64_t joins, events_lost, nans;
    int64_t frame_ns;
    tw_input_counts inputs;
    tw_player_slot_counts counts;
} tw_play_totals;

/* What round.c shares with its workers. */
typedef struct tw_frame_round {
    uint64_t tick;
    bool paused;
    double budget;       /* The bytes of one frame. */
    uint32_t far_period; /* In frames. */
    tw_allies allies;
    struct tw_frame_turn *turns; /* The players who are served, by group. */
    size_t *groups;              /* Where each starts, and where the last ends. */
    struct tw_frame_worker *workers;
    size_t turn_count, turn_capacity, group_count, group_capacity, worker_count;
} tw_frame_round;

struct tw_play {
    tw_stage *stage;
    tw_rules *rules; /* NULL if the game takes no players. */
    bool attached;   /* The slots have been matched with the present world. */
    /* The world is paused before a tick that crashed, and is kept as the crash found it. Until that tick has run,
     * nobody is dropped, no input changes, and only players who were connected are let in. */
    bool holds_for_crash;
    tw_play_listener *listener;
    uint32_t max_players;
    tw_seats seats;
    bool locked;
    char world[256];

    tw_player_slot **slots; /* In the order of their entities' ids. */
    size_t slot_count, slot_capacity;
    tw_play_totals totals; /* Without the counts of the present slots. */
    int64_t sampled_at;

    tw_player_index index;
    uint32_t joins_left; /* Before the world next ticks. */
    uint32_t next_phase;

    tw_play_shadow shadow;
    tw_event_log events;
    tw_nan_log nans;
    tw_frame_round round;
    tw_bytes action, lags; /* Actions in the making. */

    pthread_mutex_t mutex;
    tw_play_totals published;
};

/* roster.c: who comes and goes. Between ticks only. */
void tw_roster_read_requests(tw_play *play);
/* Marks the players whose entity is gone or dismissed; and, once they have had their last frame, lets them go. */
void tw_roster_mark_removed(tw_play *play);
void tw_roster_sweep(tw_play *play);
/* Lets go of those who have been waited for long enough. */
void tw_roster_end_grace(tw_play *play);
/* Matches the slots with a new world, and welcomes those who are connected to it. */
void tw_roster_attach(tw_play *play);
/* Ends `holds_for_crash`, and tells the world who has gone meanwhile. */
void tw_roster_end_hold(tw_play *play);
/* Closes a slot's connection with a reason. The player is then waited for. */
void tw_roster_dismiss(tw_play *play, tw_player_slot *slot, tw_bye_reason reason, const char *message);
/* Says bye to all, and frees the slots. It leaves the world alone. */
void tw_roster_close(tw_play *play, tw_bye_reason reason, const char *message);
/* Stops waiting for a player, whom a script has taken over. It leaves the world alone. */
void tw_roster_release(tw_play *play, tw_entity player);
tw_player_slot *tw_roster_find(const tw_play *play, tw_entity player);
void tw_totals_add_slot(tw_play_totals *totals, const tw_player_slot *slot);

/* commands.c. Queueing is false if too many wait. */
bool tw_player_slot_queue_command(tw_player_slot *slot, const tw_play_request *command);
void tw_player_slot_run_commands(tw_play *play, tw_player_slot *slot);

/* round.c */
uint64_t tw_play_frame_period(const tw_play *play);
/* Between ticks: sends a frame to those whose turn it is, or with `only_news` to all for whom something has changed. */
void tw_play_send_frames(tw_play *play, bool only_news);
/* Within a tick, whose half-made state nobody may see: tells of a pause. */
void tw_play_send_pause(tw_play *play);
void tw_frame_round_free(tw_frame_round *round);
