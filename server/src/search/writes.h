/* Finds the last changes of some fields, all in one walk back through the segments. */
#pragma once

#include "search/search.h"
#include "stepping/watchpoint.h"

typedef struct tw_found_write {
    tw_document *document;
    tw_value *value; /* Of the shape Write. */
    uint64_t segment;
    tw_author author;
    tw_moment step; /* As in tw_past_write. */
    uint32_t chunk; /* That recorded the command, if that was asked for; or 0. */
} tw_found_write;

typedef struct tw_traced_field {
    /* Set these, and leave the rest zero. */
    tw_entity entity;
    const char *component, *field; /* `field` may be NULL. */
    size_t limit;

    tw_found_write *writes; /* Newest first. They last as long as the process. */
    size_t count;

    /* The rest is private. */
    tw_watchpoint watchpoint; /* Its path has no component until the type is there. */
    tw_found_write *ring;     /* The latest changes in the segment being searched. */
    size_t ring_count;
    uint64_t latest_change; /* The newest version at which it can have changed, before that segment. */
    bool existed, was_born;
} tw_traced_field;

/* Returns the tick that it went back to. If it fails, so has the job's call. */
uint64_t tw_search_writes(tw_search *search, tw_traced_field *fields, size_t count, bool wants_chunks);

/* The field that the job's order and parameters name. */
tw_traced_field tw_traced_field_of_job(const tw_child_job *job, size_t limit);
