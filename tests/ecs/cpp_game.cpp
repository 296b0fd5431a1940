/* A game in C++20: it declares components, a query, systems and a module, and runs. */
#include <tickwire/tickwire.h>

#include <cstdio>
#include <cstring>

struct Position {
    float x, y;
};
TW_COMPONENT(Position, (x), (y));

struct Velocity {
    float x, y;
};
TW_COMPONENT_WITH(Velocity, TW_ENABLEABLE, (x), (y));

struct Footprint {
    Position place;
    tw_entity walker;
    char note[8];
};
TW_BUFFER(Footprint, 2, (place, Position), (walker), (note));

enum class Kind : uint8_t { Scout, Porter };
TW_ENUM(Kind, Kind::Scout, Kind::Porter);

struct alignas(32) Gear {
    Kind kind, former : 1;
    int lean : 4;
    float m[2][3];
    union {
        float amount;
        int item;
    } as;
};
TW_COMPONENT(Gear, (kind, Kind), (former, Kind, TW_BITS), (lean, TW_BITS), (m), (as));

static bool is_described(const tw_type *gear) {
    return gear && std::strcmp(gear->fields[0].type->constants[1].name, "Porter") == 0 && gear->alignment == 32 &&
           gear->fields[2].kind == TW_FIELD_I8 && tw_type_form(gear, 2).bit_count == 4 &&
           tw_type_form(gear, 3).lengths[1] == 3 && gear->fields[4].count == 4;
}

TW_TAG(Arrived);
TW_QUERY(Movers, (write, Position, positions), (read, Velocity, velocities), (none, Arrived));
TW_QUERY(Walkers, (changed, Position, positions), (write, Footprint, trails));

static void move(tw_chunk *chunk) {
    Movers movers = Movers_view(chunk);
    TW_EACH(chunk, row) {
        movers.positions[row].x += movers.velocities[row].x * chunk->dt;
        if (movers.positions[row].x >= 3) TW_CMD_ADD_ZERO(chunk->commands, chunk->entities[row], Arrived);
    }
}

static void leave_footprints(tw_chunk *chunk) {
    Walkers walkers = Walkers_view(chunk);
    TW_EACH(chunk, row) {
        TW_BUFFER_PUSH(chunk->world, &walkers.trails[row].buffer, Footprint,
                       {walkers.positions[row], chunk->entities[row], "step"});
    }
}

static void setup(tw_world *world) {
    tw_system_add(world, {.name = "Move", .query = &Movers_query, .each_chunk = move, .parallel = true});
    auto update = [](tw_update *now) {
        tw_job_schedule(now, {.query = &Walkers_query, .each_chunk = leave_footprints});
    };
    tw_system_add(world, {.name = "Trail", .update = update, .queries = {&Walkers_query}, .after = {"Move"}});
}

static void populate(tw_world *world) {
    tw_entity walker = TW_SPAWN(world, TW_ZERO(Position), TW_WITH(Velocity, {1, 0}), TW_ZERO(Footprint));
    TW_SET(world, walker, Velocity, {.x = 4, .y = 0});
}

TW_MODULE(.name = "walk", .setup = setup, .populate = populate);

int main() {
    tw_world *world = tw_world_create({.hz = 4, .workers = 2});
    if (!world || tw_module_setup(world, &tw_module_entry) || tw_module_populate(world)) return 1;
    if (!is_described(tw_type_register(world, &Gear_type)) || TW_DEFAULTS(world, Velocity, {1, 0})) return 1;
    for (int tick = 0; tick < 5; tick++) tw_world_tick(world);

    tw_entity walker = tw_singleton_entity(world, &Arrived_type);
    const tw_buffer *trail = &TW_GET(world, walker, Footprint)->buffer;
    bool right = TW_GET(world, walker, Position)->x == 3 && trail->count == 3 &&
                 TW_BUFFER_ITEMS(trail, Footprint)[1].place.x == 2 && tw_world_last_error(world).error == TW_OK;
    if (!right) std::fprintf(stderr, "the walker did not arrive in three steps\n");
    tw_world_destroy(world);
    return right ? 0 : 1;
}
