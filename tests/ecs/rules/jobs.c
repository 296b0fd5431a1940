/* The kinds of job, their handles and lookups, and fusion. dependencies.c has who waits for whom. */
#include "support/suite.h"

enum { ITEMS = 1000 };

typedef struct pipeline {
    int squares[ITEMS];
    int doubles[ITEMS];
    atomic_int batches;
    long sum;
} pipeline;

static void square_items(tw_batch *batch) {
    pipeline *work = batch->context;
    CHECK(batch->begin % 30 == 0 && batch->end - batch->begin == (batch->end == ITEMS ? 10 : 30));
    work->batches++;
    for (uint32_t i = batch->begin; i < batch->end; i++) work->squares[i] += (int)(i * i);
}

static void double_items(tw_batch *batch) {
    pipeline *work = batch->context;
    for (uint32_t i = batch->begin; i < batch->end; i++) work->doubles[i] += (int)(2 * i);
}

static void sum_items(tw_batch *batch) {
    pipeline *work = batch->context;
    for (int i = 0; i < ITEMS; i++) work->sum += work->squares[i] + work->doubles[i] + 1;
}

static void run_pipeline(tw_update *update) {
    tw_job parts[3], sum;
    OK(tw_job_schedule(update, &(tw_job_desc){.each_batch = square_items, .count = ITEMS, .batch_size = 30},
                       &parts[0]));
    OK(tw_job_schedule(update, &(tw_job_desc){.each_batch = double_items, .count = ITEMS}, &parts[1]));
    OK(tw_job_schedule(update, &(tw_job_desc){.each_batch = square_items, .count = 0}, &parts[2]));
    OK(tw_job_schedule(update, &(tw_job_desc){.run = sum_items, .after = {tw_job_combine(update, parts, 3)}}, &sum));
    OK(tw_job_complete(update->world, sum));
    EQUAL(((pipeline *)update->context)->sum, 1000L * 1001 * 2001 / 6);
}

WORLD_TEST(jobs, handles_order_batches_and_single_functions_over_outside_data) {
    pipeline work = {0};
    SYSTEM(world, "Pipeline", .update = run_pipeline, .context = &work);
    run_ticks(world, 1);
    EQUAL(work.batches, 34);
}

typedef struct chain {
    tw_job previous;
    int links;
} chain;

typedef struct chain_link {
    chain *whole;
    int index;
} chain_link;

static void add_link(tw_batch *batch) {
    const chain_link *own = batch->context;
    EQUAL(own->whole->links++, own->index);
}

static void extend_chain(tw_update *update) {
    chain *whole = update->context;
    OK(tw_job_complete(update->world, (tw_job){0}));
    for (int i = 0; i < 500; i++) {
        chain_link own = {whole, (int)(update->tick - 1) * 500 + i};
        tw_job_desc desc = {.run = add_link, .after = {whole->previous}, .context = &own, .context_size = sizeof own};
        OK(tw_job_schedule(update, &desc, &whole->previous));
    }
}

WORLD_TEST(jobs, all_end_with_their_tick_whose_handles_are_then_complete) {
    chain whole = {0};
    SYSTEM(world, "Chain", .update = extend_chain, .context = &whole);
    for (int tick = 1; tick <= 3; tick++) {
        run_ticks(world, 1);
        EQUAL(whole.links, 500 * tick);
        OK(tw_job_complete(world, whole.previous));
    }
}

static void fill_memory(tw_batch *batch) {
    memset((char *)batch->context + batch->begin, 7, batch->end - batch->begin);
}

static void use_temporary_memory(tw_update *update) {
    char *scratch = tw_scratch_allocate(update, 100000), *own = tw_world_allocate(update->world, 100000);
    EQUAL((uintptr_t)tw_scratch_allocate(update, 1) % _Alignof(max_align_t), 0);
    tw_job job;
    OK(tw_job_schedule(update, &(tw_job_desc){.each_batch = fill_memory, .count = 100000, .context = own}, &job));
    tw_job_free_after(update, job, own);
    OK(tw_job_schedule(update, &(tw_job_desc){.each_batch = fill_memory, .count = 100000, .context = scratch}, NULL));
    OK(tw_jobs_complete(update->world));
    CHECK(scratch[0] == 7 && scratch[99999] == 7);
}

