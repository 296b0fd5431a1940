/* Checking every invariant of the storage. It writes nothing and allocates nothing. */
#pragma once

#include "storage/storage.h"

/* A check returns the first invariant that does not hold, as its source text; or null. */
#define TW_REQUIRE(invariant)                \
    do {                                     \
        if (!(invariant)) return #invariant; \
    } while (0)

#define TW_CHECK(check)                \
    do {                               \
        const char *broken_ = (check); \
        if (broken_) return broken_;   \
    } while (0)

/* For a world in which no job is running and no change is half made. */
const char *tw_storage_check(const tw_world *world);
