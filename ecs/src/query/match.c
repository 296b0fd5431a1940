/* Which archetypes and blocks a query matches. Archetypes are only ever added, so a query looks at each once. */
#include "query/query.h"

#include "storage/records.h"

static bool is_required(tw_clause clause) { return clause == TW_ALL || clause == TW_DISABLED || clause == TW_PRESENT; }

const tw_query_term *tw_query_failed_term(const tw_query *query, const tw_archetype *archetype) {
    const tw_query_term *first_any = NULL;
    bool has_any = false;
    for (const tw_query_term *term = query->terms.items; term < query->terms.items + query->terms.count; term++) {
        bool has = tw_archetype_column(archetype, term->type->id) >= 0;
        if (has ? !tw_term_has_access(term) : is_required(term->clause)) return term;
        if (term->clause != TW_ANY) continue;
        has_any |= has;
        if (!first_any) first_any = term;
    }
    return has_any ? NULL : first_any;
}

static bool add_match(tw_query *query, tw_archetype *archetype) {
    if (!TW_ARRAY_RESERVE(&query->world->heap, &query->matches, (size_t)query->matches.count + query->match_size))
        return false;
    tw_match *match = (tw_match *)tw_query_match(query, query->match_count++);
    query->matches.count += query->match_size;
    match->archetype = archetype;
    match->tests_bits = false;
    for (uint32_t i = 0; i < query->terms.count; i++) {
        const tw_query_term *term = &query->terms.items[i];
        match->columns[i] = (int16_t)(term->clause == TW_LOOKUP ? -1 : tw_archetype_column(archetype, term->type->id));
        match->tests_bits |= match->columns[i] >= 0 && term->type->type.flags & TW_ENABLEABLE &&
                             term->clause <= TW_DISABLED && !(query->desc.options & TW_IGNORE_ENABLED);
    }
    query->may_skip_chunks |= query->filters_changes || match->tests_bits;
    return true;
}

/* The shortest list that is sure to hold every match. */
static tw_archetype_list candidates(const tw_query *query) {
    const tw_storage *storage = &query->world->storage;
    tw_archetype_list shortest = storage->archetypes;
    for (const tw_query_term *term = query->terms.items; term < query->terms.items + query->terms.count; term++) {
        tw_archetype_list list = tw_storage_archetypes_with(storage, term->type->id);
        if (is_required(term->clause) && list.count < shortest.count) shortest = list;
    }
    return shortest;
}

static void bind(const tw_query *query, tw_binding *binding) {
    const tw_block *block = binding->block;
    const tw_match *match = binding->match;
    uint32_t width = query->width, written = 2 * width, capacity = block->archetype->capacity;
    bool end_to_end = block->entity_stride == capacity;
    for (uint32_t i = 0; i < width; i++) {
        tw_column *column =
            i >= query->desc.term_count || match->columns[i] < 0 ? NULL : &block->columns[match->columns[i]];
        binding->words[i].data = column ? column->data : NULL;
        binding->words[width + i].stride = column ? column->stride : 0;
        end_to_end &= !column || column->stride == capacity * column->size;
        if (column && query->terms.items[i].flags & TW_WRITE) binding->words[written++].column = column;
    }
    binding->words[written].column = NULL;
    if (query->visits_plainly && !match->tests_bits)
        binding->manner = query->desc.options & TW_LONG_RUNS && end_to_end ? TW_VISIT_IN_RUNS : TW_VISIT_PLAINLY;
}

static bool list_spans(tw_query *query) {
    tw_world *world = query->world;
    size_t count = 0,
           size = TW_ROUND_UP(sizeof(tw_binding) + (2 * query->width + query->write_count + 1) * sizeof(union tw_bound),
                              16);
    for (uint32_t i = 0; i < query->match_count; i++) count += tw_query_match(query, i)->archetype->block_count;
    query->spans.count = 0;
    if (!TW_ARRAY_RESERVE(&world->heap, &query->spans, count) ||
        !TW_ARRAY_RESERVE(&world->heap, &query->bindings, count * size))
        return false;
    for (uint32_t i = 0; i < query->match_count; i++) {
        const tw_match *match = tw_query_match(query, i);
        for (tw_block *block = match->archetype->first; block; block = block->next) {
            tw_binding *binding = (tw_binding *)(query->bindings.items + query->spans.count * size);
            *binding = (tw_binding){block, match};
            bind(query, binding);
            query->spans.items[query->spans.count++] = (tw_span){match, block, 0, block->slot_count, binding};
        }
    }
    query->listing = ++world->queries.listings;
    return true;
}

static bool has_current_spans(const tw_query *query) {
    for (uint32_t i = 0; i < query->match_count; i++)
        if (tw_query_match(query, i)->archetype->revision > query->revision) return false;
    return query->listing;
}

tw_error tw_query_update_matches(tw_query *query) {
    tw_world *world = query->world;
    if (query->reset != world->queries.reset) {
        query->reset = world->queries.reset;
        query->listing = query->matches.count = query->match_count = query->archetypes_seen = 0;
        query->match_size =
            (uint32_t)TW_ROUND_UP(offsetof(tw_match, columns) + query->terms.count * sizeof(int16_t), 8);
    }
    tw_archetype_list list = candidates(query);
    uint32_t next = list.count;
    while (next && list.items[next - 1]->id >= query->archetypes_seen) next--;
    for (; next < list.count; next++) {
        tw_archetype *archetype = list.items[next];
        if (!tw_query_failed_term(query, archetype)) {
            query->listing = 0; /* The matches may move. */
            if (!add_match(query, archetype)) return tw_fail_memory(world);
        }
        query->archetypes_seen = archetype->id + 1;
    }
    if (!has_current_spans(query) && !list_spans(query)) return tw_fail_memory(world);
    query->revision = world->queries.revision;
    return TW_OK;
}

const tw_span *tw_query_find_span(const tw_query *query, const tw_block *block) {
    for (uint32_t low = 0, high = query->spans.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const tw_span *span = &query->spans.items[middle];
        if (span->block == block) return span;
        if (tw_block_precedes(span->block, block)) low = middle + 1;
        else high = middle;
    }
    return NULL;
}

bool tw_query_matches(const tw_query *query, tw_entity entity) {
    const tw_entity_record *record = query ? tw_record_find(&query->world->storage, entity) : NULL;
    return record && !tw_query_failed_term(query, tw_record_place(&query->world->storage, record).block->archetype);
}
