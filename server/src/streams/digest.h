/* A stream remembers a digest of what its client has, and so finds what to send without keeping a copy. */
#pragma once

#define XXH_INLINE_ALL
#include <stdint.h>
#include <xxhash.h>

/* Never 0, which can so stand for "not sent". `seed` chains one digest to the next. */
static inline uint64_t tw_digest(const void *bytes, size_t size, uint64_t seed) {
    uint64_t digest = XXH3_64bits_withSeed(bytes, size, seed);
    return digest ? digest : 1;
}
