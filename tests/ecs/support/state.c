/* Walks over all of a world's storage. */
#include "state.h"

#include "check.h"

#include <tickwire/entity.h>
#include <tickwire/random.h>

static void mix(uint64_t *digest, uint64_t value) { *digest = tw_random_next(&(tw_random){*digest ^ value}); }

static void mix_stamp(uint64_t *digest, tw_stamp stamp) {
    mix(digest, stamp.version);
    mix(digest, (uint64_t)stamp.author.kind << 32 | stamp.author.id);
}

static void mix_chunk(uint64_t *digest, tw_world *world, const tw_archetype_info *archetype, uint32_t id) {
    tw_chunk_info chunk = tw_chunk_inspect(world, id);
    mix(digest, (uint64_t)id << 32 | chunk.count);
    mix_stamp(digest, chunk.order);
    for (uint32_t t = 0; t < archetype->type_count; t++) {
        tw_column_info column = tw_column_inspect(world, id, archetype->types[t]);
        mix_stamp(digest, column.change);
        for (uint32_t row = 0; column.row_versions && row < chunk.count; row++) mix(digest, column.row_versions[row]);
    }
}

uint64_t state_digest(tw_world *world) {
    uint64_t digest = tw_world_hash(world);
    tw_world_info info = tw_world_inspect(world);
    mix(&digest, info.tick);
    mix(&digest, info.version);
    mix(&digest, tw_archetype_count(world));
    for (uint32_t a = 0; a < tw_archetype_count(world); a++) {
        tw_archetype_info archetype = tw_archetype_inspect(world, a);
        if (archetype.order_version) mix(&digest, archetype.order_version);
        for (uint32_t id = 0; (id = tw_archetype_next_chunk(world, a, id));) mix_chunk(&digest, world, &archetype, id);
    }
    return digest;
}

static void check_column(tw_world *world, uint32_t id, const tw_type *type, uint64_t newest) {
    tw_column_info column = tw_column_inspect(world, id, type);
    CHECK(column.change.version <= newest);
    EQUAL(column.enabled != NULL, (type->flags & TW_ENABLEABLE) != 0);
    EQUAL(column.row_versions != NULL, (type->flags & TW_TRACK_ROWS) != 0);
    uint32_t alignment = tw_type_inspect(world, type).alignment;
    if (type->kind == TW_KIND_BUFFER && alignment > sizeof(tw_buffer))
        EQUAL(((uintptr_t)column.values + sizeof(tw_buffer)) % alignment, 0);
    else if (column.row_size) EQUAL((uintptr_t)column.values % 64, 0);
    uint32_t count = column.row_versions ? tw_chunk_inspect(world, id).count : 0;
    for (uint32_t row = 0; row < count; row++) CHECK(column.row_versions[row] <= column.change.version);
}

static uint32_t check_chunk(tw_world *world, uint32_t index, uint32_t id, uint64_t newest) {
    tw_archetype_info archetype = tw_archetype_inspect(world, index);
    tw_chunk_info chunk = tw_chunk_inspect(world, id);
    EQUAL(chunk.archetype, index);
    CHECK(chunk.count >= 1 && chunk.count <= archetype.capacity);
    CHECK(chunk.order.version <= newest);
    for (uint32_t row = 0; row < chunk.count; row++) {
        tw_entity_info place = tw_entity_inspect(world, chunk.entities[row]);
        CHECK(place.archetype == index && place.chunk == id && place.row == row);
    }
    for (uint32_t t = 0; t < archetype.type_count; t++) check_column(world, id, archetype.types[t], newest);
    return chunk.count;
}

void check_storage(tw_world *world) {
    if (tw_world_validate(world)) FAIL("%s", tw_world_last_error(world).message);
    tw_world_info info = tw_world_inspect(world);
    uint32_t all_entities = 0, all_chunks = 0;
    for (uint32_t a = 0; a < tw_archetype_count(world); a++) {
        tw_archetype_info archetype = tw_archetype_inspect(world, a);
        uint64_t newest = tw_archetype_version(world, a);
        uint32_t entities = 0, chunks = 0;
        for (uint32_t id = 0; (id = tw_archetype_next_chunk(world, a, id)); chunks++) {
            entities += check_chunk(world, a, id, newest);
        }
        EQUAL(archetype.entities, entities);
        EQUAL(archetype.chunks, chunks);
        CHECK(chunks <= archetype.reserved_chunks);
        CHECK(newest <= info.version);
        all_entities += entities;
        all_chunks += chunks;
    }
    EQUAL(info.entities, all_entities);
    EQUAL(info.chunks, all_chunks);
}
