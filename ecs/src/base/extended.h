/* The public structs that say their own ABI, since they are handles, or are reached through other structs. Read a
 * member that ABI 1 lacked only from one of these copies, or from the world's own. */
#pragma once

#include <tickwire/module.h>
#include <tickwire/query.h>

/* Each copies `given` to `room`, with zero for the members that it lacks, and returns `room`. Null gives null. A
 * query's description loses its TW_EXTENDED. */
const tw_type *tw_type_extend(tw_type *room, const tw_type *given);
const tw_query_desc *tw_query_desc_extend(tw_query_desc *room, const tw_query_desc *given);
const tw_module *tw_module_extend(tw_module *room, const tw_module *given);

/* Whether a member that ABI 1 lacked is set. Only then is a world's copy marked, so that an older program can go on
 * copying the others. */
bool tw_type_needs_extension(const tw_type *type);
