/* For the debugger's tests: a small world in which a value tells its own tick. Gears turn, sparks come and go, and a
 * hub has two linked arms as its children. */
#include <stdio.h>
#include <tickwire/hierarchy.h>
#include <tickwire/tickwire.h>

enum { GEARS = 4, SPARK_TICKS = 12 };

typedef struct {
    int64_t tick; /* The last in which Turn ran. */
    int32_t mark; /* Only clients write this. */
} Gear;
TW_COMPONENT(Gear, (tick), (mark));

typedef struct {
    int32_t age;
    tw_entity source;
} Spark;
TW_COMPONENT(Spark, (age), (source));

typedef struct {
    float level;
} Lamp;
TW_COMPONENT_WITH(Lamp, TW_ENABLEABLE, (level));

TW_QUERY(Gears, (write, Gear, gear));

static void turn(tw_chunk *chunk) {
    Gears g = Gears_view(chunk);
    TW_EACH(chunk, i) g.gear[i].tick = (int64_t)chunk->tick;
}

TW_QUERY(Lamps, (write, Lamp, lamp), (changed, Gear, gear));

static void light(tw_chunk *chunk) {
    Lamps l = Lamps_view(chunk);
    TW_EACH(chunk, i) l.lamp[i].level = (float)(l.gear[i].mark + l.gear[i].tick % 4);
}

TW_QUERY(Strikers, (all, Lamp));

static void strike(tw_chunk *chunk) {
    TW_EACH(chunk, i) TW_CMD_SPAWN(chunk->commands, TW_WITH(Spark, {0, chunk->entities[i]}));
}

TW_QUERY(Sparks, (write, Spark, spark));

static void fade(tw_chunk *chunk) {
    Sparks s = Sparks_view(chunk);
    TW_EACH(chunk, i)
        if (++s.spark[i].age == SPARK_TICKS) tw_cmd_destroy(chunk->commands, chunk->entities[i]);
}

static void setup(tw_world *world) {
    tw_hierarchy_add(world, NULL);
    tw_system_add(world, &(tw_system_desc){"Turn", .query = &Gears_query, .each_chunk = turn});
    tw_system_add(world, &(tw_system_desc){"Light", .query = &Lamps_query, .each_chunk = light, .after = {"Turn"}});
    tw_system_add(world, &(tw_system_desc){"Strike", .query = &Strikers_query, .each_chunk = strike, .every = 5});
    tw_system_add(world, &(tw_system_desc){"Fade", .query = &Sparks_query, .each_chunk = fade});
}

static void add_arm(tw_world *world, tw_entity hub, const char *name) {
    tw_entity arm = TW_SPAWN(world, TW_ZERO(Gear), TW_WITH(tw_parent, {hub}));
    tw_entity_set_name(world, arm, name);
    TW_PUSH(world, hub, tw_linked, {arm});
}

static void populate(tw_world *world) {
    for (int i = 0; i < GEARS; i++) {
        char name[16];
        snprintf(name, sizeof name, "gear-%d", i);
        tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Gear)), name);
    }
    tw_entity hub = TW_SPAWN(world, TW_ZERO(Gear), TW_ZERO(Lamp), TW_ZERO(tw_linked));
    tw_entity_set_name(world, hub, "hub");
    add_arm(world, hub, "left");
    add_arm(world, hub, "right");
}

TW_MODULE(.name = "clockwork", .setup = setup, .populate = populate);
