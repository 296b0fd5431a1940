/* A game for the TypeScript player client's tests. Players walk along x, and Keep stores every kind of field. */
#include <tickwire/play.h>

typedef struct {
    float x, y;
} Position;
TW_COMPONENT(Position, (x), (y));

typedef struct {
    float pace;
} Stride;
TW_COMPONENT(Stride, (pace));

/* Moves one unit along y each tick. */
TW_TAG(Rising);

typedef enum { Low = -1, Level, High } Pitch;
TW_ENUM(Pitch, Low, Level, High);

typedef struct {
    bool flag;
    int8_t tiny;
    uint16_t ranged;
    int32_t numbers[2];
    int64_t least;
    uint64_t most;
    float coarse;
    double exact;
    Pitch pitch;
    char text[8];
    tw_entity who;
    Position corners[2];
} Keep;
TW_COMPONENT(Keep, (flag), (tiny), (ranged), (numbers), (least), (most), (coarse), (exact), (pitch, Pitch), (text),
             (who), (corners, Position));

/* Appends to the sender's own buffer of these, and tells everyone. */
typedef struct {
    int32_t number;
} Note;
TW_BUFFER(Note, 2, (number));

typedef Note Jot;
TW_COMPONENT(Jot, (number));

typedef Note Jotted;
TW_COMPONENT(Jotted, (number));

TW_QUERY(Walking, (write, Position, at), (read, Stride, stride));

static void walk(tw_chunk *chunk) {
    Walking w = Walking_view(chunk);
    TW_EACH(chunk, i) w.at[i].x += w.stride[i].pace;
}

TW_QUERY(Risers, (write, Position, at), (all, Rising));

static void rise(tw_chunk *chunk) {
    Risers r = Risers_view(chunk);
    TW_EACH(chunk, i) r.at[i].y = (float)chunk->tick;
}

static tw_entity avatar(tw_world *world, tw_entity player) { return TW_GET(world, player, tw_player)->avatar; }

static void join(tw_world *world, tw_entity player) {
    tw_entity walker = TW_SPAWN(world, TW_ZERO(Position), TW_ZERO(Stride), TW_ZERO(Note), TW_WITH(tw_owner, {player}));
    TW_MODIFY(world, player, tw_player)->avatar = walker;
}

static void catch_up(tw_world *world, tw_entity player, const void *input) {
    TW_MODIFY(world, avatar(world, player), Position)->x += ((const Stride *)input)->pace;
}

static const char *keep(tw_world *world, tw_entity player, const void *arguments) {
    tw_entity_add(world, avatar(world, player), &Keep_type, arguments);
    return NULL;
}

static const char *jot(tw_world *world, tw_entity player, const void *arguments) {
    const Jot *note = arguments;
    if (note->number < 0) return "no debts";
    TW_PUSH(world, avatar(world, player), Note, *note);
    TW_SPAWN(world, TW_WITH(Jotted, *note), TW_ZERO(tw_audience));
    return NULL;
}

static void setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Walk", .query = &Walking_query, .each_chunk = walk});
    tw_system_add(world, &(tw_system_desc){.name = "Rise", .query = &Risers_query, .each_chunk = rise});

    const tw_play_type kept = {&Keep_type, {{"ranged", 0, 500}, {"coarse", -8, 8, 0.25}}};
    tw_play_setup(world, &(tw_play_desc){.input = {&Stride_type, {{"pace", -1, 1, 0.25}}},
                                         .catch_up = catch_up,
                                         .on_join = join,
                                         .position = &Position_type,
                                         .radius = 1000});
    tw_play_replicate(world, &(tw_play_type){&Position_type});
    tw_play_replicate(world, &(tw_play_type){&Rising_type});
    tw_play_replicate(world, &(tw_play_type){&Note_type, .max_items = 200});
    tw_play_replicate(world, &kept);
    tw_play_add_event(world, &(tw_play_type){&Jotted_type});
    tw_play_add_command(world, &kept, keep);
    tw_play_add_command(world, &(tw_play_type){&Jot_type}, jot);
}

TW_MODULE(.name = "walkers", .setup = setup);
