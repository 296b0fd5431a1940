/* Writes keys and answers to calls' entities, live and in replays alike. */
#include "services/entry.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "loop/journal.h"
#include "services/ask.h"
#include "services/declared.h"
#include "values/lookup.h"
#include "values/patch.h"

/* Of an answer's JSON. It is decoded between two ticks, so this bounds that time. */
enum { MOST_ELEMENTS = 20000 };

const tw_service_call *tw_service_find_open_call(tw_world *world, tw_entity entity) {
    if (!tw_entity_is_alive(world, entity) || !tw_entity_has(world, entity, &tw_service_call_type) ||
        tw_entity_has(world, entity, &tw_service_answer_type))
        return NULL;
    return tw_entity_get(world, entity, &tw_service_call_type);
}

static uint64_t hash_request(const tw_service_call *call) {
    uint64_t hash = XXH3_64bits(call->service, strnlen(call->service, sizeof call->service));
    hash = XXH3_64bits_withSeed(call->method, strnlen(call->method, sizeof call->method), hash);
    return XXH3_64bits_withSeed(call->path, strnlen(call->path, sizeof call->path), hash);
}

static tw_value *begin_entry(tw_stage *stage, tw_document *document, tw_entity entity) {
    const tw_service_call *call = tw_service_find_open_call(tw_stage_world(stage), entity);
    tw_value *map = tw_value_map(document);
    tw_value_put_uint(map, "call", entity.id);
    if (call) tw_value_put_uint(map, "request", hash_request(call));
    return map;
}

/* Takes the map's document. */
static bool enter(tw_stage *stage, uint32_t service, tw_document *document, const tw_value *map, tw_problem *problem) {
    tw_bytes bytes = {0};
    bool good = (!tw_document_failed(document) && tw_codec_encode(map, TW_ENCODING_MSGPACK, &bytes)) ||
                tw_problem_fail_memory(problem);
    tw_entry entry = {
        .author = {TW_AUTHOR_SERVICE, service}, .kind = TW_ENTRY_SERVICE, .data = bytes.data, .size = bytes.size};
    good = good && tw_stage_apply(stage, &entry, problem);
    tw_bytes_free(&bytes);
    tw_document_destroy(document);
    return good;
}

bool tw_service_enter_key(tw_stage *stage, uint32_t service, tw_entity call, const char *key, tw_problem *problem) {
    tw_document *document = tw_document_create(0);
    tw_value *map = begin_entry(stage, document, call);
    tw_value_put_string(map, "key", key);
    return enter(stage, service, document, map, problem);
}

bool tw_service_enter_answer(tw_stage *stage, uint32_t service, tw_entity call, const tw_service_answer *answer,
                             const tw_bytes *body, tw_problem *problem) {
    tw_document *document = tw_document_create(0);
    tw_value *map = begin_entry(stage, document, call);
    tw_value_put_uint(map, "outcome", answer->outcome);
    tw_value_put_uint(map, "status", answer->status);
    tw_value_put_uint(map, "attempts", answer->attempts);
    tw_value_put_string(map, "message", answer->message);
    if (body->size) tw_value_put(map, "body", tw_value_binary(document, body->data, body->size));
    return enter(stage, service, document, map, problem);
}

/* A copy of `value` without the nulls and the keys that the type lacks, since a service may say more than was asked. */
static tw_value *keep_known(tw_document *document, const tw_type *type, const tw_value *value) {
    tw_value_kind kind = tw_value_kind_of(value);
    if (!type || (kind != TW_VALUE_ARRAY && kind != TW_VALUE_MAP)) return tw_value_copy(document, value);
    tw_value *kept = kind == TW_VALUE_ARRAY ? tw_value_array(document) : tw_value_map(document);
    for (size_t i = 0; kind == TW_VALUE_ARRAY && i < tw_value_count(value); i++)
        tw_value_push(kept, keep_known(document, type, tw_value_at(value, i)));
    for (uint32_t i = 0; kind == TW_VALUE_MAP && i < type->field_count; i++) {
        const tw_field *field = &type->fields[i];
        const tw_value *member = tw_value_get(value, field->name);
        bool is_struct = field->kind == TW_FIELD_NESTED && field->type->kind != TW_KIND_ENUM;
        if (tw_value_kind_of(member) != TW_VALUE_NULL)
            tw_value_put(kept, field->name, keep_known(document, is_struct ? field->type : NULL, member));
    }
    return kept;
}

/* A service may give back an id that it was sent. It may not reach an entity by its name. */
static bool read_entity(void *problem, const tw_value *reference, tw_entity *entity) {
    return (tw_value_to_uint(reference, &entity->id) && entity->id <= TW_MAX_ENTITY_ID) ||
           tw_problem_fail(problem, TW_FAULT_INVALID, "expected an entity's id");
}

static bool decode_answer(tw_world *world, const char *type_name, const tw_value *body, tw_patches *patches,
                          tw_problem *problem) {
    const tw_type *type = tw_lookup_component(problem, world, type_name);
    if (!type) return false;
    tw_document *document = tw_document_create(0);
    tw_codec_error error;
    const tw_value *json = tw_codec_decode(document, TW_ENCODING_JSON, body ? tw_value_bytes(body) : "",
                                           tw_value_count(body), MOST_ELEMENTS, &error);
    tw_value *components = tw_value_map(document);
    tw_value_put(components, type->name, keep_known(document, type, json));
    tw_decoder decoder = {.problem = problem, .world = world, .read_entity = read_entity, .context = problem};
    if (!json) tw_problem_fail(problem, TW_FAULT_INVALID, "the answer is not JSON that can be read: %s", error.message);
    else if (tw_document_failed(document)) tw_problem_fail_memory(problem);
    else tw_patches_decode(patches, &decoder, components);
    tw_document_destroy(document);
    return !problem->fault;
}

