/* A call on a world as plain data, so that it can be made on many worlds, and on the reference model. */
#pragma once

#include "palette.h"

enum { MAX_ITEMS = 6, MAX_PARTS = 4, MAX_TARGETS = 16, MAX_CREATED = 150, MAX_CLAUSES = 4 };

typedef enum operation_kind {
    CREATE,
    INSTANTIATE,
    DESTROY,
    ADD,
    REMOVE,
    SET,
    ENABLE,
    ACTIVATE,
    NAME,
    APPEND,
    REPLACE,
    /* No command does the rest. */
    CREATE_MANY,
    INSTANTIATE_MANY,
    DESTROY_MANY,
    CHANGE_MANY,
    SET_CHUNK,
    QUERY_CHANGE,
    QUERY_DESTROY,
    QUERY_ENABLE,
    QUERY_WRITE,
    COMPACT,
    TICK,
} operation_kind;

/* A type, with no value, one value or a buffer's elements. */
typedef struct part {
    int type;
    uint32_t count;
    item items[MAX_ITEMS];
} part;

typedef struct clause {
    int type;
    tw_clause clause;
    uint32_t flags;
    bool filtered; /* On the shared value `number`. */
    int32_t number;
} clause;

typedef struct selection {
    clause clauses[MAX_CLAUSES];
    uint32_t count;
    uint32_t options;
} selection;

typedef struct operation {
    operation_kind kind;
    tw_entity targets[MAX_TARGETS];
    uint32_t count; /* Of targets, or of entities to make. */
    part parts[MAX_PARTS];
    uint32_t part_count;
    uint32_t removed; /* A bit for each type. */
    selection selection;
    bool on;
    int32_t number; /* A name's, 0 for none; or which rows QUERY_WRITE writes. */
} operation;

static inline bool is_command(const operation *call) { return call->kind <= REPLACE; }

/* What QUERY_WRITE does to an entity's value of the first clause's type. */
static inline bool increments(const operation *call, tw_entity entity) {
    return entity.id % 3 == (uint32_t)call->number;
}
static inline bool toggles(tw_entity entity) { return entity.id % 5 == 0; }

static inline tw_term term_of(const clause *source) {
    return (tw_term){palette[source->type], source->clause, source->flags, source->filtered ? &source->number : NULL};
}

tw_query *create_query(tw_world *world, const selection *source);

/* Makes the call. `created` has room for MAX_CREATED ids. */
tw_error perform(tw_world *world, const operation *call, tw_entity *created);

/* Records it as a command. `placeholder` receives that of a new entity. */
tw_error record(tw_commands *commands, const operation *call, tw_entity *placeholder);
