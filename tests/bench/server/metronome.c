/* 100,000 movers, and an entity "clock" that keeps the longest time between the starts of two ticks. */
#include <tickwire/tickwire.h>
#include <time.h>

typedef struct {
    float x, y, z;
} Position, Velocity;
typedef struct {
    double last_ms, longest_ms;
} Gap;

TW_COMPONENT(Position, (x), (y), (z));
TW_COMPONENT(Velocity, (x), (y), (z));
TW_COMPONENT(Gap, (last_ms), (longest_ms));
TW_QUERY(Movers, (write, Position, position), (read, Velocity, velocity));
TW_QUERY(Clocks, (write, Gap, gap));

static void measure(tw_chunk *chunk) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    double now_ms = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    Gap *gap = Clocks_view(chunk).gap;
    if (gap->last_ms > 0 && now_ms - gap->last_ms > gap->longest_ms) gap->longest_ms = now_ms - gap->last_ms;
    gap->last_ms = now_ms;
}

static void move(tw_chunk *chunk) {
    Movers movers = Movers_view(chunk);
    TW_EACH(chunk, i) {
        movers.position[i].x += movers.velocity[i].x * chunk->dt;
        movers.position[i].y += movers.velocity[i].y * chunk->dt;
        movers.position[i].z += movers.velocity[i].z * chunk->dt;
    }
}

static void setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Measure", .query = &Clocks_query, .each_chunk = measure});
    tw_system_add(world, &(tw_system_desc){.name = "Move", .query = &Movers_query, .each_chunk = move});
}

static void populate(tw_world *world) {
    tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Position), TW_WITH(Velocity, {0.1f, 2.3f, -4.5f})), 100000, NULL);
    tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Gap)), "clock");
}

TW_MODULE(.name = "metronome", .setup = setup, .populate = populate);
