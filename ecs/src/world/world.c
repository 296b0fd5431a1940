/* Creating and destroying a world, and what belongs to it as a whole. */
#include "base/hash.h"
#include "base/text.h"
#include "commands/stream.h"
#include "query/query.h"
#include "schedule/job.h"
#include "schedule/order.h"
#include "schedule/system.h"
#include "storage/records.h"
#include "transcript/transcript.h"
#include "workers/guard.h"
#include "workers/pool.h"
#include "world/module.h"

#include <string.h>
#include <tickwire/declare.h>
#include <tickwire/random.h>

#define MAX_COUNTER (1ull << 62)

static const char *problem_with(const tw_world_desc *desc) {
    if (!(desc->hz >= 0 && desc->hz <= 1e9)) return "hz is not from 0 to 1e9";
    if (desc->workers > TW_MAX_WORKERS) return "it has at most 64 workers";
    if (!desc->allocator.allocate != !desc->allocator.release) return "an allocator needs both of its functions";
    if (desc->first_tick > MAX_COUNTER || desc->first_version > MAX_COUNTER) return "a counter starts above 2^62";
    if ((uint32_t)desc->rules > TW_RULES_LATEST) return "its rules are unknown to this release";
    for (uint32_t i = 0; i < desc->parameter_count; i++)
        if (!desc->parameters || !desc->parameters[i].key || !desc->parameters[i].value) return "a parameter is null";
    return NULL;
}

static tw_world *refuse(const tw_world_desc *desc, tw_error error, const char *reason) {
    char message[TW_MAX_MESSAGE] = "";
    tw_text_append(message, sizeof message, "cannot create the world: %s", reason);
    tw_log_entry entry = {.level = TW_LOG_ERROR, .error = error, .message = message};
    (desc->log ? desc->log : tw_log_to_standard_error)(desc->log_context, &entry);
    return NULL;
}

static tw_error start(tw_world *world, const tw_world_desc *desc) {
    TW_TRY(tw_pool_start(world, TW_MAX(desc->workers, 1)));
    world->commands.main = (tw_commands){.world = world, .stream = &world->pool.workers[0].commands};
    for (uint32_t i = 0; i < desc->parameter_count; i++)
        if (!tw_parameter_put(world, desc->parameters[i].key, desc->parameters[i].value)) return tw_last_error();
    const tw_type *built_in[TW_BUILT_IN_TYPES] = {&tw_prefab_type, &tw_disabled_type, &tw_linked_type};
    for (int i = 0; i < TW_BUILT_IN_TYPES; i++)
        if (!tw_type_register(world, built_in[i])) return tw_last_error();
    return tw_systems_add_roots(world);
}

tw_world *tw_world_create(const tw_world_desc *desc) {
    static const tw_world_desc defaults;
    if (!desc) desc = &defaults;
    if (problem_with(desc)) return refuse(desc, TW_ERROR_INVALID, problem_with(desc));
    tw_heap heap;
    tw_heap_init(&heap, desc->allocator, desc->memory_limit);
    tw_world *world = tw_heap_allocate_aligned(&heap, sizeof *world);
    if (!world) return refuse(desc, TW_LOAD(&heap.at_limit) ? TW_ERROR_LIMIT : TW_ERROR_NO_MEMORY, "out of memory");

    memset(world, 0, sizeof *world);
    memcpy(&world->heap, &heap, sizeof heap);
    world->scratch.heap = world->jobs.arena.heap = world->recycler.heap = &world->heap;
    world->hz = desc->hz ? desc->hz : 60;
    world->seed = desc->seed;
    world->rules = desc->rules ? desc->rules : TW_RULES_LATEST;
    world->tick = desc->first_tick;
    world->version = desc->first_version;
    world->optimizations = ~(desc->disabled_optimizations | (tw_cpu_has_avx2() ? 0 : TW_OPTIMIZE_SIMD));
    world->queries.revision = world->queries.reset = world->jobs.epoch = world->jobs.first_id = 1;
    world->lineage = tw_hash_mix((uintptr_t)world, tw_nanoseconds());
    world->log.write = desc->log ? desc->log : tw_log_to_standard_error;
    world->log.context = desc->log_context;
    tw_registry_init(&world->types);
    tw_stopwatch_init(&world->stopwatch);
    tw_mutex_init(&world->log.mutex);
    tw_mutex_init(&world->commands.mutex);
    tw_mutex_init(&world->pool.mutex);
    tw_condition_init(&world->pool.changed);
    if (!start(world, desc)) return world;
    tw_world_destroy(world);
    return NULL;
}

