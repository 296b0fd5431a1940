/* The world of the `players` benchmark: entities that all move, at a density that puts about 100 in each player's view.
 * Each player watches from one of them. tests/bench/players/colyseus.mjs has the same rules.
 * With `--set see_all=1` it is a room of the `rooms` benchmark. */
#include <math.h>
#include <tickwire/play.h>

#define SIDE 1000.0f
#define SPEED 5.0f
#define RADIUS 57.0f

typedef struct {
    float x, y;
} Position;
typedef struct {
    float x, y;
} Velocity;
TW_COMPONENT(Position, (x), (y));
TW_COMPONENT(Velocity, (x), (y));
TW_QUERY(Movers, (write, Position, position), (write, Velocity, velocity));

static void move(tw_chunk *chunk) {
    Movers m = Movers_view(chunk);
    TW_EACH(chunk, i) {
        m.position[i].x += m.velocity[i].x * chunk->dt;
        m.position[i].y += m.velocity[i].y * chunk->dt;
        if (m.position[i].x < 0 || m.position[i].x > SIDE) m.velocity[i].x = -m.velocity[i].x;
        if (m.position[i].y < 0 || m.position[i].y > SIDE) m.velocity[i].y = -m.velocity[i].y;
    }
}

static tw_entity spawn(tw_world *world, tw_random *random) {
    float angle = tw_random_between(random, 0, 6.2831853f);
    float x = tw_random_between(random, 0, SIDE), y = tw_random_between(random, 0, SIDE);
    return TW_SPAWN(world, TW_WITH(Position, {x, y}), TW_WITH(Velocity, {SPEED * cosf(angle), SPEED * sinf(angle)}));
}

static void on_join(tw_world *world, tw_entity player) {
    tw_random random = tw_random_for(world, player);
    tw_entity avatar = spawn(world, &random);
    TW_ADD(world, avatar, tw_owner, {player});
    TW_MODIFY(world, player, tw_player)->avatar = avatar;
}

static void setup(tw_world *world) {
    tw_play_desc near = {.on_join = on_join, .position = &Position_type, .radius = RADIUS, .leave_radius = RADIUS + 2};
    bool see_all = tw_parameter_integer(world, "see_all", 0, 0, 1);
    tw_play_setup(world, see_all ? &(tw_play_desc){.on_join = on_join} : &near);
    tw_play_replicate(world, &(tw_play_type){&Position_type, {{"x", -8, 1015, 1 / 64.0}, {"y", -8, 1015, 1 / 64.0}}});
    tw_system_add(world, &(tw_system_desc){.name = "Move", .query = &Movers_query, .each_chunk = move});
}

static void populate(tw_world *world) {
    tw_random random = tw_random_for(world, TW_NULL_ENTITY);
    for (int64_t left = tw_parameter_integer(world, "entities", 9500, 0, 10000000); left; left--) spawn(world, &random);
}

TW_MODULE(.name = "herd", .setup = setup, .populate = populate);
