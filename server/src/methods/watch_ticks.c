/* Waits for a running world's ticks, or rehearses a paused one's in a copy. */
#include "methods/watch_ticks.h"

#include <tickwire/snapshot.h>

#include "base/clock.h"
#include "loop/advance.h"
#include "loop/pace.h"
#include "values/lookup.h"

/* Nothing else is served meanwhile, so a rehearsal ends early after this long. */
#define LONGEST_REHEARSAL (500 * TW_MILLISECOND)

static tw_stage *copy_stage(tw_stage *stage, tw_call *call) {
    tw_problem problem;
    tw_stage *copy =
        tw_stage_create(&(tw_stage_desc){.config = stage->config, .game = stage->game, .replaying = true}, &problem);
    tw_snapshot *snapshot = copy ? tw_snapshot_create(stage->world, NULL) : NULL;
    if (!copy) tw_call_fail(call, TW_FAULT_UNAVAILABLE, "%s", problem.message);
    else if (!snapshot) tw_call_fail_world(call, stage->world);
    else if (tw_snapshot_restore(copy->world, snapshot, NULL)) tw_call_fail_world(call, copy->world);
    if (snapshot) tw_snapshot_destroy(snapshot);
    if (!call->fault) return copy;
    tw_stage_destroy(copy);
    return NULL;
}

static void rehearse(tw_stage *stage, tw_errand errand) {
    tw_stage *copy = copy_stage(stage, errand.call);
    if (!copy) return;
    tw_observer observer = tw_probes_observer(copy->world, errand.probes);
    tw_world_observe(copy->world, &observer);
    int64_t end = tw_monotonic_ns() + LONGEST_REHEARSAL;
    do {
        tw_stage_beat(stage);
        if (tw_world_tick(copy->world)) tw_call_fail_world(errand.call, copy->world);
        else if (errand.on_tick) errand.on_tick(&errand, copy->world);
    } while (++errand.done < errand.total && !errand.call->fault && tw_monotonic_ns() < end);
    if (!errand.call->fault) errand.on_end(&errand, copy->world);
    tw_stage_destroy(copy);
}

void tw_watch_ticks(const tw_errand *errand) {
    tw_stage *stage = tw_call_stage(errand->call);
    tw_errand now = *errand;
    if (!stage->paused) {
        tw_errands_add(&stage->watchers, errand);
    } else if (!tw_world_inspect(stage->world).place) {
        rehearse(stage, now);
    } else {
        if (now.on_tick) now.on_tick(&now, stage->world);
        now.on_end(&now, stage->world);
    }
}
