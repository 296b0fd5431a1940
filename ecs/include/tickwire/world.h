/* A world: its creation, its ticks, its log, and writes from outside.
 *
 * One thread at a time owns a world and calls into it: its *main thread*. The world's jobs may call what their
 * declared access allows (job.h). Worlds share nothing, so a process can hold many. */
#pragma once

#include <tickwire/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_WORKERS 64
#define TW_MAX_MESSAGE 512 /* The bytes of a log line or an error's message, with the NUL. Longer ones are cut. */

typedef enum tw_log_level { TW_LOG_INFO, TW_LOG_WARNING, TW_LOG_ERROR } tw_log_level;

typedef struct tw_log_entry {
    tw_log_level level;
    tw_error error;     /* TW_OK unless a call or a command failed. */
    const char *system; /* The one that was running, or that recorded the command; or null. */
    const char *message;
    bool skipped_command; /* It reports a command that could not be applied. */
} tw_log_entry;

/* Shortcuts that never change a result. Turning one off serves to test just that, or to measure it. */
typedef enum tw_optimization {
    TW_OPTIMIZE_FUSION = 1 << 0,       /* Neighbouring parallel systems take each chunk in turn. */
    TW_OPTIMIZE_INLINE_JOBS = 1 << 1,  /* Small jobs run at once, on the main thread. */
    TW_OPTIMIZE_BATCHING = 1 << 2,     /* Runs of like commands move rows by the chunk. */
    TW_OPTIMIZE_SIMD = 1 << 3,         /* AVX2 for row masks and row comparisons, where the CPU has it. */
    TW_OPTIMIZE_FAST_PATHS = 1 << 4,   /* Single entities of plain archetypes bypass the general code. */
    TW_OPTIMIZE_QUICK_LOOKUP = 1 << 5, /* A value is reached by entity without the guards, where none could object. */
    TW_OPTIMIZE_PLAIN_VISIT = 1 << 6,  /* Where no filter or enable bit applies, a visit makes no row masks. */
    TW_OPTIMIZE_TRANSPLANT = 1 << 7, /* A block that changes its archetype keeps its arrays instead of copying them. */
    TW_OPTIMIZE_WALK_BY_VALUE = 1 << 8, /* A filter on a rare shared value finds its chunks without a scan. */
    TW_OPTIMIZE_SAMPLING =
        1 << 9, /* The quickest systems run and are timed together, and one by one only now and then. */
} tw_optimization;

/* The editions of all that decides ids, rows, versions and the order of systems. A snapshot holds its world's, so that
 * what an older release recorded goes on as it did then. docs/ecs/snapshots.md lists what each one changed. */
typedef enum tw_rules_edition { TW_RULES_1 = 1, TW_RULES_2 } tw_rules_edition;
#define TW_RULES_LATEST TW_RULES_2

/* One of a module's parameters. */
typedef struct tw_parameter {
    const char *key;
    const char *value;
} tw_parameter;

typedef struct tw_world_desc {
    double hz;              /* Ticks in a simulated second; dt is 1 / hz. Default 60. */
    uint32_t workers;       /* The threads that run jobs, the main thread included. Default 1. */
    uint64_t seed;          /* For random.h. */
    size_t memory_limit;    /* The bytes beyond which allocations fail with TW_ERROR_LIMIT. Default: none. */
    tw_allocator allocator; /* Default: malloc. */
    /* Called from any of the world's threads, one at a time; it must not call the world. Default: standard error. */
    void (*log)(void *context, const tw_log_entry *entry);
    void *log_context;
    const tw_parameter *parameters; /* Copied. See module.h. */
    uint32_t parameter_count;
    uint32_t disabled_optimizations; /* Of tw_optimization. */
    uint64_t first_tick;             /* Where the counters start, for tests of long-lived worlds. */
    uint64_t first_version;
    tw_rules_edition rules; /* Default: the latest. */
} tw_world_desc;

