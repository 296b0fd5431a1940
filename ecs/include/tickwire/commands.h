/* Commands: changes that are recorded anywhere, jobs included, and applied at the next playback point.
 *
 * Values are copied. Playback goes by system, then job, then sort key, then chunk or batch, then order of recording,
 * so it does not depend on the workers. A command that cannot be applied is skipped, counted, and logged with the
 * system that recorded it. Each does what the function of the same name in entity.h does. */
#pragma once

#include <tickwire/query.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_COMMAND_BYTES (1u << 30) /* Of all commands that wait for one playback. */

/* The main thread's commands: those of the running system, or else the host's. */
TW_API tw_commands *tw_world_commands(tw_world *world);

/* Plays all recorded commands now. A structural change. */
TW_API tw_error tw_world_playback(tw_world *world);

/* Orders what is recorded from now on within its job. It is 0 again for each chunk, batch and update. */
TW_API void tw_cmd_sort_key(tw_commands *commands, uint32_t key);

/* These return a *placeholder*, or null on error. Until the playback it can be the target of later commands, and stand
 * in the entity fields of their values; there it becomes the real id. It is good for nothing else. */
TW_API tw_entity tw_cmd_create(tw_commands *commands, const tw_component *components, uint32_t component_count);
TW_API tw_entity tw_cmd_instantiate(tw_commands *commands, tw_entity original);
TW_API tw_entity tw_cmd_instantiate_with(tw_commands *commands, tw_entity original, const tw_component *components,
                                         uint32_t component_count);

TW_API tw_error tw_cmd_destroy(tw_commands *commands, tw_entity entity);
TW_API tw_error tw_cmd_add(tw_commands *commands, tw_entity entity, const tw_type *type, const void *value);
TW_API tw_error tw_cmd_remove(tw_commands *commands, tw_entity entity, const tw_type *type);
TW_API tw_error tw_cmd_set(tw_commands *commands, tw_entity entity, const tw_type *type, const void *value);
TW_API tw_error tw_cmd_enable(tw_commands *commands, tw_entity entity, const tw_type *type, bool enabled);
TW_API tw_error tw_cmd_activate(tw_commands *commands, tw_entity entity, bool active);
TW_API tw_error tw_cmd_set_name(tw_commands *commands, tw_entity entity, const char *name);

/* Add elements to the end of a buffer, or put them in place of all that it has. */
TW_API tw_error tw_cmd_append(tw_commands *commands, tw_entity entity, const tw_type *type, const void *items,
                              uint32_t count);
TW_API tw_error tw_cmd_replace(tw_commands *commands, tw_entity entity, const tw_type *type, const void *items,
                               uint32_t count);

/* Destroys an entity by calling a function at the playback, such as tw_hierarchy_destroy. */
typedef tw_error tw_destroy_function(tw_world *world, tw_entity entity);
TW_API tw_error tw_cmd_destroy_with(tw_commands *commands, tw_entity entity, tw_destroy_function *destroy);

/* Each acts on all that the query yields at the playback, or on nothing, as the calls of query.h do. The query is
 * copied, with its present baseline and shared filters, so only the main thread can record these. */
TW_API tw_error tw_cmd_add_all(tw_commands *commands, const tw_query *query, const tw_type *type, const void *value);
TW_API tw_error tw_cmd_remove_all(tw_commands *commands, const tw_query *query, const tw_type *type);
TW_API tw_error tw_cmd_enable_all(tw_commands *commands, const tw_query *query, const tw_type *type, bool enabled);
TW_API tw_error tw_cmd_destroy_all(tw_commands *commands, const tw_query *query);

#ifdef __cplusplus
}
#endif
