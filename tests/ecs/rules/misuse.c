/* Each wrong call gives its named error, and leaves the world as it was. */
#include "support/suite.h"

#include <math.h>

Test(misuse, every_error_has_a_name) {
#define CHECK_NAME(constant, name) SAME_TEXT(tw_error_name(constant), name);
    TW_ERRORS(CHECK_NAME)
    CHECK(tw_error_name((tw_error)999));
}

WORLD_TEST(misuse, a_dead_entity) {
    tw_entity alive = TW_SPAWN(world, TW_ZERO(Shield)), ids[] = {TW_SPAWN(world, TW_ZERO(Shield)), TW_NULL_ENTITY};
    OK(tw_entity_destroy(world, ids[0]));
    for (int i = 0; i < 2; i++) {
        tw_entity dead = ids[i], both[] = {alive, dead};
        REFUSED(world, TW_ERROR_DEAD_ENTITY, TW_GET(world, dead, Shield));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, TW_MODIFY(world, dead, Shield));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, TW_SET(world, dead, Shield, {1}));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, TW_ADD(world, dead, A, {1}));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, TW_REMOVE(world, dead, Shield));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, tw_entity_enable(world, dead, &Shield_type, false));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, tw_entity_is_enabled(world, dead, &Shield_type));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, tw_entity_activate(world, dead, false));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, tw_entity_set_name(world, dead, "Ghost"));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, tw_entity_instantiate(world, dead));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, tw_entities_destroy(world, both, 2));
        REFUSED(world, TW_ERROR_DEAD_ENTITY, tw_entities_change(world, both, 2, ADDING(TW_ZERO(A))));
    }
}

WORLD_TEST(misuse, a_missing_type_whether_registered_or_not) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A));
    for (int registered = 0; registered < 2; registered++) {
        REFUSED(world, TW_ERROR_MISSING_TYPE, TW_GET(world, entity, Shield));
        MENTIONS(LAST_MESSAGE(world), "Shield");
        REFUSED(world, TW_ERROR_MISSING_TYPE, TW_MODIFY(world, entity, Shield));
        REFUSED(world, TW_ERROR_MISSING_TYPE, TW_SET(world, entity, Shield, {1}));
        REFUSED(world, TW_ERROR_MISSING_TYPE, TW_SET(world, entity, Cell, {1}));
        REFUSED(world, TW_ERROR_MISSING_TYPE, tw_entity_enable(world, entity, &Shield_type, false));
        REFUSED(world, TW_ERROR_MISSING_TYPE, tw_entity_is_enabled(world, entity, &Shield_type));
        REFUSED(world, TW_ERROR_MISSING_TYPE, tw_chunk_set(world, chunk_of(world, entity), &Cell_type, &(Cell){1}));
        TW_SPAWN(world, TW_ZERO(Shield), TW_ZERO(Cell), TW_ZERO(A));
    }
    REFUSED(world, TW_ERROR_MISSING_TYPE, tw_query_enable_all(QUERY(world, READ(A)), &Shield_type, false));
}

typedef Sample Part;
TW_STRUCT(Part, (value));

WORLD_TEST(misuse, a_type_of_the_wrong_kind) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(Cell), TW_ZERO(Marked), TW_ZERO(Waypoint));
    tw_commands *commands = tw_world_commands(world);
    Waypoint value = {0};
    REFUSED(world, TW_ERROR_WRONG_KIND, TW_MODIFY(world, entity, Cell));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_entity_set(world, entity, &Marked_type, &value));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_entity_set(world, entity, &Waypoint_type, &value));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_entity_add(world, entity, &Waypoint_type, &value));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_entity_enable(world, entity, &A_type, false));
    REFUSED(world, TW_ERROR_WRONG_KIND, TW_ADD_ZERO(world, entity, Part));
    REFUSED(world, TW_ERROR_WRONG_KIND, TW_SPAWN(world, TW_ZERO(Part)));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_chunk_set(world, chunk_of(world, entity), &A_type, &value));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_query_enable_all(QUERY(world, READ(A)), &A_type, false));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_query_set_shared(QUERY(world, READ(A)), &A_type, &value));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_write_group_add(world, &A_type, &Part_type));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_cmd_append(commands, entity, &A_type, &value, 1));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_cmd_set(commands, entity, &Waypoint_type, &value));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_cmd_add(commands, entity, &Waypoint_type, &value));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_cmd_enable(commands, entity, &A_type, false));
    EQUAL(tw_shared_values(world, &A_type, NULL, 0), 0);
    LOGGED(world, TW_ERROR_WRONG_KIND);
}

