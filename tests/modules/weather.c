/* A game with a recorded system, which writes in every way that there is, and from rand() and private state. With
 * `form=parallel` a second one is a job; `direct_from` makes the first create entities directly. */
#include <stdio.h>
#include <stdlib.h>
#include <tickwire/play.h>

typedef struct {
    float x, y;
    int32_t gusts;
} Cloud;
typedef struct {
    int32_t drops;
} Rain;
typedef struct {
    int32_t pressure;
} Front;
typedef struct {
    int32_t reading;
} Log;
typedef struct {
    tw_entity twin;
    int32_t power;
} Bolt;
typedef struct {
    int32_t rebuilds, updates, soaked, luck;
} Station;
TW_COMPONENT(Cloud, (x), (y), (gusts));
TW_COMPONENT_WITH(Rain, TW_ENABLEABLE | TW_TRACK_ROWS, (drops));
TW_CHUNK_COMPONENT(Front, (pressure));
TW_BUFFER(Log, 2, (reading));
TW_COMPONENT(Bolt, (twin), (power));
TW_COMPONENT(Station, (rebuilds), (updates), (soaked), (luck));
TW_TAG(Spent);
TW_TAG(Gamble);

TW_QUERY(Clouds, (write, Cloud, cloud));
TW_QUERY(Showers, (changed, Rain, rain));
TW_QUERY(Bolts, (read, Bolt, bolt));

typedef struct {
    int64_t direct_from, crash_at, moving;
    int32_t *updates; /* As a library's state: it is there only after on_rebuild. */
} context;

static Station *station_of(tw_world *world) { return TW_MODIFY(world, tw_entity_find(world, "station"), Station); }

static void rebuild(tw_update *update) {
    context *game = tw_module_context(update->world);
    if (!game->updates) game->updates = malloc(sizeof *game->updates);
    *game->updates = station_of(update->world)->updates;
    station_of(update->world)->rebuilds++;
}

static void blow(tw_chunk *chunk) {
    const context *game = tw_module_context(chunk->world);
    Clouds view = Clouds_view(chunk);
    TW_EACH(chunk, i) {
        if (i >= game->moving) break;
        view.cloud[i].x += (float)(rand() % 100);
        if (i % 3 == 0) view.cloud[i].gusts++;
    }
}

static void strike(tw_commands *commands) {
    tw_entity first = TW_CMD_SPAWN(commands, TW_WITH(Bolt, {.power = rand()}), TW_ZERO(Log));
    tw_entity second = TW_CMD_SPAWN(commands, TW_WITH(Bolt, {first, rand()}));
    TW_CMD_SET(commands, first, Bolt, {second, rand()});
    tw_cmd_add(commands, second, &Spent_type, NULL);
    tw_cmd_append(commands, first, &Log_type, (Log[]){{rand()}, {2}, {3}}, 3);
    char name[32];
    snprintf(name, sizeof name, "bolt-%d", rand());
    tw_cmd_set_name(commands, first, name);
}

static void fade(tw_chunk *chunk) {
    TW_EACH(chunk, i) {
        if (rand() % 4 == 0) tw_cmd_destroy(chunk->commands, chunk->entities[i]);
    }
}

static void forecast(tw_update *update) {
    tw_world *world = update->world;
    context *game = tw_module_context(world);
    tw_entity station = tw_entity_find(world, "station"), gauge = tw_entity_find(world, rand() % 2 ? "east" : "west");
    station_of(world)->updates = ++*game->updates;
    tw_query_each(tw_system_query(update->system, &Clouds_query), blow, NULL);
    tw_query_each(tw_system_query(update->system, &Bolts_query), fade, NULL);
    TW_MODIFY(world, gauge, Rain)->drops = rand() % 50;
    tw_entity_enable(world, gauge, &Rain_type, rand() % 4 != 0);
    TW_MODIFY(world, station, Front)->pressure = rand();
    tw_entity_replace(world, station, &Log_type, (Log[]){{rand()}, {rand()}, {rand()}, {rand()}}, (uint32_t)rand() % 5);
    if (rand() % 3 == 0) strike(update->commands);
    if (game->direct_from && (int64_t)update->tick >= game->direct_from)
        TW_SPAWN(world, TW_WITH(Bolt, {.power = rand()}));
}

static void flicker(tw_chunk *chunk) {
    Clouds view = Clouds_view(chunk);
    TW_EACH(chunk, i) view.cloud[i].y = (float)rand();
    if (rand() % 8 == 0) strike(chunk->commands);
}

/* Deterministic, and it depends on the versions of rows. */
static void soak(tw_chunk *chunk) {
    Showers view = Showers_view(chunk);
    TW_EACH(chunk, i) station_of(chunk->world)->soaked += view.rain[i].drops & 0xff;
}

static void check_fuse(tw_update *update) {
    const context *game = tw_module_context(update->world);
    if ((int64_t)update->tick == game->crash_at) abort();
}

static void on_join(tw_world *world, tw_entity player) {
    (void)player;
    station_of(world)->luck = rand();
}

static const char *gamble(tw_world *world, tw_entity player, const void *arguments) {
    (void)arguments;
    on_join(world, player);
    return NULL;
}

static void on_live(tw_world *world, bool live) {
    tw_log(world, TW_LOG_INFO, "%s at tick %d", live ? "live" : "no longer live", (int)tw_world_inspect(world).tick);
}

static void setup(tw_world *world) {
    context *game = tw_module_context(world);
    game->direct_from = tw_parameter_integer(world, "direct_from", 0, 0, INT32_MAX);
    game->crash_at = tw_parameter_integer(world, "crash_at", 0, 0, INT32_MAX);
    game->moving = tw_parameter_integer(world, "moving", TW_MAX_ROWS, 0, TW_MAX_ROWS);
    const tw_type *types[] = {&Front_type, &Log_type, &Station_type, &Spent_type};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) tw_type_register(world, types[i]);
    tw_play_setup(world, &(tw_play_desc){.on_join = on_join});
    tw_play_add_command(world, &(tw_play_type){&Gamble_type}, gamble);
    tw_system_add(world, &(tw_system_desc){"Forecast", .update = forecast, .queries = {&Clouds_query, &Bolts_query},
                                           .recorded = true, .on_rebuild = rebuild});
    if (*tw_parameter_text(world, "form", "")) {
        tw_system_add(world, &(tw_system_desc){"Flicker", .query = &Clouds_query, .each_chunk = flicker,
                                               .parallel = true, .recorded = true});
    }
    tw_system_add(world, &(tw_system_desc){"Soak", .query = &Showers_query, .each_chunk = soak});
    tw_system_add(world, &(tw_system_desc){"Fuse", .update = check_fuse});
}

static void populate(tw_world *world) {
    uint32_t clouds = (uint32_t)tw_parameter_integer(world, "clouds", 300, 0, 1000000);
    tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Cloud)), clouds, NULL);
    tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Station), TW_ZERO(Front), TW_ZERO(Log)), "station");
    tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Rain)), "east");
    tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Rain)), "west");
}

static void teardown(tw_world *world) { free(((context *)tw_module_context(world))->updates); }

TW_MODULE(.name = "weather", .setup = setup, .populate = populate, .teardown = teardown,
          .context_size = sizeof(context), .on_live = on_live);
