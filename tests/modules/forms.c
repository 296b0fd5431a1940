/* A game whose components are structs as games have them. A player's command of each type sets it on the entity
 * "thing", and their input is copied to it too. With -DLATER it is a later build, in which each of them has changed. */
#include <cglm/cglm.h>
#include <cglm/struct.h>
#include <tickwire/play.h>

#ifdef LATER
enum { SIDE = 5, JUMP_BITS = 5 };
typedef enum { SHOCK = 1, POISON = 2, FIRE = 4, ICE = 16 } Effect;
TW_ENUM(Effect, SHOCK, POISON, FIRE, ICE);
typedef enum __attribute__((packed)) { CRAWL = 1, WALK = 2, RUN = 250 } Gait;
TW_ENUM(Gait, CRAWL, WALK, RUN);
#define LATER_MEMBER int8_t added;
#define LATER_FIELD , (added)
#else
enum { SIDE = 4, JUMP_BITS = 3 };
typedef enum { FIRE = 1, ICE = 2, POISON = 4 } Effect;
TW_ENUM(Effect, FIRE, ICE, POISON);
typedef enum __attribute__((packed)) { WALK = 1, RUN = 200 } Gait;
TW_ENUM(Gait, WALK, RUN);
#define LATER_MEMBER
#define LATER_FIELD
#endif

typedef struct {
    float m[SIDE][SIDE];
} Grid;
TW_COMPONENT(Grid, (m));

typedef struct {
    LATER_MEMBER
    int32_t kind;
    union {
        float amount;
        int32_t item;
    } as;
} Loot;
TW_COMPONENT(Loot, (kind), (as)LATER_FIELD);

typedef struct {
    unsigned grounded : 1, jumps : JUMP_BITS;
    signed lean : 6;
    bool crouched : 1;
    Gait gait : 8;
} Stance;
TW_COMPONENT(Stance, (grounded, TW_BITS), (jumps, TW_BITS), (lean, TW_BITS), (crouched, TW_BITS),
             (gait, Gait, TW_BITS));

typedef struct {
    Effect effects;
} Status;
TW_COMPONENT(Status, (effects, Effect));

typedef struct {
    _Alignas(32) float x;
    LATER_MEMBER
} Lane;
TW_BUFFER(Lane, 2, (x)LATER_FIELD);

enum { JUMP = 1, SHOOT = 2, MENU = 0x80 };
typedef uint8_t Buttons;
TW_FLAGS(Buttons, JUMP, SHOOT, MENU);

typedef struct {
    Gait gait;
    Buttons held;
} Pace;
TW_COMPONENT(Pace, (gait, Gait), (held, Buttons));

/* cglm's arrays, and its unions by one of their members. */
TW_STRUCT(vec3s, (x), (y), (z));
TW_STRUCT(vec4s, (x), (y), (z), (w));
TW_STRUCT(mat4s, (col, vec4s));

typedef struct {
    float scale;
    versor turn;
    vec3 at;
    mat4 world;
    vec3s speed;
    mat4s view;
} Pose;
TW_COMPONENT(Pose, (scale), (turn), (at), (world), (speed, vec3s), (view, mat4s));

/* With the members of raylib's types, in their order. */
typedef struct {
    float x, y, z, w;
} Vector4;
typedef Vector4 Quaternion;
typedef struct {
    float m0, m4, m8, m12, m1, m5, m9, m13, m2, m6, m10, m14, m3, m7, m11, m15;
} Matrix;
typedef struct {
    unsigned char r, g, b, a;
} Color;
TW_STRUCT(Vector4, (x), (y), (z), (w));
TW_STRUCT(Matrix, (m0), (m4), (m8), (m12), (m1), (m5), (m9), (m13), (m2), (m6), (m10), (m14), (m3), (m7), (m11), (m15));
TW_STRUCT(Color, (r), (g), (b), (a));

typedef struct {
    Quaternion turn;
    Matrix matrix;
    Color tints[2][2];
    char labels[2][6];
} Model;
TW_COMPONENT(Model, (turn, Vector4), (matrix, Matrix), (tints, Color), (labels));

TW_QUERY(Poses, (write, Pose, pose));

/* cglm loads and stores these with instructions that fault on a misaligned address. */
static void place(tw_chunk *chunk) {
    TW_EACH(chunk, i) {
        Pose *pose = &Poses_view(chunk).pose[i];
        glm_translate_make(pose->world, pose->at);
        glm_mat4_mul(pose->world, pose->world, pose->view.raw);
    }
}

#define SETTER(T)                                                                      \
    static const char *set_##T(tw_world *world, tw_entity player, const void *value) { \
        (void)player;                                                                  \
        tw_entity_set(world, tw_entity_find(world, "thing"), &T##_type, value);        \
        return NULL;                                                                   \
    }
SETTER(Grid)
SETTER(Loot)
SETTER(Stance)
SETTER(Pace)

static void populate(tw_world *world) {
    tw_entity thing = TW_SPAWN(world, TW_ZERO(Grid), TW_WITH(Loot, {.kind = 1, .as.item = 0x0403}),
                               TW_WITH(Stance, {.grounded = 1, .jumps = 2, .lean = -3, .gait = RUN}),
                               TW_WITH(Status, {FIRE | ICE}), TW_ZERO(Lane), TW_WITH(Pace, {RUN, JUMP | MENU}));
    tw_entity_set_name(world, thing, "thing");
    TW_PUSH(world, thing, Lane, {.x = 1});
    tw_entity_set_name(world, TW_SPAWN(world, TW_WITH(Pose, {.at = {1, 2, 3}}), TW_ZERO(Model)), "model");
}

static void setup(tw_world *world) {
    /* With this, the types are registered only as they are used, so a scene has to define them. */
    if (tw_parameter_integer(world, "bare", 0, 0, 1)) return;
    tw_system_add(world, &(tw_system_desc){.name = "Place", .query = &Poses_query, .each_chunk = place});
    tw_play_setup(world, &(tw_play_desc){.input = {&Pace_type}});
    const tw_type *sent[] = {&Grid_type, &Loot_type, &Stance_type, &Status_type,
                             &Lane_type, &Pace_type, &Pose_type,   &Model_type};
    for (size_t i = 0; i < sizeof sent / sizeof *sent; i++) tw_play_replicate(world, &(tw_play_type){sent[i]});
    tw_play_add_command(world, &(tw_play_type){&Grid_type}, set_Grid);
    tw_play_add_command(world, &(tw_play_type){&Loot_type}, set_Loot);
    tw_play_add_command(world, &(tw_play_type){&Stance_type}, set_Stance);
    tw_play_add_command(world, &(tw_play_type){&Pace_type}, set_Pace);
}

TW_MODULE(.name = "forms", .setup = setup, .populate = populate);