WORLD_TEST(misuse, an_argument_that_can_never_be_right) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(Cell));
    tw_query *query = QUERY(world, READ(A));
    REFUSED(world, TW_ERROR_INVALID, tw_entity_add(world, entity, NULL, NULL));
    REFUSED(world, TW_ERROR_INVALID, tw_entity_remove(world, entity, NULL));
    REFUSED(world, TW_ERROR_INVALID, tw_entity_get(world, entity, NULL));
    REFUSED(world, TW_ERROR_INVALID, tw_entity_set(world, entity, &A_type, NULL));
    REFUSED(world, TW_ERROR_INVALID, tw_entity_create(world, NULL, 1));
    REFUSED(world, TW_ERROR_INVALID, TW_SPAWN(world, TW_ZERO(A), TW_ZERO(A)));
    REFUSED(world, TW_ERROR_INVALID, tw_entities_destroy(world, NULL, 1));
    REFUSED(world, TW_ERROR_INVALID, tw_entities_change(world, &entity, 1, NULL));
    tw_change both_ways = {TW_COMPONENTS(TW_ZERO(B)), (const tw_type *[]){&B_type}, 1};
    REFUSED(world, TW_ERROR_INVALID, tw_entities_change(world, &entity, 1, &both_ways));
    REFUSED(world, TW_ERROR_INVALID, tw_query_change_all(query, &both_ways));
    REFUSED(world, TW_ERROR_INVALID, tw_query_change_all(query, ADDING(TW_VALUES(B, &(B){1}))));
    REFUSED(world, TW_ERROR_INVALID, tw_query_each(query, NULL, NULL));
    REFUSED(world, TW_ERROR_INVALID, tw_write_group_add(world, &A_type, &A_type));
    tw_edit_end(world);
    LOGGED(world, TW_ERROR_INVALID);
    REFUSED(world, TW_ERROR_INVALID, tw_entity_set_name(world, entity, ""));
    REFUSED(world, TW_ERROR_INVALID, tw_chunk_set(world, chunk_of(world, entity), &Cell_type, NULL));
    REFUSED(world, TW_ERROR_NOT_FOUND, tw_chunk_set(world, 999, &Cell_type, &(Cell){1}));
    REFUSED(world, TW_ERROR_INVALID, tw_cmd_set(tw_world_commands(world), entity, &A_type, NULL));
    REFUSED(world, TW_ERROR_INVALID, tw_cmd_add(tw_world_commands(world), entity, NULL, NULL));
}

WORLD_TEST(misuse, a_limit_that_is_passed) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A));
    char name[TW_MAX_NAME + 2] = "";
    memset(name, 'x', TW_MAX_NAME);
    OK(tw_entity_set_name(world, entity, name));
    name[TW_MAX_NAME] = 'x';
    REFUSED(world, TW_ERROR_INVALID, tw_entity_set_name(world, entity, name));
    REFUSED(world, TW_ERROR_LIMIT, tw_entities_create(world, NULL, 0, TW_MAX_ENTITIES, NULL));
    REFUSED(world, TW_ERROR_LIMIT, tw_entities_instantiate(world, entity, UINT32_MAX, NULL));
    REFUSED(world, TW_ERROR_LIMIT, tw_cmd_append(tw_world_commands(world), entity, &Fat_type, name, UINT32_MAX));
    static tw_term terms[TW_MAX_TERMS + 1];
    REFUSED(world, TW_ERROR_LIMIT,
            tw_query_create(world, &(tw_query_desc){.terms = terms, .term_count = LENGTH(terms)}));
    CHECK(!tw_world_allocate(world, SIZE_MAX) && take_errors(world));
}

