/* The shadow: the replicated part of the world, packed as it is sent, with a note of what changed when. It is brought
 * up to date from the chunks whose versions moved, and then stays frozen while any number of threads cut frames from
 * it. */
#pragma once

#include "play/rules.h"

enum { TW_SHADOW_PAGE = 64, TW_SHADOW_SLACK = 16 };

/* The tags that decide who sees an entity. */
enum { TW_SHADOW_ALWAYS_VISIBLE = 1, TW_SHADOW_TEAM_VISIBLE = 2, TW_SHADOW_TEAM_ONLY = 4 };

#define TW_SHADOW_SEVERAL UINT32_MAX

/* What a frame needs to know of an entity. There is one for each entity index. */
typedef struct tw_shadow_record {
    uint64_t id;         /* 0 unless the entity is replicated. */
    uint64_t components; /* A bit for each that it has. */
    uint64_t changed;    /* Those that changed in the update `changed_at`. */
    uint64_t owner;      /* Its own, or else that of its linked group's root. */
    uint64_t recent;     /* Others that changed after `recent_since`, and perhaps more. */
    uint32_t changed_at;
    uint32_t recent_since;
    uint32_t others_changed_at; /* No component outside `changed` changed after this update. */
    float x, y;                 /* NaN without a position. */
    uint32_t team;              /* Its own. */
    uint32_t player_team;       /* For a player: that of all that they own and that has none itself. */
    uint32_t named; /* The index of the one entity that its rows name; its own for none, or TW_SHADOW_SEVERAL. */
    uint32_t tags;
} tw_shadow_record;

/* The rest, likewise by index. Entities that are not found by their position are in lists: the common one, or else
 * their owner's. A link is an index plus one. */
typedef struct tw_shadow_links {
    uint32_t list, previous, next;
    uint32_t first_owned;
    uint32_t seen_at;   /* The last update that found it in a reordered chunk. */
    bool has_own_owner; /* Rather than none, or an inherited one. */
} tw_shadow_links;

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
    tw_shadow_links *links;
    size_t record_count, link_count; /* There are at least as many links as records. */
    uint32_t first_common;
    tw_play_shadow_column columns[TW_MAX_PLAY_TYPES];
    struct tw_play_shadow_archetype *archetypes;
    size_t archetype_count;
    tw_bytes displaced; /* The indices that were in chunks that have been reordered. */
    tw_bytes heirs;     /* Those whose owner is inherited. */
    uint8_t *packed;
} tw_play_shadow;

/* Between ticks. If memory runs out it returns false, and the next update starts from nothing. */
bool tw_play_shadow_update(tw_play_shadow *shadow, const tw_rules *rules);
/* Frees its memory. It can be used again. */
void tw_play_shadow_clear(tw_play_shadow *shadow);

/* NULL unless the entity is replicated. */
static inline const tw_shadow_record *tw_play_shadow_find(const tw_play_shadow *shadow, uint64_t id) {
    uint32_t index = (uint32_t)id;
    return id && index < shadow->record_count && shadow->records[index].id == id ? &shadow->records[index] : NULL;
}

/* For a component that the entity has. */
static inline uint32_t *tw_play_shadow_cell(const tw_play_shadow *shadow, unsigned component, uint32_t index) {
    const tw_play_shadow_column *column = &shadow->columns[component];
    return (uint32_t *)(column->pages[index / TW_SHADOW_PAGE] + index % TW_SHADOW_PAGE * column->cell_size);
}
