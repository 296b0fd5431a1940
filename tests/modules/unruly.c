/* A game that misbehaves in ways that only a process can contain. Set Trick.kind on "magician". The kinds that end in
 * _IN_COPY leave the live world alone. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/tickwire.h>
#include <unistd.h>

typedef enum { NONE, COUNT, LEAK, EXIT, FORK, FAIL_TO_RESTORE, CRASH_IN_COPY, HANG_IN_COPY } Kind;
TW_ENUM(Kind, NONE, COUNT, LEAK, EXIT, FORK, FAIL_TO_RESTORE, CRASH_IN_COPY, HANG_IN_COPY);

typedef struct {
    Kind kind;
    int32_t count, step;
} Trick;
TW_COMPONENT(Trick, (kind, Kind), (count), (step));

#ifndef STEP
#define STEP 1
#endif

enum { LEAK_BYTES = 8 << 20 };

static int32_t step;  /* From `setup`. */
static int32_t count; /* Of this process. */
static void *volatile leaked;

static void perform(tw_update *update) {
    Trick *trick = TW_MODIFY(update->world, tw_entity_find(update->world, "magician"), Trick);
    bool in_copy = tw_world_is_replaying(update->world);
    trick->step += step;
    if (trick->kind == COUNT) trick->count = ++count;
    if (trick->kind == LEAK) leaked = malloc(LEAK_BYTES);
    if (trick->kind == LEAK && leaked) memset(leaked, 1, LEAK_BYTES);
    if (trick->kind == EXIT) _exit(7);
    if (trick->kind == FORK && fork() == 0) {
        poll(NULL, 0, 60000);
        _exit(0);
    }
    if (trick->kind == CRASH_IN_COPY && in_copy) abort();
    while (trick->kind == HANG_IN_COPY && in_copy) poll(NULL, 0, 1);
}

static void restore(tw_update *update) {
    if (TW_GET(update->world, tw_entity_find(update->world, "magician"), Trick)->kind == FAIL_TO_RESTORE) abort();
}

static void setup(tw_world *world) {
    step = STEP;
    tw_type_register(world, &Trick_type);
    tw_system_add(world, &(tw_system_desc){.name = "Perform", .update = perform, .on_restore = restore});
}

static void populate(tw_world *world) { tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Trick)), "magician"); }

TW_MODULE(.name = "unruly", .setup = setup, .populate = populate);
