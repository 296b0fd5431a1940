/* Writes a query's terms in the syntax that text.c reads. */
#include "query/print.h"

#include "query/build.h"
#include "values/read.h"

typedef struct printer {
    tw_bytes text;
    tw_document *document;
    const tw_term *term;
} printer;

static tw_bytes *next_term(printer *p) {
    if (p->text.size) tw_bytes_append(&p->text, ", ", 2);
    return &p->text;
}

static bool print_shared_leaf(void *context, const tw_field_place *leaf) {
    printer *p = context;
    char name[TW_MAX_PATH];
    tw_leaf_name(p->term->type, -1, leaf, name, sizeof name);
    tw_bytes_format(next_term(p), "%s.%s == ", p->term->type->name, name);
    tw_encoder encoder = {.document = p->document};
    tw_codec_encode(tw_read_place(&encoder, leaf, p->term->value), TW_ENCODING_JSON, &p->text);
    return false;
}

static void print_term(printer *p, const tw_term *term) {
    const char *name = term->type->name;
    bool implied = term->clause == TW_ALL && (term->flags & (TW_WRITE | TW_CHANGED) || term->value);
    if (term->clause == TW_NONE || term->clause == TW_OPTIONAL) {
        tw_bytes_format(next_term(p), "%c%s", term->clause == TW_NONE ? '!' : '?', name);
    } else if (term->clause == TW_ALL && !implied) {
        tw_bytes_format(next_term(p), "%s", name);
    }
    for (const tw_query_verb *verb = tw_query_verbs; verb->name; verb++) {
        bool spelt_out = verb->clause == TW_ABSENT || verb->clause == TW_PRESENT || verb->clause == TW_DISABLED;
        if (term->flags & verb->flags || (spelt_out && verb->clause == term->clause))
            tw_bytes_format(next_term(p), "%s(%s)", verb->name, name);
    }
    p->term = term;
    tw_field_place whole = tw_place_of_type(term->type);
    if (term->value) tw_place_find_leaf(&whole, print_shared_leaf, p);
}

tw_value *tw_query_print(tw_document *document, const tw_query *query) {
    const tw_query_desc *desc = tw_query_inspect(query);
    printer p = {.document = document};
    for (uint32_t i = 0; i < desc->term_count; i++)
        if (desc->terms[i].clause != TW_LOOKUP) print_term(&p, &desc->terms[i]);

    bool open = false;
    for (uint32_t i = 0; i < desc->term_count; i++) {
        if (desc->terms[i].clause != TW_ANY) continue;
        tw_bytes_format(open ? &p.text : next_term(&p), "%s%s", open ? ", " : "any(", desc->terms[i].type->name);
        open = true;
    }
    if (open) tw_bytes_append(&p.text, ")", 1);
    if (desc->options & TW_ORDER_CHANGED) tw_bytes_format(next_term(&p), "order_changed()");
    for (const tw_query_switch *each = tw_query_switches; each->name; each++)
        if (desc->options & each->option) tw_bytes_format(next_term(&p), "options(%s)", each->name);

    tw_value *text = tw_value_string(document, p.text.data ? (const char *)p.text.data : "");
    tw_bytes_free(&p.text);
    return text;
}
