/* Writes scripts, against the model, and plays them. */
#include "script.h"

#include "compare.h"
#include "invent.h"
#include "support/rig.h"
#include "support/state.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SCENE_LENGTH = 12, STANDING_QUERIES = 3 };

/* A moment from which changes are watched. */
typedef struct baseline {
    uint32_t time;
    uint64_t version;
} baseline;

tw_world *open_stage(tw_world_desc desc) {
    tw_world *world = open_world(desc);
    OK(register_palette(world));
    return world;
}

static void check_scene(model *reference, tw_world *world, inventor *source, baseline *since) {
    check_storage(world);
    compare_entities(reference, world);
    for (int i = 0; i < STANDING_QUERIES; i++) {
        selection query = invent_selection(source);
        compare_query(reference, world, &query);
    }
    compare_changes(reference, world, since->time, since->version);
    if (one_in(&source->random, 2)) *since = (baseline){reference->time, tw_world_inspect(world).version};
}

script write_script(script_desc desc) {
    script result = {calloc(desc.length, sizeof(script_line)), desc.length};
    model *reference = calloc(1, sizeof *reference);
    tw_world *world = open_stage((tw_world_desc){0});
    inventor source = start_inventor(desc.seed, desc.population), examiner = source;
    baseline since = {0};
    for (uint32_t i = 0; i < desc.length; i++) {
        script_line *line = &result.lines[i];
        line->call = invent_operation(&source, reference);
        set_circumstances("seed %" PRIu64 ", line %u, operation %d", desc.seed, i, line->call.kind);
        line->error = model_predict(reference, &line->call);
        uint64_t before = line->error && desc.checked && !source.repeats ? state_digest(world) : 0;
        tw_entity created[MAX_CREATED] = {{0}};
        EQUAL(perform(world, &line->call, created), line->error);
        EQUAL(take_errors(world), line->error != TW_OK);
        if (before) EQUAL(state_digest(world), before);
        if (!line->error) model_apply(reference, &line->call, world, created);
        line->created = created[0];
        if (i + 1 < desc.length && (source.repeats || !one_in(&source.random, SCENE_LENGTH))) continue;
        line->hash = tw_world_hash(world);
        if (desc.checked) check_scene(reference, world, &examiner, &since);
    }
    close_world(world);
    free(reference);
    return result;
}

void free_script(script *lines) { free(lines->lines); }

static void substitute(tw_entity *id, const script *lines, uint32_t first, uint32_t end,
                       const tw_entity *placeholders) {
    for (uint32_t i = first; i < end; i++) {
        if (id->id && lines->lines[i].created.id == id->id) *id = placeholders[i];
    }
}

tw_error record_line(tw_world *world, const script *lines, uint32_t first, uint32_t index, tw_entity *placeholders) {
    operation call = lines->lines[index].call;
    substitute(&call.targets[0], lines, first, index, placeholders);
    for (part *value = call.parts; value < call.parts + call.part_count; value++) {
        for (uint32_t i = 0; i < value->count; i++)
            substitute(&value->items[i].target, lines, first, index, placeholders);
    }
    return record(tw_world_commands(world), &call, &placeholders[index]);
}

/* Plays back the lines from `first` to `end` - 1. */
static void play_recorded(tw_world *world, const script *lines, uint32_t first, uint32_t end) {
    int due = rig_of(world)->skipped_commands;
    for (uint32_t i = first; i < end; i++) due += lines->lines[i].error != TW_OK;
    OK(tw_world_playback(world));
    EQUAL(rig_of(world)->skipped_commands, due);
}

uint32_t play_scene(tw_world *world, const script *lines, uint32_t first, bool deferred) {
    tw_entity *placeholders = calloc(lines->count, sizeof *placeholders);
    const script_line *line;
    uint32_t next = first;
    do {
        line = &lines->lines[next++];
        if (deferred && is_command(&line->call)) {
            OK(record_line(world, lines, first, next - 1, placeholders));
            continue;
        }
        play_recorded(world, lines, first, next - 1);
        first = next;
        tw_entity created[MAX_CREATED] = {{0}};
        EQUAL(perform(world, &line->call, created), line->error);
        EQUAL(created[0].id, line->created.id);
        take_errors(world);
    } while (!line->hash);
    play_recorded(world, lines, first, next);
    free(placeholders);
    if (tw_world_hash(world) != line->hash) FAIL("the hash differs after line %u", next - 1);
    return next;
}
