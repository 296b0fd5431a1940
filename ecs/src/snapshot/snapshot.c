/* The lifetimes of snapshots and of the parts that they share. */
#include "snapshot/snapshot.h"

#include <string.h>

static void release(tw_allocator allocator, void *memory) { tw_heap_free(&(tw_heap){.allocator = allocator}, memory); }

tw_snapshot *tw_snapshot_allocate(const tw_snapshot_desc *desc, uint32_t part_count, uint32_t block_count) {
    tw_heap heap;
    tw_heap_init(&heap, desc && desc->allocator.release ? desc->allocator : (tw_allocator){0}, 0);
    size_t size = sizeof(tw_snapshot) + part_count * sizeof(tw_part *) + block_count * sizeof(tw_saved_block);
    tw_snapshot *snapshot = tw_heap_allocate_zeroed(&heap, size);
    if (!snapshot) return NULL;
    TW_STORE(&snapshot->references, 1);
    snapshot->allocator = heap.allocator;
    snapshot->part_count = part_count;
    snapshot->block_count = block_count;
    snapshot->blocks = (tw_saved_block *)(snapshot->parts + part_count);
    return snapshot;
}

tw_part *tw_part_allocate(const tw_snapshot *snapshot, size_t size, uint32_t element_size) {
    tw_heap heap = {.allocator = snapshot->allocator};
    tw_part *part = size < SIZE_MAX / 2 ? tw_heap_allocate(&heap, sizeof *part + size) : NULL;
    if (part) *part = (tw_part){1, TW_MAX(element_size, 1), size, snapshot->allocator};
    return part;
}

tw_part *tw_part_retain(tw_part *part) {
    TW_FETCH_ADD(&part->references, 1);
    return part;
}

tw_snapshot *tw_snapshot_from_parts(const tw_snapshot_part *parts, uint32_t count, const tw_snapshot_desc *desc) {
    tw_snapshot *snapshot = tw_snapshot_allocate(desc, parts ? count : 0, 0);
    for (uint32_t i = 0; snapshot && i < snapshot->part_count; i++) {
        size_t size = parts[i].data ? parts[i].size : 0;
        if (!(snapshot->parts[i] = tw_part_allocate(snapshot, size, parts[i].element_size))) {
            tw_snapshot_destroy(snapshot);
            return NULL;
        }
        if (size) memcpy(snapshot->parts[i]->bytes, parts[i].data, size);
    }
    return snapshot;
}

tw_snapshot *tw_snapshot_retain(tw_snapshot *snapshot) {
    if (snapshot) TW_FETCH_ADD(&snapshot->references, 1);
    return snapshot;
}

void tw_snapshot_destroy(tw_snapshot *snapshot) {
    if (!snapshot || atomic_fetch_sub(&snapshot->references, 1) > 1) return;
    for (uint32_t i = 0; i < snapshot->part_count; i++) {
        tw_part *part = snapshot->parts[i];
        if (part && atomic_fetch_sub(&part->references, 1) == 1) release(part->allocator, part);
    }
    release(snapshot->allocator, snapshot);
}

tw_snapshot_info tw_snapshot_inspect(const tw_snapshot *snapshot) {
    tw_snapshot_info info = {.part_count = snapshot ? snapshot->part_count : 0};
    for (uint32_t i = 0; i < info.part_count; i++) {
        info.size += snapshot->parts[i]->size;
        if (TW_LOAD(&snapshot->parts[i]->references) == 1) info.unshared_size += snapshot->parts[i]->size;
    }
    if (info.part_count && snapshot->parts[TW_PART_HEAD]->size >= 24) {
        memcpy(&info.tick, snapshot->parts[TW_PART_HEAD]->bytes + 8, sizeof info.tick);
        memcpy(&info.version, snapshot->parts[TW_PART_HEAD]->bytes + 16, sizeof info.version);
    }
    return info;
}

tw_snapshot_part tw_snapshot_part_at(const tw_snapshot *snapshot, uint32_t index) {
    if (!snapshot || index >= snapshot->part_count) return (tw_snapshot_part){0};
    const tw_part *part = snapshot->parts[index];
    return (tw_snapshot_part){part->bytes, part->size, part->element_size};
}
