/* Samples by a hash of the id, so that the same entities stay in the plot while others come and go. */
#include "streams/plot.h"

#include <math.h>

#include "base/array.h"
#include "streams/digest.h"
#include "values/lookup.h"
#include "values/read.h"

#define MAX_FIELDS 8
#define DEFAULT_SAMPLE 2000

#define NS_PER_ROW 2 /* About what it takes to pass over a row, and to sample one of its fields. */
#define NS_PER_VALUE 15

/* A sample is this head, and then the columns of a plot, in their order. */
typedef struct sample_head {
    uint32_t total, field_count, count, capacity;
} sample_head;

typedef struct columns {
    double *entities;
    uint32_t *archetypes;
    float *fields; /* `capacity` for each. */
} columns;

typedef struct plot {
    tw_path paths[MAX_FIELDS];
    size_t field_count;
    uint32_t count, capacity;
    columns columns;
} plot;

static columns find_columns(const tw_bytes *sample, uint32_t capacity) {
    columns found = {.entities = (double *)(sample->data + sizeof(sample_head))};
    found.archetypes = (uint32_t *)(found.entities + capacity);
    found.fields = (float *)(found.archetypes + capacity);
    return found;
}

static bool read_fields(plot *points, tw_call *call, const tw_world *world) {
    const tw_value *fields = tw_value_get(call->params, "fields");
    points->field_count = tw_value_count(fields);
    if (points->field_count > MAX_FIELDS) tw_call_fail(call, TW_FAULT_LIMIT, "a plot may have %d fields", MAX_FIELDS);
    for (size_t i = 0; i < points->field_count && !call->problem.fault; i++) {
        const char *text = tw_value_text(tw_value_at(fields, i));
        if (tw_path_parse_leaf(&call->problem, world, text, &points->paths[i]) &&
            points->paths[i].place.kind == TW_FIELD_STRING)
            tw_call_fail(call, TW_FAULT_INVALID, "'%s' is a string, and cannot be plotted", text);
    }
    return !call->problem.fault;
}

bool tw_plot_check(tw_call *call, const tw_world *world) {
    plot points;
    return read_fields(&points, call, world);
}

static void sample_chunk(plot *points, tw_world *world, const tw_chunk_match *match, uint64_t threshold) {
    tw_chunk_info chunk = tw_chunk_inspect(world, match->chunk);
    uint32_t rows[TW_MAX_ROWS], count = 0;
    for (uint32_t row = 0; row < chunk.count; row++) {
        rows[count] = row;
        count += chunk.entities[row].id * UINT64_C(0x9e3779b97f4a7c15) <= threshold && tw_mask_has(match->mask, row);
    }
    if (count > points->capacity - points->count) count = points->capacity - points->count;
    for (uint32_t i = 0; i < count; i++) {
        points->columns.entities[points->count + i] = (double)chunk.entities[rows[i]].id;
        points->columns.archetypes[points->count + i] = chunk.archetype;
    }
    for (size_t field = 0; count && field < points->field_count; field++) {
        const tw_path *path = &points->paths[field];
        tw_column_info column = tw_column_inspect(world, match->chunk, path->component);
        for (uint32_t i = 0; i < count; i++) {
            tw_component_data cell = tw_component_data_of_row(path->component, &column, rows[i]);
            points->columns.fields[field * points->capacity + points->count + i] =
                cell.present ? (float)tw_leaf_number(&path->place, cell.bytes) : NAN;
        }
    }
    points->count += count;
}

void tw_plot_capture(tw_call *call, const tw_selector *selector, tw_bytes *sample) {
    plot points = {0};
    if (!read_fields(&points, call, selector->world)) return;
    uint64_t wanted = tw_value_get_uint(call->params, "sample", DEFAULT_SAMPLE);
    points.capacity = wanted < selector->total ? (uint32_t)wanted : selector->total;
    uint64_t expected_ns = (uint64_t)selector->total * NS_PER_ROW + points.capacity * points.field_count * NS_PER_VALUE;
    if (!tw_deadline_check(&call->deadline, &call->problem, expected_ns)) return;
    sample->size = sizeof(sample_head) +
                   points.capacity * (sizeof(double) + sizeof(uint32_t) + points.field_count * sizeof(float));
    if (!TW_GROW(sample->data, sample->capacity, sample->size)) {
        tw_call_fail_memory(call);
        return;
    }
    points.columns = find_columns(sample, points.capacity);

    uint64_t threshold = wanted < selector->total ? UINT64_MAX / selector->total * wanted : UINT64_MAX;
    for (uint32_t i = 0; i < selector->match_count; i++)
        sample_chunk(&points, selector->world, &selector->matches[i], threshold);
    *(sample_head *)sample->data =
        (sample_head){selector->total, (uint32_t)points.field_count, points.count, points.capacity};
}

static tw_value *pack(tw_value *map, const void *items, size_t size, uint64_t *digest) {
    *digest = tw_digest(items, size, *digest);
    return tw_value_binary(tw_value_document(map), items, size);
}

uint64_t tw_plot_write(const tw_bytes *sample, tw_value *map) {
    sample_head head = *(const sample_head *)sample->data;
    columns found = find_columns(sample, head.capacity);
    uint64_t digest = head.total;
    tw_value_put_uint(map, "total", head.total);
    tw_value_put_uint(map, "count", head.count);
    tw_value_put(map, "entities", pack(map, found.entities, head.count * sizeof(double), &digest));
    tw_value_put(map, "archetypes", pack(map, found.archetypes, head.count * sizeof(uint32_t), &digest));
    tw_value *list = tw_value_put_array(map, "columns");
    for (size_t field = 0; field < head.field_count; field++)
        tw_value_push(list, pack(map, found.fields + field * head.capacity, head.count * sizeof(float), &digest));
    return digest;
}
