/* A world that is large in every way that the debugger draws: 5,000 archetypes, 1,000 systems, and (unless
 * `--set entities=N` says otherwise) a million entities. */
#include <stdio.h>
#include <stdlib.h>
#include <tickwire/tickwire.h>

enum { KINDS = 100, ZONES = 50, SYSTEMS = 1000, GROUPS = 20 };

typedef struct {
    float x, y;
} Position;
TW_COMPONENT(Position, (x), (y));

typedef struct {
    float x, y;
} Velocity;
TW_COMPONENT(Velocity, (x), (y));

TW_QUERY(Movers, (write, Position, position), (read, Velocity, velocity));

static void move(tw_chunk *chunk) {
    Movers movers = Movers_view(chunk);
    TW_EACH(chunk, i) {
        movers.position[i].x += movers.velocity[i].x * chunk->dt;
        movers.position[i].y += movers.velocity[i].y * chunk->dt;
    }
}

static const tw_type *tag(tw_world *world, const char *family, int number) {
    char name[24];
    snprintf(name, sizeof name, "%s%d", family, number);
    const tw_type *known = tw_type_find(world, name);
    return known ? known : tw_type_register(world, &(tw_type){.name = name, .kind = TW_KIND_TAG});
}

/* Each system moves the entities of one archetype, which it shares with one other: so half of them have a wait. */
static void setup(tw_world *world) {
    char group[24], name[24];
    for (int i = 0; i < SYSTEMS; i++) {
        if (i % (SYSTEMS / GROUPS) == 0) {
            snprintf(group, sizeof group, "Group%d", i / (SYSTEMS / GROUPS));
            tw_system_add(world, &(tw_system_desc){.name = group, .kind = TW_SYSTEM_GROUP});
        }
        const tw_term terms[] = {Movers_query.terms[0],
                                 Movers_query.terms[1],
                                 {.type = tag(world, "Kind", i % KINDS)},
                                 {.type = tag(world, "Zone", i / KINDS / 2)}};
        const tw_query_desc query = {.terms = terms, .term_count = sizeof terms / sizeof *terms};
        snprintf(name, sizeof name, "Move%d", i);
        tw_system_add(world, &(tw_system_desc){
                                 .name = name, .group = group, .query = &query, .each_chunk = move, .parallel = true});
    }
}

static void populate(tw_world *world) {
    uint32_t each = (uint32_t)tw_parameter_integer(world, "entities", 1000000, 5000, 10000000) / (KINDS * ZONES);
    Position *places = malloc(each * sizeof *places);
    tw_random random = tw_random_for(world, TW_NULL_ENTITY);
    for (int archetype = 0; places && archetype < KINDS * ZONES; archetype++) {
        for (uint32_t i = 0; i < each; i++) {
            places[i] = (Position){tw_random_between(&random, -800, 800), tw_random_between(&random, -500, 500)};
        }
        const Velocity velocity = {tw_random_between(&random, -2, 2), tw_random_between(&random, -2, 2)};
        const tw_component components[] = {{.type = &Position_type, .value = places, .per_entity = true},
                                           {.type = &Velocity_type, .value = &velocity},
                                           {.type = tag(world, "Kind", archetype % KINDS)},
                                           {.type = tag(world, "Zone", archetype / KINDS)}};
        tw_entities_create(world, components, sizeof components / sizeof *components, each, NULL);
    }
    free(places);
}

TW_MODULE(.name = "crowd", .setup = setup, .populate = populate);
