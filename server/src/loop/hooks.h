/* How the rest of the server takes part in a stage's life. */
#pragma once

#include "loop/stage.h"
#include "process/channel.h"

/* A stage has one set of hooks for each of these purposes, and every hook runs in this order. */
typedef enum tw_hooks_slot {
    TW_HOOKS_REPLAY,   /* Feeds in the journal, so that all the others see the world as it was. */
    TW_HOOKS_VERIFY,   /* Its twin must be there before the players' entries of a tick. */
    TW_HOOKS_HISTORY,  /* Copies, searches and reloads. It may swap the world, which the rest then see. */
    TW_HOOKS_RECORD,   /* A tick is recorded before anyone outside hears of it. */
    TW_HOOKS_SHUTDOWN, /* Counts its tags before the players' entries can add one. */
    TW_HOOKS_PLAYERS,
    TW_HOOKS_TICK_STARTS,
    TW_HOOKS_SERVICES,
    TW_HOOKS_METRICS,
    TW_HOOKS_CLUSTER, /* Reports the players as they are after this turn. */
    TW_HOOKS_SLOT_COUNT,
} tw_hooks_slot;

/* Each is optional, and runs on the stage's thread. */
typedef struct tw_stage_hooks {
    void *context;
    /* At each turn of the loop, paused or not: at least every 100 ms unless it dozes, and after tw_stage_wake. */
    void (*on_turn)(void *context, tw_stage *stage);
    /* Before a tick begins. The place to apply entries, and for tw_stage_go_stepwise. */
    void (*before_tick)(void *context, tw_stage *stage);
    /* These three run only in ticks that go step by step. `before_step` may apply entries, and may run more than
     * once at a place; the others only read. */
    void (*before_step)(void *context, tw_stage *stage);
    void (*after_command)(void *context, tw_stage *stage, const tw_command_info *command);
    void (*after_step)(void *context, tw_stage *stage, tw_system *ran);
    void (*after_tick)(void *context, tw_stage *stage);
    /* An entry has been applied, replayed ones included. Its bytes last for the call. */
    void (*on_entry)(void *context, tw_stage *stage, const tw_entry *entry);
    /* A recorded system has run for real, and this is its TW_ENTRY_WRITES. The world is still within that system. */
    void (*on_transcript)(void *context, tw_stage *stage, const tw_entry *entry);
    /* Something was written that no entry can hold: a structural change by the host program or within a recorded
     * system, or an edit that failed half-way. It runs within that system, or else before the next entry, tick or step.
     */
    void (*on_stray_write)(void *context, tw_stage *stage);
    /* After an edit with `durable: true`: hold the call until it is on disk. Without this hook they are refused. */
    void (*on_durable)(void *context, tw_stage *stage, tw_call *call);
    /* The stage has a new world and epoch. */
    void (*on_swap)(void *context, tw_stage *stage);
    /* Under TW_PROBE_LOOKUPS, and on any of the world's threads: as in tw_observer. */
    void (*on_lookup)(void *context, tw_entity entity, const tw_type *type, bool write);
    /* Only in TW_HOOKS_HISTORY: see tw_stage_delegate. */
    void (*on_delegate)(void *context, tw_call *call, tw_message *order);
} tw_stage_hooks;

/* Copies the hooks into a slot that is free. */
void tw_stage_attach(tw_stage *stage, tw_hooks_slot slot, const tw_stage_hooks *hooks);
void tw_stage_detach(tw_stage *stage, tw_hooks_slot slot);

/* The context of a slot's hooks, or NULL. A folder's methods find their state with it. */
void *tw_stage_context(const tw_stage *stage, tw_hooks_slot slot);

/* Has a child process answer a call on this stage, for a handler whose work runs game code. The order's type names the
 * job (history/child_job.h). The order is left for the caller to free, and may be empty by then. */
bool tw_stage_can_delegate(const tw_stage *stage);
void tw_stage_delegate(tw_call *call, tw_message *order);
