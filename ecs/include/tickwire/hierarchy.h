/* Parents and children. A game adds, sets and removes Parent; the system "Hierarchy" keeps the rest in step with it.
 *
 * When a parent is destroyed its children lose their Parent, as does a child whose Parent would close a cycle, which is
 * logged as an error. tw_hierarchy_destroy destroys them with it instead. */
#pragma once

#include <tickwire/commands.h>
#include <tickwire/declare.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A null entity means no parent. */
typedef struct tw_parent {
    tw_entity entity;
} tw_parent;
TW_TYPE_NAMED(tw_parent, "Parent", TW_KIND_DATA, 0, (entity));

/* The parent in whose list the entity is. Only the system writes it. */
typedef struct tw_previous_parent {
    tw_entity entity;
} tw_previous_parent;
TW_TYPE_NAMED(tw_previous_parent, "PreviousParent", TW_KIND_DATA, TW_CLEANUP, (entity));

/* A buffer, on each entity that has children, in the order of their arrival. Only the system writes it. */
typedef struct tw_child {
    tw_entity entity;
} tw_child;
TW_BUFFER_NAMED(tw_child, "Children", TW_CLEANUP, 4, (entity));

/* Adds the system to a group (null: TW_SIMULATION). Order other systems around it by its name, or give it
 * constraints with tw_system_constrain. */
TW_API tw_error tw_hierarchy_add(tw_world *world, const char *group);

/* Destroys an entity with all its descendants, or none of them. It goes by Parent as that is now, even if the system
 * has not yet seen it. As a command: tw_cmd_destroy_with(commands, entity, tw_hierarchy_destroy). */
TW_API tw_error tw_hierarchy_destroy(tw_world *world, tw_entity entity);

#ifdef __cplusplus
}
#endif
