/* The rules, the players, and the calls to the backend: a profile as a player arrives, and the result at the end. */
#include "siege.h"

#include <math.h>
#include <tickwire/play.h>
#include <tickwire/server.h>
#include <tickwire/service.h>

#define RELOAD_SECONDS 1.0f
#define PIT (-10.0f) /* What falls below this is gone. */

enum { WALL_HEIGHT = 10, MAX_LEVEL = 100 };

typedef enum { Red, Blue } Color;
TW_ENUM(Color, Red, Blue);

typedef struct {
    Color color;
} Team;
TW_COMPONENT(Team, (color, Color));

/* On a player: the backend's answer. A higher level shoots a heavier ball. */
typedef struct {
    int32_t level;
} Profile;
TW_COMPONENT(Profile, (level));

/* Each player has one, and each team has one more that fires by itself. */
typedef struct {
    float reload;
} Cannon;
TW_COMPONENT(Cannon, (reload));

/* A player's command. The angle is in degrees above the horizon, and the speed in metres a second. */
typedef struct {
    float angle, speed;
} Fire;
TW_COMPONENT(Fire, (angle), (speed));

/* The blocks that each team has knocked off. It is also the body of POST /results. */
typedef struct {
    int32_t red, blue;
} Score;
TW_COMPONENT(Score, (red), (blue));

typedef struct {
    float seconds;   /* That are left. */
    uint32_t joined; /* Players take the teams in turn. */
} Match;
TW_COMPONENT(Match, (seconds), (joined));

static float facing(Color color) { return color == Red ? 1 : -1; }

static Body shot(Color color, Fire fire) {
    float radians = fire.angle * (3.14159265f / 180);
    return (Body){.x = -facing(color) * (CHASM - 2),
                  .y = 4,
                  .vx = facing(color) * fire.speed * cosf(radians),
                  .vy = fire.speed * sinf(radians)};
}

/* The player is held until the answer or the failure has come, which is well within the limit of a hold. */
static void arrive(tw_world *world, tw_entity player) {
    TW_ADD(world, player, Profile, {.level = 1});
    tw_service_ask(world, NULL,
                   &(tw_service_request){.service = "backend",
                                         .path = "/players/{}",
                                         .arguments = {TW_GET(world, player, tw_player)->name},
                                         .answer_type = &Profile_type,
                                         .target = player,
                                         .attempts = 2,
                                         .timeout = 2});
}

TW_QUERY(Answered, (read, tw_service_call, call), (all, tw_service_answer));

static void admit(tw_chunk *chunk) {
    Answered a = Answered_view(chunk);
    TW_EACH(chunk, i) {
        tw_entity player = a.call[i].target;
        if (TW_HAS(chunk->world, player, tw_player_hold)) tw_cmd_remove(chunk->commands, player, &tw_player_hold_type);
    }
}

static void join(tw_world *world, tw_entity player) {
    Match *match = TW_SINGLETON_MODIFY(world, Match);
    Color color = match && match->joined++ % 2 ? Blue : Red;
    TW_ADD(world, player, Team, {color});
    TW_ADD(world, player, Cannon, {0});
}

static const char *fire(tw_world *world, tw_entity player, const void *arguments) {
    const Cannon *cannon = TW_TRY_GET(world, player, Cannon);
    const Profile *profile = TW_TRY_GET(world, player, Profile);
    const Team *team = TW_TRY_GET(world, player, Team);
    if (!cannon || !profile || !team) return "you have no cannon";
    if (cannon->reload > 0) return "your cannon is not loaded yet";
    Body body = shot(team->color, *(const Fire *)arguments);
    float mass = 4 + fminf(fmaxf((float)profile->level, 1), MAX_LEVEL);
    TW_SET(world, player, Cannon, {RELOAD_SECONDS});
    TW_SPAWN(world, {&Body_type, &body}, TW_WITH(Shape, {mass, .round = true}));
    return NULL;
}

TW_QUERY(Cannons, (write, Cannon, cannon), (read, Team, team));

static void reload(tw_chunk *chunk) {
    Cannons c = Cannons_view(chunk);
    TW_EACH(chunk, i) {
        c.cannon[i].reload = fmaxf(c.cannon[i].reload - chunk->dt, 0);
        if (c.cannon[i].reload > 0 || TW_HAS(chunk->world, chunk->entities[i], tw_player)) continue;
        tw_random random = tw_random_for(chunk->world, chunk->entities[i]);
        Body body = shot(c.team[i].color, (Fire){(float)(10 + tw_random_below(&random, 15)), 30});
        TW_CMD_SPAWN(chunk->commands, {&Body_type, &body}, TW_WITH(Shape, {5, .round = true}));
        c.cannon[i].reload = (float)(2 + tw_random_below(&random, 3)) * RELOAD_SECONDS;
    }
}

