/* Notes of the structural changes that the host makes after tw_transcript_mark, as items of its transcript.
 *
 * A note holds only what decides where rows go. The change stamps every other value that it writes or moves, so the
 * transcript's columns bring those. Hence a change that depends on such a value cannot be noted. */
#pragma once

#include "entities/values.h"

typedef enum tw_note_kind {
    TW_NOTE_CREATE,
    TW_NOTE_INSTANTIATE,
    TW_NOTE_CHANGE,
    TW_NOTE_DESTROY, /* Its entities include their linked groups. */
    TW_NOTE_NAME,
} tw_note_kind;

typedef struct tw_note {
    tw_note_kind kind;
    uint32_t copies; /* That were created or instantiated. */
    const tw_entity *entities;
    uint32_t entity_count;
    const tw_given *add;
    uint32_t add_count;
    tw_type_record *const *remove;
    uint32_t remove_count;
    const char *name;
} tw_note;

/* While `world->takes_notes`, every structural change outside a playback must leave its fast path, and call one of
 * these two. */

/* Between making a change that took a version and settling it. A change that is not the host's ends the notes. */
void tw_notes_add(tw_world *world, const tw_note *note);

/* For a change that cannot be noted. There are none until the next mark. */
static inline void tw_notes_end(tw_world *world) { world->takes_notes = false; }
