/* History's slice of the method table, and its short handlers. */
#include <inttypes.h>

#include "history/copy.h"
#include "history/state.h"

void tw_history_refuse_tick(tw_call *call, uint64_t tick) {
    tw_timeline *timeline = &tw_call_history(call)->timeline;
    tw_timeline_info kept = tw_timeline_inspect(timeline);
    if (!timeline->budget) {
        tw_call_fail(call, TW_FAULT_UNAVAILABLE, "history is off (--history-mb 0)");
    } else if (!kept.segments) {
        tw_call_fail(call, TW_FAULT_LIMIT, "no history is kept: the world does not fit in %zu MiB (--history-mb)",
                     timeline->budget >> 20);
    } else {
        tw_value *data =
            tw_call_fail(call, TW_FAULT_NOT_FOUND, "tick %" PRIu64 " is not kept: history has %" PRIu64 " to %" PRIu64,
                         tick, kept.oldest, kept.end.tick);
        tw_value_put_uint(data, "oldest", kept.oldest);
        tw_value_put_uint(data, "newest", kept.end.tick);
    }
}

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
    if (tick > history->recorder.since_keyframe.tick) tw_recorder_check(&history->recorder);
    if (tw_timeline_find(&history->timeline, tick, &segment)) tw_pasts_open(&history->pasts, call, tick, segment);
    else tw_history_refuse_tick(call, tick);
}

static void close_past(tw_call *call) { tw_pasts_close(&tw_call_history(call)->pasts, call); }

static void resume(tw_call *call) { tw_pasts_resume(&tw_call_history(call)->pasts, call); }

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
        TW_MEMBERS({"tick", "uint", "From history.info's `oldest` to its `newest`."}),
        TW_MEMBERS({"world", "uint", "Give it to any method or stream to act on this copy."},
                   {"tick", "uint", "As asked."}, {"verified", "bool", "Whether a recorded hash bore the replay out."}),
        "{\"tick\": 0}",
        open_past,
    },
    {
        "history.close",
        "Frees a past world, and ends its streams.",
        TW_METHOD_LIVE,
        TW_MEMBERS({"world", "uint", "From history.open."}),
        .example = "{\"world\": 1}",
        .handle = close_past,
    },
    {
        "history.blame",
        "Finds the last changes of a field by replaying history. It sends rpc.progress, and rpc.cancel ends it.",
        0,
        TW_MEMBERS({"entity", "EntityRef", "It may be dead by now."}, {"component", "string", "The field's component."},
                   {"field?", "string", "Such as `hp`, `position.x` or `slots[2]`; the whole component by default."},
                   {"limit?", "uint", "The most writes to find: 10.", 1, 1000}),
        TW_MEMBERS({"writes", "Write[]", "Newest first."},
                   {"oldest", "uint", "The tick that the search went back to."}),
        "{\"entity\": \"hero\", \"component\": \"Health\", \"field\": \"hp\"}",
        tw_history_blame,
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

static const tw_shape shapes[] = {
    {"Write", "A change of a field.",
     TW_MEMBERS({"tick", "uint", "The tick that it was made in; for one between ticks, the tick before."},
                {"author", "string", "The system, the command's recorder, the client or the player."},
                {"author_kind", "'system'|'command'|'client'|'player'|'host'", "Which of those, or the host program."},
                {"before", "Value|null", "Null if the entity lacked the component."},
                {"after", "Value|null", "Null if it lost the component, or was destroyed."})},
    {0},
};

const tw_method_slice tw_history_methods = {.methods = methods, .shapes = shapes};
