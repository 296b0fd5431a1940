/* Finds one page without sorting all the rows: it keeps the best so far, and halves them whenever they double. In a
 * long list a sorted sample first brackets the page, so that nearly every row is turned away by one comparison. */
#include "query/order.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "values/lookup.h"
#include "values/read.h"

#define SIGN_BIT (UINT64_C(1) << 63)
#define SAMPLES 2048
#define SAMPLE_MARGIN 80 /* Over three standard deviations of a rank in the sample. */
/* About what a row takes: to find whether it is on the page, and to find where. */
#define NS_TO_SELECT UINT64_C(30)
#define NS_TO_SORT UINT64_C(200)

typedef struct ordering {
    enum { BY_ENTITY, BY_NAME, BY_FIELD } by;
    tw_path path;
    bool descending;
    bool textual;
} ordering;

typedef struct contest {
    const ordering *order;
    tw_ranked *rows;
    size_t count, wanted; /* There is room for twice `wanted`. */
    tw_ranked after, bar; /* Only rows between these two take part. */
    bool has_after, has_bar;
    size_t passed; /* The rows up to `after`. */
} contest;

static inline bool precedes(const ordering *order, const tw_ranked *left, const tw_ranked *right) {
    if (left->missing != right->missing) return right->missing;
    if (order->textual && !left->missing) {
        int difference = memcmp(left->text, right->text, left->key < right->key ? left->key : right->key);
        if (difference) return (difference < 0) != order->descending;
    }
    if (left->key != right->key) return (left->key < right->key) != order->descending;
    return left->entity.id < right->entity.id;
}

static int compare_rows(const void *left, const void *right, void *order) {
    return precedes(order, left, right) ? -1 : precedes(order, right, left);
}

/* Arranges the rows so that the one at `rank` is in its place, with all that precede it before it. */
static void partition(const ordering *order, tw_ranked *rows, size_t count, size_t rank) {
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        tw_ranked pivot = rows[low + (high - low) / 2];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (precedes(order, &rows[left], &pivot)) left++;
            while (precedes(order, &pivot, &rows[right])) right--;
            if (left > right) break;
            tw_ranked held = rows[left];
            rows[left++] = rows[right];
            rows[right--] = held;
        }
        if ((ptrdiff_t)rank <= right) high = right;
        else if ((ptrdiff_t)rank >= left) low = left;
        else return;
    }
}

static void keep_best(contest *field) {
    if (field->count <= field->wanted) return;
    partition(field->order, field->rows, field->count, field->wanted);
    field->bar = field->rows[field->wanted];
    field->has_bar = true;
    field->count = field->wanted;
}

static inline uint64_t key_of_float(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return isnan(number) ? UINT64_MAX : bits ^ (-(bits >> 63) | SIGN_BIT);
}

static inline uint64_t key_of_leaf(const tw_field_place *leaf, const uint8_t *bytes) {
    if (leaf->kind == TW_FIELD_F32)
        return key_of_float(*(float *)memcpy(&(float){0}, bytes + leaf->offset, sizeof(float)));
    if (leaf->kind == TW_FIELD_F64) return key_of_float(tw_leaf_number(leaf, bytes));
    return tw_leaf_is_signed(leaf) ? (uint64_t)tw_leaf_signed(leaf, bytes) ^ SIGN_BIT : tw_leaf_unsigned(leaf, bytes);
}

static inline tw_ranked rank_row(const ordering *order, const tw_world *world, const tw_column_info *column,
                                 tw_entity entity, uint32_t row) {
    tw_ranked ranked = {.entity = entity};
    if (order->by == BY_ENTITY) {
        ranked.key = entity.id;
    } else if (order->by == BY_NAME) {
        ranked.text = tw_entity_name(world, entity);
        ranked.missing = !ranked.text;
        ranked.key = ranked.text ? strlen(ranked.text) : 0;
    } else if (!(ranked.missing = !tw_column_exists(column))) {
        const tw_field_place *leaf = &order->path.place;
        const uint8_t *bytes = (const uint8_t *)column->values + (size_t)row * column->row_size;
        ranked.text = order->textual ? (const char *)bytes + leaf->offset : NULL;
        ranked.key = order->textual ? tw_leaf_length(leaf, bytes) : key_of_leaf(leaf, bytes);
    }
    return ranked;
}

