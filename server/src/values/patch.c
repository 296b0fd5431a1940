/* Decodes the components of a request or a scene, and writes them to entities. */
#include "values/patch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/inspect.h>
#include <tickwire/migration.h>
#include <tickwire/world.h>

#include "values/lookup.h"
#include "values/read.h"

/* Of all the buffers in one map. A short message can name many large elements. */
#define MAX_BUFFER_BYTES ((size_t)64 << 20)

/* The elements up to the last one that a list or a map gives. */
static bool count_elements(tw_decoding *state, const tw_value *value, bool whole, size_t *count) {
    *count = whole ? tw_value_count(value) : 0;
    for (size_t i = 0, index; !whole && i < tw_value_count(value); i++) {
        if (!tw_decode_index(state, tw_value_key_at(value, i), UINT32_MAX, &index)) return false;
        if (index >= *count) *count = index + 1;
    }
    return true;
}

/* The target's value of the type, or for a buffer that element; NULL if it has none. */
static const uint8_t *find_held(const tw_decoder *decoder, const tw_type *type, size_t index) {
    if (!decoder->target.id) return NULL;
    tw_component_data data = tw_component_data_of_entity((tw_world *)decoder->world, decoder->target, type);
    return index < data.count ? data.bytes + index * type->size : NULL;
}

static bool decode_buffer(tw_decoding *state, tw_patch *patch, const tw_value *value) {
    bool whole = tw_value_kind_of(value) == TW_VALUE_ARRAY;
    if (!whole && !(state->decoder->some_elements && tw_value_kind_of(value) == TW_VALUE_MAP && tw_value_count(value)))
        return tw_decode_refuse(state, "an array of elements", value);
    size_t count;
    if (!count_elements(state, value, whole, &count)) return false;
    size_t size = count * patch->type->size;
    state->buffer_bytes += size;
    if (state->buffer_bytes > MAX_BUFFER_BYTES)
        return tw_problem_fail(state->decoder->problem, TW_FAULT_LIMIT, "one write may hold %zu MiB of buffers",
                               MAX_BUFFER_BYTES >> 20);
    patch->count = (uint32_t)count;
    if (!(patch->bytes = calloc(size * (whole ? 1 : 2) + 1, 1))) return tw_problem_fail_memory(state->decoder->problem);
    patch->given = whole ? NULL : patch->bytes + size;
    tw_field_place element = tw_place_of_type(patch->type);
    for (size_t i = 0; i < tw_value_count(value); i++) {
        size_t index = whole ? i : strtoul(tw_value_key_at(value, i), NULL, 10);
        state->bytes = patch->bytes + index * patch->type->size;
        tw_migration_defaults(patch->type, state->bytes);
        state->held = find_held(state->decoder, patch->type, index);
        state->given = whole ? NULL : patch->given + index * patch->type->size;
        if (!tw_decode_inner(state, NULL, index, &element, tw_value_at(value, i))) return false;
    }
    return true;
}

static bool leaf_is_missing(void *given, const tw_field_place *leaf) {
    return leaf->bit_count ? !tw_leaf_unsigned(leaf, given) : !((const uint8_t *)given)[leaf->offset];
}

static bool decode_component(tw_decoding *state, tw_patch *patch, const tw_value *value) {
    if (patch->type->kind == TW_KIND_BUFFER) return decode_buffer(state, patch, value);
    if (!(patch->bytes = calloc((size_t)patch->type->size * 2 + 1, 1)))
        return tw_problem_fail_memory(state->decoder->problem);
    tw_migration_defaults(patch->type, patch->bytes);
    state->held = find_held(state->decoder, patch->type, 0);
    state->bytes = patch->bytes;
    state->given = patch->bytes + patch->type->size;
    tw_field_place whole = tw_place_of_type(patch->type);
    if (!tw_decode_place(state, &whole, value)) return false;
    if (tw_place_find_leaf(&whole, leaf_is_missing, state->given)) patch->given = state->given;
    return true;
}

