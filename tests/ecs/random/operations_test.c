/* Random operations give what the model says, directly or as commands, with or without each optimization. */
#include "script.h"
#include "support/rig.h"
#include "support/state.h"

#include <criterion/criterion.h>
#include <tickwire/transcript.h>

static script script_for(uint32_t seed, bool checked) {
    return write_script(
        (script_desc){.seed = seed, .length = 800, .population = seed % 2 ? 300 : 40, .checked = checked});
}

Test(random_operations, agree_with_the_reference_model) {
    for (uint32_t seed = 0; seed < seed_count(24); seed++) {
        script lines = script_for(seed, true);
        free_script(&lines);
    }
}

/* Each scene's hash is the script's. The versions are the same in all the worlds. */
static void play_with_each_optimization_off(uint32_t seed, bool deferred) {
    const uint32_t disabled[] = {0,
                                 TW_OPTIMIZE_BATCHING,
                                 TW_OPTIMIZE_SIMD,
                                 TW_OPTIMIZE_FAST_PATHS,
                                 TW_OPTIMIZE_QUICK_LOOKUP,
                                 TW_OPTIMIZE_TRANSPLANT,
                                 TW_OPTIMIZE_WALK_BY_VALUE,
                                 NO_OPTIMIZATIONS};
    script lines = script_for(seed, false);
    tw_world *worlds[LENGTH(disabled)];
    for (uint32_t i = 0; i < LENGTH(disabled); i++) {
        worlds[i] = open_stage((tw_world_desc){.disabled_optimizations = disabled[i]});
    }
    for (uint32_t first = 0, next = 0; first < lines.count; first = next) {
        uint64_t expected = 0;
        for (uint32_t i = 0; i < LENGTH(disabled); i++) {
            set_circumstances("seed %u, from line %u, without optimizations %#x", seed, first, disabled[i]);
            next = play_scene(worlds[i], &lines, first, deferred);
            if (i == 0) expected = state_digest(worlds[0]);
            else EQUAL(state_digest(worlds[i]), expected);
        }
    }
    for (uint32_t i = 0; i < LENGTH(disabled); i++) close_world(worlds[i]);
    free_script(&lines);
}

Test(random_operations, give_the_same_world_and_versions_with_each_optimization_off) {
    for (uint32_t seed = 0; seed < seed_count(10); seed++) play_with_each_optimization_off(100 + seed, false);
}

Test(random_operations, give_the_same_world_as_commands) {
    for (uint32_t seed = 0; seed < seed_count(12); seed++) play_with_each_optimization_off(200 + seed, true);
}

static void perform_lines(tw_world *world, const script_line *first, const script_line *end) {
    tw_entity created[MAX_CREATED];
    for (const script_line *line = first; line < end; line++) EQUAL(perform(world, &line->call, created), line->error);
    take_errors(world);
}

/* A copy of a linked group is refused if the group may have changed since the mark. */
static bool may_be_refused(const script_line *line, bool is_first) {
    operation_kind kind = line->call.kind;
    if (kind == INSTANTIATE || kind == INSTANTIATE_MANY) return !is_first;
    return kind == SET_CHUNK || kind == QUERY_CHANGE || kind == QUERY_DESTROY || kind == COMPACT || kind == TICK;
}

Test(random_operations, give_the_same_world_and_versions_as_the_hosts_transcripts) {
    for (uint32_t seed = 0; seed < seed_count(12); seed++) {
        script lines = script_for(300 + seed, false);
        tw_world *host = open_stage((tw_world_desc){0}), *replay = open_stage((tw_world_desc){0});
        for (uint32_t first = 0, end; first < lines.count; first = end) {
            set_circumstances("seed %u, from line %u", seed, first);
            end = first + 1 + (first + seed) % 16;
            if (end > lines.count) end = lines.count;
            tw_transcript_mark(host);
            perform_lines(host, lines.lines + first, lines.lines + end);
            tw_transcript transcript = tw_transcript_take(host);
            bool has_excuse = false;
            for (uint32_t i = first; i < end; i++) has_excuse |= may_be_refused(&lines.lines[i], i == first);
            CHECK(!transcript.refusal || has_excuse);
            if (transcript.refusal) perform_lines(replay, lines.lines + first, lines.lines + end);
            else OK(tw_transcript_apply(replay, transcript.data, transcript.size));
            EQUAL(state_digest(replay), state_digest(host));
        }
        check_storage(replay);
        close_world(host);
        close_world(replay);
        free_script(&lines);
    }
}
