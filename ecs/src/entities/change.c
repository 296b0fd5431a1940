/* A change sends all entities of one bin to the same place, so it is worked out once for each bin. A first pass does
 * that and reserves; a second moves. Destroying is the change that removes all but the cleanup types. */
#include "entities/change.h"

#include "entities/linked.h"
#include "entities/notes.h"
#include "storage/archetype.h"
#include "storage/block.h"
#include "storage/names.h"
#include "workers/guard.h"

typedef struct plan {
    tw_world *world;
    uint64_t serial;
    tw_stamp stamp; /* Taken when first needed, so that a change without effect takes no version. */
    bool destroy;
    bool keeps_chunk_values;
    uint32_t add_count;
    uint32_t remove_count;
    tw_column **transplants; /* At the index of a block's first chunk: its new columns, if it moves as a whole. */
    tw_given add[TW_MAX_COMPONENTS];
    tw_type_record *remove[TW_MAX_COMPONENTS];
} plan;

static tw_stamp stamp_of(plan *change) {
    if (!change->stamp.version) change->stamp = tw_world_stamp(change->world);
    return change->stamp;
}

static bool removes(const plan *change, const tw_type_record *type) {
    if (change->destroy) return !(type->type.flags & TW_CLEANUP);
    for (uint32_t i = 0; i < change->remove_count; i++)
        if (change->remove[i] == type) return true;
    return false;
}

/* Sets the bin's target: where its entities go, or null if that is the end of them. */
static tw_error find_target(plan *change, tw_bin *bin, tw_entity example) {
    if (bin->target_serial == change->serial) return TW_OK;
    tw_world *world = change->world;
    const tw_archetype *source = bin->archetype;
    tw_type_record *types[2 * TW_MAX_COMPONENTS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < source->type_count; i++)
        if (!removes(change, tw_record_of(source->types[i]))) types[count++] = tw_record_of(source->types[i]);
    for (const tw_given *added = change->add; added < change->add + change->add_count; added++) {
        if (source->remnant && !(added->type->type.flags & TW_CLEANUP)) return tw_fail_dead(world, example);
        if (tw_archetype_column(source, added->type->id) < 0) types[count++] = added->type;
    }
    bool remnant = source->remnant || change->destroy;
    bin->target = NULL;
    if (count || !remnant) {
        tw_archetype *archetype = tw_archetype_get(world, count ? types : NULL, count, remnant);
        bin->target = archetype ? tw_given_bin(world, archetype, change->add, change->add_count, bin) : NULL;
        if (!bin->target) return tw_last_error();
    }
    bin->target_serial = change->serial;
    return TW_OK;
}

/* A bin that was given no target is one that the change itself has filled, and has nothing more to do to. */
static tw_bin *target_of(const plan *change, tw_bin *bin) {
    return bin->target_serial == change->serial ? bin->target : bin;
}

/* Whether the rows that leave a bin take the values of their chunk components along. */
static bool carries(const plan *change, const tw_bin *bin) {
    return change->keeps_chunk_values && bin->archetype->has_chunk_components &&
           bin->target->archetype->has_chunk_components;
}

static bool stays_in_archetype(const tw_chunk_head *head) {
    return head->bin->target && head->bin->target->archetype == head->bin->archetype;
}

/* Whether the block of these chunks can change its archetype in place. A sparse one had better be copied, or else a
 * change of a few new entities in every tick would leave a trail of near-empty chunks. */
static bool can_transplant(tw_chunk_head *const *chunks, uint32_t count) {
    const tw_block *block = chunks[0]->block;
    const tw_bin *target = chunks[0]->bin->target;
    uint32_t rows = 0, capacity = block->archetype->capacity;
    if (count != block->chunk_count || !target || stays_in_archetype(chunks[0])) return false;
    for (uint32_t i = 0; i < count; i++) rows += tw_head_count(chunks[i]);
    return target->archetype->capacity == capacity && rows * 2 >= count * capacity;
}

/* Lists the heads of the chunks from `first` on that share its block, and returns their number. The list lasts only
 * until something is reserved in that block's archetype. */
