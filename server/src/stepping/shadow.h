/* A copy of some of a world's columns, which says what a value was before the last step. Refreshing it copies only the
 * chunks that were stamped since. */
#pragma once

#include "values/read.h"

typedef struct tw_shadow tw_shadow;

typedef bool tw_type_filter(void *context, const tw_type *type);

/* An empty shadow of the types that pass the filter; with none, of every type, and of names. NULL when out of memory.
 */
tw_shadow *tw_shadow_create(tw_world *world, tw_type_filter *wants, void *context);
void tw_shadow_destroy(tw_shadow *shadow);

/* Makes the copy equal to the world. False when out of memory. */
bool tw_shadow_refresh(tw_shadow *shadow);

/* Whether the copy may differ from that chunk, or from any. */
bool tw_shadow_lags_chunk(const tw_shadow *shadow, uint32_t chunk);
bool tw_shadow_lags(const tw_shadow *shadow);

/* As of the last refresh: whether the entity was alive, its archetype, its name (or NULL), and a component. */
bool tw_shadow_had(const tw_shadow *shadow, tw_entity entity, uint32_t *archetype);
const char *tw_shadow_name(const tw_shadow *shadow, tw_entity entity);
tw_component_data tw_shadow_data(const tw_shadow *shadow, tw_entity entity, const tw_type *type);

/* Calls `visit` for each entity that was alive at the last refresh, and is not now. */
void tw_shadow_each_dead(const tw_shadow *shadow, void (*visit)(void *context, tw_entity entity), void *context);