static tw_column_info column_of(const ordering *order, tw_world *world, uint32_t chunk) {
    return order->by == BY_FIELD ? tw_column_inspect(world, chunk, order->path.component) : (tw_column_info){0};
}

/* Clears the rows whose key alone puts them outside the bounds, without a branch on the data. */
static void sift(contest *field, const tw_chunk_info *chunk, const tw_column_info *column, tw_chunk_match *match) {
    const ordering *order = field->order;
    uint64_t flip = order->descending ? UINT64_MAX : 0;
    uint64_t low = field->has_after && !field->after.missing ? field->after.key ^ flip : 0;
    uint64_t high = field->has_bar && !field->bar.missing ? field->bar.key ^ flip : UINT64_MAX;
    for (uint32_t first = 0; first < chunk->count; first += 64) {
        uint64_t below = 0, above = 0, *mask = &match->mask[first / 64];
        for (uint32_t row = chunk->count < first + 64 ? chunk->count : first + 64; row-- > first;) {
            uint64_t key = flip ^ (order->by == BY_ENTITY
                                       ? chunk->entities[row].id
                                       : key_of_leaf(&order->path.place,
                                                     (const uint8_t *)column->values + (size_t)row * column->row_size));
            below = below << 1 | (key < low);
            above = above << 1 | (key > high);
        }
        field->passed += (size_t)__builtin_popcountll(*mask & below);
        *mask &= ~(below | above);
    }
}

static void enter_chunk(contest *field, tw_world *world, tw_chunk_match match) {
    const ordering *order = field->order;
    tw_chunk_info chunk = tw_chunk_inspect(world, match.chunk);
    tw_column_info column = column_of(order, world, match.chunk);
    if (order->by == BY_ENTITY || (!order->textual && tw_column_exists(&column))) sift(field, &chunk, &column, &match);
    TW_EACH_MATCHING_ROW(&match, row) {
        tw_ranked ranked = rank_row(order, world, &column, chunk.entities[row], row);
        if (field->has_after && !precedes(order, &field->after, &ranked)) {
            field->passed++;
        } else if (!field->has_bar || precedes(order, &ranked, &field->bar)) {
            field->rows[field->count++] = ranked;
            if (field->count == field->wanted * 2) keep_best(field);
        }
    }
}

/* It stops at the deadline, which the caller checks. */
static void enter_all(contest *field, const tw_selector *selector) {
    for (uint32_t i = 0; i < selector->match_count && tw_deadline_allows(&selector->deadline, 0); i++)
        enter_chunk(field, selector->world, selector->matches[i]);
}

static void take_samples(const ordering *order, const tw_selector *selector, tw_ranked *samples) {
    const tw_chunk_match *match = selector->matches;
    for (uint64_t i = 0, start = 0; i < SAMPLES; i++) {
        /* Somewhere within its stretch of the list, so that a pattern in the data does not line up with the stride. */
        uint64_t index = (i * selector->total + i * UINT64_C(2654435761) % selector->total) / SAMPLES;
        while (index >= start + match->count) start += match++->count;
        uint32_t row = tw_chunk_match_next_row(match, 0);
        for (; index > start; index--) row = tw_chunk_match_next_row(match, row + 1);
        tw_column_info column = column_of(order, selector->world, match->chunk);
        tw_entity entity = tw_chunk_inspect(selector->world, match->chunk).entities[row];
        samples[i] = rank_row(order, selector->world, &column, entity, row);
    }
    qsort_r(samples, SAMPLES, sizeof *samples, compare_rows, (void *)order);
}

/* Runs the contest within bounds from a sample, and takes the rows before them off the offset. False, with nothing
 * changed, in the rare case that the page was not within them. */
