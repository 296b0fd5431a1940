/* Systems, their groups, and the order in which a tick runs them. */
#pragma once

#include <tickwire/query.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_SYSTEMS 16384
#define TW_MAX_LIST 32 /* The length of each list in a system's or a job's description. */

/* The root groups, in their order. Each ends with a playback point, named after it: "EndSimulation". */
#define TW_INITIALIZATION "Initialization"
#define TW_SIMULATION "Simulation"
#define TW_PRESENTATION "Presentation"

/* What an update function and the hooks are given. */
typedef struct tw_update {
    tw_world *world;
    tw_system *system;
    tw_commands *commands;
    void *context;
    float dt;              /* In seconds, scaled for a system that runs every nth tick. */
    uint64_t tick;         /* The one in progress, counted from 1. */
    double time;           /* tick / hz. */
    uint64_t last_version; /* The version of the system's previous update; 0 before its first. */
    uint64_t version;      /* The one that its writes get, and those of its jobs. */
} tw_update;

typedef void tw_update_function(tw_update *update);

typedef enum tw_system_kind {
    TW_SYSTEM_ORDINARY,
    TW_SYSTEM_GROUP,    /* Holds the systems that name it as their `group`. */
    TW_SYSTEM_PLAYBACK, /* Plays the commands that were recorded so far. */
} tw_system_kind;

typedef enum tw_order { TW_ORDER_ORDINARY, TW_ORDER_FIRST, TW_ORDER_LAST } tw_order;

/* Names are resolved when the systems are ordered, so they may be of systems that are added later. */
typedef struct tw_system_desc {
    const char *name;
    tw_system_kind kind;

    /* The short form: one function for each chunk of one query. It runs on the main thread, or as a job: `parallel`,
     * or `on_worker` below. */
    const tw_query_desc *query;
    tw_chunk_function *each_chunk;
    bool parallel;
    bool indexed;     /* As for a job. */
    bool no_commands; /* As for a job. */

    /* The long form: a function on the main thread, which iterates these queries and schedules jobs. */
    tw_update_function *update;
    const tw_query_desc *queries[TW_MAX_LIST];
    tw_term lookups[TW_MAX_LIST]; /* What it, and any of its jobs, may reach by entity. `clause` is ignored. */

    void *context;       /* Given to its functions. */
    size_t context_size; /* If not 0, they get a copy of that many bytes instead (zeros for a null `context`). */

    const char *group; /* Default: TW_SIMULATION. */
    tw_order order;    /* Within the group. It goes before `before` and `after`; ties go by registration. */
    const char *before[TW_MAX_LIST];
    const char *after[TW_MAX_LIST];
    uint32_t every; /* Runs at the first of each n updates of its group, with n times the group's dt. */
    bool disabled;
    bool in_order; /* For a group: the order in which its members were registered is meant, so none is ambiguous. */

    /* Run conditions, all of which must hold. They ignore filters and enable bits. */
    const tw_query_desc *require[TW_MAX_LIST];     /* Each has an entity. */
    const tw_query_desc *require_any[TW_MAX_LIST]; /* One has. */
    const tw_type *require_types[TW_MAX_LIST];     /* Each is on some entity that is not a prefab. */
    bool require_matching;                         /* One of its own queries has an entity. */

    tw_update_function *on_create;  /* Within tw_system_add, which fails if an error occurs in it, and then drops
                                       the entities that it made and the commands that it recorded. */
    tw_update_function *on_start;   /* Before its first update, and the first after each on_stop. */
    tw_update_function *on_stop;    /* When it is first passed over as disabled or for a condition, and at the end. */
    tw_update_function *on_destroy; /* With its world, in reverse order of registration. */
    tw_update_function *on_restore; /* After a snapshot was restored: rebuild private caches, and write nothing. */

    /* For the short form: it is a job in which one worker takes the chunks in order, so it may write through lookups.
     */
    bool on_worker;
    /* One more run condition: one of its own queries that have a change or an order filter yields an entity. The test
     * waits for the jobs that write those types. A system that it holds back is not stopped. */
    bool require_changed;

    /* It need not be deterministic: it may use any library, clock or thread. A server journals the values that it wrote
     * and the commands that it recorded, and a replay applies those without running it. Its other hooks do run there.
     */
    bool recorded;
    /* For a recorded system, just before an update that it runs for real, unless it ran the one before: at first, after
     * a restore, and after a replay. Build its private state anew from the world here. */
    tw_update_function *on_rebuild;
} tw_system_desc;

/* Adds a system, between ticks; null on error. All that `desc` points to is copied, but for `context`. */
TW_API tw_system *tw_system_add(tw_world *world, const tw_system_desc *desc);

/* The system of that name, or null, which is no error. */
TW_API tw_system *tw_system_find(const tw_world *world, const char *name);

TW_API void *tw_system_context(const tw_system *system);

/* The system's query that was made from `desc`, or from one of the same name. Null, with an error, if it has none. */
TW_API tw_query *tw_system_query(tw_system *system, const tw_query_desc *desc);

/* A disabled system keeps its last version, so its filters miss nothing. */
TW_API void tw_system_enable(tw_system *system, bool enabled);

typedef enum tw_relation {
    TW_RUNS_BEFORE,
    TW_RUNS_AFTER,
    /* After the other if there is one of that name, unless that goes against a constraint, a first or last place, or a
     * group that is `in_order`. */
    TW_PREFERS_AFTER,
} tw_relation;

/* Adds a constraint to a system, as `before` and `after` in its desc do: to one that a library added, say. Between
 * ticks. The name is copied. */
TW_API tw_error tw_system_constrain(tw_system *system, tw_relation relation, const char *other);

/* Orders the systems now, as the next tick would. The error names the systems at fault. */
TW_API tw_error tw_systems_order(tw_world *world);

#ifdef __cplusplus
}

inline tw_system *tw_system_add(tw_world *world, const tw_system_desc &desc) { return tw_system_add(world, &desc); }
#endif
