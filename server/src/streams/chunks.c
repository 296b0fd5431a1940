/* The topic `chunks`: for each archetype a strip of cells, each of which stands for one chunk or several. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "loop/stream.h"
#include "loop/tick_starts.h"
#include "methods/storage.h"
#include "streams/digest.h"
#include "streams/topics.h"
#include "values/lookup.h"

#define NEW_IN_A_MESSAGE 100
#define MAX_ARCHETYPES 1000 /* That a stream may name. */

/* What the client has of one archetype: digests of the two halves of its strip. */
typedef struct sent_strip {
    uint64_t layout, stamps;
    uint64_t version; /* The world's, when they were made. */
} sent_strip;

typedef struct chunks_state {
    sent_strip *sent; /* By the archetype's id. */
    size_t capacity;
    uint64_t version, tick;
    size_t next;      /* The archetype at which an update in parts goes on. */
    uint8_t *scratch; /* For one strip. */
    size_t scratch_size;
} chunks_state;

/* The columns lie in one stretch of memory, in this order. */
typedef struct strip {
    uint32_t archetype, first, span, cells;
    tw_archetype_info info;
    double *order_versions;
    uint32_t *ids, *counts;
    double *versions;
    uint32_t *authors;
    uint8_t *passes;
} strip;

typedef struct message {
    chunks_state *state;
    tw_call *call;
    tw_value *upsert, *authors;
    const tw_chunk_marks *entered; /* NULL without `system`. */
} message;

/* The top two bits of a packed author choose its kind here. A system has its own id, whether it wrote itself or by a
 * command, and the host is the system 0. */
static const tw_author_kind packed_kinds[] = {TW_AUTHOR_SYSTEM, TW_AUTHOR_SERVICE, TW_AUTHOR_CLIENT, TW_AUTHOR_PLAYER};
enum { ID_BITS = 30 };

static uint32_t pack_author(tw_author author) {
    if (author.kind == TW_AUTHOR_HOST) return 0;
    uint32_t top = sizeof packed_kinds / sizeof *packed_kinds - 1;
    while (top && packed_kinds[top] != author.kind) top--;
    return top << ID_BITS | author.id;
}

static void name_author(const message *out, uint32_t packed) {
    char key[16];
    snprintf(key, sizeof key, "%u", packed);
    if (tw_value_get(out->authors, key)) return;
    tw_author author = {packed_kinds[packed >> ID_BITS], packed & ((1u << ID_BITS) - 1)};
    tw_value_put(out->authors, key, tw_stage_name_author(tw_call_stage(out->call), out->call->document, author));
}

static uint32_t at_most(uint64_t number, uint32_t limit) { return number < limit ? (uint32_t)number : limit; }

static bool lay_out(const message *out, uint32_t archetype, strip *row) {
    const tw_value *params = out->call->params;
    row->archetype = archetype;
    row->info = tw_archetype_inspect(tw_call_world(out->call), archetype);
    row->first = at_most(tw_value_get_uint(params, "first", 0), row->info.chunks);
    row->span = at_most(tw_value_get_uint(params, "count", UINT64_MAX), row->info.chunks - row->first);
    row->cells = at_most(tw_value_get_uint(params, "width", UINT64_MAX), row->span);

    chunks_state *self = out->state;
    size_t stamps = (size_t)row->cells * row->info.type_count,
           size =
               row->cells * (sizeof(double) + 2 * sizeof(uint32_t) + 1) + stamps * (sizeof(double) + sizeof(uint32_t));
    if (!TW_GROW(self->scratch, self->scratch_size, (size_t)size + 1)) return tw_call_fail_memory(out->call);
    row->order_versions = memset(self->scratch, 0, size);
    row->ids = (uint32_t *)(row->order_versions + row->cells);
    row->counts = row->ids + row->cells;
    row->versions = (double *)(row->counts + row->cells);
    row->authors = (uint32_t *)(row->versions + stamps);
    row->passes = (uint8_t *)(row->authors + stamps);
    return true;
}