static uint32_t chunks_in_block(const tw_targets *targets, uint32_t first, tw_chunk_head **heads) {
    uint32_t count = 0;
    do heads[count] = tw_place_head(targets->chunks[first + count]);
    while (first + ++count < targets->chunk_count && targets->chunks[first + count].block == heads[0]->block);
    return count;
}

static tw_error reserve_chunks(plan *change, const tw_targets *targets) {
    tw_world *world = change->world;
    for (uint32_t first = 0, count; first < targets->chunk_count; first += count) {
        tw_chunk_head *chunks[TW_MAX_SLOTS];
        count = chunks_in_block(targets, first, chunks);
        for (uint32_t i = 0; i < count; i++) {
            TW_TRY(find_target(change, chunks[i]->bin, *tw_chunk_entities(chunks[i]->block, chunks[i]->slot)));
            TW_TRY(tw_given_reserve(world, change->add, change->add_count, tw_head_count(chunks[i])));
        }
        if (can_transplant(chunks, count)) {
            change->transplants[first] =
                tw_block_prepare_columns(world, chunks[0]->block, chunks[0]->bin->target->archetype);
            if (!change->transplants[first]) return tw_last_error();
            continue;
        }
        for (uint32_t i = 0; i < count; i++) {
            const tw_bin *bin = chunks[i]->bin;
            uint32_t rows = tw_head_count(chunks[i]);
            if (!bin->target || stays_in_archetype(chunks[i])) continue;
            TW_TRY(carries(change, bin) ? tw_bin_reserve_apart(world, bin->target, rows)
                                        : tw_bin_reserve(world, bin->target, rows));
        }
    }
    return TW_OK;
}

static tw_error reserve_entities(plan *change, const tw_targets *targets) {
    tw_world *world = change->world;
    uint32_t last_chunk = 0;
    for (uint32_t i = 0; i < targets->entity_count; i++) {
        const tw_entity *entity = &targets->entities[i];
        const tw_entity_record *record = tw_record_find(&world->storage, *entity);
        if (!record) return tw_fail_dead(world, *entity);
        tw_place place = tw_record_place(&world->storage, record);
        tw_bin *bin = tw_place_head(place)->bin;
        TW_TRY(find_target(change, bin, *entity));
        if (!bin->target || bin->target == bin) continue;
        if (!carries(change, bin)) {
            TW_TRY(tw_bin_reserve(world, bin->target, 1));
        } else if (last_chunk != tw_chunk_id(place.block, place.slot)) {
            last_chunk = tw_chunk_id(place.block, place.slot);
            TW_TRY(tw_bin_reserve_apart(world, bin->target, place.block->counts[place.slot]));
        }
    }
    return tw_given_reserve(world, change->add, change->add_count, targets->entity_count);
}

static void write_values(void *context, tw_place place, uint32_t count) {
    plan *change = context;
    for (tw_given *added = change->add; added < change->add + change->add_count; added++) {
        if (!added->value || added->type->type.kind == TW_KIND_SHARED) continue;
        tw_given_write(change->world, added, place, count);
        tw_column_stamp_rows(tw_block_column(place.block, added->type->id), place.slot, place.row, count,
                             stamp_of(change));
    }
}

static void move_rows(plan *change, tw_place place, uint32_t count) {
    tw_world *world = change->world;
    tw_bin *bin = tw_place_head(place)->bin, *target = target_of(change, bin);
    if (target == bin) {
        write_values(change, place, count);
        return;
    }
    if (change->destroy) tw_names_drop(world, tw_chunk_entities(place.block, place.slot) + place.row, count);
    if (!target) tw_rows_destroy(world, place, count, stamp_of(change));
    else if (carries(change, bin)) tw_rows_carry(world, place, count, target, stamp_of(change), write_values, change);
    else tw_rows_move(world, place, count, target, stamp_of(change), write_values, change);
    world->structural_changes += count;
}

