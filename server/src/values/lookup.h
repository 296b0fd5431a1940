/* Finds what a request names. A function that finds nothing records a problem, which offers the nearest real name. */
#pragma once

#include <tickwire/observe.h>
#include <tickwire/value.h>

#include "base/problem.h"

#define TW_MAX_ENTITY_ID ((UINT64_C(1) << 53) - 1) /* A command's placeholder is above it. */

/* Whether entities can have the type: it is not a struct or an enum. */
bool tw_type_is_component(const tw_type *type);

const tw_type *tw_lookup_component(tw_problem *problem, const tw_world *world, const char *name);
const tw_field *tw_lookup_field(tw_problem *problem, const tw_type *type, const char *name);
const tw_constant *tw_lookup_constant(tw_problem *problem, const tw_type *enumeration, const char *name);
tw_system *tw_lookup_system(tw_problem *problem, tw_world *world, const char *name);
tw_entity tw_lookup_name(tw_problem *problem, const tw_world *world, const char *name);

/* An entity by its name or by an id, which may be null or stale. */
bool tw_lookup_reference(tw_problem *problem, const tw_world *world, const tw_value *reference, tw_entity *entity);
/* The same for one that must exist; null if it does not. */
tw_entity tw_lookup_entity(tw_problem *problem, const tw_world *world, const tw_value *reference);

/* Whether an entity could be given this name. */
bool tw_lookup_free_name(tw_problem *problem, const tw_world *world, const char *name);

/* How messages speak of an entity: by its name, or if that is NULL or empty, as "entity 12". */
typedef struct tw_label {
    char text[TW_MAX_NAME + 1];
} tw_label;
tw_label tw_entity_label(tw_entity entity, const char *name);

/* Records the world's last error as the problem, and returns false. */
bool tw_problem_fail_world(tw_problem *problem, tw_world *world);

/* Whether one request may be for that many entities. */
bool tw_check_entity_limit(tw_problem *problem, uint64_t count, uint32_t limit);

/* Whether the world has room for that many more bytes. An edit of several steps asks first, since it cannot take back
 * the early ones without a trace. */
bool tw_check_memory_limit(tw_problem *problem, const tw_world *world, uint64_t bytes);
