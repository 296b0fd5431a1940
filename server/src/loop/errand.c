/* Keeps the calls that wait for ticks, and answers each exactly once. */
#include "loop/errand.h"

#include <inttypes.h>
#include <stdlib.h>

#include "values/lookup.h"

void tw_errands_add(tw_errand **list, const tw_errand *errand) {
    size_t count = 0;
    for (; *list; list = &(*list)->next) count++;
    if (count == TW_MAX_ERRANDS) {
        tw_call_fail(errand->call, TW_FAULT_LIMIT, "the limit of %d requests that wait for ticks is reached",
                     TW_MAX_ERRANDS);
    } else if ((*list = malloc(sizeof **list))) {
        **list = *errand;
        (*list)->next = NULL;
        tw_call_hold(errand->call);
    } else {
        tw_call_fail_memory(errand->call);
    }
}

static void answer(tw_errand **link, tw_world *world) {
    tw_errand *errand = *link;
    *link = errand->next;
    if (!errand->call->fault) errand->on_end(errand, world);
    tw_call_release(errand->call);
    free(errand);
}

bool tw_errand_count_tick(tw_errand **link, tw_world *world) {
    tw_errand *errand = *link;
    if (errand->on_tick) errand->on_tick(errand, world);
    if (++errand->done < errand->total) return false;
    answer(link, world);
    return true;
}

void tw_errands_prune(tw_errand **list) {
    while (*list) {
        tw_errand *errand = *list;
        if (tw_call_cancelled(errand->call)) {
            tw_call_fail(errand->call, TW_FAULT_CANCELLED, "cancelled after %" PRIu64 " of %" PRIu64 " ticks",
                         errand->done, errand->total);
            answer(list, NULL);
        } else {
            list = &errand->next;
        }
    }
}

void tw_errands_end(tw_errand **list, tw_world *world, const char *failure) {
    while (*list) {
        if (failure) tw_call_fail((*list)->call, TW_FAULT_CONFLICT, "%s", failure);
        answer(list, world);
    }
}
