/* Pages of a selector's rows in a total order: by a field, by name or by id, with ties by id. A cursor is a place in
 * that order, not a count of rows, so a row that matches throughout is on exactly one page, however the others churn.
 */
#pragma once

#include "query/selector.h"

/* A row, and where it stands in the order. */
typedef struct tw_ranked {
    uint64_t key;     /* A number's bits, arranged so that they compare as the numbers do. */
    const char *text; /* Or a string, of `key` bytes. */
    tw_entity entity;
    bool missing; /* It has no such field or name, and goes last in either direction. */
} tw_ranked;

typedef struct tw_order_page {
    tw_ranked *rows; /* For the caller to free. */
    uint32_t count;
    bool more; /* Rows follow these. */
} tw_order_page;

/* Takes `limit` rows of the last scan, from `offset` rows after the cursor. `sort` and `cursor` may be NULL. */
bool tw_order_take(tw_problem *problem, const tw_selector *selector, const char *sort, const char *cursor,
                   uint64_t offset, uint32_t limit, tw_order_page *page);

/* The cursor for the rows after this one. */
tw_value *tw_order_cursor(tw_document *document, const tw_ranked *row);