static bool try_within_bounds(contest *field, const tw_selector *selector, uint64_t *offset) {
    tw_ranked *samples = malloc(SAMPLES * sizeof *samples);
    if (!samples) return false;
    take_samples(field->order, selector, samples);
    contest bounded = *field;
    uint64_t low = *offset * SAMPLES / selector->total,
             high = field->wanted * SAMPLES / selector->total + SAMPLE_MARGIN;
    if ((bounded.has_after = low >= SAMPLE_MARGIN)) bounded.after = samples[low - SAMPLE_MARGIN];
    if ((bounded.has_bar = high < SAMPLES)) bounded.bar = samples[high];
    free(samples);

    enter_all(&bounded, selector);
    if (bounded.passed > *offset || (high < SAMPLES && bounded.passed + bounded.count < field->wanted)) return false;
    *offset -= bounded.passed;
    bounded.wanted -= bounded.passed;
    *field = bounded;
    return true;
}

static bool read_sort(tw_problem *problem, const tw_world *world, const char *sort, ordering *order) {
    *order = (ordering){.descending = sort && *sort == '-'};
    if (!sort || !*sort || strcmp(sort += order->descending, "entity") == 0) return true;
    order->by = strcmp(sort, "name") == 0 ? BY_NAME : BY_FIELD;
    if (order->by == BY_FIELD && !tw_path_parse_leaf(problem, world, sort, &order->path)) return false;
    order->textual = order->by == BY_NAME || order->path.place.kind == TW_FIELD_STRING;
    return true;
}

/* A cursor is the entity in hexadecimal, and then "-" if it has no key, or ":" and its key, or "=" and its text. */
tw_value *tw_order_cursor(tw_document *document, const tw_ranked *row) {
    if (row->missing) return tw_value_format(document, "%" PRIx64 "-", row->entity.id);
    if (row->text) return tw_value_format(document, "%" PRIx64 "=%.*s", row->entity.id, (int)row->key, row->text);
    return tw_value_format(document, "%" PRIx64 ":%" PRIx64, row->entity.id, row->key);
}

static bool read_cursor(tw_problem *problem, const ordering *order, const char *cursor, tw_ranked *row) {
    char *end;
    *row = (tw_ranked){.entity = {strtoull(cursor, &end, 16)}};
    if (end != cursor && *end == '=' && order->textual) {
        row->text = end + 1;
        row->key = strlen(row->text);
        return true;
    }
    if (end != cursor && *end == ':' && !order->textual) row->key = strtoull(end + 1, &end, 16);
    else row->missing = true;
    if (row->entity.id && strcmp(end, row->missing ? "-" : "") == 0) return true;
    return tw_problem_fail(problem, TW_FAULT_INVALID, "the cursor is not the 'next' of a page with this sort");
}

bool tw_order_take(tw_problem *problem, const tw_selector *selector, const char *sort, const char *cursor,
                   uint64_t offset, uint32_t limit, tw_order_page *page) {
    *page = (tw_order_page){0};
    ordering order;
    tw_ranked after = {0};
    if (!read_sort(problem, selector->world, sort, &order) || (cursor && !read_cursor(problem, &order, cursor, &after)))
        return false;
    if (!limit || offset >= selector->total) return true;

    /* One row beyond the page tells whether there is another. */
    contest field = {.order = &order, .wanted = offset + limit + 1, .after = after, .has_after = cursor != NULL};
    field.rows = malloc((field.wanted * 2 < selector->total ? field.wanted * 2 : selector->total) * sizeof *field.rows);
    if (!field.rows) return tw_problem_fail_memory(problem);
    if (cursor || selector->total < SAMPLES * 8 || !try_within_bounds(&field, selector, &offset))
        enter_all(&field, selector);
    uint64_t sorting_ns = field.count * NS_TO_SELECT + (field.count < limit ? field.count : limit) * NS_TO_SORT;
    if (!tw_deadline_check(&selector->deadline, problem, sorting_ns)) {
        free(field.rows);
        return false;
    }
    keep_best(&field);

    size_t count = field.count > offset ? field.count - offset : 0;
    if (count && offset) {
        partition(&order, field.rows, field.count, offset);
        memmove(field.rows, field.rows + offset, count * sizeof *field.rows);
    }
    qsort_r(field.rows, count, sizeof *field.rows, compare_rows, &order);
    *page = (tw_order_page){field.rows, count > limit ? limit : (uint32_t)count, count > limit};
    return true;
}
