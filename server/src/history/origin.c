/* Writes and reads descriptions, and tells builds apart. */
#include "history/origin.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "play/rules.h"
#include "values/lookup.h"
#include "values/schema.h"

tw_build tw_origin_build(const tw_game *game, const tw_world_desc *world) {
    uint64_t hash = tw_game_hash(game);
    for (const tw_parameter *each = world->parameters; each < world->parameters + world->parameter_count; each++) {
        /* A sum, since their order means nothing. */
        hash += XXH3_64bits_withSeed(each->value, strlen(each->value), XXH3_64bits(each->key, strlen(each->key)));
    }
    tw_build build;
    snprintf(build.text, sizeof build.text, "%016" PRIx64, hash);
    return build;
}

static void write_parameters(tw_value *map, const tw_world_desc *world) {
    for (uint32_t i = world->parameter_count; i-- > 0;) {
        const tw_parameter *each = &world->parameters[i];
        if (!tw_value_get(map, each->key)) tw_value_put_string(map, each->key, each->value);
    }
}

char *tw_origin_write(const tw_stage *stage, const tw_build *build) {
    tw_document *document = tw_document_create(0);
    tw_value *description = tw_value_map(document);
    tw_value_put_string(description, "game", tw_game_name(tw_stage_game(stage)));
    tw_value_put_string(description, "module", tw_stage_game(stage)->path);
    tw_value_put_string(description, "build", build->text);
    write_parameters(tw_value_put_map(description, "parameters"), &tw_stage_inspect(stage).config->world);
    tw_value *schema = tw_value_put_array(description, "schema");
    for (uint32_t i = 0; i < tw_type_count(tw_stage_world(stage)); i++) {
        const tw_type *type = tw_type_at(tw_stage_world(stage), i);
        if (tw_type_is_component(type)) tw_schema_describe(tw_stage_world(stage), type, tw_value_push_map(schema));
    }
    const tw_rules *rules = tw_rules_find(tw_stage_world(stage));
    if (rules) tw_value_put(description, "play", tw_rules_describe(rules, document));
    tw_bytes text = {0};
    if (tw_document_failed(document) || !tw_codec_encode(description, TW_ENCODING_JSON, &text)) tw_bytes_free(&text);
    tw_document_destroy(document);
    return (char *)text.data;
}

bool tw_origin_read(tw_origin *origin, const char *description, const char *path, tw_problem *problem) {
    tw_document *document = tw_document_create(0);
    const tw_value *map = tw_codec_decode(document, TW_ENCODING_JSON, description, strlen(description), 0, NULL);
    *origin = (tw_origin){
        .document = document,
        .game = tw_value_get_text(map, "game", NULL),
        .module = tw_value_get_text(map, "module", NULL),
        .build = tw_value_get_text(map, "build", NULL),
        .parameters = tw_value_get(map, "parameters"),
        .play = tw_value_get(map, "play"),
    };
    bool sound =
        origin->game && origin->module && origin->build && tw_value_kind_of(origin->parameters) == TW_VALUE_MAP;
    for (size_t i = 0; sound && i < tw_value_count(origin->parameters); i++) {
        sound = tw_value_text(tw_value_at(origin->parameters, i)) != NULL;
    }
    return sound || tw_problem_set(problem, "%s is corrupt: its description is malformed", path);
}

void tw_origin_free(tw_origin *origin) {
    tw_document_destroy(origin->document);
    *origin = (tw_origin){0};
}

bool tw_origin_check_game(const tw_origin *origin, const tw_game *game, const char *path, tw_problem *problem) {
    if (strcmp(origin->game, tw_game_name(game)) == 0) return true;
    return tw_problem_set(problem, "%s is from another game: '%s', not '%s'", path, origin->game, tw_game_name(game));
}
