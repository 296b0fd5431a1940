/* From a query to its chunks and rows: the walk over blocks, the filters, and the enable bits. */
#pragma once

#include "query/query.h"
#include "workers/graph.h"

/* A query with its filters as they stood at one moment. It lasts until the next structural change. */
typedef struct tw_selection {
    tw_query *query;
    uint64_t since;
    const tw_shared_value *const *filters; /* Null stands for a value that no chunk has. */
    uint32_t filter_count;
} tw_selection;

/* Some slots of a block that matches. */
typedef struct tw_span {
    const tw_match *match;
    tw_block *block;
    uint32_t begin;
    uint32_t end;
} tw_span;

/* Returns false to end the walk. */
typedef bool tw_span_function(void *context, const tw_span *span);

void tw_selection_resolve_filters(tw_selection *selection);

/* For the main thread. The filters lie in the query until it is selected again. */
TW_INLINE tw_error tw_selection_init(tw_selection *selection, tw_query *query) {
    TW_TRY(tw_query_refresh(query));
    *selection = (tw_selection){query, query->since, query->filters, 0};
    if (TW_UNLIKELY(query->filter_count)) tw_selection_resolve_filters(selection);
    return TW_OK;
}

typedef enum tw_claim_scope {
    TW_CLAIM_DECLARED, /* All that the terms declare, but for lookups. */
    TW_CLAIM_FILTERS,  /* Just what it takes to tell which rows match. */
} tw_claim_scope;

void tw_query_claim(const tw_query *query, tw_claimant *claimant, tw_claim_scope scope);

/* Begins a public call on a query: checks the caller, selects, and waits for the jobs in the way. */
tw_error tw_selection_begin(tw_selection *selection, tw_query *query, tw_claim_scope scope, const char *call);

/* The chunks of the matching archetypes, filters aside. */
uint32_t tw_query_chunk_count(const tw_query *query);

bool tw_selection_walk_by_value(const tw_selection *selection, tw_span_function *function, void *context);

/* Gives `function` spans that cover every chunk that may pass, in order. For the main thread. */
TW_INLINE void tw_selection_walk(const tw_selection *selection, tw_span_function *function, void *context) {
    if (TW_UNLIKELY(selection->filter_count) && tw_selection_walk_by_value(selection, function, context)) return;
    const tw_query *query = selection->query;
    for (uint32_t i = 0; i < query->match_count; i++) {
        const tw_match *match = tw_query_match(query, i);
        for (tw_block *block = match->archetype->first; block; block = block->next)
            if (!function(context, &(tw_span){match, block, 0, block->slot_count})) return;
    }
}

/* Whether some rows or chunks of the match may not pass. */
static inline bool tw_selection_is_partial(const tw_selection *selection, const tw_match *match) {
    return match->tests_bits || selection->filter_count || selection->query->filters_changes;
}

/* The slots of a span that hold a chunk which passes the filters, rows aside. */
tw_mask tw_selection_slots(const tw_selection *selection, const tw_span *span);

/* The matching rows of a chunk that tw_selection_slots gave. */
tw_mask tw_selection_rows(const tw_selection *selection, const tw_span *span, uint32_t slot);

/* The rows that one term's enable bits allow. */
tw_mask tw_term_rows(const tw_query_term *term, const tw_column *column, uint32_t slot);

/* The matching rows of a span. */
uint32_t tw_selection_count(const tw_selection *selection, const tw_span *span);
