/* A game with players, and with macros that change it as a day's work would. */
#include <tickwire/play.h>

#ifndef SPEED
#define SPEED 1
#endif
#ifndef BONUS
#define BONUS 0
#endif
#ifndef GOAL
#define GOAL 12
#endif

#ifdef GROWN
/* Nothing here changes the game: there are new fields, a new system, another name, and other numbers and steps. */
typedef struct {
    double unused;
    double x;
} Position;
TW_COMPONENT(Position, (unused), (x));

typedef enum { WALK, SKIP, RUN } Gait;
TW_ENUM(Gait, WALK, SKIP, RUN);

typedef struct {
    bool jump;
    Gait gait;
    float throttle;
} Stick;
TW_COMPONENT(Stick, (jump), (gait, Gait), (throttle));

typedef struct {
    int64_t tip, amount;
} Earn;
TW_STRUCT(Earn, (tip), (amount));
#define THROTTLE throttle
#define THROTTLE_OPTIONS "throttle", -2, 2, 0.125
#else
typedef struct {
    float x;
} Position;
TW_COMPONENT(Position, (x));

typedef enum { WALK, RUN } Gait;
TW_ENUM(Gait, WALK, RUN);

typedef struct {
    float dx;
    Gait gait;
} Stick;
TW_COMPONENT(Stick, (dx), (gait, Gait));

typedef struct {
    int32_t amount;
} Earn;
TW_STRUCT(Earn, (amount));
#define THROTTLE dx
#define THROTTLE_OPTIONS "dx", -1, 1, 0.25
#endif

typedef struct {
    int32_t gold;
} Purse;
TW_COMPONENT(Purse, (gold));

typedef struct {
    float furthest;
} Record;
TW_COMPONENT(Record, (furthest));

TW_TAG(Arrived);
TW_TAG(Pet);

TW_QUERY(Rovers, (write, Position, at), (read, Stick, stick));
TW_QUERY(Records, (write, Record, record), (read, Position, at));
TW_QUERY(Travellers, (read, Position, at), (none, Arrived));

static void drive(tw_chunk *chunk) {
    Rovers r = Rovers_view(chunk);
    TW_EACH(chunk, i) r.at[i].x += r.stick[i].THROTTLE * (r.stick[i].gait == RUN ? 2 * SPEED : 1);
}

static void keep_records(tw_chunk *chunk) {
    Records r = Records_view(chunk);
    TW_EACH(chunk, i)
        if (r.at[i].x > r.record[i].furthest) r.record[i].furthest = (float)r.at[i].x;
}

static void notice_arrivals(tw_chunk *chunk) {
    TW_EACH(chunk, i)
        if (Travellers_view(chunk).at[i].x >= GOAL) TW_CMD_ADD_ZERO(chunk->commands, chunk->entities[i], Arrived);
}

static void join(tw_world *world, tw_entity player) {
    tw_entity rover = TW_SPAWN(world, TW_ZERO(Record), TW_ZERO(Position), TW_ZERO(Stick), TW_ZERO(Purse),
                               TW_WITH(tw_owner, {player}));
    tw_entity_set_name(world, rover, TW_GET(world, player, tw_player)->name);
    TW_MODIFY(world, player, tw_player)->avatar = rover;
#ifdef PETS
    TW_SPAWN(world, TW_ZERO(Pet));
#endif
}

static const char *earn(tw_world *world, tw_entity player, const void *arguments) {
    int32_t amount = (int32_t)((const Earn *)arguments)->amount;
    if (amount == 13) return "unlucky";
    TW_MODIFY(world, TW_GET(world, player, tw_player)->avatar, Purse)->gold += amount + BONUS;
    return NULL;
}

#ifdef GROWN
TW_QUERY(Unused, (write, Position, at));

static void count(tw_chunk *chunk) {
    TW_EACH(chunk, i) Unused_view(chunk).at[i].unused++;
}
#endif

typedef struct {
    int32_t level;
} Claims;
TW_COMPONENT(Claims, (level));

static const char *admit(tw_world *world, const char *name, const void *claims) {
    (void)world, (void)name;
    return ((const Claims *)claims)->level < 0 ? "banned" : NULL;
}

/* Those of a high level wait until someone takes their tag away. */
static void arrive(tw_world *world, tw_entity player) {
    if (TW_GET(world, player, Claims)->level < 9) TW_REMOVE(world, player, tw_player_hold);
}

static void setup(tw_world *world) {
    tw_type_register(world, &Record_type);
    tw_type_register(world, &tw_player_dismissal_type);
#ifdef GROWN
    TW_RENAMED_MEMBER(world, Stick, throttle, "dx");
    tw_system_add(world, &(tw_system_desc){.name = "Count", .query = &Unused_query, .each_chunk = count});
#endif
    tw_system_add(world, &(tw_system_desc){.name = "Drive", .query = &Rovers_query, .each_chunk = drive});
    tw_system_add(world, &(tw_system_desc){.name = "Records", .query = &Records_query, .each_chunk = keep_records});
    tw_system_add(world,
                  &(tw_system_desc){.name = "Arrive", .query = &Travellers_query, .each_chunk = notice_arrivals});
    tw_play_setup(world, &(tw_play_desc){.input = {&Stick_type, {{THROTTLE_OPTIONS}}},
                                         .on_join = join,
                                         .grace = 0.1,
                                         .claims = &Claims_type,
                                         .admit = admit,
                                         .on_arrive = arrive});
    tw_play_replicate(world, &(tw_play_type){&Position_type});
    tw_play_replicate(world, &(tw_play_type){&Purse_type});
    tw_play_add_command(world, &(tw_play_type){&Earn_type, {{"amount", 1, 100}}}, earn);
}

TW_MODULE(.name = "rovers", .setup = setup);