typedef struct tw_world_info {
    uint64_t tick;    /* The ticks completed. The one in progress is tick + 1. */
    uint64_t version; /* The latest that any write took. */
    /* 0 between ticks; within one, 1 + the steps taken. The same steps and edits lead to the same place. */
    uint32_t place;
    double hz;
    uint64_t seed;
    uint32_t workers;
    uint32_t entities;
    uint32_t chunks;
    size_t memory;       /* The bytes now allocated. */
    size_t memory_limit; /* 0 for none. */
    tw_rules_edition rules;
} tw_world_info;

typedef struct tw_failure {
    tw_error error;
    char message[TW_MAX_MESSAGE];
} tw_failure;

/* A null `desc` means all defaults. Returns null, and logs why, when it is wrong or memory or threads run out. */
TW_API tw_world *tw_world_create(const tw_world_desc *desc);
TW_API void tw_world_destroy(tw_world *world);

/* A job is told nothing that depends on timing: its `version` is the job's own, `place` is 1 and `memory` is 0. */
TW_API tw_world_info tw_world_inspect(const tw_world *world);

/* Moves a world that runs under older rules, as one from an old snapshot does, to the latest. Between ticks. That takes
 * a version, and what is recorded afterwards needs a snapshot from afterwards. */
TW_API tw_error tw_world_upgrade(tw_world *world);

/* The most recent error. Calls that succeed leave it alone. A job gets the last of its present chunk or batch. */
TW_API tw_failure tw_world_last_error(tw_world *world);

/* Writes a line to the world's log. Jobs may call it. */
TW_API void tw_log(tw_world *world, tw_log_level level, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Logs an error and keeps it as the world's last, as the library does with its own. Returns `error`. */
TW_API tw_error tw_fail(tw_world *world, tw_error error, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Zeroed memory from the world's allocator, counted against its limit; null, with an error, when there is none.
 * Jobs may call these. Free all of it before the world goes, at the latest in an on_destroy hook. */
TW_API void *tw_world_allocate(tw_world *world, size_t size);
TW_API void tw_world_free(tw_world *world, void *memory);

/* Makes room for `count` items, at least 1, in a growable array of such memory. `items` is null at first, with a
 * `capacity` of 0. Returns the array, which may have moved, and in which new items are zero. Null, with an error and
 * the array as it was, when there is no memory. */
TW_API void *tw_world_reserve(tw_world *world, void *items, uint32_t *capacity, uint32_t count, size_t item_size);

/* Runs one tick, or the rest of one that was begun. It fails when the systems cannot be ordered; an error within a
 * system is logged, and the tick goes on. */
TW_API tw_error tw_world_tick(tw_world *world);

/* Begins a tick and stops before its first step, so that tw_world_next_step can name it. A *step* is the update of a
 * system that is neither a group nor skipped, or a playback that has commands. A tick without any ends at once. */
TW_API tw_error tw_world_begin_tick(tw_world *world);

/* The system or playback point that runs next; null between ticks. */
TW_API tw_system *tw_world_next_step(const tw_world *world);

/* Takes one step, beginning a tick if need be, and completes its jobs; the tick ends with its last step. `ran`, which
 * may be null, receives what ran: null if the tick had no step left. Stepping gives the same world as tw_world_tick. */
TW_API tw_error tw_world_step(tw_world *world, tw_system **ran);

/* Outside systems each call that writes takes a version of its own, as the host. Between these two calls all writes
 * share one version, taken at the first of them, and have this author. For use between ticks and between steps. */
TW_API tw_error tw_edit_begin(tw_world *world, tw_author author);
TW_API void tw_edit_end(tw_world *world);

/* At the end of each tick a world merges a few part-filled chunks and gives spare memory back, unless this turns that
 * off. It is the game's code, which no snapshot holds, so call it in `setup`. */
TW_API tw_error tw_world_keep_dense(tw_world *world, bool dense);

/* Merges part-filled chunks and gives spare memory back, that of buffers too. A structural change. */
TW_API tw_error tw_world_compact(tw_world *world);

/* A hash of the entities in their order, with their names, types, enable bits and fields. It leaves out padding,
 * versions, the tick, and types and archetypes that no entity has. */
TW_API uint64_t tw_world_hash(tw_world *world);

#ifdef __cplusplus
}

inline tw_world *tw_world_create(const tw_world_desc &desc) { return tw_world_create(&desc); }
#endif
