/* A small game with bugs planted in it, for the debugger's tutorial. Drones circle a player who is slowly worn down.
 * Try to find the bugs with the debugger first: the comments below give them away. */
#include <math.h>
#include <stdio.h>
#include <tickwire/tickwire.h>

#define MAX_SPEED 120.0f

enum { DRONES = 1400, TILES_ACROSS = 16, BANNERS = 300, SCOUT = 7, SCOUT_PERIOD = 600 };

typedef struct {
    float x, y;
} Position;
TW_COMPONENT(Position, (x), (y));

typedef struct {
    float x, y;
} Velocity;
TW_COMPONENT(Velocity, (x), (y));

TW_TAG(Beacon);

/* A drone keeps to a ring around the beacon. */
typedef struct {
    float radius, speed;
} Orbit;
TW_COMPONENT(Orbit, (radius), (speed));

/* A drone that now and then takes stock of where it is. */
TW_TAG(Scout);

typedef struct {
    int32_t hp;
} Health;
TW_COMPONENT(Health, (hp));

typedef struct {
    int32_t rate;
} Regeneration;
TW_COMPONENT_WITH(Regeneration, TW_ENABLEABLE, (rate));

TW_TAG(Stunned);
TW_TAG(Undead); /* In Health's write group: it is for other rules to heal these. */
TW_TAG(Boss);

typedef enum { Knight, Ranger, Wizard } Calling;
TW_ENUM(Calling, Knight, Ranger, Wizard);

typedef struct {
    char title[24];
    Calling calling;
    tw_entity companion;
    uint64_t experience;
} Hero;
TW_COMPONENT(Hero, (title), (calling, Calling), (companion), (experience));

typedef struct {
    float x, y;
} Waypoint;
TW_BUFFER(Waypoint, 4, (x), (y));

typedef struct {
    float height;
} Terrain;
TW_COMPONENT(Terrain, (height));

typedef struct {
    uint8_t shade;
} MapPixel;
TW_COMPONENT(MapPixel, (shade));

typedef struct {
    float phase;
} Flutter;
TW_COMPONENT(Flutter, (phase));

typedef struct {
    float turns;
} Rotor;
TW_COMPONENT(Rotor, (turns));

/* Bug: every banner has a tint of its own, and a shared component gives each value a chunk of its own. */
typedef struct {
    uint8_t red, green, blue;
} Tint;
TW_SHARED(Tint, (red), (green), (blue));

TW_QUERY(Steered, (write, Velocity, velocity), (read, Position, position), (read, Orbit, orbit), (optional, Scout),
         (lookup, Beacon), (lookup, Position));

static void steer(tw_chunk *chunk) {
    Steered s = Steered_view(chunk);
    const Position *beacon = TW_TRY_GET(chunk->world, tw_singleton_entity(chunk->world, &Beacon_type), Position);
    Position center = beacon ? *beacon : (Position){0, 0};
    bool taking_stock = chunk->tick % SCOUT_PERIOD == 0 && tw_chunk_has(chunk, &Scout_type);
    TW_EACH(chunk, i) {
        Position at = {s.position[i].x - center.x, s.position[i].y - center.y};
        float distance = sqrtf(at.x * at.x + at.y * at.y) + 1e-6f;
        float outward = (s.orbit[i].radius - distance) / distance;
        float onward = s.orbit[i].speed / distance;
        s.velocity[i] = (Velocity){at.x * outward - at.y * onward, at.y * outward + at.x * onward};

        /* Bug: a scout heads for the spot where it already is, and the direction to that is 0 / 0. */
        if (taking_stock) {
            float gap = s.position[i].x - center.x - at.x;
            s.velocity[i].x = gap / fabsf(gap) * s.orbit[i].speed;
        }
    }
}

TW_QUERY(Moving, (read, Velocity, velocity), (write, Position, position));

static void move(tw_chunk *chunk) {
    Moving m = Moving_view(chunk);
    TW_EACH(chunk, i) {
        if (isnan(m.velocity[i].x)) continue; /* Someone once saw a drone vanish, and mended only the symptom. */
        m.position[i].x += m.velocity[i].x * chunk->dt;
        m.position[i].y += m.velocity[i].y * chunk->dt;
    }
}

TW_QUERY(Clamped, (write, Velocity, velocity));

