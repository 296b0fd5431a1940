/* What lets a binary that was built against older headers keep working as public structs grow. */
#pragma once

/* The layouts of these headers. The libraries take those of every ABI from 1 to their own. */
#define TW_ABI 2

/* In a tw_type's `flags` or a tw_query_desc's `options`: the struct has the members that ABI 2 added. The macros of
 * declare.h set it. In a struct that is filled by hand, those members are read only if it is set. */
#define TW_EXTENDED (1u << 16)

/* A call that takes or returns a struct that can grow links to the symbol for this ABI. The plain name is ABI 1's. */
#pragma redefine_extname tw_archetype_inspect tw_archetype_inspect_abi2
#pragma redefine_extname tw_chunk_inspect tw_chunk_inspect_abi2
#pragma redefine_extname tw_column_inspect tw_column_inspect_abi2
#pragma redefine_extname tw_entities_change tw_entities_change_abi2
#pragma redefine_extname tw_entity_inspect tw_entity_inspect_abi2
#pragma redefine_extname tw_job_schedule tw_job_schedule_abi2
#pragma redefine_extname tw_query_change_all tw_query_change_all_abi2
#pragma redefine_extname tw_query_explain tw_query_explain_abi2
#pragma redefine_extname tw_snapshot_create tw_snapshot_create_abi2
#pragma redefine_extname tw_snapshot_from_parts tw_snapshot_from_parts_abi2
#pragma redefine_extname tw_snapshot_inspect tw_snapshot_inspect_abi2
#pragma redefine_extname tw_snapshot_restore tw_snapshot_restore_abi2
#pragma redefine_extname tw_spatial_add tw_spatial_add_abi2
#pragma redefine_extname tw_spatial_create tw_spatial_create_abi2
#pragma redefine_extname tw_system_add tw_system_add_abi2
#pragma redefine_extname tw_system_inspect tw_system_inspect_abi2
#pragma redefine_extname tw_tick_inspect tw_tick_inspect_abi2
#pragma redefine_extname tw_type_inspect tw_type_inspect_abi2
#pragma redefine_extname tw_world_create tw_world_create_abi2
#pragma redefine_extname tw_world_inspect tw_world_inspect_abi2
#pragma redefine_extname tw_world_observe tw_world_observe_abi2
