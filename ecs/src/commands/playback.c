/* Playback makes the ordinary public calls. Their guards are what makes it wait for just the jobs in its way: for the
 * users of one type when a command sets a value, and for all when the first structural one comes. */
#include "commands/playback.h"

#include "base/sort.h"
#include "commands/stream.h"
#include "entities/structure.h"
#include "state/system.h"
#include "storage/records.h"
#include "workers/guard.h"
#include "workers/pool.h"

#include <string.h>
#include <tickwire/commands.h>

typedef struct playback {
    tw_world *world;
    void **segments; /* In the order of playing. */
    uint32_t segment_count;
    tw_entity *created[TW_MAX_WORKERS]; /* By stream and placeholder; null until it is played. */
} playback;

bool tw_commands_are_waiting(tw_world *world) {
    tw_job_state *jobs = &world->jobs;
    for (; jobs->first_recorder < jobs->nodes.count; jobs->first_recorder++)
        if (jobs->nodes.items[jobs->first_recorder]->records_commands)
            tw_pool_wait(world, jobs->nodes.items[jobs->first_recorder]);
    return world->commands.used_size != 0;
}

static bool plays_earlier(const void *a, const void *b) {
    const tw_command_segment *left = a, *right = b;
    if (left->key.order != right->key.order) return left->key.order < right->key.order;
    if (left->key.sort_key != right->key.sort_key) return left->key.sort_key < right->key.sort_key;
    if (left->key.part != right->key.part) return left->key.part < right->key.part;
    return left->sequence < right->sequence;
}

void **tw_commands_sort_segments(tw_world *world, uint32_t *count) {
    *count = 0;
    for (uint32_t i = 0; i < world->pool.worker_count; i++) *count += world->pool.workers[i].commands.segment_count;
    void **sorted = tw_arena_allocate(&world->scratch, *count * sizeof *sorted), **segments = sorted;
    if (!sorted) return NULL;
    for (uint32_t i = 0; i < world->pool.worker_count; i++) {
        const tw_command_stream *stream = &world->pool.workers[i].commands;
        for (tw_command_segment *segment = stream->segment; segment; segment = segment->previous)
            segments[segment->sequence] = segment;
        segments += stream->segment_count;
    }
    tw_sort(sorted, *count, plays_earlier);
    return sorted;
}

/* Takes its memory from the world's scratch. */
static tw_error put_in_order(playback *all) {
    tw_world *world = all->world;
    size_t placeholders = 0;
    for (uint32_t i = 0; i < world->pool.worker_count; i++)
        placeholders += world->pool.workers[i].commands.placeholder_count;
    all->segments = tw_commands_sort_segments(world, &all->segment_count);
    tw_entity *created = tw_arena_allocate_zeroed(&world->scratch, placeholders * sizeof *created);
    if (!all->segments || !created) return tw_fail_memory(world);
    for (uint32_t i = 0; i < world->pool.worker_count; i++) {
        all->created[i] = created;
        created += world->pool.workers[i].commands.placeholder_count;
    }
    return TW_OK;
}

/* Where a placeholder's real id is kept; null if it is not of this playback. */
static tw_entity *find_created(const playback *all, tw_entity placeholder) {
    const tw_world *world = all->world;
    uint32_t stream = placeholder.id >> 32 & 0xff, index = (uint32_t)placeholder.id;
    bool valid = placeholder.id == tw_placeholder_id(world->commands.playbacks, stream, index) &&
                 stream < world->pool.worker_count && index < world->pool.workers[stream].commands.placeholder_count;
    return valid ? &all->created[stream][index] : NULL;
}

/* Replaces a placeholder, which need not be aligned, by the real id. */
static tw_error make_real(const playback *all, void *field) {
    tw_entity entity;
    memcpy(&entity, field, sizeof entity);
    if (TW_LIKELY(!(entity.id & TW_PLACEHOLDER_BIT))) return TW_OK;
    const tw_entity *created = find_created(all, entity);
    if (!created || !created->id)
        return tw_fail(all->world, TW_ERROR_DEAD_ENTITY, "it uses a placeholder %s",
                       created ? "whose entity was not created before it" : "from an earlier playback");
    memcpy(field, created, sizeof entity);
    return TW_OK;
}

