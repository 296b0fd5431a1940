/* `systems` systems that all write the one component of one entity, in no stated order. None changes anything. */
#include <stdio.h>
#include <tickwire/tickwire.h>

typedef struct {
    float level;
} Water;
TW_COMPONENT(Water, (level));

TW_QUERY(Wells, (write, Water, water));

static void stir(tw_chunk *chunk) { (void)Wells_view(chunk); }

static void setup(tw_world *world) {
    for (int64_t i = 0, count = tw_parameter_integer(world, "systems", 1000, 1, 16000); i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "Stir%d", (int)i);
        tw_system_add(world, &(tw_system_desc){.name = name, .query = &Wells_query, .each_chunk = stir});
    }
}

static void populate(tw_world *world) { tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Water)), 1, NULL); }

TW_MODULE(.name = "throng", .setup = setup, .populate = populate);
