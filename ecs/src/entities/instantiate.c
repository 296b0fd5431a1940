/* Copying entities and their linked groups. */
#include "base/sort.h"
#include "entities/create.h"
#include "entities/linked.h"
#include "entities/notes.h"
#include "workers/guard.h"

#include <tickwire/declare.h>

/* One entity of the group, and its copies. */
typedef struct member {
    tw_entity original;
    tw_given *given; /* They point into the original's row, which can be read until the change settles. */
    uint32_t given_count;
    tw_bin *bin;
    tw_bin **bins;     /* If not null, one for each copy: they differ in a shared value that points within the group. */
    tw_entity *copies; /* The ids that they are going to get; null unless the owner has a Linked buffer. */
} member;

typedef struct group {
    member *members; /* The owner first. */
    void **by_id;    /* The same, sorted. Null if the owner has no Linked buffer, and so nothing is redirected. */
    uint32_t count;
    const tw_given *extras; /* For the copy of the owner. */
    uint32_t extra_count;
} group;

/* Replaces the elements of a Linked buffer by those that are alive. */
static tw_error drop_dead_members(tw_world *world, tw_given *links) {
    const tw_linked *all = links->value;
    tw_linked *alive = tw_arena_allocate(&world->scratch, links->count * sizeof *alive);
    if (!alive) return tw_fail_memory(world);
    uint32_t count = 0;
    for (uint32_t i = 0; i < links->count; i++)
        if (tw_entity_is_alive(world, all[i].entity)) alive[count++] = all[i];
    links->value = alive;
    links->count = count;
    return TW_OK;
}

static tw_error describe(tw_world *world, member *described, uint32_t extra_count) {
    tw_place place = tw_entity_place(&world->storage, described->original);
    uint32_t type_count = place.block->archetype->type_count;
    if (!(described->given = tw_arena_allocate(&world->scratch, (type_count + extra_count) * sizeof(tw_given))))
        return tw_fail_memory(world);
    for (const tw_column *column = place.block->columns; column < place.block->columns + type_count; column++) {
        const tw_type *type = &column->type->type;
        if (column->type->id == TW_TYPE_PREFAB || type->flags & TW_CLEANUP) continue;
        const void *value = tw_column_at(column, place.slot, place.row);
        tw_given *given = &described->given[described->given_count++];
        *given = (tw_given){.type = column->type,
                            .value = type->kind == TW_KIND_TAG || type->kind == TW_KIND_CHUNK ? NULL : value,
                            .disabled = column->enabled && !tw_mask_has(&column->enabled[place.slot], place.row)};
        if (type->kind == TW_KIND_BUFFER) {
            given->count = ((const tw_buffer *)value)->count;
            given->value = tw_buffer_items(value);
        }
        if (column->type->id == TW_TYPE_LINKED && world->rules >= TW_RULES_2) TW_TRY(drop_dead_members(world, given));
    }
    return TW_OK;
}

static void add_extras(const group *all, member *owner) {
    for (uint32_t i = 0; i < all->extra_count; i++) {
        const tw_given *extra = &all->extras[i];
        tw_given *same = owner->given;
        while (same < owner->given + owner->given_count && same->type != extra->type) same++;
        if (same == owner->given + owner->given_count) owner->given[owner->given_count++] = *extra;
        else if (extra->value) *same = (tw_given){extra->type, extra->value, extra->count, .disabled = same->disabled};
    }
}

static bool has_lower_id(const void *a, const void *b) {
    return ((const member *)a)->original.id < ((const member *)b)->original.id;
}

/* Lists the group in the world's scratch. Ids are given in a fixed order, so those of the copies are known ahead. */
static tw_error list_members(tw_world *world, group *all, uint32_t copies) {
    tw_arena *scratch = &world->scratch;
    uint32_t count = world->gathered.count;
    if (!(all->members = tw_arena_allocate_zeroed(scratch, count * sizeof(member)))) return tw_fail_memory(world);
    all->count = count;
    for (uint32_t i = 0; i < count; i++) all->members[i].original = world->gathered.items[i];
    if (!tw_archetype_has_links(tw_entity_place(&world->storage, all->members->original).block->archetype))
        return TW_OK;

    tw_entity *ids = tw_arena_allocate(scratch, (size_t)count * copies * sizeof *ids);
    all->by_id = tw_arena_allocate(scratch, count * sizeof(void *));
    if (!ids || !all->by_id) return tw_fail_memory(world);
    tw_records_foresee(&world->storage, ids, count * copies);
    for (uint32_t i = 0; i < count; i++) {
        all->members[i].copies = ids + (size_t)i * copies;
        all->by_id[i] = &all->members[i];
    }
    tw_sort(all->by_id, count, has_lower_id);
    return TW_OK;
}

