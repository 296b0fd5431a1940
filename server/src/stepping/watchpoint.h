/* One place of one entity, with the value that it had when last looked at. */
#pragma once

#include <tickwire/codec.h>

#include "values/read.h"

/* Set `entity` and `path`, with the rest zero, and update it once. The path must be of the world that it is used on. */
typedef struct tw_watchpoint {
    tw_entity entity;
    tw_path path;
    tw_component_data data;
    tw_bytes storage;
} tw_watchpoint;

/* Whether the value differs from the one kept. Gaining or losing the component counts, and so does dying. */
bool tw_watchpoint_changed(const tw_watchpoint *watchpoint, tw_world *world);

/* Keeps the present value. */
void tw_watchpoint_update(tw_watchpoint *watchpoint, tw_world *world);

/* The value kept: null if the entity lacked the component. */
tw_value *tw_watchpoint_value(const tw_watchpoint *watchpoint, tw_document *document);

void tw_watchpoint_free(tw_watchpoint *watchpoint);

/* Whether two cells of a type differ within a place, padding and enable bits aside. */
bool tw_component_data_differs(const tw_type *type, const tw_field_place *place, tw_component_data left,
                               tw_component_data right);
