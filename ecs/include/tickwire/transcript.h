/* Transcripts: what a recorded system, or the host program, wrote, as bytes with which a replay makes the same writes.
 * This is for whoever keeps a world's history, as the server does. A game only marks a system `recorded` (system.h).
 *
 * A transcript holds values, enable bits and versions; and a system's commands, or the host's structural changes. It
 * cannot hold a system's direct structural change, the host's commands, a structural change or a command on whole
 * chunks or a query, a command with a function, a new type, or a system that was switched. */
#pragma once

#include <tickwire/system.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_transcript {
    const void *data;    /* Null if there is none. */
    size_t size;         /* The bytes at `data`. */
    const char *refusal; /* Why the writes could not be transcribed, such as "it changed the structure"; or null. */
} tw_transcript;

/* Both functions are optional. They are called within the system's update, and must not call the world. */
typedef struct tw_transcriber {
    /* Gives the transcript to apply in place of a recorded system. It runs for real if there is none, or if that does
     * not fit the world. */
    tw_transcript (*fetch)(void *context, tw_system *system);
    /* Gets the transcript of one that has run for real. Its bytes last for the call. */
    void (*keep)(void *context, tw_system *system, tw_transcript transcript);
    void *context; /* Given to both. */
} tw_transcriber;

/* Replaces the transcriber; null for none, with which recorded systems simply run. Between ticks or steps. */
TW_API void tw_world_transcribe(tw_world *world, const tw_transcriber *transcriber);

/* Takes the world as it stands for the start of the host's next transcript. Until a system or an edit makes a
 * structural change, the host's own are noted, and so take longer. */
TW_API void tw_transcript_mark(tw_world *world);

/* The transcript of the host's writes since the mark, or a refusal. Its bytes last until the world is next called. */
TW_API tw_transcript tw_transcript_take(tw_world *world);

/* Makes those writes in a world that stands as the other did at the mark. The bytes may be anything: if they do not fit
 * the world, it fails with TW_ERROR_CORRUPT and writes no value, though structural changes that did fit stay made.
 * Between ticks or steps, within an edit or not. */
TW_API tw_error tw_transcript_apply(tw_world *world, const void *data, size_t size);

#ifdef __cplusplus
}
#endif
