/* What is found by its type alone: singletons, and the values of a shared type. */
#include "base/sort.h"
#include "storage/storage.h"
#include "workers/guard.h"

#include <string.h>
#include <tickwire/entity.h>

static tw_entity find_singleton(tw_world *world, const tw_type *type, bool optional) {
    TW_NEED_WORLD(world, (tw_entity){0});
    const tw_type_record *known = tw_registry_resolve(&world->types, type);
    const tw_archetype *archetype = NULL;
    uint32_t count = known ? tw_storage_count_in_play(&world->storage, known->id, &archetype) : 0;
    if (count == 1) {
        const tw_block *block = archetype->first;
        tw_mask used = tw_block_chunks(block);
        return *tw_chunk_entities(block, tw_mask_pop(&used));
    }
    if (!type) tw_fail_null(world, "type");
    else if (count || !optional)
        tw_fail(world, TW_ERROR_NOT_SINGLETON, "%s is no singleton: %u entities have it", type->name, count);
    return (tw_entity){0};
}

tw_entity tw_singleton_entity(tw_world *world, const tw_type *type) { return find_singleton(world, type, false); }

tw_entity tw_singleton_find(tw_world *world, const tw_type *type) { return find_singleton(world, type, true); }

const void *tw_singleton_get(tw_world *world, const tw_type *type) {
    tw_entity entity = tw_singleton_entity(world, type);
    return entity.id ? tw_entity_get(world, entity, type) : NULL;
}

void *tw_singleton_modify(tw_world *world, const tw_type *type) {
    tw_entity entity = tw_singleton_entity(world, type);
    return entity.id ? tw_entity_modify(world, entity, type) : NULL;
}

static bool has_lower_bytes(const void *a, const void *b) {
    const tw_shared_value *left = a, *right = b;
    return memcmp(left->bytes, right->bytes, left->type->type.size) < 0;
}

uint32_t tw_shared_values(tw_world *world, const tw_type *type, void *values, uint32_t capacity) {
    if (tw_guard_main(world, __func__)) return 0;
    if (!type || type->kind != TW_KIND_SHARED) {
        tw_fail_kind(world, type, "shared");
        return 0;
    }
    const tw_type_record *known = tw_registry_resolve(&world->types, type);
    const tw_table *table = &world->storage.shared_values;
    tw_arena_mark mark = world->scratch.top;
    void **found = tw_arena_allocate(&world->scratch, table->count * sizeof *found);
    if (!found) {
        tw_fail_memory(world);
        return 0;
    }
    uint32_t count = 0;
    for (size_t i = 0; i < table->capacity; i++) {
        tw_shared_value *value = table->entries[i].item;
        if (value && value->type == known) found[count++] = value;
    }
    if (values && capacity) tw_sort(found, count, has_lower_bytes);
    for (size_t i = 0; values && i < TW_MIN(count, capacity); i++)
        memcpy((char *)values + i * known->type.size, ((tw_shared_value *)found[i])->bytes, known->type.size);
    world->scratch.top = mark;
    return count;
}