static tw_error make_values_real(const playback *all, const tw_type *type, unsigned char *values, uint32_t count) {
    const tw_type_record *record = tw_component_record(all->world, type);
    if (!record) return tw_last_error();
    for (; record->entity_offsets.count && count--; values += record->type.size)
        for (uint32_t i = 0; i < record->entity_offsets.count; i++)
            TW_TRY(make_real(all, values + record->entity_offsets.items[i]));
    return TW_OK;
}

static tw_error apply_creation(const playback *all, const tw_command_run *run, tw_entity *item) {
    tw_entity *created = find_created(all, *item), *original = item + 1;
    TW_TRY(make_real(all, original));
    tw_component components[TW_MAX_COMPONENTS], *listed = run->argument ? components : NULL;
    unsigned char *bytes = (unsigned char *)(original + 1);
    for (uint32_t i = 0; i < run->argument; i++) {
        const tw_recorded_component *recorded = (const tw_recorded_component *)bytes;
        bytes += sizeof *recorded;
        TW_TRY(make_values_real(all, recorded->type, bytes, recorded->count));
        components[i] = (tw_component){recorded->type, recorded->given ? bytes : NULL, recorded->count};
        bytes += recorded->size;
    }
    *created = run->kind == TW_COMMAND_CREATE
                   ? tw_entity_create(all->world, listed, run->argument)
                   : tw_entity_instantiate_with(all->world, *original, listed, run->argument);
    if (!created->id) return tw_last_error();
    *item = *created;
    return TW_OK;
}

static tw_error apply_to_query(const playback *all, const tw_command_run *run, tw_entity *item) {
    tw_command_kind kind = run->kind & ~(uint32_t)TW_ON_QUERY;
    unsigned char *bytes = (unsigned char *)(item + 1), *value = kind == TW_COMMAND_ADD && run->argument ? bytes : NULL;
    if (value) TW_TRY(make_values_real(all, run->type, value, 1));
    const tw_recorded_query *recorded =
        (const tw_recorded_query *)(bytes + (value ? TW_ROUND_UP(run->type->size, 8) : 0));
    tw_query *query = tw_query_create(all->world, &recorded->desc);
    if (!query) return tw_last_error();
    tw_query_set_since(query, recorded->since);
    tw_change add = {.add = &(tw_component){run->type, value}, .add_count = 1};
    tw_change remove = {.remove = &run->type, .remove_count = 1};
    tw_error error;
    if (kind == TW_COMMAND_DESTROY) error = tw_query_destroy_all(query);
    else if (kind == TW_COMMAND_ENABLE) error = tw_query_enable_all(query, run->type, run->argument);
    else error = tw_query_change_all(query, kind == TW_COMMAND_ADD ? &add : &remove);
    tw_query_destroy(query);
    return error;
}

static tw_error apply_destruction(tw_world *world, tw_entity entity, const void *value) {
    tw_destroy_function *destroy = tw_entity_destroy;
    if (value) memcpy(&destroy, value, sizeof destroy);
    return destroy(world, entity);
}

static tw_error apply(const playback *all, const tw_command_run *run, tw_entity *item) {
    tw_world *world = all->world;
    if (run->kind == TW_COMMAND_CREATE || run->kind == TW_COMMAND_INSTANTIATE) return apply_creation(all, run, item);
    if (run->kind & TW_ON_QUERY) return apply_to_query(all, run, item);
    TW_TRY(make_real(all, item));
    void *value = run->argument ? item + 1 : NULL;
    if (run->type && run->kind != TW_COMMAND_ENABLE) TW_TRY(make_values_real(all, run->type, value, run->argument));
    switch (run->kind) {
    case TW_COMMAND_DESTROY: return apply_destruction(world, *item, value);
    case TW_COMMAND_ADD: return tw_entity_add(world, *item, run->type, value);
    case TW_COMMAND_REMOVE: return tw_entity_remove(world, *item, run->type);
    case TW_COMMAND_SET: return tw_entity_set(world, *item, run->type, value);
    case TW_COMMAND_ENABLE: return tw_entity_enable(world, *item, run->type, run->argument);
    case TW_COMMAND_ACTIVATE: return tw_entity_activate(world, *item, run->argument);
    case TW_COMMAND_SET_NAME: return tw_entity_set_name(world, *item, value);
    case TW_COMMAND_APPEND: return tw_entity_append(world, *item, run->type, value, run->argument);
    default: return tw_entity_replace(world, *item, run->type, value, run->argument);
    }
}