bool tw_patches_decode(tw_patches *patches, const tw_decoder *decoder, const tw_value *components) {
    patches->count = 0;
    if (tw_value_count(components) > TW_MAX_COMPONENTS)
        return tw_problem_fail(decoder->problem, TW_FAULT_LIMIT, "an entity may have %d components", TW_MAX_COMPONENTS);
    tw_decoding state = {.decoder = decoder};
    for (size_t i = 0; i < tw_value_count(components); i++) {
        const char *name = tw_value_key_at(components, i);
        bool is_new =
            decoder->new_types && !tw_type_find(decoder->world, name) && tw_type_find(decoder->new_types, name);
        const tw_type *type = tw_lookup_component(decoder->problem, is_new ? decoder->new_types : decoder->world, name);
        snprintf(state.path, sizeof state.path, "%s", name);
        if (!type) return tw_problem_locate(decoder->problem, "", state.path);
        for (uint32_t earlier = 0; earlier < patches->count; earlier++)
            if (patches->items[earlier].type == type)
                return tw_problem_fail(decoder->problem, TW_FAULT_INVALID, "%s is also given by a former name",
                                       type->name);
        tw_patch *patch = &patches->items[patches->count++];
        *patch = (tw_patch){.type = type, .count = 1};
        if (!decode_component(&state, patch, tw_value_at(components, i))) {
            char prefix[sizeof state.path + 2];
            snprintf(prefix, sizeof prefix, "%s: ", state.path);
            return tw_problem_locate(decoder->problem, prefix, state.path);
        }
    }
    return true;
}

bool tw_patches_add_defaults(tw_patches *patches, tw_problem *problem, const tw_type *type) {
    if (patches->count == TW_MAX_COMPONENTS)
        return tw_problem_fail(problem, TW_FAULT_LIMIT, "an entity may have %d components", TW_MAX_COMPONENTS);
    uint8_t *bytes = calloc((size_t)type->size * 2 + 1, 1);
    if (!bytes) return tw_problem_fail_memory(problem);
    tw_migration_defaults(type, bytes);
    bool has_value = type->kind != TW_KIND_BUFFER && type->kind != TW_KIND_TAG;
    patches->items[patches->count++] = (tw_patch){type, bytes, has_value ? bytes + type->size : NULL, has_value};
    return true;
}

void tw_patches_free(tw_patches *patches) {
    while (patches->count) free(patches->items[--patches->count].bytes);
}

static tw_component component_of(const tw_patch *patch) {
    return (tw_component){.type = patch->type,
                          .value = patch->type->kind == TW_KIND_TAG ? NULL : patch->bytes,
                          .count = patch->type->kind == TW_KIND_BUFFER ? patch->count : 0};
}

static uint64_t weigh_values(const tw_type *type, uint32_t count) {
    if (type->kind == TW_KIND_SHARED || type->kind == TW_KIND_CHUNK) return 0;
    if (type->kind != TW_KIND_BUFFER) return type->size;
    uint64_t elements = (uint64_t)type->inline_capacity + (count > type->inline_capacity ? count : 0);
    return sizeof(tw_buffer) + elements * type->size;
}

uint64_t tw_patches_weigh(const tw_patches *patches, tw_world *world, tw_entity prefab) {
    uint64_t bytes = 2 * sizeof(tw_entity); /* Its id, and its record. */
    for (uint32_t i = 0; i < patches->count; i++)
        bytes += weigh_values(patches->items[i].type, patches->items[i].count);
    if (!tw_entity_exists(world, prefab)) return bytes;
    tw_archetype_info archetype = tw_archetype_inspect(world, tw_entity_inspect(world, prefab).archetype);
    for (uint32_t i = 0; i < archetype.type_count; i++)
        bytes += weigh_values(archetype.types[i], tw_component_data_of_entity(world, prefab, archetype.types[i]).count);
    return bytes;
}

bool tw_patches_create(const tw_patches *patches, tw_problem *problem, tw_world *world, uint32_t count,
                       tw_entity *entities) {
    tw_component components[TW_MAX_COMPONENTS];
    for (uint32_t i = 0; i < patches->count; i++) components[i] = component_of(&patches->items[i]);
    return tw_entities_create(world, components, patches->count, count, entities) == TW_OK ||
           tw_problem_fail_world(problem, world);
}

static bool any_has(const tw_world *world, const tw_entity *entities, uint32_t count, const tw_type *type) {
    for (uint32_t i = 0; i < count; i++)
        if (tw_entity_has(world, entities[i], type)) return true;
    return false;
}

