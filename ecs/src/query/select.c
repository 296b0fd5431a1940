/* Evaluating filters. A block keeps the newest version of each column, so one in which nothing changed costs a few
 * comparisons, whatever it holds. */
#include "query/select.h"

#include "base/sort.h"
#include "storage/bin.h"
#include "storage/versions.h"
#include "workers/guard.h"

void tw_selection_resolve_filters(tw_selection *selection) {
    tw_query *query = selection->query;
    for (const tw_term *term = query->desc.terms; term < query->desc.terms + query->desc.term_count; term++)
        if (term->value)
            query->filters[selection->filter_count++] =
                tw_shared_find(&query->world->storage, tw_record_of(term->type), term->value);
}

void tw_query_claim(const tw_query *query, tw_claimant *claimant, tw_claim_scope scope) {
    for (uint32_t t = 0; t < query->terms.count; t++) {
        const tw_query_term *term = &query->terms.items[t];
        bool decides =
            term->flags & TW_CHANGED || (term->type->type.flags & TW_ENABLEABLE && term->clause <= TW_DISABLED);
        if (!tw_term_has_access(term) || (scope == TW_CLAIM_FILTERS && !decides)) continue;
        const tw_match *claimed = NULL;
        for (uint32_t i = 0; i < query->spans.count; i++) {
            const tw_match *match = query->spans.items[i].match;
            if (match != claimed && match->columns[t] >= 0)
                tw_claim_column(claimant, match->archetype, match->columns[t],
                                scope == TW_CLAIM_DECLARED && term->flags & TW_WRITE);
            claimed = match;
        }
    }
}

tw_error tw_selection_begin(tw_selection *selection, tw_query *query, tw_claim_scope scope, const char *call) {
    if (!query) return tw_fail_null(NULL, "query");
    TW_TRY(tw_guard_main(query->world, call));
    return tw_selection_claim(selection, query, scope);
}

uint32_t tw_query_chunk_count(const tw_query *query) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < query->spans.count; i++) count += query->spans.items[i].block->chunk_count;
    return count;
}

static bool comes_earlier(const void *a, const void *b) {
    const tw_chunk_head *left = a, *right = b;
    return left->block == right->block ? left->slot < right->slot : tw_block_precedes(left->block, right->block);
}

/* Walks just the chunks that have the rarest of the filters' values. False, having done nothing, where a scan is
 * cheaper than sorting those, or there is no memory for it. */
bool tw_selection_walk_by_value(const tw_selection *selection, tw_span_function *function, void *context) {
    tw_world *world = selection->query->world;
    if (!(world->optimizations & TW_OPTIMIZE_WALK_BY_VALUE)) return false;
    const tw_shared_value *rarest = NULL;
    for (uint32_t i = 0; i < selection->filter_count; i++) {
        if (!selection->filters[i]) return true;
        if (!rarest || selection->filters[i]->chunk_count < rarest->chunk_count) rarest = selection->filters[i];
    }
    if (rarest->chunk_count > 1 + world->storage.chunk_count / 16) return false;
    tw_arena_mark mark = world->scratch.top;
    void **heads = tw_arena_allocate(&world->scratch, rarest->chunk_count * sizeof *heads);
    if (!heads) return false;
    uint32_t count = 0;
    for (const tw_bin_member *member = rarest->members; member; member = member->next) {
        tw_chunk_head *head = member->bin->first;
        if (!head) continue;
        do heads[count++] = head;
        while ((head = head->next) != member->bin->first);
    }
    tw_sort(heads, count, comes_earlier);
    for (uint32_t i = 0; i < count; i++) {
        const tw_chunk_head *head = heads[i];
        const tw_span *whole = tw_query_find_span(selection->query, head->block);
        if (whole &&
            !function(context, &(tw_span){whole->match, head->block, head->slot, head->slot + 1, whole->binding}))
            break;
    }
    world->scratch.top = mark;
    return true;
}

static const tw_column *column_of(const tw_span *span, uint32_t term) {
    int index = span->match->columns[term];
    return index < 0 ? NULL : &span->block->columns[index];
}