Test(misuse, too_many_types_or_systems) {
    tw_world *world = open_world((tw_world_desc){0});
    char name[32];
    tw_type tag = {name, TW_KIND_TAG};
    do snprintf(name, sizeof name, "Tag%u", tw_type_count(world));
    while (tw_type_register(world, &tag));
    LOGGED(world, TW_ERROR_LIMIT);
    EQUAL(tw_type_count(world), TW_MAX_TYPES);
    do snprintf(name, sizeof name, "System%u", tw_system_count(world));
    while (tw_system_add(world, &(tw_system_desc){name, .update = ignore_update}));
    LOGGED(world, TW_ERROR_LIMIT);
    EQUAL(tw_system_count(world), TW_MAX_SYSTEMS);
    run_ticks(world, 1);
    close_world(world);
}

Test(misuse, more_memory_than_the_limit) {
    tw_world *world = open_world((tw_world_desc){.memory_limit = 2000000});
    SPAWN_MANY(world, 10, NULL, TW_ZERO(Fat));
    REFUSED(world, TW_ERROR_LIMIT, tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Fat)), 5000, NULL));
    REFUSED(world, TW_ERROR_LIMIT, tw_world_allocate(world, 2000000));
    CHECK(tw_world_inspect(world).memory <= 2000000);
    SPAWN_MANY(world, 1000, NULL, TW_ZERO(Sample));
    close_world(world);
}

Test(misuse, a_world_that_cannot_be) {
    const tw_world_desc wrong[] = {
        {.hz = -1},          {.hz = NAN},
        {.hz = INFINITY},    {.workers = TW_MAX_WORKERS + 1},
        {.memory_limit = 1}, {.parameter_count = 1},
    };
    for (uint32_t i = 0; i < LENGTH(wrong); i++) {
        rig watcher = {0};
        tw_world_desc desc = rig_attach(&watcher, wrong[i]);
        CHECK(!tw_world_create(&desc) && watcher.errors && !watcher.memory.bytes);
    }
    tw_world_destroy(NULL);
}

WORLD_TEST(misuse, a_query_that_makes_no_sense) {
    REFUSED(world, TW_ERROR_INVALID, tw_query_create(world, NULL));
    REFUSED(world, TW_ERROR_INVALID, tw_query_create(world, &(tw_query_desc){.term_count = 1}));
    REFUSED(world, TW_ERROR_INVALID, tw_query_create(world, &(tw_query_desc){.name = ""}));
    REFUSED(world, TW_ERROR_INVALID, tw_query_create(world, DESC_WITH(1u << 20, READ(A))));
    REFUSED(world, TW_ERROR_INVALID, tw_query_create(world, DESC({NULL})));
    REFUSED(world, TW_ERROR_INVALID, tw_query_create(world, DESC({&A_type, (tw_clause)99})));
    REFUSED(world, TW_ERROR_INVALID, tw_query_create(world, DESC(TERM(TW_ABSENT, A, TW_WRITE))));
    REFUSED(world, TW_ERROR_INVALID, tw_query_create(world, DESC(READ(Sample), NONE(Sample))));
    MENTIONS(LAST_MESSAGE(world), "Sample");
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_query_create(world, DESC(READ(Part))));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_query_create(world, DESC(WRITE(Cell))));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_query_create(world, DESC(WHERE(A, 1))));
    REFUSED(world, TW_ERROR_WRONG_KIND, tw_query_create(world, DESC(TERM(TW_DISABLED, A, 0))));
    REFUSED(world, TW_ERROR_UNDECLARED, tw_query_set_shared(QUERY(world, READ(A)), &Cell_type, &(Cell){1}));
}

