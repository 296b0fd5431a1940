/* What the two forms of a query, text and object, share in filling a selector.  */
#pragma once

#include "query/selector.h"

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
tw_term *tw_selector_add_term(tw_selector *selector, tw_problem *problem, const tw_type *type,
                              const tw_query_verb *verb);
/* Requires the type, unless a clause says something else of it. */
tw_term *tw_selector_imply_term(tw_selector *selector, tw_problem *problem, const tw_type *type);
bool tw_selector_add_option(tw_selector *selector, tw_problem *problem, const char *name);

bool tw_selector_read_text(tw_selector *selector, tw_problem *problem, const char *text);
bool tw_selector_read_object(tw_selector *selector, tw_problem *problem, const tw_value *object);
