/* Saying why a query does not yield an entity. */
#include "base/text.h"
#include "query/select.h"
#include "storage/bin.h"
#include "storage/records.h"

#define SAY(explanation, ...) tw_text_append((explanation)->text, sizeof(explanation)->text, __VA_ARGS__)

static void say_list(tw_explanation *out, const tw_query *query, bool changed) {
    const char *separator = "";
    for (const tw_term *term = query->desc.terms; term < query->desc.terms + query->desc.term_count; term++) {
        if (changed ? !(term->flags & TW_CHANGED) : term->clause != TW_ANY) continue;
        SAY(out, "%s%s", separator, term->type->name);
        separator = ", ";
        if (!out->type) out->type = term->type;
    }
}

static void blame(tw_explanation *out, const tw_query *query, const tw_query_term *term, bool by_bit) {
    const char *name = term->type->type.name;
    bool implied = term->reason != TW_EXCLUDED_CLAUSE;
    *out = (tw_explanation){by_bit && !implied ? TW_EXCLUDED_ENABLE_BIT : term->reason, term->clause, &term->type->type,
                            term->target};
    if (term->reason == TW_EXCLUDED_HIDDEN) {
        SAY(out, "hidden by its %s tag", name);
    } else if (implied) {
        SAY(out, "excluded by %s, which is in the write group of %s", name, term->target->name);
    } else if (term->clause == TW_ANY) {
        SAY(out, by_bit ? "has none of these enabled: " : "has none of ");
        say_list(out, query, false);
    } else if (term->clause == TW_NONE) {
        SAY(out, "excluded by !%s%s", name, by_bit ? ", which is enabled" : "");
    } else if (term->clause == TW_ABSENT) {
        SAY(out, "excluded by absent(%s)", name);
    } else if (by_bit) {
        SAY(out, term->clause == TW_DISABLED ? "excluded by disabled(%s): it is enabled" : "%s is disabled", name);
    } else {
        SAY(out, "lacks %s", name);
    }
}

/* The first term whose enable bit excludes the row, or null. */
static const tw_query_term *failed_bit(const tw_query *query, tw_place place) {
    const tw_query_term *first_any = NULL;
    bool has_any = false;
    for (const tw_query_term *term = query->terms.items; term < query->terms.items + query->terms.count; term++) {
        if (term->clause > TW_DISABLED) continue;
        tw_mask rows = tw_term_rows(term, tw_block_column(place.block, term->type->id), place.slot);
        bool allowed = tw_mask_has(&rows, place.row);
        if (term->clause != TW_ANY && !allowed) return term;
        if (term->clause != TW_ANY) continue;
        has_any |= allowed;
        if (!first_any) first_any = term;
    }
    return has_any ? NULL : first_any;
}

static void explain_filters(tw_explanation *out, const tw_selection *selection, tw_place place) {
    const tw_query *query = selection->query;
    for (uint32_t i = 0, filter = 0; i < query->desc.term_count; i++) {
        const tw_term *term = &query->desc.terms[i];
        if (!term->value) continue;
        const tw_shared_value *wanted = selection->filters[filter++];
        if (wanted && tw_bin_value(tw_place_head(place)->bin, wanted->type) == wanted) continue;
        *out = (tw_explanation){TW_EXCLUDED_SHARED, term->clause, term->type};
        SAY(out, "excluded by the filter on %s: it has another value", term->type->name);
        return;
    }
    tw_span span = *tw_query_find_span(query, place.block);
    tw_mask rows = tw_selection_rows(selection, &span, place.slot);
    if (tw_mask_has(&rows, place.row)) {
        SAY(out, "matches");
        return;
    }
    out->exclusion = TW_EXCLUDED_UNCHANGED;
    SAY(out, "excluded by the change filter so far: no change to ");
    say_list(out, query, true);
    if (query->desc.options & TW_ORDER_CHANGED) SAY(out, "%sits chunk's order", out->type ? " or " : "");
    SAY(out, " since version %llu", (unsigned long long)selection->since);
}

tw_explanation tw_query_explain(tw_query *query, tw_entity entity) {
    tw_selection selection;
    if (tw_selection_begin(&selection, query, TW_CLAIM_FILTERS, __func__))
        return (tw_explanation){TW_EXCLUDED_DEAD, .text = "the query could not be run"};
    const tw_entity_record *record = tw_record_find(&query->world->storage, entity);
    if (!record) return (tw_explanation){TW_EXCLUDED_DEAD, .text = "the entity does not exist"};
    tw_place place = tw_record_place(&query->world->storage, record);
    tw_explanation out = {TW_INCLUDED};
    const tw_query_term *term = tw_query_failed_term(query, place.block->archetype);
    if (term) blame(&out, query, term, false);
    else if (!(query->desc.options & TW_IGNORE_ENABLED) && (term = failed_bit(query, place)))
        blame(&out, query, term, true);
    else explain_filters(&out, &selection, place);
    return out;
}
