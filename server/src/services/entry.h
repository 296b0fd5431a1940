/* The journal's entries of the kind TW_ENTRY_SERVICE. docs/world-file-format.md has their layout. An answer is kept as
 * it came, and is decoded each time that it is applied. */
#pragma once

#include <tickwire/codec.h>
#include <tickwire/service.h>

#include "loop/stage.h"

/* These make an entry and apply it to a stage. `service` is the author's id. */
bool tw_service_enter_key(tw_stage *stage, uint32_t service, tw_entity call, const char *key, tw_problem *problem);
bool tw_service_enter_answer(tw_stage *stage, uint32_t service, tw_entity call, const tw_service_answer *answer,
                             const tw_bytes *body, tw_problem *problem);

/* The kind's handler. */
bool tw_service_entry_apply(tw_stage *stage, const tw_entry *entry, tw_problem *problem);
tw_value *tw_service_entry_name_author(tw_world *world, uint32_t id, tw_document *document);

/* The entity's call if it has not been answered, or NULL. It lasts until the world next changes. */
const tw_service_call *tw_service_find_open_call(tw_world *world, tw_entity entity);
