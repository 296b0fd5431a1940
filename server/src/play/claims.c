/* A login service says more than a game asks for, and its lists have any length. So the claims are first cut to the
 * component's shape, and then decoded as strictly as any other value. */
#include "play/claims.h"

#include <stdio.h>
#include <tickwire/migration.h>

#include "play/reason.h"
#include "values/decode.h"

static tw_value *select_value(const tw_field_place *place, const tw_value *value, tw_document *document);

static tw_value *select_members(const tw_field_place *place, const tw_value *map, const char *prefix,
                                tw_document *document) {
    tw_value *selected = tw_value_map(document);
    for (const tw_field *field = place->type->fields; field < place->type->fields + place->type->field_count; field++) {
        char prefixed[sizeof((tw_rules *)NULL)->claims_prefix + TW_MAX_NAME];
        snprintf(prefixed, sizeof prefixed, "%s%s", prefix, field->name);
        const tw_value *value = tw_value_get(map, prefixed);
        if (!value) value = tw_value_get(map, field->name);
        tw_field_place member = tw_place_of_member(place, field);
        if (tw_value_kind_of(value) != TW_VALUE_NULL)
            tw_value_put(selected, field->name, select_value(&member, value, document));
    }
    return selected;
}

/* As a map from indices, which may leave the last items out. */
static tw_value *select_items(const tw_field_place *place, const tw_value *array, tw_document *document) {
    tw_value *selected = tw_value_map(document);
    for (uint32_t i = 0; i < tw_value_count(array); i++) {
        char index[16];
        snprintf(index, sizeof index, "%u", i);
        tw_field_place item = tw_place_of_item(place, i);
        tw_value_put(selected, index, select_value(&item, tw_value_at(array, i), document));
    }
    return selected;
}

/* What does not fit stays as it is, for the decoder to refuse. */
static tw_value *select_value(const tw_field_place *place, const tw_value *value, tw_document *document) {
    tw_value_kind kind = tw_value_kind_of(value);
    if (tw_place_is_array(place)) {
        if (kind == TW_VALUE_ARRAY && tw_value_count(value) <= place->lengths[0])
            return select_items(place, value, document);
    } else if (!tw_place_is_leaf(place) && kind == TW_VALUE_MAP) {
        return select_members(place, value, "", document);
    }
    return tw_value_copy(document, value);
}

tw_value *tw_claims_select(const tw_rules *rules, const tw_value *claims, tw_document *document) {
    tw_field_place whole = tw_place_of_type(rules->desc.claims);
    return select_members(&whole, claims, rules->claims_prefix, document);
}

bool tw_claims_decode(tw_rules *rules, const tw_value *selected, tw_problem *refusal) {
    tw_problem cause = {0};
    tw_decoding decoding = {.decoder = &(tw_decoder){.problem = &cause, .world = rules->world, .creates = true},
                            .bytes = rules->value};
    tw_field_place whole = tw_place_of_type(rules->desc.claims);
    tw_migration_defaults(rules->desc.claims, rules->value);
    if (tw_decode_place(&decoding, &whole, selected)) return true;
    const char *path = decoding.path + (decoding.path[0] == '.');
    return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "the ticket's claim `%s` does not fit the game: %s", path,
                             cause.message);
}