TW_QUERY(Falling, (read, Body, body));

static void fall(tw_chunk *chunk) {
    Falling f = Falling_view(chunk);
    TW_EACH(chunk, i) {
        if (f.body[i].y > PIT) continue;
        tw_cmd_destroy(chunk->commands, chunk->entities[i]);
        const Team *team = TW_TRY_GET(chunk->world, chunk->entities[i], Team);
        if (!team) continue;
        Score *score = TW_SINGLETON_MODIFY(chunk->world, Score);
        if (team->color == Red) score->blue++;
        else score->red++;
    }
}

static void run_clock(tw_update *update) {
    Match *match = TW_SINGLETON_MODIFY(update->world, Match);
    if (match->seconds <= 0) return;
    match->seconds -= update->dt;
    if (match->seconds > 0) return;
    tw_service_ask(update->world, update->commands,
                   &(tw_service_request){.service = "backend",
                                         .path = "/results",
                                         .body = TW_SINGLETON(update->world, Score),
                                         .body_type = &Score_type,
                                         .durable = true});
    TW_CMD_SPAWN(update->commands, TW_ZERO(tw_shutdown));
}

static void setup(tw_world *world) {
    tw_service_declare(world, "backend");
    tw_play_setup(world, &(tw_play_desc){.on_arrive = arrive, .on_join = join});
    const tw_play_type replicated[] = {
        {&Body_type, {{"vx", .secret = true}, {"vy", .secret = true}, {"spin", .secret = true}}},
        {&Shape_type},
        {&Team_type},
        {&Profile_type},
        {&Cannon_type, .owner_only = true},
        {&Cliffs_type},
        {&Score_type},
        {&Match_type},
    };
    for (size_t i = 0; i < sizeof replicated / sizeof *replicated; i++) tw_play_replicate(world, &replicated[i]);
    tw_play_add_command(world, &(tw_play_type){&Fire_type, {{"angle", 0, 90}, {"speed", 5, 40}}}, fire);

    tw_system_add(world, &(tw_system_desc){.name = "Admit", .query = &Answered_query, .each_chunk = admit});
    tw_system_add(world, &(tw_system_desc){.name = "Reload", .query = &Cannons_query, .each_chunk = reload});
    physics_setup(world);
    tw_system_add(world, &(tw_system_desc){.name = "Fall",
                                           .after = {"Physics"},
                                           .query = &Falling_query,
                                           .each_chunk = fall,
                                           .lookups = {{.type = &Team_type}, {.type = &Score_type, .flags = TW_WRITE}},
                                           .require_types = {&Score_type}});
    tw_system_add(world, &(tw_system_desc){.name = "Clock",
                                           .after = {"Fall"},
                                           .update = run_clock,
                                           .lookups = {{.type = &Score_type}, {.type = &Match_type, .flags = TW_WRITE}},
                                           .require_types = {&Score_type, &Match_type}});
}

static void populate(tw_world *world) {
    int blocks = (int)tw_parameter_integer(world, "blocks", 30, 1, 100000);
    float seconds = (float)tw_parameter_integer(world, "seconds", 180, 1, 86400);
    float width = 1.25f * ceilf((float)blocks / WALL_HEIGHT);
    tw_entity match = TW_SPAWN(world, TW_WITH(Match, {seconds}), TW_ZERO(Score), TW_WITH(Cliffs, {width}));
    tw_entity_set_name(world, match, "match");
    for (Color color = Red; color <= Blue; color++) {
        TW_SPAWN(world, TW_ZERO(Cannon), TW_WITH(Team, {color}));
        for (int i = 0; i < blocks; i++) {
            int column = i / WALL_HEIGHT, row = i % WALL_HEIGHT;
            float x = -facing(color) * (CHASM + 1.25f * ((float)column + 0.5f));
            TW_SPAWN(world, TW_WITH(Body, {x, (float)row + 0.5f}), TW_WITH(Shape, {1}), TW_WITH(Team, {color}));
        }
    }
}

TW_MODULE(.name = "siege", .setup = setup, .populate = populate);
