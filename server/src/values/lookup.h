/* Finds what a request names. A function that finds nothing fails the call, offering the nearest real name. */
#pragma once

#include <tickwire/observe.h>

#include "rpc/call.h"

#define TW_MAX_ENTITY_ID ((UINT64_C(1) << 53) - 1) /* A command's placeholder is above it. */

/* Whether entities can have the type: it is not a struct or an enum. */
bool tw_type_is_component(const tw_type *type);

const tw_type *tw_lookup_component(tw_call *call, const tw_world *world, const char *name);
const tw_field *tw_lookup_field(tw_call *call, const tw_type *type, const char *name);
const tw_constant *tw_lookup_constant(tw_call *call, const tw_type *enumeration, const char *name);
tw_system *tw_lookup_system(tw_call *call, tw_world *world, const char *name);

/* An entity by its name or by an id, which may be null or stale. */
bool tw_lookup_reference(tw_call *call, const tw_world *world, const tw_value *reference, tw_entity *entity);
/* The same for one that must exist; null if it does not. */
tw_entity tw_lookup_entity(tw_call *call, const tw_world *world, const tw_value *reference);

/* Whether an entity could be given this name. */
bool tw_lookup_free_name(tw_call *call, const tw_world *world, const char *name);

/* How messages speak of an entity: by its name, or if that is NULL or empty, as "entity 12". */
typedef struct tw_label {
    char text[TW_MAX_NAME + 1];
} tw_label;
tw_label tw_entity_label(tw_entity entity, const char *name);

/* These fail the call and return false: with the world's last error, or for lack of memory. */
bool tw_call_fail_world(tw_call *call, tw_world *world);
static inline bool tw_call_fail_memory(tw_call *call) {
    tw_call_fail(call, TW_FAULT_LIMIT, "the server is out of memory");
    return false;
}

/* Fails the call if it is for more entities than one request may be. */
bool tw_call_check_entities(tw_call *call, uint64_t count, uint32_t limit);

/* Fails the call if the world has no room for that many more bytes. An edit of several steps asks first, since it
 * cannot take back the early ones without a trace. */
bool tw_call_check_memory(tw_call *call, const tw_world *world, uint64_t bytes);

/* Puts `prefix` before a failed call's message, and `path` before its `data.path`. */
void tw_call_locate(tw_call *call, const char *prefix, const char *path);