static tw_mask changed_slots(const tw_selection *selection, const tw_span *span, tw_mask among) {
    const tw_query *query = selection->query;
    const tw_block *block = span->block;
    uint64_t since = selection->since;
    tw_mask changed = {0};
    if (query->desc.options & TW_ORDER_CHANGED && block->order_version > since)
        for (tw_mask left = among; !tw_mask_is_empty(left);) {
            uint32_t slot = tw_mask_pop(&left);
            tw_mask_add_if(&changed, slot, block->heads[slot].order.version > since);
        }
    for (uint32_t i = 0; i < query->desc.term_count; i++) {
        const tw_column *column = query->terms.items[i].flags & TW_CHANGED ? column_of(span, i) : NULL;
        if (!column || TW_LOAD(&column->newest) <= since) continue;
        for (tw_mask left = tw_mask_without(among, changed); !tw_mask_is_empty(left);) {
            uint32_t slot = tw_mask_pop(&left);
            tw_mask_add_if(&changed, slot, column->stamps[slot].version > since);
        }
    }
    return changed;
}

static bool has_filtered_values(const tw_selection *selection, const tw_bin *bin) {
    for (uint32_t i = 0; i < selection->filter_count; i++)
        if (!selection->filters[i] || tw_bin_value(bin, selection->filters[i]->type) != selection->filters[i])
            return false;
    return true;
}

tw_mask tw_selection_slots(const tw_selection *selection, const tw_span *span) {
    tw_mask slots = tw_mask_without(tw_mask_range(span->begin, span->end - span->begin), span->block->vacant);
    if (selection->query->filters_changes) slots = changed_slots(selection, span, slots);
    for (tw_mask left = slots; selection->filter_count && !tw_mask_is_empty(left);) {
        uint32_t slot = tw_mask_pop(&left);
        tw_mask_put(&slots, slot, has_filtered_values(selection, span->block->heads[slot].bin));
    }
    return slots;
}

tw_mask tw_term_rows(const tw_query_term *term, const tw_column *column, uint32_t slot) {
    tw_mask all = tw_mask_below(TW_MAX_ROWS), on = !column           ? (tw_mask){0}
                                                   : column->enabled ? column->enabled[slot]
                                                                     : all;
    if (term->clause == TW_ALL || term->clause == TW_ANY) return on;
    return term->clause == TW_NONE || term->clause == TW_DISABLED ? tw_mask_without(all, on) : all;
}

static tw_mask enabled_rows(const tw_query *query, const tw_span *span, uint32_t slot, tw_mask rows) {
    tw_mask any = {0};
    bool has_any = false;
    for (uint32_t i = 0; i < query->terms.count; i++) {
        const tw_query_term *term = &query->terms.items[i];
        if (term->clause > TW_DISABLED) continue;
        tw_mask allowed = tw_term_rows(term, column_of(span, i), slot);
        if (term->clause == TW_ANY) any = tw_mask_or(any, allowed);
        else rows = tw_mask_and(rows, allowed);
        has_any |= term->clause == TW_ANY;
    }
    return has_any ? tw_mask_and(rows, any) : rows;
}

/* All rows, unless the only filters that fire are on types that track rows. */
static tw_mask changed_rows(const tw_selection *selection, const tw_span *span, uint32_t slot, tw_mask rows) {
    const tw_query *query = selection->query;
    uint64_t since = selection->since;
    if (query->desc.options & TW_ORDER_CHANGED && span->block->heads[slot].order.version > since) return rows;
    tw_mask changed = {0};
    for (uint32_t i = 0; i < query->desc.term_count; i++) {
        const tw_column *column = query->terms.items[i].flags & TW_CHANGED ? column_of(span, i) : NULL;
        if (!column || column->stamps[slot].version <= since) continue;
        if (!column->versions) return rows;
        bool avx2 = query->world->optimizations & TW_OPTIMIZE_SIMD;
        changed = tw_mask_or(changed, tw_rows_newer(&column->versions[slot], since, avx2));
    }
    return tw_mask_and(rows, changed);
}

tw_mask tw_selection_rows(const tw_selection *selection, const tw_span *span, uint32_t slot) {
    tw_mask rows = tw_mask_below(span->block->counts[slot]);
    if (span->match->tests_bits) rows = enabled_rows(selection->query, span, slot, rows);
    return selection->query->filters_changes ? changed_rows(selection, span, slot, rows) : rows;
}

uint32_t tw_selection_count(const tw_selection *selection, const tw_span *span) {
    uint32_t count = 0;
    for (tw_mask slots = tw_selection_slots(selection, span); !tw_mask_is_empty(slots);)
        count += tw_mask_count(tw_selection_rows(selection, span, tw_mask_pop(&slots)));
    return count;
}
