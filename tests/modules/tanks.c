/* A game in three builds, by -DBUILD. The second renames, adds and converts; the third converts once more. */
#include <tickwire/tickwire.h>

#ifndef BUILD
#define BUILD 1
#endif

#if BUILD == 1
typedef enum { PARKED, ROLLING } Gear;
TW_ENUM(Gear, PARKED, ROLLING);

typedef struct {
    int32_t hp;
    Gear gear;
} Vehicle;
TW_COMPONENT_WITH(Vehicle, TW_ENABLEABLE, (hp), (gear, Gear));

typedef struct {
    int32_t degrees, shells;
} Turret;
TW_COMPONENT(Turret, (degrees), (shells));

static void setup(tw_world *world) {
    tw_type_register(world, &Vehicle_type);
    tw_type_register(world, &Turret_type);
}

static void populate(tw_world *world) {
    tw_entity prefab = TW_SPAWN(world, TW_ZERO(tw_prefab), TW_WITH(Vehicle, {80, ROLLING}), TW_WITH(Turret, {90, 5}));
    tw_entity_set_name(world, prefab, "prefab");
    tw_entity wreck = tw_entity_instantiate(world, prefab);
    tw_entity_set_name(world, wreck, "wreck");
    tw_entity_enable(world, wreck, &Vehicle_type, false);
    tw_entity_set_name(world, TW_SPAWN(world, TW_WITH(Turret, {180, 1})), "tower");
}

TW_MODULE(.name = "tanks", .setup = setup, .populate = populate);
#else
typedef enum { REVERSING, DRIVING, PARKED } Gear;
TW_ENUM(Gear, REVERSING, DRIVING, PARKED);

typedef struct {
    float speed;
    int64_t health;
    Gear gear;
} Tank;
TW_COMPONENT_WITH(Tank, TW_ENABLEABLE, (speed), (health), (gear, Gear));

typedef struct {
    int32_t plates;
} Armor;
TW_COMPONENT(Armor, (plates));

typedef struct {
    int32_t degrees, shells;
} TurretV1;
TW_STRUCT(TurretV1, (degrees), (shells));

#if BUILD == 2
typedef struct {
    int32_t shells;
    float turns;
} Turret;
TW_COMPONENT(Turret, (shells), (turns));

static void from_degrees(const void *former, void *value) {
    ((Turret *)value)->turns = (float)((const TurretV1 *)former)->degrees / 360;
}
#else
typedef struct {
    int32_t shells;
    float turns;
} TurretV2;
TW_STRUCT(TurretV2, (shells), (turns));

typedef struct {
    int32_t shells, quarters;
} Turret;
TW_COMPONENT(Turret, (shells), (quarters));

static void from_degrees(const void *former, void *value) {
    ((Turret *)value)->quarters = ((const TurretV1 *)former)->degrees / 90;
}

static void from_turns(const void *former, void *value) {
    ((Turret *)value)->quarters = (int32_t)(((const TurretV2 *)former)->turns * 4);
}
#endif

static void setup(tw_world *world) {
    TW_RENAMED(world, Tank, "Vehicle");
    TW_RENAMED_MEMBER(world, Tank, health, "hp");
    TW_RENAMED_MEMBER(world, Gear, DRIVING, "ROLLING");
    TW_DEFAULTS(world, Tank, {.speed = 3, .health = 100, .gear = PARKED});
    TW_DEFAULTS(world, Armor, {2});
    TW_ADDED_TO(world, Armor, Tank);
    TW_MIGRATE(world, Turret, TurretV1, from_degrees);
#if BUILD == 3
    TW_MIGRATE(world, Turret, TurretV2, from_turns);
#endif
}

TW_MODULE(.name = "tanks", .setup = setup);
#endif
