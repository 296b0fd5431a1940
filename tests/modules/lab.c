/* A world with no entities, every kind of component, and a system for each thing that a test may want to happen. A
 * test sets it off by spawning an entity with the matching component. */
#include <math.h>
#include <threads.h>
#include <tickwire/server.h>
#include <tickwire/tickwire.h>

typedef struct {
    float x, y;
} Position, Velocity, Waypoint, Point;
typedef struct {
    int32_t hp;
    tw_entity attacker;
} Health;
typedef struct {
    int32_t amount;
} Shield, Team, Bounds, Grave, Poison, Curse, Tally, Load;
typedef enum { IDLE, CHASE, FLEE = -7 } Mode;
typedef struct {
    bool flag;
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
    tw_entity link;
    Mode mode;
    char label[8];
    int16_t slots[3];
    Point corners[2];
} Every;

TW_STRUCT(Point, (x), (y));
TW_ENUM(Mode, IDLE, CHASE, FLEE);
TW_COMPONENT(Every, (flag), (i8), (u8), (i16), (u16), (i32), (u32), (i64), (u64), (f32), (f64), (link), (mode, Mode),
             (label), (slots), (corners, Point));
TW_COMPONENT(Position, (x), (y));
TW_COMPONENT(Velocity, (x), (y));
TW_COMPONENT(Health, (hp), (attacker));
TW_COMPONENT_WITH(Shield, TW_ENABLEABLE, (amount));
TW_COMPONENT_WITH(Grave, TW_CLEANUP, (amount));
TW_SHARED(Team, (amount));
TW_CHUNK_COMPONENT(Bounds, (amount));
TW_BUFFER(Waypoint, 2, (x), (y));
TW_COMPONENT(Poison, (amount)); /* Takes that much health a tick. */
TW_COMPONENT(Curse, (amount));  /* Sets the health to that, by a command. */
TW_COMPONENT(Tally, (amount));  /* Sends a Letter each tick, and counts those that arrive. */
TW_COMPONENT(Load, (amount));   /* Makes each tick that many microseconds longer. */
TW_TAG(Stunned);
TW_TAG(Golden); /* In the write group of Position. */
TW_TAG(Boss);
TW_TAG(Glitched); /* Gets a NaN velocity, which a later system hides. */
TW_TAG(Doomed);   /* Is destroyed by a command, twice. */
TW_TAG(Lazy);     /* Has its Health opened for writing, and left alone. */
TW_TAG(Restless); /* Is changed, copied and destroyed at random. */
TW_TAG(Letter);
TW_TAG(Quitter);

TW_QUERY(Glitchy, (write, Velocity, velocity), (all, Glitched));
TW_QUERY_WITH(Movers, TW_FILTER_WRITE_GROUPS, (write, Position, position), (read, Velocity, velocity), (none, Stunned));
TW_QUERY(Poisoned, (write, Health, health), (read, Poison, poison));
TW_QUERY(Cursed, (read, Curse, curse), (all, Health));
TW_QUERY(Dying, (all, Doomed));
TW_QUERY(Idlers, (write, Health, health), (all, Lazy));
TW_QUERY(Hurt, (changed, Health, health), (all, Shield));
TW_QUERY(Fidgets, (write, Health, health), (all, Restless));
TW_QUERY(Senders, (all, Tally));
TW_QUERY(Letters, (all, Letter), (lookup_write, Tally));
TW_QUERY(Loads, (read, Load, load));
TW_QUERY(Quitters, (all, Quitter));

static void glitch(tw_chunk *chunk) {
    TW_EACH(chunk, i) Glitchy_view(chunk).velocity[i].y = NAN;
}

static void mask(tw_chunk *chunk) {
    TW_EACH(chunk, i) Glitchy_view(chunk).velocity[i].y = 0.5f;
}

static void move(tw_chunk *chunk) {
    Movers movers = Movers_view(chunk);
    TW_EACH(chunk, i) movers.position[i].x += movers.velocity[i].x;
}

static void sicken(tw_chunk *chunk) {
    Poisoned sick = Poisoned_view(chunk);
    TW_EACH(chunk, i) sick.health[i].hp -= sick.poison[i].amount;
}

