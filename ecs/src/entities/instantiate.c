/* Copying entities and their linked groups. */
#include "base/sort.h"
#include "entities/create.h"
#include "entities/linked.h"
#include "workers/guard.h"

/* One entity of the group, and its copies. */
typedef struct member {
    tw_entity original;
    tw_given *given; /* They point into the original's row, which can be read until the change settles. */
    uint32_t given_count;
    tw_bin *bin;
    tw_entity *copies; /* Null if nobody needs their ids. */
} member;

typedef struct group {
    member *members; /* The owner first. */
    void **by_id;    /* The same, sorted. Null if the owner has no Linked buffer, and so nothing is redirected. */
    uint32_t count;
    const tw_given *extras; /* For the copy of the owner. */
    uint32_t extra_count;
} group;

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

static tw_error reserve(tw_world *world, group *all, uint32_t copies, tw_entity *out) {
    tw_arena *scratch = &world->scratch;
    uint32_t count = world->gathered.count;
    bool linked = tw_archetype_has_links(tw_entity_place(&world->storage, world->gathered.items[0]).block->archetype);
    TW_TRY(tw_records_reserve(world, (uint64_t)count * copies));
    if (!(all->members = tw_arena_allocate_zeroed(scratch, count * sizeof(member)))) return tw_fail_memory(world);
    if (linked && !(all->by_id = tw_arena_allocate(scratch, count * sizeof(void *)))) return tw_fail_memory(world);
    all->count = count;
    all->members[0].copies = out;
    for (uint32_t i = 0; i < count; i++) {
        member *next = &all->members[i];
        next->original = world->gathered.items[i];
        if (linked) all->by_id[i] = next;
        if (linked && !next->copies && !(next->copies = tw_arena_allocate(scratch, copies * sizeof(tw_entity))))
            return tw_fail_memory(world);
        TW_TRY(describe(world, next, i ? 0 : all->extra_count));
        if (!i) add_extras(all, next);
        if (next->given_count > TW_MAX_COMPONENTS) return tw_fail_too_many_components(world);
        TW_TRY(tw_creation_reserve(world, next->given, next->given_count, copies, &next->bin));
    }
    if (linked) tw_sort(all->by_id, count, has_lower_id);
    return TW_OK;
}

/* Points an entity field, which need not be aligned, at the given copy of its target, if that is in the group. */
static void redirect_field(const group *all, uint32_t copy, unsigned char *field) {
    tw_entity target;
    memcpy(&target, field, sizeof target);
    for (uint32_t low = 0, high = all->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const member *found = all->by_id[middle];
        if (found->original.id == target.id) {
            memcpy(field, &found->copies[copy], sizeof target);
            return;
        }
        if (found->original.id < target.id) low = middle + 1;
        else high = middle;
    }
}

/* Whether the value came from the caller, who meant the entities that it names and not their copies. */
static bool is_extra(const group *all, const member *owner, const tw_type_record *type) {
    for (uint32_t i = 0; owner == all->members && i < all->extra_count; i++)
        if (all->extras[i].type == type) return all->extras[i].value;
    return false;
}

static void redirect(tw_world *world, const group *all, const member *owner, uint32_t copy) {
    tw_place place = tw_entity_place(&world->storage, owner->copies[copy]);
    for (const tw_given *given = owner->given; given < owner->given + owner->given_count; given++) {
        const tw_type_record *type = given->type;
        if (!type->entity_offsets.count || tw_type_is_per_chunk(&type->type) || is_extra(all, owner, type)) continue;
        void *row = tw_column_at(tw_block_column(place.block, type->id), place.slot, place.row);
        bool is_buffer = type->type.kind == TW_KIND_BUFFER;
        unsigned char *value = is_buffer ? tw_buffer_items(row) : row;
        for (uint32_t left = is_buffer ? given->count : 1; left--; value += type->type.size)
            for (uint32_t i = 0; i < type->entity_offsets.count; i++)
                redirect_field(all, copy, value + type->entity_offsets.items[i]);
    }
}

static tw_error instantiate(tw_world *world, tw_entity original, group all, uint32_t copies, tw_entity *out) {
    TW_TRY(tw_linked_gather(world, &original, 1));
    if (tw_entity_place(&world->storage, original).block->archetype->remnant) return tw_fail_dead(world, original);
    if (!copies) return TW_OK;
    tw_arena_mark mark = world->scratch.top;
    tw_error error = reserve(world, &all, copies, out);
    tw_stamp stamp = error ? (tw_stamp){0} : tw_world_stamp(world);
    for (uint32_t i = 0; i < all.count; i++) {
        member *next = &all.members[i];
        if (!error) tw_creation_commit(world, next->given, next->given_count, copies, next->bin, stamp, next->copies);
        tw_given_free(world, next->given, next->given_count);
    }
    for (uint32_t i = 0; !error && all.by_id && i < all.count; i++)
        for (uint32_t copy = 0; copy < copies; copy++) redirect(world, &all, &all.members[i], copy);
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
