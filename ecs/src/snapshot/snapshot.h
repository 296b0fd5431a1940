/* A snapshot in memory, and the format of its parts. World files hold these bytes, so a change takes a new format
 * number, and a reader for the old one.
 *
 * Numbers are little-endian and unaligned. `text` is a u8 length, the bytes and a NUL. A `stamp` is a u64 version, a
 * u32 kind of author and a u32 id. `n x` is a u32 count, and so many of what follows.
 *
 * Part 0, the head:
 *   u32 magic, u32 format, u64 tick, u64 version, u64 seed, f64 hz, u32 rules (from format 2; before that, 1)
 *   n x type       text, u8 kind, u8 from setup, u32 flags, u32 size, u32 inline capacity,
 *                  n x (text, u8 kind, u32 nested type, u32 offset, u32 count), n x (text, i64 value),
 *                  n x u32 type in whose write group it is
 *   n x system     text, u8 enabled, u8 started, u64 last version; an author's id is its place here, from 1
 *   n x archetype  u8 remnant, u64 order version, n x u32 type, n x (u32 block id, n x u8 rows in that slot),
 *                  n x u32 id of a part-filled chunk, in the order in which they are to be filled
 * Part 1: (u32 index, u32 next generation) for each retired id, then for each free one, the next to be given first.
 * Part 2: (u64 entity, text) for each name.
 * Then for each block, in the head's order, with the rows of all its chunks side by side:
 *   its ids        u64 a row, then an order stamp a chunk
 *   each column    the values (one a row or a chunk; for a buffer all elements, then a u32 count a row), then a u64
 *                  version a row if it tracks them, 16 bytes of bits a chunk if it is enableable, and a stamp a chunk
 */
#pragma once

#include "base/heap.h"

#include <tickwire/snapshot.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "columns are stored as they lie in memory");

enum { TW_SNAPSHOT_MAGIC = 0x4e535754 /* "TWSN" */, TW_SNAPSHOT_FORMAT = 2 };
enum { TW_PART_HEAD, TW_PART_FREE_IDS, TW_PART_NAMES, TW_FIRST_BLOCK_PART };

typedef struct tw_part {
    _Atomic uint32_t references;
    uint32_t element_size;
    size_t size;
    tw_allocator allocator;
    _Alignas(16) unsigned char bytes[];
} tw_part;

/* Where a block's parts begin. */
typedef struct tw_saved_block {
    uint64_t serial;
    uint32_t first_part;
} tw_saved_block;

struct tw_snapshot {
    _Atomic uint32_t references;
    tw_allocator allocator;
    uint64_t lineage; /* 0 for one that was read back. */
    uint32_t part_count;
    uint32_t block_count;
    tw_saved_block *blocks; /* By id. */
    tw_part *parts[];       /* Null until filled. */
};

/* Each returns null when there is no memory. */
tw_snapshot *tw_snapshot_allocate(const tw_snapshot_desc *desc, uint32_t part_count, uint32_t block_count);
tw_part *tw_part_allocate(const tw_snapshot *snapshot, size_t size, uint32_t element_size);

tw_part *tw_part_retain(tw_part *part);
