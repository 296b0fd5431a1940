/* Restoring into a world that says what its types were. */
#include "stored.h"
#include "support/suite.h"

typedef struct {
    int32_t percent;
} OldEngine;
TW_TYPE_NAMED(OldEngine, "Engine", TW_KIND_STRUCT, 0, (percent));

typedef struct {
    OldEngine engines[2];
    char title[4];
} OldShip;
#define OLD_SHIP_FIELDS (engines, OldEngine), (title)
typedef OldShip OldFleet, OldSquadron, OldSector;
TW_TYPE_NAMED(OldShip, "Ship", TW_KIND_DATA, 0, OLD_SHIP_FIELDS);
TW_BUFFER_NAMED(OldFleet, "Fleet", 0, 1, OLD_SHIP_FIELDS);
TW_TYPE_NAMED(OldSquadron, "Squadron", TW_KIND_SHARED, 0, OLD_SHIP_FIELDS);
TW_TYPE_NAMED(OldSector, "Sector", TW_KIND_CHUNK, 0, OLD_SHIP_FIELDS);
TW_TAG_NAMED(OldScreen, "Screen", 0);

typedef OldEngine EngineV1;
TW_STRUCT(EngineV1, (percent));

typedef struct {
    _Alignas(32) float thrust;
    int32_t fuel;
} Engine;
TW_STRUCT(Engine, (thrust), (fuel));

typedef struct {
    char title[16];
    Engine engines[3];
} Ship;
#define SHIP_FIELDS (title), (engines, Engine)
typedef Ship Fleet, Squadron, Sector;
TW_COMPONENT(Ship, SHIP_FIELDS);
TW_BUFFER(Fleet, 1, SHIP_FIELDS);
TW_SHARED(Squadron, SHIP_FIELDS);
TW_CHUNK_COMPONENT(Sector, SHIP_FIELDS);

typedef struct {
    int32_t charge;
} Screen;
TW_COMPONENT(Screen, (charge));
TW_TAG(Afloat);

static void from_percent(const void *former, void *value) {
    EQUAL((uintptr_t)value % 32, 0);
    ((Engine *)value)->thrust = (float)((const EngineV1 *)former)->percent / 100;
}

static tw_entity store_old_ship(stored *bytes) {
    tw_world *world = open_world((tw_world_desc){0});
    OldShip ships[] = {{{{50}, {25}}, "Ann"}, {{{50}, {25}}, "Ann"}};
    tw_entity ship = TW_SPAWN(world, {&OldShip_type, ships}, TW_ITEMS(OldFleet, ships, 2), {&OldSquadron_type, ships},
                              {&OldSector_type, ships}, TW_ZERO(OldScreen));
    *bytes = store_world(world);
    close_world(world);
    return ship;
}

static void declare(tw_world *world) {
    OK(TW_MIGRATE(world, Engine, EngineV1, from_percent));
    OK(TW_DEFAULTS(world, Engine, {.thrust = 1, .fuel = 9}));
    OK(TW_DEFAULTS(world, Screen, {4}));
    OK(TW_ADDED_TO(world, Afloat, Ship));
    CHECK(tw_type_register(world, &Fleet_type) && tw_type_register(world, &Squadron_type));
    CHECK(tw_type_register(world, &Sector_type));
}

static void check_ship(const Ship *ship, int fuel) {
    SAME_TEXT(ship->title, "Ann");
    CHECK(ship->engines[0].thrust == 0.5f && ship->engines[1].thrust == 0.25f);
    for (int i = 0; i < 3; i++) EQUAL(ship->engines[i].fuel, fuel);
}

WORLD_TEST(declared, a_nested_struct_is_migrated_in_every_kind_of_component) {
    stored bytes;
    tw_entity ship = store_old_ship(&bytes);
    declare(world);
    OK(TW_DEFAULTS(world, Ship, {.title = "A long default"}));
    OK(restore_stored(world, &bytes, NULL));
    check_ship(TW_GET(world, ship, Ship), 0);
    EQUAL(TW_GET(world, ship, Ship)->title[8], 0);
    check_ship(&TW_BUFFER_ITEMS(&TW_GET(world, ship, Fleet)->buffer, Fleet)[1], 9);
    check_ship(TW_GET(world, ship, Squadron), 9);
    check_ship(TW_GET(world, ship, Sector), 9);
    EQUAL(TW_GET(world, ship, Screen)->charge, 4);
    CHECK(TW_HAS(world, ship, Afloat));
    free_stored(&bytes);
}

Test(declared, running_out_of_memory_at_any_point_leaks_nothing) {
    stored bytes;
    tw_entity ship = store_old_ship(&bytes);
    for (long spared = 0, refused = true; refused; spared++) {
        tw_world *world = open_world((tw_world_desc){0});
        declare(world);
        meter_refuse(&rig_of(world)->memory, spared, false);
        tw_error error = restore_stored(world, &bytes, NULL);
        refused = meter_relent(&rig_of(world)->memory);
        if (error) LOGGED(world, TW_ERROR_NO_MEMORY);
        else CHECK(TW_HAS(world, ship, Afloat));
        close_world(world);
    }
    free_stored(&bytes);
}

WORLD_TEST(declared, a_wrong_declaration_is_refused) {
    OK(TW_RENAMED(world, Ship, "Boat"));
    OK(TW_RENAMED_MEMBER(world, Ship, title, "label"));
    const struct {
        tw_migration_desc desc;
        const char *cause;
    } cases[] = {
        {{0}, "says nothing"},
        {{.member = "title"}, "needs a former name"},
        {{.former_name = "Engine"}, "another type has or had"},
        {{.former_name = "Boat"}, "another type has or had"},
        {{.former_name = "name", .member = "titel"}, "that the type lacks"},
        {{.former_name = "engines", .member = "title"}, "another member has or had"},
        {{.former_name = "label", .member = "engines"}, "another member has or had"},
        {{.migrate = from_percent}, "together"},
        {{.from = &Fleet_type, .migrate = from_percent}, "at every restore"},
        {{.add_to = &Engine_type}, "two different components"},
    };
    for (uint32_t i = 0; i < LENGTH(cases); i++) {
        FAILS(world, TW_ERROR_INVALID, tw_migration_add(world, &Ship_type, &cases[i].desc));
        MENTIONS(LAST_MESSAGE(world), cases[i].cause);
    }
    CHECK(!tw_migration_at(tw_type_find(world, "Ship"), 2));
}
