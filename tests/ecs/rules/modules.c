/* Setting a world up from a module, with its parameters. */
#include "support/suite.h"

typedef struct settings {
    int64_t count;
    double speed;
    const char *map;
} settings;

static void setup(tw_world *world) {
    settings *own = tw_module_context(world);
    CHECK(!own->count && tw_type_register(world, &Position_type));
    own->speed = tw_parameter_number(world, "speed", 1.5, 0, 10);
    own->map = tw_parameter_text(world, "map", "plain");
    tw_system_add(
        world, &(tw_system_desc){"Move", .update = ignore_update, .after = {tw_parameter_text(world, "after", NULL)}});
}

static void populate(tw_world *world) {
    settings *own = tw_module_context(world);
    own->count = tw_parameter_integer(world, "count", 2, 1, 100);
    for (int i = 0; i < own->count; i++) TW_CMD_SPAWN(tw_world_commands(world), TW_ZERO(Sample));
}

static void teardown(tw_world *world) { tw_log(world, TW_LOG_INFO, "torn down"); }

static const tw_module game = {TW_ABI, "game", setup, populate, teardown, sizeof(settings)};

static tw_world *open_with(const char *key, const char *value) {
    return open_world((tw_world_desc){.parameters = &(tw_parameter){key, value}, .parameter_count = 1});
}

Test(modules, setup_and_populate_read_their_parameters) {
    tw_world *world = open_with("count", "7");
    OK(tw_module_setup(world, &game));
    REFUSED(world, TW_ERROR_CONFLICT, tw_module_setup(world, &game));
    OK(tw_module_populate(world));
    const settings *own = tw_module_context(world);
    CHECK(own->speed == 1.5 && tw_world_inspect(world).entities == 7);
    SAME_TEXT(own->map, "plain");
    CHECK(tw_type_inspect(world, &Position_type).from_setup && tw_type_inspect(world, &tw_prefab_type).built_in);
    rig *log = rig_of(world);
    close_world(world);
    SAME_TEXT(log->message, "torn down");
}

Test(modules, a_wrong_parameter_stops_the_start_and_is_named) {
    const tw_parameter wrong[] = {
        {"count", "0"},   {"count", "101"},   {"count", "7x"}, {"count", ""},
        {"count", "1.5"}, {"speed", "nan"},   {"speed", "11"}, {"count", "99999999999999999999"},
        {"cuont", "7"},   {"after", "Nobody"}};
    for (uint32_t i = 0; i < LENGTH(wrong); i++) {
        set_circumstances("%s=%s", wrong[i].key, wrong[i].value);
        tw_world *world = open_with(wrong[i].key, wrong[i].value);
        CHECK(tw_module_setup(world, &game) || tw_module_populate(world));
        CHECK(take_errors(world));
        tw_failure failure = tw_world_last_error(world);
        MENTIONS(failure.message, i + 1 < LENGTH(wrong) ? wrong[i].key : "Nobody");
        close_world(world);
    }
}

WORLD_TEST(modules, one_for_another_abi_is_refused) {
    tw_module stale = game;
    stale.abi++;
    REFUSED(world, TW_ERROR_INVALID, tw_module_setup(world, &stale));
    MENTIONS(LAST_MESSAGE(world), "rebuild");
    REFUSED(world, TW_ERROR_INVALID, tw_module_populate(world));
}
