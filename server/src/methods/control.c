/* Frame control and breakpoints: frame.* and break.*. */
#include <inttypes.h>

#include "loop/advance.h"
#include "loop/pace.h"
#include "methods/methods.h"
#include "methods/page.h"
#include "stepping/breakpoints.h"
#include "stepping/diff.h"
#include "values/lookup.h"

static void pause_world(tw_call *call) {
    tw_stage_pause(tw_call_stage(call), tw_session_id(call->session));
    tw_stage_describe(tw_call_stage(call), call->result);
}

static void resume_world(tw_call *call) {
    tw_stage_resume(tw_call_stage(call), tw_session_id(call->session));
    tw_stage_describe(tw_call_stage(call), call->result);
}

static void set_speed(tw_call *call) {
    tw_stage_set_speed(tw_call_stage(call), tw_value_get_f64(call->params, "factor", 1));
    tw_stage_describe(tw_call_stage(call), call->result);
}

static void step_ticks(tw_call *call) {
    tw_stage_step_ticks(tw_call_stage(call), call, tw_value_get_uint(call->params, "ticks", 1));
}

static void step_system(tw_call *call) {
    tw_stage *stage = tw_call_stage(call);
    if (tw_stage_inspect(stage).is_stepping) {
        tw_call_fail(call, TW_FAULT_CONFLICT, "a frame.step is under way: wait for it, or end it with frame.pause");
        return;
    }
    tw_stage_pause(stage, tw_session_id(call->session));
    tw_stage_probe(stage, TW_PROBE_TRACE);
    bool has_step = tw_stage_begin_tick(stage);
    tw_diff *diff = NULL;
    if (tw_value_get_bool(call->params, "diff", false) && !(diff = tw_diff_begin(tw_stage_world(stage)))) {
        tw_call_fail_memory(call);
        return;
    }
    tw_system *ran = has_step ? tw_stage_step(stage) : NULL;
    tw_stage_beat(stage);
    tw_stage_describe(stage, call->result);
    tw_value_put_string(call->result, "system", ran ? tw_system_inspect(ran).name : NULL);
    if (diff)
        tw_diff_end(diff, ran, tw_stage_commands(stage), tw_value_get_uint(call->params, "limit", TW_PAGE_DEFAULT),
                    call->result);
}

static void add_breakpoint(tw_call *call) {
    tw_breakpoints_add(tw_stage_breakpoints(tw_call_stage(call)), &call->problem, call->params, call->result);
}

static void list_breakpoints(tw_call *call) {
    tw_breakpoints_describe(tw_stage_breakpoints(tw_call_stage(call)), tw_value_put_array(call->result, "breakpoints"));
}

static void remove_breakpoint(tw_call *call) {
    uint64_t id = tw_value_get_uint(call->params, "id", 0);
    if (tw_breakpoints_remove(tw_stage_breakpoints(tw_call_stage(call)), id)) tw_value_put_uint(call->result, "id", id);
    else tw_call_fail(call, TW_FAULT_NOT_FOUND, "there is no breakpoint %" PRIu64, id);
}

static const tw_member world_info[] = {{"...", "WorldInfo"}, {0}};

