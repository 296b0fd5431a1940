/* Evaluates predicates a column at a time. */
#include "query/predicate.h"

#include <math.h>
#include <string.h>
#include <tickwire/entity.h>

#include "values/read.h"

#define NS_PER_BYTE 3 /* About what testing a buffer takes. */

typedef struct row_set {
    uint64_t words[2];
} row_set;

static void add_row(row_set *rows, uint32_t row, bool passes) {
    rows->words[row / 64] |= (uint64_t)passes << (row % 64);
}

#define COMPARE(left, right) \
    ((left) < (right) ? TW_LESS : (left) > (right) ? TW_GREATER : (left) == (right) ? TW_EQUAL : TW_UNORDERED)

static bool test_text(const tw_predicate *predicate, const char *text, size_t length) {
    size_t wanted = strlen(predicate->text);
    if (predicate->outcomes == TW_CONTAINS) {
        for (size_t start = 0; start + wanted <= length; start++)
            if (strncasecmp(text + start, predicate->text, wanted) == 0) return true;
        return false;
    }
    int order = memcmp(text, predicate->text, length < wanted ? length : wanted);
    return predicate->outcomes & (order ? COMPARE(order, 0) : COMPARE(length, wanted));
}

static bool test_leaf(const tw_predicate *predicate, const uint8_t *bytes) {
    const tw_field_place *leaf = &predicate->place;
    if (leaf->kind == TW_FIELD_STRING)
        return test_text(predicate, (const char *)bytes + leaf->offset, tw_leaf_length(leaf, bytes));
    if (predicate->outcomes == TW_CONTAINS) return !((uint64_t)predicate->number & ~tw_leaf_unsigned(leaf, bytes));
    long double number = tw_place_is_float(leaf)   ? (long double)tw_leaf_number(leaf, bytes)
                         : tw_leaf_is_signed(leaf) ? (long double)tw_leaf_signed(leaf, bytes)
                                                   : (long double)tw_leaf_unsigned(leaf, bytes);
    return predicate->outcomes & COMPARE(number, predicate->number);
}

/* One column under one predicate. For a test of NaN the predicate's place is each float leaf in turn. */
typedef struct column_test {
    tw_predicate predicate;
    tw_column_info column;
    uint32_t count;
    row_set *rows;
    bool suspect; /* It may hold a NaN. */
} column_test;

/* Nearly every predicate is on an f32 or an i32. Their loop has no branch, since real data would mispredict half. */
static void test_plain_column(column_test *test) {
    const tw_predicate *predicate = &test->predicate;
    const uint8_t *values = (const uint8_t *)test->column.values + predicate->place.offset;
    double right = (double)predicate->number;
    bool is_float = predicate->place.kind == TW_FIELD_F32;
    for (uint32_t first = 0; first < test->count; first += 64) {
        uint64_t bits = 0;
        for (uint32_t row = test->count < first + 64 ? test->count : first + 64; row-- > first;) {
            union {
                float real;
                int32_t whole;
            } value;
            memcpy(&value, values + (size_t)row * test->column.row_size, sizeof value);
            double left = is_float ? (double)value.real : (double)value.whole;
            /* The position of the outcome's bit: less 0, equal 1, greater 2, and unordered, which is neither, 3. */
            unsigned outcome =
                (unsigned)!(left < right) + (unsigned)!(left <= right) + (unsigned)isunordered(left, right);
            bits = bits << 1 | (predicate->outcomes >> outcome & 1);
        }
        test->rows->words[first / 64] |= bits;
    }
}

static void test_column(column_test *test) {
    const tw_predicate *predicate = &test->predicate;
    tw_field_kind kind = predicate->place.kind;
    if (predicate->type->kind != TW_KIND_BUFFER && (kind == TW_FIELD_F32 || kind == TW_FIELD_I32) &&
        !predicate->place.bit_count) {
        test_plain_column(test);
        return;
    }
    for (uint32_t row = 0; row < test->count; row++) {
        tw_component_data data = tw_component_data_of_row(predicate->type, &test->column, row);
        for (size_t i = 0; i < data.count; i++)
            add_row(test->rows, row, test_leaf(predicate, data.bytes + i * predicate->type->size));
    }
}

/* A NaN of either width has an aligned word with all these bits set, so one quick pass clears most columns. */
static bool may_hold_nan(const tw_type *type, const tw_column_info *column, uint32_t count) {
    const uint32_t exponent = 0x7f800000;
    if (type->kind != TW_KIND_DATA || column->row_size % sizeof exponent) return true;
    uint32_t found = 0;
    for (size_t at = 0; at < (size_t)count * column->row_size; at += sizeof exponent) {
        uint32_t word;
        memcpy(&word, (const uint8_t *)column->values + at, sizeof word);
        found |= (word & exponent) == exponent;
    }
    return found;
}

