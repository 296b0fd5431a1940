/* Recording, placeholders, the order of playback, and commands that cannot be applied. */
#include "support/suite.h"

static const Waypoint *route_of(tw_world *world, tw_entity entity, uint32_t count) {
    const tw_buffer *buffer = &TW_GET(world, entity, Waypoint)->buffer;
    EQUAL(buffer->count, count);
    return TW_BUFFER_ITEMS(buffer, Waypoint);
}

WORLD_TEST(commands, each_kind_waits_for_the_playback_and_copies_its_values) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(Frozen), TW_ZERO(Shield), TW_ZERO(Cell), TW_ZERO(Waypoint));
    tw_entity doomed = TW_SPAWN(world, TW_WITH(C, {6}));
    uint64_t state = state_digest(world), version = version_of(world);
    tw_commands *commands = tw_world_commands(world);
    Sample value = {1};
    Waypoint steps[3] = {{1, {0}}, {2, {0}}, {3, {0}}};
    char name[] = "Ship";
    OK(tw_cmd_set(commands, entity, &A_type, &value));
    OK(tw_cmd_add(commands, entity, &B_type, &value));
    OK(tw_cmd_set(commands, entity, &Cell_type, &value));
    OK(TW_CMD_REMOVE(commands, entity, Frozen));
    OK(tw_cmd_enable(commands, entity, &Shield_type, false));
    OK(tw_cmd_append(commands, entity, &Waypoint_type, steps, 3));
    OK(tw_cmd_replace(commands, entity, &Waypoint_type, steps + 1, 2));
    OK(tw_cmd_append(commands, entity, &Waypoint_type, steps, 1));
    OK(tw_cmd_set_name(commands, entity, name));
    OK(tw_cmd_activate(commands, tw_cmd_instantiate(commands, doomed), false));
    OK(tw_cmd_destroy(commands, doomed));
    CHECK(tw_cmd_create(commands, &(tw_component){.type = &W_type, .value = &value}, 1).id);
    steps[0].step = steps[1].step = value.value = 0;
    name[0] = 0;
    EQUAL(state_digest(world), state);

    OK(tw_world_playback(world));
    EQUAL(version_of(world), version + 1);
    EQUAL(COUNT(world, READ(B), WHERE(Cell, 1), NONE(Frozen), TERM(TW_DISABLED, Shield, 0)), 1);
    EQUAL(TW_GET(world, entity, A)->value + TW_GET(world, entity, B)->value + TW_SINGLETON(world, W)->value, 3);
    const Waypoint *route = route_of(world, entity, 3);
    CHECK(route[0].step == 2 && route[1].step == 3 && route[2].step == 1);
    SAME_TEXT(tw_entity_name(world, entity), "Ship");
    CHECK(!tw_entity_exists(world, doomed) && COUNT(world, READ(C), READ(tw_disabled)) == 1);
    OK(tw_world_playback(world));
    EQUAL(version_of(world), version + 1);
}

typedef struct Clan {
    tw_entity chief;
} Clan;
TW_SHARED(Clan, (chief));

WORLD_TEST(commands, a_placeholder_becomes_the_real_id_as_a_target_and_within_values) {
    tw_entity old = TW_SPAWN(world, TW_ZERO(Health), TW_ZERO(Waypoint));
    tw_commands *commands = tw_world_commands(world);
    tw_entity ship = TW_CMD_SPAWN(commands, TW_ZERO(A));
    Waypoint steps[3] = {{0, old}, {1, {0}}, {2, ship}};
    TW_CMD_SPAWN(commands, TW_ZERO(B), TW_WITH(Health, {1, ship}), TW_WITH(Clan, {ship}), TW_ITEMS(Waypoint, steps, 3));
    OK(TW_CMD_ADD(commands, ship, Health, {2, ship}));
    OK(TW_CMD_SET(commands, old, Health, {3, ship}));
    OK(TW_CMD_PUSH(commands, old, Waypoint, {4, ship}));
    CHECK(!tw_entity_exists(world, ship));
    REFUSED(world, TW_ERROR_DEAD_ENTITY, TW_ADD_ZERO(world, ship, B));
    OK(tw_world_playback(world));

    tw_entity real = tw_singleton_entity(world, &A_type), escort = tw_singleton_entity(world, &B_type);
    const tw_entity holders[] = {real, escort, old};
    for (int i = 0; i < 3; i++) EQUAL(TW_GET(world, holders[i], Health)->attacker.id, real.id);
    EQUAL(TW_GET(world, escort, Clan)->chief.id, real.id);
    const Waypoint *route = route_of(world, escort, 3);
    CHECK(route[0].target.id == old.id && !route[1].target.id && route[2].target.id == real.id);
    EQUAL(route_of(world, old, 1)->target.id, real.id);
}

