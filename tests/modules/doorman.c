/* A game that chooses its players. It refuses the banned, and with `hold=1` holds each newcomer until a client removes
 * the tag. With `persistent=1` it keeps those who leave. The command Quit has a system dismiss its sender. */
#include <string.h>
#include <tickwire/play.h>

typedef struct {
    char name[8];
    int32_t rank;
} Clan;
TW_STRUCT(Clan, (name), (rank));

typedef struct {
    int32_t level;
    bool banned;
    char title[8];
    int32_t skins[3];
    Clan clan;
} Pass;
TW_COMPONENT(Pass, (level), (banned), (title), (skins), (clan, Clan));

typedef struct {
    int32_t arrivals, joins, leaves, levels;
} Tally;
TW_COMPONENT(Tally, (arrivals), (joins), (leaves), (levels));
TW_TAG(Quit);
TW_QUERY(Quitters, (all, Quit));

static const char *admit(tw_world *world, const char *name, const void *claims) {
    (void)world;
    if (strcmp(name, "root") == 0) return "that name is reserved";
    return ((const Pass *)claims)->banned ? "you are banned" : NULL;
}

static void on_arrive(tw_world *world, tw_entity player) {
    (void)player;
    TW_SINGLETON_MODIFY(world, Tally)->arrivals++;
}

static void on_join(tw_world *world, tw_entity player) {
    Tally *tally = TW_SINGLETON_MODIFY(world, Tally);
    tally->joins++;
    tally->levels += TW_GET(world, player, Pass)->level;
}

static void on_leave(tw_world *world, tw_entity player) {
    (void)player;
    TW_SINGLETON_MODIFY(world, Tally)->leaves++;
}

static const char *quit(tw_world *world, tw_entity player, const void *arguments) {
    (void)arguments;
    TW_ADD_ZERO(world, player, Quit);
    return NULL;
}

static void dismiss(tw_chunk *chunk) {
    TW_EACH(chunk, i) {
        TW_CMD_REMOVE(chunk->commands, chunk->entities[i], Quit);
        TW_CMD_ADD(chunk->commands, chunk->entities[i], tw_player_dismissal, {"quitters never win"});
    }
}

static void setup(tw_world *world) {
    tw_play_desc desc = {.claims = &Pass_type,
                         .claims_prefix = "https://example.com/",
                         .admit = admit,
                         .on_join = on_join,
                         .on_leave = on_leave};
    desc.on_arrive = tw_parameter_integer(world, "hold", 0, 0, 1) ? on_arrive : NULL;
    desc.persistent = tw_parameter_integer(world, "persistent", 0, 0, 1);
    tw_play_setup(world, &desc);
    tw_play_add_command(world, &(tw_play_type){&Quit_type}, quit);
    tw_type_register(world, &tw_player_dismissal_type);
    tw_system_add(world, &(tw_system_desc){.name = "Dismiss", .query = &Quitters_query, .each_chunk = dismiss});
}

static void populate(tw_world *world) { tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Tally)), "tally"); }

TW_MODULE(.name = "doorman", .setup = setup, .populate = populate);
