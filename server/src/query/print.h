/* A system's query as query text. */
#pragma once

#include <tickwire/query.h>
#include <tickwire/value.h>

/* Text that selects the same entities, given the system's last version as since(...). Lookups are left out. */
tw_value *tw_query_print(tw_document *document, const tw_query *query);
