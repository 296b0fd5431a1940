/* This folder's slices of the method table: one for each file of topics. */
#pragma once

#include "rpc/method.h"

extern const tw_method_slice tw_status_topics, tw_archetype_topics, tw_chunk_topics, tw_system_topics, tw_query_topics;
