/* Entities and their components, one at a time. typed.h wraps these calls in macros that take a type's C name.
 *
 * Creating, destroying, adding, removing, naming and setting a shared value are *structural*: they wait for all jobs,
 * are errors while iterating and in jobs (record a command there), and end the life of every pointer to a value.
 * The other calls wait for just the jobs that use the type. Within a job they need a declared lookup of it. */
#pragma once

#include <tickwire/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_ENTITIES (1u << 31)

/* A type with a value for it. */
typedef struct tw_component {
    const tw_type *type;
    const void *value; /* Null gives zero to a new component, and leaves an existing one alone. */
    uint32_t count;    /* For a buffer: the elements at `value`. */
    bool per_entity;   /* For data, in tw_entities_create: `value` is an array with one for each entity. */
} tw_component;

/* Several additions and removals, made as one move. No type may be in it twice. */
typedef struct tw_change {
    const tw_component *add; /* A type that is there already only has its value set, if one is given. */
    uint32_t add_count;
    const tw_type *const *remove; /* A type that is not there is passed over. */
    uint32_t remove_count;
    /* The entities take the values of their chunk components along, as they always do in a change by query. List those
     * of one chunk side by side. */
    bool keep_chunk_values;
} tw_change;

/* Creates an entity; null on error. */
TW_API tw_entity tw_entity_create(tw_world *world, const tw_component *components, uint32_t component_count);

/* Creates `count` alike, all or none. `out`, which may be null, receives their ids. */
TW_API tw_error tw_entities_create(tw_world *world, const tw_component *components, uint32_t component_count,
                                   uint32_t count, tw_entity *out);

/* Copies an entity, less its name, its Prefab tag and its cleanup types. Its linked group is copied with it, and
 * entity fields that point within the group point within the copy. Members that are dead are left
 * out of the copy's Linked buffer. Null on error. */
TW_API tw_entity tw_entity_instantiate(tw_world *world, tw_entity original);

/* The same, with components that the copy of `original` itself gets as by tw_entities_change. */
TW_API tw_entity tw_entity_instantiate_with(tw_world *world, tw_entity original, const tw_component *components,
                                            uint32_t component_count);

/* Makes `count` plain copies, all or none. `out`, which may be null, receives the copies of `original` itself. */
TW_API tw_error tw_entities_instantiate(tw_world *world, tw_entity original, uint32_t count, tw_entity *out);

/* Destroys an entity and its linked group. One with cleanup types stays as a *remnant* that has only those, and
 * whose id is valid until the last of them is removed. */
TW_API tw_error tw_entity_destroy(tw_world *world, tw_entity entity);
TW_API tw_error tw_entities_destroy(tw_world *world, const tw_entity *entities, uint32_t count);

/* Adds a type. `value` may be null, and must be for a buffer, which starts empty. */
TW_API tw_error tw_entity_add(tw_world *world, tw_entity entity, const tw_type *type, const void *value);
TW_API tw_error tw_entity_remove(tw_world *world, tw_entity entity, const tw_type *type);

/* Applies a change to each of the entities, or to none. */
TW_API tw_error tw_entities_change(tw_world *world, const tw_entity *entities, uint32_t count, const tw_change *change);

/* Whether the id is valid, as a remnant's still is. Like tw_entity_has, it is no error and needs no lookup. */
TW_API bool tw_entity_exists(const tw_world *world, tw_entity entity);
TW_API bool tw_entity_has(const tw_world *world, tw_entity entity, const tw_type *type);

/* Whether it exists and is no remnant. */
TW_API bool tw_entity_is_alive(const tw_world *world, tw_entity entity);

/* The value, or a buffer's tw_buffer, for reading. Null, with an error, if the entity is dead or lacks the type. */
TW_API const void *tw_entity_get(tw_world *world, tw_entity entity, const tw_type *type);

/* The same, but a dead entity or a missing type is no error. */
TW_API const void *tw_entity_try_get(tw_world *world, tw_entity entity, const tw_type *type);

/* tw_entity_try_get for each of the entities, into `values`. It starts to fetch them all from memory, so a hundred or
 * so at a time cost far less than one by one. On an error all are null. */
TW_API tw_error tw_entities_get(tw_world *world, const tw_entity *entities, uint32_t count, const tw_type *type,
                                const void **values);

/* The value for writing, which stamps it. Not for shared types. */
TW_API void *tw_entity_modify(tw_world *world, tw_entity entity, const tw_type *type);

/* Copies a value in. A new shared value moves the entity to a chunk that has it; a chunk component changes for the
 * entity's whole chunk. */
TW_API tw_error tw_entity_set(tw_world *world, tw_entity entity, const tw_type *type, const void *value);

/* Add elements to the end of a buffer, or put them in place of all that it has. `items` must not point into it. */
TW_API tw_error tw_entity_append(tw_world *world, tw_entity entity, const tw_type *type, const void *items,
                                 uint32_t count);
TW_API tw_error tw_entity_replace(tw_world *world, tw_entity entity, const tw_type *type, const void *items,
                                  uint32_t count);

/* Turns an enableable component on or off, keeping its value. It counts as a write of the type. */
TW_API tw_error tw_entity_enable(tw_world *world, tw_entity entity, const tw_type *type, bool enabled);

/* Whether the component is on; one that is not enableable always is. False, with an error, if it is not there. */
TW_API bool tw_entity_is_enabled(tw_world *world, tw_entity entity, const tw_type *type);

/* The version of the last write to the entity's component: that of its row if the type tracks rows, or else of its
 * chunk. 0, which is no error, if the entity is dead or lacks the type. It counts as a read. */
TW_API uint64_t tw_entity_version(tw_world *world, tw_entity entity, const tw_type *type);

/* Whether that is newer than the previous update of the system that asks, be it in a job. An error outside systems. */
TW_API bool tw_entity_did_change(tw_world *world, tw_entity entity, const tw_type *type);

/* Removes or adds the Disabled tag, on the entity and on its linked group. */
TW_API tw_error tw_entity_activate(tw_world *world, tw_entity entity, bool active);

/* Gives the entity a name that no other has; null takes it away. It stamps the order version of the entity's chunk. */
TW_API tw_error tw_entity_set_name(tw_world *world, tw_entity entity, const char *name);

/* The name, or null; the entity, or null. Neither is an error. */
TW_API const char *tw_entity_name(const tw_world *world, tw_entity entity);
TW_API tw_entity tw_entity_find(const tw_world *world, const char *name);

/* The one entity that has the type, prefabs aside. Null, with an error, when there is none or more than one. */
TW_API tw_entity tw_singleton_entity(tw_world *world, const tw_type *type);

/* The same, but it is no error when there is none. */
TW_API tw_entity tw_singleton_find(tw_world *world, const tw_type *type);

/* That entity's value, as by tw_entity_get and tw_entity_modify. */
TW_API const void *tw_singleton_get(tw_world *world, const tw_type *type);
TW_API void *tw_singleton_modify(tw_world *world, const tw_type *type);

/* Copies up to `capacity` of a shared type's distinct values to `values`, in the order of their bytes, and returns
 * how many there are in all. */
TW_API uint32_t tw_shared_values(tw_world *world, const tw_type *type, void *values, uint32_t capacity);

#ifdef __cplusplus
}
#endif
