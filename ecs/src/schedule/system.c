/* Making a system from its description, and its life cycle. */
#include "schedule/system.h"

#include "base/hash.h"
#include "base/text.h"
#include "entities/census.h"
#include "query/query.h"
#include "schedule/job.h"
#include "workers/guard.h"

#include <string.h>

static bool has_name(const void *system, const void *name) {
    return strcmp(((const tw_system *)system)->name, name) == 0;
}

tw_system *tw_system_find(const tw_world *world, const char *name) {
    TW_NEED_WORLD(world, NULL);
    return name ? tw_table_find(&world->schedule.by_name, tw_hash_text(name), has_name, name) : NULL;
}

/* A list ends at its first null, so whatever stood after that would be dropped in silence. */
static bool has_gap(const tw_system_desc *desc) {
    for (int i = 1; i < TW_MAX_LIST; i++)
        if ((desc->queries[i] && !desc->queries[i - 1]) || (desc->lookups[i].type && !desc->lookups[i - 1].type) ||
            (desc->require[i] && !desc->require[i - 1]) || (desc->require_any[i] && !desc->require_any[i - 1]) ||
            (desc->require_types[i] && !desc->require_types[i - 1]))
            return true;
    return false;
}

static const char *shape_problem(const tw_system_desc *desc) {
    if ((uint32_t)desc->kind > TW_SYSTEM_PLAYBACK || (uint32_t)desc->order > TW_ORDER_LAST)
        return "has an unknown kind or order";
    if (has_gap(desc)) return "has a null before the end of a list of queries, lookups or conditions";
    if (desc->on_rebuild && !desc->recorded) return "has `on_rebuild`, which is for a system that is `recorded`";
    if (desc->kind != TW_SYSTEM_ORDINARY) {
        if (desc->recorded) return "is a group or a playback point, so `recorded` belongs in its systems";
        if (desc->update || desc->each_chunk || desc->query) return "is a group or a playback point, which has no code";
        if (desc->on_worker) return "is a group or a playback point, so `on_worker` belongs in its systems";
        return desc->parallel ? "is a group or a playback point, so `parallel` belongs in its systems" : NULL;
    }
    if (!desc->update == !desc->each_chunk) return "needs either `update` or `each_chunk`";
    if (desc->each_chunk && !desc->query) return "has `each_chunk` but no `query`";
    if (desc->update && (desc->parallel || desc->indexed || desc->no_commands))
        return "has `update`, so `parallel`, `indexed` and `no_commands` belong in its jobs";
    if (desc->on_worker && (desc->update || desc->parallel))
        return "is `on_worker`, so it needs `each_chunk` and cannot be `parallel`";
    return NULL;
}

static tw_error check(tw_world *world, const tw_system_desc *desc) {
    if (!desc) return tw_fail_null(world, "system's description");
    if (!tw_text_is_name(desc->name))
        return tw_fail(world, TW_ERROR_INVALID, "a system's name has 1 to %d bytes of UTF-8", TW_MAX_NAME);
    if (tw_system_find(world, desc->name))
        return tw_fail(world, TW_ERROR_CONFLICT, "there is already a system named %s", desc->name);
    if (world->schedule.systems.count == TW_MAX_SYSTEMS)
        return tw_fail(world, TW_ERROR_LIMIT, "a world holds at most %d systems", TW_MAX_SYSTEMS);
    const char *problem = shape_problem(desc);
    return problem ? tw_fail(world, TW_ERROR_INVALID, "system %s %s", desc->name, problem) : TW_OK;
}

