/* The public structural calls. Each tries a fast path for the common case, and leaves the rest to change.c. */
#include "entities/structure.h"

#include "base/text.h"
#include "entities/change.h"
#include "entities/linked.h"
#include "entities/notes.h"
#include "storage/archetype.h"
#include "storage/names.h"
#include "workers/guard.h"

#include <tickwire/declare.h>

TW_INLINE bool takes_fast_paths(const tw_world *world) {
    return world->optimizations & TW_OPTIMIZE_FAST_PATHS && !world->takes_notes;
}

/* Moves a row between two plain archetypes that differ in one type. Their columns are in the same order, so the two
 * lists are walked side by side. */
TW_INLINE void move_plain_row(tw_world *world, tw_entity_record *record, tw_place from, tw_archetype *target,
                              const tw_type_record *type, const void *value, bool adding) {
    tw_stamp stamp = tw_world_stamp(world);
    uint32_t one = 1;
    tw_place to = tw_bin_append(world, target->bin, &one, stamp);
    tw_chunk_entities(to.block, to.slot)[to.row] = tw_chunk_entities(from.block, from.slot)[from.row];
    record->place = tw_place_pack(to);
    const tw_column *source = from.block->columns;
    for (tw_column *column = to.block->columns, *end = column + target->type_count; column < end; column++) {
        void *cell = tw_column_at(column, to.slot, to.row);
        if (adding && column->type == type) {
            tw_column_stamp(column, to.slot, stamp);
            tw_copy_or_zero(cell, value, column->size);
            continue;
        }
        source += !adding && source->type == type;
        tw_column_inherit(column, to.slot, source->stamps[from.slot]);
        tw_copy(cell, tw_column_at(source, from.slot, from.row), column->size);
        source++;
    }
    tw_plain_row_remove(world, from, stamp);
    world->structural_changes++;
}

/* Whether a plain archetype stays plain with or without the type, and a value of it is one row's own. */
static inline bool is_bare(const tw_world *world, const tw_type_record *type) {
    return type->type.kind <= TW_KIND_TAG && !(type->type.flags & (TW_ENABLEABLE | TW_TRACK_ROWS)) &&
           &type->type != world->storage.tracked_type;
}

static TW_NOINLINE tw_error add_or_remove_slowly(tw_world *world, tw_entity entity, const tw_type *type,
                                                 const void *value, bool adding) {
    if (value && type && type->kind == TW_KIND_BUFFER)
        return tw_fail_kind(world, type, "added with one value: give its elements to tw_entities_change");
    tw_change add = {.add = &(tw_component){type, value}, .add_count = 1},
              remove = {.remove = &type, .remove_count = 1};
    return tw_targets_change(world, &(tw_targets){.entities = &entity, .entity_count = 1}, adding ? &add : &remove);
}

TW_INLINE tw_error add_or_remove(tw_world *world, tw_entity entity, const tw_type *type, const void *value,
                                 bool adding) {
    tw_entity_record *record = tw_record_find(&world->storage, entity);
    tw_type_record *known = tw_registry_resolve(&world->types, type);
    if (TW_LIKELY(record && known && is_bare(world, known) && takes_fast_paths(world))) {
        tw_place from = tw_record_place(&world->storage, record);
        tw_archetype *source = from.block->archetype;
        if (TW_LIKELY(source->plain && (tw_archetype_column(source, known->id) < 0) == adding)) {
            tw_archetype *target = tw_archetype_neighbour(world, source, known);
            tw_error error = target ? tw_bin_reserve_one(world, target->bin) : tw_last_error();
            if (TW_LIKELY(!error)) move_plain_row(world, record, from, target, known, value, adding);
            return tw_world_settle(world, error);
        }
    }
    return add_or_remove_slowly(world, entity, type, value, adding);
}

tw_error tw_entity_add(tw_world *world, tw_entity entity, const tw_type *type, const void *value) {
    TW_TRY(tw_guard_structure(world, __func__));
    return add_or_remove(world, entity, type, value, true);
}

tw_error tw_entity_remove(tw_world *world, tw_entity entity, const tw_type *type) {
    TW_TRY(tw_guard_structure(world, __func__));
    return add_or_remove(world, entity, type, NULL, false);
}

tw_error tw_entities_change(tw_world *world, const tw_entity *entities, uint32_t count, const tw_change *change) {
    TW_TRY(tw_guard_structure(world, __func__));
    if (count && !entities) return tw_fail_null(world, "list of entities");
    return tw_targets_change(world, &(tw_targets){.entities = entities, .entity_count = count}, change);
}

static bool ends_outright(const tw_archetype *archetype) {
    return !archetype->has_cleanup && !tw_archetype_has_links(archetype);
}

