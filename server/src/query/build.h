/* What the two forms of a query, text and object, share in filling a selection. Each fails the call on an error. */
#pragma once

#include "query/selection.h"

/* A word that takes a list of components: `all`, `none`, `changed` and so on. */
typedef struct tw_query_verb {
    const char *name;
    tw_clause clause;
    uint32_t flags; /* With any, the clause is only implied. */
} tw_query_verb;

typedef struct tw_query_switch {
    const char *name;
    tw_query_option option;
} tw_query_switch;

/* Both end with a row of zeros. */
extern const tw_query_verb tw_query_verbs[];
extern const tw_query_switch tw_query_switches[];

/* The verb for any clause but TW_LOOKUP. */
const char *tw_clause_name(tw_clause clause);

/* The type's term, made or amended; NULL if it is in another clause already. */
tw_term *tw_selection_add_term(tw_selection *selection, tw_call *call, const tw_type *type, const tw_query_verb *verb);
/* Requires the type, unless a clause says something else of it. */
tw_term *tw_selection_imply_term(tw_selection *selection, tw_call *call, const tw_type *type);
bool tw_selection_add_option(tw_selection *selection, tw_call *call, const char *name);

bool tw_selection_read_text(tw_selection *selection, tw_call *call, const char *text);
bool tw_selection_read_object(tw_selection *selection, tw_call *call, const tw_value *object);
