/* The journal as bytes: a run of records, each a fixed head and a body. docs/world-file-format.md has the layout. */
#pragma once

#include <tickwire/base.h>
#include <tickwire/codec.h>

/* Kinds below these are outside writes, whose bodies mean nothing to this folder. */
enum {
    TW_RECORD_MARK = 0x100,       /* The world got this far. No body. */
    TW_RECORD_CHECK = 0x101,      /* The world's hash at this point, in 8 bytes. */
    TW_RECORD_CUT = 0x102,        /* What happened here was not recorded: go on from the next keyframe. No body. */
    TW_RECORD_CRASH_NAME = 0x103, /* Only read: the process died in the next tick, in the system of this name. */
    TW_RECORD_SAMPLE = 0x104,     /* A hash of a few of the world's rows, in 8 bytes. */
    TW_RECORD_FATAL_ENTRY =
        0x105, /* An outside write that crashed, and is not applied: its kind in a byte, its body. */
    TW_RECORD_CRASH_REPORT = 0x106, /* The process died in the next tick. The body is the report, as MessagePack. */
};

#define TW_RECORD_HEAD_SIZE 24

/* A point in a world's run, as in tw_world_info. */
typedef struct tw_moment {
    uint64_t tick;
    uint32_t place;
} tw_moment;

typedef struct tw_record {
    tw_moment moment;
    tw_author author;
    uint32_t kind;
    const void *body;
    size_t size;
} tw_record;

/* Negative, zero or positive, as `a` is before, at or after `b`. */
int tw_moment_compare(tw_moment a, tw_moment b);

void tw_journal_append(tw_bytes *journal, const tw_record *record);

/* Reads the record at *offset, and moves past it. False at the end, or if the record is cut short. The body points into
 * the journal. */
bool tw_journal_read(const tw_bytes *journal, size_t *offset, tw_record *record);

/* Whether the bytes are whole records, in order, and none before *moment, which becomes that of the last. */
bool tw_journal_is_sound(const tw_bytes *journal, tw_moment *moment);
