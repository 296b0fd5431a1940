/* Writes NOTE items, whose bytes transcript/transcript.h describes. */
#include "entities/notes.h"

#include <string.h>

enum { MAX_NOTE_BYTES = 16 << 20 };

static void put(tw_world *world, const void *bytes, size_t size) {
    tw_transcript_state *state = &world->transcripts;
    size_t total = state->notes.count + size;
    if (total > MAX_NOTE_BYTES || !TW_ARRAY_RESERVE(&world->heap, &state->notes, total)) tw_notes_end(world);
    if (!world->takes_notes || !size) return;
    memcpy(state->notes.items + state->notes.count, bytes, size);
    state->notes.count = (uint32_t)total;
}

static void put_number(tw_world *world, uint64_t number, size_t size) { put(world, &number, size); }

static void put_type(tw_world *world, const tw_type *type) {
    tw_transcript_state *state = &world->transcripts;
    uint32_t index = 0;
    while (index < state->noted_types.count && state->noted_types.items[index] != type) index++;
    if (index == state->noted_types.count && !TW_ARRAY_PUSH(&world->heap, &state->noted_types, type))
        tw_notes_end(world);
    put_number(world, index + 1, 2);
}

void tw_notes_add(tw_world *world, const tw_note *note) {
    if (world->schedule.current || world->writer_holds || world->writer.version) tw_notes_end(world);
    if (!world->takes_notes) return;
    put_number(world, TW_TRANSCRIPT_NOTE, 1);
    put_number(world, note->kind, 1);
    put_number(world, world->version - world->transcripts.host_start.version, 4);
    put_number(world, note->copies, 4);
    put_number(world, note->entity_count, 4);
    put(world, note->entities, note->entity_count * sizeof(tw_entity));
    put_number(world, note->add_count, 2);
    for (uint32_t i = 0; i < note->add_count; i++) {
        const tw_type *type = &note->add[i].type->type;
        bool has_shared_value = type->kind == TW_KIND_SHARED && note->add[i].value;
        put_type(world, type);
        put_number(world, has_shared_value, 1);
        if (has_shared_value) put(world, note->add[i].value, type->size);
    }
    put_number(world, note->remove_count, 2);
    for (uint32_t i = 0; i < note->remove_count; i++) put_type(world, &note->remove[i]->type);
    size_t name_size = note->name ? strlen(note->name) + 1 : 0;
    put_number(world, name_size, 4);
    put(world, note->name, name_size);
}
