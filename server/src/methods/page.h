/* One page of a list whose items have a fixed order, so that a cursor can be a position:
 *
 *     tw_page page;
 *     if (!tw_page_begin(&page, call, "things")) return;
 *     for (each thing) if ((item = tw_page_next(&page))) describe(thing, item);
 *     tw_page_end(&page); */
#pragma once

#include "rpc/call.h"

#define TW_PAGE_DEFAULT 1000
#define TW_PAGE_MAX 100000

typedef struct tw_page {
    tw_call *call;
    tw_value *list;
    uint64_t first, limit, total;
} tw_page;

/* Reads the parameters of the shape Page, and puts an empty list into the result. */
bool tw_page_begin(tw_page *page, tw_call *call, const char *key);

/* Counts an item, and returns a map to fill if it is on the page. Past its deadline, it fails the call. */
tw_value *tw_page_next(tw_page *page);

/* Puts the members of the shape Paged into the result. */
void tw_page_end(tw_page *page);

/* Whether the result is so large that its page should end early. A running world's pages are smaller. */
bool tw_page_is_full(const tw_call *call);
