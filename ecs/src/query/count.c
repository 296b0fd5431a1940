/* Counting and listing what a query yields, without entering its chunks. */
#include "query/select.h"
#include "workers/guard.h"

typedef struct tally {
    tw_selection selection;
    uint32_t count;
    bool stop_at_first;
    tw_entity *entities;
    uint32_t capacity;
} tally;

static bool add_span(void *context, const tw_span *span) {
    tally *sum = context;
    for (tw_mask slots = tw_selection_slots(&sum->selection, span); !tw_mask_is_empty(slots);) {
        uint32_t slot = tw_mask_pop(&slots);
        tw_mask rows = tw_selection_rows(&sum->selection, span, slot);
        while (sum->count < sum->capacity && !tw_mask_is_empty(rows))
            sum->entities[sum->count++] = tw_chunk_entities(span->block, slot)[tw_mask_pop(&rows)];
        sum->count += tw_mask_count(rows);
        if (sum->count && sum->stop_at_first) return false;
    }
    return true;
}

static uint32_t count(tw_query *query, tally sum, const char *call) {
    if (!tw_selection_begin(&sum.selection, query, TW_CLAIM_FILTERS, call))
        tw_selection_walk(&sum.selection, add_span, &sum);
    return sum.count;
}

uint32_t tw_query_count(tw_query *query) { return count(query, (tally){.count = 0}, __func__); }

bool tw_query_is_empty(tw_query *query) { return !count(query, (tally){.stop_at_first = true}, __func__); }

uint32_t tw_query_entities(tw_query *query, tw_entity *entities, uint32_t capacity) {
    return count(query, (tally){.entities = entities, .capacity = entities ? capacity : 0}, __func__);
}

/* The matches are only a cache, so bringing them up to date leaves the query as it was. */
static tw_error refresh(const tw_query *query, const char *call) {
    if (!query) return tw_fail_null(NULL, "query");
    TW_TRY(tw_guard_main(query->world, call));
    return tw_query_refresh((tw_query *)query);
}

uint32_t tw_query_count_unfiltered(const tw_query *query) {
    if (refresh(query, __func__)) return 0;
    uint32_t sum = 0;
    for (uint32_t i = 0; i < query->match_count; i++) sum += tw_query_match(query, i)->archetype->entity_count;
    return sum;
}

bool tw_query_is_empty_unfiltered(const tw_query *query) { return refresh(query, __func__) || !query->spans.count; }
