/* Invents systems, and is the code that they all run. */
#include "schedule.h"

#include "invent.h"

#include <stdio.h>
#include <tickwire/observe.h>

enum { MAX_TASKS = 3, NO_LOOKUP = -1, LOOKUP_RANGE = 500 };

typedef enum task_form { ON_MAIN_THREAD, SERIAL_JOB, PARALLEL_JOB, BATCH_JOB, DIRECT_CHANGE } task_form;

/* One query with what is done to it. */
typedef struct task {
    task_form form;
    selection selection;
    int lookup;
    bool writes_lookup;
    bool indexed;
    bool records;
} task;

typedef struct plan {
    task tasks[MAX_TASKS];
    uint32_t count;
} plan;

static void stir(tw_random *random, uint64_t value) { random->state = tw_random_next(random) ^ value; }

static int random_type(tw_random *random) { return (int)tw_random_below(random, PREFAB); }

static void record_something(tw_commands *commands, tw_random *random, tw_entity entity) {
    _Alignas(item) char value[MAX_VALUE_SIZE] = {0};
    int type = random_type(random);
    bool takes_value = !is_kind(type, TW_KIND_TAG) && !is_kind(type, TW_KIND_BUFFER);
    item content = {(int32_t)tw_random_below(random, SHARED_VALUES), entity};
    tw_cmd_sort_key(commands, tw_random_below(random, 3));
    switch (tw_random_below(random, 6)) {
    case 0: tw_cmd_destroy(commands, entity); return;
    case 1: tw_cmd_remove(commands, entity, palette[type]); return;
    case 2: content.target = tw_cmd_instantiate(commands, entity); break;
    case 3: content.target = tw_cmd_create(commands, &(tw_component){.type = palette[PLAIN]}, 1); break;
    default: break;
    }
    encode_item(type, content, value);
    tw_cmd_add(commands, entity, palette[type], takes_value ? value : NULL);
}

/* Entities of the first generation have small ids, so such a number often names one. */
static void use_lookup(tw_world *world, const task *work, tw_random *random) {
    tw_entity other = {1 + tw_random_below(random, LOOKUP_RANGE)};
    if (!tw_entity_exists(world, other)) other.id += 1ull << 32;
    const int32_t *number = tw_entity_try_get(world, other, palette[work->lookup]);
    if (!number) return;
    stir(random, (uint32_t)*number + tw_entity_is_enabled(world, other, palette[work->lookup]));
    if (work->writes_lookup && one_in(random, 8)) {
        *(int32_t *)tw_entity_modify(world, other, palette[work->lookup]) = (int32_t)tw_random_next(random);
        if (has_flag(work->lookup, TW_ENABLEABLE))
            tw_entity_enable(world, other, palette[work->lookup], one_in(random, 2));
    }
}

static void *cell_of(const tw_chunk *chunk, uint32_t term, int type, int row) {
    const tw_type *described = palette[type];
    size_t stride = is_kind(type, TW_KIND_DATA) ? described->size : 0;
    if (is_kind(type, TW_KIND_BUFFER)) stride = sizeof(tw_buffer) + described->inline_capacity * described->size;
    return (char *)chunk->columns[term] + row * stride;
}

static void read_term(const tw_chunk *chunk, const clause *term, void *cell, int row, tw_random *random) {
    if (has_flag(term->type, TW_ENABLEABLE)) stir(random, tw_chunk_is_enabled(chunk, row, palette[term->type]));
    if (is_kind(term->type, TW_KIND_BUFFER)) stir(random, ((tw_buffer *)cell)->count);
    else if (!is_kind(term->type, TW_KIND_TAG)) stir(random, *(uint32_t *)cell);
}

static void write_term(tw_chunk *chunk, const clause *term, void *cell, int row, tw_random *random) {
    const tw_type *type = palette[term->type];
    if (has_flag(term->type, TW_ENABLEABLE) && one_in(random, 4)) tw_chunk_enable(chunk, row, type, !one_in(random, 4));
    if (is_kind(term->type, TW_KIND_BUFFER)) tw_buffer_resize(chunk->world, type, cell, tw_random_below(random, 4));
    else if (!is_kind(term->type, TW_KIND_TAG)) *(int32_t *)cell = (int32_t)tw_random_next(random);
}

