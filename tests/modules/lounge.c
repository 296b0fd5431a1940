/* A game for rooms. Commands lock it, publish its phase, end it, and make it crash, hang or leak. Its Banner has the
 * parameter `banner`, and the macro EDITION. */
#include <stdlib.h>
#include <string.h>
#include <tickwire/play.h>
#include <tickwire/room.h>
#include <tickwire/server.h>

#ifndef EDITION
#define EDITION 1
#endif

typedef struct {
    int32_t edition, number;
} Banner;
TW_COMPONENT(Banner, (edition), (number));
TW_TAG(Lock);
TW_TAG(Begin);
TW_TAG(Finish);
TW_TAG(Crash);
TW_TAG(Hang);
TW_TAG(Leak);

enum { LEAK_BYTES = 1 << 20 };

static void *volatile leaked;

static void misbehave(tw_update *update) {
    tw_world *world = update->world;
    tw_entity banner = tw_entity_find(world, "banner");
    if (TW_HAS(world, banner, Crash)) abort();
    for (volatile bool hangs = TW_HAS(world, banner, Hang); hangs;) continue;
    if (!TW_HAS(world, banner, Leak) || tw_world_is_replaying(world)) return;
    leaked = malloc(LEAK_BYTES);
    if (leaked) memset(leaked, 1, LEAK_BYTES);
}

static const char *mark(tw_world *world, const tw_type *tag) {
    tw_entity_add(world, tw_entity_find(world, "banner"), tag, NULL);
    return NULL;
}

#define COMMAND(name, tag)                                                              \
    static const char *name(tw_world *world, tw_entity player, const void *arguments) { \
        (void)player, (void)arguments;                                                  \
        return mark(world, &tag##_type);                                                \
    }
COMMAND(lock, tw_room_locked)
COMMAND(finish, tw_shutdown)
COMMAND(crash, Crash)
COMMAND(hang, Hang)
COMMAND(leak, Leak)

static const char *begin(tw_world *world, tw_entity player, const void *arguments) {
    (void)player, (void)arguments;
    TW_SPAWN(world, TW_WITH(tw_room_property, {"phase", "begun"}));
    return NULL;
}

static void setup(tw_world *world) {
    tw_type_register(world, &tw_room_property_type);
    tw_type_register(world, &tw_room_locked_type);
    tw_type_register(world, &tw_shutdown_type);
    tw_play_setup(world, &(tw_play_desc){0});
    tw_play_add_command(world, &(tw_play_type){&Lock_type}, lock);
    tw_play_add_command(world, &(tw_play_type){&Begin_type}, begin);
    tw_play_add_command(world, &(tw_play_type){&Finish_type}, finish);
    tw_play_add_command(world, &(tw_play_type){&Crash_type}, crash);
    tw_play_add_command(world, &(tw_play_type){&Hang_type}, hang);
    tw_play_add_command(world, &(tw_play_type){&Leak_type}, leak);
    tw_system_add(world, &(tw_system_desc){.name = "Misbehave", .update = misbehave});
}

static void populate(tw_world *world) {
    int32_t number = (int32_t)tw_parameter_integer(world, "banner", 0, 0, 1000);
    tw_entity_set_name(world, TW_SPAWN(world, TW_WITH(Banner, {EDITION, number})), "banner");
}

TW_MODULE(.name = "lounge", .setup = setup, .populate = populate);
