/* Matching stored fields with today's by name, and the elements of arrays by their indices. */
#include "snapshot/plan.h"

#include "base/text.h"
#include "types/layout.h"

#include <string.h>

enum { MAX_DRAFT_SIZE = 1 << 28 };

typedef struct planner {
    tw_conversion_plan *plan;
    tw_heap *heap;
    tw_differences *differences;
    bool out_of_memory;
} planner;

/* A field as its elements. One that is no array has no dimensions. */
typedef struct array {
    tw_element first;
    uint32_t count;
    uint32_t dimensions;
    uint32_t lengths[TW_MAX_DIMENSIONS];
} array;

void tw_differences_report(tw_differences *differences, bool drops, const char *what) {
    if (differences->silent) return;
    bool loses = drops && differences->has_values;
    char text[TW_MAX_MESSAGE] = "", *losses = differences->losses;
    tw_text_append(text, sizeof text, "%s: %s", differences->path, what);
    if (loses) tw_text_append(losses, sizeof differences->losses, "%s%s", *losses ? "; " : "", text);
    if (differences->desc->on_migrate) differences->desc->on_migrate(differences->desc->context, text, loses);
}

static const tw_field *field_named(const tw_type *type, const char *name) {
    for (uint32_t i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, name) == 0) return &type->fields[i];
    return NULL;
}

bool tw_types_have_same_fields(const tw_type *a, const tw_type *b) {
    for (uint32_t i = 0; i < a->field_count; i++) {
        const tw_field *other = field_named(b, a->fields[i].name);
        if (!other || other->kind != a->fields[i].kind || other->count != a->fields[i].count) return false;
    }
    return a->field_count == b->field_count;
}

static array array_of(const tw_type *type, const tw_field *field, uint32_t base) {
    tw_field_form form = tw_type_form(type, (uint32_t)(field - type->fields));
    if (!form.lengths[0] && (field->count > 1 || field->kind == TW_FIELD_STRING)) form.lengths[0] = field->count;
    array result = {.count = 1};
    while (result.dimensions < TW_MAX_DIMENSIONS && form.lengths[result.dimensions]) result.dimensions++;
    if (field->kind == TW_FIELD_STRING) result.dimensions--;
    for (uint32_t i = 0; i < result.dimensions; i++) {
        result.lengths[i] = form.lengths[i];
        result.count *= form.lengths[i];
    }
    result.first = (tw_element){field->kind,    field->type,   base + field->offset, field->size / result.count,
                                form.first_bit, form.bit_count};
    return result;
}

/* Where an element of `from` lies in `to`: at the same indices, or if they have not as many, at the same position. It
 * is `to->count` or more if there is no such place. */
static uint32_t position_in(const array *to, const array *from, uint32_t position) {
    if (from->dimensions != to->dimensions) return position;
    uint32_t found = 0, stride = 1;
    for (uint32_t i = from->dimensions; i--; position /= from->lengths[i]) {
        uint32_t index = position % from->lengths[i];
        if (index >= to->lengths[i]) return to->count;
        found += index * stride;
        stride *= to->lengths[i];
    }
    return found;
}

static void describe(char *text, size_t size, const array *field) {
    static const char *const kinds[] = {"",    "bool", "i8",  "i16", "i32", "i64",    "u8",
                                        "u16", "u32",  "u64", "f32", "f64", "entity", "string"};
    const tw_element *element = &field->first;
    tw_text_append(text, size, "%s", element->type ? element->type->name : kinds[element->kind]);
    for (uint32_t i = 0; i < field->dimensions; i++) tw_text_append(text, size, "[%u]", field->lengths[i]);
    if (element->kind == TW_FIELD_STRING) tw_text_append(text, size, "[%u]", element->size);
    if (element->bit_count) tw_text_append(text, size, ":%u", element->bit_count);
}

