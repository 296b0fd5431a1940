/* Whole ticks find the tick, since builds whose steps differ may still agree at its end. Steps then find the system. */
#include "history/lockstep.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "history/difference.h"
#include "loop/advance.h"

static tw_world *world_of(const tw_replay *replay) { return tw_stage_world(replay->stage); }
static uint64_t tick_of(const tw_replay *replay) { return tw_stage_moment(replay->stage).tick; }

static bool differs(const tw_lockstep *self, tw_difference *difference) {
    return tw_difference_find(world_of(self->earlier), world_of(self->later), difference);
}

void tw_lockstep_run(tw_lockstep *lockstep, tw_problem *problem) {
    tw_difference difference;
    for (bool has_more = true; has_more && !lockstep->earlier->diverged;) {
        lockstep->tick = tick_of(lockstep->earlier) + 1;
        has_more = tw_replay_advance(lockstep->earlier);
        tw_replay_advance(lockstep->later);
        if (lockstep->earlier->diverged || !differs(lockstep, &difference)) continue;
        lockstep->differs = true;
        tw_problem_set(problem, "the replay diverged at tick %" PRIu64 ": %s", lockstep->tick, difference.text.message);
        return;
    }
}

/* The name of the system that runs next in that tick; NULL once it is over. */
static const char *next_step(tw_replay *replay, uint64_t tick) {
    if (tick_of(replay) >= tick || !tw_stage_begin_tick(replay->stage)) return NULL;
    return tw_system_inspect(tw_world_next_step(world_of(replay))).name;
}

/* Whether the later build runs `name` after its next step, so that it has to catch up first. */
static bool is_still_to_come(tw_world *world, const char *name) {
    bool has_passed_next = false;
    tw_system *system;
    for (uint32_t i = 0; (system = tw_system_at(world, i)); i++) {
        if (strcmp(tw_system_inspect(system).name, name) == 0) return has_passed_next;
        has_passed_next |= system == tw_world_next_step(world);
    }
    return false;
}

/* Takes the next step of both, or of the one that has a step which the other lacks. Returns its name, or NULL. */
static const char *step(tw_lockstep *self) {
    const char *old = next_step(self->earlier, self->tick), *now = next_step(self->later, self->tick);
    bool is_shared = old && now && strcmp(old, now) == 0;
    bool later_goes = now && (is_shared || !old || is_still_to_come(world_of(self->later), old));
    if (later_goes) tw_stage_step(self->later->stage);
    if (old && (is_shared || !later_goes)) tw_stage_step(self->earlier->stage);
    return later_goes ? now : old;
}

/* `system` is NULL for the writes from outside that came before the tick. A playback is only the messenger. */
static void report(const tw_lockstep *self, const char *system, const tw_difference *difference, tw_problem *problem) {
    tw_author author = difference->author;
    tw_system *known = tw_system_find(world_of(self->later), system);
    tw_system *recorder = author.kind == TW_AUTHOR_COMMAND ? tw_system_by_id(world_of(self->later), author.id) : NULL;
    tw_problem where;
    if (!system) tw_problem_set(&where, "before its first system, by a write from outside");
    else if (!known) tw_problem_set(&where, "for lack of %s", system);
    else if (recorder && tw_system_inspect(known).kind == TW_SYSTEM_PLAYBACK)
        tw_problem_set(&where, "in %s, by a command of %s", system, tw_system_inspect(recorder).name);
    else tw_problem_set(&where, "in %s", system);
    tw_problem_set(problem, "the replay diverged at tick %" PRIu64 ", %s: %s", self->tick, where.message,
                   difference->text.message);
}

void tw_lockstep_explain(tw_lockstep *lockstep, tw_problem *problem) {
    while (tick_of(lockstep->earlier) + 1 < lockstep->tick && tw_replay_advance(lockstep->earlier))
        tw_replay_advance(lockstep->later);
    tw_replay_apply_due(lockstep->earlier);
    tw_replay_apply_due(lockstep->later);
    /* Of several stretches in which the worlds differ, only the last reaches the end of the tick. */
    tw_moment end = lockstep->earlier->end;
    bool was_run = lockstep->tick <= end.tick || end.place > 0;
    const char *system = NULL;
    bool differed = false;
    do {
        tw_difference difference;
        bool differs_now = differs(lockstep, &difference);
        if (differs_now && !differed) report(lockstep, system, &difference, problem);
        differed = differs_now;
    } while (was_run && (system = step(lockstep)));
}