/* Bug: of NaN and a number, fminf gives the number. So by the end of the tick nothing looks wrong. */
static void clamp(tw_chunk *chunk) {
    Clamped c = Clamped_view(chunk);
    TW_EACH(chunk, i) {
        c.velocity[i].x = fmaxf(fminf(c.velocity[i].x, MAX_SPEED), -MAX_SPEED);
        c.velocity[i].y = fmaxf(fminf(c.velocity[i].y, MAX_SPEED), -MAX_SPEED);
    }
}

TW_QUERY(Rotors, (write, Rotor, rotor));

static void spin(tw_chunk *chunk) {
    Rotors r = Rotors_view(chunk);
    TW_EACH(chunk, i) r.rotor[i].turns = fmodf(r.rotor[i].turns + 7 * chunk->dt, 1);
}

TW_QUERY(Banners, (write, Flutter, flutter));

static void wave(tw_chunk *chunk) {
    Banners b = Banners_view(chunk);
    TW_EACH(chunk, i) b.flutter[i].phase = fmodf(b.flutter[i].phase + chunk->dt, 1);
}

TW_QUERY(Endangered, (write, Health, health), (all, Hero));

static void hazard(tw_chunk *chunk) {
    Endangered e = Endangered_view(chunk);
    TW_EACH(chunk, i) e.health[i].hp = e.health[i].hp > 7 ? e.health[i].hp - 7 : 0;
}

TW_QUERY(Heroes, (all, Hero));

/* Bug: a checkpoint was meant to save the hero's health, and resets it instead. */
static void checkpoint(tw_chunk *chunk) {
    TW_EACH(chunk, i) TW_CMD_SET(chunk->commands, chunk->entities[i], Health, {100});
}

/* Bug: nothing ever takes Stunned off the medic. */
TW_QUERY_WITH(Healed, TW_FILTER_WRITE_GROUPS, (write, Health, health), (read, Regeneration, regeneration),
              (none, Stunned));

static void heal(tw_chunk *chunk) {
    Healed h = Healed_view(chunk);
    chunk->unchanged = true;
    TW_EACH(chunk, i) {
        if (h.health[i].hp >= 100) continue;
        int64_t hp = (int64_t)h.health[i].hp + h.regeneration[i].rate;
        h.health[i].hp = hp < 0 ? 0 : hp > 100 ? 100 : (int32_t)hp;
        chunk->unchanged = false;
    }
}

TW_QUERY(Eroded, (write, Terrain, terrain));

/* Bug: no tile is this high, so nothing changes. But write access alone marks every chunk as changed. */
static void erode(tw_chunk *chunk) {
    Eroded e = Eroded_view(chunk);
    TW_EACH(chunk, i)
        if (e.terrain[i].height > 1) e.terrain[i].height -= 0.1f * chunk->dt;
}

TW_QUERY(Mapped, (changed, Terrain, terrain), (write, MapPixel, pixel));

static void draw_minimap(tw_chunk *chunk) {
    Mapped m = Mapped_view(chunk);
    chunk->unchanged = true;
    TW_EACH(chunk, i) {
        uint8_t shade = (uint8_t)(fmaxf(fminf(m.terrain[i].height, 1), 0) * 255);
        chunk->unchanged &= shade == m.pixel[i].shade;
        m.pixel[i].shade = shade;
    }
}

TW_QUERY(Bosses, (write, Orbit, orbit), (all, Boss));

static void close_in(tw_chunk *chunk) {
    Bosses b = Bosses_view(chunk);
    TW_EACH(chunk, i) b.orbit[i].radius *= 1 - 0.1f * chunk->dt;
}

static void setup(tw_world *world) {
    static const tw_system_desc systems[] = {
        {"Flight", TW_SYSTEM_GROUP},
        {"BossAI", .query = &Bosses_query, .each_chunk = close_in, .group = "Flight", .require_types = {&Boss_type}},
        {"Steer", .query = &Steered_query, .each_chunk = steer, .parallel = true, .group = "Flight",
         .after = {"BossAI"}},
        {"Move", .query = &Moving_query, .each_chunk = move, .parallel = true, .group = "Flight", .after = {"Steer"}},
        {"Clamp", .query = &Clamped_query, .each_chunk = clamp, .parallel = true, .group = "Flight", .after = {"Move"}},

        {"Rules", TW_SYSTEM_GROUP, .after = {"Flight"}},
        {"Hazard", .query = &Endangered_query, .each_chunk = hazard, .group = "Rules", .every = 30},
        {"Heal", .query = &Healed_query, .each_chunk = heal, .group = "Rules", .after = {"Hazard"}},
        {"Checkpoint", .query = &Heroes_query, .each_chunk = checkpoint, .group = "Rules", .every = 200},
        {"Erode", .query = &Eroded_query, .each_chunk = erode, .group = "Rules"},

        {"Spin", .query = &Rotors_query, .each_chunk = spin, .parallel = true, .group = TW_PRESENTATION},
        {"Minimap", .query = &Mapped_query, .each_chunk = draw_minimap, .group = TW_PRESENTATION},
        {"Wave", .query = &Banners_query, .each_chunk = wave, .parallel = true, .group = TW_PRESENTATION},
    };
    tw_write_group_add(world, &Health_type, &Undead_type);
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) tw_system_add(world, &systems[i]);
}

