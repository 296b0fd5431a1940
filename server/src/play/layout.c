/* Flattens a reflected type into a row's fields, and converts values between the two. */
#include "play/layout.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/nearest.h"
#include "values/decode.h"
#include "values/read.h"

enum { DEFAULT_ITEMS = 32, PATH_SIZE = (TW_MAX_NESTING + 1) * (TW_MAX_NAME + 10) };

typedef struct builder {
    tw_world *world;
    tw_layout *layout;
    const tw_play_type *declared;
    tw_row_field *fields;
    bool used[TW_MAX_PLAY_FIELDS];
    char path[PATH_SIZE];
    tw_error error;
} builder;

/* The entry with the longest name that is the path, or a struct or an array around it. */
static tw_play_field find_options(builder *state) {
    tw_play_field found = {.name = ""};
    for (int i = 0; i < TW_MAX_PLAY_FIELDS && state->declared->fields[i].name; i++) {
        const tw_play_field *options = &state->declared->fields[i];
        size_t length = strlen(options->name);
        if (strncmp(options->name, state->path, length) != 0 || !strchr(".[", state->path[length])) continue;
        state->used[i] = true;
        if (length > strlen(found.name)) found = *options;
    }
    return found;
}

static tw_error refuse(const builder *state, const char *cause) {
    return tw_fail(state->world, TW_ERROR_INVALID, "%s.%s: %s", state->layout->type->name, state->path, cause);
}

static tw_error set_range(const builder *state, const tw_play_field *options, tw_row_field *field) {
    if (options->low == 0 && options->high == 0 && options->step == 0) return TW_OK;
    bool is_float = field->kind == TW_ROW_F32 || field->kind == TW_ROW_F64;
    if (field->kind < TW_ROW_I8 || field->kind > TW_ROW_F64) return refuse(state, "only a number can have a range");
    if (!(options->low < options->high) || !isfinite(options->high - options->low)) {
        return refuse(state, "`low` must be below `high`, and both finite");
    }
    field->low = options->low;
    field->high = options->high;
    field->step = options->step;
    if (field->step == 0) return TW_OK;
    if (!is_float) return refuse(state, "only a float can have a step");
    double steps = tw_row_last_step(field);
    if (!(steps >= 1 && steps <= UINT32_MAX)) return refuse(state, "its range must hold from 1 to 2^32 - 1 steps");
    field->size = steps <= UINT8_MAX ? 1 : steps <= UINT16_MAX ? 2 : 4;
    return TW_OK;
}

/* Narrows the range to what a bit-field holds, and gives flags theirs: from none to all. */
static void limit_range(const tw_field_place *source, tw_row_field *field) {
    if (field->kind == TW_ROW_ENUM) {
        uint64_t all = 0;
        for (uint32_t i = 0; i < source->type->constant_count; i++) all |= (uint64_t)source->type->constants[i].value;
        if (source->type->flags & TW_BIT_FLAGS) field->high = (double)(all & tw_leaf_mask(source));
    } else if (source->bit_count && field->kind != TW_ROW_BOOL) {
        bool is_signed = tw_leaf_is_signed(source), had_range = field->low != 0 || field->high != 0;
        double high = (double)(tw_leaf_mask(source) >> is_signed), low = is_signed ? -high - 1 : 0;
        field->low = had_range ? fmax(field->low, low) : low;
        field->high = had_range ? fmin(field->high, high) : high;
    }
}

static const tw_value *list_constants(tw_document *document, const tw_type *type) {
    tw_value *map = tw_value_map(document);
    for (uint32_t i = 0; i < type->constant_count; i++) {
        tw_value_put_int(map, type->constants[i].name, type->constants[i].value);
    }
    return map;
}

static tw_blend choose_blend(const tw_play_field *options) {
    if (options->quaternion) return TW_BLEND_QUATERNION;
    if (options->teleport) return TW_BLEND_TELEPORT;
    return options->never_blend ? TW_BLEND_NEVER : TW_BLEND_LINEAR;
}

