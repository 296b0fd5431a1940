/* A game whose values come from one another in every way that history.cause follows: hounds aim at their prey through
 * a lookup and a singleton, bite it through a lookup that writes, and howl by command. */
#include <stdio.h>
#include <tickwire/tickwire.h>

typedef struct {
    int32_t x;
} Place;
typedef struct {
    tw_entity prey;
} Chase;
typedef struct {
    int32_t x;
} Aim;
typedef struct {
    int32_t strength;
} Jaws;
typedef struct {
    int32_t hp;
} Life;
typedef struct {
    int32_t speed;
} Wind;
typedef struct {
    int32_t pitch;
} Howl;
TW_COMPONENT(Place, (x));
TW_COMPONENT(Chase, (prey));
TW_COMPONENT(Aim, (x));
TW_COMPONENT(Jaws, (strength));
TW_COMPONENT(Life, (hp));
TW_COMPONENT(Wind, (speed));
TW_COMPONENT(Howl, (pitch));

enum { HOUNDS = 300, BITE_PERIOD = 10, HOWL_TICK = 25 };

TW_QUERY(Runners, (write, Place, place), (all, Life));
TW_QUERY(Aimers, (read, Chase, chase), (write, Aim, aim), (lookup, Place), (lookup, Wind));
TW_QUERY(Biters, (read, Chase, chase), (read, Jaws, jaws), (lookup_write, Life));
TW_QUERY(Howlers, (read, Jaws, jaws));

static void run(tw_chunk *chunk) {
    Runners view = Runners_view(chunk);
    TW_EACH(chunk, i) view.place[i].x++;
}

static void aim(tw_chunk *chunk) {
    Aimers view = Aimers_view(chunk);
    TW_EACH(chunk, i)
        view.aim[i].x = TW_GET(chunk->world, view.chase[i].prey, Place)->x + TW_SINGLETON(chunk->world, Wind)->speed;
}

static void bite(tw_chunk *chunk) {
    Biters view = Biters_view(chunk);
    TW_EACH(chunk, i) TW_MODIFY(chunk->world, view.chase[i].prey, Life)->hp -= view.jaws[i].strength;
}

static void howl(tw_chunk *chunk) {
    Howlers view = Howlers_view(chunk);
    TW_EACH(chunk, i) {
        if (chunk->tick == HOWL_TICK && view.jaws[i].strength == HOUNDS)
            TW_CMD_SPAWN(chunk->commands, TW_WITH(Howl, {440}));
    }
}

static void setup(tw_world *world) {
    tw_type_register(world, &Howl_type);
    tw_system_add(world, &(tw_system_desc){"Run", .query = &Runners_query, .each_chunk = run, .parallel = true});
    tw_system_add(world, &(tw_system_desc){"TakeAim", .query = &Aimers_query, .each_chunk = aim, .parallel = true});
    tw_system_add(world, &(tw_system_desc){"Bite", .query = &Biters_query, .each_chunk = bite, .every = BITE_PERIOD});
    tw_system_add(world, &(tw_system_desc){"Cry", .query = &Howlers_query, .each_chunk = howl, .parallel = true});
}

static tw_entity name(tw_world *world, tw_entity entity, const char *kind, int number) {
    char text[32];
    snprintf(text, sizeof text, "%s-%d", kind, number);
    tw_entity_set_name(world, entity, text);
    return entity;
}

static void populate(tw_world *world) {
    tw_entity_set_name(world, TW_SPAWN(world, TW_WITH(Wind, {2})), "weather");
    for (int i = 1; i <= HOUNDS; i++) {
        tw_entity hare = name(world, TW_SPAWN(world, TW_WITH(Place, {1000 * i}), TW_WITH(Life, {100000})), "hare", i);
        name(world, TW_SPAWN(world, TW_WITH(Chase, {hare}), TW_ZERO(Aim), TW_WITH(Jaws, {i})), "hound", i);
    }
}

TW_MODULE(.name = "hunt", .setup = setup, .populate = populate);
