/* The topic `query`. An update first captures every row that differs from the client's, at one safe point, and then
 * writes those records out over as many messages and safe points as they need. */
#include <stdlib.h>

#include "loop/stream.h"
#include "query/record.h"
#include "streams/digest.h"
#include "streams/plot.h"
#include "streams/topics.h"
#include "values/lookup.h"

#define MESSAGE_BYTES ((size_t)1 << 20) /* Of a message in memory: about a thousand rows. */
#define REMOVALS_IN_A_MESSAGE 10000
#define KEPT_BYTES ((size_t)4 << 20) /* Records of more are freed once they are sent. */
#define NS_PER_ROW 100               /* About what capturing takes, besides copying. */
#define MAX_RECORD_BYTES ((size_t)256 << 20)

typedef struct known_row {
    tw_entity entity;
    uint64_t digest; /* Set to 0 in the old table when the row is found again. */
} known_row;

/* Open addressing, at most half full. */
typedef struct row_table {
    known_row *slots;
    size_t size; /* A power of two, or 0. */
} row_table;

typedef struct query_state {
    tw_bytes known;             /* The slots of a row_table. */
    tw_bytes records, removals; /* A plot has its sample in `records`. */
    size_t records_sent, removals_sent;
    tw_entity entity;    /* The one that the stream is of, or null. */
    uint64_t version;    /* The world's, at the last capture. */
    uint64_t membership; /* A digest of which rows matched then; for a plot, of the plot. */
    uint32_t total;
} query_state;

enum { BUFFER_COUNT = 3 };

static row_table table_in(const tw_bytes *bytes) {
    return (row_table){(known_row *)bytes->data, bytes->size / sizeof(known_row)};
}

static known_row *find_slot(const row_table *table, tw_entity entity) {
    /* Runs of eight indices stay together, so that a scan in the world's order misses the cache less. */
    uint32_t index = (uint32_t)entity.id;
    size_t at = ((index >> 3) * UINT64_C(0x9e3779b97f4a7c15) >> 32 << 3 | (index & 7)) & (table->size - 1);
    while (table->slots[at].entity.id && table->slots[at].entity.id != entity.id) at = (at + 1) & (table->size - 1);
    return &table->slots[at];
}

static void capture_chunk(query_state *self, row_table *next, tw_world *world, const tw_projected_chunk *chunk,
                          const tw_chunk_match *match) {
    row_table known = table_in(&self->known);
    TW_EACH_MATCHING_ROW(match, row) {
        tw_entity entity = chunk->info.entities[row];
        known_row *old = known.size ? find_slot(&known, entity) : NULL;
        uint64_t had = old ? old->digest : 0, digest = had;
        if (!had || chunk->version > self->version) {
            size_t start = self->records.size;
            tw_record_capture(&self->records, world, chunk, row);
            if (self->records.failed) return;
            digest = tw_digest(self->records.data + start, self->records.size - start, 0);
            if (digest == had) self->records.size = start;
        }
        if (old) old->digest = 0;
        *find_slot(next, entity) = (known_row){entity, digest};
    }
}

typedef struct matches {
    const tw_chunk_match *items;
    uint32_t count, total;
} matches;

static bool is_current(const query_state *self, tw_world *world, const tw_projection *projection, matches found) {
    if (tw_digest(found.items, found.count * sizeof *found.items, 0) != self->membership) return false;
    tw_projected_chunk chunk;
    chunk.id = 0;
    for (uint32_t i = 0; i < found.count; i++) {
        tw_projection_open(projection, world, found.items[i].chunk, &chunk);
        if (chunk.version > self->version) return false;
    }
    return true;
}

/* Whether the rows can be captured by the call's deadline. */
static bool has_time(const query_state *self, tw_call *call, const tw_projection *projection, matches found) {
    if (!call->deadline.length_ns) return true;
    uint64_t expected_ns = (uint64_t)found.total * NS_PER_ROW + table_in(&self->known).size;
    tw_projected_chunk chunk;
    chunk.id = 0;
    for (uint32_t i = 0; i < found.count && tw_deadline_allows(&call->deadline, expected_ns); i++) {
        tw_projection_open(projection, tw_call_world(call), found.items[i].chunk, &chunk);
        TW_EACH_MATCHING_ROW(&found.items[i], row) expected_ns += tw_record_weigh(&chunk, row);
    }
    return tw_deadline_check(&call->deadline, &call->problem, expected_ns);
}

