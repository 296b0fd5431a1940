/* Writes and reads the journal's records. */
#include "store/journal.h"

#include <string.h>

/* The head as it is stored. Snapshots hold columns as they lie in memory, so the format is little-endian throughout. */
typedef struct head {
    uint64_t tick;
    uint32_t place;
    uint16_t kind;
    uint16_t author_kind;
    uint32_t author_id;
    uint32_t size;
} head;

_Static_assert(sizeof(head) == TW_RECORD_HEAD_SIZE, "a record's head has no padding");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "world files are little-endian");

int tw_moment_compare(tw_moment a, tw_moment b) {
    if (a.tick != b.tick) return a.tick < b.tick ? -1 : 1;
    return (a.place > b.place) - (a.place < b.place);
}

void tw_journal_append(tw_bytes *journal, const tw_record *record) {
    head stored = {
        .tick = record->moment.tick,
        .place = record->moment.place,
        .kind = (uint16_t)record->kind,
        .author_kind = (uint16_t)record->author.kind,
        .author_id = record->author.id,
        .size = (uint32_t)record->size,
    };
    tw_bytes_append(journal, &stored, sizeof stored);
    if (record->size) tw_bytes_append(journal, record->body, record->size);
}

bool tw_journal_read(const tw_bytes *journal, size_t *offset, tw_record *record) {
    head stored;
    size_t left = journal->size - *offset;
    if (left < sizeof stored) return false;
    memcpy(&stored, journal->data + *offset, sizeof stored);
    if (stored.size > left - sizeof stored) return false;
    *record = (tw_record){
        .moment = {stored.tick, stored.place},
        .author = {stored.author_kind, stored.author_id},
        .kind = stored.kind,
        .body = journal->data + *offset + sizeof stored,
        .size = stored.size,
    };
    *offset += sizeof stored + stored.size;
    return true;
}

static bool is_sound(const tw_record *record) {
    switch (record->kind) {
    case TW_RECORD_SAMPLE:
    case TW_RECORD_CHECK: return record->size == sizeof(uint64_t);
    case TW_RECORD_CRASH_NAME: return record->size <= TW_MAX_NAME;
    case TW_RECORD_CRASH_REPORT: return record->size > 0;
    case TW_RECORD_FATAL_ENTRY: return record->size > 1 && record->author.kind <= TW_AUTHOR_SERVICE;
    case TW_RECORD_CUT:
    case TW_RECORD_MARK: return record->size == 0;
    default: return record->kind < TW_RECORD_MARK && record->author.kind <= TW_AUTHOR_SERVICE;
    }
}

bool tw_journal_is_sound(const tw_bytes *journal, tw_moment *moment) {
    size_t offset = 0;
    for (tw_record record; tw_journal_read(journal, &offset, &record); *moment = record.moment) {
        if (!is_sound(&record) || tw_moment_compare(record.moment, *moment) < 0) return false;
    }
    return offset == journal->size;
}