static void fail_to_create(tw_update *update) {
    TW_CMD_SPAWN(update->commands, TW_ZERO(A));
    (void)TW_GET(update->world, TW_NULL_ENTITY, A);
}

WORLD_TEST(misuse, a_system_that_makes_no_sense) {
    const tw_system_desc wrong[] = {
        {.update = ignore_update},
        {"", .update = ignore_update},
        {"S"},
        {"S", .each_chunk = ignore_chunk},
        {"S", .query = DESC(READ(A)), .each_chunk = ignore_chunk, .update = ignore_update},
        {"S", TW_SYSTEM_GROUP, .update = ignore_update},
        {"S", (tw_system_kind)9},
        {"S", .update = ignore_update, .parallel = true},
        {"S", .update = ignore_update, .order = (tw_order)9},
        {"S", .update = ignore_update, .queries = {DESC(READ(B)), DESC(READ(A), NONE(A))}},
    };
    uint32_t count = tw_system_count(world);
    for (uint32_t i = 0; i < LENGTH(wrong); i++) {
        set_circumstances("description %u", i);
        REFUSED(world, TW_ERROR_INVALID, tw_system_add(world, &wrong[i]));
    }
    REFUSED(world, TW_ERROR_INVALID, tw_system_add(world, NULL));
    REFUSED(world, TW_ERROR_CONFLICT, tw_system_add(world, &(tw_system_desc){TW_SIMULATION, .update = ignore_update}));
    REFUSED(world, TW_ERROR_DEAD_ENTITY,
            tw_system_add(world, &(tw_system_desc){"S", .update = ignore_update, .on_create = fail_to_create}));
    EQUAL(tw_system_count(world), count);
    REFUSED(world, TW_ERROR_UNDECLARED, tw_system_query(SYSTEM(world, "S", .update = ignore_update), DESC(READ(A))));
    run_ticks(world, 1);
    EQUAL(tw_world_inspect(world).entities, 0);
}

typedef struct intruder {
    tw_entity entity;
    tw_query *query;
    int attempts;
} intruder;

static void try_structural_changes(tw_world *world, intruder *own) {
    FAILS(world, TW_ERROR_BUSY, TW_SPAWN(world, TW_ZERO(A)));
    FAILS(world, TW_ERROR_BUSY, tw_entity_instantiate(world, own->entity));
    FAILS(world, TW_ERROR_BUSY, tw_entity_destroy(world, own->entity));
    FAILS(world, TW_ERROR_BUSY, TW_ADD_ZERO(world, own->entity, Marked));
    FAILS(world, TW_ERROR_BUSY, TW_REMOVE(world, own->entity, A));
    FAILS(world, TW_ERROR_BUSY, TW_SET(world, own->entity, Cell, {1}));
    FAILS(world, TW_ERROR_BUSY, tw_entity_activate(world, own->entity, false));
    FAILS(world, TW_ERROR_BUSY, tw_entity_set_name(world, own->entity, "Ship"));
    FAILS(world, TW_ERROR_BUSY, tw_chunk_set(world, chunk_of(world, own->entity), &Cell_type, &(Cell){1}));
    FAILS(world, TW_ERROR_BUSY, tw_query_change_all(own->query, ADDING(TW_ZERO(Marked))));
    FAILS(world, TW_ERROR_BUSY, tw_query_destroy_all(own->query));
    FAILS(world, TW_ERROR_BUSY, tw_world_playback(world));
    FAILS(world, TW_ERROR_BUSY, tw_world_compact(world));
    FAILS(world, TW_ERROR_BUSY, tw_world_tick(world));
    FAILS(world, TW_ERROR_BUSY, tw_world_step(world, NULL));
    FAILS(world, TW_ERROR_BUSY, tw_write_group_add(world, &A_type, &Cell_type));
    FAILS(world, TW_ERROR_BUSY, tw_system_add(world, &(tw_system_desc){"S", .update = ignore_update}));
    own->attempts++;
}

static void intrude_while_iterating(tw_chunk *chunk) { try_structural_changes(chunk->world, chunk->context); }