static void add_chunk(const message *out, strip *row, uint32_t cell, uint32_t id) {
    tw_world *world = tw_call_world(out->call);
    tw_chunk_info chunk = tw_chunk_inspect(world, id);
    if (!row->ids[cell]) row->ids[cell] = id;
    row->counts[cell] += chunk.count;
    if ((double)chunk.order.version > row->order_versions[cell])
        row->order_versions[cell] = (double)chunk.order.version;
    if (out->entered) row->passes[cell] |= tw_chunk_is_marked(out->entered, id);
    for (uint32_t i = 0; i < row->info.type_count; i++) {
        tw_stamp stamp = tw_column_inspect(world, id, row->info.types[i]).change;
        size_t at = (size_t)i * row->cells + cell;
        if ((double)stamp.version < row->versions[at]) continue;
        row->versions[at] = (double)stamp.version;
        row->authors[at] = pack_author(stamp.author);
    }
}

static void fill(const message *out, strip *row) {
    tw_world *world = tw_call_world(out->call);
    uint32_t id = 0;
    for (uint32_t i = 0; i < row->first; i++) id = tw_archetype_next_chunk(world, row->archetype, id);
    for (uint64_t cell = 0, index = 0; cell < row->cells; cell++)
        for (; index < (cell + 1) * row->span / row->cells; index++)
            add_chunk(out, row, (uint32_t)cell, id = tw_archetype_next_chunk(world, row->archetype, id));
}

static void put_column(tw_value *map, const char *key, const void *items, size_t size) {
    tw_value_put(map, key, tw_value_binary(tw_value_document(map), items, size));
}

static void write_stamps(const message *out, const strip *row, bool compact, tw_value *map) {
    size_t count = (size_t)row->cells * row->info.type_count;
    tw_bytes runs = {0};
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1;
             end < count && row->versions[end] == row->versions[start] && row->authors[end] == row->authors[start];)
            end++;
        double run[] = {(double)(end - start), row->versions[start], row->authors[start]};
        if (compact) tw_bytes_append(&runs, run, sizeof run);
        if (!start || row->authors[start] != row->authors[start - 1]) name_author(out, row->authors[start]);
    }
    if (compact && runs.size && !runs.failed && runs.size < count * (sizeof *row->versions + sizeof *row->authors)) {
        put_column(map, "runs", runs.data, runs.size);
    } else {
        put_column(map, "versions", row->versions, count * sizeof *row->versions);
        put_column(map, "authors", row->authors, count * sizeof *row->authors);
    }
    tw_bytes_free(&runs);
}

static void write_strip(const message *out, const strip *row, bool same_layout) {
    bool compact = tw_value_get_bool(out->call->params, "compact", false);
    tw_value *map = tw_value_push_map(out->upsert);
    tw_value_put_uint(map, "archetype", row->archetype);
    tw_value *names = tw_value_put_array(map, "components");
    for (uint32_t i = 0; i < row->info.type_count; i++) tw_value_push_string(names, row->info.types[i]->name);
    tw_value_put_uint(map, "chunks", row->info.chunks);
    tw_value_put_uint(map, "first", row->first);
    tw_value_put_uint(map, "span", row->span);
    tw_value_put_uint(map, "cells", row->cells);
    if (!compact || !same_layout) {
        put_column(map, "ids", row->ids, row->cells * sizeof *row->ids);
        put_column(map, "counts", row->counts, row->cells * sizeof *row->counts);
        put_column(map, "order_versions", row->order_versions, row->cells * sizeof *row->order_versions);
    }
    write_stamps(out, row, compact, map);
    if (out->entered) put_column(map, "passes", row->passes, row->cells);
}

