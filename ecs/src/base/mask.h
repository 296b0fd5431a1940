/* A set of the rows of one chunk, or of the chunks of one block. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct tw_mask {
    uint64_t words[2];
} tw_mask;

/* The members below `count`, which is at most 128. */
static inline tw_mask tw_mask_below(uint32_t count) {
    if (count >= 128) return (tw_mask){{~0ull, ~0ull}};
    uint64_t partial = (1ull << count % 64) - 1;
    return count >= 64 ? (tw_mask){{~0ull, partial}} : (tw_mask){{partial, 0}};
}

static inline tw_mask tw_mask_and(tw_mask a, tw_mask b) {
    return (tw_mask){{a.words[0] & b.words[0], a.words[1] & b.words[1]}};
}

static inline tw_mask tw_mask_or(tw_mask a, tw_mask b) {
    return (tw_mask){{a.words[0] | b.words[0], a.words[1] | b.words[1]}};
}

static inline tw_mask tw_mask_without(tw_mask a, tw_mask b) {
    return (tw_mask){{a.words[0] & ~b.words[0], a.words[1] & ~b.words[1]}};
}

static inline tw_mask tw_mask_range(uint32_t first, uint32_t count) {
    return tw_mask_without(tw_mask_below(first + count), tw_mask_below(first));
}

static inline bool tw_mask_is_empty(tw_mask mask) { return !(mask.words[0] | mask.words[1]); }

static inline uint32_t tw_mask_count(tw_mask mask) {
    return (uint32_t)(__builtin_popcountll(mask.words[0]) + __builtin_popcountll(mask.words[1]));
}

static inline bool tw_mask_has(const tw_mask *mask, uint32_t member) {
    return mask->words[member / 64] >> member % 64 & 1;
}

static inline void tw_mask_put(tw_mask *mask, uint32_t member, bool in) {
    uint64_t *word = &mask->words[member / 64];
    *word = (*word & ~(1ull << member % 64)) | (uint64_t)in << member % 64;
}

static inline void tw_mask_add_if(tw_mask *mask, uint32_t member, bool condition) {
    uint64_t bit = (uint64_t)condition << member % 64;
    *mask = tw_mask_or(*mask, member < 64 ? (tw_mask){{bit, 0}} : (tw_mask){{0, bit}});
}

/* Removes and returns the lowest member of a set that is not empty. */
static inline uint32_t tw_mask_pop(tw_mask *mask) {
    uint64_t low = mask->words[0], high = mask->words[1];
    *mask = low ? (tw_mask){{low & (low - 1), high}} : (tw_mask){{0, high & (high - 1)}};
    return (uint32_t)(low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high));
}
