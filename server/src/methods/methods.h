/* This folder's slices of the method table: one for each file of handlers. */
#pragma once

#include "rpc/method.h"

extern const tw_method_slice tw_world_methods, tw_type_methods, tw_storage_methods, tw_system_methods,
    tw_explain_methods, tw_schedule_methods, tw_query_methods, tw_entity_methods, tw_control_methods, tw_crash_shapes;