/* If the commands from `index` on are for the last rows of a chunk, in order, applies those at once. Returns how many
 * it applied. A loop over a query records just such runs. */
static uint32_t apply_batch(tw_world *world, const tw_command_run *run, uint32_t index) {
    const tw_entity_record *record = tw_record_find(&world->storage, *tw_command_item(run, index));
    if (!record) return 0;
    tw_place first = tw_record_place(&world->storage, record);
    const tw_entity *entities = tw_chunk_entities(first.block, first.slot) + first.row;
    uint32_t count = first.block->counts[first.slot] - first.row;
    if (count < 2 || count > run->count - index) return 0;
    for (uint32_t i = count; --i;)
        if (tw_command_item(run, index + i)->id != entities[i].id) return 0;

    tw_type_record *type = tw_registry_resolve(&world->types, run->type);
    if (run->type && (!type || !tw_type_is_component(&type->type) || (run->argument && type->entity_offsets.count)))
        return 0;
    if (tw_guard_structure(world, __func__)) return 0;
    const void *values = run->argument ? tw_command_item(run, index) + 1 : NULL;
    bool applied = run->kind == TW_COMMAND_ADD      ? tw_tail_add(world, first, type, values, run->item_size)
                   : run->kind == TW_COMMAND_REMOVE ? tw_tail_remove(world, first, type)
                                                    : tw_tail_destroy(world, first);
    return applied ? count : 0;
}

static tw_command_info describe(const tw_world *world, const tw_command_segment *segment, const tw_command_run *run,
                                tw_entity entity) {
    const tw_type_record *type = tw_registry_resolve(&world->types, run->type);
    return (tw_command_info){.kind = run->kind & ~(uint32_t)TW_ON_QUERY,
                             .recorder = segment->recorder,
                             .entity = entity,
                             .type = type ? &type->type : run->type,
                             .chunk = segment->chunk,
                             .on_query = run->kind & TW_ON_QUERY};
}

/* Applies one command between the observer's two calls. Errors in those are not the command's. */
static tw_error apply_observed(const playback *all, const tw_command_segment *segment, const tw_command_run *run,
                               tw_entity *item) {
    tw_world *world = all->world;
    const tw_observer *observer = &world->observer;
    const tw_entity *created = find_created(all, *item);
    tw_command_info info = describe(world, segment, run, created && created->id ? *created : *item);
    world->commands.applying = false;
    if (observer->before_command) observer->before_command(observer->context, &info);
    world->commands.applying = true;
    tw_error error = apply(all, run, item);
    world->commands.applying = false;
    info = describe(world, segment, run, *item);
    info.error = error;
    if (observer->after_command) observer->after_command(observer->context, &info);
    world->commands.applying = true;
    return error;
}

/* Commands on scattered entities miss the cache for each one's record and row, and then for the last row of its chunk,
 * which fills the hole. Each stage fetches, for a later command, what the next stage reads. */
enum { RECORD_AHEAD = 12, ROW_AHEAD = 8, FILLER_AHEAD = 4, CACHED_ENTITIES = 16384 };

TW_INLINE void prefetch_targets(const tw_storage *storage, const tw_command_run *run, uint32_t index) {
    tw_record_prefetch(storage, *tw_command_item(run, index + RECORD_AHEAD));
    const tw_entity_record *record = tw_record_find(storage, *tw_command_item(run, index + ROW_AHEAD));
    if (record) {
        tw_place place = tw_record_place(storage, record);
        const tw_block *block = place.block;
        uint32_t last = block->counts[place.slot] - 1u;
        TW_PREFETCH(tw_place_head(place));
        TW_PREFETCH(tw_chunk_entities(block, place.slot) + place.row);
        TW_PREFETCH(tw_chunk_entities(block, place.slot) + last);
        for (const tw_column *column = block->columns; column < block->columns + block->archetype->type_count;
             column++) {
            TW_PREFETCH(tw_column_at(column, place.slot, place.row));
            TW_PREFETCH(tw_column_at(column, place.slot, last));
            TW_PREFETCH(&column->stamps[place.slot]);
        }
    }
    record = tw_record_find(storage, *tw_command_item(run, index + FILLER_AHEAD));
    if (!record) return;
    tw_place place = tw_record_place(storage, record);
    tw_record_prefetch(storage, tw_chunk_entities(place.block, place.slot)[place.block->counts[place.slot] - 1]);
}

