/* Reading a type, a query's description or a module of any ABI. */
#include "base/extended.h"

#include "released.h"

TW_RELEASED(tw_type, 56, (name), (kind), (flags), (size), (inline_capacity), (fields), (field_count), (constants),
            (constant_count));
TW_RELEASED(tw_query_desc, 24, (name), (terms), (term_count), (options));
TW_RELEASED(tw_module, 48, (abi), (name), (setup), (populate), (teardown), (context_size));

const tw_type *tw_type_extend(tw_type *room, const tw_type *given) {
    if (!given) return NULL;
    *room = given->flags & TW_EXTENDED ? *given : *TW_FROM_1(tw_type, (const tw_type_1 *)given);
    return room;
}

const tw_query_desc *tw_query_desc_extend(tw_query_desc *room, const tw_query_desc *given) {
    if (!given) return NULL;
    *room = given->options & TW_EXTENDED ? *given : *TW_FROM_1(tw_query_desc, (const tw_query_desc_1 *)given);
    room->options &= ~TW_EXTENDED;
    return room;
}

const tw_module *tw_module_extend(tw_module *room, const tw_module *given) {
    if (!given) return NULL;
    *room = given->abi > 1 ? *given : *TW_FROM_1(tw_module, (const tw_module_1 *)given);
    return room;
}

bool tw_type_needs_extension(const tw_type *type) {
    return !tw_is_zero((const char *)type + sizeof(tw_type_1), sizeof *type - sizeof(tw_type_1));
}