WORLD_TEST(jobs, temporary_memory_is_freed_after_its_job) {
    SYSTEM(world, "Temporary", .update = use_temporary_memory);
    run_ticks(world, 3);
    size_t memory = tw_world_inspect(world).memory;
    run_ticks(world, 5);
    CHECK(tw_world_inspect(world).memory < memory + 100000);
}

TW_QUERY(Numbered, (write, A, numbers), (read, Shield));

static void number_rows(tw_chunk *chunk) {
    TW_EACH(chunk, row) Numbered_view(chunk).numbers[row].value = (int32_t)tw_chunk_index(chunk, row);
}

static void number_rows_in_order(tw_chunk *chunk) {
    int *next = chunk->context;
    TW_EACH(chunk, row) EQUAL(Numbered_view(chunk).numbers[row].value, (*next)++);
}

static void lower_every_third_shield(tw_chunk *chunk) {
    TW_EACH(chunk, row) OK(tw_chunk_enable(chunk, row, &Shield_type, (uint32_t)chunk->entities[row].id % 3 != 0));
}

static void schedule_in_order(tw_update *update) {
    OK(tw_job_schedule(update, &(tw_job_desc){.query = &Numbered_query, .each_chunk = number_rows_in_order}, NULL));
}

WORLD_TEST(jobs, the_index_in_the_query_is_dense_over_the_rows_that_match_when_the_job_runs) {
    SPAWN_MANY(world, 3000, NULL, TW_ZERO(A), TW_ZERO(Shield));
    SPAWN_MANY(world, 3000, NULL, TW_ZERO(A), TW_ZERO(Shield), TW_ZERO(Marked));
    int next = 0;
    SYSTEM(world, "Lower", .query = DESC(WRITE(Shield)), .each_chunk = lower_every_third_shield, .parallel = true);
    SYSTEM(world, "Number", .query = &Numbered_query, .each_chunk = number_rows, .parallel = true, .indexed = true);
    SYSTEM(world, "Check", .update = schedule_in_order, .queries = {&Numbered_query}, .context = &next);
    run_ticks(world, 1);
    EQUAL(next, 4000);
}

TW_QUERY(Celled, (write, A, a), (read, Cell, cell));

static void add_cell_to_a(tw_chunk *chunk) {
    TW_EACH(chunk, row) Celled_view(chunk).a[row].value += Celled_view(chunk).cell->value;
}

static void schedule_for_two_cells(tw_update *update) {
    for (int cell = 1; cell <= 2; cell++) {
        OK(tw_query_set_shared(tw_system_query(update->system, &Celled_query), &Cell_type, &(Cell){cell}));
        OK(tw_job_schedule(update, &(tw_job_desc){.query = &Celled_query, .each_chunk = add_cell_to_a}, NULL));
    }
    OK(tw_query_set_shared(tw_system_query(update->system, &Celled_query), &Cell_type, &(Cell){3}));
}

WORLD_TEST(jobs, keep_the_shared_filter_that_they_were_scheduled_with) {
    tw_entity entities[3];
    for (int i = 0; i < 3; i++) entities[i] = TW_SPAWN(world, TW_ZERO(A), TW_WITH(Cell, {i + 1}));
    SYSTEM(world, "Cells", .update = schedule_for_two_cells, .queries = {&Celled_query});
    run_ticks(world, 1);
    for (int i = 0; i < 3; i++) EQUAL(TW_GET(world, entities[i], A)->value, (i + 1) % 3);
}

TW_QUERY(Attacks, (read, Health, health), (lookup, Sample), (lookup_write, A));

static void credit_attackers(tw_chunk *chunk) {
    const Health *health = Attacks_view(chunk).health;
    TW_EACH(chunk, row) {
        TW_MODIFY(chunk->world, health[row].attacker, A)->value +=
            TW_GET(chunk->world, health[row].attacker, Sample)->value;
    }
}

static void schedule_credit(tw_update *update) {
    OK(tw_job_schedule(update, &(tw_job_desc){.query = &Attacks_query, .each_chunk = credit_attackers}, NULL));
}

WORLD_TEST(lookups, reach_other_entities_and_stamp_only_what_they_write) {
    tw_entity attacker = TW_SPAWN(world, TW_WITH(Sample, {2}), TW_ZERO(A)), bystander = TW_SPAWN(world, TW_ZERO(A));
    SPAWN_MANY(world, 1000, NULL, TW_WITH(Health, {1, attacker}));
    uint64_t before = version_of(world);
    tw_system *system = SYSTEM(world, "Credit", .update = schedule_credit, .queries = {&Attacks_query});
    run_ticks(world, 1);
    EQUAL(TW_GET(world, attacker, A)->value, 2000);
    EQUAL(CHANGE_OF(world, attacker, A), tw_system_inspect(system).last_version);
    CHECK(CHANGE_OF(world, attacker, Sample) <= before && CHANGE_OF(world, bystander, A) <= before);
}