tw_error tw_entity_destroy(tw_world *world, tw_entity entity) {
    TW_TRY(tw_guard_structure(world, __func__));
    const tw_entity_record *record = tw_record_find(&world->storage, entity);
    if (!record) return tw_fail_dead(world, entity);
    tw_place place = tw_record_place(&world->storage, record);
    const tw_archetype *archetype = place.block->archetype;
    if (TW_UNLIKELY(!ends_outright(archetype) || !takes_fast_paths(world)))
        return tw_targets_destroy(world, &(tw_targets){.entities = &entity, .entity_count = 1});
    if (TW_LIKELY(archetype->plain && !(record->state & TW_RECORD_NAMED))) {
        tw_record_release(&world->storage, entity);
        tw_plain_row_remove(world, place, tw_world_stamp(world));
    } else {
        tw_rows_destroy(world, place, 1, tw_world_stamp(world));
    }
    world->structural_changes++;
    return tw_world_settle(world, TW_OK);
}

tw_error tw_entities_destroy(tw_world *world, const tw_entity *entities, uint32_t count) {
    TW_TRY(tw_guard_structure(world, __func__));
    if (count && !entities) return tw_fail_null(world, "list of entities");
    return tw_targets_destroy(world, &(tw_targets){.entities = entities, .entity_count = count});
}

tw_error tw_entity_activate(tw_world *world, tw_entity entity, bool active) {
    TW_TRY(tw_guard_structure(world, __func__));
    TW_TRY(tw_linked_gather(world, &entity, 1));
    const tw_type *tag = &tw_disabled_type;
    tw_change add = {.add = &(tw_component){tag}, .add_count = 1}, remove = {.remove = &tag, .remove_count = 1};
    tw_targets group = {.entities = world->gathered.items, .entity_count = world->gathered.count};
    return tw_targets_change(world, &group, active ? &remove : &add);
}

tw_error tw_entity_set_name(tw_world *world, tw_entity entity, const char *name) {
    TW_TRY(tw_guard_structure(world, __func__));
    const tw_entity_record *record = tw_record_find(&world->storage, entity);
    tw_chunk_head *head = record ? tw_place_head(tw_record_place(&world->storage, record)) : NULL;
    if (!head || head->block->archetype->remnant) return tw_fail_dead(world, entity);
    if (!name) {
        if (!(record->state & TW_RECORD_NAMED)) return TW_OK;
        tw_name_remove(world, entity);
    } else {
        if (!tw_text_is_name(name))
            return tw_fail(world, TW_ERROR_INVALID, "an entity's name has 1 to %d bytes of UTF-8", TW_MAX_NAME);
        const tw_name *taken = tw_name_by_text(&world->storage, name);
        if (taken && taken->entity.id == entity.id) return TW_OK;
        if (taken) return tw_fail(world, TW_ERROR_CONFLICT, "another entity is named \"%s\"", name);
        TW_TRY(tw_name_give(world, entity, name));
    }
    tw_chunk_stamp_order(head, tw_world_stamp(world));
    if (world->takes_notes)
        tw_notes_add(world, &(tw_note){TW_NOTE_NAME, .entities = &entity, .entity_count = 1,
                                       .name = tw_entity_name(world, entity)});
    return TW_OK;
}

typedef struct strided {
    const tw_type_record *type;
    const unsigned char *next;
    size_t stride;
} strided;

static void write_strided(void *context, tw_place place, uint32_t count) {
    strided *values = context;
    const tw_column *column = tw_block_column(place.block, values->type->id);
    unsigned char *cell = tw_column_at(column, place.slot, place.row);
    const unsigned char *next = values->next;
    for (size_t size = column->size, stride = values->stride; count--; cell += size, next += stride)
        tw_copy(cell, next, size);
    values->next = next;
}

static uint32_t rows_from(tw_place first) { return first.block->counts[first.slot] - first.row; }

static bool move_tail(tw_world *world, tw_place first, tw_type_record *type, bool adding, strided *values) {
    tw_archetype *source = first.block->archetype;
    if (source->remnant || source->type_count == TW_MAX_COMPONENTS || tw_type_is_per_chunk(&type->type) ||
        (tw_archetype_column(source, type->id) < 0) != adding)
        return false;
    uint32_t count = rows_from(first);
    tw_archetype *target = tw_archetype_neighbour(world, source, type);
    tw_bin *bin = target ? tw_given_bin(world, target, NULL, 0, tw_place_head(first)->bin) : NULL;
    tw_error error = bin ? tw_bin_reserve(world, bin, count) : tw_last_error();
    if (!error) {
        tw_rows_move(world, first, count, bin, tw_world_stamp(world), values ? write_strided : NULL, values);
        world->structural_changes += count;
    }
    return !tw_world_settle(world, error);
}

bool tw_tail_add(tw_world *world, tw_place first, tw_type_record *type, const void *values, size_t stride) {
    return move_tail(world, first, type, true, values ? &(strided){type, values, stride} : NULL);
}

bool tw_tail_remove(tw_world *world, tw_place first, tw_type_record *type) {
    return move_tail(world, first, type, false, NULL);
}

bool tw_tail_destroy(tw_world *world, tw_place first) {
    if (!ends_outright(first.block->archetype)) return false;
    uint32_t count = rows_from(first);
    tw_rows_destroy(world, first, count, tw_world_stamp(world));
    world->structural_changes += count;
    tw_world_settle(world, TW_OK);
    return true;
}