static tw_error add_leaf(builder *state, const tw_field_place *source) {
    static const tw_row_kind kinds[] = {
        [TW_FIELD_NESTED] = TW_ROW_ENUM,   [TW_FIELD_BOOL] = TW_ROW_BOOL,     [TW_FIELD_I8] = TW_ROW_I8,
        [TW_FIELD_I16] = TW_ROW_I16,       [TW_FIELD_I32] = TW_ROW_I32,       [TW_FIELD_I64] = TW_ROW_I64,
        [TW_FIELD_U8] = TW_ROW_U8,         [TW_FIELD_U16] = TW_ROW_U16,       [TW_FIELD_U32] = TW_ROW_U32,
        [TW_FIELD_U64] = TW_ROW_U64,       [TW_FIELD_F32] = TW_ROW_F32,       [TW_FIELD_F64] = TW_ROW_F64,
        [TW_FIELD_ENTITY] = TW_ROW_ENTITY, [TW_FIELD_STRING] = TW_ROW_STRING,
    };
    tw_layout *layout = state->layout;
    tw_play_field options = find_options(state);
    if (options.secret) return TW_OK;
    if (options.quaternion && (options.teleport || options.never_blend))
        return refuse(state, "a quaternion always blends");
    tw_row_field field = {
        .name = tw_value_text(tw_value_string(layout->texts, state->path)),
        .kind = kinds[source->kind],
        .offset = layout->row.size,
        .size = source->size,
        .values = source->kind == TW_FIELD_NESTED ? list_constants(layout->texts, source->type) : NULL,
    };
    tw_error error = set_range(state, &options, &field);
    if (error) return error;
    limit_range(source, &field);
    if (layout->row.field_count == TW_MAX_ROW_FIELDS || layout->row.size + field.size > TW_MAX_ROW_SIZE) {
        return tw_fail(state->world, TW_ERROR_LIMIT, "%s: a type that is sent has at most %d fields and %d bytes",
                       layout->type->name, TW_MAX_ROW_FIELDS, TW_MAX_ROW_SIZE);
    }
    layout->has_entities |= field.kind == TW_ROW_ENTITY;
    layout->row.size += field.size;
    layout->sources[layout->row.field_count] = source->offset;
    layout->places[layout->row.field_count] = *source;
    layout->motions[layout->row.field_count] = (tw_row_motion){choose_blend(&options), options.turn, options.snap};
    state->fields[layout->row.field_count++] = field;
    return TW_OK;
}

static bool fails_to_add(void *context, const tw_field_place *leaf) {
    builder *state = context;
    tw_leaf_name(state->layout->type, -1, leaf, state->path, sizeof state->path);
    state->error = add_leaf(state, leaf);
    return state->error != TW_OK;
}

static tw_error check_all_used(const builder *state) {
    for (int i = 0; i < TW_MAX_PLAY_FIELDS && state->declared->fields[i].name; i++) {
        if (state->used[i]) continue;
        tw_nearest nearest = {.wanted = state->declared->fields[i].name};
        for (uint32_t j = 0; j < state->layout->row.field_count; j++) tw_nearest_offer(&nearest, state->fields[j].name);
        return tw_fail(state->world, TW_ERROR_NOT_FOUND, "%s has no field '%s'%s", state->layout->type->name,
                       nearest.wanted, tw_nearest_hint(&nearest));
    }
    return TW_OK;
}

static uint64_t sign_text(uint64_t hash, const char *text) { return XXH3_64bits_withSeed(text, strlen(text), hash); }