WORLD_TEST(commands, a_placeholder_from_an_earlier_playback_names_nothing) {
    tw_commands *commands = tw_world_commands(world);
    tw_entity stale = TW_CMD_SPAWN(commands, TW_ZERO(A));
    OK(tw_world_playback(world));
    TW_CMD_SPAWN(commands, TW_ZERO(B));
    OK(tw_cmd_destroy(commands, stale));
    OK(tw_world_playback(world));
    EQUAL(tw_world_inspect(world).entities, 2);
    EQUAL(rig_of(world)->skipped_commands, 1);
}

static void spawn_marked(tw_update *update) { TW_CMD_SPAWN(update->commands, TW_ZERO(Marked)); }
static void count_entities(tw_update *update) {
    *(uint32_t *)update->context = tw_world_inspect(update->world).entities;
}

WORLD_TEST(commands, play_at_the_end_of_each_root_and_at_playback_points) {
    uint32_t before_point, after_point, next_root;
    SYSTEM(world, "Early", .update = spawn_marked, .group = TW_INITIALIZATION);
    SYSTEM(world, "Spawn", .update = spawn_marked);
    SYSTEM(world, "BeforePoint", .update = count_entities, .context = &before_point);
    SYSTEM(world, "Point", TW_SYSTEM_PLAYBACK);
    SYSTEM(world, "AfterPoint", .update = count_entities, .context = &after_point);
    SYSTEM(world, "Last", .update = spawn_marked, .order = TW_ORDER_LAST);
    SYSTEM(world, "NextRoot", .update = count_entities, .context = &next_root, .group = TW_PRESENTATION);
    tw_system *late = SYSTEM(world, "Late", .update = spawn_marked, .group = TW_PRESENTATION, .order = TW_ORDER_LAST);
    run_ticks(world, 1);
    CHECK(before_point == 1 && after_point == 2 && next_root == 3 && tw_world_inspect(world).entities == 4);
    EQUAL(tw_tick_inspect(world).commands, 4);

    tw_entity entities[4];
    tw_query_entities(QUERY(world, READ(Marked)), entities, 4);
    tw_stamp stamp = stamp_of(world, entities[3], &Marked_type);
    CHECK(stamp.author.kind == TW_AUTHOR_COMMAND && stamp.author.id == tw_system_inspect(late).id);
}

WORLD_TEST(commands, play_within_their_tick_whatever_is_disabled) {
    SYSTEM(world, "Spawn", .update = spawn_marked);
    tw_system_enable(tw_system_find(world, "EndSimulation"), false);
    LOGGED(world, TW_ERROR_INVALID);
    tw_system_enable(tw_system_find(world, TW_PRESENTATION), false);
    run_ticks(world, 1);
    EQUAL(tw_world_inspect(world).entities, 1);
}

/* Each command appends to one buffer the place that it should have in the playback. */
enum { SAMPLES = 900, BATCHES = 100 };

static void push_step(tw_commands *commands, const void *target, int64_t step) {
    OK(TW_CMD_PUSH(commands, *(const tw_entity *)target, Waypoint, {step, {0}}));
}

TW_QUERY(Samples, (read, Sample, samples));

static void push_by_row(tw_chunk *chunk) {
    TW_EACH(chunk, row) push_step(chunk->commands, chunk->context, Samples_view(chunk).samples[row].value);
}

static void push_in_reverse(tw_chunk *chunk) {
    TW_EACH(chunk, row) {
        uint32_t key = SAMPLES - 1 - (uint32_t)Samples_view(chunk).samples[row].value;
        tw_cmd_sort_key(chunk->commands, key);
        push_step(chunk->commands, chunk->context, SAMPLES + 2 * key);
        push_step(chunk->commands, chunk->context, SAMPLES + 2 * key + 1);
    }
}

static void push_by_batch(tw_batch *batch) { push_step(batch->commands, batch->context, 3 * SAMPLES + batch->begin); }

static void push_from_jobs(tw_update *update) {
    tw_job_desc reverse = {.query = &Samples_query, .each_chunk = push_in_reverse, .parallel = true};
    OK(tw_job_schedule(update, &reverse, NULL));
    OK(tw_job_schedule(update, &(tw_job_desc){.each_batch = push_by_batch, .count = BATCHES, .batch_size = 1}, NULL));
}

static void push_last(tw_update *update) { push_step(update->commands, update->context, 3 * SAMPLES + BATCHES); }

