/* Writing and applying transcripts. World files hold these bytes, so a change takes a new tag.
 *
 * Numbers are as in snapshot.h. A `mask` is 16 bytes with a bit for each row. A `version` is a u32 above the start's.
 * A `type` is a u16 that counts the TYPE items from 1, or 0 for none.
 *
 *   u64 hash of the system's name, or 0 for the host; the last version taken; then items, each with a u8 tag:
 *   TYPE      text name, u64 signature of its layout
 *   COLUMN    type, u32 chunk, u64 hash of its entities, version of the stamp, mask of the rows that follow;
 *             each such row's value, or for a buffer a u32 count and the elements; a chunk component's one value;
 *             a mask if the type is enableable; and if it tracks rows, a mask and the version of each of those rows
 *   COMMAND   u8 kind, u64 target, type, u32 argument as in state/commands.h, and then
 *             for a creation: u64 original, and for each component a type, u8 whether given, u32 count, the values
 *             for a name: u32 size, and the bytes with their NUL
 *             otherwise: so many values as the argument says, unless that is a switch
 *   NOTE      only the host's, and before any column: u8 kind as in entities/notes.h, version, u32 copies;
 *             u32 count, the entities; u16 count, and for each addition a type, u8 whether a shared value follows,
 * that; u16 count, the types removed; u32 size, and the bytes of a name with their NUL A placeholder is
 * TW_PLACEHOLDER_BIT and the number of creations before its own. */
#pragma once

#include "state/system.h"
#include "storage/storage.h"

enum { TW_MAX_TRANSCRIPT_TYPES = 1024 };

uint64_t tw_transcript_signature(const tw_type *type);
uint64_t tw_transcript_hash_entities(const tw_block *block, uint32_t slot);

/* Whether a command of this kind, other than a creation or a name, has values. */
static inline bool tw_command_has_values(uint32_t kind) {
    return kind == TW_COMMAND_ADD || kind == TW_COMMAND_SET || kind == TW_COMMAND_APPEND || kind == TW_COMMAND_REPLACE;
}

/* Before a system runs for real, with no job running: copies the columns that it wrote last time, so that only the rows
 * which it changes need be kept. */
tw_transcript_start tw_transcript_begin(tw_system *system);
/* After it, with its jobs complete. */
tw_transcript tw_transcript_end(tw_system *system, const tw_transcript_start *start);

/* Within a system's update, with no job running. False, with nothing changed, if the transcript does not fit. */
bool tw_transcript_replay(tw_system *system, tw_transcript transcript);

void tw_transcripts_free(tw_world *world);
