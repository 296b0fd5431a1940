/* An input whose fields sit at the edges of their encodings. Each player's own entity shows what arrived. */
#include <tickwire/play.h>

typedef enum __attribute__((packed)) { WALK = 1, RUN = 200 } Gait;
TW_ENUM(Gait, WALK, RUN);

typedef struct {
    double lean;
    Gait gait;
} Stick;
TW_COMPONENT(Stick, (lean), (gait, Gait));

static void setup(tw_world *world) {
    tw_play_setup(world, &(tw_play_desc){.input = {&Stick_type, {{"lean", -1, 1, 0.03}}}});
    tw_play_replicate(world, &(tw_play_type){&Stick_type});
}

TW_MODULE(.name = "gaits", .setup = setup);