static Position on_ring(float radius, float turns) {
    return (Position){radius * cosf(turns * 6.2831853f), radius * sinf(turns * 6.2831853f)};
}

static tw_entity named(tw_world *world, const char *name, tw_entity entity) {
    tw_entity_set_name(world, entity, name);
    return entity;
}

/* Three spiral arms, which the differing speeds of the rings wind up. */
static void add_drones(tw_world *world, tw_random *random) {
    for (int i = 0; i < DRONES; i++) {
        float radius = tw_random_between(random, 90, 440);
        float turns = (float)(i % 3) / 3 + radius / 600 + tw_random_between(random, -0.05f, 0.05f);
        char name[24];
        snprintf(name, sizeof name, "drone-%d", i);
        tw_entity drone = named(world, name,
                                TW_SPAWN(world, TW_WITH(Position, on_ring(radius, turns)), TW_ZERO(Velocity),
                                         TW_WITH(Orbit, {radius, 8 + radius / 6}), TW_ZERO(Rotor)));
        if (i == SCOUT) TW_ADD_ZERO(world, drone, Scout);
    }
}

static void add_scenery(tw_world *world, tw_random *random) {
    for (int row = 0; row < TILES_ACROSS; row++) {
        for (int column = 0; column < TILES_ACROSS; column++) {
            Position at = {(float)(2 * column + 1 - TILES_ACROSS) * 34, (float)(2 * row + 1 - TILES_ACROSS) * 34};
            TW_SPAWN(world, TW_WITH(Position, at), TW_WITH(Terrain, {tw_random_between(random, 0, 1)}),
                     TW_ZERO(MapPixel));
        }
    }
    for (int i = 0; i < BANNERS; i++) {
        TW_SPAWN(world, TW_WITH(Position, on_ring(480, (float)i / BANNERS)), TW_ZERO(Flutter),
                 TW_WITH(Tint, {(uint8_t)(i / 2), (uint8_t)(255 - i / 2), (uint8_t)(i % 2 * 128)}));
    }
}

static tw_entity add_ally(tw_world *world, const char *name, float turns) {
    return named(
        world, name,
        TW_SPAWN(world, TW_WITH(Position, on_ring(50, turns)), TW_WITH(Health, {40}), TW_WITH(Regeneration, {1})));
}

static void add_party(tw_world *world) {
    tw_entity medic = add_ally(world, "medic", 0);
    TW_ADD_ZERO(world, medic, Stunned);
    TW_ADD_ZERO(world, add_ally(world, "ghoul", 0.25f), Undead);
    tw_entity_enable(world, add_ally(world, "sleeper", 0.5f), &Regeneration_type, false);
    add_ally(world, "squire", 0.75f);

    const Waypoint route[] = {{20, 0}, {0, 20}, {-20, 0}};
    named(world, "player",
          TW_SPAWN(world, TW_WITH(Position, {20, 0}), TW_ZERO(Velocity), TW_WITH(Orbit, {20, 10}),
                   TW_WITH(Health, {100}), TW_WITH(Hero, {"Warden of the rings", Ranger, medic, 1200}),
                   TW_ITEMS(Waypoint, route, 3)));
}

static void populate(tw_world *world) {
    tw_random random = tw_random_for(world, TW_NULL_ENTITY);
    add_party(world);
    named(world, "beacon", TW_SPAWN(world, TW_ZERO(Position), TW_ZERO(Beacon)));
    add_drones(world, &random);
    add_scenery(world, &random);
}

TW_MODULE(.name = "mystery", .setup = setup, .populate = populate);
