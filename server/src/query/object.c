/* Reads a query that is given as an object. The method table has checked its shape. */
#include "query/build.h"
#include "values/lookup.h"

static bool read_shared(tw_selection *selection, tw_call *call, const tw_value *values) {
    tw_decoder decoder = {.call = call, .world = selection->world};
    if (!tw_patches_decode(&selection->shared, &decoder, values)) return false;
    for (uint32_t i = 0; i < selection->shared.count; i++) {
        const tw_patch *patch = &selection->shared.items[i];
        if (patch->type->kind != TW_KIND_SHARED) {
            tw_call_fail(call, TW_FAULT_INVALID, "%s is not a shared component: test it in 'where'", patch->type->name);
            return false;
        }
        tw_term *term = tw_selection_imply_term(selection, call, patch->type);
        if (!term) return false;
        term->value = patch->bytes;
    }
    return true;
}

bool tw_selection_read_object(tw_selection *selection, tw_call *call, const tw_value *object) {
    for (const tw_query_verb *verb = tw_query_verbs; verb->name; verb++) {
        const tw_value *names = tw_value_get(object, verb->name);
        for (size_t i = 0; i < tw_value_count(names); i++) {
            const tw_type *type = tw_lookup_component(call, selection->world, tw_value_text(tw_value_at(names, i)));
            if (!type || !tw_selection_add_term(selection, call, type, verb)) return false;
        }
    }
    const tw_value *options = tw_value_get(object, "options");
    for (size_t i = 0; i < tw_value_count(options); i++)
        if (!tw_selection_add_option(selection, call, tw_value_text(tw_value_at(options, i)))) return false;
    if (tw_value_get_bool(object, "order_changed", false)) selection->options |= TW_ORDER_CHANGED;
    selection->since = tw_value_get_uint(object, "since", 0);
    return read_shared(selection, call, tw_value_get(object, "shared")) &&
           tw_selection_read_text(selection, call, tw_value_get_text(object, "where", ""));
}
