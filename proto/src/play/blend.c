/* The value of a field between two rows. docs/player-protocol.md has the rules, which every client follows. */
#include "play/blend.h"

#include <math.h>
#include <string.h>

#include "codec/formats.h"

enum { QUATERNION_SIZE = 4 };

double tw_shortest_way(double change, double turn) {
    return turn > 0 ? change - turn * floor(change / turn + 0.5) : change;
}

static double measure_change(const tw_row_type *type, uint32_t index, const void *from, const void *to) {
    const tw_row_field *field = &type->fields[index];
    return tw_shortest_way(tw_row_get(field, to) - tw_row_get(field, from), type->motions[index].turn);
}

static bool jumps(const tw_row_type *type, const uint8_t *from, const uint8_t *to) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_row_field *field = &type->fields[i];
        const tw_row_motion *motion = &type->motions[i];
        if (motion->blend == TW_BLEND_TELEPORT && memcmp(from + field->offset, to + field->offset, field->size) != 0) {
            return true;
        }
        if (motion->snap > 0 && fabs(measure_change(type, i, from, to)) > motion->snap) return true;
    }
    return false;
}

static double blend_quaternion(const tw_row_type *type, uint32_t index, const void *from, const void *to,
                               double fraction) {
    uint32_t run = index;
    while (run > 0 && type->motions[run - 1].blend == TW_BLEND_QUATERNION) run--;
    uint32_t part = (index - run) % QUATERNION_SIZE;
    const tw_row_field *fields = &type->fields[index - part];

    double dot = 0, squares = 0, parts[QUATERNION_SIZE];
    for (int i = 0; i < QUATERNION_SIZE; i++) dot += tw_row_get(&fields[i], from) * tw_row_get(&fields[i], to);
    for (int i = 0; i < QUATERNION_SIZE; i++) {
        double start = tw_row_get(&fields[i], from), end = tw_row_get(&fields[i], to);
        parts[i] = start + ((dot < 0 ? -end : end) - start) * fraction;
        squares += parts[i] * parts[i];
    }
    return squares > 0 ? parts[part] / sqrt(squares) : parts[part];
}

double tw_row_blend(const tw_row_type *type, const tw_row_field *field, const void *from, const void *to,
                    double fraction) {
    double start = tw_row_get(field, from), end = tw_row_get(field, to);
    if (fraction >= 1) return end;
    if (!(fraction > 0) || (field->kind != TW_ROW_F32 && field->kind != TW_ROW_F64)) return start;

    size_t index = ((uintptr_t)field - (uintptr_t)type->fields) / sizeof *field;
    tw_row_motion motion = {0};
    if (type->motions && index < type->field_count) motion = type->motions[index];
    if (motion.blend == TW_BLEND_NEVER || (type->motions && jumps(type, from, to))) return start;
    if (motion.blend == TW_BLEND_QUATERNION) return blend_quaternion(type, (uint32_t)index, from, to, fraction);
    return start == end ? start : start + tw_shortest_way(end - start, motion.turn) * fraction;
}

/* `parts` counts the quaternion fields in a row that end with this one. */
static const char *find_fault(const tw_row_field *field, const tw_row_motion *motion, uint32_t parts, bool ends_run) {
    bool is_float = field->kind == TW_ROW_F32 || field->kind == TW_ROW_F64;
    bool measures = motion->turn > 0 || motion->snap > 0;
    if ((unsigned)motion->blend > TW_BLEND_TELEPORT) return "`blend` is not a tw_blend";
    if (!(motion->turn >= 0 && isfinite(motion->turn))) return "`turn` must be finite, and not negative";
    if (!(motion->snap >= 0)) return "`snap` cannot be negative";
    if (measures && !is_float) return "only a float can have a `turn` or a `snap`";
    if (!parts) return NULL;
    if (measures) return "a quaternion has no `turn` or `snap`";
    return !is_float || (ends_run && parts % QUATERNION_SIZE) ? "a quaternion is four floats in a row" : NULL;
}

bool tw_row_check_motions(const tw_row_type *type, tw_codec_error *error) {
    uint32_t parts = 0;
    for (uint32_t i = 0; type->motions && i < type->field_count; i++) {
        parts = type->motions[i].blend == TW_BLEND_QUATERNION ? parts + 1 : 0;
        bool ends_run = i + 1 == type->field_count || type->motions[i + 1].blend != TW_BLEND_QUATERNION;
        const char *fault = find_fault(&type->fields[i], &type->motions[i], parts, ends_run);
        if (fault) return tw_codec_fail(error, "%s.%s: %s", type->name, type->fields[i].name, fault);
    }
    return true;
}