static bool gives_column(const clause *term) { return term->clause != TW_NONE && term->clause != TW_ABSENT; }

static void work_on_chunk(tw_chunk *chunk) {
    const task *work = chunk->context;
    const clause *terms = work->selection.clauses;
    tw_random for_chunk = tw_random_for(chunk->world, chunk->entities[0]);
    stir(&for_chunk, tw_chunk_order_version(chunk) + chunk->id);
    bool there[MAX_CLAUSES];
    for (uint32_t t = 0; t < work->selection.count; t++) {
        there[t] = gives_column(&terms[t]) && tw_chunk_has(chunk, palette[terms[t].type]);
        if (there[t]) stir(&for_chunk, tw_chunk_version(chunk, palette[terms[t].type]));
    }
    chunk->unchanged = one_in(&for_chunk, 4);
    TW_EACH(chunk, row) {
        tw_random random = for_chunk;
        stir(&random, chunk->entities[row].id + (work->indexed ? tw_chunk_index(chunk, row) : 0));
        for (uint32_t t = 0; t < work->selection.count; t++) {
            if (there[t]) read_term(chunk, &terms[t], cell_of(chunk, t, terms[t].type, row), row, &random);
        }
        if (work->lookup != NO_LOOKUP) use_lookup(chunk->world, work, &random);
        for (uint32_t t = 0; t < work->selection.count && !chunk->unchanged; t++) {
            if (!there[t] || !(terms[t].flags & TW_WRITE) || one_in(&random, 2)) continue;
            write_term(chunk, &terms[t], cell_of(chunk, t, terms[t].type, row), row, &random);
        }
        if (work->records && one_in(&random, 200)) record_something(chunk->commands, &random, chunk->entities[row]);
    }
}

static void work_on_batch(tw_batch *batch) {
    const task *work = batch->context;
    for (uint32_t i = batch->begin; i < batch->end; i++) {
        tw_random random = tw_random_for(batch->world, (tw_entity){i});
        if (work->lookup != NO_LOOKUP) use_lookup(batch->world, work, &random);
        if (work->records && one_in(&random, 50)) record_something(batch->commands, &random, (tw_entity){i + 1});
    }
}

static tw_term lookup_of(const task *work) {
    if (work->lookup == NO_LOOKUP) return (tw_term){0};
    return (tw_term){palette[work->lookup], TW_LOOKUP, work->writes_lookup ? TW_WRITE : 0, NULL};
}

static void change_directly(tw_update *update, tw_query *query) {
    tw_entity first;
    if (tw_query_entities(query, &first, 1) % 3 == 1) tw_entity_remove(update->world, first, palette[FLAG]);
}

static void run_plan(tw_update *update) {
    plan *own = update->context;
    for (uint32_t i = 0; i < own->count; i++) {
        task *work = &own->tasks[i];
        tw_query *query = tw_system_inspect(update->system).queries[i];
        tw_job_desc job = {.no_commands = !work->records, .lookups = {lookup_of(work)}, .context = work};
        if (work->form == ON_MAIN_THREAD) {
            tw_query_each(query, work_on_chunk, work);
        } else if (work->form == DIRECT_CHANGE) {
            change_directly(update, query);
        } else if (work->form == BATCH_JOB) {
            job.each_batch = work_on_batch;
            job.count = 300;
            tw_job_schedule(update, &job, NULL);
        } else {
            job.query = tw_query_inspect(query);
            job.each_chunk = work_on_chunk;
            job.parallel = work->form == PARALLEL_JOB;
            job.indexed = work->indexed;
            tw_job_schedule(update, &job, NULL);
        }
    }
}

static task invent_task(inventor *source, task_form form) {
    tw_random *random = &source->random;
    task work = {.form = form, .lookup = NO_LOOKUP};
    do work.selection = invent_selection(source);
    while (work.selection.count < 2);
    work.indexed = one_in(random, 6);
    work.records = one_in(random, 3);
    if (one_in(random, 3)) work.lookup = (int)tw_random_below(random, TAG);
    bool parallel = form == PARALLEL_JOB || form == BATCH_JOB;
    work.writes_lookup = !parallel && one_in(random, 2);
    if (one_in(random, 10)) work.selection.options |= TW_ORDER_CHANGED;
    for (clause *term = work.selection.clauses; term < work.selection.clauses + work.selection.count; term++) {
        if (term->type >= PREFAB) term->clause = TW_ABSENT;
        if (term->clause == TW_ALL && !term->filtered && one_in(random, 2)) term->clause = TW_OPTIONAL;
        if (!gives_column(term)) continue;
        bool writable = !is_kind(term->type, TW_KIND_SHARED) && !(parallel && term->type == work.lookup);
        if (writable && one_in(random, 2)) term->flags |= TW_WRITE;
        if (one_in(random, 6)) term->flags |= TW_CHANGED;
    }
    return work;
}

