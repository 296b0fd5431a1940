/* Recording a command on a query, for the folder that knows what a query holds. */
#pragma once

#include "state/world.h"

/* `argument` is whether there is a value, or the type is to be on. The query's types are the world's own. */
tw_error tw_command_record_on_query(tw_commands *commands, tw_command_kind kind, tw_recorded_query query,
                                    const tw_type *type, uint32_t argument, const void *value);
