/* Restores a past world's snapshot, and joins its journal to the history before it. */
#include "history/resume.h"

#include <inttypes.h>
#include <stdlib.h>

#include "history/copy.h"

tw_resumption *tw_resumption_create(tw_call *call, uint64_t epoch, tw_message *message) {
    tw_resumption *resumption = malloc(sizeof *resumption);
    if (!resumption) {
        tw_problem_fail_memory(&call->problem);
        return NULL;
    }
    *resumption = (tw_resumption){call, epoch, *message};
    *message = (tw_message){0};
    tw_call_hold(call);
    return resumption;
}

static bool restart_history(tw_recorder *recorder, tw_stage *next, const tw_resumption *resumption,
                            tw_problem *problem) {
    const tw_value *told = resumption->message.value, *journal = tw_value_get(told, "branch");
    tw_branch branch = {.position = tw_value_get_uint(told, "position", 0),
                        .tick = tw_value_get_uint(told, "tick", 0),
                        .journal = {.data = (uint8_t *)tw_value_bytes(journal), .size = tw_value_count(journal)},
                        .last_tick = tw_stage_moment(next).tick,
                        .author = tw_call_author(resumption->call)};
    return tw_recorder_restart(recorder, &(tw_restart){.next = next, .branch = branch.journal.data ? &branch : NULL},
                               problem);
}

bool tw_resumption_complete(tw_resumption *resumption, tw_recorder *recorder) {
    tw_stage *live = recorder->stage;
    tw_call *call = resumption->call;
    if (resumption->epoch != tw_stage_inspect(live).epoch) {
        tw_call_fail(call, TW_FAULT_CONFLICT, "the live world was replaced in the meantime");
        return false;
    }
    tw_problem problem;
    tw_stage_desc desc = {.config = tw_stage_inspect(live).config, .game = tw_stage_game(live)};
    tw_stage *next = tw_stage_from_snapshot(&desc, resumption->message.snapshot, NULL, &problem);
    if (!next || !restart_history(recorder, next, resumption, &problem)) {
        tw_call_fail(call, TW_FAULT_UNAVAILABLE, "cannot resume: %s", problem.message);
        tw_stage_destroy(next);
        return false;
    }
    tw_stage_swap(live, next);
    tw_event event = {.kind = "reload", .client = tw_session_id(call->session)};
    tw_stage_report(live, event, "the world goes on from tick %" PRIu64 " of its past", tw_stage_moment(live).tick);
    tw_stage_describe(live, call->result);
    return true;
}

void tw_resumption_end(tw_resumption *resumption) {
    tw_message_free(&resumption->message);
    tw_call_release(resumption->call);
    free(resumption);
}
