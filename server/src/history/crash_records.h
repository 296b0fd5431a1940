/* A crash as the journal keeps it: its report, after the entry that was being applied, if there was one. */
#pragma once

#include "loop/entry.h"
#include "store/recording.h"

/* Appends the records of a crash at that moment. `entry` may be NULL. */
void tw_crash_records_write(tw_bytes *journal, tw_moment moment, const tw_value *report, const tw_entry *entry);

typedef struct tw_recorded_crash {
    tw_document *document;  /* Holds the rest. */
    const tw_value *report; /* Of the protocol's shape Crash; NULL for no crash. */
    tw_entry entry;         /* Its `data` is NULL if there was none. */
} tw_recorded_crash;

/* The crash in the tick after a recording's last, if there was one. Destroy its document. */
tw_recorded_crash tw_crash_records_read(const tw_recording *recording);
