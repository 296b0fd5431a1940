/* Waits for a running world's ticks, or rehearses a paused one's in a copy, which is in a child process since they
 * may crash. */
#include "methods/probe_ticks.h"

#include <tickwire/snapshot.h>

#include "base/clock.h"
#include "loop/advance.h"
#include "loop/hooks.h"
#include "values/lookup.h"

/* A rehearsal ends early after this long. */
#define LONGEST_REHEARSAL (500 * TW_MILLISECOND)

static tw_stage *copy_stage(tw_stage *stage, tw_call *call) {
    tw_problem problem;
    tw_stage *copy = tw_stage_create(
        &(tw_stage_desc){.config = tw_stage_inspect(stage).config, .game = tw_stage_game(stage), .replaying = true},
        &problem);
    tw_snapshot *snapshot = copy ? tw_snapshot_create(tw_stage_world(stage), NULL) : NULL;
    if (!copy) tw_call_fail(call, TW_FAULT_UNAVAILABLE, "%s", problem.message);
    else if (!snapshot) tw_problem_fail_world(&call->problem, tw_stage_world(stage));
    else if (tw_snapshot_restore(tw_stage_world(copy), snapshot, NULL))
        tw_problem_fail_world(&call->problem, tw_stage_world(copy));
    if (snapshot) tw_snapshot_destroy(snapshot);
    if (!call->problem.fault) return copy;
    tw_stage_destroy(copy);
    return NULL;
}

static void rehearse(tw_stage *stage, tw_tick_task task) {
    tw_stage *copy = copy_stage(stage, task.call);
    if (!copy) return;
    tw_observer observer = tw_probes_observer(tw_stage_world(copy), task.probes);
    tw_world_observe(tw_stage_world(copy), &observer);
    int64_t end = tw_monotonic_ns() + LONGEST_REHEARSAL;
    do {
        tw_rescuer_set_tick(tw_stage_inspect(stage).config->rescuer, tw_world_inspect(tw_stage_world(copy)).tick + 1);
        if (tw_world_tick(tw_stage_world(copy))) tw_problem_fail_world(&task.call->problem, tw_stage_world(copy));
        else if (task.on_tick) task.on_tick(&task, tw_stage_world(copy));
    } while (++task.done < task.total && !task.call->problem.fault && tw_monotonic_ns() < end);
    if (!task.call->problem.fault) task.on_end(&task, tw_stage_world(copy));
    tw_stage_destroy(copy);
}

/* The child runs the same handler, on a stage that cannot delegate. */
static void delegate_rehearsal(tw_call *call) {
    tw_message order = tw_message_create("rehearsal");
    tw_stage_info info = tw_stage_inspect(tw_call_stage(call));
    tw_value_put_uint(order.value, "diverged_tick", info.diverged_tick);
    tw_value_put_string(order.value, "divergence", info.divergence);
    order.snapshot = tw_snapshot_create(tw_call_world(call), NULL);
    if (order.snapshot) tw_stage_delegate(call, &order);
    else tw_problem_fail_world(&call->problem, tw_call_world(call));
    tw_message_free(&order);
}

void tw_probe_ticks(const tw_tick_task *task) {
    tw_stage *stage = tw_call_stage(task->call);
    tw_tick_task now = *task;
    if (!tw_stage_is_paused(stage)) {
        tw_stage_add_task(stage, task);
    } else if (!tw_world_inspect(tw_stage_world(stage)).place) {
        if (tw_stage_can_delegate(stage)) delegate_rehearsal(task->call);
        else rehearse(stage, now);
    } else {
        if (now.on_tick) now.on_tick(&now, tw_stage_world(stage));
        now.on_end(&now, tw_stage_world(stage));
    }
}
