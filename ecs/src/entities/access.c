/* Reading and writing the components of one entity, on the main thread or through a job's lookups. */
#include "entities/change.h"
#include "state/system.h"
#include "storage/names.h"
#include "workers/guard.h"

enum { RECORDS_AHEAD = 32 };

/* A component of an entity. */
typedef struct cell {
    tw_column *column; /* Null if there is none. */
    tw_place place;
} cell;

TW_INLINE cell find(const tw_world *world, tw_entity entity, const tw_type_record *type) {
    const tw_entity_record *record = tw_record_find(&world->storage, entity);
    if (TW_UNLIKELY(!record || !type)) return (cell){0};
    tw_place place = tw_record_place(&world->storage, record);
    return (cell){tw_block_column(place.block, type->id), place};
}

/* The common case of `reach`: the type has been used before, and either no job is about, or this is one with a permit.
 * It gives no column in any other, and calls nothing, so a loop of lookups is short enough for the CPU to overlap their
 * cache misses. */
TW_INLINE cell reach_quickly(const tw_world *world, tw_entity entity, const tw_type *type, const tw_task *task,
                             bool write) {
    const tw_entity_record *record = TW_LIKELY(world) ? tw_record_find(&world->storage, entity) : NULL;
    if (TW_UNLIKELY(!record)) return (cell){0};
    uint64_t id = tw_registry_cached_id(&world->types, type);
    if (task) {
        uint64_t permit = task->permits->entries[id % TW_PERMITS] | !write;
        if (TW_UNLIKELY(permit != tw_permit(id, true) || task->world != world)) return (cell){0};
    } else if (TW_UNLIKELY(world->jobs.guarded)) {
        return (cell){0};
    }
    tw_place place = tw_record_place(&world->storage, record);
    int index = TW_LIKELY(id < place.block->quick_bound) ? place.block->column_indices[id] : -1;
    return (cell){TW_LIKELY(index >= 0) ? &place.block->columns[index] : NULL, place};
}

/* Finds a component and gets leave to use it. When that fails, the error is the world's last. Undeclared access is an
 * error even where the entity lacks the type, so that it does not hide until one has it. */
TW_INLINE cell reach(tw_world *world, tw_entity entity, const tw_type *type, bool write, bool optional) {
    TW_NEED_WORLD(world, (cell){0});
    tw_type_record *known = tw_registry_resolve(&world->types, type);
    if (TW_LIKELY(known) && TW_UNLIKELY(tw_guard_access(world, known, write))) return (cell){0};
    cell found = find(world, entity, known);
    if (TW_UNLIKELY(!found.column) && !optional) tw_fail_missing(world, entity, type);
    if (TW_UNLIKELY(world->observer.on_lookup) && found.column)
        world->observer.on_lookup(world->observer.context, entity, &known->type, write);
    return found;
}

TW_INLINE void *value_of(cell found) {
    return found.column ? tw_column_at(found.column, found.place.slot, found.place.row) : NULL;
}

/* `task` is null on the main thread. */
TW_INLINE void stamp_as(tw_world *world, const tw_task *task, cell found) {
    tw_place at = found.place;
    if (task && task->parallel) tw_column_stamp_contended(found.column, at.slot, at.row, task->stamp);
    else tw_column_stamp_rows(found.column, at.slot, at.row, 1, task ? task->stamp : tw_world_stamp(world));
}

TW_INLINE void stamp(tw_world *world, cell found) { stamp_as(world, tw_task_of(world), found); }

bool tw_entity_exists(const tw_world *world, tw_entity entity) {
    TW_NEED_WORLD(world, false);
    return tw_record_find(&world->storage, entity);
}

bool tw_entity_is_alive(const tw_world *world, tw_entity entity) {
    TW_NEED_WORLD(world, false);
    const tw_entity_record *record = tw_record_find(&world->storage, entity);
    return record && !tw_record_place(&world->storage, record).block->archetype->remnant;
}

bool tw_entity_has(const tw_world *world, tw_entity entity, const tw_type *type) {
    TW_NEED_WORLD(world, false);
    return find(world, entity, tw_registry_resolve(&world->types, type)).column;
}

static TW_NOINLINE const void *get_slowly(tw_world *world, tw_entity entity, const tw_type *type, bool optional) {
    return value_of(reach(world, entity, type, false, optional));
}

const void *tw_entity_get(tw_world *world, tw_entity entity, const tw_type *type) {
    cell found = reach_quickly(world, entity, type, tw_current_task, false);
    return TW_LIKELY(found.column) ? value_of(found) : get_slowly(world, entity, type, false);
}

const void *tw_entity_try_get(tw_world *world, tw_entity entity, const tw_type *type) {
    cell found = reach_quickly(world, entity, type, tw_current_task, false);
    return found.column ? value_of(found) : get_slowly(world, entity, type, true);
}