/* Changes a chunk whose rows stay where they are, and stamps the shared values that are new to it. */
static void relabel(plan *change, tw_chunk_head *head) {
    tw_bin *bin = head->bin, *target = bin->target;
    for (uint32_t i = 0; i < target->archetype->shared_count; i++) {
        const tw_shared_value *value = target->members[i].value;
        if (value != tw_bin_value(bin, value->type))
            tw_column_stamp(tw_block_column(head->block, value->type->id), head->slot, stamp_of(change));
    }
    if (target != bin) tw_chunk_rebin(&change->world->storage, head, target);
    write_values(change, tw_head_place(head, 0), tw_head_count(head));
}

/* Whether write_values gives new rows of the type all that they need. */
static bool overwrites(const plan *change, const tw_type_record *type) {
    for (const tw_given *added = change->add; added < change->add + change->add_count; added++)
        if (added->type == type)
            return added->value && type->type.kind == TW_KIND_DATA && !(type->type.flags & TW_ENABLEABLE);
    return false;
}

static void transplant(plan *change, tw_chunk_head *const *chunks, uint32_t count, tw_column *columns) {
    tw_world *world = change->world;
    tw_block *block = chunks[0]->block;
    tw_archetype *source = block->archetype, *target = chunks[0]->bin->target->archetype;
    tw_stamp stamp = stamp_of(change);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t rows = tw_head_count(chunks[i]);
        tw_rows_free_buffers(world, tw_head_place(chunks[i], 0), rows, target);
        if (change->destroy) tw_names_drop(world, tw_chunk_entities(block, chunks[i]->slot), rows);
        world->structural_changes += rows;
    }
    source->order_version = stamp.version;
    tw_block_transplant(world, block, target, columns);
    for (uint32_t i = 0; i < count; i++) {
        for (tw_column *column = columns; column < columns + target->type_count; column++) {
            if (tw_archetype_column(source, column->type->id) >= 0) continue;
            tw_column_reset_slot(column, chunks[i]->slot);
            if (overwrites(change, column->type)) continue;
            tw_column_zero_rows(column, tw_head_place(chunks[i], 0), tw_head_count(chunks[i]), stamp);
        }
        tw_chunk_stamp_order(chunks[i], stamp);
        relabel(change, chunks[i]);
    }
}

static void commit(plan *change, const tw_targets *targets) {
    /* Chunks that stay go first: entities may then arrive in them without being changed twice. */
    for (uint32_t i = 0; i < targets->chunk_count; i++)
        if (stays_in_archetype(tw_place_head(targets->chunks[i]))) relabel(change, tw_place_head(targets->chunks[i]));
    for (uint32_t first = 0, count; first < targets->chunk_count; first += count) {
        tw_chunk_head *chunks[TW_MAX_SLOTS];
        count = chunks_in_block(targets, first, chunks);
        if (change->transplants[first]) {
            transplant(change, chunks, count, change->transplants[first]);
            continue;
        }
        const tw_bin *target = target_of(change, chunks[0]->bin);
        if (target && target->archetype == chunks[0]->block->archetype) continue;
        for (uint32_t i = 0; i < count; i++) move_rows(change, tw_head_place(chunks[i], 0), tw_head_count(chunks[i]));
    }
    for (uint32_t i = 0; i < targets->entity_count; i++) {
        const tw_entity_record *record = tw_record_find(&change->world->storage, targets->entities[i]);
        if (record) move_rows(change, tw_record_place(&change->world->storage, record), 1);
    }
}

static bool copy_to_scratch(tw_world *world, const void **bytes, size_t size) {
    if (!*bytes || !size) return true;
    void *copy = tw_arena_allocate(&world->scratch, size);
    if (copy) *bytes = memcpy(copy, *bytes, size);
    return copy;
}

/* The caller's ids and values may lie in the very rows that are about to move or be written. One value for one row is
 * read first, but a note reads it again. */
