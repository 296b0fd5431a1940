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

/* Selects, on the main thread, and waits for the jobs in the way. */
TW_INLINE tw_error tw_selection_claim(tw_selection *selection, tw_query *query, tw_claim_scope scope) {
    TW_TRY(tw_selection_init(selection, query));
    if (TW_UNLIKELY(query->world->jobs.guarded)) {
        tw_claimant claimant = tw_main_claimant(query->world);
        tw_query_claim(query, &claimant, scope);
    }
    return TW_OK;
}

/* The same for a public call, whose caller it checks first. */
tw_error tw_selection_begin(tw_selection *selection, tw_query *query, tw_claim_scope scope, const char *call);

/* The chunks of the matching archetypes, filters aside. */
uint32_t tw_query_chunk_count(const tw_query *query);

bool tw_selection_walk_by_value(const tw_selection *selection, tw_span_function *function, void *context);

/* In a large world with many archetypes, blocks are small and cold. The CPU follows a stream by itself, but cannot know
 * where the next one begins. Each of these fetches what the next needs in order to fetch more. */
enum { TW_MANY_SPANS = 64 };

TW_INLINE void tw_binding_prefetch_block(const tw_binding *binding) {
    TW_PREFETCH(binding->block);
    TW_PREFETCH(binding->block->counts);
    TW_PREFETCH(binding->match);
}

TW_INLINE void tw_binding_prefetch_values(const tw_binding *binding, size_t width) {
    for (size_t i = 0; i < width; i++)
        for (size_t line = 0; line < 4 && binding->words[width + i].stride; line++)
            TW_PREFETCH((const char *)binding->words[i].data + line * TW_CACHE_LINE);
    for (const union tw_bound *written = binding->words + 2 * width; written->column; written++)
        TW_PREFETCH(written->column->stamps);
}

TW_INLINE void tw_binding_prefetch_columns(const tw_binding *binding) {
    for (size_t line = 0; line < 3; line++) TW_PREFETCH((const char *)binding->block->columns + line * TW_CACHE_LINE);
}

/* Gives `function` spans that cover every chunk that may pass, in order. For the main thread. */
TW_INLINE void tw_selection_walk(const tw_selection *selection, tw_span_function *function, void *context) {
    if (TW_UNLIKELY(selection->filter_count) && tw_selection_walk_by_value(selection, function, context)) return;
    const tw_query *query = selection->query;
    const tw_span *spans = query->spans.items;
    for (uint32_t i = 0, count = query->spans.count; i < count; i++) {
        if (count > TW_MANY_SPANS && i + 4 < count) {
            if (query->visits_plainly) tw_binding_prefetch_values(spans[i + 1].binding, query->width);
            tw_binding_prefetch_columns(spans[i + 2].binding);
            tw_binding_prefetch_block(spans[i + 4].binding);
        }
        if (!function(context, &spans[i])) return;
    }
}

/* The slots of a span that hold a chunk which passes the filters, rows aside. */
tw_mask tw_selection_slots(const tw_selection *selection, const tw_span *span);

/* The matching rows of a chunk that tw_selection_slots gave. */
tw_mask tw_selection_rows(const tw_selection *selection, const tw_span *span, uint32_t slot);

/* The rows that one term's enable bits allow. */
tw_mask tw_term_rows(const tw_query_term *term, const tw_column *column, uint32_t slot);

/* The matching rows of a span. */
uint32_t tw_selection_count(const tw_selection *selection, const tw_span *span);
