/* Matching stored types with the world's by name: what differs, whether that loses data, and how values convert. */
#include "snapshot/convert.h"
#include "snapshot/stored.h"
#include "types/layout.h"

typedef struct migration {
    tw_stored *stored;
    const tw_restore_desc *desc;
    tw_stored_type *type;
    bool silent; /* Within the later elements of an array, which differ as the first did. */
    bool out_of_memory;
    char path[TW_MAX_MESSAGE];
    char losses[TW_MAX_MESSAGE];
} migration;

static void report(migration *state, bool drops, const char *what) {
    if (state->silent) return;
    bool loses = drops && state->type->has_values;
    char text[TW_MAX_MESSAGE] = "";
    tw_text_append(text, sizeof text, "%s: %s", state->path, what);
    if (loses) tw_text_append(state->losses, sizeof state->losses, "%s%s", *state->losses ? "; " : "", text);
    if (state->desc->on_migrate) state->desc->on_migrate(state->desc->context, text, loses);
}

static const tw_field *field_named(const tw_type *type, const char *name) {
    for (uint32_t i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, name) == 0) return &type->fields[i];
    return NULL;
}

static void describe(char *text, size_t size, const tw_field *field) {
    static const char *const kinds[] = {"",    "bool", "i8",  "i16", "i32", "i64",    "u8",
                                        "u16", "u32",  "u64", "f32", "f64", "entity", "string"};
    tw_text_append(text, size, "%s", field->type ? field->type->name : kinds[field->kind]);
    if (field->count > 1) tw_text_append(text, size, "[%u]", field->count);
}

static void report_field(migration *state, const tw_field *from, const tw_field *to, tw_fit fit) {
    bool drops = fit != TW_FIT_EXACT || tw_field_elements(to) < tw_field_elements(from);
    if (!drops && from->kind == to->kind && from->count == to->count) {
        if (tw_field_is_enum(from) && !tw_layout_matches(to->type, from->type))
            report(state, false, "its constants changed");
        return;
    }
    char text[TW_MAX_MESSAGE] = "";
    if (fit == TW_FIT_NARROWER && tw_field_is_enum(from) && tw_field_is_enum(to)) {
        tw_text_append(text, sizeof text, "a constant of %s was removed", from->type->name);
    } else {
        tw_text_append(text, sizeof text, "%s from ", fit == TW_FIT_NONE ? "changed" : drops ? "narrowed" : "widened");
        describe(text, sizeof text, from);
        tw_text_append(text, sizeof text, " to ");
        describe(text, sizeof text, to);
    }
    report(state, drops, text);
}

static void plan_fields(migration *state, const tw_type *from, uint32_t from_offset, const tw_type *to,
                        uint32_t to_offset);

static void plan_field(migration *state, tw_conversion step) {
    bool nested = tw_field_is_struct(step.from), silent = state->silent;
    tw_fit fit = nested != tw_field_is_struct(step.to) ? TW_FIT_NONE
                 : nested                              ? TW_FIT_EXACT
                                                       : tw_field_fit(step.from, step.to);
    report_field(state, step.from, step.to, fit);
    for (uint32_t left = fit == TW_FIT_NONE ? 0 : TW_MIN(tw_field_elements(step.from), tw_field_elements(step.to));
         left--;) {
        if (nested) plan_fields(state, step.from->type, step.from_offset, step.to->type, step.to_offset);
        else state->out_of_memory |= !TW_ARRAY_PUSH(&state->stored->world->heap, &state->type->conversions, step);
        step.from_offset += tw_field_element_size(step.from);
        step.to_offset += tw_field_element_size(step.to);
        state->silent = true;
    }
    state->silent = silent;
}

static void plan_fields(migration *state, const tw_type *from, uint32_t from_offset, const tw_type *to,
                        uint32_t to_offset) {
    size_t length = strlen(state->path);
    for (uint32_t i = 0; i < from->field_count + to->field_count; i++) {
        bool stored = i < from->field_count;
        const tw_field *field = stored ? &from->fields[i] : &to->fields[i - from->field_count];
        const tw_field *other = field_named(stored ? to : from, field->name);
        tw_text_append(state->path, sizeof state->path, ".%s", field->name);
        if (!other) report(state, stored, stored ? "removed" : "added");
        else if (stored)
            plan_field(state, (tw_conversion){from_offset + field->offset, to_offset + other->offset, field, other});
        state->path[length] = '\0';
    }
}