static bool test_leaf_for_nan(void *context, const tw_field_place *leaf) {
    column_test *test = context;
    test->predicate.place = *leaf;
    if (tw_place_is_float(leaf) && (test->suspect || leaf->offset % sizeof(float))) test_column(test);
    return false;
}

static void find_nans(tw_world *world, uint32_t id, const tw_type *type, const tw_field_place *place, row_set *rows) {
    if (!tw_place_has_float(place)) return;
    column_test test = {.predicate = {.type = type, .outcomes = TW_UNORDERED},
                        .column = tw_column_inspect(world, id, type),
                        .count = tw_chunk_inspect(world, id).count,
                        .rows = rows};
    if (!tw_column_exists(&test.column)) return;
    test.suspect = may_hold_nan(type, &test.column, test.count);
    tw_place_find_leaf(place, test_leaf_for_nan, &test);
}

static void find_any_nans(tw_world *world, uint32_t id, row_set *rows) {
    tw_archetype_info archetype = tw_archetype_inspect(world, tw_chunk_inspect(world, id).archetype);
    for (uint32_t i = 0; i < archetype.type_count; i++) {
        tw_field_place whole = tw_place_of_type(archetype.types[i]);
        find_nans(world, id, archetype.types[i], &whole, rows);
    }
}

static bool test_entity(const tw_predicate *predicate, const tw_world *world, tw_entity entity) {
    if (predicate->subject == TW_SUBJECT_ENTITY) return predicate->outcomes & COMPARE(entity.id, predicate->number);
    const char *name = tw_entity_name(world, entity);
    return name ? test_text(predicate, name, strlen(name)) : predicate->outcomes & TW_UNORDERED;
}

static row_set evaluate(const tw_predicate *predicate, tw_world *world, uint32_t id) {
    tw_chunk_info chunk = tw_chunk_inspect(world, id);
    tw_column_info column = predicate->type ? tw_column_inspect(world, id, predicate->type) : (tw_column_info){0};
    row_set rows = {{0, 0}};
    switch (predicate->subject) {
    case TW_SUBJECT_COMPONENT:
        for (int word = 0; word < 2 && tw_column_exists(&column); word++)
            rows.words[word] = column.enabled ? column.enabled[word] : UINT64_MAX;
        break;
    case TW_SUBJECT_FIELD:
        if (tw_column_exists(&column)) test_column(&(column_test){*predicate, column, chunk.count, &rows});
        break;
    case TW_SUBJECT_NAN:
        if (predicate->type) find_nans(world, id, predicate->type, &predicate->place, &rows);
        else find_any_nans(world, id, &rows);
        break;
    case TW_SUBJECT_NAME:
    case TW_SUBJECT_ENTITY:
        for (uint32_t row = 0; row < chunk.count; row++)
            add_row(&rows, row, test_entity(predicate, world, chunk.entities[row]));
    }
    return rows;
}

static uint64_t count_elements(tw_world *world, uint32_t id, const tw_type *type) {
    if (type->kind != TW_KIND_BUFFER) return 0;
    tw_column_info column = tw_column_inspect(world, id, type);
    uint64_t elements = 0;
    for (uint32_t row = tw_chunk_inspect(world, id).count; row--;)
        elements += tw_component_data_of_row(type, &column, row).count;
    return elements;
}

/* A chunk's rows are few and of bounded size, so only its buffers can make one test long. */
static uint64_t expect_ns(const tw_predicate *predicate, tw_world *world, uint32_t id, const tw_deadline *deadline) {
    if (!deadline->length_ns) return 0;
    if (predicate->type) return count_elements(world, id, predicate->type) * predicate->place.size * NS_PER_BYTE;
    if (predicate->subject != TW_SUBJECT_NAN) return 0;
    tw_archetype_info archetype = tw_archetype_inspect(world, tw_chunk_inspect(world, id).archetype);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < archetype.type_count; i++)
        bytes += count_elements(world, id, archetype.types[i]) * archetype.types[i]->size;
    return bytes * NS_PER_BYTE;
}

bool tw_predicates_filter(const tw_predicate *predicates, size_t count, tw_world *world, uint32_t chunk,
                          const tw_deadline *deadline, uint64_t mask[2]) {
    row_set either = {{0, 0}};
    for (size_t i = 0; i < count && (mask[0] || mask[1]); i++) {
        if (!tw_deadline_allows(deadline, expect_ns(&predicates[i], world, chunk, deadline))) return false;
        row_set rows = evaluate(&predicates[i], world, chunk);
        for (int word = 0; word < 2; word++) {
            either.words[word] |= predicates[i].negated ? ~rows.words[word] : rows.words[word];
            if (predicates[i].or_next) continue;
            mask[word] &= either.words[word];
            either.words[word] = 0;
        }
    }
    return true;
}
