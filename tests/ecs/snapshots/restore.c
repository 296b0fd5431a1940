/* A restored world is the first one, and goes on as it did. */
#include "random/schedule.h"
#include "random/script.h"
#include "stored.h"
#include "support/rig.h"
#include "support/state.h"

#include <criterion/criterion.h>

/* Takes a snapshot that shares with the one before, which it replaces. */
static void take_next(tw_world *world, tw_snapshot **snapshot) {
    tw_snapshot *next = tw_snapshot_create(world, &(tw_snapshot_desc){.previous = *snapshot});
    CHECK(next);
    tw_snapshot_destroy(*snapshot);
    *snapshot = next;
}

static void check_alike(tw_world *copy, tw_world *original) {
    EQUAL(state_digest(copy), state_digest(original));
    EQUAL(tw_archetype_count(copy), tw_archetype_count(original));
}

/* One copy is restored again after each scene. The other is restored once, from stored parts, and plays along. */
static void restore_along_a_script(uint32_t seed) {
    script lines = write_script((script_desc){.seed = seed, .length = 600, .population = seed % 2 ? 300 : 40});
    tw_world *original = open_stage((tw_world_desc){0}), *mirror = open_stage((tw_world_desc){0}), *follower = NULL;
    tw_snapshot *snapshot = NULL;
    for (uint32_t first = 0, next; first < lines.count; first = next) {
        set_circumstances("seed %u, from line %u", seed, first);
        next = play_scene(original, &lines, first, seed % 3 == 0);
        if (follower) {
            play_scene(follower, &lines, first, seed % 3 == 0);
            check_alike(follower, original);
        } else if (next > lines.count / 3) {
            stored bytes = store_world(original);
            follower = open_stage((tw_world_desc){0});
            OK(restore_stored(follower, &bytes, NULL));
            free_stored(&bytes);
        }
        take_next(original, &snapshot);
        OK(tw_snapshot_restore(mirror, snapshot, NULL));
        check_alike(mirror, original);
    }
    tw_snapshot_destroy(snapshot);
    close_world(follower);
    close_world(mirror);
    close_world(original);
    free_script(&lines);
}

Test(snapshots, after_random_operations_restore_the_same_ids_chunks_and_versions_and_future) {
    for (uint32_t seed = 0; seed < seed_count(10); seed++) restore_along_a_script(300 + seed);
}

static tw_world *open_game(uint32_t seed, tw_world_desc desc) {
    tw_world *world = open_stage(desc);
    OK(add_random_systems(world, seed));
    return world;
}

static void rewind_a_game(uint32_t seed) {
    enum { TICKS = 8, KEPT = 3 };
    tw_world *original = open_game(seed, (tw_world_desc){.seed = seed, .hz = 20, .workers = 2});
    OK(add_random_entities(original, seed, 900));
    tw_snapshot *latest = NULL, *kept = NULL;
    uint64_t states[TICKS + 1];
    for (int tick = 1; tick <= TICKS; tick++) {
        if (tick == 2) tw_system_enable(tw_system_find(original, "System3"), false);
        OK(tw_world_tick(original));
        states[tick] = state_digest(original);
        take_next(original, &latest);
        if (tick == KEPT) kept = tw_snapshot_retain(latest);
    }
    tw_world *worlds[] = {open_game(seed, (tw_world_desc){0}), original};
    for (uint32_t w = 0; w < LENGTH(worlds); w++) {
        set_circumstances("seed %u, world %u", seed, w);
        OK(tw_snapshot_restore(worlds[w], latest, NULL));
        EQUAL(state_digest(worlds[w]), states[TICKS]);
        OK(tw_snapshot_restore(worlds[w], kept, NULL));
        CHECK(tw_world_inspect(worlds[w]).hz == 20);
        for (int tick = KEPT + 1; tick <= TICKS; tick++) {
            OK(tw_world_tick(worlds[w]));
            EQUAL(state_digest(worlds[w]), states[tick]);
        }
        close_world(worlds[w]);
    }
    tw_snapshot_destroy(latest);
    tw_snapshot_destroy(kept);
}

Test(snapshots, a_random_game_goes_on_the_same_in_a_new_world_and_in_its_own) {
    for (uint32_t seed = 0; seed < seed_count(10); seed++) rewind_a_game(seed);
}
