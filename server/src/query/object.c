/* Reads a query that is given as an object. The method table has checked its shape. */
#include "query/build.h"
#include "values/lookup.h"

static bool read_shared(tw_selector *selector, tw_problem *problem, const tw_value *values) {
    tw_decoder decoder = {.problem = problem, .world = selector->world};
    if (!tw_patches_decode(&selector->shared, &decoder, values)) return false;
    for (uint32_t i = 0; i < selector->shared.count; i++) {
        const tw_patch *patch = &selector->shared.items[i];
        if (patch->type->kind != TW_KIND_SHARED)
            return tw_problem_fail(problem, TW_FAULT_INVALID, "%s is not a shared component: test it in 'where'",
                                   patch->type->name);
        tw_term *term = tw_selector_imply_term(selector, problem, patch->type);
        if (!term) return false;
        term->value = patch->bytes;
    }
    return true;
}

bool tw_selector_read_object(tw_selector *selector, tw_problem *problem, const tw_value *object) {
    for (const tw_query_verb *verb = tw_query_verbs; verb->name; verb++) {
        const tw_value *names = tw_value_get(object, verb->name);
        for (size_t i = 0; i < tw_value_count(names); i++) {
            const tw_type *type = tw_lookup_component(problem, selector->world, tw_value_text(tw_value_at(names, i)));
            if (!type || !tw_selector_add_term(selector, problem, type, verb)) return false;
        }
    }
    const tw_value *options = tw_value_get(object, "options");
    for (size_t i = 0; i < tw_value_count(options); i++)
        if (!tw_selector_add_option(selector, problem, tw_value_text(tw_value_at(options, i)))) return false;
    if (tw_value_get_bool(object, "order_changed", false)) selector->options |= TW_ORDER_CHANGED;
    selector->since = tw_value_get_uint(object, "since", 0);
    return read_shared(selector, problem, tw_value_get(object, "shared")) &&
           tw_selector_read_text(selector, problem, tw_value_get_text(object, "where", ""));
}