static bool detach_arguments(plan *change, tw_targets *targets) {
    bool is_single = !targets->chunk_count && targets->entity_count <= 1 && change->add_count <= 1;
    if (is_single && !change->world->takes_notes) return true;
    for (tw_given *added = change->add; added < change->add + change->add_count; added++) {
        size_t count = added->type->type.kind == TW_KIND_BUFFER ? added->count : 1;
        if (!copy_to_scratch(change->world, &added->value, count * added->type->type.size)) return false;
    }
    const void *entities = targets->entities;
    if (!copy_to_scratch(change->world, &entities, targets->entity_count * sizeof(tw_entity))) return false;
    targets->entities = entities;
    return true;
}

static void take_note(const plan *change, const tw_targets *targets) {
    if (targets->chunk_count || change->keeps_chunk_values) tw_notes_end(change->world);
    tw_notes_add(change->world,
                 &(tw_note){change->destroy ? TW_NOTE_DESTROY : TW_NOTE_CHANGE, .entities = targets->entities,
                            .entity_count = targets->entity_count, .add = change->add, .add_count = change->add_count,
                            .remove = change->remove, .remove_count = change->remove_count});
}

static tw_error carry_out(plan *change, tw_targets *targets) {
    tw_world *world = change->world;
    tw_arena_mark mark = world->scratch.top;
    change->serial = ++world->storage.change_serial;
    change->stamp = (tw_stamp){0};
    change->keeps_chunk_values = targets->keep_chunk_values && world->rules >= TW_RULES_2;
    change->transplants = tw_arena_allocate_zeroed(&world->scratch, targets->chunk_count * sizeof(tw_column *));
    if (!change->transplants || !detach_arguments(change, targets)) {
        world->scratch.top = mark;
        return tw_fail_memory(world);
    }
    tw_error error = reserve_chunks(change, targets);
    if (!error) error = reserve_entities(change, targets);
    if (!error) commit(change, targets);
    if (world->takes_notes && (change->stamp.version || targets->chunk_count)) take_note(change, targets);
    for (uint32_t i = 0; error && i < targets->chunk_count; i++)
        if (change->transplants[i])
            tw_block_discard_columns(world, change->transplants[i],
                                     tw_place_head(targets->chunks[i])->bin->target->archetype);
    tw_given_free(world, change->add, change->add_count);
    world->scratch.top = mark;
    return tw_world_settle(world, error);
}

static tw_error resolve(plan *change, const tw_change *described) {
    tw_world *world = change->world;
    if (!described || (described->remove_count && !described->remove)) return tw_fail_null(world, "change");
    if (described->remove_count > TW_MAX_COMPONENTS) return tw_fail_too_many_components(world);
    TW_TRY(tw_given_resolve(world, described->add, described->add_count, change->add));
    change->add_count = described->add_count;
    for (change->remove_count = 0; change->remove_count < described->remove_count; change->remove_count++) {
        tw_type_record *type = tw_component_record(world, described->remove[change->remove_count]);
        if (!type) return tw_last_error();
        if (removes(change, type)) return tw_fail_given_twice(world, &type->type);
        change->remove[change->remove_count] = type;
    }
    for (const tw_given *added = change->add; added < change->add + change->add_count; added++)
        if (removes(change, added->type)) return tw_fail_given_twice(world, &added->type->type);
    return tw_given_check_additions(world, change->add, change->add_count);
}

tw_error tw_targets_change(tw_world *world, const tw_targets *targets, const tw_change *described) {
    plan change;
    change.world = world;
    change.destroy = false;
    TW_TRY(resolve(&change, described));
    tw_targets all = *targets;
    all.keep_chunk_values |= described->keep_chunk_values;
    return carry_out(&change, &all);
}

tw_error tw_targets_destroy_alone(tw_world *world, tw_targets targets) {
    plan change;
    change.world = world;
    change.destroy = true;
    change.add_count = change.remove_count = 0;
    return carry_out(&change, &targets);
}

tw_error tw_targets_destroy(tw_world *world, const tw_targets *targets) {
    tw_targets all = *targets;
    if (tw_storage_archetypes_with(&world->storage, TW_TYPE_LINKED).count) {
        TW_TRY(tw_linked_gather(world, targets->entities, targets->entity_count));
        all.entities = world->gathered.items;
        all.entity_count = world->gathered.count;
    }
    return tw_targets_destroy_alone(world, all);
}
