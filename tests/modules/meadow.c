/* A multiplayer game for tests. It sends every kind of component and field, and with `--set churn=N` it makes N random
 * changes a tick. Players start at the origin, and their inputs and commands leave tallies that tests can read. */
#include <stdio.h>
#include <tickwire/play.h>
#include <tickwire/server.h>

#define SECRET UINT64_C(0x5EC2E75EC2E75EC2) /* Must never be on the wire. */
#ifndef AMOUNT
#define AMOUNT int32_t
#endif
#ifndef DX_STEP
#define DX_STEP 0
#endif
enum { HALF_WIDTH = 120, MAX_CRITTERS = 512 };

typedef struct {
    float x, y;
} Position;
typedef struct {
    float x, y;
} Velocity;
typedef struct {
    uint64_t word;
} Diary;
typedef struct {
    int32_t hp;
    uint64_t pin;
} Health;
typedef struct {
    uint32_t gold;
} Purse;
typedef struct {
    tw_entity entity;
} Target;
typedef struct {
    uint8_t charge;
} Shield;
typedef struct {
    int16_t number;
} Team;
typedef struct {
    tw_entity who;
    int16_t when;
} Trail;
typedef enum { CALM, WARY = 5, ANGRY = -2 } Mood;
typedef struct {
    double weight;
    int8_t marks[2];
} Coat;
typedef struct {
    char name[12];
    Mood mood;
    Coat coats[2];
    bool tame;
} Look;
TW_COMPONENT(Position, (x), (y));
TW_COMPONENT(Velocity, (x), (y));
TW_COMPONENT(Diary, (word));
TW_COMPONENT(Health, (hp), (pin));
TW_COMPONENT(Purse, (gold));
TW_COMPONENT(Target, (entity));
TW_COMPONENT_WITH(Shield, TW_ENABLEABLE, (charge));
TW_SHARED(Team, (number));
TW_BUFFER(Trail, 2, (who), (when));
TW_ENUM(Mood, CALM, WARY, ANGRY);
TW_STRUCT(Coat, (weight), (marks));
TW_COMPONENT(Look, (name), (mood, Mood), (coats, Coat), (tame));
TW_TAG(Flag);
TW_TAG(Cloak);
TW_TAG(Critter);

typedef struct {
    float dx;
    uint32_t serial;
    Mood mood;
    tw_entity aim;
    float free;
} Stick;
typedef struct {
    uint32_t inputs, extra, sum, last, disorder;
} Tally;
typedef struct {
    uint32_t joins, drops, resumes, leaves;
} Visits;
TW_COMPONENT(Stick, (dx), (serial), (mood, Mood), (aim), (free));
TW_COMPONENT(Tally, (inputs), (extra), (sum), (last), (disorder));
TW_COMPONENT(Visits, (joins), (drops), (resumes), (leaves));

typedef struct {
    tw_entity victim, witness;
} Boom;
typedef struct {
    uint32_t number;
    char text[200];
} News;
TW_COMPONENT(Boom, (victim), (witness));
TW_COMPONENT(News, (number), (text));

typedef struct {
    AMOUNT amount;
} Earn;
typedef struct {
    tw_entity target;
} Poke;
typedef struct {
    uint32_t count;
    char text[8];
} Shout;
TW_STRUCT(Earn, (amount));
TW_STRUCT(Poke, (target));
TW_STRUCT(Shout, (count), (text));
TW_TAG(Finish);

TW_QUERY(Walkers, (read, Stick, stick), (write, Position, position), (write, Tally, tally));
TW_QUERY(Drifters, (write, Position, position), (write, Velocity, velocity));
TW_QUERY_WITH(Critters, TW_INCLUDE_DISABLED, (all, Critter));
TW_QUERY(Players, (all, tw_player));

typedef struct {
    int64_t critters, churn;
} Settings;

static void walk_one(const Stick *stick, Position *position, Tally *tally) {
    position->x += stick->dx;
    if (!stick->serial) return;
    tally->inputs++;
    tally->sum += stick->serial;
    tally->disorder += stick->serial <= tally->last;
    tally->last = stick->serial;
}

static void walk(tw_chunk *chunk) {
    Walkers w = Walkers_view(chunk);
    TW_EACH(chunk, i) walk_one(&w.stick[i], &w.position[i], &w.tally[i]);
}

static void drift(tw_chunk *chunk) {
    Drifters d = Drifters_view(chunk);
    TW_EACH(chunk, i) {
        d.position[i].x += d.velocity[i].x;
        d.position[i].y += d.velocity[i].y;
        if (d.position[i].x * d.position[i].x > HALF_WIDTH * HALF_WIDTH) d.velocity[i].x *= -1;
        if (d.position[i].y * d.position[i].y > HALF_WIDTH * HALF_WIDTH) d.velocity[i].y *= -1;
    }
}

static float spread(tw_random *random, float reach) { return tw_random_between(random, -reach, reach); }

