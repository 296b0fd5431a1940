/* A system's struct. Like the world's, it is seen by every folder that does work in a system's name. */
#pragma once

#include "state/world.h"

typedef enum tw_skip {
    TW_SKIP_NONE,
    TW_SKIP_DISABLED,
    TW_SKIP_PERIOD,
    TW_SKIP_GROUP,
    TW_SKIP_REQUIRE, /* `skip_index` says which query. */
    TW_SKIP_REQUIRE_ANY,
    TW_SKIP_REQUIRE_TYPE, /* Likewise, which type. */
    TW_SKIP_REQUIRE_MATCHING,
    TW_SKIP_UNCHANGED,
} tw_skip;

/* What a system did in one tick on the main thread, and what its jobs did, which any worker may add to. */
typedef struct tw_work {
    uint64_t cycles;
    uint32_t entities;
    uint32_t chunks;
    uint32_t candidate_chunks;
} tw_work;

typedef struct tw_job_work {
    _Atomic uint64_t cycles;
    _Atomic uint32_t entities;
    _Atomic uint32_t chunks;
} tw_job_work;

/* A constraint as it was asked for. */
typedef struct tw_relation_to {
    tw_relation relation;
    char *name; /* On the world's heap. */
} tw_relation_to;

/* What a tick needs comes first, so that a thousand systems stay in cache. */
struct tw_system {
    tw_world *world;
    const char *name;
    uint32_t id;
    tw_system_kind kind;
    uint32_t period;
    uint32_t end; /* In the schedule's order: just past its last member. */
    bool enabled;
    bool started;
    bool conditional; /* It has run conditions. */
    bool is_job;      /* It has the short form, and is `parallel` or `on_worker`. */
    bool is_bare;     /* It has the short form, on the main thread, with one query and no conditions. */
    bool fusable;
    bool fused;
    bool built_in;
    tw_skip skip;
    float dt;
    uint64_t last_version;
    uint64_t last_cycles; /* All that its previous update cost; the most there is before its first. */
    tw_chunk_function *each_chunk;
    tw_update_function *update;
    void *context;
    tw_work work;
    tw_job_work job_work;
    uint32_t commands;
    uint32_t failed_commands;
    uint32_t query_count;
    tw_query *queries[TW_MAX_LIST + 1]; /* That of the short form comes first. */

    tw_lookups lookups;
    TW_ARRAY(tw_system_access) access;
    tw_query *require[TW_MAX_LIST];
    tw_query *require_any[TW_MAX_LIST];
    uint32_t tested_index; /* Of the condition that was tested last. A paused tick has tested its next system. */
    uint32_t skip_index;
    uint64_t name_hash;
    bool is_current; /* Its private state has followed the world, since it ran the last update for real. */
    tw_column_keys written_columns; /* In its last transcript. */

    TW_ARRAY(tw_relation_to) relations;
    tw_system *group;
    uint32_t depth;
    uint32_t position;   /* In the schedule's order. */
    tw_system_desc desc; /* With its own name and group, and the world's types. Its queries and constraints are void. */
    char skip_text[TW_MAX_NAME * 2];
};

/* That `before` goes before `after`, as `declarer` asked. `first` and `second` are the siblings that hold them. */
typedef struct tw_constraint {
    tw_system *before, *after, *declarer;
    tw_system *first, *second;
} tw_constraint;