static void update_strip(const message *out, uint32_t archetype) {
    tw_world *world = tw_call_world(out->call);
    sent_strip *sent = &out->state->sent[archetype];
    if (sent->layout && !out->entered && tw_archetype_version(world, archetype) <= sent->version &&
        tw_archetype_inspect(world, archetype).order_version <= sent->version)
        return;
    strip row;
    if (!lay_out(out, archetype, &row)) return;
    fill(out, &row);
    const uint8_t *start = (const uint8_t *)row.order_versions, *middle = (const uint8_t *)row.versions;
    sent_strip now = {.layout = tw_digest(start, (size_t)(middle - start), row.info.chunks),
                      .stamps = tw_digest(middle, (size_t)(row.passes + row.cells - middle), 0),
                      .version = tw_world_inspect(world).version};
    if (now.layout != sent->layout || now.stamps != sent->stamps) write_strip(out, &row, now.layout == sent->layout);
    *sent = now;
}

/* The archetypes that the stream is of: how many, and each one's id. */
static size_t count_archetypes(const tw_call *call) {
    if (tw_value_get(call->params, "archetype")) return 1;
    const tw_value *list = tw_value_get(call->params, "archetypes");
    return list ? tw_value_count(list) : tw_archetype_count(tw_call_world(call));
}

static uint64_t archetype_at(const tw_call *call, size_t index) {
    uint64_t id = index;
    tw_value_to_uint(tw_value_at(tw_value_get(call->params, "archetypes"), index), &id);
    return tw_value_get_uint(call->params, "archetype", id);
}

static tw_stream_update update_strips(const message *out) {
    chunks_state *self = out->state;
    size_t count = count_archetypes(out->call), introduced = 0;
    uint32_t existing = tw_archetype_count(tw_call_world(out->call));
    for (size_t i = 0; i < count; i++) {
        uint64_t id = archetype_at(out->call, i);
        if (id >= existing || self->sent[id].layout) continue;
        if (introduced++ == NEW_IN_A_MESSAGE) return TW_STREAM_MORE;
        update_strip(out, (uint32_t)id);
    }
    while (self->next < count) {
        uint64_t id = archetype_at(out->call, self->next++);
        if (id < existing) update_strip(out, (uint32_t)id);
        if (self->next < count && !tw_deadline_allows(&out->call->deadline, 0)) return TW_STREAM_MORE;
    }
    self->next = 0;
    return tw_value_count(out->upsert) ? TW_STREAM_DONE : TW_STREAM_SAME;
}

static void describe_ages(const tw_stage *stage, tw_value *list) {
    static const uint32_t steps[] = {1, 10, 60, 600, TW_TICK_STARTS_KEPT};
    for (uint32_t i = 0, last = 0; i < sizeof steps / sizeof *steps; i++) {
        uint32_t ticks = steps[i];
        uint64_t version = tw_stage_version_before(stage, &ticks);
        if (ticks == last) return;
        last = ticks;
        tw_value *age = tw_value_push_map(list);
        tw_value_put_uint(age, "ticks", ticks);
        tw_value_put_uint(age, "version", version);
    }
}

static tw_stream_update update(void *state, tw_call *call) {
    chunks_state *self = state;
    tw_stage *stage = tw_call_stage(call);
    const char *system = tw_value_get_text(call->params, "system", NULL);
    tw_value_put_uint(call->result, "version", tw_world_inspect(tw_stage_world(stage)).version);
    tw_value_put_uint(call->result, "tick_versions", tw_stage_inspect(stage).tick_versions);
    describe_ages(stage, tw_value_put_array(call->result, "ages"));
    tw_value_put_array(call->result, "remove");
    tw_chunk_marks entered = {0};
    message out = {self, call, tw_value_put_array(call->result, "upsert"), NULL, system ? &entered : NULL};
    out.authors = tw_value_put_map(call->result, "authors");

    uint32_t existing = tw_archetype_count(tw_stage_world(stage));
    if (!TW_GROW(self->sent, self->capacity, (size_t)existing + 1)) tw_call_fail_memory(call);
    if (system) tw_chunk_marks_add_system(&entered, call, tw_stage_world(stage), system);
    tw_stream_update outcome = call->problem.fault ? TW_STREAM_SAME : update_strips(&out);
    free(entered.has);
    /* Ages follow from the world's version and tick, so those are news even when no strip is. */
    tw_world_info info = tw_world_inspect(tw_stage_world(stage));
    bool aged = self->version != info.version || self->tick != info.tick;
    self->version = info.version;
    self->tick = info.tick;
    return outcome == TW_STREAM_SAME && aged ? TW_STREAM_DONE : outcome;
}

