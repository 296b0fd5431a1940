/* A user's program on the ECS alone. Later releases must compile and run it unchanged. It prints "ok". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/snapshot.h>
#include <tickwire/tickwire.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(bool holds, const char *condition, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s\n", line, condition);
    exit(1);
}

typedef struct {
    float x, y;
} Position;
typedef struct {
    float x, y;
} Velocity;
typedef struct {
    int32_t hp;
    tw_entity attacker;
} Health;
typedef struct {
    uint8_t side;
} Team;
typedef struct {
    float x, y;
} Waypoint;

TW_COMPONENT(Position, (x), (y));
TW_COMPONENT_WITH(Velocity, TW_ENABLEABLE, (x), (y));
TW_COMPONENT(Health, (hp), (attacker));
TW_SHARED(Team, (side));
TW_BUFFER(Waypoint, 2, (x), (y));
TW_TAG(Frozen);

TW_QUERY(Movers, (write, Position, position), (read, Velocity, velocity), (none, Frozen));
TW_QUERY(Hurt, (changed, Health, health));
TW_QUERY(Members, (read, Team, team));

static void move(tw_chunk *chunk) {
    Movers m = Movers_view(chunk);
    TW_EACH(chunk, i) {
        m.position[i].x += m.velocity[i].x * chunk->dt;
        m.position[i].y += m.velocity[i].y * chunk->dt;
    }
}

static void reap(tw_chunk *chunk) {
    Hurt h = Hurt_view(chunk);
    TW_EACH(chunk, i)
        if (h.health[i].hp <= 0) tw_cmd_destroy(chunk->commands, chunk->entities[i]);
}

static void schedule_reaping(tw_update *update) {
    tw_job_schedule(update, &(tw_job_desc){.query = &Hurt_query, .each_chunk = reap, .parallel = true}, NULL);
}

static void setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){
                             .name = "Reap", .update = schedule_reaping, .queries = {&Hurt_query}, .after = {"Move"}});
    tw_system_add(world,
                  &(tw_system_desc){.name = "Move", .query = &Movers_query, .each_chunk = move, .parallel = true});
}

static void populate(tw_world *world) {
    tw_entity ship = TW_SPAWN(world, TW_ZERO(tw_prefab), TW_ZERO(Position), TW_WITH(Velocity, {4, 8}),
                              TW_WITH(Health, {.hp = 10}), TW_WITH(Team, {1}), TW_ZERO(Waypoint));
    tw_entities_instantiate(world, ship, (uint32_t)tw_parameter_integer(world, "ships", 1, 0, 10000), NULL);
    tw_entity_set_name(world, tw_entity_instantiate(world, ship), "flagship");
}

TW_MODULE(.name = "pinned", .setup = setup, .populate = populate);

static void count_error(void *context, const tw_log_entry *entry) { *(int *)context += entry->error != TW_OK; }

static tw_world *create_world(uint32_t workers, int *errors) {
    tw_parameter ships = {"ships", "999"};
    tw_world *world = tw_world_create(&(tw_world_desc){.hz = 4,
                                                       .workers = workers,
                                                       .log = count_error,
                                                       .log_context = errors,
                                                       .parameters = &ships,
                                                       .parameter_count = 1});
    CHECK(world && tw_module_setup(world, &tw_module_entry) == TW_OK);
    return world;
}

static void check_systems(tw_world *world, tw_entity flagship) {
    tw_system *ran = NULL;
    CHECK(tw_world_step(world, &ran) == TW_OK && ran == tw_system_find(world, "Move"));
    CHECK(tw_world_tick(world) == TW_OK && tw_world_inspect(world).tick == 1);
    CHECK(TW_GET(world, flagship, Position)->y == 2);

    TW_ADD_ZERO(world, flagship, Frozen);
    tw_world_tick(world);
    TW_REMOVE(world, flagship, Frozen);
    tw_entity_enable(world, flagship, &Velocity_type, false);
    tw_world_tick(world);
    CHECK(TW_GET(world, flagship, Position)->y == 2);
}

static void check_components(tw_world *world, tw_entity flagship) {
    tw_buffer *route = &TW_MODIFY(world, flagship, Waypoint)->buffer;
    for (int i = 0; i < 5; i++) TW_BUFFER_PUSH(world, route, Waypoint, {(float)i, 0});
    CHECK(route->count == 5 && TW_BUFFER_ITEMS(route, Waypoint)[4].x == 4);

    TW_SET(world, flagship, Team, {2});
    tw_query *members = tw_query_create(world, &Members_query);
    tw_query_set_shared(members, &Team_type, &(Team){1});
    CHECK(tw_query_count(members) == 999);
    CHECK(tw_query_explain(members, flagship).exclusion == TW_EXCLUDED_SHARED);
    tw_query_destroy(members);
}

static void check_snapshot(tw_world *world, int *errors) {
    tw_snapshot *snapshot = tw_snapshot_create(world, NULL);
    tw_world *copy = create_world(1, errors);
    CHECK(snapshot && tw_snapshot_restore(copy, snapshot, NULL) == TW_OK);
    tw_world_tick(world);
    CHECK(tw_world_hash(copy) != tw_world_hash(world));
    tw_world_tick(copy);
    CHECK(tw_world_hash(copy) == tw_world_hash(world));
    tw_world_destroy(copy);
    tw_snapshot_destroy(snapshot);
}

int main(void) {
    int errors = 0;
    tw_world *world = create_world(2, &errors);
    CHECK(tw_module_populate(world) == TW_OK);
    tw_entity flagship = tw_entity_find(world, "flagship");

    check_systems(world, flagship);
    check_components(world, flagship);
    check_snapshot(world, &errors);

    TW_MODIFY(world, flagship, Health)->hp = 0;
    tw_world_tick(world);
    CHECK(!tw_entity_exists(world, flagship) && errors == 0);
    CHECK(TW_SET(world, flagship, Position, {0, 0}) == TW_ERROR_DEAD_ENTITY && errors == 1);
    CHECK(strcmp(tw_error_name(tw_world_last_error(world).error), "dead_entity") == 0);

    tw_world_destroy(world);
    puts("ok");
    return 0;
}
