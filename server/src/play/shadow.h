/* The shadow: the replicated part of the world, packed as it is sent, with a note of what changed when. It is brought
 * up to date once a frame, from the chunks whose versions moved, and all players' frames are cut from it. */
#pragma once

#include "play/rules.h"

enum { TW_SHADOW_PAGE = 64, TW_SHADOW_SLACK = 16 };

/* One for each entity index. */
typedef struct tw_shadow_record {
    uint64_t id;         /* 0 unless the entity is replicated. */
    uint64_t components; /* A bit for each that it has. */
    uint64_t changed;    /* Those that changed in the update `changed_at`. */
    uint64_t owner;
    uint64_t mark; /* For whoever walks a view. */
    uint32_t changed_at, seen_at;
    /* Entities that are not found by their position are in lists: the common one, or else their owner's. A link is an
     * index plus one. */
    uint32_t list, previous, next;
    uint32_t first_owned;
    bool always_visible;
} tw_shadow_record;

/* One component's cells, in pages by entity index. A cell is the update that last changed it (u32), then its row, and
 * TW_SHADOW_SLACK bytes can be read from any row's start. */
typedef struct tw_play_shadow_column {
    uint8_t **pages;
    size_t page_count, cell_size;
    bool warned;
} tw_play_shadow_column;

/* Start from zeros. */
typedef struct tw_play_shadow {
    uint32_t update; /* Counts the updates. */
    uint64_t version;
    tw_shadow_record *records;
    size_t record_count;
    uint32_t first_common;
    uint64_t last_mark;
    tw_play_shadow_column columns[TW_MAX_PLAY_TYPES];
    struct tw_play_shadow_archetype *archetypes;
    size_t archetype_count;
    tw_bytes displaced; /* The indices that were in chunks that have been reordered. */
    uint8_t *packed;
} tw_play_shadow;

/* Between ticks. If memory runs out it returns false, and the next update starts from nothing. */
bool tw_play_shadow_update(tw_play_shadow *shadow, const tw_rules *rules);
/* Frees its memory. It can be used again. */
void tw_play_shadow_clear(tw_play_shadow *shadow);

/* The record at an entity's index, which may be that of another entity by now; NULL if there is none. */
static inline tw_shadow_record *tw_play_shadow_record(const tw_play_shadow *shadow, uint64_t id) {
    return (uint32_t)id < shadow->record_count ? &shadow->records[(uint32_t)id] : NULL;
}

/* For a component that the entity has. */
static inline uint32_t *tw_play_shadow_cell(const tw_play_shadow *shadow, unsigned component, uint32_t index) {
    const tw_play_shadow_column *column = &shadow->columns[component];
    return (uint32_t *)(column->pages[index / TW_SHADOW_PAGE] + index % TW_SHADOW_PAGE * column->cell_size);
}
