/* Fuzzes the snapshot reader. An input is a list of parts, each after its size as four bytes. Whatever is restored
 * must be a sound world. The mutator starts from a sample world, so the corpus never goes out of date. */
#include "stored.h"
#include "support/rig.h"
#include "support/state.h"

#include <string.h>

enum { MAX_PARTS = 256, MAX_INPUT = 1 << 14 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static stored split(const uint8_t *data, size_t size, tw_snapshot_part *parts) {
    stored bytes = {parts, 0};
    uint32_t length;
    while (size >= sizeof length && bytes.count < MAX_PARTS) {
        memcpy(&length, data, sizeof length);
        if (length > size - sizeof length) break;
        parts[bytes.count++] = (tw_snapshot_part){data + sizeof length, length, 0};
        data += sizeof length + length;
        size -= sizeof length + length;
    }
    return bytes;
}

/* Writes the parts that fit, and returns their size. */
static size_t join(const stored *bytes, uint8_t *data, size_t capacity) {
    size_t size = 0;
    for (uint32_t i = 0; i < bytes->count; i++) {
        uint32_t length = (uint32_t)bytes->parts[i].size;
        if (size + sizeof length + length > capacity) break;
        memcpy(data + size, &length, sizeof length);
        memcpy(data + size + sizeof length, bytes->parts[i].data, length);
        size += sizeof length + length;
    }
    return size;
}

static size_t write_sample(uint8_t *data, size_t capacity) {
    tw_world *world = open_world((tw_world_desc){0});
    build_sample(world, true);
    stored bytes = store_world(world);
    size_t size = join(&bytes, data, capacity);
    EQUAL(split(data, size, (tw_snapshot_part[MAX_PARTS]){{0}}).count, bytes.count);
    free_stored(&bytes);
    close_world(world);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static uint8_t input[MAX_INPUT], changed[MAX_INPUT];
    tw_random random = {seed};
    if (capacity > MAX_INPUT) capacity = MAX_INPUT;
    tw_snapshot_part parts[MAX_PARTS];
    stored bytes =
        split(memcpy(input, data, size < capacity ? size : capacity), size < capacity ? size : capacity, parts);
    if (bytes.count < 2 || tw_random_below(&random, 1000) == 0) return write_sample(data, capacity);

    /* The first part describes the others, and gets half of the attention. Most changes keep the size. */
    tw_snapshot_part *part = &parts[tw_random_below(&random, 2) ? 0 : tw_random_below(&random, bytes.count)];
    size_t room = tw_random_below(&random, 4) && part->size ? part->size : capacity;
    memcpy(changed, part->data, part->size);
    size_t mutated = LLVMFuzzerMutate(changed, part->size, room);
    *part = (tw_snapshot_part){changed, room == capacity ? mutated : room, 0};
    return join(&bytes, data, capacity);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_snapshot_part parts[MAX_PARTS];
    stored bytes = split(data, size, parts);
    tw_world *world = open_world((tw_world_desc){.memory_limit = 16 << 20});
    build_sample(world, false);
    uint64_t state = state_digest(world);
    tw_error error = restore_stored(world, &bytes, &(tw_restore_desc){.allow_data_loss = true});
    if (error) {
        LOGGED(world, error);
        EQUAL(state_digest(world), state);
    } else {
        exercise(world);
    }
    close_world(world);
    return 0;
}
