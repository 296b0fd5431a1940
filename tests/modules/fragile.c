/* A game that crashes in every way on request. Set Fuse.mode on "bomb", or as a player send the command Boom, the input
 * `lean` = 9, or the name "mallory". With -DMENDED nothing crashes; with -DBROKEN_SETUP its `setup` does. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/play.h>

#define ON_PURPOSE __attribute__((no_sanitize("address", "undefined")))

typedef enum { SAFE, NULL_WRITE, LOOP, OVERFLOW, ABORT, NULL_CALL, DOUBLE_FREE, BAD_PRINT, IN_UPDATE, ONCE } Mode;
TW_ENUM(Mode, SAFE, NULL_WRITE, LOOP, OVERFLOW, ABORT, NULL_CALL, DOUBLE_FREE, BAD_PRINT, IN_UPDATE, ONCE);

typedef struct {
    Mode mode;
    int32_t note;
} Fuse;
typedef struct {
    float heat;
} Stone;
typedef struct {
    int32_t lean;
} Stick;
TW_COMPONENT(Fuse, (mode, Mode), (note));
TW_COMPONENT(Stone, (heat));
TW_COMPONENT(Stick, (lean));
TW_TAG(Boom);
TW_TAG(Exploded);
TW_QUERY(Fuses, (read, Fuse, fuse));
TW_QUERY(Stones, (write, Stone, stone));
TW_QUERY(Sticks, (read, Stick, stick));

#ifdef MENDED
static const bool mended = true;
#else
static const bool mended = false;
#endif

static int *volatile nowhere;
static void (*volatile no_function)(void);

ON_PURPOSE static inline void write_to_null(void) {
    if (!mended) *nowhere = 1; /* The fault. */
}

ON_PURPOSE __attribute__((noinline)) static int descend(int depth) { // NOLINT(misc-no-recursion)
    volatile char frame[512] = {(char)depth};
    return nowhere ? 0 : descend(depth + 1) + frame[0];
}

/* Too large for the thread's cache, so glibc aborts with the heap locked. */
static void free_twice(void) {
    void *volatile block = malloc(20000), *volatile after = malloc(20000);
    free(block);
    free(block); // NOLINT(clang-analyzer-unix.Malloc)
    free(after);
}

/* A fault that is not the world's: it happens if the file $BAD_LUCK is there, and deletes it. */
static bool is_unlucky(void) {
    const char *path = getenv("BAD_LUCK");
    return path && remove(path) == 0;
}

ON_PURPOSE static void burn(tw_chunk *chunk) {
    Fuses view = Fuses_view(chunk);
    TW_EACH(chunk, i) {
        const volatile Mode *mode = &view.fuse[i].mode;
        if (mended) continue;
        if (*mode == NULL_WRITE || (*mode == ONCE && is_unlucky())) write_to_null();
        while (*mode == LOOP) continue;
        if (*mode == OVERFLOW) descend(0);
        if (*mode == ABORT) abort();
        if (*mode == NULL_CALL) no_function();
        if (*mode == DOUBLE_FREE) free_twice();
        if (*mode == BAD_PRINT) fprintf(stderr, "%d %s", i, (const char *)nowhere + 1);
    }
}

static void warm(tw_chunk *chunk) {
    Stones view = Stones_view(chunk);
    TW_EACH(chunk, i) view.stone[i].heat += 1;
}

static void balance(tw_chunk *chunk) {
    Sticks view = Sticks_view(chunk);
    TW_EACH(chunk, i) {
        if (view.stick[i].lean == 9) write_to_null();
    }
}

static void inspect(tw_update *update) {
    if (TW_GET(update->world, tw_entity_find(update->world, "bomb"), Fuse)->mode == IN_UPDATE) write_to_null();
}

static void on_join(tw_world *world, tw_entity player) {
    if (strcmp(TW_GET(world, player, tw_player)->name, "mallory") == 0) write_to_null();
}

static const char *boom(tw_world *world, tw_entity player, const void *arguments) {
    (void)player, (void)arguments;
    write_to_null();
    TW_SPAWN(world, TW_ZERO(Exploded));
    return NULL;
}

static void setup(tw_world *world) {
#ifdef BROKEN_SETUP
    write_to_null();
#endif
    tw_type_register(world, &Exploded_type);
    tw_play_setup(world, &(tw_play_desc){.input = {&Stick_type}, .on_join = on_join});
    if (tw_parameter_integer(world, "replicated", 0, 0, 1)) tw_play_replicate(world, &(tw_play_type){&Stick_type});
    tw_play_add_command(world, &(tw_play_type){&Boom_type}, boom);
    tw_system_add(world,
                  &(tw_system_desc){.name = "Warm", .query = &Stones_query, .each_chunk = warm, .parallel = true});
    tw_system_add(world,
                  &(tw_system_desc){.name = "Burn", .query = &Fuses_query, .each_chunk = burn, .parallel = true});
    tw_system_add(world, &(tw_system_desc){.name = "Balance", .query = &Sticks_query, .each_chunk = balance});
    tw_system_add(world, &(tw_system_desc){.name = "Inspect", .update = inspect});
}

static void populate(tw_world *world) {
    uint32_t count = (uint32_t)tw_parameter_integer(world, "entities", 200, 0, 1000000);
    tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Stone)), count, NULL);
    tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Fuse)), count, NULL);
    tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Fuse)), "bomb");
}

TW_MODULE(.name = "fragile", .setup = setup, .populate = populate);
