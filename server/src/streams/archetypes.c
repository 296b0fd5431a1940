/* The topic `archetypes`. Within an epoch archetypes are only added, and only their counts change. */
#include <stdlib.h>

#include "base/array.h"
#include "loop/stream.h"
#include "methods/storage.h"
#include "streams/topics.h"
#include "values/lookup.h"

#define NEW_IN_A_MESSAGE 200

typedef struct counts {
    uint32_t id, entities, chunks;
} counts;

typedef struct archetypes_state {
    counts *sent;
    size_t capacity;
    uint32_t known;
    uint32_t next; /* The archetype at which an update in parts goes on. */
} archetypes_state;

static counts count_archetype(const tw_world *world, uint32_t id) {
    tw_archetype_info info = tw_archetype_inspect(world, id);
    return (counts){id, info.entities, info.chunks};
}

static tw_stream_update update(void *state, tw_call *call) {
    archetypes_state *self = state;
    tw_world *world = tw_call_world(call);
    uint32_t total = tw_archetype_count(world), known = self->known;
    tw_value *upsert = tw_value_put_array(call->result, "upsert");
    tw_value_put_array(call->result, "remove");
    if (!TW_GROW(self->sent, self->capacity, (size_t)total + 1)) {
        tw_call_fail_memory(call);
        return TW_STREAM_SAME;
    }
    for (; self->known < total; self->known++) {
        if (self->known == known + NEW_IN_A_MESSAGE) return TW_STREAM_MORE;
        self->sent[self->known] = count_archetype(world, self->known);
        tw_archetype_describe(world, self->known, tw_value_push_map(upsert));
    }

    bool compact = tw_value_get_bool(call->params, "compact", false), changed = known < total;
    tw_bytes packed = {0};
    while (self->next < known) {
        uint32_t id = self->next++;
        counts now = count_archetype(world, id);
        if (now.entities == self->sent[id].entities && now.chunks == self->sent[id].chunks) continue;
        self->sent[id] = now;
        changed = true;
        if (compact) tw_bytes_append(&packed, &now, sizeof now);
        else tw_archetype_describe(world, id, tw_value_push_map(upsert));
        if (!tw_deadline_allows(&call->deadline, 0)) break;
    }
    if (packed.size) tw_value_put(call->result, "counts", tw_value_binary(call->document, packed.data, packed.size));
    if (packed.failed) tw_call_fail_memory(call);
    tw_bytes_free(&packed);
    if (self->next < known) return TW_STREAM_MORE;
    self->next = 0;
    return changed ? TW_STREAM_DONE : TW_STREAM_SAME;
}

static void stop(void *state) { free(((archetypes_state *)state)->sent); }

static size_t weigh(const void *state) { return ((const archetypes_state *)state)->capacity * sizeof(counts); }

static void open_topic(tw_call *call, tw_outlet *outlet) {
    static const tw_stream_source source = {
        .state_size = sizeof(archetypes_state), .update = update, .stop = stop, .weigh = weigh};
    tw_stream_open(call, outlet, &source);
}

static const tw_topic topics[] = {
    {.name = "archetypes",
     .summary = "What `archetype.list` gives, by `id`.",
     .params = TW_MEMBERS({"compact?", "bool", "Send later changes as `counts`, from which the byte figures follow."}),
     .data = "Archetypes",
     .open = open_topic},
    {0},
};

static const tw_shape shapes[] = {
    {"Archetypes", "A message of the topic `archetypes`.",
     TW_MEMBERS({"upsert", "Archetype[]"}, {"remove", "uint[]"},
                {"counts?", "binary", "Three u32 for each archetype that changed: id, entities, chunks."})},
    {0},
};

const tw_method_slice tw_archetype_topics = {.topics = topics, .shapes = shapes};
