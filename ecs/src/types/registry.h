/* The way from any description of a type to the world's record of it. */
#pragma once

#include "state/types.h"

static inline size_t tw_registry_cache_index(const tw_type *type) {
    return (uint64_t)(uintptr_t)type * 0x9e3779b97f4a7c15u >> (64 - TW_TYPE_CACHE_BITS);
}

tw_type_record *tw_registry_find(const tw_registry *registry, const char *name);
tw_type_record *tw_registry_search(const tw_registry *registry, const tw_type *type);

/* The type's id if its description is in the cache; otherwise TW_MAX_TYPES or more. */
TW_INLINE uint64_t tw_registry_cached_id(const tw_registry *registry, const tw_type *type) {
    return TW_LOAD(&registry->cache[tw_registry_cache_index(type)]) ^ (uint64_t)(uintptr_t)type << 16;
}

/* The record of the type that `type` describes; null if none does, or `type` is null. Any thread may call it. */
TW_INLINE tw_type_record *tw_registry_resolve(const tw_registry *registry, const tw_type *type) {
    uint64_t id = tw_registry_cached_id(registry, type);
    return TW_LIKELY(id < TW_MAX_TYPES) ? registry->records.items[id] : tw_registry_search(registry, type);
}

/* Readies a registry that is all zero. An empty entry would pass for that of a null description with id 0. */
static inline void tw_registry_init(tw_registry *registry) {
    TW_STORE(&registry->cache[tw_registry_cache_index(NULL)], UINT64_MAX);
}

/* Like tw_registry_resolve, but it adds a missing type, with those nested in it. `world` lends memory and hears errors.
 */
tw_type_record *tw_registry_add(tw_world *world, tw_registry *registry, const tw_type *type);

void tw_registry_free(tw_heap *heap, tw_registry *registry);
