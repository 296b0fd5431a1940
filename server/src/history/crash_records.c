/* Writes and reads the records of a crash. */
#include "history/crash_records.h"

#include <inttypes.h>
#include <string.h>

#include "crash/report.h"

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
    crash.report = tw_crash_report_copy(crash.document, stored, last.moment.tick + 1, NULL);
    if (before_last.kind == TW_RECORD_FATAL_ENTRY) crash.entry = read_entry(crash.document, &before_last);
    return crash;
}