/* One allocation holds the system, its context, its name and that of its group. */
static tw_system *allocate(tw_world *world, tw_system_desc desc) {
    if (desc.context_size > SIZE_MAX / 2) return NULL;
    size_t context_offset = TW_ROUND_UP(sizeof(tw_system), TW_CACHE_LINE),
           name_offset = context_offset + desc.context_size;
    size_t name_size = strlen(desc.name) + 1, group_size = desc.group ? strlen(desc.group) + 1 : 0;
    char *memory = tw_heap_allocate_aligned(&world->heap, name_offset + name_size + group_size);
    if (!memory) return NULL;
    memset(memory, 0, name_offset);
    desc.name = memcpy(memory + name_offset, desc.name, name_size);
    if (desc.group) desc.group = memcpy(memory + name_offset + name_size, desc.group, group_size);
    if (desc.context && desc.context_size) memcpy(memory + context_offset, desc.context, desc.context_size);
    tw_system *system = (tw_system *)memory;
    *system = (tw_system){.world = world,
                          .name = desc.name,
                          .id = world->schedule.systems.count + 1,
                          .kind = desc.kind,
                          .period = 1,
                          .enabled = !desc.disabled,
                          .is_job = (desc.parallel || desc.on_worker) && !desc.recorded,
                          .dt = (float)(1 / world->hz),
                          .last_cycles = UINT32_MAX,
                          .each_chunk = desc.each_chunk,
                          .update = desc.recorded ? tw_recorded_update : desc.update,
                          .context = desc.context_size ? memory + context_offset : desc.context,
                          .name_hash = tw_hash_text(desc.name),
                          .desc = desc};
    return system;
}

bool tw_system_note_access(tw_system *system, const tw_type *type, bool write, bool lookup) {
    for (uint32_t i = 0; i < system->access.count; i++) {
        tw_system_access *known = &system->access.items[i];
        if (known->type != type) continue;
        known->write |= write;
        known->lookup |= lookup;
        return true;
    }
    return TW_ARRAY_PUSH(&system->world->heap, &system->access, ((tw_system_access){type, write, lookup}));
}

static tw_error add_query(tw_system *system, const tw_query_desc *desc) {
    tw_world *world = system->world;
    tw_query *query = tw_query_compile(world, desc, system);
    if (!query) return tw_last_error();
    system->queries[system->query_count++] = query;
    /* tw_system_query goes by the name, and would give a function the columns of the other one. */
    if (tw_system_query(system, desc)->origin != desc)
        return tw_fail(world, TW_ERROR_CONFLICT, "system %s has two queries named %s", system->name, desc->name);
    for (uint32_t i = 0; i < system->lookups.count; i++)
        TW_TRY(tw_lookups_add(world, &query->lookups, system->lookups.items[i].type, system->lookups.items[i].flags));
    for (const tw_query_term *term = query->terms.items; term < query->terms.items + desc->term_count; term++)
        if (tw_term_has_access(term) &&
            !tw_system_note_access(system, &term->type->type, term->flags & TW_WRITE, term->clause == TW_LOOKUP))
            return tw_fail_memory(world);
    return TW_OK;
}

static tw_error compile_access(tw_system *system) {
    tw_world *world = system->world;
    const tw_system_desc *desc = &system->desc;
    for (const tw_term *term = desc->lookups; term < desc->lookups + TW_MAX_LIST && term->type; term++) {
        tw_type_record *type = tw_component_record(world, term->type);
        if (!type) return tw_last_error();
        TW_TRY(tw_lookups_add(world, &system->lookups, type, term->flags));
        if (!tw_system_note_access(system, &type->type, term->flags & TW_WRITE, true)) return tw_fail_memory(world);
    }
    if (desc->query) TW_TRY(add_query(system, desc->query));
    for (int i = 0; i < TW_MAX_LIST && desc->queries[i]; i++) TW_TRY(add_query(system, desc->queries[i]));
    if (!desc->parallel) return TW_OK;
    const tw_query *query = system->queries[0];
    system->fusable = !desc->indexed && !desc->recorded;
    for (uint32_t i = 0; i < query->lookups.count; i++)
        system->fusable &= !(query->lookups.items[i].flags & TW_UNCHECKED);
    return tw_job_check_parallel(system, query, query->lookups);
}

static tw_error compile_conditions(tw_system *system) {
    tw_world *world = system->world;
    tw_system_desc *desc = &system->desc;
    for (int i = 0; i < TW_MAX_LIST && desc->require[i]; i++)
        if (!(system->require[i] = tw_query_compile(world, desc->require[i], system))) return tw_last_error();
    for (int i = 0; i < TW_MAX_LIST && desc->require_any[i]; i++)
        if (!(system->require_any[i] = tw_query_compile(world, desc->require_any[i], system))) return tw_last_error();
    for (int i = 0; i < TW_MAX_LIST && desc->require_types[i]; i++) {
        const tw_type_record *type = tw_component_record(world, desc->require_types[i]);
        if (!type) return tw_last_error();
        desc->require_types[i] = &type->type;
    }
    system->conditional = desc->require[0] || desc->require_any[0] || desc->require_types[0] ||
                          desc->require_matching || desc->require_changed;
    system->is_bare =
        system->each_chunk && !system->update && !system->is_job && system->query_count == 1 && !system->conditional;
    bool filters_changes = false;
    for (uint32_t i = 0; i < system->query_count; i++) filters_changes |= system->queries[i]->filters_changes;
    if (desc->require_changed && !filters_changes)
        return tw_fail(world, TW_ERROR_INVALID,
                       "system %s has `require_changed`, but no query with a change or an order filter", system->name);
    return TW_OK;
}