static void stop(void *state) {
    chunks_state *self = state;
    free(self->sent);
    free(self->scratch);
}

static size_t weigh(const void *state) {
    const chunks_state *self = state;
    return self->capacity * sizeof *self->sent + self->scratch_size;
}

/* An archetype is checked only here: one that a new epoch lacks is left out until it is there again. */
static void open_topic(tw_call *call, tw_outlet *outlet) {
    static const tw_stream_source source = {
        .state_size = sizeof(chunks_state), .update = update, .stop = stop, .weigh = weigh};
    const tw_value *list = tw_value_get(call->params, "archetypes");
    const char *system = tw_value_get_text(call->params, "system", NULL);
    if (list && tw_value_get(call->params, "archetype"))
        tw_call_fail(call, TW_FAULT_INVALID, "give 'archetype' or 'archetypes', not both");
    if (tw_value_count(list) > MAX_ARCHETYPES)
        tw_call_fail(call, TW_FAULT_LIMIT, "'archetypes' may name %d; leave it out for all", MAX_ARCHETYPES);
    for (size_t i = 0; i < count_archetypes(call) && !call->problem.fault; i++)
        tw_archetype_check(call, tw_call_world(call), archetype_at(call, i));
    if (system) tw_lookup_system(&call->problem, tw_call_world(call), system);
    if (!call->problem.fault) tw_stream_open(call, outlet, &source);
}

static const tw_topic topics[] = {
    {.name = "chunks",
     .summary = "What `chunk.list` gives of counts and versions, as a strip for each archetype, by `archetype`.",
     .params = TW_MEMBERS(
         {"archetype?", "uint", "Only this one."}, {"archetypes?", "uint[]", "Only these."},
         {"first?", "uint", "The index of the first chunk to cover."}, {"count?", "uint", "The most chunks to cover."},
         {"width?", "uint", "The most cells in a strip; by default a cell is one chunk.", 1, UINT32_MAX},
         {"system?", "string", "Also say where this system would enter."},
         {"compact?", "bool", "Leave out what the client has, and send `runs` where they are shorter."}),
     .data = "Chunks",
     .open = open_topic},
    {0},
};

static const tw_shape shapes[] = {
    {"Strip",
     "An archetype's chunks. Cell i starts at the chunk `first + floor(i * span / cells)`; it has its chunks' total "
     "count "
     "and their newest versions.",
     TW_MEMBERS({"archetype", "uint"}, {"components", "string[]"}, {"chunks", "uint", "All that the archetype has."},
                {"first", "uint"}, {"span", "uint", "The chunks covered."}, {"cells", "uint"},
                {"ids?", "binary",
                 "u32: each cell's first chunk. With `compact`, this and the next two come only when one has changed."},
                {"counts?", "binary", "u32"}, {"order_versions?", "binary", "f64"},
                {"versions?", "binary", "f64, at `component * cells + cell`."},
                {"authors?", "binary", "u32, likewise: keys of the message's `authors`."},
                {"runs?", "binary",
                 "With `compact`, in place of those two: three f64 for each run, its length, version and author."},
                {"passes?", "binary", "u8: 1 where `system` would enter a chunk of the cell."})},
    {"Age", "A stamp above `version` was made within the last `ticks` ticks, or since.",
     TW_MEMBERS({"ticks", "uint"}, {"version", "Version"})},
    {"Chunks", "A message of the topic `chunks`.",
     TW_MEMBERS(
         {"version", "Version", "The world's."}, {"tick_versions", "uint", "The versions that the last tick took."},
         {"ages", "Age[]", "For 1, 10, 60, 600 and 3,600 ticks, as far back as this world has run."},
         {"upsert", "Strip[]"}, {"remove", "uint[]"}, {"authors", "Author{}", "The names of this message's authors."})},
    {0},
};

const tw_method_slice tw_chunk_topics = {.topics = topics, .shapes = shapes};
