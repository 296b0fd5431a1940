/* Damaged parts are refused, or else give a sound world. fuzz.c looks further. */
#include "stored.h"
#include "support/suite.h"

static stored store_sample(void) {
    tw_world *world = open_world((tw_world_desc){0});
    build_sample(world, true);
    stored bytes = store_world(world);
    close_world(world);
    return bytes;
}

static tw_error try_restoring(const stored *bytes) {
    tw_world *world = open_world((tw_world_desc){.memory_limit = 16 << 20});
    build_sample(world, false);
    TW_SPAWN(world, TW_WITH(Sample, {7}));
    uint64_t state = state_digest(world);
    tw_error error = restore_stored(world, bytes, NULL);
    if (error) {
        LOGGED(world, error);
        EQUAL(state_digest(world), state);
    } else {
        exercise(world);
    }
    close_world(world);
    return error;
}

Test(damaged_snapshots, a_missing_or_added_or_shortened_or_lengthened_part_is_corrupt) {
    stored bytes = store_sample();
    OK(try_restoring(&bytes));
    for (uint32_t i = 0; i < bytes.count; i++) {
        set_circumstances("part %u", i);
        EQUAL(try_restoring(&(stored){bytes.parts, i}), TW_ERROR_CORRUPT);
        size_t size = bytes.parts[i].size;
        ((char *)bytes.parts[i].data)[size] = 0;
        const size_t wrong[] = {0, size / 2, size - 1, size + 1};
        for (uint32_t w = 0; size && w < LENGTH(wrong); w++) {
            bytes.parts[i].size = wrong[w];
            /* A list of free ids or of names that lacks whole entries may still be that of some world. */
            tw_error error = try_restoring(&bytes);
            CHECK(error == TW_ERROR_CORRUPT || (!error && (i == 1 || i == 2) && wrong[w] % 8 == 0));
        }
        bytes.parts[i].size = size;
    }
    tw_snapshot_part longer[128];
    CHECK(bytes.count < LENGTH(longer));
    for (uint32_t i = 0; i <= bytes.count; i++) longer[i] = bytes.parts[i % bytes.count];
    EQUAL(try_restoring(&(stored){longer, bytes.count + 1}), TW_ERROR_CORRUPT);
    free_stored(&bytes);
}

Test(damaged_snapshots, no_changed_byte_gives_an_unsound_world) {
    stored bytes = store_sample();
    tw_random random = {1};
    int refused = 0;
    for (uint32_t round = 0; round < seed_count(1); round++) {
        for (uint32_t i = 0; i < bytes.count; i++) {
            unsigned char *data = (unsigned char *)bytes.parts[i].data;
            for (size_t at = 0; at < bytes.parts[i].size; at += SANITIZED ? 3 : 1) {
                unsigned char flipped = (unsigned char)(1u << tw_random_below(&random, 8));
                set_circumstances("part %u, byte %zu ^ %#x", i, at, flipped);
                data[at] ^= flipped;
                refused += try_restoring(&bytes) != TW_OK;
                data[at] ^= flipped;
            }
        }
    }
    CHECK(refused > 100);
    free_stored(&bytes);
}
