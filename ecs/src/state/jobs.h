/* The structs of the worker pool, the job graph and the trace. */
#pragma once

#include "base/arena.h"
#include "state/commands.h"

#include <tickwire/observe.h>
#include <tickwire/world.h>

/* A type that a job may reach on any entity. */
typedef struct tw_lookup {
    struct tw_type_record *type;
    uint32_t flags; /* Of tw_term_flag. */
} tw_lookup;

typedef TW_ARRAY(tw_lookup) tw_lookups;

/* Some of a job's lookups, for the quick path: at a type's id modulo their number, tw_permit of it. */
enum { TW_PERMITS = 16 };

typedef struct tw_permits {
    uint16_t entries[TW_PERMITS];
} tw_permits;

extern const tw_permits tw_no_permits;

static inline uint64_t tw_permit(uint64_t type_id, bool write) { return (type_id + 1) * 2 + write; }

/* What the code of one job may do. */
typedef struct tw_task {
    tw_world *world;
    tw_system *system;
    tw_lookups lookups;
    tw_stamp stamp;
    uint64_t last_version; /* Of its system, when it was scheduled. */
    uint64_t order;        /* Of its commands. No two jobs have the same. */
    bool parallel;
    const tw_permits *permits; /* Never null in a job. */
} tw_task;

/* The job that this thread is in, if any. It is how one tw_entity_get serves both jobs and the main thread. */
extern TW_THREAD_LOCAL const tw_task *tw_current_task;

/* For tw_thread_activity: the system that this thread has entered as a main thread, and its innermost visit's chunk. */
extern TW_THREAD_LOCAL const tw_system *tw_current_system;
extern TW_THREAD_LOCAL const tw_chunk *tw_current_chunk;

typedef struct tw_worker {
    _Alignas(TW_CACHE_LINE) tw_command_stream commands;
    _Atomic(const char *) running; /* A system's name. */
    tw_world *world;
    uint32_t index; /* 0 is the main thread. */
    tw_thread thread;
    tw_failure failure; /* The last in a job, with the job's order and the chunk's id. */
    uint64_t failed_order;
    uint32_t failed_chunk;
} tw_worker;

typedef struct tw_node tw_node;

typedef struct tw_dependent {
    tw_node *node;
    struct tw_dependent *next;
} tw_dependent;

/* A job in the graph. Once it is submitted, the pool's mutex guards what changes in it. */
struct tw_node {
    void (*prepare)(tw_node *node);                /* If not null, one worker calls it before any calls `run`. */
    void (*run)(tw_node *node, tw_worker *worker); /* Takes batches until none is left. Null: nothing to do. */
    uint32_t batch_count;
    _Atomic uint32_t next_batch;
    uint32_t waiting_for;
    uint32_t worker_count;
    uint32_t trace_index;
    bool main_thread; /* It stands for a system's own code in a trace, and counts as done from the start. */
    bool records_commands;
    bool queued;
    bool done;
    tw_dependent *dependents;
    tw_node *next_ready;
    const tw_node *last_dependent; /* The main thread's, to add each edge once. */
};

typedef struct tw_worker_pool {
    tw_worker *workers;
    uint32_t worker_count;
    uint32_t started_count; /* Of threads. */
    tw_mutex mutex;
    tw_condition changed;
    tw_node *first_ready, *last_ready;
    uint32_t sleeper_count;
    bool stopping;
    _Atomic uint32_t unfinished; /* These two are also read without the mutex. */
    _Atomic uint32_t changes;
} tw_worker_pool;

/* The main thread's view of this tick's jobs. */
typedef struct tw_job_state {
    bool guarded;  /* Access by the main thread must go through the graph: `pending`, or `main_node` is set. */
    bool unsynced; /* A job was scheduled since the last sync point, even if it has ended. */
    bool pending;  /* A job may be unfinished. */
    tw_node *main_node;
    TW_ARRAY(tw_node *) nodes;
    uint64_t first_id;       /* The handle of nodes[0]. */
    uint32_t first_recorder; /* No earlier node can still record commands. */
    uint64_t epoch;          /* Usage from another is void. */
    uint64_t waited;         /* The cycles since the schedule's mark that were not the current system's own. */
    tw_arena arena;          /* Lasts for the tick. */
} tw_job_state;

typedef struct tw_trace {
    bool on;
    _Atomic bool truncated;
    uint64_t origin;     /* The cycle count at which the tick began, moved up by the time between steps. */
    uint64_t span_begin; /* Of the main node's present stretch. */
    TW_ARRAY(tw_trace_job) jobs;
    TW_ARRAY(tw_trace_edge) edges;
    TW_ARRAY(tw_trace_span) spans; /* Under the pool's mutex. */
    tw_sync_point sync_points[TW_MAX_SYNC_POINTS];
    tw_tick_info tick; /* Its counters; tw_tick_inspect adds the lists. */
} tw_trace;