tw_error tw_entities_get(tw_world *world, const tw_entity *entities, uint32_t count, const tw_type *type,
                         const void **values) {
    TW_NEED_WORLD(world, TW_ERROR_INVALID);
    if (count && (!entities || !values)) return tw_fail_null(world, "list of entities or of values");
    tw_type_record *known = tw_registry_resolve(&world->types, type);
    tw_error error = known ? tw_guard_access(world, known, false) : type ? TW_OK : tw_fail_null(world, "type");
    if (error || !known || world->observer.on_lookup) {
        for (uint32_t i = 0; i < count; i++) values[i] = error ? NULL : tw_entity_try_get(world, entities[i], type);
        return error;
    }
    for (uint32_t i = 0; i < TW_MIN(count, RECORDS_AHEAD); i++) tw_record_prefetch(&world->storage, entities[i]);
    for (uint32_t i = 0; i < count; i++) {
        if (count - i > RECORDS_AHEAD) tw_record_prefetch(&world->storage, entities[i + RECORDS_AHEAD]);
        values[i] = value_of(find(world, entities[i], known));
        TW_PREFETCH(values[i]);
    }
    return TW_OK;
}

static TW_NOINLINE void *modify_slowly(tw_world *world, tw_entity entity, const tw_type *type) {
    cell found = reach(world, entity, type, true, false);
    if (!found.column) return NULL;
    if (type->kind == TW_KIND_SHARED) {
        tw_fail_kind(world, type, "writable in place: use tw_entity_set");
        return NULL;
    }
    stamp(world, found);
    return value_of(found);
}

TW_INLINE void *modify(tw_world *world, tw_entity entity, const tw_type *type, const tw_task *task) {
    cell found = reach_quickly(world, entity, type, task, true);
    if (TW_UNLIKELY(!found.column || !found.column->size)) return modify_slowly(world, entity, type);
    stamp_as(world, task, found);
    return value_of(found);
}

/* Jobs get copies of their own of this and of `set`, so that the main thread's need save no registers. */
static TW_NOINLINE void *modify_in_job(tw_world *world, tw_entity entity, const tw_type *type) {
    return modify(world, entity, type, tw_current_task);
}

void *tw_entity_modify(tw_world *world, tw_entity entity, const tw_type *type) {
    return tw_current_task ? modify_in_job(world, entity, type) : modify(world, entity, type, NULL);
}

static tw_error set_shared(tw_world *world, const tw_targets *targets, const tw_type *type, const void *value) {
    return tw_targets_change(world, targets, &(tw_change){.add = &(tw_component){type, value}, .add_count = 1});
}

static TW_NOINLINE tw_error set_shared_of_entity(tw_world *world, tw_entity entity, const tw_type *type,
                                                 const void *value) {
    TW_TRY(tw_guard_structure(world, "tw_entity_set of a shared value"));
    if (!tw_entity_has(world, entity, type)) return tw_fail_missing(world, entity, type);
    return set_shared(world, &(tw_targets){.entities = &entity, .entity_count = 1}, type, value);
}

static TW_NOINLINE tw_error set_slowly(tw_world *world, tw_entity entity, const tw_type *type, const void *value) {
    if (TW_UNLIKELY(!type || !value)) return tw_fail_null(world, type ? "value" : "type");
    if (TW_UNLIKELY(type->kind == TW_KIND_SHARED)) return set_shared_of_entity(world, entity, type, value);
    if (TW_UNLIKELY(type->kind != TW_KIND_DATA && type->kind != TW_KIND_CHUNK))
        return tw_fail_kind(world, type, "a type with one value to set");
    cell found = reach(world, entity, type, true, false);
    if (TW_UNLIKELY(!found.column)) return tw_last_error();
    stamp(world, found);
    tw_copy(value_of(found), value, found.column->type->type.size);
    return TW_OK;
}

TW_INLINE tw_error set(tw_world *world, tw_entity entity, const tw_type *type, const void *value, const tw_task *task) {
    cell found = reach_quickly(world, entity, type, task, true);
    if (TW_UNLIKELY(!found.column || !value || type->kind != TW_KIND_DATA))
        return set_slowly(world, entity, type, value);
    stamp_as(world, task, found);
    tw_copy(value_of(found), value, found.column->size);
    return TW_OK;
}

static TW_NOINLINE tw_error set_in_job(tw_world *world, tw_entity entity, const tw_type *type, const void *value) {
    return set(world, entity, type, value, tw_current_task);
}

tw_error tw_entity_set(tw_world *world, tw_entity entity, const tw_type *type, const void *value) {
    return tw_current_task ? set_in_job(world, entity, type, value) : set(world, entity, type, value, NULL);
}

static tw_error edit_buffer(tw_world *world, tw_entity entity, const tw_type *type, const void *items, uint32_t count,
                            bool keep) {
    if (!type || type->kind != TW_KIND_BUFFER) return tw_fail_kind(world, type, "a buffer");
    if (count && !items) return tw_fail_null(world, "list of elements");
    cell found = reach(world, entity, type, true, false);
    if (!found.column) return tw_last_error();
    tw_buffer *buffer = value_of(found);
    uint32_t kept = keep ? buffer->count : 0;
    TW_TRY(tw_buffer_splice(world, type, buffer, kept, buffer->count - kept, items, count));
    stamp(world, found);
    return TW_OK;
}

