/* A hash set of pointers. Growing is a step of its own, so that an insertion cannot fail halfway through a change. */
#pragma once

#include "base/heap.h"

typedef struct tw_table_entry {
    uint64_t hash;
    void *item; /* Null in a free entry. */
} tw_table_entry;

typedef struct tw_table {
    tw_table_entry *entries;
    size_t capacity; /* 0 or a power of two. */
    size_t count;
} tw_table;

TW_INLINE void *tw_table_find(const tw_table *table, uint64_t hash, bool (*matches)(const void *item, const void *key),
                              const void *key) {
    if (!table->capacity) return NULL;
    for (size_t i = hash;; i++) {
        const tw_table_entry *entry = &table->entries[i & (table->capacity - 1)];
        if (!entry->item || (entry->hash == hash && matches(entry->item, key))) return entry->item;
    }
}

/* Makes room for one more item. */
bool tw_table_reserve(tw_heap *heap, tw_table *table);
void tw_table_insert(tw_table *table, uint64_t hash, void *item);
void tw_table_remove(tw_table *table, uint64_t hash, const void *item);
