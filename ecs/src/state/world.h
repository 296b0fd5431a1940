/* The world's struct, which every folder sees, with the two things that all of them do: fail, and take a version. */
#pragma once

#include "base/arena.h"
#include "base/recycler.h"
#include "state/commands.h"
#include "state/jobs.h"
#include "state/storage.h"
#include "state/transcripts.h"

#include <tickwire/module.h>
#include <tickwire/world.h>

typedef struct tw_log_state {
    tw_mutex mutex; /* Guards the rest, and the calls of `write`. */
    void (*write)(void *context, const tw_log_entry *entry);
    void *context;
    tw_failure last;
    tw_failure first; /* Since it was last cleared. */
    uint64_t error_count;
} tw_log_state;

typedef struct tw_owned_parameter {
    char *key;
    char *value; /* Null for one that was asked for but not given. */
    bool asked_for;
} tw_owned_parameter;

typedef struct tw_module_state {
    const tw_module *entry;
    void *context;
    TW_ARRAY(tw_owned_parameter) parameters;
    bool in_setup;
    bool replaying;
    bool live;
} tw_module_state;

typedef struct tw_query_state {
    tw_query *first;
    uint64_t revision; /* Rises whenever an archetype or a block comes or goes. */
    uint64_t listings; /* Rises whenever a query lists its spans anew. */
    uint64_t reset;    /* Rises when all matches must be thrown away. */
} tw_query_state;

typedef struct tw_schedule {
    TW_ARRAY(tw_system *) systems; /* By id - 1. */
    TW_ARRAY(tw_system *) order;   /* Each group before its members. Empty until they are ordered. */
    TW_ARRAY(struct tw_constraint) constraints;
    tw_table by_name;
    tw_system *current; /* Whose code the main thread is in. */
    uint32_t cursor;    /* In `order`: what the tick comes to next. */
    uint32_t place;     /* As in tw_world_info. */
    uint64_t mark;      /* The cycle count up to which the main thread's time has been charged to systems. */
} tw_schedule;

struct tw_world {
    tw_storage storage;
    uint64_t version;
    tw_stamp writer;       /* What writes are stamped with. Version 0: the next write takes a new one. */
    uint32_t writer_holds; /* While there is one, that version then serves later writes too. */
    bool editing;          /* Between tw_edit_begin and tw_edit_end. */
    bool takes_notes;      /* See entities/notes.h. */
    uint32_t iterating;    /* The depth of the main thread's iterations. */
    uint32_t optimizations;
    tw_rules_edition rules;
    bool stays_sparse;           /* See tw_world_keep_dense. */
    uint64_t structural_changes; /* In this tick. */
    tw_job_state jobs;
    tw_command_state commands;
    tw_query_state queries;
    tw_schedule schedule;
    tw_observer observer;

    uint64_t tick;
    double hz;
    uint64_t seed;
    uint64_t lineage; /* Snapshots share parts only within one. */
    tw_stopwatch stopwatch;
    tw_module_state module;

    tw_arena scratch;             /* For one call on the main thread, which gives back what it took. */
    TW_ARRAY(tw_entity) gathered; /* Likewise, for linked groups. */
    tw_recycler recycler;
    tw_trace trace;
    tw_transcript_state transcripts;
    tw_registry types;
    tw_log_state log;
    tw_heap heap;
    tw_worker_pool pool;
};

#define TW_TRY(call)                            \
    do {                                        \
        tw_error tried_ = (call);               \
        if (TW_UNLIKELY(tried_)) return tried_; \
    } while (0)

/* The code of this thread's last error: for passing one on from a function that told of it by returning null. */
tw_error tw_last_error(void);

/* The errors that several folders report. `type` is as the caller gave it. */
TW_COLD tw_error tw_fail_memory(tw_world *world);
TW_COLD tw_error tw_fail_null(tw_world *world, const char *what);
TW_COLD tw_error tw_fail_kind(tw_world *world, const tw_type *type, const char *wanted);
TW_COLD tw_error tw_fail_given_twice(tw_world *world, const tw_type *type);
TW_COLD tw_error tw_fail_too_many_components(tw_world *world);

/* Ends a public function that was given a null world. */
#define TW_NEED_WORLD(world, ...)        \
    do {                                 \
        if (TW_UNLIKELY(!(world))) {     \
            tw_fail_null(NULL, "world"); \
            return __VA_ARGS__;          \
        }                                \
    } while (0)

void tw_log_to_standard_error(void *context, const tw_log_entry *entry);

/* The job of this world that the thread is in; null on the main thread. */
TW_INLINE const tw_task *tw_task_of(const tw_world *world) {
    const tw_task *task = tw_current_task;
    return TW_UNLIKELY(task) && task->world == world ? task : NULL;
}

/* The stamp for a write by the main thread. Call it once for each operation, when that can no longer fail. */
TW_INLINE tw_stamp tw_world_stamp(tw_world *world) {
    tw_stamp stamp = world->writer;
    if (!stamp.version) {
        stamp.version = ++world->version;
        if (world->writer_holds) world->writer.version = stamp.version;
    }
    return stamp;
}

/* The version that tw_world_stamp would give. */
TW_INLINE uint64_t tw_writer_version(const tw_world *world) {
    return world->writer.version ? world->writer.version : world->version + 1;
}

/* The writes between these two have that author and share one version, taken at the first of them. */
static inline void tw_writer_begin(tw_world *world, tw_author author) {
    world->writer = (tw_stamp){0, author};
    world->writer_holds = 1;
}

static inline void tw_writer_end(tw_world *world) {
    world->writer = (tw_stamp){0};
    world->writer_holds = 0;
}

/* The same for a call that writes many times: it shares the version of the system or edit that it is in, if any. */
static inline void tw_writer_hold(tw_world *world) { world->writer_holds++; }

static inline void tw_writer_release(tw_world *world) {
    TW_ASSERT(world->writer_holds);
    if (--world->writer_holds == 0) tw_writer_end(world);
}