void tw_world_destroy(tw_world *world) {
    if (!world) return;
    if (world->editing) tw_edit_end(world);
    if (tw_guard_idle(world, __func__)) return;
    tw_module_set_live(world, false);
    tw_heap *heap = &world->heap;
    tw_jobs_end_tick(world);
    world->schedule.place = 0;
    tw_pool_stop(world);
    tw_systems_free(world);
    tw_transcripts_free(world);
    while (world->queries.first) tw_query_free(world->queries.first);
    tw_command_streams_reset(world);
    tw_command_pages_trim(world);
    tw_storage_free(world);
    tw_registry_free(heap, &world->types);
    tw_module_free(world);
    tw_recycler_empty(&world->recycler);
    tw_arena_free(&world->scratch);
    tw_arena_free(&world->jobs.arena);
    void *arrays[] = {world->gathered.items,    world->jobs.nodes.items,  world->trace.jobs.items,
                      world->trace.edges.items, world->trace.spans.items, world->pool.workers};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) tw_heap_free(heap, arrays[i]);
    tw_condition_destroy(&world->pool.changed);
    tw_mutex_destroy(&world->pool.mutex);
    tw_mutex_destroy(&world->commands.mutex);
    tw_mutex_destroy(&world->log.mutex);
    tw_heap_free(&(tw_heap){.allocator = heap->allocator}, world);
}

tw_world_info tw_world_inspect(const tw_world *world) {
    TW_NEED_WORLD(world, (tw_world_info){0});
    const tw_task *task = world->rules >= TW_RULES_2 ? tw_task_of(world) : NULL;
    return (tw_world_info){.tick = world->tick,
                           .version = task ? task->stamp.version : world->version,
                           .place = task ? 1 : world->schedule.place,
                           .hz = world->hz,
                           .seed = world->seed,
                           .workers = world->pool.worker_count,
                           .entities = tw_records_in_use(&world->storage),
                           .chunks = world->storage.chunk_count,
                           .memory = task ? 0 : TW_LOAD(&world->heap.used),
                           .memory_limit = world->heap.limit,
                           .rules = world->rules};
}

tw_error tw_world_upgrade(tw_world *world) {
    TW_TRY(tw_guard_between_ticks(world, __func__));
    if (world->rules == TW_RULES_LATEST) return TW_OK;
    tw_schedule_set_rules(world, TW_RULES_LATEST);
    tw_world_stamp(world);
    return TW_OK;
}

void *tw_world_allocate(tw_world *world, size_t size) {
    TW_NEED_WORLD(world, NULL);
    void *memory = tw_heap_allocate_for(&world->heap, size, tw_alignment_of_size(size));
    if (memory) memset(memory, 0, size);
    else tw_fail_memory(world);
    return memory;
}

void *tw_world_reserve(tw_world *world, void *items, uint32_t *capacity, uint32_t count, size_t item_size) {
    TW_NEED_WORLD(world, NULL);
    uint32_t had = *capacity;
    if (count <= had) return items;
    if (!tw_array_grow(&world->heap, &items, capacity, had, count, item_size)) {
        tw_fail_memory(world);
        return NULL;
    }
    memset((char *)items + had * item_size, 0, (*capacity - had) * item_size);
    return items;
}

void tw_world_free(tw_world *world, void *memory) {
    TW_NEED_WORLD(world, );
    tw_heap_free(&world->heap, memory);
}

tw_error tw_edit_begin(tw_world *world, tw_author author) {
    TW_TRY(tw_guard_idle(world, __func__));
    if (author.kind > TW_AUTHOR_SERVICE)
        return tw_fail(world, TW_ERROR_INVALID, "%u is no kind of author", author.kind);
    tw_writer_begin(world, author);
    world->editing = true;
    return TW_OK;
}

void tw_edit_end(tw_world *world) {
    if (tw_guard_main(world, __func__)) return;
    if (!world->editing || world->iterating) {
        tw_fail(world, TW_ERROR_INVALID, "%s must follow tw_edit_begin, outside any iteration", __func__);
        return;
    }
    tw_writer_end(world);
    world->editing = false;
}

tw_random tw_random_for(const tw_world *world, tw_entity entity) {
    TW_NEED_WORLD(world, (tw_random){0});
    const tw_task *task = tw_task_of(world);
    const tw_system *system = task ? task->system : world->schedule.current;
    uint64_t key = tw_hash_mix(world->seed, world->tick) + (system ? system->name_hash : 0);
    return (tw_random){tw_hash_mix(key, entity.id)};
}
