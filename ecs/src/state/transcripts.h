/* What a world keeps for transcripts. */
#pragma once

#include "base/heap.h"

#include <tickwire/transcript.h>

enum { TW_TRANSCRIPT_TYPE = 1, TW_TRANSCRIPT_COLUMN, TW_TRANSCRIPT_COMMAND, TW_TRANSCRIPT_NOTE };

/* Where a transcript starts. All but the first two tell of things that it cannot hold. */
typedef struct tw_transcript_start {
    uint64_t version;
    uint64_t command_order; /* Commands from this one on are its own. */
    uint64_t tick, lineage, change_serial, switches;
    uint32_t place, rules, type_count, system_count, archetype_count, chunk_count, playbacks;
} tw_transcript_start;

/* One column of one chunk. Keys rise with the block's id, then the type's, then the slot. */
typedef uint64_t tw_column_key;
typedef TW_ARRAY(tw_column_key) tw_column_keys;

typedef struct tw_transcript_state {
    tw_transcriber transcriber;
    tw_transcript_start host_start;
    TW_ARRAY(unsigned char) notes;         /* Of the host's structural changes since then, */
    TW_ARRAY(const tw_type *) noted_types; /* and the types that they number. */
    uint64_t switches;                     /* Of systems, ever. */
    TW_ARRAY(unsigned char) bytes;         /* The latest transcript. */
    TW_ARRAY(unsigned char) images;        /* What the columns that a system is expected to write held before it ran. */
    tw_column_keys written;                /* Those that it did write. */
} tw_transcript_state;
