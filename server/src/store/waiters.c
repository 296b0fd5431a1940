/* Lists of waiters, each of whom is told exactly once. */
#include "store/waiters.h"

#include <stdlib.h>

#include "base/array.h"

static void clear(tw_waiters *waiters) {
    free(waiters->items);
    *waiters = (tw_waiters){0};
}

void tw_waiters_add(tw_waiters *waiters, tw_waiter waiter) {
    if (TW_GROW(waiters->items, waiters->capacity, waiters->count + 1)) waiters->items[waiters->count++] = waiter;
    else waiter.done(waiter.context, "out of memory");
}

void tw_waiters_move(tw_waiters *to, tw_waiters *from) {
    for (size_t i = 0; i < from->count; i++) tw_waiters_add(to, from->items[i]);
    clear(from);
}

void tw_waiters_tell(tw_waiters *waiters, const char *failure) {
    for (size_t i = 0; i < waiters->count; i++) waiters->items[i].done(waiters->items[i].context, failure);
    clear(waiters);
}