/* Covers what gives a row's bytes their meaning. A range only checks them, unless it is where the steps start. */
static uint64_t sign_row(const tw_row_type *row) {
    uint64_t hash = 0;
    for (const tw_row_field *field = row->fields; field < row->fields + row->field_count; field++) {
        double form[] = {field->kind, field->size, field->step > 0 ? field->low : 0, field->step};
        hash = XXH3_64bits_withSeed(form, sizeof form, sign_text(hash, field->name));
        for (size_t i = 0; i < tw_value_count(field->values); i++) {
            int64_t value = 0;
            tw_value_to_int(tw_value_at(field->values, i), &value);
            hash = XXH3_64bits_withSeed(&value, sizeof value, sign_text(hash, tw_value_key_at(field->values, i)));
        }
    }
    return hash;
}

tw_error tw_layout_build(tw_layout *layout, tw_world *world, const tw_play_type *declared) {
    layout->type = tw_type_register(world, declared->type);
    if (!layout->type) return tw_world_last_error(world).error;
    builder state = {world, layout, declared, .fields = malloc(TW_MAX_ROW_FIELDS * sizeof *state.fields)};
    layout->row = (tw_row_type){layout->type->name, state.fields, .owner_only = declared->owner_only};
    layout->sources = malloc(TW_MAX_ROW_FIELDS * sizeof *layout->sources);
    layout->places = malloc(TW_MAX_ROW_FIELDS * sizeof *layout->places);
    layout->row.motions = layout->motions = malloc(TW_MAX_ROW_FIELDS * sizeof *layout->motions);
    layout->texts = tw_document_create(0);
    bool allocated = state.fields && layout->sources && layout->places && layout->motions;
    tw_field_place whole = tw_place_of_type(layout->type);
    if (allocated) tw_place_find_leaf(&whole, fails_to_add, &state);
    if (!allocated || tw_document_failed(layout->texts)) {
        return tw_fail(world, TW_ERROR_NO_MEMORY, "out of memory");
    }
    tw_error error = state.error ? state.error : check_all_used(&state);
    if (error) return error;
    tw_codec_error fault;
    if (!tw_row_check_motions(&layout->row, &fault)) return tw_fail(world, TW_ERROR_INVALID, "%s", fault.message);

    layout->stride = layout->row.size;
    layout->signature = sign_row(&layout->row);
    if (layout->type->kind != TW_KIND_BUFFER) return TW_OK;
    uint64_t items = declared->max_items ? declared->max_items : DEFAULT_ITEMS;
    uint64_t stride = sizeof(uint16_t) + items * layout->row.size;
    if (items > UINT16_MAX || stride > TW_LAYOUT_MAX_STRIDE) {
        return tw_fail(world, TW_ERROR_LIMIT, "%s: `max_items` elements must fit in %d bytes", layout->type->name,
                       TW_LAYOUT_MAX_STRIDE);
    }
    layout->row.max_items = (uint32_t)items;
    layout->stride = (uint32_t)stride;
    return TW_OK;
}

void tw_layout_free(tw_layout *layout) {
    free((void *)layout->row.fields);
    free(layout->sources);
    free(layout->places);
    free(layout->motions);
    tw_document_destroy(layout->texts);
    *layout = (tw_layout){0};
}

/* A bit-field travels as an integer of the bytes that hold it. */
static void pack_bits(const tw_field_place *source, const uint8_t *value, size_t value_stride, uint8_t *to,
                      size_t row_stride, size_t count) {
    bool is_signed = tw_leaf_is_signed(source);
    for (size_t row = 0; row < count; row++, value += value_stride, to += row_stride) {
        uint64_t number = is_signed ? (uint64_t)tw_leaf_signed(source, value) : tw_leaf_unsigned(source, value);
        memcpy(to, &number, source->size);
    }
}

/* As tw_row_quantize, but each is first wrapped into the turn that starts at `low`. */
static size_t quantize_angles(const tw_row_field *field, double turn, const uint8_t *from, size_t value_stride,
                              uint8_t *rows, size_t row_stride, size_t count) {
    tw_row_field plain = {.kind = field->kind, .size = field->kind == TW_ROW_F32 ? sizeof(float) : sizeof(double)};
    size_t not_numbers = 0;
    for (size_t row = 0; row < count; row++) {
        double angle = tw_row_get(&plain, from + row * value_stride);
        if (angle < field->low || angle > field->high) angle -= turn * floor((angle - field->low) / turn);
        not_numbers += isnan(angle) != 0;
        tw_row_set(field, rows + row * row_stride, angle);
    }
    return not_numbers;
}

