/* The inside of a stage, for the files of this folder only. */
#pragma once

#include "loop/hooks.h"
#include "loop/tick_starts.h"
#include "rpc/table.h"

typedef struct tw_pace {
    double speed;
    int64_t deadline; /* Of the next tick. */
    int64_t last_tick_ns;
    double credit; /* Under a host's loop: the ticks owed. */
    uint64_t overruns, ticks_dropped;
    int64_t overrun_reported;
    tw_tick_task *steps; /* Calls of frame.step that are not done, oldest first. */
    bool dozes;
    int64_t awake_until;
    atomic_bool quit;
} tw_pace;

/* See tw_stage_set_crash. All zeros for none. */
typedef struct tw_pending_crash {
    tw_document *document;
    tw_value *report;
    tw_entry entry;
    bool reloaded; /* The game's code has been replaced since. */
} tw_pending_crash;

/* For the recorded system that takes the step at that place. */
typedef struct tw_pending_transcript {
    tw_bytes bytes;
    uint64_t tick;
    uint32_t place;
    const char *last_refusal; /* That was logged. */
} tw_pending_transcript;

struct tw_stage {
    const tw_stage_config *config;
    uint64_t id, epoch, revision;
    tw_stage_status status;
    tw_game *game;
    tw_world *world;
    struct tw_world_log *log;
    tw_inbox *inbox;
    tw_heartbeat *heartbeat; /* Not owned. */
    tw_events *events;
    tw_method_table table; /* The config's slices. */
    tw_stage_hooks hooks[TW_HOOKS_SLOT_COUNT];
    tw_pace pace;
    bool paused;
    const char *not_durable; /* Why `durable` edits are refused for now, or NULL. */
    uint64_t known_version;  /* The world's, after the last entry or step. */
    uint64_t tick_versions;  /* That the last tick took. */
    tw_tick_starts tick_starts;
    struct tw_breakpoints *breakpoints;
    struct tw_command_log *commands; /* Those that the last step played. */
    tw_tick_task *tasks;
    struct tw_open_stream *streams;
    bool observed; /* The world has an observer. */
    tw_skipped_commands skipped;
    uint64_t diverged_tick;
    const char *divergence;
    tw_pending_crash crash;
    tw_pending_transcript transcript;
    bool is_live; /* Its module has been told so. */
    const tw_entry *entry_in_hand;

    /* Of the tick that is under way, or about to be. */
    bool stepwise;
    unsigned probes;                      /* Of tw_probe. */
    bool serves_tasks;                    /* It is probed for them, at the readers' expense. */
    int64_t tick_start_ns, plain_tick_ns; /* In processor time; and how much the last tick without tasks took. */
    uint64_t tick_start_version;
    int64_t hook_ns;
    uint32_t edits; /* By clients. */
    tw_system *last_step;
};

/* transcripts.c */
/* Takes the world's version for known, after an entry or a step. */
void tw_stage_note_version(tw_stage *stage);
/* Before systems run. */
void tw_stage_prepare_transcripts(tw_stage *stage);

/* crash.c */
void tw_stage_forget_crash(tw_stage *stage);
/* For a swap, before the two change places. */
void tw_stage_carry_crash(tw_stage *stage, tw_stage *other);
void tw_stage_describe_crash(const tw_stage *stage, tw_value *map);
/* These go around everything that runs game code within the limit on a tick's time. */
void tw_stage_enter_game(const tw_stage *stage);
void tw_stage_leave_game(const tw_stage *stage);

/* Runs one hook of each slot that has it: TW_STAGE_NOTIFY(stage, after_step, stage, ran). */
#define TW_STAGE_NOTIFY(stage, hook, ...)                                                                  \
    for (const tw_stage_hooks *each = (stage)->hooks; each < (stage)->hooks + TW_HOOKS_SLOT_COUNT; each++) \
        if (each->hook) each->hook(each->context, __VA_ARGS__)
