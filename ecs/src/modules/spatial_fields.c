/* Reads a spatial grid's coordinates from whichever fields hold them. */
#include "spatial_fields.h"

#include <stdlib.h>
#include <string.h>
#include <tickwire/world.h>

static const tw_field *find_field(const tw_type *type, const char *name, size_t length) {
    for (uint32_t i = 0; type && i < type->field_count; i++) {
        const tw_field *field = &type->fields[i];
        if (strlen(field->name) == length && memcmp(field->name, name, length) == 0) return field;
    }
    return NULL;
}

/* Reads an index for each of an array's dimensions, adding to *offset. Returns the rest of the path, or null. */
static const char *follow_indices(const tw_field *field, tw_field_form form, const char *path, uint32_t *offset) {
    if (!form.lengths[0] && (field->count > 1 || *path == '[')) form.lengths[0] = field->count;
    uint32_t size = field->size;
    for (int i = 0; i < TW_MAX_DIMENSIONS && form.lengths[i]; i++) {
        if (*path != '[') return NULL;
        char *end;
        unsigned long index = strtoul(path + 1, &end, 10);
        if (end == path + 1 || *end != ']' || index >= form.lengths[i]) return NULL;
        size /= form.lengths[i];
        *offset += (uint32_t)index * size;
        path = end + 1;
    }
    return path;
}

/* Follows the path, adding to *offset. Null if it leads nowhere, or to a whole array or a bit-field. */
static const tw_field *follow(const tw_type *type, const char *path, uint32_t *offset) {
    for (;;) {
        size_t length = strcspn(path, ".[");
        const tw_field *field = find_field(type, path, length);
        if (!field) return NULL;
        tw_field_form form = tw_type_form(type, (uint32_t)(field - type->fields));
        *offset += field->offset;
        if (form.bit_count || !(path = follow_indices(field, form, path + length, offset))) return NULL;
        if (*path != '.') return *path ? NULL : field;
        path++;
        type = field->type;
    }
}

tw_error tw_axis_resolve(tw_world *world, const tw_type *type, const char *path, tw_axis *axis) {
    uint32_t offset = 0;
    const tw_field *field = follow(type, path, &offset);
    if (!field || field->kind < TW_FIELD_I8 || field->kind > TW_FIELD_F64) {
        return tw_fail(world, TW_ERROR_INVALID, "a spatial grid needs a number, and %s has none at \"%s\"", type->name,
                       path);
    }
    *axis = (tw_axis){field->kind, offset};
    return TW_OK;
}

#define READ_AS(Number)                                              \
    for (int row = 0; row < count; row++) {                          \
        Number number;                                               \
        memcpy(&number, first + (size_t)row * size, sizeof(Number)); \
        out[row] = (float)number;                                    \
    }                                                                \
    break

void tw_axis_read(tw_axis axis, const void *values, uint32_t size, int count, float *out) {
    const char *first = (const char *)values + axis.offset;
    switch (axis.kind) {
    case TW_FIELD_I8: READ_AS(int8_t);
    case TW_FIELD_I16: READ_AS(int16_t);
    case TW_FIELD_I32: READ_AS(int32_t);
    case TW_FIELD_I64: READ_AS(int64_t);
    case TW_FIELD_U8: READ_AS(uint8_t);
    case TW_FIELD_U16: READ_AS(uint16_t);
    case TW_FIELD_U32: READ_AS(uint32_t);
    case TW_FIELD_U64: READ_AS(uint64_t);
    case TW_FIELD_F32: READ_AS(float);
    case TW_FIELD_F64: READ_AS(double);
    default: memset(out, 0, (size_t)count * sizeof *out);
    }
}