/* The member that an entity field, which need not be aligned, points at; or null. */
static const member *target_of(const group *all, const unsigned char *field) {
    tw_entity target;
    memcpy(&target, field, sizeof target);
    for (uint32_t low = 0, high = all->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const member *found = all->by_id[middle];
        if (found->original.id == target.id) return found;
        if (found->original.id < target.id) low = middle + 1;
        else high = middle;
    }
    return NULL;
}

/* Copies to `to` the fields of `from` that point within the group, as they are to be in that copy. */
static void redirect_value(const group *all, uint32_t copy, const tw_type_record *type, unsigned char *to,
                           const unsigned char *from) {
    for (uint32_t i = 0; i < type->entity_offsets.count; i++) {
        uint32_t offset = type->entity_offsets.items[i];
        const member *target = target_of(all, from + offset);
        if (target) memcpy(to + offset, &target->copies[copy], sizeof(tw_entity));
    }
}

/* Whether the value came from the caller, who meant the entities that it names and not their copies. */
static bool is_extra(const group *all, const member *owner, const tw_type_record *type) {
    for (uint32_t i = 0; owner == all->members && i < all->extra_count; i++)
        if (all->extras[i].type == type) return all->extras[i].value;
    return false;
}

static bool is_shared_link(const group *all, const member *owner, const tw_given *given) {
    const tw_type_record *type = given->type;
    if (type->type.kind != TW_KIND_SHARED || !given->value || is_extra(all, owner, type)) return false;
    for (uint32_t i = 0; i < type->entity_offsets.count; i++)
        if (target_of(all, (const unsigned char *)given->value + type->entity_offsets.items[i])) return true;
    return false;
}

/* Reserves for one copy, whose shared values are its own. */
static tw_error reserve_copy(tw_world *world, const group *all, member *owner, uint32_t copy) {
    const void *originals[TW_MAX_COMPONENTS];
    tw_arena_mark mark = world->scratch.top;
    tw_error error = TW_OK;
    for (uint32_t i = 0; i < owner->given_count; i++) {
        tw_given *given = &owner->given[i];
        originals[i] = given->value;
        if (error || !is_shared_link(all, owner, given)) continue;
        void *value = tw_arena_allocate(&world->scratch, given->type->type.size);
        if (!value) {
            error = tw_fail_memory(world);
            continue;
        }
        given->value = memcpy(value, originals[i], given->type->type.size);
        redirect_value(all, copy, given->type, value, originals[i]);
    }
    if (!error) error = tw_creation_reserve(world, owner->given, owner->given_count, 1, &owner->bins[copy]);
    for (uint32_t i = 0; i < owner->given_count; i++) owner->given[i].value = originals[i];
    world->scratch.top = mark;
    return error;
}

static tw_error reserve_member(tw_world *world, const group *all, member *owner, uint32_t copies) {
    bool copies_differ = false;
    for (uint32_t i = 0; all->by_id && world->rules >= TW_RULES_2 && i < owner->given_count; i++)
        copies_differ |= is_shared_link(all, owner, &owner->given[i]);
    if (!copies_differ) return tw_creation_reserve(world, owner->given, owner->given_count, copies, &owner->bin);
    if (!(owner->bins = tw_arena_allocate(&world->scratch, copies * sizeof(tw_bin *)))) return tw_fail_memory(world);
    for (uint32_t copy = 0; copy < copies; copy++) TW_TRY(reserve_copy(world, all, owner, copy));
    return TW_OK;
}

static tw_error reserve(tw_world *world, group *all, uint32_t copies) {
    TW_TRY(tw_records_reserve(world, (uint64_t)world->gathered.count * copies));
    TW_TRY(list_members(world, all, copies));
    for (member *next = all->members; next < all->members + all->count; next++) {
        bool is_owner = next == all->members;
        TW_TRY(describe(world, next, is_owner ? all->extra_count : 0));
        if (is_owner) add_extras(all, next);
        if (next->given_count > TW_MAX_COMPONENTS) return tw_fail_too_many_components(world);
        TW_TRY(reserve_member(world, all, next, copies));
    }
    return TW_OK;
}

