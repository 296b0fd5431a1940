/* Query text, with a sort and a cursor on the lines after it: any bytes give rows or an error, and never a write. */
#include <string.h>

#include "lab.h"
#include "query/order.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static tw_world *world;
    if (!world) world = create_lab();
    uint64_t version = tw_world_inspect(world).version;

    char *text = strndup(size ? (const char *)data : "", size), *rest = text;
    const char *query = strsep(&rest, "\n"), *sort = strsep(&rest, "\n"), *cursor = rest;
    tw_problem problem = {0};
    tw_document *document = tw_document_create(0);
    tw_selector *selector = tw_selector_run(&problem, world, tw_value_string(document, query), (tw_deadline){0});
    REQUIRE(!selector == (problem.fault != TW_FAULT_NONE));
    REQUIRE(problem.column <= strlen(query) + 1);

    tw_order_page page;
    if (selector && tw_order_take(&problem, selector, sort, cursor, 0, 2, &page)) {
        REQUIRE(cursor || page.count == (selector->total < 2 ? selector->total : 2));
        free(page.rows);
    }
    REQUIRE(tw_world_inspect(world).version == version);
    tw_selector_destroy(selector);
    tw_document_destroy(document);
    free(text);
    return 0;
}
