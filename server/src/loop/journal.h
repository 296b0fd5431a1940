/* The one way into a world from outside. Each write is an entry, takes one version, and is told to the `on_entry`
 * hooks; a replay feeds the same entries to the same function, at the same places. */
#pragma once

#include "loop/stage.h"

/* Applies an entry here and now, whatever its `tick` and `place` say: the hooks get the true ones. Between ticks or
 * steps, or in `before_tick` or `before_step`. False if it failed, with the cause in `problem`, which may be NULL. */
bool tw_stage_apply(tw_stage *stage, const tw_entry *entry, tw_problem *problem);

/* The entry that is being applied, or NULL. For the rescuer. */
const tw_entry *tw_stage_entry_in_hand(const tw_stage *stage);

/* Runs a call on the stage that is its target; one that edits goes through the journal. It serves the stage's inbox,
 * and takes local calls too (tw_call_local), whose author is client 0. */
void tw_stage_dispatch(tw_call *call);

/* Refuses `durable` edits with this reason, which must last, until it is called with NULL. */
void tw_stage_refuse_durable(tw_stage *stage, const char *reason);

/* The handler of TW_ENTRY_METHOD. */
bool tw_method_entry_apply(tw_stage *stage, const tw_entry *entry, tw_problem *problem);
tw_value *tw_method_entry_name_author(tw_world *world, uint32_t id, tw_document *document);

/* Makes an edit of the server's own by one of the protocol's methods, which journals it. `params` may be NULL, for out
 * of memory. */
bool tw_stage_edit(tw_stage *stage, const char *method, tw_value *params, tw_problem *problem);

/* The handler of TW_ENTRY_WRITES, for the host's. */
bool tw_writes_entry_apply(tw_stage *stage, const tw_entry *entry, tw_problem *problem);

/* Whether an entry is a recorded system's. It is not applied, but given to the stage just before that system's step, to
 * stand in for the system. NULL takes back the one that was given. */
static inline bool tw_entry_is_transcript(tw_entry_kind kind, tw_author author) {
    return kind == TW_ENTRY_WRITES && author.kind == TW_AUTHOR_SYSTEM;
}
void tw_stage_give_transcript(tw_stage *stage, const tw_entry *entry);
bool tw_stage_has_transcript(const tw_stage *stage);

/* If the world's version has moved without the stage's knowing, makes an entry of the host's writes, or else tells the
 * `on_stray_write` hooks. */
void tw_stage_check_version(tw_stage *stage);

/* The method of that name in the config's slices, or NULL. */
const tw_method *tw_stage_find_method(const tw_stage *stage, const char *name);