/* Returns the number of commands that were skipped. */
static uint32_t play_run(const playback *all, const tw_command_segment *segment, const tw_command_run *run) {
    tw_world *world = all->world;
    bool observed = world->observer.before_command || world->observer.after_command;
    bool batching = !observed && world->optimizations & TW_OPTIMIZE_BATCHING && run->count > 1 &&
                    (run->kind == TW_COMMAND_ADD || run->kind == TW_COMMAND_REMOVE ||
                     (run->kind == TW_COMMAND_DESTROY && !run->argument));
    bool prefetching = batching && world->storage.records.count > CACHED_ENTITIES;
    uint32_t skipped = 0;
    for (uint32_t index = 0; index < run->count;) {
        uint32_t batched = batching ? apply_batch(world, run, index) : 0;
        index += batched;
        if (batched) continue;
        if (prefetching && run->count - index > RECORD_AHEAD) prefetch_targets(&world->storage, run, index);
        tw_entity *item = tw_command_item(run, index++);
        skipped += (observed ? apply_observed(all, segment, run, item) : apply(all, run, item)) != TW_OK;
    }
    return skipped;
}

static void credit(tw_system *system, uint32_t commands, uint32_t skipped) {
    if (!system) return;
    system->commands += commands;
    system->failed_commands += skipped;
}

static void play_segment(const playback *all, const tw_command_segment *segment, tw_system *point) {
    tw_world *world = all->world;
    world->commands.recorder = segment->recorder;
    world->writer.author = (tw_author){TW_AUTHOR_COMMAND, segment->recorder ? segment->recorder->id : 0};
    const tw_command_run *run = (const tw_command_run *)(segment + 1);
    for (uint32_t i = 0; i < segment->run_count; i++, run = tw_command_run_after(run)) {
        uint32_t skipped = play_run(all, segment, run);
        credit(segment->recorder, run->count, skipped);
        credit(point, run->count, skipped);
        if (!world->schedule.place) continue;
        world->trace.tick.commands += run->count;
        world->trace.tick.failed_commands += skipped;
    }
}

tw_error tw_commands_play(tw_world *world, tw_system *point) {
    tw_arena_mark mark = world->scratch.top;
    playback all = {.world = world};
    tw_error error = put_in_order(&all);
    if (!error) {
        tw_author author = world->writer.author;
        tw_writer_hold(world);
        tw_world_stamp(world);
        world->commands.playing = world->commands.applying = true;
        for (uint32_t i = 0; i < all.segment_count; i++) play_segment(&all, all.segments[i], point);
        world->commands.playing = world->commands.applying = false;
        world->writer.author = author;
        tw_writer_release(world);
        tw_command_streams_reset(world);
    }
    world->scratch.top = mark;
    return error;
}

tw_error tw_world_playback(tw_world *world) {
    TW_TRY(tw_guard_main(world, __func__));
    if (world->commands.playing || world->iterating)
        return tw_fail(world, TW_ERROR_BUSY, "%s cannot be called within %s", __func__,
                       world->iterating ? "an iteration" : "a playback");
    return tw_commands_are_waiting(world) ? tw_commands_play(world, NULL) : TW_OK;
}

tw_error tw_commands_each(tw_world *world, tw_command_function *function, void *context) {
    TW_TRY(tw_guard_idle(world, __func__));
    if (!function) return tw_fail_null(world, "function");
    tw_arena_mark mark = world->scratch.top;
    playback all = {.world = world};
    tw_error error = put_in_order(&all);
    world->iterating++;
    for (uint32_t i = 0; !error && i < all.segment_count; i++) {
        const tw_command_segment *segment = all.segments[i];
        const tw_command_run *run = (const tw_command_run *)(segment + 1);
        for (uint32_t left = segment->run_count; left--; run = tw_command_run_after(run))
            for (uint32_t index = 0; index < run->count; index++) {
                tw_command_info info = describe(world, segment, run, *tw_command_item(run, index));
                function(context, &info);
            }
    }
    world->iterating--;
    world->scratch.top = mark;
    return error;
}
