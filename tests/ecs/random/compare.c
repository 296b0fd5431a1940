/* Reads a world through its entities and its queries, and expects what the model has. */
#include "compare.h"

#include "support/check.h"

#include <stdlib.h>
#include <string.h>
#include <tickwire/inspect.h>

static void compare_item(int type, const void *bytes, item expected) {
    item actual = decode_item(type, bytes);
    EQUAL(actual.number, expected.number);
    EQUAL(actual.target.id, expected.target.id);
}

static void compare_component(tw_world *world, const model_entity *entity, int type) {
    EQUAL(tw_entity_is_enabled(world, entity->id, palette[type]), !(entity->off >> type & 1));
    if (is_kind(type, TW_KIND_TAG) || is_kind(type, TW_KIND_CHUNK)) return;
    const part *expected = &entity->parts[type];
    const void *value = tw_entity_get(world, entity->id, palette[type]);
    if (!is_kind(type, TW_KIND_BUFFER)) {
        compare_item(type, value, expected->items[0]);
        return;
    }
    const tw_buffer *buffer = value;
    EQUAL(buffer->count, expected->count);
    for (uint32_t i = 0; i < buffer->count; i++) {
        compare_item(type, (const char *)tw_buffer_items(buffer) + i * palette[type]->size, expected->items[i]);
    }
}

void compare_entities(model *reference, tw_world *world) {
    EQUAL(tw_world_inspect(world).entities, reference->count);
    for (const model_entity *entity = reference->entities; entity < reference->entities + reference->end; entity++) {
        if (!entity->id.id) continue;
        CHECK(tw_entity_exists(world, entity->id));
        tw_archetype_info archetype = tw_archetype_inspect(world, tw_entity_inspect(world, entity->id).archetype);
        EQUAL(archetype.remnant, entity->remnant);
        EQUAL(archetype.type_count, __builtin_popcount(entity->types));
        const char *name = tw_entity_name(world, entity->id);
        EQUAL(name ? strtol(name + strlen("Name"), NULL, 10) : 0, entity->name);
        if (name) EQUAL(tw_entity_find(world, name).id, entity->id.id);
        for (int type = 0; type < TYPE_COUNT; type++) {
            if (!has(entity, type)) continue;
            CHECK(tw_entity_has(world, entity->id, palette[type]));
            compare_component(world, entity, type);
        }
    }
}

typedef struct harvest {
    tw_entity entities[MAX_MODEL_ENTITIES];
    uint32_t count;
    bool yielded[MAX_MODEL_ENTITIES];
} harvest;

static void expect_listed_rows(tw_chunk *chunk) {
    harvest *found = chunk->context;
    uint32_t before = found->count;
    chunk->unchanged = true;
    TW_EACH(chunk, row) {
        EQUAL(chunk->entities[row].id, found->entities[found->count++].id);
        CHECK(!found->yielded[(uint32_t)chunk->entities[row].id]);
        found->yielded[(uint32_t)chunk->entities[row].id] = true;
    }
    CHECK(found->count > before);
}

static void reap(tw_query *query, harvest *found) {
    uint32_t count = tw_query_entities(query, found->entities, MAX_MODEL_ENTITIES);
    found->count = 0;
    memset(found->yielded, 0, sizeof found->yielded);
    EQUAL(tw_query_each(query, expect_listed_rows, found), TW_OK);
    EQUAL(found->count, count);
    EQUAL(tw_query_count(query), count);
    EQUAL(tw_query_is_empty(query), count == 0);
}

void compare_query(model *reference, tw_world *world, const selection *source) {
    tw_query *query = create_query(world, source);
    CHECK(query);
    harvest found;
    reap(query, &found);
    selection unfiltered = *source;
    unfiltered.options |= TW_IGNORE_ENABLED;
    for (uint32_t i = 0; i < unfiltered.count; i++) unfiltered.clauses[i].filtered = false;
    uint32_t unfiltered_count = 0;
    for (uint32_t i = 0; i < reference->end; i++) {
        const model_entity *entity = &reference->entities[i];
        EQUAL(found.yielded[i], model_matches(entity, source));
        if ((i + reference->time) % 16 == 0) {
            EQUAL(tw_query_explain(query, entity->id).exclusion == TW_INCLUDED, found.yielded[i]);
        }
        unfiltered_count += model_matches(entity, &unfiltered);
    }
    EQUAL(tw_query_count_unfiltered(query), unfiltered_count);
    tw_query_destroy(query);
}

void compare_changes(model *reference, tw_world *world, uint32_t time, uint64_t version) {
    for (int type = 0; type < TYPE_COUNT; type++) {
        if (is_kind(type, TW_KIND_CHUNK)) continue;
        selection changed = {{{type, TW_PRESENT, TW_CHANGED}}, 1, TW_INCLUDE_PREFABS | TW_INCLUDE_DISABLED};
        tw_query *query = create_query(world, &changed);
        tw_query_set_since(query, version);
        harvest found;
        reap(query, &found);
        tw_query_destroy(query);
        for (uint32_t i = 0; i < reference->end; i++) {
            const model_entity *entity = &reference->entities[i];
            bool due = entity->id.id && has(entity, type) && entity->changed_at[type] > time;
            if (due && !found.yielded[i]) FAIL("a change of %s on entity %u was missed", palette[type]->name, i);
            if (!due && found.yielded[i] && has_flag(type, TW_TRACK_ROWS)) {
                FAIL("a change of %s on entity %u was invented", palette[type]->name, i);
            }
        }
    }
}
