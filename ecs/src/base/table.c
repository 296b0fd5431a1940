/* Open addressing with linear probing, at most half full. */
#include "base/table.h"

bool tw_table_reserve(tw_heap *heap, tw_table *table) {
    if (table->count < table->capacity / 2) return true;
    tw_table grown = {.capacity = TW_MAX(16, table->capacity * 2)};
    grown.entries = tw_heap_allocate_zeroed(heap, grown.capacity * sizeof *grown.entries);
    if (!grown.entries) return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].item) tw_table_insert(&grown, table->entries[i].hash, table->entries[i].item);
    tw_heap_free(heap, table->entries);
    *table = grown;
    return true;
}

void tw_table_insert(tw_table *table, uint64_t hash, void *item) {
    TW_ASSERT(item && table->count < table->capacity / 2); /* Room was reserved. */
    size_t mask = table->capacity - 1, i = hash & mask;
    while (table->entries[i].item) i = (i + 1) & mask;
    table->entries[i] = (tw_table_entry){hash, item};
    table->count++;
}

void tw_table_remove(tw_table *table, uint64_t hash, const void *item) {
    tw_table_entry *entries = table->entries;
    size_t mask = table->capacity - 1, hole = hash & mask;
    for (; entries[hole].item != item; hole = (hole + 1) & mask) TW_ASSERT(entries[hole].item);
    /* Pull back each later entry whose probe passed through the hole, so that no tombstone is needed. */
    for (size_t i = (hole + 1) & mask; entries[i].item; i = (i + 1) & mask) {
        if (((i - entries[i].hash) & mask) < ((i - hole) & mask)) continue;
        entries[hole] = entries[i];
        hole = i;
    }
    entries[hole].item = NULL;
    table->count--;
}
