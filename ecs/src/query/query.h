/* A compiled query and its cache of matching archetypes. */
#pragma once

#include "storage/storage.h"

typedef struct tw_query_term {
    tw_type_record *type;
    tw_clause clause;
    uint32_t flags;
    tw_exclusion reason;   /* For failing it: a clause, or else why the term was implied. */
    const tw_type *target; /* The write group that implied it. */
    _Atomic uint64_t audited;
    _Atomic uint64_t unchanged;
} tw_query_term;

typedef struct tw_match {
    tw_archetype *archetype;
    bool tests_bits;   /* Enable bits can exclude rows. */
    int16_t columns[]; /* For each term; -1 for a lookup, or a type that the archetype lacks. */
} tw_match;

/* How a block's chunks can be visited, at best. */
typedef enum tw_manner {
    TW_VISIT_SELECTIVELY, /* With row masks and comparisons. */
    TW_VISIT_PLAINLY,
    TW_VISIT_IN_RUNS, /* Plainly, and full chunks lie end to end. */
    TW_VISIT_NEVER,
} tw_manner;

enum { TW_TERM_GROUP = 4 }; /* Terms are bound so many at a time. */

/* All that a visit needs of a block that matches, worked out when the block comes or moves. */
typedef struct tw_binding {
    tw_block *block;
    const tw_match *match;
    tw_manner manner;
    /* For each term of the query's width, its column at slot 0, or null; then for each its stride; then
     * the columns that the query writes, ending with null. */
    _Alignas(16) union tw_bound {
        void *data;
        size_t stride;
        tw_column *column;
    } words[];
} tw_binding;

/* Some slots of a block that matches. */
typedef struct tw_span {
    const tw_match *match;
    tw_block *block;
    uint32_t begin;
    uint32_t end;
    const tw_binding *binding;
} tw_span;

struct tw_query {
    tw_world *world;
    tw_system *system;
    uint64_t since;
    uint64_t revision;             /* Of the world's queries, when the matches and spans were brought up to date. */
    TW_ARRAY(tw_span) spans;       /* One for each block of the matches, so a walk never meets an empty archetype. */
    TW_ARRAY(tw_query_term) terms; /* Those of `desc`, then the implied ones. */
    uint32_t width;                /* The terms of `desc`, rounded up to whole groups. */
    uint32_t write_count;
    uint32_t filter_count; /* Of shared filters. */
    uint32_t iterations;
    bool filters_changes;            /* It has a change or an order filter. */
    bool writes_tracked;             /* It writes a type that tracks rows. */
    bool visits_plainly;             /* Neither of those, so whole chunks need no row masks. */
    bool may_skip_chunks;            /* By a change filter, or by enable bits. */
    uint16_t *writes;                /* The terms that write columns. */
    const tw_shared_value **filters; /* Room for a selection's. */
    tw_lookups lookups;              /* Its own and its system's. */
    tw_query_desc desc;
    uint64_t reset;
    uint64_t listing; /* Names its present spans and bindings. */
    TW_ARRAY(unsigned char) bindings;
    struct tw_plan *plan;            /* Of the jobs that begin with it; on the world's heap. */
    TW_ARRAY(unsigned char) matches; /* In the order of the archetypes, `match_size` bytes each. */
    uint32_t match_count;
    uint32_t match_size;
    uint32_t archetypes_seen;
    const tw_query_desc *origin; /* What it was made from; only ever compared. */
    tw_query *previous, *next;
};

static inline const tw_match *tw_query_match(const tw_query *query, uint32_t index) {
    return (const tw_match *)(query->matches.items + (size_t)index * query->match_size);
}

/* Null on error. */
tw_query *tw_query_compile(tw_world *world, const tw_query_desc *given, tw_system *system);
void tw_query_free(tw_query *query);

/* Makes room for one more implied term, and works the implied terms out again, after a write group has grown. */
bool tw_query_reserve_term(tw_query *query);
bool tw_query_imply_terms(tw_query *query);

/* Adds to a list of lookups, merging the flags of a type that is there. */
tw_error tw_lookups_add(tw_world *world, tw_lookups *lookups, tw_type_record *type, uint32_t flags);

/* Whether a term reads or writes what jobs can write: values, versions or enable bits. */
static inline bool tw_term_has_access(const tw_query_term *term) {
    return term->clause != TW_ABSENT && (term->clause != TW_NONE || term->type->type.flags & TW_ENABLEABLE);
}

/* The first term that the archetype fails, or null. For the `any` clause it is the first of its terms. */
const tw_query_term *tw_query_failed_term(const tw_query *query, const tw_archetype *archetype);

tw_error tw_query_update_matches(tw_query *query);

static inline tw_error tw_query_refresh(tw_query *query) {
    return TW_LIKELY(query->revision == query->world->queries.revision) ? TW_OK : tw_query_update_matches(query);
}

/* The span of the whole block; null if it does not match. */
const tw_span *tw_query_find_span(const tw_query *query, const tw_block *block);