const tw_row_field *tw_layout_pack(const tw_layout *layout, const void *values, size_t value_stride, uint8_t *rows,
                                   size_t row_stride, size_t count) {
    const tw_row_field *not_a_number = NULL;
    for (uint32_t i = 0; i < layout->row.field_count; i++) {
        const tw_row_field *field = &layout->row.fields[i];
        const uint8_t *from = (const uint8_t *)values + layout->sources[i];
        uint8_t *to = rows + field->offset;
        if (layout->places[i].bit_count) {
            pack_bits(&layout->places[i], values, value_stride, to, row_stride, count);
            continue;
        }
        if (field->step > 0) {
            double turn = layout->motions[i].turn;
            size_t lost = turn > 0 ? quantize_angles(field, turn, from, value_stride, rows, row_stride, count)
                                   : tw_row_quantize(field, from, value_stride, rows, row_stride, count);
            if (lost && !not_a_number) not_a_number = field;
            continue;
        }
        for (size_t row = 0; row < count; row++, from += value_stride, to += row_stride) {
            /* What follows a string's end is some older text, which nobody was meant to get. */
            size_t size = field->kind == TW_ROW_STRING ? strnlen((const char *)from, field->size - 1) : field->size;
            if (size == 4) memcpy(to, from, 4);
            else memcpy(to, from, size);
            if (size < field->size) memset(to + size, 0, field->size - size);
        }
    }
    return not_a_number;
}

void tw_layout_unpack(const tw_layout *layout, const uint8_t *row, void *value) {
    memset(value, 0, layout->type->size);
    for (uint32_t i = 0; i < layout->row.field_count; i++) {
        const tw_row_field *field = &layout->row.fields[i];
        uint8_t *to = (uint8_t *)value + layout->sources[i];
        if (layout->places[i].bit_count) {
            uint64_t bits = 0;
            memcpy(&bits, row + field->offset, field->size);
            tw_leaf_store(&layout->places[i], value, bits);
            continue;
        }
        if (field->step == 0) {
            memcpy(to, row + field->offset, field->size);
            continue;
        }
        /* A client may have rounded `high` up to the step after the last. */
        double number = fmin(tw_row_get(field, row), field->low + tw_row_last_step(field) * field->step);
        if (field->kind == TW_ROW_F32) memcpy(to, &(float){(float)number}, sizeof(float));
        else memcpy(to, &number, sizeof number);
    }
}

size_t tw_layout_row_size(const tw_layout *layout, const uint8_t *row) {
    if (!layout->row.max_items) return layout->row.size;
    uint16_t count;
    memcpy(&count, row, sizeof count);
    return sizeof count + (size_t)count * layout->row.size;
}

bool tw_layout_mask(const tw_layout *layout, uint8_t *row, bool (*keep)(void *context, tw_entity entity),
                    void *context) {
    if (!layout->has_entities) return true;
    bool kept = true;
    uint8_t *end = row + tw_layout_row_size(layout, row);
    for (row += layout->row.max_items ? sizeof(uint16_t) : 0; row < end; row += layout->row.size) {
        for (uint32_t i = 0; i < layout->row.field_count; i++) {
            const tw_row_field *field = &layout->row.fields[i];
            if (field->kind != TW_ROW_ENTITY) continue;
            tw_entity entity;
            memcpy(&entity, row + field->offset, sizeof entity);
            if (!entity.id || keep(context, entity)) continue;
            memset(row + field->offset, 0, sizeof entity);
            kept = false;
        }
    }
    return kept;
}