static void intrude_from_a_job(tw_chunk *chunk) {
    intruder *own = chunk->context;
    try_structural_changes(chunk->world, own);
    FAILS(chunk->world, TW_ERROR_BUSY, tw_jobs_complete(chunk->world));
    FAILS(chunk->world, TW_ERROR_BUSY, tw_query_each(own->query, ignore_chunk, NULL));
    FAILS(chunk->world, TW_ERROR_BUSY, tw_query_create(chunk->world, DESC(READ(A))));
    FAILS(chunk->world, TW_ERROR_BUSY, tw_type_register(chunk->world, &Position_type));
}

WORLD_TEST(misuse, a_structural_change_while_iterating_or_in_a_job) {
    intruder own = {TW_SPAWN(world, TW_ZERO(A), TW_ZERO(Cell)), QUERY(world, READ(A)), 0};
    uint64_t state = state_digest(world), hash = tw_world_hash(world);
    OK(tw_query_each(own.query, intrude_while_iterating, &own));
    EQUAL(state_digest(world), state);
    SYSTEM(world, "Main", .query = DESC(READ(A)), .each_chunk = intrude_while_iterating, .context = &own);
    SYSTEM(world, "Job", .query = DESC(READ(A)), .each_chunk = intrude_from_a_job, .context = &own, .parallel = true);
    run_ticks(world, 1);
    EQUAL(own.attempts, 3);
    EQUAL(tw_world_hash(world), hash);
}

static void overstep_chunk(tw_chunk *chunk) {
    tw_world *world = chunk->world;
    FAILS(world, TW_ERROR_UNDECLARED, tw_chunk_enable(chunk, 0, &Shield_type, false));
    FAILS(world, TW_ERROR_INVALID, tw_chunk_enable(chunk, chunk->count, &Stunned_type, false));
    FAILS(world, TW_ERROR_INVALID, tw_chunk_enable(chunk, -1, &Stunned_type, false));
    FAILS(world, TW_ERROR_WRONG_KIND, tw_chunk_enable(chunk, 0, &B_type, false));
    FAILS(world, TW_ERROR_UNDECLARED, tw_chunk_version(chunk, &A_type));
    FAILS(world, TW_ERROR_UNDECLARED, tw_chunk_is_enabled(chunk, 0, &Heat_type));
    FAILS(world, TW_ERROR_INVALID, tw_chunk_type(chunk, 3));
    tw_chunk_index(chunk, 0);
    LOGGED(world, TW_ERROR_UNDECLARED);
    FAILS(world, TW_ERROR_BUSY, tw_world_commands(world));
    FAILS(world, TW_ERROR_UNDECLARED, tw_cmd_destroy(chunk->commands, chunk->entities[0]));
    count_rows(chunk);
}

WORLD_TEST(misuse, asking_of_a_chunk_what_the_job_did_not_declare) {
    TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B), TW_ZERO(Shield), TW_ZERO(Stunned), TW_ZERO(Heat));
    uint64_t hash = tw_world_hash(world);
    tally seen = {0};
    SYSTEM(world, "Job", .query = DESC(READ(Shield), WRITE(Stunned), WRITE(B)), .each_chunk = overstep_chunk,
           .parallel = true, .no_commands = true, .context = &seen);
    run_ticks(world, 1);
    CHECK(seen.entities == 1 && tw_world_hash(world) == hash);
}

static void ignore_batch(tw_batch *batch) { (void)batch; }

