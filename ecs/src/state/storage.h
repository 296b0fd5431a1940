/* Where entities live.
 *
 * An *archetype* holds a list of *blocks*. A block has one array for each *column*, cut into up to 128 *slots*, and a
 * slot with entities in it is a *chunk*. A *bin* lists the chunks of an archetype that have the same shared values.
 *
 * A block has memory for only its first slots, and doubles that by copying when it needs more. So an archetype of up to
 * 128 chunks is one unbroken array a column. How much memory a block has never decides where an entity goes.
 *
 * A change comes in three parts, so that it happens whole or not at all: reserve all that it needs, which can fail;
 * make it, which cannot; and settle, which frees what was reserved in vain or has become empty. */
#pragma once

#include "base/mask.h"
#include "base/table.h"
#include "state/types.h"

#include <tickwire/buffer.h>
#include <tickwire/chunk.h>

enum {
    TW_ROW_BITS = 7,
    TW_SLOT_BITS = 7,
    TW_MAX_SLOTS = 1 << TW_SLOT_BITS,
    TW_MAX_BLOCKS = 1 << (32 - TW_SLOT_BITS - TW_ROW_BITS),
    TW_MAX_ARCHETYPES = 1 << 20,
    TW_ROW_GROUP = 8, /* The row versions in a cache line. */
};

typedef struct tw_archetype tw_archetype;
typedef struct tw_bin tw_bin;
typedef struct tw_block tw_block;

/* The versions of one chunk's rows, for a type that tracks them. */
typedef struct tw_row_versions {
    uint64_t groups[TW_MAX_ROWS / TW_ROW_GROUP]; /* No row in the group is newer, so a filter can pass it over. */
    uint64_t rows[TW_MAX_ROWS];
} tw_row_versions;

/* One type's part of a block, in one allocation that begins with `stamps`. */
typedef struct tw_column {
    _Alignas(TW_CACHE_LINE) unsigned char *data;
    uint32_t size;   /* From row to row; 0 if rows have no value of their own. */
    uint32_t stride; /* From slot to slot. */
    tw_stamp *stamps;
    _Atomic uint64_t newest;   /* No stamp is newer. Jobs on different slots share it. */
    tw_mask *enabled;          /* Null unless enableable. The bits past a chunk's count mean nothing. */
    tw_row_versions *versions; /* Null unless it tracks rows. */
    tw_type_record *type;
} tw_column;

/* What a block knows of each slot, beyond its count. */
typedef struct tw_chunk_head {
    tw_block *block;
    tw_bin *bin;
    struct tw_chunk_head *previous, *next; /* In the bin's ring. */
    tw_stamp order;
    uint32_t slot;
} tw_chunk_head;

/* What a lookup or a visit reads fills the first cache line. */
struct tw_block {
    tw_column *columns;            /* In the order of the archetype's types. */
    const int16_t *column_indices; /* These two are the archetype's, one step nearer. */
    uint16_t type_bound;
    uint16_t quick_bound; /* The same for the quick lookup, which finds nothing where that is turned off. */
    uint32_t id;
    tw_archetype *archetype;
    tw_entity *entities;
    uint32_t entity_stride; /* In entities. */
    uint32_t chunk_count;
    uint64_t order_version; /* The newest of its chunks'. */
    uint32_t slot_count;    /* That it has memory for. */
    uint32_t end;           /* Just past its last chunk. */
    uint8_t counts[TW_MAX_SLOTS];
    tw_mask vacant;
    tw_chunk_head *heads; /* In one allocation with `entities`. */
    tw_block *previous, *next;
    uint64_t serial; /* Rises along an archetype's list, and is never used again. */
    bool unsettled;
    tw_block *next_unsettled;
    uint32_t highest_end; /* Since the tick `watched_since`. */
    uint64_t watched_since;
};

/* A distinct value of a shared type. */
typedef struct tw_shared_value {
    tw_type_record *type;
    uint64_t hash;
    struct tw_bin_member *members; /* One for each bin that has it. */
    uint32_t chunk_count;
    _Alignas(16) unsigned char bytes[]; /* With zeros for padding. */
} tw_shared_value;

typedef struct tw_bin_member {
    tw_shared_value *value;
    tw_bin *bin;
    struct tw_bin_member *previous, *next;
} tw_bin_member;

struct tw_bin {
    tw_archetype *archetype;
    tw_chunk_head *first; /* Of a ring in which the chunks that have a free row come before the full ones. */
    uint64_t hash;
    uint32_t promised_rows;
    bool unsettled;
    tw_bin *next_unsettled;
    tw_bin *target; /* Where the change with the serial number `target_serial` takes its entities. */
    uint64_t target_serial;
    tw_bin_member members[]; /* One for each shared type of the archetype, in order. */
};

/* The archetype that has one type more, or one less. */
typedef struct tw_edge {
    const tw_type_record *type;
    tw_archetype *archetype;
} tw_edge;