static bool is_same_sort(const array *from, const array *to) {
    return from->first.kind == to->first.kind && from->first.bit_count == to->first.bit_count &&
           (from->first.kind != TW_FIELD_STRING || from->first.size == to->first.size) &&
           memcmp(from->lengths, to->lengths, sizeof from->lengths) == 0;
}

static void report_field(tw_differences *differences, const array *from, const array *to, tw_fit fit) {
    bool drops = fit != TW_FIT_EXACT || position_in(to, from, from->count - 1) >= to->count;
    bool enums = tw_element_is_enum(&from->first) && tw_element_is_enum(&to->first);
    if (!drops && is_same_sort(from, to)) {
        if (enums && !tw_layout_matches(to->first.type, from->first.type))
            tw_differences_report(differences, false, "its constants changed");
        return;
    }
    char text[TW_MAX_MESSAGE] = "";
    if (fit == TW_FIT_NARROWER && enums) {
        tw_text_append(text, sizeof text, "a constant of %s was removed", from->first.type->name);
        if (to->first.size < from->first.size || to->first.bit_count != from->first.bit_count)
            tw_text_append(text, sizeof text, ", or it has fewer bits");
    } else {
        const char *change = drops ? "narrowed" : from->dimensions > 1 || to->dimensions > 1 ? "reshaped" : "widened";
        tw_text_append(text, sizeof text, "%s from ", fit == TW_FIT_NONE ? "changed" : change);
        describe(text, sizeof text, from);
        tw_text_append(text, sizeof text, " to ");
        describe(text, sizeof text, to);
    }
    tw_differences_report(differences, drops, text);
}

static void add_step(planner *state, tw_conversion step) {
    state->out_of_memory |= !TW_ARRAY_PUSH(state->heap, &state->plan->steps, step);
}

static void plan_struct(planner *state, const tw_element *from, const tw_element *to);

static void plan_field(planner *state, const array *from, const array *to) {
    bool nested = tw_element_is_struct(&from->first), silent = state->differences->silent;
    tw_fit fit = nested != tw_element_is_struct(&to->first) ? TW_FIT_NONE
                 : nested                                   ? TW_FIT_EXACT
                                                            : tw_element_fit(&from->first, &to->first);
    report_field(state->differences, from, to, fit);
    for (uint32_t i = 0; fit != TW_FIT_NONE && i < from->count && !state->out_of_memory; i++) {
        uint32_t position = position_in(to, from, i);
        if (position >= to->count) continue;
        tw_conversion step = {from->first, to->first};
        step.from.offset += i * step.from.size;
        step.to.offset += position * step.to.size;
        if (nested) plan_struct(state, &step.from, &step.to);
        else add_step(state, step);
        state->differences->silent = true; /* The later elements differ as the first did. */
    }
    state->differences->silent = silent;
}

/* The stored field that one of today's comes from: that of its name, or else one of a former name. */
static const tw_field *source_of(const tw_type *from, const tw_type *to, const tw_field *field) {
    const tw_field *source = field_named(from, field->name);
    for (uint32_t i = 0; !source && i < from->field_count; i++)
        if (strcmp(tw_migration_member_name(to, from->fields[i].name), field->name) == 0) source = &from->fields[i];
    return source;
}

static void plan_stored_field(planner *state, const tw_element *from, const tw_field *stored, const tw_element *to) {
    const tw_field *field = field_named(to->type, tw_migration_member_name(to->type, stored->name));
    if (!field || source_of(from->type, to->type, field) != stored) {
        tw_differences_report(state->differences, true, "removed");
        return;
    }
    if (strcmp(field->name, stored->name) != 0) {
        char text[TW_MAX_MESSAGE] = "";
        tw_text_append(text, sizeof text, "renamed to %s", field->name);
        tw_differences_report(state->differences, false, text);
    }
    array source = array_of(from->type, stored, from->offset), target = array_of(to->type, field, to->offset);
    plan_field(state, &source, &target);
}