WORLD_TEST(commands, play_by_system_then_job_then_sort_key_then_chunk_then_recording) {
    tw_entity target = TW_SPAWN(world, TW_ZERO(Waypoint));
    spawn_samples(world, SAMPLES, NULL);
    SYSTEM(world, "Last", .update = push_last, .context = &target, .order = TW_ORDER_LAST);
    SYSTEM(world, "Rows", .query = &Samples_query, .each_chunk = push_by_row, .parallel = true, .context = &target);
    SYSTEM(world, "Jobs", .update = push_from_jobs, .queries = {&Samples_query}, .context = &target);
    run_ticks(world, 1);
    const Waypoint *route = route_of(world, target, 3 * SAMPLES + BATCHES + 1);
    for (int i = 0; i <= 3 * SAMPLES + BATCHES; i++) EQUAL(route[i].step, i);
}

static void destroy_target(tw_update *update) { OK(tw_cmd_destroy(update->commands, *(tw_entity *)update->context)); }
static void add_to_target(tw_update *update) {
    OK(TW_CMD_ADD(update->commands, *(tw_entity *)update->context, A, {1}));
    TW_CMD_SPAWN(update->commands, TW_ZERO(Marked));
}

WORLD_TEST(commands, one_whose_target_died_first_is_skipped_and_names_its_system) {
    tw_entity target = TW_SPAWN(world, TW_ZERO(Sample));
    SYSTEM(world, "Killer", .update = destroy_target, .context = &target);
    tw_system *adder = SYSTEM(world, "Adder", .update = add_to_target, .context = &target);
    run_ticks(world, 1);
    rig *log = rig_of(world);
    CHECK(log->skipped_commands == 1 && log->error == TW_ERROR_DEAD_ENTITY);
    SAME_TEXT(log->system, "Adder");
    CHECK(tw_system_inspect(adder).commands == 2 && tw_system_inspect(adder).failed_commands == 1);
    CHECK(tw_tick_inspect(world).commands == 3 && tw_tick_inspect(world).failed_commands == 1);
    EQUAL(COUNT(world, READ(Marked)), 1);
}

WORLD_TEST(commands, adding_or_removing_and_then_destroying_skips_nothing) {
    tw_entity target = TW_SPAWN(world, TW_ZERO(Sample));
    SYSTEM(world, "Adder", .update = add_to_target, .context = &target);
    SYSTEM(world, "Killer", .update = destroy_target, .context = &target);
    run_ticks(world, 1);
    tw_entity other = TW_SPAWN(world, TW_ZERO(Sample));
    OK(TW_CMD_REMOVE(tw_world_commands(world), other, Sample));
    OK(tw_cmd_destroy(tw_world_commands(world), other));
    OK(tw_world_playback(world));
    CHECK(!tw_entity_exists(world, target) && !tw_entity_exists(world, other));
    EQUAL(rig_of(world)->skipped_commands, 0);
}

WORLD_TEST(commands, those_that_use_the_placeholder_of_a_skipped_one_are_skipped_too) {
    tw_entity gone = TW_SPAWN(world, TW_ZERO(A));
    tw_commands *commands = tw_world_commands(world);
    OK(tw_cmd_destroy(commands, gone));
    tw_entity copy = tw_cmd_instantiate(commands, gone);
    OK(TW_CMD_ADD_ZERO(commands, copy, B));
    TW_CMD_SPAWN(commands, TW_WITH(Health, {1, copy}));
    OK(tw_world_playback(world));
    EQUAL(rig_of(world)->skipped_commands, 3);
    EQUAL(tw_world_inspect(world).entities, 0);
}

static void mark_unknown_type(tw_chunk *chunk) {
    TW_EACH(chunk, row) OK(TW_CMD_ADD(chunk->commands, chunk->entities[row], Health, {1, chunk->entities[row]}));
}

WORLD_TEST(commands, a_job_may_record_a_type_that_the_world_has_not_met) {
    SPAWN_MANY(world, 2000, NULL, TW_ZERO(A));
    SYSTEM(world, "Mark", .query = DESC(READ(A)), .each_chunk = mark_unknown_type, .parallel = true);
    run_ticks(world, 1);
    EQUAL(COUNT(world, READ(Health)), 2000);
}

WORLD_TEST(commands, a_description_on_the_stack_need_not_last_until_the_playback) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(A));
    tw_type passing = {.name = "Passing", .fields = Sample_fields, .field_count = 1};
    OK(tw_cmd_add(tw_world_commands(world), entity, &passing, &(Sample){7}));
    memset(&passing, 0xff, sizeof passing);
    OK(tw_world_playback(world));
    EQUAL(*(const int32_t *)tw_entity_get(world, entity, tw_type_find(world, "Passing")), 7);
}
