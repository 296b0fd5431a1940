/* Tickwire's side of the `game` rows, written as a program that knows of no option for speed. */
#include "game.h"
#include "tickwire_world.h"

#include <stdio.h>
#include <stdlib.h>

typedef Triple First, Second, Third, Fourth;
TW_COMPONENT(First, (x), (y), (z));
TW_COMPONENT(Second, (x), (y), (z));
TW_COMPONENT(Third, (x), (y), (z));
TW_COMPONENT(Fourth, (x), (y), (z));
TW_COMPONENT(Number, (value));
TW_TAG(Red);
TW_TAG(Green);
TW_TAG(Blue);
TW_TAG(Black);
TW_TAG(White);
TW_QUERY(Numbered, (read, Number, numbers));

static const tw_type *const components[GAME_COMPONENTS] = {&First_type, &Second_type, &Third_type, &Fourth_type};
static const tw_type *const tags[GAME_TAGS] = {&Red_type, &Green_type, &Blue_type, &Black_type, &White_type};

static void blend_chunk(tw_chunk *chunk) {
    Triple *written = chunk->columns[0];
    const Triple *read = chunk->columns[1];
    TW_EACH(chunk, i) game_blend(&written[i], &read[i]);
}

static void add_systems(tw_world *world, bool parallel) {
    for (int i = 0; i < GAME_SYSTEMS; i++) {
        char name[16];
        snprintf(name, sizeof name, "Blend%d", i);
        tw_term terms[] = {{components[GAME_WRITTEN(i)], TW_ALL, TW_WRITE},
                           {components[GAME_READ(i)]},
                           {tags[GAME_TAG(i)], GAME_FILTER(i) == GAME_TAGGED ? TW_ALL : TW_NONE}};
        tw_query_desc query = {.terms = terms, .term_count = GAME_FILTER(i) == GAME_EVERYONE ? 2 : 3};
        tw_system_add(world, &(tw_system_desc){name, .query = &query, .each_chunk = blend_chunk, .parallel = parallel});
    }
}

#define VALUES_OF(i)                                                                                       \
    TW_WITH(First, game_value(i, 0)), TW_WITH(Second, game_value(i, 1)), TW_WITH(Third, game_value(i, 2)), \
        TW_WITH(Fourth, game_value(i, 3))

static scene *create_world(bench_size size, bool numbered, bool parallel) {
    scene *s = scene_create(size, &First_type, 1);
    for (size_t i = 0; i < size.entities; i++) {
        tw_component values[] = {VALUES_OF(i), TW_WITH(Number, {(uint32_t)i})};
        s->ids[i] = tw_entity_create(s->world, values, GAME_COMPONENTS + numbered);
    }
    for (int tag = 0; tag < GAME_TAGS; tag++)
        for (size_t i = 0; i < size.entities; i++)
            if (game_tags(i) >> tag & 1) tw_entity_add(s->world, s->ids[i], tags[tag], NULL);
    free(s->ids);
    s->ids = NULL;
    scene_idle(s);
    add_systems(s->world, parallel);
    return s;
}

static void *create_game(bench_size size) { return create_world(size, false, true); }
static void *create_on_main_thread(bench_size size) { return create_world(size, false, false); }

static void churn_chunk(tw_chunk *chunk) {
    Numbered n = Numbered_view(chunk);
    TW_EACH(chunk, i) {
        uint32_t fate = game_fate(n.numbers[i], chunk->tick - IDLE_TICKS);
        if (fate == GAME_SPARED) continue;
        if (fate == GAME_REPLACED) {
            tw_cmd_destroy(chunk->commands, n.entities[i]);
            TW_CMD_SPAWN(chunk->commands, VALUES_OF(n.numbers[i].value), TW_WITH(Number, n.numbers[i]));
        } else if (tw_chunk_has(chunk, tags[fate])) {
            tw_cmd_remove(chunk->commands, n.entities[i], tags[fate]);
        } else {
            tw_cmd_add(chunk->commands, n.entities[i], tags[fate], NULL);
        }
    }
}

static void *create_churn(bench_size size) {
    scene *s = create_world(size, true, true);
    tw_system_add(s->world,
                  &(tw_system_desc){"Churn", .query = &Numbered_query, .each_chunk = churn_chunk, .parallel = true});
    size_t early = 0;
    for (int tick = 1; tick <= GAME_CHURN_TICKS; tick++) {
        scene_tick(s);
        if (tick == GAME_CHURN_TICKS / 5) early = tw_world_inspect(s->world).memory;
    }
    double count = (double)size.entities, late = (double)tw_world_inspect(s->world).memory;
    printf("{\"name\":\"game_churn_memory\",\"entities\":%zu,\"ours\":%.4g,\"baseline\":%.4g,\"ratio\":%.3g,"
           "\"baseline_name\":\"ours at tick 1000\",\"target\":1.05,\"unit\":\"bytes/entity\"}\n",
           size.entities, late / count, (double)early / count, late / (double)early);
    return s;
}

static uint64_t game_result(void *state) { return scene_digest(state, components, GAME_COMPONENTS); }

const bench_contender bench_tickwire_game[] = {
    {"game", "Tickwire", create_game, scene_tick, game_result, scene_destroy},
    {"game_main_thread", "Tickwire", create_on_main_thread, scene_tick, game_result, scene_destroy},
    {"game_memory", "Tickwire", create_game, NULL, game_result, scene_destroy},
    {"game_churn", "Tickwire", create_churn, scene_tick, game_result, scene_destroy},
    {0},
};
