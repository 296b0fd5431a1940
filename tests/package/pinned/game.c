/* A user's game, on fields of every form, migrations, a recorded system, a service, admission, teams, lag compensation
 * and rooms. Later releases must compile it unchanged, and game.mjs must pass on it. */
#include <stdio.h>
#include <stdlib.h>
#include <tickwire/rewind.h>
#include <tickwire/room.h>
#include <tickwire/service.h>

typedef enum { FIRE = 1, ICE = 2 } Effect;
TW_FLAGS(Effect, FIRE, ICE);

typedef struct {
    float matrix[2][2];
    union {
        float amount;
        int32_t item;
    } as;
    unsigned jumps : 3;
    Effect effects;
    _Alignas(32) int32_t health;
} Hero;
TW_COMPONENT(Hero, (matrix), (as), (jumps, TW_BITS), (effects, Effect), (health));

typedef struct {
    float x, y, angle;
    uint8_t jumps;
} Position;
TW_COMPONENT(Position, (x), (y), (angle), (jumps));

typedef struct {
    int32_t side;
} Team;
TW_COMPONENT(Team, (side));

typedef struct {
    int32_t level;
} Profile;
TW_COMPONENT(Profile, (level));

typedef struct {
    int32_t roll;
    uint32_t rebuilds;
} Dice;
TW_COMPONENT(Dice, (roll), (rebuilds));

typedef struct {
    uint64_t version;
    uint32_t near;
    bool dice_changed;
} Sight;
TW_COMPONENT(Sight, (version), (near), (dice_changed));

typedef struct {
    float turn;
} Steering;
TW_COMPONENT(Steering, (turn));

typedef struct {
    tw_entity whom;
} Kick;
TW_COMPONENT(Kick, (whom));

TW_QUERY(Rolls, (write, Dice, dice));
TW_QUERY(Watchers, (write, Sight, sight), (read, Position, position));
TW_QUERY(Answers, (read, tw_service_call, call), (read, tw_service_answer, answer));

static void rebuild(tw_update *update) { ++*(uint32_t *)update->context; }

static void roll(tw_chunk *chunk) {
    Rolls r = Rolls_view(chunk);
    TW_EACH(chunk, i) r.dice[i] = (Dice){(int32_t)((uintptr_t)chunk >> 4 & 0xffffff), *(uint32_t *)chunk->context};
}

static void look(tw_chunk *chunk) {
    Watchers w = Watchers_view(chunk);
    tw_entity dice = tw_singleton_find(chunk->world, &Dice_type);
    TW_EACH(chunk, i) {
        tw_spatial_hit hits[4];
        tw_vec3 center = {w.position[i].x, w.position[i].y, 0};
        w.sight[i] =
            (Sight){chunk->version, tw_rewind_nearest(chunk->context, (double)chunk->tick - 1, center, 5, hits, 4),
                    TW_DID_CHANGE(chunk->world, dice, Dice)};
    }
}

static void release(tw_chunk *chunk) {
    Answers a = Answers_view(chunk);
    TW_EACH(chunk, i)
        if (a.answer[i].outcome == TW_SERVICE_OK)
            tw_cmd_remove(chunk->commands, a.call[i].target, &tw_player_hold_type);
}

static const char *admit(tw_world *world, const char *name, const void *claims) {
    (void)world, (void)name;
    return ((const Team *)claims)->side > 1 ? "there are two sides" : NULL;
}

static void arrive(tw_world *world, tw_entity player) {
    tw_service_ask(world, NULL,
                   &(tw_service_request){.service = "backend",
                                         .path = "/players/{}",
                                         .arguments = {TW_GET(world, player, tw_player)->name},
                                         .answer_type = &Profile_type,
                                         .target = player});
}

static void join(tw_world *world, tw_entity player) {
    TW_ADD_ZERO(world, player, Position);
    TW_ADD_ZERO(world, player, Sight);
}

static const char *kick(tw_world *world, tw_entity player, const void *arguments) {
    (void)player;
    tw_entity whom = ((const Kick *)arguments)->whom;
    if (!TW_HAS(world, whom, tw_player)) return "nobody";
    TW_ADD(world, whom, tw_player_dismissal, {"kicked"});
    TW_SPAWN(world, TW_ZERO(tw_room_locked), TW_WITH(tw_room_property, {"mood", "sour"}));
    return NULL;
}

static void setup(tw_world *world) {
    TW_RENAMED(world, Hero, "Knight");
    TW_RENAMED_MEMBER(world, Hero, health, "hp");
    TW_DEFAULTS(world, Hero, {.jumps = 2});
    tw_world_keep_dense(world, false);
    tw_service_declare(world, "backend");
    tw_play_setup(world, &(tw_play_desc){.input = {&Steering_type},
                                         .position = &Position_type,
                                         .radius = 50,
                                         .near_radius = 25,
                                         .bytes_per_second = 10000,
                                         .team = &Team_type,
                                         .share_sight = true,
                                         .spectators = true,
                                         .claims = &Team_type,
                                         .admit = admit,
                                         .on_arrive = arrive,
                                         .on_join = join});
    tw_play_replicate(
        world, &(tw_play_type){&Position_type, {{"angle", .turn = 360}, {"jumps", .teleport = true}}, .priority = 2});
    tw_play_replicate(world, &(tw_play_type){&Profile_type, .team_only = true});
    tw_play_add_command(world, &(tw_play_type){&Kick_type, .stale_as_null = true}, kick);
    tw_rewind *rewind = tw_rewind_add(world, &(tw_rewind_desc){.components = {&Position_type}, .seconds = 0.25});

    tw_system_add(world, &(tw_system_desc){.name = "Release", .query = &Answers_query, .each_chunk = release});
    tw_system_add(world, &(tw_system_desc){.name = "Roll",
                                           .query = &Rolls_query,
                                           .each_chunk = roll,
                                           .context_size = sizeof(uint32_t),
                                           .recorded = true,
                                           .on_rebuild = rebuild});
    tw_system *looking =
        tw_system_add(world, &(tw_system_desc){.name = "Look",
                                               .query = &Watchers_query,
                                               .each_chunk = look,
                                               .on_worker = true,
                                               .context = rewind,
                                               .lookups = {{.type = &tw_rewind_record_type}, {.type = &Dice_type}}});
    tw_system_constrain(looking, TW_RUNS_AFTER, "Roll");
}

static void populate(tw_world *world) { tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Dice)), "dice"); }

static void on_live(tw_world *world, bool live) {
    (void)world;
    printf("live: %d\n", live);
}

TW_MODULE(.name = "game", .setup = setup, .populate = populate, .on_live = on_live);
