/* The record of the last ticks, as rewind_record.c writes it and rewind.c reads it.
 *
 * It is one buffer of words: a head, and a ring of equally long pages, one for each tick. A page is its own head, two
 * tables of chains (by entity, and by cell), and its entries. The buffer is in the world, where a debugger or a damaged
 * file can put anything in it, so tw_rewind_find_page checks a page before any use. */
#pragma once

#include <tickwire/rewind.h>

#include "play/rules.h"

struct tw_rewind {
    const tw_rules *rules;
    const tw_layout *layouts[TW_MAX_REWIND_TYPES];
    uint32_t offsets[TW_MAX_REWIND_TYPES]; /* Of each row in an entry's `rows`. */
    uint32_t layout_count;
    int position;                /* Among the layouts, or -1. */
    const tw_row_field *axes[2]; /* In its row. */
    uint32_t ticks;              /* The most lag. There is a page more. */
    uint32_t entry_size;         /* A multiple of a word. */
    uint64_t signature;          /* Of all that gives the record's bytes their meaning. */
    double cell_size;
    tw_query *kept;
};

typedef struct tw_rewind_head {
    uint64_t signature;
    uint64_t page_size;
    uint64_t oldest, newest; /* Ticks. */
} tw_rewind_head;

typedef struct tw_rewind_page {
    uint64_t tick;
    uint32_t count;
    uint32_t buckets; /* Of each table: a power of two. */
    double stride;    /* No entity moved further than this since the tick before, but by a teleport. */
    uint32_t links[]; /* The tables. A link is an entry's index plus one, and leads only to earlier entries. */
} tw_rewind_page;

typedef struct tw_rewind_entry {
    uint64_t id;
    float x, y; /* NaN without a position. */
    uint32_t next_by_id, next_by_cell;
    uint8_t present; /* A bit for each layout. */
    uint8_t rows[];
} tw_rewind_entry;

static inline uint64_t tw_rewind_page_size(const tw_rewind *rewind, uint64_t buckets, uint64_t count) {
    return sizeof(tw_rewind_page) + 2 * buckets * sizeof(uint32_t) + count * rewind->entry_size;
}

static inline tw_rewind_entry *tw_rewind_entry_at(const tw_rewind *rewind, const tw_rewind_page *page, uint32_t index) {
    return (tw_rewind_entry *)((const char *)page + tw_rewind_page_size(rewind, page->buckets, index));
}

/* The record's head, or NULL if there is no record that fits these declarations. */
const tw_rewind_head *tw_rewind_find_head(const tw_rewind *rewind);
/* NULL if that tick is not kept. */
const tw_rewind_page *tw_rewind_find_page(const tw_rewind *rewind, const tw_rewind_head *head, uint64_t tick);
/* NULL if the entity, or the page, is not there. */
const tw_rewind_entry *tw_rewind_find_entry(const tw_rewind *rewind, const tw_rewind_page *page, uint64_t id);

/* Where an entry's chains start, among a page's links. */
uint32_t tw_rewind_id_link(const tw_rewind_page *page, uint64_t id);
uint32_t tw_rewind_cell_link(const tw_rewind *rewind, const tw_rewind_page *page, float x, float y);
