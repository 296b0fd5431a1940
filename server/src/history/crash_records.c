/* Writes and reads the records of a crash. */
#include "history/crash_records.h"

#include <inttypes.h>
#include <string.h>

static void append(tw_bytes *journal, tw_record record, tw_bytes *body) {
    record.body = body->data;
    record.size = body->size;
    if (!body->failed) tw_journal_append(journal, &record);
    tw_bytes_free(body);
}

void tw_crash_records_write(tw_bytes *journal, tw_moment moment, const tw_value *report, const tw_entry *entry) {
    tw_bytes body = {0};
    if (entry) {
        tw_bytes_append(&body, &(uint8_t){(uint8_t)entry->kind}, 1);
        tw_bytes_append(&body, entry->data, entry->size);
        append(journal, (tw_record){moment, entry->author, TW_RECORD_FATAL_ENTRY}, &body);
    }
    tw_codec_encode(report, TW_ENCODING_MSGPACK, &body);
    append(journal, (tw_record){.moment = moment, .kind = TW_RECORD_CRASH_REPORT}, &body);
}

static void copy_text(tw_value *report, const tw_value *stored, const char *key, const char *fallback) {
    tw_value_put_string(report, key, tw_value_get_text(stored, key, fallback));
}

/* Member by member, since clients rely on the shape and the bytes may be from a damaged file. */
static const tw_value *read_report(tw_document *document, const tw_value *stored, uint64_t tick) {
    tw_value *report = tw_value_map(document);
    copy_text(report, stored, "message", "the world crashed");
    copy_text(report, stored, "system", NULL);
    copy_text(report, stored, "hook", NULL);
    tw_value_put_uint(report, "tick", tick);
    copy_text(report, stored, "signal", "unknown");
    double seconds;
    if (tw_value_to_f64(tw_value_get(stored, "seconds"), &seconds) && seconds > 0)
        tw_value_put_f64(report, "seconds", seconds);

    const tw_value *stored_lines = tw_value_get(stored, "backtrace");
    tw_value *lines = tw_value_put_array(report, "backtrace");
    for (size_t i = 0; i < tw_value_count(stored_lines); i++) {
        const char *line = tw_value_text(tw_value_at(stored_lines, i));
        if (line) tw_value_push_string(lines, line);
    }
    const tw_value *stored_entities = tw_value_get(stored, "entities");
    tw_value *entities = tw_value_put_array(report, "entities");
    for (size_t i = 0; i < tw_value_count(stored_entities); i++) {
        uint64_t id;
        if (tw_value_to_uint(tw_value_at(stored_entities, i), &id)) tw_value_push_uint(entities, id);
    }
    return tw_document_failed(document) ? NULL : report;
}

/* Format 1 kept the system's name alone. */
static const tw_value *read_name(tw_document *document, const tw_record *record) {
    tw_value *stored = tw_value_map(document);
    const char *name =
        tw_value_text(tw_value_put(stored, "system", tw_value_string_sized(document, record->body, record->size)));
    tw_value_put(
        stored, "message",
        tw_value_format(document, "the system %s crashed in tick %" PRIu64, name ? name : "", record->moment.tick + 1));
    return stored;
}

static tw_entry read_entry(tw_document *document, const tw_record *record) {
    const uint8_t *body = record->body;
    const void *data = tw_value_bytes(tw_value_binary(document, body + 1, record->size - 1));
    return (tw_entry){.author = record->author, .kind = body[0], .data = data, .size = record->size - 1};
}

tw_recorded_crash tw_crash_records_read(const tw_recording *recording) {
    tw_record last = {0}, before_last = {0};
    const tw_bytes *journal = &recording->segments[recording->count - 1].journal;
    tw_record record, previous = {0};
    for (size_t offset = 0; tw_journal_read(journal, &offset, &record); previous = record) {
        if (record.kind != TW_RECORD_CRASH_REPORT && record.kind != TW_RECORD_CRASH_NAME) continue;
        last = record;
        before_last = previous;
    }
    if (!last.kind || last.moment.tick != recording->end.tick) return (tw_recorded_crash){0};

    tw_recorded_crash crash = {.document = tw_document_create(0)};
    const tw_value *stored = last.kind == TW_RECORD_CRASH_NAME
                                 ? read_name(crash.document, &last)
                                 : tw_codec_decode(crash.document, TW_ENCODING_MSGPACK, last.body, last.size, 0, NULL);
    crash.report = read_report(crash.document, stored, last.moment.tick + 1);
    if (before_last.kind == TW_RECORD_FATAL_ENTRY) crash.entry = read_entry(crash.document, &before_last);
    return crash;
}
