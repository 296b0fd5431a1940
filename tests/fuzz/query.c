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
    tw_call call = tw_call_local(NULL, NULL, tw_document_create(0), NULL);
    tw_selection *selection = tw_selection_run(&call, world, tw_value_string(call.document, query));
    REQUIRE(!selection == (call.fault != TW_FAULT_NONE));
    REQUIRE(tw_value_get_uint(call.error_data, "column", 1) - 1 <= strlen(query));

    tw_order_page page;
    if (selection && tw_order_take(&call, selection, sort, cursor, 0, 2, &page)) {
        REQUIRE(cursor || page.count == (selection->total < 2 ? selection->total : 2));
        free(page.rows);
    }
    REQUIRE(tw_world_inspect(world).version == version);
    tw_selection_destroy(selection);
    tw_document_destroy(call.document);
    free(text);
    return 0;
}