static tw_error add_relation(tw_system *system, tw_relation relation, const char *other) {
    tw_heap *heap = &system->world->heap;
    tw_relation_to added = {relation, tw_heap_copy_text(heap, other)};
    if (added.name && TW_ARRAY_PUSH(heap, &system->relations, added)) return TW_OK;
    tw_heap_free(heap, added.name);
    return tw_fail_memory(system->world);
}

static tw_error copy_relations(tw_system *system) {
    for (int i = 0; i < TW_MAX_LIST; i++) {
        if (system->desc.before[i]) TW_TRY(add_relation(system, TW_RUNS_BEFORE, system->desc.before[i]));
        if (system->desc.after[i]) TW_TRY(add_relation(system, TW_RUNS_AFTER, system->desc.after[i]));
    }
    return TW_OK;
}

tw_error tw_system_constrain(tw_system *system, tw_relation relation, const char *other) {
    if (!system) return tw_fail_null(NULL, "system");
    TW_TRY(tw_guard_between_ticks(system->world, __func__));
    if ((uint32_t)relation > TW_PREFERS_AFTER || !tw_text_is_name(other))
        return tw_fail(system->world, TW_ERROR_INVALID, "a constraint of %s needs a tw_relation and a system's name",
                       system->name);
    TW_TRY(add_relation(system, relation, other));
    system->world->schedule.order.count = 0;
    return TW_OK;
}

static void free_system(tw_system *system) {
    for (uint32_t i = 0; i < system->query_count; i++) tw_query_free(system->queries[i]);
    for (int i = 0; i < TW_MAX_LIST; i++) {
        if (system->require[i]) tw_query_free(system->require[i]);
        if (system->require_any[i]) tw_query_free(system->require_any[i]);
    }
    tw_heap *heap = &system->world->heap;
    for (uint32_t i = 0; i < system->relations.count; i++) tw_heap_free(heap, system->relations.items[i].name);
    tw_heap_free(heap, system->relations.items);
    tw_heap_free(heap, system->lookups.items);
    tw_heap_free(heap, system->access.items);
    tw_heap_free(heap, system->written_columns.items);
    tw_heap_free(heap, system);
}

void tw_system_call(tw_system *system, tw_update_function *function) {
    tw_world *world = system->world;
    function(&(tw_update){.world = world,
                          .system = system,
                          .commands = &world->commands.main,
                          .context = system->context,
                          .dt = system->dt,
                          .tick = world->tick + 1,
                          .time = (double)(world->tick + 1) / world->hz,
                          .last_version = system->last_version,
                          .version = tw_writer_version(world)});
}

void tw_system_run_hook(tw_system *system, tw_update_function *hook) {
    if (!hook) return;
    tw_system_enter(system);
    tw_system_call(system, hook);
    tw_system_leave(system->world);
}

/* If the hook fails, on_destroy follows it, and the entities that the two leave behind are destroyed. */
static bool run_on_create(tw_system *system) {
    tw_world *world = system->world;
    tw_census before;
    if (tw_census_take(world, &before)) return false;
    uint64_t errors = world->log.error_count;
    tw_system_run_hook(system, system->desc.on_create);
    bool created = world->log.error_count == errors;
    if (!created) {
        tw_system_run_hook(system, system->desc.on_destroy);
        tw_census_destroy_newcomers(world, &before);
    }
    tw_heap_free(&world->heap, before.records);
    return created;
}

