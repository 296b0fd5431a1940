/* A stage's part in crashes: it tells the rescuer what is running, and remembers the crash that its world stands
 * before. */
#include "loop/state.h"

void tw_stage_enter_game(const tw_stage *stage) {
    tw_rescuer_set_tick(stage->config->rescuer, tw_world_inspect(stage->world).tick + 1);
    tw_rescuer_enter(stage->config->rescuer);
}

void tw_stage_leave_game(const tw_stage *stage) { tw_rescuer_leave(stage->config->rescuer); }

void tw_stage_forget_crash(tw_stage *stage) {
    tw_document_destroy(stage->crash.document);
    stage->crash = (tw_pending_crash){0};
}

void tw_stage_set_crash(tw_stage *stage, const tw_value *report, const tw_entry *entry) {
    if (!report) return;
    tw_stage_forget_crash(stage);
    tw_document *document = tw_document_create(0);
    stage->crash = (tw_pending_crash){.document = document, .report = tw_value_copy(document, report), .entry = *entry};
    if (entry->data) stage->crash.entry.data = tw_value_bytes(tw_value_binary(document, entry->data, entry->size));
}

const tw_value *tw_stage_crash(const tw_stage *stage) { return stage->crash.report; }

const tw_entry *tw_stage_fatal_entry(const tw_stage *stage) {
    return stage->crash.entry.data ? &stage->crash.entry : NULL;
}

/* A world that is recovered brings its crash along. One that is reloaded, or resumed from an edited copy of the same
 * tick, still stands before ours. */
void tw_stage_carry_crash(tw_stage *stage, tw_stage *other) {
    uint64_t next_tick = tw_world_inspect(other->world).tick + 1;
    tw_rescuer_set_tick(stage->config->rescuer, next_tick);
    if (!other->crash.report && tw_value_get_uint(stage->crash.report, "tick", 0) == next_tick) {
        stage->crash.reloaded |= other->game != stage->game;
        return;
    }
    tw_stage_forget_crash(stage);
    stage->crash = other->crash;
    other->crash = (tw_pending_crash){0};
}

void tw_stage_describe_crash(const tw_stage *stage, tw_value *map) {
    if (!stage->crash.report) {
        tw_value_put_null(map, "crash");
        return;
    }
    tw_value *crash = tw_value_put(map, "crash", tw_value_copy(tw_value_document(map), stage->crash.report));
    tw_value_put_bool(crash, "reloaded", stage->crash.reloaded);
}