static void spawn_critter(tw_world *world, tw_random *random) {
    int8_t mark = (int8_t)spread(random, 100);
    Look look = {"cat\0leftover", mark % 2 ? WARY : ANGRY, {{0.1 * mark, {mark, 1}}, {-1, {2, mark}}}, mark > 0};
    Position position = {spread(random, HALF_WIDTH), spread(random, HALF_WIDTH)};
    tw_entity critter = TW_SPAWN(world, TW_ZERO(Critter), TW_WITH(Position, position), TW_WITH(Look, look),
                                 TW_WITH(Diary, {SECRET}), TW_WITH(Health, {10, SECRET}), TW_WITH(Purse, {7}),
                                 TW_WITH(Shield, {3}), TW_ZERO(Target), TW_ZERO(Trail));
    if (mark % 3) TW_ADD(world, critter, Velocity, {spread(random, 3), spread(random, 3)});
}

static void toggle(tw_world *world, tw_entity entity, const tw_type *tag) {
    if (tw_entity_has(world, entity, tag)) tw_entity_remove(world, entity, tag);
    else tw_entity_add(world, entity, tag, NULL);
}

static void change_critter(tw_world *world, tw_random *random, tw_entity critter, tw_entity other, tw_entity player) {
    uint32_t number = tw_random_below(random, 100);
    tw_buffer *trail;
    switch (tw_random_below(random, 12)) {
    case 0:
        TW_SPAWN(world, TW_WITH(Boom, {critter, other}), TW_WITH(tw_audience, {.near = critter}));
        tw_entity_destroy(world, critter);
        spawn_critter(world, random);
        break;
    case 1: TW_SPAWN(world, TW_WITH(Boom, {.witness = other}), TW_ZERO(tw_audience)); break;
    case 2: TW_MODIFY(world, critter, Health)->hp = (int32_t)number - 50; break;
    case 3: TW_SET(world, critter, Target, {other}); break;
    case 4: tw_entity_enable(world, critter, &Shield_type, number % 2); break;
    case 5: toggle(world, critter, &Flag_type); break;
    case 6: toggle(world, critter, number % 4 ? &Cloak_type : &tw_always_visible_type); break;
    case 7: TW_ADD(world, critter, Team, {(int16_t)(number % 3)}); break;
    case 8: TW_ADD(world, critter, tw_owner, {number % 3 ? TW_NULL_ENTITY : player}); break;
    case 9: tw_entity_activate(world, critter, number % 4); break;
    case 10: TW_SET(world, critter, Position, {spread(random, HALF_WIDTH), spread(random, HALF_WIDTH)}); break;
    default:
        trail = &TW_MODIFY(world, critter, Trail)->buffer;
        if (trail->count == 4) tw_buffer_resize(world, &Trail_type, trail, number % 3);
        else TW_BUFFER_PUSH(world, trail, Trail, {other, (int16_t)number});
    }
}

static tw_entity pick(tw_update *update, const tw_query_desc *query, tw_random *random) {
    tw_entity entities[MAX_CRITTERS];
    uint32_t count = tw_query_entities(tw_system_query(update->system, query), entities, MAX_CRITTERS);
    return count ? entities[tw_random_below(random, count < MAX_CRITTERS ? count : MAX_CRITTERS)] : TW_NULL_ENTITY;
}

static void churn(tw_update *update) {
    tw_random random = tw_random_for(update->world, TW_NULL_ENTITY);
    for (int64_t i = 0; i < ((const Settings *)tw_module_context(update->world))->churn; i++) {
        tw_entity critter = pick(update, &Critters_query, &random), other = pick(update, &Critters_query, &random);
        tw_entity player = pick(update, &Players_query, &random);
        if (critter.id) change_critter(update->world, &random, critter, other, player);
    }
}

static tw_entity avatar_of(tw_world *world, tw_entity player) { return TW_GET(world, player, tw_player)->avatar; }

static void on_join(tw_world *world, tw_entity player) {
    tw_entity avatar = TW_SPAWN(world, TW_WITH(tw_owner, {player}), TW_ZERO(Position), TW_ZERO(Stick), TW_ZERO(Tally),
                                TW_ZERO(Purse), TW_WITH(Diary, {SECRET}));
    TW_MODIFY(world, player, tw_player)->avatar = avatar;
    TW_SINGLETON_MODIFY(world, Visits)->joins++;
}

static void on_drop(tw_world *world, tw_entity player) { TW_SINGLETON_MODIFY(world, Visits)->drops += player.id != 0; }
static void on_resume(tw_world *world, tw_entity player) {
    TW_SINGLETON_MODIFY(world, Visits)->resumes += player.id != 0;
}
static void on_leave(tw_world *world, tw_entity player) {
    TW_SINGLETON_MODIFY(world, Visits)->leaves += player.id != 0;
}

static void catch_up(tw_world *world, tw_entity player, const void *input) {
    Tally *tally = TW_MODIFY(world, avatar_of(world, player), Tally);
    tally->extra++;
    walk_one(input, TW_MODIFY(world, avatar_of(world, player), Position), tally);
}

static bool can_see(tw_world *world, tw_entity player, tw_entity entity) {
    return player.id && !TW_HAS(world, entity, Cloak);
}

