/* The twin of --verify: a copy of the live world with one worker, which does as it is told. */
#include "history/twin.h"

#include <xxhash.h>

#include "history/child_job.h"
#include "loop/advance.h"
#include "loop/journal.h"
#include "values/lookup.h"
#include "values/read.h"

static uint64_t hash_data(const tw_type *type, tw_component_data data) {
    tw_document *document = tw_document_create(0);
    tw_bytes encoded = {0};
    tw_codec_encode(tw_read_component(document, type, data), TW_ENCODING_MSGPACK, &encoded);
    uint64_t hash = XXH3_64bits_withSeed(encoded.data, encoded.size, data.enabled);
    tw_bytes_free(&encoded);
    tw_document_destroy(document);
    return hash;
}

void tw_row_digests_list(tw_world *world, const tw_type *type, tw_bytes *digests) {
    for (uint32_t archetype = 0; type && archetype < tw_archetype_count(world); archetype++) {
        for (uint32_t id = 0; (id = tw_archetype_next_chunk(world, archetype, id));) {
            tw_column_info column = tw_column_inspect(world, id, type);
            if (!tw_column_exists(&column)) break;
            tw_chunk_info chunk = tw_chunk_inspect(world, id);
            for (uint32_t row = 0; row < chunk.count; row++) {
                tw_row_digest digest = {chunk.entities[row],
                                        hash_data(type, tw_component_data_of_row(type, &column, row)),
                                        column.change.author};
                tw_bytes_append(digests, &digest, sizeof digest);
            }
        }
    }
}

tw_message tw_twin_entry_message(const tw_entry *entry) {
    tw_message message = tw_message_create(tw_entry_is_transcript(entry->kind, entry->author) ? "transcript" : "entry");
    tw_value_put_bool(message.value, "within_tick", entry->place > 0);
    tw_value_put_uint(message.value, "author_kind", entry->author.kind);
    tw_value_put_uint(message.value, "author", entry->author.id);
    tw_value_put_uint(message.value, "kind", entry->kind);
    tw_value_put(message.value, "data", tw_value_binary(message.document, entry->data, entry->size));
    return message;
}

static bool apply_entry(tw_stage *stage, const tw_value *told) {
    const tw_value *data = tw_value_get(told, "data");
    tw_entry entry = {.author = {(tw_author_kind)tw_value_get_uint(told, "author_kind", 0),
                                 (uint32_t)tw_value_get_uint(told, "author", 0)},
                      .kind = (tw_entry_kind)tw_value_get_uint(told, "kind", 0),
                      .data = tw_value_bytes(data),
                      .size = tw_value_count(data)};
    if (tw_value_get_bool(told, "within_tick", false)) tw_stage_begin_tick(stage);
    if (tw_entry_is_transcript(entry.kind, entry.author)) {
        tw_stage_give_transcript(stage, &entry);
        return true;
    }
    return tw_stage_apply(stage, &entry, NULL);
}

static void put_type_hashes(tw_world *world, tw_value *hashes) {
    for (uint32_t i = 0; i < tw_type_count(world); i++) {
        const tw_type *type = tw_type_at(world, i);
        if (tw_type_is_component(type)) tw_value_put_uint(hashes, type->name, tw_type_hash(world, type));
    }
}

static void put_rows(tw_world *world, const char *component, tw_value *answer) {
    tw_bytes digests = {0};
    tw_row_digests_list(world, tw_type_find(world, component), &digests);
    tw_value_put(answer, "rows", tw_value_binary(tw_value_document(answer), digests.data, digests.size));
    tw_bytes_free(&digests);
}

static void answer_question(tw_child_job *job, tw_stage *stage, const tw_message *question) {
    tw_world *world = tw_stage_world(stage);
    tw_message answer = tw_message_create("answer");
    if (tw_message_is(question, "types")) {
        put_type_hashes(world, tw_value_put_map(answer.value, "hashes"));
    } else if (tw_message_is(question, "rows")) {
        put_rows(world, tw_value_get_text(question->value, "component", ""), answer.value);
    } else {
        bool is_step = tw_message_is(question, "step");
        if (is_step) tw_stage_step(stage);
        if (is_step || apply_entry(stage, question->value))
            tw_value_put_uint(answer.value, "hash", tw_world_hash(world));
    }
    tw_channel_send(&job->channel, &answer);
}

void tw_twin_job(tw_child_job *job) {
    tw_stage *stage = tw_child_job_restore(job, (tw_stage_desc){.workers = 1}, job->order.snapshot);
    tw_message told;
    for (; stage && tw_channel_receive(&job->channel, &told); tw_message_free(&told)) {
        if (tw_message_is(&told, "transcript")) apply_entry(stage, told.value);
        else if (!tw_message_is(&told, "tick")) answer_question(job, stage, &told);
        else if (tw_stage_moment(stage).tick < tw_value_get_uint(told.value, "tick", 0)) tw_stage_tick(stage);
    }
}
