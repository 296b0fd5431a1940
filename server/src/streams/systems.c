/* The topic `systems`. */
#include "methods/systems.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "loop/stream.h"
#include "streams/digest.h"
#include "streams/topics.h"
#include "values/lookup.h"

#define NEW_IN_A_MESSAGE 200

typedef struct systems_state {
    uint64_t *rows; /* The digest of each system's row, by its id. */
    size_t capacity;
    uint64_t order, stats;
    uint32_t count; /* Of the systems that the rows were made for. */
    uint32_t next;  /* The system at which an update in parts goes on. */
} systems_state;

static uint64_t digest_stats(const tw_system_info *info, uint64_t seed) {
    uint64_t stats[] = {info->last_version, info->time_ns,         info->entities,
                        info->chunks,       info->filtered_chunks, info->commands};
    return tw_digest(stats, sizeof stats, seed);
}

/* A query's shared filter can change at any update, and shows in its text. */
static uint64_t digest_layout(const tw_system_info *info) {
    uint64_t digest = tw_digest(info->skipped ? info->skipped : "", info->skipped ? strlen(info->skipped) + 1 : 0,
                                (uint64_t)info->access_count << 1 | info->enabled);
    for (uint32_t i = 0; i < info->query_count; i++) {
        const tw_query_desc *query = tw_query_inspect(info->queries[i]);
        for (uint32_t term = 0; term < query->term_count; term++)
            if (query->terms[term].value)
                digest = tw_digest(query->terms[term].value, query->terms[term].type->size, digest);
    }
    for (uint32_t i = 0; i < info->access_count; i++) digest += info->access[i].write;
    return digest | 1;
}

static uint16_t saturate(uint32_t number) { return number > UINT16_MAX ? UINT16_MAX : (uint16_t)number; }

static void pack_stats(tw_world *world, uint32_t count, tw_value *map) {
    float *times = tw_value_put_binary(map, "time_us", count * sizeof *times);
    uint32_t *entities = tw_value_put_binary(map, "entities", count * sizeof *entities);
    uint16_t *chunks = tw_value_put_binary(map, "chunks", count * sizeof *chunks);
    uint16_t *filtered = tw_value_put_binary(map, "chunks_filtered", count * sizeof *filtered);
    uint16_t *commands = tw_value_put_binary(map, "commands", count * sizeof *commands);
    for (uint32_t i = 0; times && entities && chunks && filtered && commands && i < count; i++) {
        tw_system_info info = tw_system_inspect(tw_system_at(world, i));
        times[i] = (float)tw_microseconds(info.time_ns);
        entities[i] = info.entities;
        chunks[i] = saturate(info.chunks);
        filtered[i] = saturate(info.filtered_chunks);
        commands[i] = saturate(info.commands);
    }
}

/* Returns whether there were more than fit a message. */
static bool introduce(systems_state *self, tw_world *world, bool packed, tw_value *upsert) {
    tw_known_groups groups = {0};
    for (uint32_t i = 0; i < self->count; i++) {
        tw_system *system = tw_system_at(world, i);
        tw_system_info info = tw_system_inspect(system);
        if (self->rows[info.id]) continue;
        if (tw_value_count(upsert) == NEW_IN_A_MESSAGE) return true;
        self->rows[info.id] = packed ? digest_layout(&info) : digest_stats(&info, digest_layout(&info));
        tw_system_describe(system, &groups, tw_value_push_map(upsert));
    }
    return false;
}

/* Returns whether the deadline came first. */
static bool refresh(systems_state *self, tw_call *call, bool packed, tw_value *upsert) {
    tw_known_groups groups = {0};
    while (self->next < self->count) {
        tw_system *system = tw_system_at(tw_call_world(call), self->next++);
        tw_system_info info = tw_system_inspect(system);
        uint64_t row = packed ? digest_layout(&info) : digest_stats(&info, digest_layout(&info));
        if (row == self->rows[info.id]) continue;
        self->rows[info.id] = row;
        tw_system_describe(system, &groups, tw_value_push_map(upsert));
        if (self->next < self->count && !tw_deadline_allows(&call->deadline, 0)) return true;
    }
    self->next = 0;
    return false;
}

static tw_stream_update update(void *state, tw_call *call) {
    systems_state *self = state;
    tw_world *world = tw_call_world(call);
    bool packed = tw_value_get_bool(call->params, "packed", false);
    tw_value *upsert = tw_value_put_array(call->result, "upsert");
    tw_value_put_array(call->result, "remove");
    uint32_t count = tw_system_count(world);
    if (!tw_system_at(world, 0)) return TW_STREAM_SAME; /* They cannot be ordered. */
    if (!TW_GROW(self->rows, self->capacity, (size_t)count + 1)) {
        tw_call_fail_memory(call);
        return TW_STREAM_SAME;
    }
    /* A new system can change why the others stand where they do. */
    if (count != self->count) memset(self->rows, 0, self->capacity * sizeof *self->rows);
    self->count = count;
    if (introduce(self, world, packed, upsert) || refresh(self, call, packed, upsert)) return TW_STREAM_MORE;

    uint64_t order = 0, stats = 0;
    for (uint32_t i = 0; i < count; i++) {
        tw_system_info info = tw_system_inspect(tw_system_at(world, i));
        order = tw_digest(&info.id, sizeof info.id, order);
        stats = digest_stats(&info, stats);
    }
    tw_value *ids = order != self->order ? tw_value_put_array(call->result, "order") : NULL;
    for (uint32_t i = 0; ids && i < count; i++) tw_value_push_uint(ids, tw_system_inspect(tw_system_at(world, i)).id);
    bool changed = ids || stats != self->stats || tw_value_count(upsert);
    if (changed && packed) pack_stats(world, count, tw_value_put_map(call->result, "stats"));
    self->order = order;
    self->stats = stats;
    return changed ? TW_STREAM_DONE : TW_STREAM_SAME;
}

static void stop(void *state) { free(((systems_state *)state)->rows); }

static size_t weigh(const void *state) { return ((const systems_state *)state)->capacity * sizeof(uint64_t); }

static void open_topic(tw_call *call, tw_outlet *outlet) {
    static const tw_stream_source source = {
        .state_size = sizeof(systems_state), .update = update, .stop = stop, .weigh = weigh};
    tw_stream_open(call, outlet, &source);
}

static const tw_topic topics[] = {
    {.name = "systems",
     .summary = "What `system.list` gives, by `id`.",
     .params = TW_MEMBERS({"packed?", "bool",
                           "Send times and counts as `stats`, 14 bytes a system, and a row only when the rest of it "
                           "changes. `last_version` is then as of that row."}),
     .data = "Systems",
     .open = open_topic},
    {0},
};

static const tw_shape shapes[] = {
    {"PackedStats", "Columns with an item for each system, in update order. A u16 stops at 65,535.",
     TW_MEMBERS({"time_us", "binary", "f32"}, {"entities", "binary", "u32"}, {"chunks", "binary", "u16"},
                {"chunks_filtered", "binary", "u16"}, {"commands", "binary", "u16"})},
    {"Systems", "A message of the topic `systems`.",
     TW_MEMBERS({"upsert", "System[]"}, {"remove", "uint[]"},
                {"order?", "uint[]", "Every id in update order, when that changes."}, {"stats?", "PackedStats"})},
    {0},
};

const tw_method_slice tw_system_topics = {.topics = topics, .shapes = shapes};
