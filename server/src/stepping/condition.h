/* Watches a whole world for a step that makes an entity meet a query, or a float NaN. */
#pragma once

#include "values/read.h"

typedef struct tw_condition tw_condition;

/* The write that met the condition. It lasts until the world or the condition is next used. */
typedef struct tw_finding {
    tw_entity entity;
    const tw_type *type; /* NULL if the entity is new, and no one component decides. */
    bool has_leaf;       /* Otherwise the component came, went or was toggled. */
    tw_field_place leaf;
    int64_t element;               /* In a buffer, or -1. */
    const uint8_t *before, *after; /* The component or element that has the leaf; `before` may be NULL. */
} tw_finding;

/* For query text, or with NULL for NaN. NULL if the text is wrong. */
tw_condition *tw_condition_create(tw_problem *problem, tw_world *world, const char *where);
void tw_condition_destroy(tw_condition *condition);

/* Before a step: takes note of the world as it is. */
void tw_condition_prepare(tw_condition *condition);

/* After it. A query is met when the step changed something that it tests, on an entity that then matches. That entity
 * does not meet it again until it has stopped matching. NaN is met by each float that was not NaN before. */
bool tw_condition_check(tw_condition *condition, tw_finding *finding);