static void redirect_row(tw_world *world, const group *all, const member *owner, uint32_t copy) {
    TW_ASSERT(tw_record_find(&world->storage, owner->copies[copy]));
    tw_place place = tw_entity_place(&world->storage, owner->copies[copy]);
    for (const tw_given *given = owner->given; given < owner->given + owner->given_count; given++) {
        const tw_type_record *type = given->type;
        if (!type->entity_offsets.count || tw_type_is_per_chunk(&type->type) || is_extra(all, owner, type)) continue;
        void *row = tw_column_at(tw_block_column(place.block, type->id), place.slot, place.row);
        bool is_buffer = type->type.kind == TW_KIND_BUFFER;
        unsigned char *value = is_buffer ? tw_buffer_items(row) : row;
        for (uint32_t left = is_buffer ? given->count : 1; left--; value += type->type.size)
            redirect_value(all, copy, type, value, value);
    }
}

static void commit(tw_world *world, const group *all, uint32_t copies, tw_entity *out) {
    tw_stamp stamp = tw_world_stamp(world);
    for (member *next = all->members; next < all->members + all->count; next++) {
        tw_entity *ids = next == all->members ? out : NULL;
        if (!next->bins) tw_creation_commit(world, next->given, next->given_count, copies, next->bin, stamp, ids);
        for (uint32_t copy = 0; next->bins && copy < copies; copy++)
            tw_creation_commit(world, next->given, next->given_count, 1, next->bins[copy], stamp,
                               ids ? ids + copy : NULL);
    }
    for (uint32_t i = 0; all->by_id && i < all->count; i++)
        for (uint32_t copy = 0; copy < copies; copy++) redirect_row(world, all, &all->members[i], copy);
}

/* Whether the group that was gathered may have had other members at the transcript's mark. */
static bool is_relinked(const tw_world *world) {
    for (uint32_t i = 0; i < world->gathered.count; i++) {
        tw_place place = tw_entity_place(&world->storage, world->gathered.items[i]);
        const tw_column *links = tw_block_column(place.block, TW_TYPE_LINKED);
        if (links && links->stamps[place.slot].version > world->transcripts.host_start.version) return true;
    }
    return false;
}

static tw_error instantiate(tw_world *world, tw_entity original, group all, uint32_t copies, tw_entity *out) {
    TW_TRY(tw_linked_gather(world, &original, 1));
    if (tw_entity_place(&world->storage, original).block->archetype->remnant) return tw_fail_dead(world, original);
    if (!copies) return TW_OK;
    if (world->takes_notes && is_relinked(world)) tw_notes_end(world);
    tw_arena_mark mark = world->scratch.top;
    tw_error error = reserve(world, &all, copies);
    if (!error) commit(world, &all, copies, out);
    if (!error && world->takes_notes)
        tw_notes_add(world, &(tw_note){TW_NOTE_INSTANTIATE, copies, &original, 1, all.extras, all.extra_count});
    for (uint32_t i = 0; i < all.count; i++) tw_given_free(world, all.members[i].given, all.members[i].given_count);
    world->scratch.top = mark;
    return tw_world_settle(world, error);
}

tw_error tw_entities_instantiate(tw_world *world, tw_entity original, uint32_t count, tw_entity *out) {
    TW_TRY(tw_guard_structure(world, __func__));
    return instantiate(world, original, (group){0}, count, out);
}

tw_entity tw_entity_instantiate_with(tw_world *world, tw_entity original, const tw_component *components,
                                     uint32_t component_count) {
    tw_given extras[TW_MAX_COMPONENTS];
    tw_entity copy = {0};
    if (!tw_guard_structure(world, "tw_entity_instantiate") &&
        !tw_given_resolve(world, components, component_count, extras) &&
        !tw_given_check_additions(world, extras, component_count))
        instantiate(world, original, (group){.extras = extras, .extra_count = component_count}, 1, &copy);
    return copy;
}

tw_entity tw_entity_instantiate(tw_world *world, tw_entity original) {
    return tw_entity_instantiate_with(world, original, NULL, 0);
}
