/* What the systems did and why, for tools. Observing never changes a result. For the main thread, between ticks or
 * steps, unless a function says otherwise. */
#pragma once

#include <tickwire/system.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A type that a system declared, in a query or as a lookup. */
typedef struct tw_system_access {
    const tw_type *type;
    bool write;
    bool lookup;
    uint64_t audited;   /* The chunks of it that the system stamped under an audit (see tw_observer), ever. */
    uint64_t unchanged; /* Those in which no field and no enable bit had changed. */
} tw_system_access;

typedef struct tw_system_info {
    const char *name;
    uint32_t id; /* Its place in the order of registration, from 1, as authors give it. */
    tw_system_kind kind;
    tw_system *group; /* Null for a root. */
    uint32_t depth;
    uint32_t period; /* In ticks: its `every` times that of each group around it. */
    bool enabled;
    bool parallel;
    uint64_t last_version;
    tw_query *const *queries;
    uint32_t query_count;
    const tw_system_access *access;
    uint32_t access_count;

    /* Of the last tick that reached it. A group has the sum of its members. */
    const char *skipped; /* Why it did not run, such as "no Boss"; or null. */
    uint64_t time_ns;    /* On all threads, without waiting. It is sampled when `fused`. */
    uint32_t entities;
    uint32_t chunks;          /* Entered. */
    uint32_t filtered_chunks; /* Of matching archetypes, but kept out by a filter or by enable bits. */
    uint32_t commands;        /* That it recorded, once they are played; for a playback point, that it played. */
    uint32_t failed_commands; /* Those of them that were skipped. */
    bool fused;
} tw_system_info;

/* The systems, groups and playback points. tw_system_at goes in update order, a group before its members, and gives
 * null past the end, or if they cannot be ordered. */
TW_API uint32_t tw_system_count(const tw_world *world);
TW_API tw_system *tw_system_at(tw_world *world, uint32_t index);
TW_API tw_system *tw_system_by_id(const tw_world *world, uint32_t id);
TW_API tw_system_info tw_system_inspect(const tw_system *system);

/* Writes why the system stands where it does in its group, such as "after Move (declared by Reap)". */
TW_API void tw_system_explain_order(tw_system *system, char *text, size_t size);

/* Two systems with conflicting access to `type`, whose order only their registration decides. */
typedef struct tw_ambiguity {
    tw_system *first;
    tw_system *second;
    const tw_type *type;
} tw_ambiguity;

/* Copies up to `capacity` of them, and returns how many there are in all. */
TW_API uint32_t tw_systems_ambiguities(tw_world *world, tw_ambiguity *ambiguities, uint32_t capacity);

/* The name of a system that is running, or null; in a job, its own. Safe on any thread, and in a signal handler. */
TW_API const char *tw_world_running(const tw_world *world);

typedef struct tw_activity {
    const char *system;    /* Whose update, hook, job or playback it is; or null. */
    const tw_chunk *chunk; /* The one that its chunk function was last given; null outside an iteration. */
    bool in_job;
} tw_activity;

/* What the calling thread is doing, in whichever world. Safe in a signal handler. */
TW_API tw_activity tw_thread_activity(void);

typedef enum tw_command_kind {
    TW_COMMAND_CREATE,
    TW_COMMAND_INSTANTIATE,
    TW_COMMAND_DESTROY,
    TW_COMMAND_ADD,
    TW_COMMAND_REMOVE,
    TW_COMMAND_SET,
    TW_COMMAND_ENABLE,
    TW_COMMAND_ACTIVATE,
    TW_COMMAND_SET_NAME,
    TW_COMMAND_APPEND,
    TW_COMMAND_REPLACE,
} tw_command_kind;

typedef struct tw_command_info {
    tw_command_kind kind;
    tw_system *recorder; /* Null for the host. */
    /* The target. That of a create or an instantiate is the new entity: a placeholder until it is applied.
     * It is null for a command on a whole query. */
    tw_entity entity;
    const tw_type *type; /* Null for kinds that have none. */
    tw_error error;      /* After it: why it was skipped. */
    /* The id of the chunk that the recorder was in; 0 if in none, or if the observer had no `on_lookup` then. */
    uint32_t chunk;
    bool on_query;
} tw_command_info;

typedef void tw_command_function(void *context, const tw_command_info *command);

/* Calls `function` for each command that waits, in the order of playback. */
TW_API tw_error tw_commands_each(tw_world *world, tw_command_function *function, void *context);

/* All that costs time to observe. A zero observer, as at first, costs nothing. */
typedef struct tw_observer {
    tw_command_function *before_command; /* Around each command of a playback. They may read the world. */
    tw_command_function *after_command;
    void *context;
    bool trace;     /* Records each tick's jobs, dependencies and spans. */
    bool unfused;   /* Runs each system as jobs of its own, so that a trace has every edge. */
    uint32_t audit; /* Compares one in this many stamped chunks with what it held before. */
    /* Needs `trace`. Told of each component that is read or written by its entity, on the thread that does so, whose
     * tw_thread_activity has the system and the chunk. It must not call the world. */
    void (*on_lookup)(void *context, tw_entity entity, const tw_type *type, bool write);
} tw_observer;

/* Replaces the observer; null for none. Tracing starts and stops with the next tick. */
TW_API void tw_world_observe(tw_world *world, const tw_observer *observer);

/* A job, or a system's work on the main thread, or a playback. */
typedef struct tw_trace_job {
    const char *name;
    tw_system *system;
    uint32_t fused; /* The number of systems that it runs: `system` and those that ran next. */
    bool main_thread;
    bool parallel;
} tw_trace_job;

/* Why one job waited for another. Both are indices into `jobs`. */
typedef struct tw_trace_edge {
    uint32_t before;
    uint32_t after;
    const tw_type *type; /* Null for an explicit handle. */
    bool before_writes;
    bool after_writes;
    tw_system *before_system; /* Within fused jobs: the systems that have that access. */
    tw_system *after_system;
} tw_trace_edge;

/* A stretch of one job on one worker, in nanoseconds from the tick's start. Worker 0 is the main thread. */
typedef struct tw_trace_span {
    uint32_t job;
    uint32_t worker;
    uint64_t begin_ns;
    uint64_t end_ns;
} tw_trace_span;

/* A point at which the main thread had to wait for all jobs. */
typedef struct tw_sync_point {
    tw_system *system;
    const char *cause; /* Such as "playback" or "tw_entity_destroy". */
    uint64_t begin_ns;
    uint64_t end_ns;
} tw_sync_point;

#define TW_MAX_SYNC_POINTS 64 /* Listed for one tick; more are only counted. */
#define TW_MAX_TRACE 65536    /* The jobs, the edges and the spans listed for one tick. */

typedef struct tw_tick_info {
    uint64_t tick;
    uint64_t time_ns;            /* From its start to its end, less the time between steps. */
    uint64_t structural_changes; /* The entities created, destroyed or moved. */
    uint32_t commands;
    uint32_t failed_commands;
    const tw_sync_point *sync_points;
    uint32_t sync_point_count;

    /* Empty unless the observer traced the tick. */
    const tw_trace_job *jobs;
    uint32_t job_count;
    const tw_trace_edge *edges;
    uint32_t edge_count;
    const tw_trace_span *spans;
    uint32_t span_count;
    bool truncated; /* The trace passed its limit, or memory ran out. */
} tw_tick_info;

/* The last tick, or so much of the present one as has run. Its lists last until the world runs again. */
TW_API tw_tick_info tw_tick_inspect(tw_world *world);

#ifdef __cplusplus
}
#endif