static void hex(tw_chunk *chunk) {
    TW_EACH(chunk, i)
        TW_CMD_SET(chunk->commands, chunk->entities[i], Health, {.hp = Cursed_view(chunk).curse[i].amount});
}

static void reap(tw_chunk *chunk) {
    TW_EACH(chunk, i) tw_cmd_destroy(chunk->commands, chunk->entities[i]);
}

static void look(tw_chunk *chunk) { (void)chunk; }

static void fidget(tw_chunk *chunk) {
    tw_commands *commands = chunk->commands;
    TW_EACH(chunk, i) {
        tw_entity entity = chunk->entities[i];
        uint32_t roll = (uint32_t)((entity.id * 31 + chunk->tick * 1009) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % 400;
        int32_t amount = (int32_t)(chunk->tick % 20);
        if (roll == 0) tw_cmd_instantiate(commands, entity);
        if (roll == 0) tw_cmd_destroy(commands, entity);
        else if (roll == 1) TW_CMD_ADD_ZERO(commands, entity, Stunned);
        else if (roll == 2) TW_CMD_REMOVE(commands, entity, Stunned);
        else if (roll == 3) TW_CMD_ADD(commands, entity, Team, {amount % 3});
        else if (roll == 4) TW_CMD_ADD(commands, entity, Shield, {amount});
        else if (roll < 9) Fidgets_view(chunk).health[i].hp = amount;
    }
}

static void send_letter(tw_chunk *chunk) { TW_CMD_SPAWN(chunk->commands, TW_ZERO(Letter)); }

static void read_letters(tw_chunk *chunk) {
    TW_SINGLETON_MODIFY(chunk->world, Tally)->amount += chunk->count;
    reap(chunk);
}

static void toil(tw_chunk *chunk) {
    thrd_sleep(&(struct timespec){.tv_nsec = Loads_view(chunk).load->amount * 1000L}, NULL);
}

static void quit(tw_chunk *chunk) {
    tw_log(chunk->world, TW_LOG_INFO, "the match is over");
    TW_CMD_SPAWN(chunk->commands, TW_ZERO(tw_shutdown));
}

static void setup(tw_world *world) {
    const tw_type *const types[] = {&Every_type, &Grave_type, &Team_type, &Bounds_type, &Waypoint_type, &Boss_type};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) tw_type_register(world, types[i]);
    tw_write_group_add(world, &Position_type, &Golden_type);

    const tw_system_desc systems[] = {
        {.name = "Glitch", .query = &Glitchy_query, .each_chunk = glitch, .parallel = true},
        {.name = "Move", .query = &Movers_query, .each_chunk = move, .parallel = true, .after = {"Glitch"}},
        {.name = "Mask", .query = &Glitchy_query, .each_chunk = mask, .after = {"Move"}},
        {.name = "Harm", .kind = TW_SYSTEM_GROUP},
        {.name = "Sicken", .query = &Poisoned_query, .each_chunk = sicken, .group = "Harm"},
        {.name = "Hex", .query = &Cursed_query, .each_chunk = hex, .group = "Harm"},
        {.name = "Reap", .query = &Dying_query, .each_chunk = reap},
        {.name = "ReapAgain", .query = &Dying_query, .each_chunk = reap},
        {.name = "Idle", .query = &Idlers_query, .each_chunk = look},
        {.name = "Notice", .query = &Hurt_query, .each_chunk = look},
        {.name = "BossAI", .query = &Senders_query, .each_chunk = look, .require_types = {&Boss_type}},
        {.name = "Fidget", .query = &Fidgets_query, .each_chunk = fidget, .require_matching = true},
        {.name = "Send", .query = &Senders_query, .each_chunk = send_letter, .require_matching = true},
        {.name = "Toil", .query = &Loads_query, .each_chunk = toil, .require_matching = true},
        {.name = "Quit", .query = &Quitters_query, .each_chunk = quit, .require_matching = true},
        {.name = "Read",
         .query = &Letters_query,
         .each_chunk = read_letters,
         .group = TW_PRESENTATION,
         .require_matching = true},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) tw_system_add(world, &systems[i]);
}

TW_MODULE(.name = "lab", .setup = setup);
