/* The types that a world knows, and the way from any description of one to the world's record of it. */
#pragma once

#include "base/table.h"

#include <tickwire/type.h>

/* The types that are registered first in every world, by id. */
enum { TW_TYPE_PREFAB, TW_TYPE_DISABLED, TW_TYPE_LINKED, TW_BUILT_IN_TYPES };

typedef struct tw_type_record {
    tw_type type; /* First, so that the world's own description leads straight to its record. */
    uint32_t id;
    uint32_t row_size;
    uint32_t alignment;
    uint32_t padding;
    uint32_t depth; /* Of its nested structs. */
    bool from_setup;
    uint64_t name_hash;
    unsigned char *field_bytes;              /* 0xff for each byte of a field, else 0. Null without padding. */
    TW_ARRAY(uint32_t) entity_offsets;       /* Of every entity field, however nested. */
    TW_ARRAY(const tw_type *) write_groups;  /* The types that it claims. */
    TW_ARRAY(const tw_type *) group_members; /* The types that claim it. */
    struct tw_type_usage *usage;             /* The jobs that use it in this tick, if `usage_epoch` is current. */
    uint64_t usage_epoch;
} tw_type_record;

enum { TW_TYPE_CACHE_BITS = 10 };

typedef struct tw_registry {
    TW_ARRAY(tw_type_record *) records;
    tw_table by_name;
    /* Each entry is a description's address << 16 | its id. As one word, it can be read and written by any thread. */
    _Atomic uint64_t cache[1 << TW_TYPE_CACHE_BITS];
} tw_registry;

static inline tw_type_record *tw_record_of(const tw_type *registered) { return (tw_type_record *)registered; }

static inline bool tw_type_is_component(const tw_type *type) { return type->kind < TW_KIND_STRUCT; }

static inline bool tw_type_is_per_chunk(const tw_type *type) {
    return type->kind == TW_KIND_SHARED || type->kind == TW_KIND_CHUNK;
}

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