static void capture(query_state *self, tw_call *call, const tw_projection *projection, matches found) {
    tw_world *world = tw_call_world(call);
    if (!tw_check_entity_limit(&call->problem, found.total, tw_stage_entity_limit(tw_call_stage(call))) ||
        is_current(self, world, projection, found) || !has_time(self, call, projection, found))
        return;
    row_table next = {.size = 16};
    while (next.size < (size_t)found.total * 2) next.size *= 2;
    next.slots = calloc(next.size, sizeof *next.slots);
    tw_projected_chunk chunk;
    chunk.id = 0;
    for (uint32_t i = 0; next.slots && i < found.count && self->records.size <= MAX_RECORD_BYTES; i++) {
        tw_projection_open(projection, world, found.items[i].chunk, &chunk);
        capture_chunk(self, &next, world, &chunk, &found.items[i]);
    }
    row_table known = table_in(&self->known);
    for (size_t i = 0; i < known.size; i++)
        if (known.slots[i].digest) tw_bytes_append(&self->removals, &known.slots[i].entity, sizeof(tw_entity));
    if (!next.slots || self->records.failed || self->removals.failed) tw_call_fail_memory(call);
    if (self->records.size > MAX_RECORD_BYTES)
        tw_call_fail(call, TW_FAULT_LIMIT, "an update may have %zu MiB of rows: select less", MAX_RECORD_BYTES >> 20);
    tw_bytes_free(&self->known);
    size_t table_bytes = next.slots ? next.size * sizeof *next.slots : 0;
    self->known = (tw_bytes){.data = (uint8_t *)next.slots, .size = table_bytes, .capacity = table_bytes};
    self->version = tw_world_inspect(world).version;
    self->membership = tw_digest(found.items, found.count * sizeof *found.items, 0);
    self->total = found.total;
}

/* The query is read anew each time, since what its names mean can change. */
static void capture_query(query_state *self, tw_call *call) {
    tw_world *world = tw_call_world(call);
    tw_selector *selector = tw_selector_run(&call->problem, world, tw_value_get(call->params, "query"), call->deadline);
    tw_projection projection;
    if (selector &&
        tw_projection_read(&projection, &call->problem, world, tw_value_get(call->params, "select"), selector))
        capture(self, call, &projection, (matches){selector->matches, selector->match_count, selector->total});
    tw_selector_destroy(selector);
}

static void capture_entity(query_state *self, tw_call *call) {
    tw_entity_info place = tw_entity_inspect(tw_call_world(call), self->entity);
    tw_chunk_match match = {.chunk = place.chunk, .count = 1};
    match.mask[place.row / 64] = UINT64_C(1) << place.row % 64;
    tw_projection projection;
    if (tw_projection_read(&projection, &call->problem, tw_call_world(call), tw_value_get(call->params, "select"),
                           NULL))
        capture(self, call, &projection, (matches){&match, place.chunk != 0, place.chunk != 0});
}

static void capture_rows(void *state, tw_call *call) {
    if (tw_value_get(call->params, "entity")) capture_entity(state, call);
    else capture_query(state, call);
}

static tw_stream_update update_rows(void *state, tw_call *call) {
    query_state *self = state;
    tw_value *upsert = tw_value_put_array(call->result, "upsert"), *remove = tw_value_put_array(call->result, "remove");
    tw_value_put_uint(call->result, "total", self->total);
    if (!self->records.size && !self->removals.size) return TW_STREAM_SAME;

    for (int i = 0; i < REMOVALS_IN_A_MESSAGE && self->removals_sent < self->removals.size; i++) {
        tw_value_push_uint(remove, ((const tw_entity *)(self->removals.data + self->removals_sent))->id);
        self->removals_sent += sizeof(tw_entity);
    }
    while (self->records_sent < self->records.size && tw_document_size(call->document) < MESSAGE_BYTES &&
           !tw_document_failed(call->document))
        self->records_sent += tw_record_write(self->records.data + self->records_sent, tw_value_push_map(upsert));
    if (self->records_sent < self->records.size || self->removals_sent < self->removals.size) return TW_STREAM_MORE;
    if (self->records.capacity > KEPT_BYTES) tw_bytes_free(&self->records);
    self->records.size = self->removals.size = self->records_sent = self->removals_sent = 0;
    return TW_STREAM_DONE;
}

