/* A world for the standard modules' tests. */
#include "fixture.h"

#include <stdlib.h>
#include <tickwire/snapshot.h>

static void *allocate(void *context, size_t size) {
    fixture *f = context;
    if (++f->allocations == f->failing) return NULL;
    f->live++;
    return malloc(size);
}

static void release(void *context, void *memory, size_t size) {
    (void)size;
    ((fixture *)context)->live -= memory != NULL;
    free(memory);
}

static void count_error(void *context, const tw_log_entry *entry) {
    ((fixture *)context)->errors += entry->error != TW_OK;
}

tw_world *fixture_open(fixture *f) {
    *f = (fixture){0};
    f->world =
        tw_world_create(&(tw_world_desc){.allocator = {allocate, release, f}, .log = count_error, .log_context = f});
    cr_assert(f->world);
    return f->world;
}

void fixture_close(fixture *f) {
    tw_world_destroy(f->world);
    cr_assert_eq(f->live, 0);
}

void fixture_tick(fixture *f) {
    int errors = f->errors;
    cr_assert_eq(tw_world_tick(f->world), TW_OK);
    cr_assert_eq(f->errors, errors, "%s", tw_world_last_error(f->world).message);
}

void fixture_copy(fixture *from, fixture *to) {
    tw_snapshot *snapshot = tw_snapshot_create(from->world, NULL);
    cr_assert(snapshot);
    cr_assert_eq(tw_snapshot_restore(to->world, snapshot, NULL), TW_OK, "%s", tw_world_last_error(to->world).message);
    tw_snapshot_destroy(snapshot);
}
