/* History's slice of the method table, and its short handlers. */

#include "history/copy.h"
#include "history/past_job.h"
#include "history/state.h"

static void info(tw_call *call) {
    tw_history *history = tw_call_history(call);
    tw_timeline_info kept = tw_timeline_inspect(&history->timeline);
    uint64_t now = tw_stage_moment(history->live).tick;
    tw_value_put_uint(call->result, "oldest", kept.segments ? kept.oldest : now);
    tw_value_put_uint(call->result, "newest", now);
    tw_value_put_uint(call->result, "bytes", kept.size);
    tw_value_put_uint(call->result, "budget", history->timeline.budget);
    tw_value_put_uint(call->result, "keyframes", kept.segments);
    tw_pasts_list(&history->pasts, tw_value_put_array(call->result, "worlds"));
}

static void open_past(tw_call *call) {
    tw_history *history = tw_call_history(call);
    uint64_t tick = tw_value_get_uint(call->params, "tick", 0), segment;
    /* Older ticks are verified against the hash that came with a keyframe. */
    if (tick > history->recorder.since_keyframe.tick || tw_value_get(call->params, "version"))
        tw_recorder_check(&history->recorder);
    if (tw_timeline_find(&history->timeline, tick, &segment)) tw_pasts_open(&history->pasts, call, segment);
    else tw_timeline_refuse_tick(&history->timeline, call, tick);
}

static void close_past(tw_call *call) { tw_pasts_close(&tw_call_history(call)->pasts, call); }

static void resume(tw_call *call) {
    if (tw_stage_inspect(tw_call_stage(call)).id) tw_past_resume(call);
    else tw_call_fail(call, TW_FAULT_INVALID, "only a world from history.open can be resumed");
}

static void save(tw_call *call) {
    tw_history *history = tw_call_history(call);
    if (tw_value_get_uint(call->params, "world", 0)) {
        tw_call_fail(call, TW_FAULT_INVALID, "only the live world can be saved");
    } else if (!history->recorder.writer) {
        tw_call_fail(call, TW_FAULT_CONFLICT, "there is no world file: start the server with --data FILE");
    } else {
        tw_value_put_uint(call->result, "tick", tw_stage_moment(history->live).tick);
        tw_recorder_save(&history->recorder, tw_recorder_hold(call));
    }
}

static const tw_method methods[] = {
    {
        "history.info",
        "Which ticks can be opened, and what keeping them costs.",
        TW_METHOD_LIVE,
        .result = TW_MEMBERS({"oldest", "uint", "The first tick that can be opened."},
                             {"newest", "uint", "The last: the live world's."},
                             {"bytes", "uint", "The memory that history takes."},
                             {"budget", "uint", "The most that it may take; 0 if history is off."},
                             {"keyframes", "uint", "With none, no tick can be opened."},
                             {"worlds", "uint[]", "The past worlds that are open."}),
        .handle = info,
    },
    {
        "history.open",
        "Rebuilds the world as a tick ended, paused, beside the live one. Fails as a conflict if the replay diverges.",
        TW_METHOD_LIVE,
        TW_MEMBERS({"tick", "uint", "From history.info's `oldest` to its `newest`."},
                   {"version?", "uint",
                    "Go on from there until the world has this version, as a Write or a Moment gives one."}),
        TW_MEMBERS({"world", "uint", "Give it to any method or stream to act on this copy."},
                   {"tick", "uint", "The ticks that are complete."},
                   {"version", "uint", "The one that it has reached."},
                   {"verified", "bool", "Whether a recorded hash bore the replay out."}),
        "{\"tick\": 0}",
        open_past,
    },
    {
        "history.close",
        "Ends a past world's process, and its streams. The role `observe` may close only its own, while no client in "
        "control has changed it.",
        TW_METHOD_LIVE,
        TW_MEMBERS({"world", "uint", "From history.open."}),
        .example = "{\"world\": 1}",
        .handle = close_past,
    },
    {
        "history.resume",
        "Makes a past world the live one, in a new epoch. It first finishes a part-run tick; all past worlds close.",
        TW_METHOD_CONTROLS | TW_METHOD_STEPS,
        TW_MEMBERS({"world", "uint", "From history.open."}),
        TW_MEMBERS({"...", "WorldInfo"}),
        "{\"world\": 1}",
        resume,
    },
    {
        "world.save",
        "Writes a checkpoint to the world file, and answers once it is on disk.",
        TW_METHOD_CONTROLS | TW_METHOD_LIVE,
        .result = TW_MEMBERS({"tick", "uint", "The ticks that were complete."}),
        .handle = save,
    },
    {
        "world.reload",
        "Loads the module again, and carries the world over to it in a new epoch. If that fails, the old one runs on.",
        TW_METHOD_CONTROLS | TW_METHOD_STEPS | TW_METHOD_LIVE,
        TW_MEMBERS({"allow_data_loss?", "bool",
                    "Go on if data would be dropped or narrowed; as --allow-data-loss by default."}),
        TW_MEMBERS({"...", "WorldInfo"}),
        .handle = tw_history_reload,
    },
    {0},
};

const tw_method_slice tw_history_methods = {.methods = methods};