static tw_system *add_worker(tw_world *world, inventor *source, tw_system_desc desc) {
    tw_random *random = &source->random;
    bool short_form = !one_in(random, 3);
    plan own = {.count = short_form ? 1 : 1 + tw_random_below(random, MAX_TASKS)};
    tw_term terms[MAX_TASKS][MAX_CLAUSES];
    tw_query_desc queries[MAX_TASKS];
    for (uint32_t i = 0; i < own.count; i++) {
        task_form form = one_in(random, 5) ? ON_MAIN_THREAD : PARALLEL_JOB;
        task *work = &own.tasks[i];
        *work = invent_task(source, short_form ? form : (task_form)tw_random_below(random, DIRECT_CHANGE + 1));
        for (uint32_t t = 0; t < work->selection.count; t++) terms[i][t] = term_of(&work->selection.clauses[t]);
        queries[i] = (tw_query_desc){NULL, terms[i], work->selection.count, work->selection.options};
        if (!short_form) desc.queries[i] = &queries[i];
    }
    if (short_form) {
        const task *work = &own.tasks[0];
        desc.query = &queries[0];
        desc.each_chunk = work_on_chunk;
        desc.parallel = work->form == PARALLEL_JOB;
        desc.indexed = work->indexed;
        desc.no_commands = !work->records;
        desc.lookups[0] = lookup_of(work);
    } else {
        desc.update = run_plan;
    }
    desc.require_matching = one_in(random, 8);
    desc.context = &own;
    desc.context_size = sizeof own;
    return tw_system_add(world, &desc);
}

/* Systems and entities favour the same few types, so that they meet. */
static inventor inventor_for(uint64_t seed) {
    inventor source = {.random = {seed}, .types = 1u << PLAIN};
    for (int i = 0; i < 8; i++) source.types |= 1u << random_type(&source.random);
    return source;
}

tw_error add_random_systems(tw_world *world, uint64_t seed) {
    static const char *const groups[] = {TW_INITIALIZATION, "Slow", "Inner", TW_PRESENTATION};
    inventor source = inventor_for(seed);
    tw_random *random = &source.random;
    bool added = tw_system_add(world, &(tw_system_desc){"Inner", TW_SYSTEM_GROUP}) &&
                 tw_system_add(world, &(tw_system_desc){"Slow", TW_SYSTEM_GROUP, .every = 2});
    for (uint32_t count = 6 + tw_random_below(random, 14); added && count > 0; count--) {
        char name[32];
        snprintf(name, sizeof name, "System%u", count);
        tw_system_desc desc = {.name = name};
        if (one_in(random, 3)) desc.group = groups[tw_random_below(random, 4)];
        if (one_in(random, 10)) desc.every = 3;
        if (one_in(random, 12)) desc.kind = TW_SYSTEM_PLAYBACK;
        added = desc.kind ? tw_system_add(world, &desc) : add_worker(world, &source, desc);
    }
    return added ? TW_OK : tw_world_last_error(world).error;
}

tw_error add_random_entities(tw_world *world, uint64_t seed, uint32_t count) {
    inventor source = inventor_for(seed);
    tw_error error = TW_OK;
    for (int32_t batch = 0; batch < 6 && !error; batch++) {
        tw_component components[TYPE_COUNT];
        uint32_t component_count = 0;
        int32_t shared = batch % SHARED_VALUES;
        for (int type = 0; type < PREFAB; type++) {
            if (!(source.types >> type & 1) || one_in(&source.random, 3)) continue;
            components[component_count++] =
                (tw_component){palette[type], is_kind(type, TW_KIND_SHARED) ? &shared : NULL};
        }
        error = tw_entities_create(world, components, component_count, count / 6, NULL);
    }
    return error;
}
