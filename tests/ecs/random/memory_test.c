/* Each allocation fails in turn, and the world stays whole. */
#include "schedule.h"
#include "script.h"
#include "support/rig.h"
#include "support/state.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <tickwire/observe.h>
#include <tickwire/snapshot.h>

/* Calls `attempt` with each allocation failing in turn, until it says that none did. */
static void fail_each_allocation(bool (*attempt)(const void *subject, long spared), const void *subject,
                                 uint32_t seed) {
    long spared = 0;
    do set_circumstances("seed %u, allocation %ld", seed, spared);
    while (attempt(subject, spared++));
    CHECK(spared > 1);
}

static bool attempt_creation(const void *subject, long spared) {
    rig watcher = {0};
    tw_world_desc desc = rig_attach(&watcher, *(const tw_world_desc *)subject);
    meter_refuse(&watcher.memory, spared, false);
    tw_world *world = tw_world_create(&desc);
    bool refused = meter_relent(&watcher.memory);
    CHECK(refused ? !world && watcher.errors : world != NULL);
    tw_world_destroy(world);
    EQUAL(watcher.memory.bytes, 0);
    return refused;
}

Test(out_of_memory, while_creating_a_world) {
    tw_world_desc desc = {.workers = 3, .parameters = &(tw_parameter){"key", "value"}, .parameter_count = 1};
    fail_each_allocation(attempt_creation, &desc, 0);
}

typedef struct rehearsal {
    script lines;
    uint64_t *states; /* Before each line, and after the last. */
} rehearsal;

static rehearsal rehearse(uint32_t seed) {
    rehearsal known = {.lines = write_script((script_desc){.seed = seed, .length = 120, .population = 60})};
    known.states = calloc(known.lines.count + 1, sizeof *known.states);
    tw_world *world = open_stage((tw_world_desc){0});
    for (uint32_t i = 0; i <= known.lines.count; i++) {
        known.states[i] = state_digest(world);
        tw_entity created[MAX_CREATED];
        if (i < known.lines.count) perform(world, &known.lines.lines[i].call, created);
    }
    take_errors(world);
    close_world(world);
    return known;
}

/* The operation that fails has changed nothing, and succeeds when it is tried again. */
static bool attempt_operations(const void *subject, long spared) {
    const rehearsal *known = subject;
    tw_world *world = open_stage((tw_world_desc){0});
    meter *memory = &rig_of(world)->memory;
    meter_refuse(memory, spared, spared % 2);
    bool refused = false, stamped_again = false;
    for (uint32_t i = 0; i < known->lines.count; i++) {
        const script_line *line = &known->lines.lines[i];
        tw_entity created[MAX_CREATED];
        tw_error error = perform(world, &line->call, created);
        if (error == TW_ERROR_NO_MEMORY) {
            refused = meter_relent(memory);
            check_storage(world);
            /* These open the buffer, which stamps it, before they try to grow it. */
            stamped_again = line->call.kind == APPEND || line->call.kind == REPLACE;
            if (!stamped_again) EQUAL(state_digest(world), known->states[i]);
            error = perform(world, &line->call, created);
        }
        EQUAL(error, line->error);
    }
    refused |= meter_relent(memory);
    EQUAL(tw_world_hash(world), known->lines.lines[known->lines.count - 1].hash);
    if (!stamped_again) EQUAL(state_digest(world), known->states[known->lines.count]);
    take_errors(world);
    close_world(world);
    return refused;
}

/* A command that cannot be recorded or played is lost, but never silently. */
static bool attempt_commands(const void *subject, long spared) {
    const script *lines = &((const rehearsal *)subject)->lines;
    tw_world *world = open_stage((tw_world_desc){0});
    tw_entity *placeholders = calloc(lines->count, sizeof *placeholders);
    meter_refuse(&rig_of(world)->memory, spared, spared % 2);
    for (uint32_t i = 0, first = 0; i < lines->count; i++) {
        if (is_command(&lines->lines[i].call)) {
            if (record_line(world, lines, first, i, placeholders)) CHECK(take_errors(world));
            continue;
        }
        tw_world_playback(world);
        first = i + 1;
        tw_entity created[MAX_CREATED];
        perform(world, &lines->lines[i].call, created);
    }
    bool refused = meter_relent(&rig_of(world)->memory);
    OK(tw_world_playback(world));
    free(placeholders);
    take_errors(world);
    close_world(world);
    return refused;
}