static const tw_method methods[] = {
    {.name = "frame.pause",
     .summary = "Pauses between two ticks. It also ends a `frame.step` that is under way.",
     .flags = TW_METHOD_CONTROLS,
     .result = world_info,
     .handle = pause_world},
    {.name = "frame.resume",
     .summary = "Runs on, without making up for the pause.",
     .flags = TW_METHOD_CONTROLS,
     .result = world_info,
     .handle = resume_world},
    {.name = "frame.step",
     .summary = "Pauses, and runs ticks as fast as it can; the rest of one under way counts as the first. It answers "
                "once they are done or a breakpoint stops them.",
     .flags = TW_METHOD_CONTROLS | TW_METHOD_STEPS,
     .params = TW_MEMBERS({"ticks?", "uint", "1 by default.", 1, 1e9}),
     .result = world_info,
     .example = "{\"ticks\": 60}",
     .handle = step_ticks},
    {.name = "frame.step_system",
     .summary = "Pauses, and runs the next system that is neither a group nor skipped, or the next playback that has "
                "commands.",
     .flags = TW_METHOD_CONTROLS | TW_METHOD_STEPS,
     .params =
         TW_MEMBERS({"diff?", "bool", "Also say what it changed."},
                    {"limit?", "uint", "The most changes and commands to list; 1,000 by default.", 0, TW_PAGE_MAX}),
     .result =
         TW_MEMBERS({"...", "WorldInfo"}, {"system", "string|null", "What ran; null if the tick had nothing to run."},
                    {"changes?", "Change[]"}, {"changes_total?", "uint"},
                    {"commands?", "Command[]", "Those that it recorded, or as a playback, played."},
                    {"commands_total?", "uint"}, {"stamped?", "Stamped[]"}),
     .example = "{\"diff\": true}",
     .handle = step_system},
    {.name = "frame.speed",
     .summary = "Changes the pace of ticks, but never their dt.",
     .flags = TW_METHOD_CONTROLS,
     .params = TW_MEMBERS({"factor", "number", "1 is real time.", 0.001, 1000}),
     .result = world_info,
     .example = "{\"factor\": 0.25}",
     .handle = set_speed},
    {.name = "break.add",
     .summary = "Adds a breakpoint. One on a system stops before it. The others stop after the system or playback that "
                "met them, and name that system, or the one that recorded the command. Edits by clients meet none.",
     .flags = TW_METHOD_CONTROLS,
     .params = TW_MEMBERS({"...", "BreakSpec"}),
     .result = TW_MEMBERS({"...", "Breakpoint"}),
     .example = "{\"where\": \"Health.hp < 0\"}",
     .handle = add_breakpoint},
    {.name = "break.list",
     .summary = "Lists the breakpoints.",
     .flags = TW_METHOD_FORKS,
     .result = TW_MEMBERS({"breakpoints", "Breakpoint[]"}),
     .handle = list_breakpoints},
    {.name = "break.remove",
     .summary = "Removes a breakpoint.",
     .flags = TW_METHOD_CONTROLS,
     .params = TW_MEMBERS({"id", "uint"}),
     .result = TW_MEMBERS({"id", "uint"}),
     .example = "{\"id\": 1}",
     .handle = remove_breakpoint},
    {0},
};

static const tw_shape shapes[] = {
    {"BreakSpec", "One of `system`, `tick`, `where` and `nan`; or `entity` with `component` or `on`.",
     TW_MEMBERS({"system?", "string", "Stop before this system, playback or group."},
                {"tick?", "uint", "Stop once this many ticks are complete."},
                {"where?", "string",
                 "Stop when a step changes what this query tests on an entity that then matches. That entity stops the "
                 "world again only after it has ceased to match."},
                {"nan?", "true", "Stop when any float turns NaN."}, {"entity?", "EntityRef"},
                {"component?", "string", "Stop when the entity's value of this changes."},
                {"field?", "string", "Or only this part of it, such as `position.x`."},
                {"on?", "'destroy'", "Stop when the entity is destroyed."})},
    {"Breakpoint", "A breakpoint that is set.",
     TW_MEMBERS({"id", "uint"}, {"kind", "'system'|'tick'|'where'|'nan'|'change'|'destroy'"},
                {"text", "string", "A label."}, {"hits", "uint"}, {"entity?", "Entity"}, {"...", "BreakSpec"})},
    {"Stop", "Why a breakpoint paused the world.",
     TW_MEMBERS({"break", "uint", "Its id."}, {"reason", "string", "`Velocity.x is NaN on drone-7`."},
                {"system", "string|null", "The one at fault, or the one about to run."},
                {"via_command", "bool", "The system wrote through a command."}, {"entity", "Entity|null"},
                {"name", "string|null", "The entity's."}, {"component", "string|null"}, {"field", "string|null"},
                {"before", "Value|null"}, {"after", "Value|null"})},
    {"Change", "One thing that a step did.",
     TW_MEMBERS({"kind", "'set'|'add'|'remove'|'create'|'destroy'|'enable'|'disable'"}, {"entity", "Entity"},
                {"name", "string|null"}, {"system", "string", "In a playback, the one that recorded the command."},
                {"component", "string|null"}, {"field", "string|null", "Null where `before` and `after` are whole."},
                {"before", "Value|null"}, {"after", "Value|null"})},
    {"Command", "A recorded command.",
     TW_MEMBERS({"system", "string"}, {"op", "string"}, {"entity", "Entity|null", "Null for one not created yet."},
                {"component", "string|null"}, {"error?", "string", "Why the playback skipped it."})},
    {"Stamped", "The chunks in which a step stamped a component.",
     TW_MEMBERS({"component", "string"}, {"chunks", "uint"}, {"unchanged", "uint", "Those with no change to it."})},
    {0},
};

const tw_method_slice tw_control_methods = {.methods = methods, .shapes = shapes};
