/* Samples by a hash of the id, so that the same entities stay in the plot while others come and go. */
#include "streams/plot.h"

#include <math.h>
#include <stdlib.h>

#include "streams/digest.h"
#include "values/lookup.h"
#include "values/read.h"

#define MAX_FIELDS 8
#define DEFAULT_SAMPLE 2000

typedef struct plot {
    tw_path paths[MAX_FIELDS];
    size_t field_count;
    uint32_t count, capacity;
    double *entities;
    uint32_t *archetypes;
    float *columns; /* `capacity` for each field. */
} plot;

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
        points->entities[points->count + i] = (double)chunk.entities[rows[i]].id;
        points->archetypes[points->count + i] = chunk.archetype;
    }
    for (size_t field = 0; count && field < points->field_count; field++) {
        const tw_path *path = &points->paths[field];
        tw_column_info column = tw_column_inspect(world, match->chunk, path->component);
        for (uint32_t i = 0; i < count; i++) {
            tw_component_data cell = tw_component_data_of_row(path->component, &column, rows[i]);
            points->columns[field * points->capacity + points->count + i] =
                cell.present ? (float)tw_leaf_number(&path->place, cell.bytes) : NAN;
        }
    }
    points->count += count;
}

static tw_value *pack(tw_call *call, const void *items, size_t size, uint64_t *digest) {
    *digest = tw_digest(items, size, *digest);
    return tw_value_binary(call->document, items, size);
}

uint64_t tw_plot_write(tw_call *call, const tw_selector *selector) {
    plot points = {0};
    if (!read_fields(&points, call, selector->world)) return 0;
    uint64_t sample = tw_value_get_uint(call->params, "sample", DEFAULT_SAMPLE), digest = selector->total;
    points.capacity = sample < selector->total ? (uint32_t)sample : selector->total;
    points.entities =
        malloc(points.capacity * (sizeof(double) + sizeof(uint32_t) + points.field_count * sizeof(float)) + 1);
    if (!points.entities) return tw_call_fail_memory(call);
    points.archetypes = (uint32_t *)(points.entities + points.capacity);
    points.columns = (float *)(points.archetypes + points.capacity);

    uint64_t threshold = sample < selector->total ? UINT64_MAX / selector->total * sample : UINT64_MAX;
    for (uint32_t i = 0; i < selector->match_count; i++)
        sample_chunk(&points, selector->world, &selector->matches[i], threshold);

    tw_value_put_uint(call->result, "total", selector->total);
    tw_value_put_uint(call->result, "count", points.count);
    tw_value_put(call->result, "entities", pack(call, points.entities, points.count * sizeof(double), &digest));
    tw_value_put(call->result, "archetypes", pack(call, points.archetypes, points.count * sizeof(uint32_t), &digest));
    tw_value *columns = tw_value_put_array(call->result, "columns");
    for (size_t field = 0; field < points.field_count; field++)
        tw_value_push(columns,
                      pack(call, points.columns + field * points.capacity, points.count * sizeof(float), &digest));
    free(points.entities);
    return digest;
}