tw_error tw_entity_append(tw_world *world, tw_entity entity, const tw_type *type, const void *items, uint32_t count) {
    return edit_buffer(world, entity, type, items, count, true);
}

tw_error tw_entity_replace(tw_world *world, tw_entity entity, const tw_type *type, const void *items, uint32_t count) {
    return edit_buffer(world, entity, type, items, count, false);
}

tw_error tw_chunk_set(tw_world *world, uint32_t chunk, const tw_type *type, const void *value) {
    TW_NEED_WORLD(world, TW_ERROR_INVALID);
    if (!type || !value) return tw_fail_null(world, type ? "value" : "type");
    if (!tw_type_is_per_chunk(type)) return tw_fail_kind(world, type, "a shared type or a chunk component");
    tw_chunk_head *head = tw_storage_chunk(&world->storage, chunk);
    if (!head) return tw_fail(world, TW_ERROR_NOT_FOUND, "there is no chunk %u", chunk);
    tw_entity first = *tw_chunk_entities(head->block, head->slot);
    if (type->kind == TW_KIND_CHUNK) return tw_entity_set(world, first, type, value);
    TW_TRY(tw_guard_structure(world, __func__));
    if (!tw_entity_has(world, first, type)) return tw_fail_missing(world, first, type);
    return set_shared(world, &(tw_targets){.chunks = &(tw_place){head->block, head->slot, 0}, .chunk_count = 1}, type,
                      value);
}

static TW_NOINLINE tw_error enable_slowly(tw_world *world, tw_entity entity, const tw_type *type, bool enabled) {
    cell found = reach(world, entity, type, true, false);
    if (!found.column) return tw_last_error();
    if (!found.column->enabled) return tw_fail_kind(world, type, "enableable");
    /* The word holds the bits of other entities, which other workers may be changing. */
    uint64_t *word = &found.column->enabled[found.place.slot].words[found.place.row / 64];
    if (enabled) __atomic_fetch_or(word, 1ull << found.place.row % 64, __ATOMIC_RELAXED);
    else __atomic_fetch_and(word, ~(1ull << found.place.row % 64), __ATOMIC_RELAXED);
    stamp(world, found);
    return TW_OK;
}

tw_error tw_entity_enable(tw_world *world, tw_entity entity, const tw_type *type, bool enabled) {
    if (TW_UNLIKELY(tw_current_task)) return enable_slowly(world, entity, type, enabled);
    cell found = reach_quickly(world, entity, type, NULL, true);
    if (TW_UNLIKELY(!found.column || !found.column->enabled)) return enable_slowly(world, entity, type, enabled);
    tw_mask_put(&found.column->enabled[found.place.slot], found.place.row, enabled);
    stamp_as(world, NULL, found);
    return TW_OK;
}

bool tw_entity_is_enabled(tw_world *world, tw_entity entity, const tw_type *type) {
    cell found = reach(world, entity, type, false, false);
    if (!found.column || !found.column->enabled) return found.column;
    const uint64_t *word = &found.column->enabled[found.place.slot].words[found.place.row / 64];
    return __atomic_load_n(word, __ATOMIC_RELAXED) >> found.place.row % 64 & 1;
}

uint64_t tw_entity_version(tw_world *world, tw_entity entity, const tw_type *type) {
    cell found = reach(world, entity, type, false, true);
    if (!found.column) return 0;
    const tw_row_versions *versions = found.column->versions;
    const uint64_t *version =
        versions ? &versions[found.place.slot].rows[found.place.row] : &found.column->stamps[found.place.slot].version;
    return __atomic_load_n(version, __ATOMIC_RELAXED); /* An unchecked lookup may be stamping it. */
}

bool tw_entity_did_change(tw_world *world, tw_entity entity, const tw_type *type) {
    TW_NEED_WORLD(world, false);
    const tw_task *task = tw_task_of(world);
    if (!task && !world->schedule.current) {
        tw_fail(world, TW_ERROR_INVALID, "%s is for systems and their jobs; elsewhere use tw_entity_version", __func__);
        return false;
    }
    return tw_entity_version(world, entity, type) > (task ? task->last_version : world->schedule.current->last_version);
}

const char *tw_entity_name(const tw_world *world, tw_entity entity) {
    TW_NEED_WORLD(world, NULL);
    const tw_entity_record *record = tw_record_find(&world->storage, entity);
    return record && record->state & TW_RECORD_NAMED ? tw_name_by_entity(&world->storage, entity)->text : NULL;
}

tw_entity tw_entity_find(const tw_world *world, const char *name) {
    TW_NEED_WORLD(world, (tw_entity){0});
    const tw_name *found = name ? tw_name_by_text(&world->storage, name) : NULL;
    return found ? found->entity : (tw_entity){0};
}