static void misuse_an_update(tw_update *update) {
    tw_world *world = update->world;
    FAILS(world, TW_ERROR_INVALID, tw_job_schedule(update, NULL, NULL));
    FAILS(world, TW_ERROR_INVALID, tw_job_schedule(update, &(tw_job_desc){0}, NULL));
    FAILS(world, TW_ERROR_INVALID,
          tw_job_schedule(update, &(tw_job_desc){.run = ignore_batch, .each_batch = ignore_batch}, NULL));
    FAILS(world, TW_ERROR_INVALID, tw_job_schedule(update, &(tw_job_desc){.each_chunk = ignore_chunk}, NULL));

    FAILS(world, TW_ERROR_UNDECLARED,
          tw_job_schedule(update, &(tw_job_desc){.query = DESC(READ(A)), .each_chunk = ignore_chunk}, NULL));
    FAILS(world, TW_ERROR_CONFLICT,
          tw_job_schedule(update, &(tw_job_desc){.each_batch = ignore_batch, .count = 1, .lookups = {WRITE(A)}}, NULL));
    FAILS(world, TW_ERROR_BUSY, tw_world_tick(world));
    FAILS(world, TW_ERROR_BUSY, tw_edit_begin(world, (tw_author){TW_AUTHOR_CLIENT, 1}));
    FAILS(world, TW_ERROR_BUSY, tw_system_add(world, &(tw_system_desc){"S", .update = ignore_update}));
    ++*(int *)update->context;
}

WORLD_TEST(misuse, a_job_that_makes_no_sense_or_a_tick_within_a_tick) {
    int updates = 0;
    SYSTEM(world, "Wrong", .update = misuse_an_update, .context = &updates);
    run_ticks(world, 2);
    EQUAL(updates, 2);
}

WORLD_TEST(misuse, an_edit_within_an_edit_or_a_system_added_within_a_tick) {
    SYSTEM(world, "First", .update = ignore_update);
    OK(tw_edit_begin(world, (tw_author){TW_AUTHOR_CLIENT, 1}));
    REFUSED(world, TW_ERROR_BUSY, tw_edit_begin(world, (tw_author){TW_AUTHOR_CLIENT, 2}));
    REFUSED(world, TW_ERROR_BUSY, tw_world_tick(world));
    tw_edit_end(world);
    OK(tw_world_begin_tick(world));
    REFUSED(world, TW_ERROR_BUSY, tw_system_add(world, &(tw_system_desc){"S", .update = ignore_update}));
}

static void destroy_own_query(tw_chunk *chunk) {
    tw_query_destroy(chunk->context);
    LOGGED(chunk->world, TW_ERROR_BUSY);
}

static void keep_update(tw_update *update) { *(tw_update *)update->context = *update; }

WORLD_TEST(misuse, a_query_or_an_update_used_out_of_its_time) {
    TW_SPAWN(world, TW_ZERO(A));
    tw_query *query = QUERY(world, READ(A));
    OK(tw_query_each(query, destroy_own_query, query));
    EQUAL(tw_query_count(query), 1);

    tw_update kept;
    tw_system *system = SYSTEM(world, "Keep", .update = keep_update, .context = &kept, .queries = {DESC(READ(A))});
    run_ticks(world, 1);
    REFUSED(world, TW_ERROR_BUSY, tw_job_schedule(&kept, &(tw_job_desc){.run = ignore_batch}, NULL));
    tw_query_destroy(tw_system_inspect(system).queries[0]);
    LOGGED(world, TW_ERROR_INVALID);
}

WORLD_TEST(misuse, groups_nested_too_deep) {
    char name[32] = TW_SIMULATION, outer[32];
    for (int depth = 1; depth <= 33; depth++) {
        OK(tw_systems_order(world));
        memcpy(outer, name, sizeof name);
        snprintf(name, sizeof name, "Depth%d", depth);
        SYSTEM(world, name, TW_SYSTEM_GROUP, .group = outer);
    }
    REFUSED(world, TW_ERROR_LIMIT, tw_world_tick(world));
}

WORLD_TEST(misuse, a_failed_change_does_not_decide_the_order_of_archetypes) {
    tw_entity dead = TW_SPAWN(world, TW_ZERO(A)), both[] = {TW_SPAWN(world, TW_ZERO(A)), dead}, found[3];
    OK(tw_entity_destroy(world, dead));
    REFUSED(world, TW_ERROR_DEAD_ENTITY, tw_entities_change(world, both, 2, ADDING(TW_ZERO(B), TW_WITH(Team, {1}))));
    tw_entity second = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(C));
    tw_entity third = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B), TW_WITH(Team, {1}));
    EQUAL(tw_query_entities(QUERY(world, READ(A)), found, 3), 3);
    CHECK(found[1].id == second.id && found[2].id == third.id);
}

