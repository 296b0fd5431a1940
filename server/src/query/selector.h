/* A remote query, resolved against one world: an ECS query that only reads, and predicates on values. Scanning it
 * never stamps. Destroy it before its world. */
#pragma once

#include <tickwire/codec.h>
#include <tickwire/query.h>

#include "base/deadline.h"
#include "query/predicate.h"
#include "values/patch.h"

#define TW_MAX_PREDICATES 32

/* A chunk with the rows of it that match: at least one. */
typedef struct tw_chunk_match {
    uint64_t mask[2];
    uint32_t chunk;
    uint32_t count;
} tw_chunk_match;

typedef struct tw_selector {
    tw_world *world;
    tw_term terms[TW_MAX_TERMS]; /* One for each type. TW_WRITE only marks it for write groups. */
    bool implied[TW_MAX_TERMS];  /* Its clause follows from a filter or a predicate, and gives way to a stated one. */
    uint32_t term_count;
    uint32_t options;
    uint64_t since;
    tw_predicate predicates[TW_MAX_PREDICATES];
    uint32_t predicate_count;
    tw_patches shared; /* The values of the shared filters. */
    tw_query *query;
    bool (*wants_chunk)(void *context, uint32_t chunk); /* Optional: a scan passes over the others. */
    void *context;
    tw_deadline deadline; /* Optional: for scans, and for ordering their rows. */

    /* Of the last scan, in the world's order. */
    const tw_chunk_match *matches;
    uint32_t match_count;
    uint32_t total; /* Rows. */
    tw_bytes storage;
    bool out_of_time;
} tw_selector;

/* From query text or a query object; NULL is every entity. NULL on failure. */
tw_selector *tw_selector_create(tw_problem *problem, tw_world *world, const tw_value *query);
tw_selector *tw_selector_parse(tw_problem *problem, tw_world *world, const char *text);

/* What a system's query would yield at the system's next update. */
tw_selector *tw_selector_copy(tw_problem *problem, tw_world *world, const tw_query *query, uint64_t since);

void tw_selector_destroy(tw_selector *selector);

/* Whether one of its predicates reads values of that type. */
bool tw_selector_reads(const tw_selector *selector, const tw_type *type);

/* Finds what matches now. It fails when out of memory or of time. */
bool tw_selector_scan(tw_selector *selector, tw_problem *problem);

/* tw_selector_create and a scan. */
tw_selector *tw_selector_run(tw_problem *problem, tw_world *world, const tw_value *query, tw_deadline deadline);

/* The ids of the last scan, `total` of them, for the caller to free; NULL when out of memory. */
tw_entity *tw_selector_entities(const tw_selector *selector);

/* Loops `row` over a match's rows. */
#define TW_EACH_MATCHING_ROW(match, row)                                        \
    for (uint32_t row = tw_chunk_match_next_row(match, 0); (row) < TW_MAX_ROWS; \
         (row) = tw_chunk_match_next_row(match, (row) + 1))

/* The first matching row from `row` on, or TW_MAX_ROWS. */
static inline uint32_t tw_chunk_match_next_row(const tw_chunk_match *match, uint32_t row) {
    for (; row < TW_MAX_ROWS; row = (row / 64 + 1) * 64) {
        uint64_t ahead = match->mask[row / 64] >> (row % 64);
        if (ahead) return row + (uint32_t)__builtin_ctzll(ahead);
    }
    return TW_MAX_ROWS;
}
