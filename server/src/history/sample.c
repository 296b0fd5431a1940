/* Hashes the first rows of some archetypes, which take turns. That covers singletons whole, and shows at once a change
 * that a system makes to all of its entities. */
#include "history/sample.h"

#include <tickwire/world.h>
#include <xxhash.h>

#include "values/read.h"

enum { ARCHETYPES = 16, ROWS = 8, LEAVES = 1024 };
enum { SMALL_CHUNKS = 256, SMALL_MEMORY = 64 << 20 };

typedef struct sampler {
    uint64_t hash;
    const uint8_t *value;
    uint32_t leaves; /* That the type still may take. */
} sampler;

static bool add_leaf(void *context, const tw_field_place *leaf) {
    sampler *self = context;
    size_t size = leaf->kind == TW_FIELD_STRING ? tw_leaf_length(leaf, self->value) : leaf->size;
    uint64_t bits = leaf->bit_count ? tw_leaf_unsigned(leaf, self->value) : 0;
    self->hash =
        XXH3_64bits_withSeed(leaf->bit_count ? (const void *)&bits : self->value + leaf->offset, size, self->hash);
    return --self->leaves == 0;
}

static uint64_t sample_archetype(tw_world *world, uint32_t id) {
    tw_archetype_info archetype = tw_archetype_inspect(world, id);
    uint32_t chunk = tw_archetype_next_chunk(world, id, 0);
    if (!chunk) return 0;
    uint32_t rows = tw_chunk_inspect(world, chunk).count;
    uint64_t sum = archetype.entities;
    for (const tw_type *const *type = archetype.types; type < archetype.types + archetype.type_count; type++) {
        if ((*type)->kind != TW_KIND_DATA) continue;
        tw_column_info column = tw_column_inspect(world, chunk, *type);
        tw_field_place whole = tw_place_of_type(*type);
        sampler sampled = {.leaves = LEAVES / archetype.type_count};
        for (uint32_t row = 0; row < rows && row < ROWS && sampled.leaves; row++) {
            sampled.value = tw_component_data_of_row(*type, &column, row).bytes;
            tw_place_find_leaf(&whole, add_leaf, &sampled);
        }
        sum += sampled.hash; /* The order of types may differ from build to build. */
    }
    return sum;
}

uint64_t tw_world_sample(tw_world *world) {
    uint32_t count = tw_archetype_count(world);
    uint64_t first = tw_world_inspect(world).tick * ARCHETYPES, hash = 0;
    for (uint32_t i = 0; i < count && i < ARCHETYPES; i++) {
        uint64_t part = sample_archetype(world, (uint32_t)((first + i) % count));
        hash = XXH3_64bits_withSeed(&part, sizeof part, hash);
    }
    return hash;
}

bool tw_world_is_small(const tw_world *world) {
    tw_world_info info = tw_world_inspect(world);
    return info.chunks <= SMALL_CHUNKS && info.memory <= SMALL_MEMORY;
}