Test(out_of_memory, in_any_operation_or_command) {
    for (uint32_t seed = 0; seed < seed_count(3); seed++) {
        rehearsal known = rehearse(seed);
        fail_each_allocation(attempt_operations, &known, seed);
        fail_each_allocation(attempt_commands, &known, seed);
        free(known.states);
        free_script(&known.lines);
    }
}

static bool attempt_game(const void *subject, long spared) {
    uint32_t seed = *(const uint32_t *)subject;
    tw_world *world = open_world(
        (tw_world_desc){.workers = 1 + seed % 2, .disabled_optimizations = seed % 2 * TW_OPTIMIZE_INLINE_JOBS});
    tw_world_observe(world, &(tw_observer){.trace = true, .audit = 2});
    meter_refuse(&rig_of(world)->memory, spared, spared % 2);
    if (!register_palette(world) && !add_random_systems(world, seed) && !add_random_entities(world, seed, 120)) {
        tw_systems_ambiguities(world, NULL, 0);
        for (int tick = 0; tick < 2; tick++) tw_world_tick(world);
    }
    bool refused = meter_relent(&rig_of(world)->memory);
    int errors = take_errors(world);
    CHECK(refused || !errors);
    OK(tw_world_tick(world));
    close_world(world);
    return refused;
}

Test(out_of_memory, while_adding_systems_or_ticking) {
    for (uint32_t seed = 0; seed < seed_count(2); seed++) fail_each_allocation(attempt_game, &seed, seed);
}

static bool attempt_snapshot(const void *subject, long spared) {
    tw_world *world = (tw_world *)subject;
    uint64_t state = state_digest(world);
    meter memory = {0};
    meter_refuse(&memory, spared, false);
    tw_snapshot_desc desc = {.allocator = meter_allocator(&memory)};
    tw_snapshot *first = tw_snapshot_create(world, &desc), *second = NULL, *copy = NULL;
    desc.previous = first;
    if (first) second = tw_snapshot_create(world, &desc);
    if (second) {
        tw_snapshot_part parts[2] = {tw_snapshot_part_at(second, 0), tw_snapshot_part_at(second, 1)};
        copy = tw_snapshot_from_parts(parts, 2, &desc);
    } else {
        LOGGED(world, TW_ERROR_NO_MEMORY);
    }
    EQUAL(copy == NULL, meter_relent(&memory));
    tw_snapshot *made[] = {first, second, copy};
    for (uint32_t i = 0; i < LENGTH(made); i++) tw_snapshot_destroy(made[i]);
    EQUAL(memory.bytes, 0);
    EQUAL(state_digest(world), state);
    return copy == NULL;
}

static bool attempt_restore(const void *subject, long spared) {
    tw_world *world = open_world((tw_world_desc){0});
    OK(tw_entities_create(world, &(tw_component){.type = palette[LIST]}, 1, 10, NULL));
    uint64_t state = state_digest(world);
    meter_refuse(&rig_of(world)->memory, spared, spared % 2);
    tw_error error = tw_snapshot_restore(world, subject, NULL);
    bool refused = meter_relent(&rig_of(world)->memory);
    if (error) {
        LOGGED(world, TW_ERROR_NO_MEMORY);
        EQUAL(state_digest(world), state);
        OK(tw_snapshot_restore(world, subject, NULL));
    }
    close_world(world);
    return refused;
}

Test(out_of_memory, while_taking_or_restoring_a_snapshot) {
    script lines = write_script((script_desc){.seed = 5, .length = 100, .population = 40});
    tw_world *world = open_stage((tw_world_desc){0});
    for (uint32_t next = 0; next < lines.count;) next = play_scene(world, &lines, next, false);
    fail_each_allocation(attempt_snapshot, world, 5);
    tw_snapshot *snapshot = tw_snapshot_create(world, NULL);
    fail_each_allocation(attempt_restore, snapshot, 5);
    tw_snapshot_destroy(snapshot);
    close_world(world);
    free_script(&lines);
}
