/* The journal's entries, and what a kind of entry must provide. A new kind takes the next number here, and a row in the
 * table of app/settings.c. */
#pragma once

#include <tickwire/base.h>
#include <tickwire/value.h>

#include "base/problem.h"

typedef struct tw_stage tw_stage;

/* World files store these numbers. */
typedef enum tw_entry_kind {
    TW_ENTRY_METHOD,  /* A method that edits: the MessagePack array [name, parameters]. */
    TW_ENTRY_PLAYER,  /* Something that a player did, in the play folder's format. */
    TW_ENTRY_WRITES,  /* A transcript (tickwire/transcript.h): the host program's, or with a system as its author, that
                         one's. */
    TW_ENTRY_SERVICE, /* A service's answer, or a durable call's key: a MessagePack map. */
    TW_ENTRY_KIND_COUNT,
} tw_entry_kind;

/* One write from outside, as the journal keeps it. */
typedef struct tw_entry {
    uint64_t tick;  /* The ticks that were complete. */
    uint32_t place; /* Within the next one, as in tw_world_info: 0 before it began. */
    tw_author author;
    tw_entry_kind kind;
    const void *data;
    size_t size;
} tw_entry;

typedef struct tw_entry_handler {
    /* Makes the write in any stage, from the entry and the world alone, within an edit by the entry's author. The bytes
     * may be from a damaged file. False, with the cause, if the entry does not fit. */
    bool (*apply)(tw_stage *stage, const tw_entry *entry, tw_problem *problem);
    /* Optional: names the authors of kind `author` as the protocol gives them. */
    tw_value *(*name_author)(tw_world *world, uint32_t id, tw_document *document);
    tw_author_kind author;
} tw_entry_handler;
