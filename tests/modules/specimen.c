/* For the debugger's tests: the entity "specimen" has every kind of field and component, and the system Dawdle
 * hangs for as long as the file `--set hang_while=PATH` exists. */
#include <tickwire/tickwire.h>
#include <time.h>
#include <unistd.h>

typedef enum { Calm, Angry } Mood;
TW_ENUM(Mood, Calm, Angry);

typedef struct {
    float x, y;
} Point;
TW_STRUCT(Point, (x), (y));

typedef struct {
    bool flag;
    uint8_t u8;
    int32_t i32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
    tw_entity link;
    char text[40];
    Mood mood;
    Point point;
    int16_t list[3];
} Every;
TW_COMPONENT(Every, (flag), (u8), (i32), (i64), (u64), (f32), (f64), (link), (text), (mood, Mood), (point, Point),
             (list));

typedef struct {
    int32_t count;
} Item;
TW_BUFFER(Item, 2, (count));

typedef struct {
    int32_t side;
} Team;
TW_SHARED(Team, (side));

typedef struct {
    float charge;
} Shield;
TW_COMPONENT_WITH(Shield, TW_ENABLEABLE, (charge));

TW_TAG(Marked);

static void dawdle(tw_update *update) {
    const char *path = update->context;
    while (access(path, F_OK) == 0) nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}

static void setup(tw_world *world) {
    void *path = (void *)tw_parameter_text(world, "hang_while", "");
    tw_system_add(world, &(tw_system_desc){.name = "Dawdle", .update = dawdle, .context = path});
    tw_type_register(world, &Marked_type);
}

static void populate(tw_world *world) {
    const Item items[] = {{1}, {2}, {3}};
    tw_entity specimen = TW_SPAWN(world, TW_WITH(Every, {.f32 = 0.1f, .f64 = 0.1, .text = "hello", .list = {1, 2, 3}}),
                                  TW_ITEMS(Item, items, 3), TW_WITH(Team, {1}), TW_WITH(Shield, {0.5f}));
    tw_entity_set_name(world, specimen, "specimen");
}

TW_MODULE(.name = "specimen", .setup = setup, .populate = populate);
