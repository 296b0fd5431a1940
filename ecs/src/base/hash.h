/* Hashing. Recordings store world hashes, so the results must never change. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <tickwire/random.h>

uint64_t tw_hash_bytes(const void *bytes, size_t size);
uint64_t tw_hash_text(const char *text);

/* Folds one more value into a hash; the order matters. */
static inline uint64_t tw_hash_mix(uint64_t hash, uint64_t value) {
    return tw_random_next(&(tw_random){hash * 0xd6e8feb86659fd93u + value});
}