/* Takes back the system that was added last, whose on_create failed. */
static void withdraw(tw_system *system) {
    tw_world *world = system->world;
    for (tw_command_segment *segment = world->pool.workers[0].commands.segment; segment; segment = segment->previous)
        if (segment->recorder == system)
            *segment = (tw_command_segment){segment->key, segment->sequence, 0, 0, NULL, segment->previous};
    tw_table_remove(&world->schedule.by_name, system->name_hash, system);
    world->schedule.systems.count--;
    world->schedule.order.count = 0;
    free_system(system);
}

tw_system *tw_system_add(tw_world *world, const tw_system_desc *desc) {
    if (tw_guard_between_ticks(world, __func__) || check(world, desc)) return NULL;
    tw_schedule *schedule = &world->schedule;
    bool room = TW_ARRAY_RESERVE(&world->heap, &schedule->systems, schedule->systems.count + 1) &&
                tw_table_reserve(&world->heap, &schedule->by_name);
    tw_system *system = room ? allocate(world, *desc) : NULL;
    if (!system) {
        tw_fail_memory(world);
        return NULL;
    }
    if (compile_access(system) || compile_conditions(system) || copy_relations(system)) {
        free_system(system);
        return NULL;
    }
    schedule->systems.items[schedule->systems.count++] = system;
    tw_table_insert(&schedule->by_name, system->name_hash, system);
    schedule->order.count = 0;
    if (!desc->on_create || run_on_create(system)) return system;
    withdraw(system);
    return NULL;
}

tw_error tw_systems_add_roots(tw_world *world) {
    static const struct {
        const char *name, *playback;
    } roots[] = {{TW_INITIALIZATION, "End" TW_INITIALIZATION},
                 {TW_SIMULATION, "End" TW_SIMULATION},
                 {TW_PRESENTATION, "End" TW_PRESENTATION}};
    for (int i = 0; i < 3; i++) {
        tw_system_desc root = {.name = roots[i].name, .kind = TW_SYSTEM_GROUP};
        tw_system_desc end = {.name = roots[i].playback, .kind = TW_SYSTEM_PLAYBACK, .group = root.name};
        tw_system *group = tw_system_add(world, &root), *point = group ? tw_system_add(world, &end) : NULL;
        if (!point) return tw_last_error();
        group->built_in = point->built_in = true;
    }
    return TW_OK;
}

void tw_systems_free(tw_world *world) {
    tw_schedule *schedule = &world->schedule;
    for (uint32_t i = schedule->systems.count; i--;) {
        tw_system *system = schedule->systems.items[i];
        if (system->started) tw_system_run_hook(system, system->desc.on_stop);
        tw_system_run_hook(system, system->desc.on_destroy);
    }
    if (world->module.entry && world->module.entry->teardown) world->module.entry->teardown(world);
    for (uint32_t i = 0; i < schedule->systems.count; i++) free_system(schedule->systems.items[i]);
    tw_heap_free(&world->heap, schedule->systems.items);
    tw_heap_free(&world->heap, schedule->order.items);
    tw_heap_free(&world->heap, schedule->constraints.items);
    tw_heap_free(&world->heap, schedule->by_name.entries);
}

void *tw_system_context(const tw_system *system) { return system ? system->context : NULL; }

tw_query *tw_system_query(tw_system *system, const tw_query_desc *desc) {
    if (!system || !desc) {
        tw_fail_null(system ? system->world : NULL, system ? "query's description" : "system");
        return NULL;
    }
    for (uint32_t i = 0; i < system->query_count; i++) {
        tw_query *query = system->queries[i];
        bool named = query->desc.name && desc->name;
        if (named ? strcmp(query->desc.name, desc->name) == 0 : query->origin == desc || &query->desc == desc)
            return query;
    }
    tw_fail(system->world, TW_ERROR_UNDECLARED, "system %s has not declared the query %s", system->name,
            desc->name ? desc->name : "that it asks for");
    return NULL;
}

void tw_system_enable(tw_system *system, bool enabled) {
    if (!system) tw_fail_null(NULL, "system");
    else if (system->built_in && system->kind == TW_SYSTEM_PLAYBACK && !enabled)
        tw_fail(system->world, TW_ERROR_INVALID, "%s cannot be disabled: commands play within their tick",
                system->name);
    else if (!tw_guard_main(system->world, __func__)) {
        system->world->transcripts.switches += system->enabled != enabled;
        system->enabled = enabled;
    }
}
