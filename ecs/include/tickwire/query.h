/* Queries: which entities, with what access, and only if what has changed. */
#pragma once

#include <tickwire/chunk.h>
#include <tickwire/entity.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_TERMS 256 /* In a query. */

typedef enum tw_clause {
    TW_ALL,      /* Has it, and it is on. */
    TW_ANY,      /* Has at least one of the `any` types, and that one is on. */
    TW_NONE,     /* Lacks it, or it is off. */
    TW_DISABLED, /* Has it, and it is off. */
    TW_ABSENT,   /* Lacks it. */
    TW_PRESENT,  /* Has it, on or off. */
    TW_OPTIONAL, /* Selects nothing: gives a column where there is one. */
    TW_LOOKUP,   /* Selects nothing: lets a job reach this type on any entity. */
} tw_clause;

typedef enum tw_term_flag {
    TW_WRITE = 1 << 0,   /* Write access: each chunk entered is stamped. */
    TW_CHANGED = 1 << 1, /* A change filter. A chunk passes if any one of the query's change or order filters fires. */
    /* For a lookup in a parallel job: allows writing through it, or looking up a type that the job writes. Races and
     * determinism are then the job's own concern. */
    TW_UNCHECKED = 1 << 2,
} tw_term_flag;

typedef struct tw_term {
    const tw_type *type;
    tw_clause clause;  /* A type may be in several terms, but, lookups aside, in only one clause. */
    uint32_t flags;    /* Of tw_term_flag. */
    const void *value; /* For a shared type: only chunks with this value. Copied. */
} tw_term;

typedef enum tw_query_option {
    TW_INCLUDE_PREFABS = 1 << 0,
    TW_INCLUDE_DISABLED = 1 << 1,    /* Entities with the Disabled tag. */
    TW_IGNORE_ENABLED = 1 << 2,      /* Tests archetypes only, and no row's enable bit. */
    TW_FILTER_WRITE_GROUPS = 1 << 3, /* See tw_write_group_add. */
    TW_ORDER_CHANGED = 1 << 4,       /* An order filter: fires where an entity came or went. */
    /* One call may cover a run of many chunks, so `count` may exceed TW_MAX_ROWS. Where a run ends depends on the
     * workers, so the function treats each row by itself: `unchanged` and `stop` do nothing, it sets a sort key for
     * each row or for none, and the calls on a chunk's versions and enable bits are errors. */
    TW_LONG_RUNS = 1 << 5,
} tw_query_option;

typedef struct tw_query_desc {
    const char *name; /* Optional, for messages and the debugger. */
    const tw_term *terms;
    uint32_t term_count;
    uint32_t options; /* Of tw_query_option. */
} tw_query_desc;

/* Why a query does not yield an entity. */
typedef enum tw_exclusion {
    TW_INCLUDED,
    TW_EXCLUDED_DEAD,
    TW_EXCLUDED_CLAUSE,      /* By its archetype: see `clause` and `type`. */
    TW_EXCLUDED_HIDDEN,      /* By its Prefab or Disabled tag, which is `type`. */
    TW_EXCLUDED_WRITE_GROUP, /* By `type`, which is in the write group of `target`. */
    TW_EXCLUDED_ENABLE_BIT,  /* See `clause` and `type`. */
    TW_EXCLUDED_SHARED,      /* By the filter on `type`. */
    TW_EXCLUDED_UNCHANGED,   /* No change or order filter fires. */
} tw_exclusion;

typedef struct tw_explanation {
    tw_exclusion exclusion;
    tw_clause clause;
    const tw_type *type;
    const tw_type *target;
    char text[320]; /* Such as "excluded by !Stunned". */
} tw_explanation;

/* A query that belongs to no system; null on error. It goes with its world, unless destroyed before. Making one
 * changes nothing that a snapshot or the hash holds, provided that its types are registered. */
TW_API tw_query *tw_query_create(tw_world *world, const tw_query_desc *desc);
TW_API void tw_query_destroy(tw_query *query);

/* The query's own copy of its description, with the world's types. */
TW_API const tw_query_desc *tw_query_inspect(const tw_query *query);

/* Sets the baseline: change and order filters fire on versions above it. It is 0 at first. A system's query has the
 * version of the system's previous update, and returns to that at its next. */
TW_API void tw_query_set_since(tw_query *query, uint64_t version);

/* Filters on a value of a shared type that is among the terms; null ends that. Jobs keep the filter that they were
 * scheduled with. */
TW_API tw_error tw_query_set_shared(tw_query *query, const tw_type *type, const void *value);

/* Calls `function`, here and now, for each chunk that passes the filters and has a matching row: archetypes in the
 * order of their creation, then their chunks. It first waits for the jobs that conflict with it. */
TW_API tw_error tw_query_each(tw_query *query, tw_chunk_function *function, void *context);

/* The entities that tw_query_each would yield. These stamp nothing. tw_query_entities copies up to `capacity` ids, and
 * returns how many there are in all. */
TW_API uint32_t tw_query_count(tw_query *query);
TW_API bool tw_query_is_empty(tw_query *query);
TW_API uint32_t tw_query_entities(tw_query *query, tw_entity *entities, uint32_t capacity);

/* The entities of the matching archetypes, whatever the filters and enable bits say. These wait for no job. */
TW_API uint32_t tw_query_count_unfiltered(const tw_query *query);
TW_API bool tw_query_is_empty_unfiltered(const tw_query *query);

/* Whether the entity exists and its archetype matches, whatever the filters and enable bits say. Jobs may call it. */
TW_API bool tw_query_matches(const tw_query *query, tw_entity entity);

/* Whether the query yields the entity now, and if not, the first thing that excludes it. */
TW_API tw_explanation tw_query_explain(tw_query *query, tw_entity entity);

/* Each of these acts on all that the query yields, or on nothing, a chunk or a block at a time where all rows match.
 * A whole chunk takes a new shared value in place. The entities keep the values of their chunk components. */
TW_API tw_error tw_query_change_all(tw_query *query, const tw_change *change);
TW_API tw_error tw_query_destroy_all(tw_query *query);
TW_API tw_error tw_query_enable_all(tw_query *query, const tw_type *type, bool enabled);

#ifdef __cplusplus
}

inline tw_query *tw_query_create(tw_world *world, const tw_query_desc &desc) { return tw_query_create(world, &desc); }
#endif
