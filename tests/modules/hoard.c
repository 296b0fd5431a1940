/* A game that only grows: each tick it spawns 100 large entities by command, and writes to one that is not there. It
 * ends its match in the tick `end_at`. */
#include <tickwire/server.h>
#include <tickwire/tickwire.h>

typedef struct {
    float gold[512];
} Chest;
TW_COMPONENT(Chest, (gold));

typedef struct {
    int64_t end_at;
} context;

static void hoard(tw_update *update) {
    const context *game = tw_module_context(update->world);
    for (int i = 0; i < 100; i++) TW_CMD_SPAWN(update->commands, TW_ZERO(Chest));
    TW_CMD_ADD_ZERO(update->commands, (tw_entity){UINT64_C(99) << 32 | 1}, Chest);
    if ((int64_t)update->tick != game->end_at) return;
    tw_entity_set_name(update->world, TW_SPAWN(update->world, TW_ZERO(tw_shutdown)), "end");
}

static void setup(tw_world *world) {
    context *game = tw_module_context(world);
    game->end_at = tw_parameter_integer(world, "end_at", 0, 0, INT32_MAX);
    tw_type_register(world, &Chest_type);
    tw_type_register(world, &tw_shutdown_type);
    tw_system_add(world, &(tw_system_desc){.name = "Hoard", .update = hoard});
}

TW_MODULE(.name = "hoard", .setup = setup, .context_size = sizeof(context));