static void overstep_declarations(tw_batch *batch) {
    tw_world *world = batch->world;
    tw_entity entity = *(tw_entity *)batch->context;
    CHECK(TW_GET(world, entity, Shield) && TW_HAS(world, entity, Sample));
    FAILS(world, TW_ERROR_UNDECLARED, TW_SET(world, entity, Shield, {1}));
    FAILS(world, TW_ERROR_UNDECLARED, TW_MODIFY(world, entity, Shield));
    FAILS(world, TW_ERROR_UNDECLARED, tw_entity_enable(world, entity, &Shield_type, false));
    FAILS(world, TW_ERROR_UNDECLARED, TW_SINGLETON(world, Sample));
    FAILS(world, TW_ERROR_UNDECLARED, TW_TRY_GET(world, entity, Sample));
    FAILS(world, TW_ERROR_UNDECLARED, TW_GET(world, entity, Sample));
}

static void schedule_overstep(tw_update *update) {
    OK(tw_job_schedule(update, &(tw_job_desc){.run = overstep_declarations, .lookups = {READ(Shield)}}, NULL));
}

WORLD_TEST(lookups, undeclared_access_is_an_error_that_names_the_system_and_the_type) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(Shield));
    uint64_t hash = tw_world_hash(world);
    SYSTEM(world, "Nosy", .update = schedule_overstep, .context = &entity);
    run_ticks(world, 1);
    MENTIONS(LAST_MESSAGE(world), "Sample");
    MENTIONS(LAST_MESSAGE(world), "Nosy");
    EQUAL(tw_world_hash(world), hash);
}

static void write_own_b(tw_chunk *chunk) {
    TW_EACH(chunk, row) OK(TW_SET(chunk->world, chunk->entities[row], B, {1}));
}

WORLD_TEST(lookups, a_parallel_job_must_opt_out_to_write_through_one_or_to_look_up_what_it_writes) {
    SPAWN_MANY(world, 2000, NULL, TW_ZERO(A), TW_ZERO(B));
    tw_system_desc desc = {"Racy", .query = DESC(WRITE(A)), .each_chunk = write_own_b, .parallel = true};
    desc.lookups[0] = (tw_term)READ(A);
    REFUSED(world, TW_ERROR_CONFLICT, tw_system_add(world, &desc));
    desc.lookups[0] = (tw_term)WRITE(B);
    REFUSED(world, TW_ERROR_CONFLICT, tw_system_add(world, &desc));
    MENTIONS(LAST_MESSAGE(world), "Racy");
    desc.lookups[0].flags |= TW_UNCHECKED;
    CHECK(tw_system_add(world, &desc));
    run_ticks(world, 1);
}

static void count_up_first_column(tw_chunk *chunk) {
    EQUAL(tw_chunk_type(chunk, 0)->size, sizeof(int32_t));
    TW_EACH(chunk, row) ((int32_t *)chunk->columns[0])[row] += *(const int *)chunk->context;
}

WORLD_TEST(jobs, one_chunk_function_serves_systems_over_different_types) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B));
    SYSTEM(world, "UpA", .query = DESC(WRITE(A)), .each_chunk = count_up_first_column, .context = &(int){1});
    SYSTEM(world, "UpB", .query = DESC(WRITE(B)), .each_chunk = count_up_first_column, .context = &(int){10});
    run_ticks(world, 2);
    CHECK(TW_GET(world, entity, A)->value == 2 && TW_GET(world, entity, B)->value == 20);
}

typedef struct visitor {
    char letter;
    char *visits;
} visitor;

/* Notes the first six turns that the systems take. */
static void note_visit(tw_chunk *chunk) {
    const visitor *own = chunk->context;
    size_t turns = strlen(own->visits);
    if (turns < 6 && (!turns || own->visits[turns - 1] != own->letter)) own->visits[turns] = own->letter;
}

