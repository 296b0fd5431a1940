/* The method table: the slices as one, and the three things done with it besides dispatch. */
#pragma once

#include <tickwire/value.h>

#include "base/nearest.h"
#include "base/problem.h"
#include "rpc/method.h"

enum { TW_METHOD_TABLE_MAX_ROWS = 128, TW_METHOD_TABLE_MAX_MEMBERS = 48 };

/* Each list ends with NULL. */
typedef struct tw_method_table {
    const tw_method *methods[TW_METHOD_TABLE_MAX_ROWS + 1];
    const tw_topic *topics[TW_METHOD_TABLE_MAX_ROWS + 1];
    const tw_shape *shapes[TW_METHOD_TABLE_MAX_ROWS + 1];
} tw_method_table;

bool tw_method_table_add(tw_method_table *table, const tw_method_slice *slice, tw_problem *problem);
/* Checks that every type in the table can be read and names only shapes that exist. */
bool tw_method_table_verify(const tw_method_table *table, tw_problem *problem);

/* NULL if there is none. Then each name has been offered to `nearest`, which may be NULL. */
const tw_method *tw_method_table_find_method(const tw_method_table *table, const char *name, tw_nearest *nearest);
const tw_topic *tw_method_table_find_topic(const tw_method_table *table, const char *name, tw_nearest *nearest);

/* A piece of a type's text, or a member's name. */
typedef struct tw_type_text {
    const char *start;
    size_t length;
} tw_type_text;

tw_type_text tw_type_text_of(const char *text);
bool tw_type_text_is(tw_type_text text, const char *word);
/* Takes the next alternative off `rest`. False when there is none. */
bool tw_type_text_next(tw_type_text *rest, tw_type_text *alternative);
/* Whether it ends with `suffix`, which is then taken off. */
bool tw_type_text_strip(tw_type_text *text, const char *suffix);
/* Whether it is a 'literal', which then loses its quotes. */
bool tw_type_text_unquote(tw_type_text *text);
const tw_shape *tw_method_table_find_shape(const tw_method_table *table, tw_type_text name);

/* Members with every "..." spread out. */
typedef struct tw_member_list {
    const tw_member *items[TW_METHOD_TABLE_MAX_MEMBERS];
    size_t count;
} tw_member_list;

/* Appends to `list`. Of two members with one name, the first stays. */
void tw_method_table_spread(const tw_method_table *table, const tw_member *members, tw_member_list *list);
/* A method's parameters, with the topic's own if there is one, and with `world` and `durable`. */
tw_member_list tw_method_table_parameters(const tw_method_table *table, const tw_method *method, const tw_topic *topic);
bool tw_member_is_spread(const tw_member *member);
bool tw_member_is_optional(const tw_member *member);
/* Its name without the '?'. */
tw_type_text tw_member_name(const tw_member *member);

/* check.c: fails the call unless its parameters fit. */
void tw_method_table_check(const tw_method_table *table, const tw_member_list *parameters, tw_call *call);
/* discover.c: the table as an OpenRPC document. */
tw_value *tw_method_table_describe(const tw_method_table *table, tw_document *document);