static void capture_plot(void *state, tw_call *call) {
    query_state *self = state;
    tw_selector *selector =
        tw_selector_run(&call->problem, tw_call_world(call), tw_value_get(call->params, "query"), call->deadline);
    if (selector) tw_plot_capture(call, selector, &self->records);
    tw_selector_destroy(selector);
}

static tw_stream_update update_plot(void *state, tw_call *call) {
    query_state *self = state;
    uint64_t before = self->membership;
    self->membership = tw_plot_write(&self->records, call->result);
    return self->membership == before ? TW_STREAM_SAME : TW_STREAM_DONE;
}

/* Too many rows are refused at once, if there is time to count them. Otherwise the first update ends the stream. */
static void check_total(tw_call *call, tw_selector *selector) {
    uint32_t limit = tw_stage_entity_limit(tw_call_stage(call));
    selector->deadline = call->deadline;
    if (tw_world_inspect(selector->world).entities > limit && tw_selector_scan(selector, &(tw_problem){0}))
        tw_check_entity_limit(&call->problem, selector->total, limit);
}

static void start(void *state, tw_call *call) {
    query_state *self = state;
    tw_stage *stage = tw_call_stage(call);
    const tw_value *entity = tw_value_get(call->params, "entity"), *query = tw_value_get(call->params, "query");
    const tw_value *select = tw_value_get(call->params, "select"), *fields = tw_value_get(call->params, "fields");
    if ((entity && query) || (fields && (entity || select))) {
        tw_call_fail(call, TW_FAULT_INVALID, "give 'query' or 'entity' with 'select', or 'query' with 'fields'");
        return;
    }
    tw_selector *selector = entity ? NULL : tw_selector_create(&call->problem, tw_stage_world(stage), query);
    tw_projection projection;
    if (entity) tw_lookup_reference(&call->problem, tw_stage_world(stage), entity, &self->entity);
    if (selector && !fields) check_total(call, selector);
    if (!call->problem.fault && tw_plot_check(call, tw_stage_world(stage)))
        tw_projection_read(&projection, &call->problem, tw_stage_world(stage), select, selector);
    tw_selector_destroy(selector);
}

static void open_topic(tw_call *call, tw_outlet *outlet) {
    static const tw_stream_source rows = {sizeof(query_state), start, capture_rows, BUFFER_COUNT, update_rows};
    static const tw_stream_source plot = {sizeof(query_state), start, capture_plot, BUFFER_COUNT, update_plot};
    tw_stream_open(call, outlet, tw_value_get(call->params, "fields") ? &plot : &rows);
}

static const tw_topic topics[] = {
    {.name = "query",
     .summary =
         "What `query.run` gives, by `entity`; or with `fields`, a plot, each message of which replaces the last.",
     .params = TW_MEMBERS(
         {"query?", "Query", "By default every entity."},
         {"entity?", "EntityRef", "Just this one, by default with all its components, for as long as it exists."},
         {"select?", "string[]", "As for `query.run`."},
         {"fields?", "string[]", "Up to 8 numbers to plot, such as `Position.x`."},
         {"sample?", "uint", "The most entities in a plot; 2,000 by default.", 1, 100000}),
     .data = "Rows|Plot",
     .open = open_topic},
    {0},
};

static const tw_shape shapes[] = {
    {"Rows", "A message of the topic `query`.",
     TW_MEMBERS({"upsert", "Row[]", "Each with all its selected components."}, {"remove", "Entity[]"},
                {"total", "uint"})},
    {"Plot", "A message of the topic `query` with `fields`.",
     TW_MEMBERS({"total", "uint", "The entities that match."}, {"count", "uint", "Those in the sample."},
                {"entities", "binary", "f64"}, {"archetypes", "binary", "u32"},
                {"columns", "binary[]", "f32, one for each field; NaN where the entity lacks it."})},
    {0},
};

const tw_method_slice tw_query_topics = {.topics = topics, .shapes = shapes};
