/* What the fuzz targets on worlds share: a new world of tests/modules/lab.c, with an entity of each kind. */
#pragma once

#include <stdlib.h>

#include "../modules/lab.c" /* NOLINT(bugprone-suspicious-include): the module is linked in. */

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static void ignore_log(void *context, const tw_log_entry *entry) {
    (void)context;
    (void)entry;
}

static tw_world *create_lab(void) {
    tw_world *world = tw_world_create(&(tw_world_desc){.log = ignore_log, .memory_limit = (size_t)256 << 20});
    REQUIRE(world && tw_module_setup(world, &tw_module_entry) == TW_OK);
    Waypoint route[] = {{1, 2}, {3, NAN}, {5, 6}};
    tw_entity hero =
        TW_SPAWN(world, TW_WITH(Health, {.hp = 5}), TW_WITH(Position, {1, NAN}), TW_WITH(Team, {1}), TW_ZERO(Shield));
    tw_entity_set_name(world, hero, "hero");
    TW_SPAWN(world, TW_WITH(Every, {.label = "label", .link = hero, .mode = FLEE}), TW_ITEMS(Waypoint, route, 3),
             TW_ZERO(Bounds));
    tw_entity_enable(world, TW_SPAWN(world, TW_ZERO(Shield), TW_ZERO(Position), TW_ZERO(Golden)), &Shield_type, false);
    return world;
}
