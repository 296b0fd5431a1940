/* A game for the tests of `tickwire types`. Its names are other languages' keywords, and the macros make the builds
 * that a client meets later: GROWN only adds, and each other one changes something that a client relies on. */
#include <stdio.h>
#include <tickwire/play.h>

#ifndef SCORE
#define SCORE int32_t
#endif
#ifndef LAST_MODE
#define LAST_MODE base
#endif

typedef enum { null = -1, internal, LAST_MODE, value__, NEWER } params;
#ifdef GROWN
TW_ENUM(params, null, internal, LAST_MODE, value__, NEWER);
#else
TW_ENUM(params, null, internal, LAST_MODE, value__);
#endif

typedef struct {
    float x, hidden_depth;
} Point;
TW_STRUCT(Point, (x), (hidden_depth));

/* A component, and the command that sets it. */
typedef struct {
    uint16_t added;
    SCORE score;
    bool class, class_, string;
    int8_t new;
    uint64_t ToString;
    double row;
    params event;
    char namespace[6];
    tw_entity this;
    Point object[2];
    uint8_t hidden_pin;
} string;
#define STRING_FIELDS                                                                                     \
    (score), (class), (class_), (string), (new), (ToString), (row), (event, params), (namespace), (this), \
        (object, Point), (hidden_pin)
#if defined(GROWN)
TW_COMPONENT(string, (added), STRING_FIELDS);
#elif defined(SHRUNK)
TW_COMPONENT(string, (score), (object, Point), (hidden_pin));
#else
TW_COMPONENT(string, STRING_FIELDS);
#endif

/* These are the names of things in the generated files. */
typedef struct {
    int16_t GameTypes;
} Game;
TW_BUFFER(Game, 1, (GameTypes));
TW_TAG(RowReader);
TW_TAG(delete);

typedef struct {
    int32_t hidden_plan;
} HiddenBrain;
TW_COMPONENT(HiddenBrain, (hidden_plan));

static const char *set(tw_world *world, tw_entity player, const void *arguments) {
    tw_entity_add(world, player, &string_type, arguments);
    return NULL;
}

static void setup(tw_world *world) {
    puts("a module may print");
    tw_type_register(world, &HiddenBrain_type);
    const tw_play_type words = {&string_type,
                                {
                                    {"hidden_pin", .secret = true},
                                    {"object[0].hidden_depth", .secret = true},
                                    {"object[1].hidden_depth", .secret = true},
#ifdef GROWN
                                    {"added", 5, 9},
                                    {"row", -8, 8, 0.25},
#endif
                                }};
    tw_play_setup(world, &(tw_play_desc){0});
    tw_play_replicate(world, &words);
    tw_play_replicate(world, &(tw_play_type){&Game_type});
    tw_play_replicate(world, &(tw_play_type){&RowReader_type});
#ifndef NO_EVENT
    tw_play_add_event(world, &(tw_play_type){&delete_type});
#endif
    tw_play_add_command(world, &words, set);
}

TW_MODULE(.name = "thesaurus", .setup = setup);