static bool has_elements(const tw_patch *patch, tw_problem *problem, tw_world *world, const tw_entity *entities,
                         uint32_t count) {
    for (uint32_t i = 0; patch->type->kind == TW_KIND_BUFFER && i < count; i++) {
        if (tw_component_data_of_entity(world, entities[i], patch->type).count >= patch->count) continue;
        return tw_problem_fail(problem, TW_FAULT_NOT_FOUND, "%s has no %s[%u]",
                               tw_entity_label(entities[i], tw_entity_name(world, entities[i])).text, patch->type->name,
                               patch->count - 1);
    }
    return true;
}

static void overlay(const tw_patch *patch, const uint8_t *old, uint8_t *merged) {
    for (size_t i = 0; i < (size_t)patch->count * patch->type->size; i++)
        merged[i] = (patch->bytes[i] & patch->given[i]) | (old[i] & ~patch->given[i]);
}

static bool merge_elements(const tw_patch *patch, tw_world *world, tw_entity entity) {
    tw_buffer *buffer = tw_entity_modify(world, entity, patch->type);
    if (!buffer) return false;
    overlay(patch, tw_buffer_items(buffer), tw_buffer_items(buffer));
    return true;
}

/* `merged` has room for one value. */
static bool merge(const tw_patch *patch, tw_world *world, tw_entity entity, uint8_t *merged) {
    if (patch->type->kind == TW_KIND_BUFFER) return merge_elements(patch, world, entity);
    const uint8_t *old = tw_entity_get(world, entity, patch->type);
    if (!old) return false;
    overlay(patch, old, merged);
    return tw_entity_set(world, entity, patch->type, merged) == TW_OK;
}

/* Gives the shared value to each chunk that has the type, and all of whose entities are listed. */
static bool relabel_chunks(const tw_patch *patch, tw_world *world, const tw_entity *entities, uint32_t count,
                           uint8_t *merged) {
    for (uint32_t i = 0; i < count; i++) {
        tw_entity_info first = tw_entity_inspect(world, entities[i]);
        const uint8_t *old = first.row == 0 ? tw_entity_try_get(world, entities[i], patch->type) : NULL;
        if (!old) continue;
        uint32_t last = i + tw_chunk_inspect(world, first.chunk).count - 1;
        if (last >= count || tw_entity_inspect(world, entities[last]).chunk != first.chunk) continue;
        if (patch->given) overlay(patch, old, merged);
        if (tw_chunk_set(world, first.chunk, patch->type, patch->given ? merged : patch->bytes)) return false;
        i = last;
    }
    return true;
}

static bool apply(const tw_patches *patches, tw_problem *problem, tw_world *world, const tw_entity *entities,
                  uint32_t count, bool by_chunk) {
    if (!count || !patches->count) return true;
    tw_component components[TW_MAX_COMPONENTS];
    size_t largest = 0;
    for (uint32_t i = 0; i < patches->count; i++) {
        const tw_patch *patch = &patches->items[i];
        components[i] = component_of(patch);
        if (patch->given && !has_elements(patch, problem, world, entities, count)) return false;
        if (!patch->given || !any_has(world, entities, count, patch->type)) continue;
        components[i] = (tw_component){.type = patch->type};
        if (patch->type->size > largest) largest = patch->type->size;
    }
    uint8_t *merged = malloc(largest + 1);
    if (!merged) return tw_problem_fail_memory(problem);

    bool good = true;
    for (uint32_t i = 0; by_chunk && good && i < patches->count; i++)
        if (patches->items[i].type->kind == TW_KIND_SHARED)
            good = relabel_chunks(&patches->items[i], world, entities, count, merged);

    /* Whole values go in with the move, which is all or nothing. Partial ones are then merged into what is there. */
    tw_change change = {.add = components, .add_count = patches->count, .keep_chunk_values = by_chunk};
    good = good && tw_entities_change(world, entities, count, &change) == TW_OK;
    for (uint32_t i = 0; i < patches->count; i++) {
        if (!patches->items[i].given || components[i].value) continue;
        for (uint32_t e = 0; good && e < count; e++) good = merge(&patches->items[i], world, entities[e], merged);
    }
    free(merged);
    return good || tw_problem_fail_world(problem, world);
}

bool tw_patches_apply(const tw_patches *patches, tw_problem *problem, tw_world *world, const tw_entity *entities,
                      uint32_t count) {
    return apply(patches, problem, world, entities, count, false);
}

bool tw_patches_apply_to_query(const tw_patches *patches, tw_problem *problem, tw_world *world,
                               const tw_entity *entities, uint32_t count) {
    return apply(patches, problem, world, entities, count, tw_world_inspect(world).rules >= TW_RULES_2);
}