static void check_visits(uint32_t disabled, const tw_type *lookup, bool stepped, const char *expected) {
    enum { ENTITIES = 40000 }; /* Several times what fused systems take in one turn. */
    tw_world *world = open_world((tw_world_desc){.disabled_optimizations = disabled});
    SPAWN_MANY(world, ENTITIES, NULL, TW_ZERO(A), TW_ZERO(B));
    char visits[16] = "";
    visitor visitors[] = {{'a', visits}, {'b', visits}, {'c', visits}};
    tw_system *first = SYSTEM(world, "a", .query = DESC(WRITE(A)), .each_chunk = note_visit, .parallel = true,
                              .context = &visitors[0]);
    SYSTEM(world, "b", .query = DESC(CHANGED(A)), .each_chunk = note_visit, .parallel = true, .context = &visitors[1]);
    SYSTEM(world, "c", .query = DESC(WRITE(B)), .each_chunk = note_visit, .parallel = true, .context = &visitors[2],
           .lookups = {{lookup}});
    if (stepped) OK(tw_world_step(world, NULL));
    run_ticks(world, 1);
    SAME_TEXT(visits, expected);
    EQUAL(tw_system_inspect(first).fused, strchr(expected + 1, 'a') != NULL);
    EQUAL(tw_system_inspect(first).entities, ENTITIES);
    close_world(world);
}

Test(fusion, neighbouring_parallel_systems_take_turns_on_the_chunks) {
    check_visits(0, &C_type, false, "abcabc");
    check_visits(TW_OPTIMIZE_FUSION, &C_type, false, "abc");
}

Test(fusion, a_lookup_of_a_written_type_or_a_step_splits_the_run) {
    check_visits(0, &A_type, false, "ababab");
    check_visits(0, &C_type, true, "abcbcb");
}

static void draw_numbers(tw_chunk *chunk) {
    TW_EACH(chunk, row) {
        tw_random random = tw_random_for(chunk->world, chunk->entities[row]);
        ((int32_t *)chunk->columns[0])[row] = (int32_t)tw_random_next(&random);
    }
}

static void draw_with_seed(uint64_t seed, uint32_t workers, int32_t numbers[8]) {
    tw_world *world = open_world((tw_world_desc){.seed = seed, .workers = workers});
    tw_entity entities[2];
    SPAWN_MANY(world, 2, entities, TW_ZERO(A), TW_ZERO(B));
    SYSTEM(world, "DrawA", .query = DESC(WRITE(A)), .each_chunk = draw_numbers, .parallel = true);
    SYSTEM(world, "DrawB", .query = DESC(WRITE(B)), .each_chunk = draw_numbers, .parallel = true);
    for (int i = 0; i < 8; i++) {
        if (i % 4 == 0) run_ticks(world, 1);
        numbers[i] = *(const int32_t *)tw_entity_get(world, entities[i % 2], i & 2 ? &A_type : &B_type);
    }
    close_world(world);
}

Test(random_numbers, depend_on_the_seed_the_tick_the_system_and_the_entity_and_nothing_else) {
    int32_t numbers[16], again[8];
    draw_with_seed(1, 1, numbers);
    draw_with_seed(2, 1, numbers + 8);
    draw_with_seed(1, 3, again);
    CHECK(memcmp(numbers, again, sizeof again) == 0);
    for (int i = 0; i < 16; i++) {
        for (int j = 0; j < i; j++) CHECK(numbers[i] != numbers[j]);
    }
}

TW_QUERY(Coolers, (read, Health, health), (lookup_write_unchecked, Heat));

static void cool_own_attacker(tw_chunk *chunk) {
    TW_EACH(chunk, row) OK(tw_entity_enable(chunk->world, Coolers_view(chunk).health[row].attacker, &Heat_type, false));
}

WORLD_TEST(lookups, unchecked_writes_to_different_rows_of_one_chunk_are_all_kept) {
    tw_entity attackers[128];
    SPAWN_MANY(world, 128, attackers, TW_ZERO(Heat));
    for (int i = 0; i < 100; i++) TW_SPAWN(world, TW_WITH(Health, {1, attackers[i]}), TW_WITH(Cell, {i}));
    tw_query *cooled = QUERY(world, TERM(TW_PRESENT, Heat, TW_CHANGED));
    tw_query_set_since(cooled, version_of(world));
    SYSTEM(world, "Cool", .query = &Coolers_query, .each_chunk = cool_own_attacker, .parallel = true);
    run_ticks(world, 1);
    EQUAL(tw_query_count(cooled), 100);
    EQUAL(COUNT(world, READ(Heat)), 28);
}