static void plan_type(migration *state, const tw_type *from, const tw_type *to) {
    tw_stored_type *type = state->type;
    type->identical = tw_layout_matches(to, from);
    if (type->identical || !tw_type_is_component(from)) return;
    if (from->kind != to->kind) {
        report(state, from->kind != TW_KIND_TAG || !tw_type_is_component(to), "became another kind of type");
        if (!tw_type_is_component(to)) type->target = NULL;
    } else {
        plan_fields(state, from, 0, to, 0);
    }
    uint32_t lost = from->flags & ~to->flags;
    if (lost & TW_ENABLEABLE) report(state, true, "no longer enableable");
    if (lost & TW_CLEANUP) report(state, true, "no longer a cleanup type");
}

static bool is_gone(const tw_world *world, const tw_stored_type *type) {
    return type->from_setup && world->module.entry;
}

/* Registers a stored type that the world lacks, on top of the world's own versions of the types nested in it. */
static tw_type_record *adopt(tw_stored *stored, const tw_type *type) {
    tw_world *world = stored->world;
    tw_type_record *record = tw_registry_find(&world->types, type->name);
    if (record) return record;
    tw_field fields[TW_MAX_FIELDS];
    tw_type adopted = *type;
    adopted.fields = fields;
    for (uint32_t i = 0; i < type->field_count; i++) {
        fields[i] = type->fields[i];
        if (!fields[i].type) continue;
        const tw_type_record *nested = adopt(stored, fields[i].type);
        if (!nested) return NULL;
        if (nested->type.size != fields[i].type->size) adopted.size = fields[i].size = 0;
        fields[i].type = &nested->type;
    }
    if ((record = tw_registry_add(world, &world->types, &adopted)))
        record->from_setup = stored->types[tw_record_of(type)->id].from_setup;
    return record;
}

/* Plans the types that the world has, or else those that it has to adopt. */
static tw_error match(migration *state, bool adopting) {
    tw_stored *stored = state->stored;
    for (tw_stored_type *type = stored->types; type < stored->types + stored->type_count; type++) {
        const tw_type *from = &type->record->type;
        state->type = type;
        *state->path = '\0';
        tw_text_append(state->path, sizeof state->path, "%s", from->name);
        if (adopting) {
            if (!type->adopted) continue;
            if (!(type->target = adopt(stored, from))) return tw_last_error();
        } else if (!(type->target = tw_registry_find(&stored->world->types, from->name))) {
            type->adopted = !is_gone(stored->world, type);
            if (!type->adopted && tw_type_is_component(from)) report(state, true, "removed");
            continue;
        }
        plan_type(state, from, &type->target->type);
    }
    if (state->out_of_memory) return tw_fail_memory(stored->world);
    if (!*state->losses || state->desc->allow_data_loss) return TW_OK;
    return tw_fail(stored->world, TW_ERROR_DATA_LOSS, "stored values would be lost: %s", state->losses);
}

/* A module's setup says which write groups its own types are in. */
static tw_error restore_write_groups(tw_stored *stored, tw_stored_type *type) {
    while (type->adopted && type->write_groups.size) {
        const tw_stored_type *claimed = &stored->types[tw_read_below(&type->write_groups, stored->type_count)];
        if (type->write_groups.failed || claimed == type || !tw_type_is_component(&type->record->type))
            return tw_fail_corrupt(stored->world, "write groups");
        if (claimed->target && tw_type_is_component(&claimed->target->type))
            TW_TRY(tw_write_group_add(stored->world, &claimed->target->type, &type->target->type));
    }
    return TW_OK;
}

tw_error tw_stored_match_types(tw_stored *stored, const tw_restore_desc *desc) {
    migration state = {.stored = stored, .desc = desc};
    TW_TRY(match(&state, false));
    TW_TRY(match(&state, true));
    for (uint32_t i = 0; i < stored->type_count; i++) TW_TRY(restore_write_groups(stored, &stored->types[i]));
    return TW_OK;
}

void tw_stored_convert(const tw_stored_type *type, void *to, const void *from, size_t count) {
    size_t from_size = type->record->type.size, to_size = type->target->type.size;
    if (type->identical) {
        memcpy(to, from, count * to_size);
        return;
    }
    memset(to, 0, count * to_size);
    for (size_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < type->conversions.count; j++) {
            const tw_conversion *step = &type->conversions.items[j];
            tw_field_convert(step->from, (const char *)from + i * from_size + step->from_offset, step->to,
                             (char *)to + i * to_size + step->to_offset);
        }
}
