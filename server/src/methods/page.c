/* Counts a list's items, and lets through those of one page. */
#include "methods/page.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "loop/stage.h"

/* Of a result in memory. Building the smaller takes a few milliseconds. */
#define RUNNING_PAGE_BYTES ((size_t)8 << 20)
#define PAUSED_PAGE_BYTES ((size_t)64 << 20)

bool tw_page_is_full(const tw_call *call) {
    return tw_document_size(call->document) >
           (tw_stage_is_paused(tw_call_stage(call)) ? PAUSED_PAGE_BYTES : RUNNING_PAGE_BYTES);
}

bool tw_page_begin(tw_page *page, tw_call *call, const char *key) {
    const char *cursor = tw_value_get_text(call->params, "cursor", "0");
    size_t digits = strspn(cursor, "0123456789");
    if (!digits || digits > 10 || cursor[digits]) {
        tw_call_fail(call, TW_FAULT_INVALID, "the cursor is not the 'next' of a page of this list");
        return false;
    }
    *page = (tw_page){.call = call,
                      .list = tw_value_put_array(call->result, key),
                      .first = strtoull(cursor, NULL, 10) + tw_value_get_uint(call->params, "offset", 0),
                      .limit = tw_value_get_uint(call->params, "limit", TW_PAGE_DEFAULT)};
    return true;
}

tw_value *tw_page_next(tw_page *page) {
    uint64_t index = page->total++;
    if (index < page->first || index - page->first >= page->limit || page->call->problem.fault) return NULL;
    if (!tw_deadline_check(&page->call->deadline, &page->call->problem, 0)) return NULL;
    if (index == page->first || !tw_page_is_full(page->call)) return tw_value_push_map(page->list);
    page->limit = index - page->first;
    return NULL;
}

void tw_page_end(tw_page *page) {
    tw_value *result = page->call->result;
    uint64_t next = page->first + page->limit;
    tw_value_put_uint(result, "total", page->total);
    if (next < page->total) tw_value_put(result, "next", tw_value_format(page->call->document, "%" PRIu64, next));
    else tw_value_put_null(result, "next");
}