static void plan_fields(planner *state, const tw_element *from, const tw_element *to) {
    char *path = state->differences->path;
    size_t length = strlen(path);
    for (uint32_t i = 0; i < from->type->field_count; i++) {
        tw_text_append(path, TW_MAX_MESSAGE, ".%s", from->type->fields[i].name);
        plan_stored_field(state, from, &from->type->fields[i], to);
        path[length] = '\0';
    }
    for (uint32_t i = 0; i < to->type->field_count; i++) {
        if (source_of(from->type, to->type, &to->type->fields[i])) continue;
        tw_text_append(path, TW_MAX_MESSAGE, ".%s", to->type->fields[i].name);
        tw_differences_report(state->differences, false, "added");
        path[length] = '\0';
    }
}

/* The function gets every stored field, so nothing counts as lost that today's type has no place for. */
static void plan_function(planner *state, const tw_element *from, const tw_element *to, const tw_migration_desc *desc) {
    tw_conversion_plan *plan = state->plan;
    tw_element former = {.type = desc->from,
                         .offset = TW_ROUND_UP(plan->draft_size, tw_record_of(desc->from)->alignment)};
    state->out_of_memory |= former.offset > MAX_DRAFT_SIZE;
    if (state->out_of_memory) return;
    plan->draft_size = former.offset + desc->from->size;
    char text[TW_MAX_MESSAGE] = "";
    tw_text_append(text, sizeof text, "migrated from %s", desc->from->name);
    tw_differences_report(state->differences, false, text);
    plan_fields(state, from, &former);

    bool silent = state->differences->silent;
    state->differences->silent = true;
    plan_fields(state, from, to);
    state->differences->silent = silent;
    add_step(state, (tw_conversion){former, *to, desc->migrate});
}

static void plan_struct(planner *state, const tw_element *from, const tw_element *to) {
    const tw_migration_desc *desc;
    for (uint32_t i = 0; (desc = tw_migration_at(to->type, i)); i++)
        if (desc->from && tw_types_have_same_fields(from->type, desc->from)) break;
    if (desc) plan_function(state, from, to, desc);
    else plan_fields(state, from, to);
}

bool tw_conversion_plan_make(tw_conversion_plan *plan, tw_heap *heap, tw_differences *differences, const tw_type *from,
                             const tw_type *to) {
    *plan = (tw_conversion_plan){.from_size = from ? from->size : 0, .to_size = to->size, .draft_size = to->size};
    planner state = {plan, heap, differences};
    if (from) plan_struct(&state, &(tw_element){.type = from}, &(tw_element){.type = to});
    size_t defaults_offset = TW_ROUND_UP(plan->draft_size, TW_MAX_ALIGNMENT);
    if (state.out_of_memory || !(plan->draft = tw_heap_allocate_aligned(heap, defaults_offset + to->size)))
        return false;
    plan->defaults = plan->draft + defaults_offset;
    tw_migration_defaults(to, plan->defaults);
    return true;
}

void tw_conversion_plan_free(tw_conversion_plan *plan, tw_heap *heap) {
    tw_heap_free(heap, plan->steps.items);
    tw_heap_free(heap, plan->draft);
}

void tw_conversion_plan_apply(const tw_conversion_plan *plan, void *to, const void *from, size_t count) {
    unsigned char *draft = plan->draft;
    for (size_t i = 0; i < count; i++) {
        memcpy(draft, plan->defaults, plan->to_size);
        memset(draft + plan->to_size, 0, plan->draft_size - plan->to_size);
        for (uint32_t j = 0; from && j < plan->steps.count; j++) {
            const tw_conversion *step = &plan->steps.items[j];
            if (step->migrate) step->migrate(draft + step->from.offset, draft + step->to.offset);
            else tw_element_convert(&step->from, (const char *)from + i * plan->from_size, &step->to, draft);
        }
        memcpy((char *)to + i * plan->to_size, draft, plan->to_size);
    }
}
