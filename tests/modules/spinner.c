/* A game for the tests of motion: its declarations use every kind of blend, and the tests set the values. */
#include <tickwire/play.h>

typedef struct {
    float x, y;
} Position;
TW_COMPONENT(Position, (x), (y));

typedef struct {
    float heading;
    float rotation[4];
    float ammunition;
    uint8_t teleports;
} Pose;
TW_COMPONENT(Pose, (heading), (rotation), (ammunition), (teleports));

static void join(tw_world *world, tw_entity player) {
    TW_ADD(world, player, Position, {0, 0});
    TW_ADD(world, player, Pose, {.heading = 350, .rotation = {0, 0, 0, 1}, .ammunition = 9});
}

static void setup(tw_world *world) {
    tw_play_setup(world, &(tw_play_desc){.on_join = join, .position = &Position_type, .radius = 1000, .frame_hz = 60});
    tw_play_replicate(world, &(tw_play_type){&Position_type});
    const tw_play_type pose = {&Pose_type,
                               {{"heading", 0, 360, 0.5, .turn = 360},
                                {"rotation", .quaternion = true},
                                {"ammunition", .never_blend = true},
                                {"teleports", .teleport = true}}};
    tw_play_replicate(world, &pose);
}

TW_MODULE(.name = "spinner", .setup = setup);