WORLD_TEST(misuse, a_copy_with_too_many_components) {
    static tw_component tags[2 * TW_MAX_COMPONENTS];
    for (uint32_t i = 0; i < LENGTH(tags); i++) {
        char name[16];
        snprintf(name, sizeof name, "Tag%u", i);
        tags[i].type = tw_type_register(world, &(tw_type){name, TW_KIND_TAG});
    }
    tw_entity full = tw_entity_create(world, tags, TW_MAX_COMPONENTS);
    REFUSED(world, TW_ERROR_LIMIT,
            tw_entity_instantiate_with(world, full, tags + TW_MAX_COMPONENTS, TW_MAX_COMPONENTS));
}

WORLD_TEST(misuse, a_buffer_given_its_own_elements) {
    tw_entity entity = TW_SPAWN(world, TW_ITEMS(Waypoint, ((Waypoint[]){{1}, {2}, {3}}), 3));
    const Waypoint *own = TW_BUFFER_ITEMS(&TW_GET(world, entity, Waypoint)->buffer, Waypoint);
    REFUSED(world, TW_ERROR_INVALID, tw_entity_append(world, entity, &Waypoint_type, own, 3));
    REFUSED(world, TW_ERROR_INVALID, tw_entity_replace(world, entity, &Waypoint_type, own + 1, 2));
}

WORLD_TEST(misuse, a_system_whose_description_would_be_misread) {
    REFUSED(world, TW_ERROR_INVALID,
            tw_system_add(world, &(tw_system_desc){"Physics", TW_SYSTEM_GROUP, .parallel = true}));
    tw_system_desc gap = {"Gap", .update = ignore_update, .require_types = {NULL, &A_type}};
    REFUSED(world, TW_ERROR_INVALID, tw_system_add(world, &gap));
    tw_query_desc first = {"Same", (tw_term[]){READ(A)}, 1}, second = {"Same", (tw_term[]){WRITE(Health)}, 1};
    tw_system_desc twice = {"Twice", .update = ignore_update, .queries = {&first, &second}};
    REFUSED(world, TW_ERROR_CONFLICT, tw_system_add(world, &twice));
    MENTIONS(LAST_MESSAGE(world), "Same");
}

static void spawn_through_context(tw_batch *batch) { CHECK(!TW_CMD_SPAWN(batch->context, TW_ZERO(A)).id); }

static void lend_commands(tw_update *update) {
    OK(tw_job_schedule(update, &(tw_job_desc){.run = spawn_through_context, .context = update->commands}, NULL));
}

WORLD_TEST(misuse, a_job_that_records_into_the_commands_of_its_system) {
    SYSTEM(world, "Lend", .update = lend_commands);
    OK(tw_world_tick(world));
    LOGGED(world, TW_ERROR_BUSY);
    EQUAL(tw_world_inspect(world).entities, 0);
}

static void spawn_when_told(void *commands, const tw_command_info *command) {
    (void)command;
    CHECK(!TW_CMD_SPAWN(commands, TW_ZERO(A)).id);
}

WORLD_TEST(misuse, an_observer_that_records_within_a_playback) {
    tw_commands *commands = tw_world_commands(world);
    tw_world_observe(world, &(tw_observer){.after_command = spawn_when_told, .context = commands});
    TW_CMD_SPAWN(commands, TW_ZERO(A));
    OK(tw_world_playback(world));
    LOGGED(world, TW_ERROR_BUSY);
    EQUAL(tw_world_inspect(world).entities, 1);
}

Test(misuse, the_last_error_of_a_world_that_was_not_created) {
    EQUAL(tw_world_last_error(NULL).error, TW_ERROR_INVALID);
}
