/* Writes that no replay could compute again, as entries: those of recorded systems, and those of the host program. */
#include <tickwire/transcript.h>

#include "loop/journal.h"
#include "loop/state.h"

static bool has_listener(const tw_stage *stage) {
    for (const tw_stage_hooks *each = stage->hooks; each < stage->hooks + TW_HOOKS_SLOT_COUNT; each++) {
        if (each->on_transcript) return true;
    }
    return false;
}

static tw_entry make_entry(const tw_stage *stage, tw_author author, tw_transcript transcript) {
    tw_world_info now = tw_world_inspect(stage->world);
    return (tw_entry){now.tick, now.place, author, TW_ENTRY_WRITES, transcript.data, transcript.size};
}

/* ---- Recorded systems ---- */

void tw_stage_give_transcript(tw_stage *stage, const tw_entry *entry) {
    tw_world_info now = tw_world_inspect(stage->world);
    if (stage->transcript.bytes.failed) tw_bytes_free(&stage->transcript.bytes);
    stage->transcript.bytes.size = 0;
    stage->transcript.tick = now.tick;
    stage->transcript.place = now.place;
    if (entry) tw_bytes_append(&stage->transcript.bytes, entry->data, entry->size);
}

bool tw_stage_has_transcript(const tw_stage *stage) {
    tw_world_info now = tw_world_inspect(stage->world);
    return stage->transcript.bytes.size && stage->transcript.tick == now.tick && stage->transcript.place == now.place;
}

static tw_transcript fetch(void *context, tw_system *system) {
    (void)system;
    const tw_stage *stage = context;
    return tw_stage_has_transcript(stage) ? (tw_transcript){stage->transcript.bytes.data, stage->transcript.bytes.size}
                                          : (tw_transcript){0};
}

static void warn_of_refusal(tw_stage *stage, const char *system, const char *refusal) {
    if (stage->transcript.last_refusal == refusal || stage->status != TW_STAGE_LIVE || !stage->heartbeat) return;
    stage->transcript.last_refusal = refusal;
    tw_problem line;
    tw_problem_set(&line, "the recorded system %s costs a keyframe in each tick like this one: %s", system, refusal);
    tw_stage_announce(stage, (tw_event){"log", TW_VERBOSITY_WARN, .system = system}, line.message);
}

static void keep(void *context, tw_system *system, tw_transcript transcript) {
    tw_stage *stage = context;
    tw_system_info info = tw_system_inspect(system);
    if (transcript.refusal) {
        warn_of_refusal(stage, info.name, transcript.refusal);
        TW_STAGE_NOTIFY(stage, on_stray_write, stage);
        return;
    }
    tw_entry entry = make_entry(stage, (tw_author){TW_AUTHOR_SYSTEM, info.id}, transcript);
    TW_STAGE_NOTIFY(stage, on_transcript, stage, &entry);
}

void tw_stage_prepare_transcripts(tw_stage *stage) {
    tw_world_transcribe(stage->world, &(tw_transcriber){fetch, has_listener(stage) ? keep : NULL, stage});
}

/* ---- The host ---- */

void tw_stage_note_version(tw_stage *stage) {
    stage->known_version = tw_world_inspect(stage->world).version;
    stage->revision++;
    tw_transcript_mark(stage->world);
}

void tw_stage_check_version(tw_stage *stage) {
    if (tw_world_inspect(stage->world).version == stage->known_version) return;

    tw_transcript transcript = has_listener(stage) ? tw_transcript_take(stage->world) : (tw_transcript){0};
    tw_stage_note_version(stage);
    tw_entry entry = make_entry(stage, (tw_author){TW_AUTHOR_HOST}, transcript);
    if (transcript.data) {
        TW_STAGE_NOTIFY(stage, on_entry, stage, &entry);
    } else {
        TW_STAGE_NOTIFY(stage, on_stray_write, stage);
    }
}

bool tw_writes_entry_apply(tw_stage *stage, const tw_entry *entry, tw_problem *problem) {
    tw_stage_mute(stage, true);
    tw_error error = tw_transcript_apply(stage->world, entry->data, entry->size);
    tw_stage_mute(stage, false);
    return !error || tw_problem_set(problem, "what the host program wrote does not fit this world");
}