struct tw_archetype {
    int16_t *columns; /* By type id, below `type_bound`; -1 for a type that it lacks. */
    uint32_t type_bound;
    uint32_t type_count;
    const tw_type **types; /* By id. */
    uint32_t id;
    uint32_t capacity;
    uint32_t entity_count;
    uint32_t chunk_count;
    uint32_t slot_count;
    uint32_t block_count;
    uint32_t promised_chunks;
    uint32_t shared_count;
    bool remnant;
    bool has_buffers;
    bool has_cleanup;
    bool has_chunk_components;
    bool plain; /* It is no remnant, and its rows are bare bytes: no buffer, shared value, enable bit or row version. */
    bool tracked; /* It has the type whose arrivals are logged, and so is not plain. */
    tw_bin *bin;  /* Its only one, if it has no shared type. */
    tw_block *first, *last;
    tw_block *first_vacant; /* No earlier block has a vacant slot. Null: none has. */
    uint64_t order_version;
    uint64_t revision; /* That of the world's queries when one of its blocks last came, went or moved. */
    uint64_t key;      /* The sum of its types' name hashes. */
    tw_edge edges[4];
    struct tw_column_usage *usage; /* The jobs that use each column in this tick, if `usage_epoch` is current. */
    uint64_t usage_epoch;
};

/* Where an entity is: block id, slot and row, in 32 bits. In a free record, the next free index. */
typedef struct tw_entity_record {
    uint32_t place;
    uint32_t state; /* The generation, above the flags of records.h. */
} tw_entity_record;

typedef TW_ARRAY(tw_archetype *) tw_archetype_list;

typedef struct tw_storage {
    TW_ARRAY(tw_entity_record) records;
    TW_ARRAY(tw_block *) blocks; /* By id, with nulls. Id 0 is never given, so no chunk's id is 0. */
    uint32_t first_free_record;
    uint32_t free_record_count;
    uint32_t retired_record_count;
    uint32_t first_free_block; /* No lower id is free. */
    uint32_t chunk_count;
    uint64_t block_serial;
    uint64_t change_serial;
    tw_archetype_list archetypes;
    const tw_type *tracked_type;
    TW_ARRAY(tw_entity) arrivals;
    TW_ARRAY(tw_archetype_list) archetypes_by_type; /* By type id; it may end early. */
    tw_table archetypes_by_key;
    tw_table bins;
    tw_table shared_values;
    tw_table names_by_text;
    tw_table names_by_entity;
    tw_block *unsettled_blocks;
    void *outgrown; /* Blocks' old memory, linked through its first bytes. A caller's values may lie in it. */
    tw_bin *unsettled_bins;
    uint32_t unsettled_archetypes;      /* So many at the end of the list were made for the change in progress. */
    tw_archetype *recently_created[64]; /* Where single entities went, by a hash of their types' ids. */
    bool restored;                      /* From a snapshot. */
} tw_storage;

/* A row of a chunk. */
typedef struct tw_place {
    tw_block *block;
    uint32_t slot;
    uint32_t row;
} tw_place;

static inline uint32_t tw_chunk_id(const tw_block *block, uint32_t slot) { return block->id << TW_SLOT_BITS | slot; }

static inline tw_mask tw_block_chunks(const tw_block *block) {
    return tw_mask_without(tw_mask_below(TW_MAX_SLOTS), block->vacant);
}

/* In the order in which queries go. */
static inline bool tw_block_precedes(const tw_block *a, const tw_block *b) {
    return a->archetype == b->archetype ? a->serial < b->serial : a->archetype->id < b->archetype->id;
}

/* The vacant slots before its last chunk. It has a block. */
static inline uint32_t tw_archetype_gaps(const tw_archetype *archetype) {
    return (archetype->block_count - 1) * TW_MAX_SLOTS + archetype->last->end - archetype->chunk_count;
}

/* What its `end` must be. */
static inline uint32_t tw_block_find_end(const tw_block *block) {
    tw_mask chunks = tw_block_chunks(block);
    if (chunks.words[1]) return 128 - (uint32_t)__builtin_clzll(chunks.words[1]);
    return chunks.words[0] ? 64 - (uint32_t)__builtin_clzll(chunks.words[0]) : 0;
}

static inline tw_entity *tw_chunk_entities(const tw_block *block, uint32_t slot) {
    return block->entities + (size_t)slot * block->entity_stride;
}

static inline tw_chunk_head *tw_place_head(tw_place place) { return &place.block->heads[place.slot]; }

static inline uint32_t tw_head_count(const tw_chunk_head *head) { return head->block->counts[head->slot]; }

static inline tw_place tw_head_place(const tw_chunk_head *head, uint32_t row) {
    return (tw_place){head->block, head->slot, row};
}

static inline int tw_archetype_column(const tw_archetype *archetype, uint32_t type_id) {
    return type_id < archetype->type_bound ? archetype->columns[type_id] : -1;
}

/* Null if the block lacks the type. */
static inline tw_column *tw_block_column(const tw_block *block, uint32_t type_id) {
    int index = type_id < block->type_bound ? block->column_indices[type_id] : -1;
    return index < 0 ? NULL : &block->columns[index];
}

static inline void *tw_column_at(const tw_column *column, uint32_t slot, uint32_t row) {
    return column->data + (size_t)slot * column->stride + (size_t)row * column->size;
}