static bool fill_target(tw_world *world, tw_entity entity, const tw_service_call *call, const tw_value *body,
                        tw_problem *problem) {
    tw_patches patches;
    patches.count = 0;
    tw_entity target = call->target.id ? call->target : entity;
    bool good = decode_answer(world, call->answer_type, body, &patches, problem) &&
                (!tw_entity_is_alive(world, target) || tw_patches_apply(&patches, problem, world, &target, 1));
    tw_patches_free(&patches);
    return good;
}

static bool apply_answer(tw_world *world, tw_entity entity, const tw_service_call *call, const tw_value *map,
                         tw_problem *problem) {
    uint64_t outcome = tw_value_get_uint(map, "outcome", UINT64_MAX);
    const tw_value *body = tw_value_get(map, "body");
    if (outcome > TW_SERVICE_BUSY || (body && !tw_value_bytes(body)) || tw_value_count(body) > TW_MAX_SERVICE_BODY)
        return tw_problem_set(problem, "a service's answer is damaged");
    tw_service_answer answer = {.outcome = (tw_service_outcome)outcome,
                                .status = (uint32_t)tw_value_get_uint(map, "status", 0),
                                .attempts = (uint32_t)tw_value_get_uint(map, "attempts", 0)};
    const char *message = tw_value_get_text(map, "message", "");
    tw_problem misfit = {0};
    if (answer.outcome == TW_SERVICE_OK && *call->answer_type) {
        if (fill_target(world, entity, call, body, &misfit)) body = NULL;
        else answer.outcome = TW_SERVICE_MALFORMED;
    }
    snprintf(answer.message, sizeof answer.message, "%.*s", (int)sizeof answer.message - 1,
             misfit.fault ? misfit.message : message);
    const tw_component components[] = {{.type = &tw_service_answer_type, .value = &answer},
                                       {.type = &tw_service_body_type,
                                        .value = body ? tw_value_bytes(body) : "",
                                        .count = (uint32_t)tw_value_count(body)}};
    return tw_entities_change(world, &entity, 1, &(tw_change){.add = components, .add_count = 2}) == TW_OK ||
           tw_problem_set(problem, "%s", tw_world_last_error(world).message);
}

typedef struct search {
    uint64_t request;
    tw_entity found;
} search;

static void search_chunk(tw_chunk *chunk) {
    search *wanted = chunk->context;
    const tw_service_call *calls = chunk->columns[0];
    TW_EACH(chunk, i) {
        if (!wanted->found.id && hash_request(&calls[i]) == wanted->request) wanted->found = chunk->entities[i];
    }
}

/* Changed code may have given the call another id. Then an open call that asks the same stands in for it. */
static tw_entity find_addressee(tw_world *world, const tw_value *map) {
    tw_entity recorded = {tw_value_get_uint(map, "call", 0)};
    search wanted = {tw_value_get_uint(map, "request", 0)};
    const tw_service_call *call = tw_service_find_open_call(world, recorded);
    if (call && hash_request(call) == wanted.request) return recorded;
    const tw_term terms[] = {{.type = &tw_service_call_type}, {.type = &tw_service_answer_type, .clause = TW_NONE}};
    tw_query *query = tw_query_create(world, &(tw_query_desc){.terms = terms, .term_count = 2});
    if (query) tw_query_each(query, search_chunk, &wanted);
    tw_query_destroy(query);
    return wanted.found.id ? wanted.found : recorded;
}

static bool apply(tw_world *world, const tw_value *map, tw_problem *problem) {
    if (!tw_declared_services_of(world)->count) return tw_problem_set(problem, "the game declares no service");
    tw_entity entity = find_addressee(world, map);
    const tw_service_call *open = tw_service_find_open_call(world, entity);
    if (!open)
        return tw_problem_set(problem, "a service's entry is for entity %" PRIu64 ", which is no open call", entity.id);
    tw_service_call call = *open;
    tw_service_call_check(&call);
    const char *key = tw_value_get_text(map, "key", NULL);
    if (!key) return apply_answer(world, entity, &call, map, problem);
    snprintf(call.key, sizeof call.key, "%s", key);
    return tw_entity_set(world, entity, &tw_service_call_type, &call) == TW_OK ||
           tw_problem_set(problem, "%s", tw_world_last_error(world).message);
}

bool tw_service_entry_apply(tw_stage *stage, const tw_entry *entry, tw_problem *problem) {
    tw_document *document = tw_document_create(0);
    const tw_value *map = tw_codec_decode(document, TW_ENCODING_MSGPACK, entry->data, entry->size, 0, NULL);
    bool applied = apply(tw_stage_world(stage), map, problem);
    tw_document_destroy(document);
    return applied;
}

tw_value *tw_service_entry_name_author(tw_world *world, uint32_t id, tw_document *document) {
    const tw_declared_services *declared = tw_declared_services_of(world);
    return id < declared->count ? tw_value_format(document, "service %s", declared->names[id])
                                : tw_value_string(document, "service");
}
