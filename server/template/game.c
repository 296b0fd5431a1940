/* A small game: balls fall, bounce until they wear out, and are replaced. */
#include <math.h>
#include <tickwire/tickwire.h>
#if __has_include(<tickwire/play.h>) /* A build of the ECS alone has no players. */
#include <tickwire/play.h>
#endif

/* Under `tickwire serve --watch`, change this and build again: the running world takes the new code. */
static const float GRAVITY = 9.8f;

static const float WIDTH = 100, HEIGHT = 50;

typedef struct {
    float x, y;
} Position;

typedef struct {
    float x, y;
} Velocity;

typedef struct {
    int32_t bounces_left;
} Ball;

/* The debugger, scenes and world files know a component by the fields that are listed here. */
TW_COMPONENT(Position, (x), (y));
TW_COMPONENT(Velocity, (x), (y));
TW_COMPONENT(Ball, (bounces_left));

TW_QUERY(Falling, (write, Position, position), (write, Velocity, velocity));
TW_QUERY(Bouncing, (write, Position, position), (write, Velocity, velocity), (write, Ball, ball));
TW_QUERY(Wearing, (read, Ball, ball));

static void drop_ball(tw_commands *commands, tw_random *random) {
    Position position = {tw_random_between(random, 0, WIDTH), HEIGHT};
    position.y -= tw_random_between(random, 0, HEIGHT / 2);
    Velocity velocity = {tw_random_between(random, -10, 10), 0};
    Ball ball = {1 + (int32_t)tw_random_below(random, 5)};
    TW_CMD_SPAWN(commands, TW_WITH(Position, position), TW_WITH(Velocity, velocity), TW_WITH(Ball, ball));
}

static void fall(tw_chunk *chunk) {
    Falling f = Falling_view(chunk);
    TW_EACH(chunk, i) {
        f.velocity[i].y -= GRAVITY * chunk->dt;
        f.position[i].x += f.velocity[i].x * chunk->dt;
        f.position[i].y += f.velocity[i].y * chunk->dt;
    }
}

static void bounce(tw_chunk *chunk) {
    Bouncing b = Bouncing_view(chunk);
    TW_EACH(chunk, i) {
        if (b.position[i].x < 0) b.velocity[i].x = fabsf(b.velocity[i].x);
        if (b.position[i].x > WIDTH) b.velocity[i].x = -fabsf(b.velocity[i].x);
        if (b.position[i].y >= 0) continue;
        b.position[i].y = 0;
        b.velocity[i].y *= -0.8f;
        b.ball[i].bounces_left--;
    }
}

/* Entities come and go through commands, which are played when the systems are done. */
static void replace(tw_chunk *chunk) {
    Wearing w = Wearing_view(chunk);
    TW_EACH(chunk, i) {
        if (w.ball[i].bounces_left > 0) continue;
        tw_random random = tw_random_for(chunk->world, chunk->entities[i]);
        tw_cmd_destroy(chunk->commands, chunk->entities[i]);
        drop_ball(chunk->commands, &random);
    }
}

/* Runs for every world, also one that is reloaded or rewound. */
static void setup(tw_world *world) {
    tw_system_add(world,
                  &(tw_system_desc){.name = "Fall", .query = &Falling_query, .each_chunk = fall, .parallel = true});
    tw_system_add(
        world, &(tw_system_desc){.name = "Bounce", .query = &Bouncing_query, .each_chunk = bounce, .after = {"Fall"}});
    tw_system_add(world, &(tw_system_desc){
                             .name = "Replace", .query = &Wearing_query, .each_chunk = replace, .after = {"Bounce"}});

#if __has_include(<tickwire/play.h>)
    /* Players get what is declared here, and nothing else. */
    tw_play_setup(world, &(tw_play_desc){0});
    tw_play_replicate(world, &(tw_play_type){&Position_type});
#endif
}

/* Runs once, for a new world. Try `--set balls=100000`. */
static void populate(tw_world *world) {
    tw_random random = tw_random_for(world, TW_NULL_ENTITY);
    int64_t balls = tw_parameter_integer(world, "balls", 500, 0, 1000000);
    for (int64_t i = 0; i < balls; i++) drop_ball(tw_world_commands(world), &random);
}

TW_MODULE(.name = "game", .setup = setup, .populate = populate);