static const char *earn(tw_world *world, tw_entity player, const void *arguments) {
    AMOUNT amount = ((const Earn *)arguments)->amount;
    if (amount == 13) return "unlucky";
    TW_MODIFY(world, avatar_of(world, player), Purse)->gold += (uint32_t)amount;
    return NULL;
}

static const char *poke(tw_world *world, tw_entity player, const void *arguments) {
    tw_entity target = ((const Poke *)arguments)->target;
    TW_SPAWN(world, TW_WITH(Boom, {target, avatar_of(world, player)}), TW_WITH(tw_audience, {.near = target}));
    return tw_entity_destroy(world, target) ? "it is gone" : NULL;
}

static const char *shout(tw_world *world, tw_entity player, const void *arguments) {
    const Shout *asked = arguments;
    for (News news = {0}; news.number < asked->count; news.number++) {
        snprintf(news.text, sizeof news.text, "%s", asked->text);
        TW_CMD_SPAWN(tw_world_commands(world), TW_WITH(News, news), TW_WITH(tw_audience, {.to = player}));
    }
    return NULL;
}

static const char *finish(tw_world *world, tw_entity player, const void *arguments) {
    (void)player, (void)arguments;
    TW_SPAWN(world, TW_ZERO(tw_shutdown));
    return NULL;
}

static void declare(tw_world *world) {
#ifdef SHOW_VELOCITY
    tw_play_replicate(world, &(tw_play_type){&Velocity_type});
#endif
    tw_play_replicate(world, &(tw_play_type){&Position_type, {{"x", -2048, 2047, 0.0625}, {"y", -2048, 2047, 0.0625}}});
    tw_play_replicate(world, &(tw_play_type){&Health_type, {{"pin", .secret = true}}});
    tw_play_replicate(world, &(tw_play_type){&Purse_type, .owner_only = true});
    tw_play_replicate(world, &(tw_play_type){&Tally_type, .owner_only = true});
    tw_play_replicate(world, &(tw_play_type){&Trail_type, .max_items = 4});
    const tw_type *plain[] = {&Target_type, &Shield_type, &Team_type, &Look_type, &Flag_type, &tw_owner_type};
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++) tw_play_replicate(world, &(tw_play_type){plain[i]});
    tw_play_add_event(world, &(tw_play_type){&Boom_type});
    tw_play_add_event(world, &(tw_play_type){&News_type});
    tw_play_add_command(world, &(tw_play_type){&Earn_type, {{"amount", 1, 100}}}, earn);
    tw_play_add_command(world, &(tw_play_type){&Poke_type}, poke);
    tw_play_add_command(world, &(tw_play_type){&Shout_type, {{"count", 0, 1000}}}, shout);
    tw_play_add_command(world, &(tw_play_type){&Finish_type}, finish);
}

static void setup(tw_world *world) {
    *(Settings *)tw_module_context(world) = (Settings){tw_parameter_integer(world, "critters", 0, 0, MAX_CRITTERS),
                                                       tw_parameter_integer(world, "churn", 0, 0, 1000)};
    bool everything = tw_parameter_integer(world, "see_all", 0, 0, 1);
    tw_play_desc play = {
        .input = {&Stick_type, {{"dx", -1, 1, DX_STEP}}},
        .catch_up = tw_parameter_integer(world, "catch_up", 1, 0, 1) ? catch_up : NULL,
        .on_join = on_join,
        .on_drop = on_drop,
        .on_resume = on_resume,
        .on_leave = on_leave,
        .grace = tw_parameter_number(world, "grace", 30, 0.01, 1000),
        .persistent = tw_parameter_integer(world, "persistent", 0, 0, 1),
        .position = everything ? NULL : &Position_type,
        .radius = everything ? 0 : 50,
        .leave_radius = everything ? 0 : 60,
        .can_see = can_see,
        .frame_hz = tw_parameter_number(world, "frame_hz", 20, 1, 1000),
        .max_entering = (uint32_t)tw_parameter_integer(world, "pace", 256, 1, 1000),
        .bytes_per_second = (uint32_t)tw_parameter_integer(world, "budget", 0, 0, 1000000),
    };
    tw_play_setup(world, &play);
    declare(world);
    tw_type_register(world, &Cloak_type);
    tw_system_add(world, &(tw_system_desc){.name = "Walk", .query = &Walkers_query, .each_chunk = walk});
    tw_system_add(world,
                  &(tw_system_desc){.name = "Drift", .query = &Drifters_query, .each_chunk = drift, .parallel = true});
    tw_system_add(world,
                  &(tw_system_desc){.name = "Churn", .update = churn, .queries = {&Critters_query, &Players_query}});
}

static void populate(tw_world *world) {
    tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Visits)), "visits");
    tw_random random = tw_random_for(world, TW_NULL_ENTITY);
    for (int64_t i = 0; i < ((const Settings *)tw_module_context(world))->critters; i++) spawn_critter(world, &random);
}

TW_MODULE(.name = "meadow", .setup = setup, .populate = populate, .context_size = sizeof(Settings));
