/* Walks the fields of reflected types, and turns names such as "slots[2].count" into places and back. */
#include "values/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "values/lookup.h"

tw_field_place tw_place_of_type(const tw_type *type) {
    return (tw_field_place){.name = type->name, .kind = TW_FIELD_NESTED, .type = type, .size = type->size};
}

tw_field_place tw_place_of_member(const tw_field_place *place, const tw_field *member) {
    tw_field_form form = tw_type_form(place->type, (uint32_t)(member - place->type->fields));
    tw_field_place inner = {member->name,
                            member->kind,
                            member->type,
                            place->offset + member->offset,
                            member->size,
                            .first_bit = form.first_bit,
                            .bit_count = form.bit_count};
    if (member->kind == TW_FIELD_STRING) {
        for (int i = 1; i < TW_MAX_DIMENSIONS && form.lengths[i]; i++) inner.lengths[i - 1] = form.lengths[i - 1];
    } else if (form.lengths[0]) {
        memcpy(inner.lengths, form.lengths, sizeof inner.lengths);
    } else if (member->count > 1) {
        inner.lengths[0] = member->count;
    }
    return inner;
}

tw_field_place tw_place_of_item(const tw_field_place *place, uint32_t index) {
    uint32_t size = place->size / place->lengths[0];
    tw_field_place item = {place->name, place->kind, place->type, place->offset + index * size, size};
    memcpy(item.lengths, place->lengths + 1, sizeof item.lengths - sizeof *item.lengths);
    return item;
}

static uint32_t first_bit_of(const tw_field_place *place) { return place->offset * 8 + place->first_bit; }

bool tw_place_contains(const tw_field_place *place, const tw_field_place *inner) {
    return first_bit_of(inner) - first_bit_of(place) < tw_place_bits(place);
}

bool tw_place_find_leaf(const tw_field_place *place, tw_leaf_function *visit, void *context) {
    if (tw_place_is_leaf(place)) return visit(context, place);
    bool array = tw_place_is_array(place);
    for (uint32_t i = 0; i < (array ? place->lengths[0] : place->type->field_count); i++) {
        tw_field_place inner = array ? tw_place_of_item(place, i) : tw_place_of_member(place, &place->type->fields[i]);
        if (tw_place_find_leaf(&inner, visit, context)) return true;
    }
    return false;
}

bool tw_place_has_float(const tw_field_place *place) {
    if (place->kind != TW_FIELD_NESTED) return tw_place_is_float(place);
    for (uint32_t i = 0; i < place->type->field_count; i++) {
        tw_field_place member = tw_place_of_member(place, &place->type->fields[i]);
        if (tw_place_has_float(&member)) return true;
    }
    return false;
}

/* Goes from a struct to its member that holds the leaf. */
static bool enter_member_with(tw_field_place *place, const tw_field_place *leaf) {
    for (uint32_t i = 0; i < place->type->field_count; i++) {
        tw_field_place member = tw_place_of_member(place, &place->type->fields[i]);
        if (!tw_place_contains(&member, leaf)) continue;
        *place = member;
        return true;
    }
    return false;
}

void tw_leaf_name(const tw_type *component, int64_t element, const tw_field_place *leaf, char *name, size_t size) {
    name[0] = '\0';
    if (element >= 0) snprintf(name, size, "[%u]", (uint32_t)element);
    for (tw_field_place place = tw_place_of_type(component); !tw_place_is_leaf(&place);) {
        size_t length = strlen(name);
        if (tw_place_is_array(&place)) {
            uint32_t index = (leaf->offset - place.offset) / (place.size / place.lengths[0]);
            snprintf(name + length, size - length, "[%u]", index);
            place = tw_place_of_item(&place, index);
            continue;
        }
        if (!enter_member_with(&place, leaf)) return;
        snprintf(name + length, size - length, "%s%s", length ? "." : "", place.name);
    }
}

/* Each of these two takes one step of a name, and returns the rest of it, or NULL. */
static const char *enter_item(tw_problem *problem, const char *text, tw_field_place *place) {
    char *end;
    unsigned long index = strtoul(text + 1, &end, 10);
    if (!tw_place_is_array(place)) {
        tw_problem_fail(problem, TW_FAULT_INVALID, "'%s' is not an array", place->name);
    } else if (text[1] < '0' || text[1] > '9' || *end != ']' || index >= place->lengths[0]) {
        tw_problem_fail(problem, TW_FAULT_INVALID, "'%s' takes an index from [0] to [%u]", place->name,
                        place->lengths[0] - 1);
    } else {
        *place = tw_place_of_item(place, (uint32_t)index);
        return end + 1;
    }
    return NULL;
}

static const char *enter_member(tw_problem *problem, const char *text, tw_field_place *place) {
    if (tw_place_is_array(place) || tw_place_is_leaf(place)) {
        tw_problem_fail(problem, TW_FAULT_INVALID, "'%s' is %s, and has no fields", place->name,
                        tw_place_is_array(place) ? "an array" : "a single value");
        return NULL;
    }
    char name[TW_MAX_PATH];
    size_t length = strcspn(text, ".[");
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    const tw_field *member = tw_lookup_field(problem, place->type, name);
    if (!member) return NULL;
    *place = tw_place_of_member(place, member);
    return text + length;
}

bool tw_path_resolve(tw_problem *problem, const tw_type *component, const char *field, tw_path *path) {
    *path = (tw_path){.component = component, .place = tw_place_of_type(component)};
    if (!field || !*field) return true;
    if (strlen(field) >= TW_MAX_PATH)
        return tw_problem_fail(problem, TW_FAULT_LIMIT, "a field's path may have %d bytes", TW_MAX_PATH - 1);
    snprintf(path->field, sizeof path->field, "%s", field);
    const char *rest = enter_member(problem, field, &path->place);
    while (rest && *rest)
        rest = *rest == '[' ? enter_item(problem, rest, &path->place)
                            : enter_member(problem, rest + (*rest == '.'), &path->place);
    return rest != NULL;
}

bool tw_path_parse(tw_problem *problem, const tw_world *world, const char *text, tw_path *path) {
    char name[TW_MAX_PATH];
    size_t length = strcspn(text, ".");
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    const tw_type *component = tw_lookup_component(problem, world, name);
    if (!component) return false;
    if (text[length] && !text[length + 1])
        return tw_problem_fail(problem, TW_FAULT_INVALID, "expected a field of %s after the '.'", name);
    return tw_path_resolve(problem, component, text[length] ? text + length + 1 : NULL, path);
}

bool tw_path_parse_leaf(tw_problem *problem, const tw_world *world, const char *text, tw_path *path) {
    if (!tw_path_parse(problem, world, text, path)) return false;
    if (path->component->kind != TW_KIND_BUFFER && tw_place_is_leaf(&path->place)) return true;
    return tw_problem_fail(problem, TW_FAULT_INVALID, "'%s' is not a single value: name one field, as in 'Health.hp'",
                           text);
}
