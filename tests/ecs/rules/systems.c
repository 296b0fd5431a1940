/* Groups, order, hooks, run conditions and steps. */
#include "support/suite.h"

typedef struct diary {
    char text[512];
} diary;

static void note(tw_update *update, const char *event) {
    char *text = ((diary *)update->context)->text;
    sprintf(text + strlen(text), "%s%s%s", *text ? " " : "", tw_system_inspect(update->system).name, event);
}

static void note_update(tw_update *update) { note(update, ""); }
static void note_create(tw_update *update) { note(update, ":create"); }
static void note_start(tw_update *update) { note(update, ":start"); }
static void note_stop(tw_update *update) { note(update, ":stop"); }
static void note_destroy(tw_update *update) { note(update, ":destroy"); }

#define NOTED(world, log, ...) SYSTEM(world, __VA_ARGS__, .update = note_update, .context = (log))
#define IDLE(world, ...) SYSTEM(world, __VA_ARGS__, .update = ignore_update)
#define CHECK_TICK(world, log, expected) (run_ticks(world, 1), SAME_TEXT((log)->text, expected), (log)->text[0] = 0)

WORLD_TEST(systems, run_by_root_then_by_nested_group) {
    diary log = {""};
    NOTED(world, &log, "Draw", .group = TW_PRESENTATION);
    NOTED(world, &log, "Deep", .group = "Inner");
    SYSTEM(world, "Outer", TW_SYSTEM_GROUP);
    NOTED(world, &log, "Move");
    SYSTEM(world, "Inner", TW_SYSTEM_GROUP, .group = "Outer");
    NOTED(world, &log, "Input", .group = TW_INITIALIZATION);
    CHECK_TICK(world, &log, "Input Deep Move Draw");

    for (uint32_t i = 0; i < tw_system_count(world); i++) {
        tw_system_info info = tw_system_inspect(tw_system_at(world, i));
        CHECK(tw_system_by_id(world, info.id) == tw_system_find(world, info.name));
        sprintf(log.text + strlen(log.text), "%u%s ", info.depth, info.name);
    }
    SAME_TEXT(log.text, "0Initialization 1Input 1EndInitialization 0Simulation 1Outer 2Inner 3Deep 1Move "
                        "1EndSimulation 0Presentation 1Draw 1EndPresentation ");
    log.text[0] = 0;
    tw_system_enable(tw_system_find(world, "Outer"), false);
    CHECK_TICK(world, &log, "Input Move Draw");
}

static void note_time(tw_update *update) {
    char event[64];
    snprintf(event, sizeof event, "@%d,%g,%g", (int)update->tick, update->time, update->dt);
    note(update, event);
}

Test(systems, time_is_ticks_times_dt_and_a_slow_group_scales_dt) {
    tw_world *world = open_world((tw_world_desc){.hz = 4});
    diary log = {""};
    SYSTEM(world, "Slow", TW_SYSTEM_GROUP, .every = 2);
    SYSTEM(world, "a", .update = note_time, .context = &log, .group = "Slow");
    tw_system *slowest = SYSTEM(world, "b", .update = note_time, .context = &log, .group = "Slow", .every = 3);
    run_ticks(world, 7);
    SAME_TEXT(log.text, "a@1,0.25,0.5 b@1,0.25,1.5 a@3,0.75,0.5 a@5,1.25,0.5 a@7,1.75,0.5 b@7,1.75,1.5");
    EQUAL(tw_system_inspect(slowest).period, 6);
    close_world(world);
}

#define HOOKS .on_create = note_create, .on_start = note_start, .on_stop = note_stop, .on_destroy = note_destroy

Test(systems, hooks_mark_each_start_and_stop) {
    tw_world *world = open_world((tw_world_desc){0});
    diary log = {""};
    tw_system *first = NOTED(world, &log, "a", HOOKS);
    NOTED(world, &log, "b", HOOKS, .require_types = {&Sample_type});
    CHECK_TICK(world, &log, "a:create b:create a:start a");
    tw_entity sample = TW_SPAWN(world, TW_ZERO(Sample));
    tw_system_enable(first, false);
    CHECK_TICK(world, &log, "a:stop b:start b");
    CHECK_TICK(world, &log, "b");
    OK(tw_entity_destroy(world, sample));
    tw_system_enable(first, true);
    CHECK_TICK(world, &log, "a:start a b:stop");
    close_world(world);
    MENTIONS(log.text, "a:stop");
    OMITS(log.text, "b:stop");
    CHECK(strstr(log.text, "b:destroy") < strstr(log.text, "a:destroy"));
}

Test(systems, members_stop_with_their_group_but_not_between_its_ticks) {
    tw_world *world = open_world((tw_world_desc){0});
    diary log = {""};
    tw_system *group = SYSTEM(world, "Group", TW_SYSTEM_GROUP, .every = 2);
    NOTED(world, &log, "a", .group = "Group", .on_start = note_start, .on_stop = note_stop);
    run_ticks(world, 3);
    CHECK_TICK(world, &log, "a:start a a");
    tw_system_enable(group, false);
    CHECK_TICK(world, &log, "a:stop");
    close_world(world);
}

static void count_up(tw_update *update) { ++*(int *)update->context; }

WORLD_TEST(systems, a_context_with_a_size_is_the_systems_own_copy) {
    int start = 10;
    tw_system *copied = SYSTEM(world, "Copied", .update = count_up, .context = &start, .context_size = sizeof start);
    tw_system *zeroed = SYSTEM(world, "Zeroed", .update = count_up, .context_size = sizeof start);
    run_ticks(world, 2);
    CHECK(start == 10 && *(int *)tw_system_context(copied) == 12 && *(int *)tw_system_context(zeroed) == 2);
}

static void check_reason(tw_world *world, const char *name, const char *part) {
    char reason[256];
    tw_system_explain_order(tw_system_find(world, name), reason, sizeof reason);
    MENTIONS(reason, part);
}

WORLD_TEST(order, goes_by_first_and_last_then_constraints_then_registration) {
    diary log = {""};
    NOTED(world, &log, "Last", .order = TW_ORDER_LAST);
    NOTED(world, &log, "Reap", .after = {"Hit"});
    NOTED(world, &log, "Hit");
    NOTED(world, &log, "Aim", .before = {"Hit"}, .after = {"First"});
    NOTED(world, &log, "Free");
    NOTED(world, &log, "First", .order = TW_ORDER_FIRST);
    CHECK_TICK(world, &log, "First Aim Hit Reap Free Last");
    check_reason(world, "First", "first");
    check_reason(world, "Last", "last");
    check_reason(world, "Reap", "after Hit");
    check_reason(world, "Hit", "Aim");
    check_reason(world, "Free", "regist");
}

WORLD_TEST(order, a_constraint_between_groups_orders_the_enclosing_siblings) {
    diary log = {""};
    SYSTEM(world, "Physics", TW_SYSTEM_GROUP);
    SYSTEM(world, "Brains", TW_SYSTEM_GROUP);
    NOTED(world, &log, "Gravity", .group = "Physics");
    NOTED(world, &log, "Push", .group = "Physics", .after = {"Think"}, .before = {"Draw"});
    NOTED(world, &log, "Think", .group = "Brains");
    NOTED(world, &log, "Dream", .group = "Brains");
    NOTED(world, &log, "Draw", .group = TW_PRESENTATION);
    CHECK_TICK(world, &log, "Think Dream Gravity Push Draw");
    check_reason(world, "Physics", "Push");
}

/* The names are in one string, each as long as "Aa". */
static void check_disorder(tw_world *world, const char *culprits) {
    IDLE(world, "Zz");
    REFUSED(world, TW_ERROR_ORDER, tw_systems_order(world));
    REFUSED(world, TW_ERROR_ORDER, tw_world_step(world, NULL));
    REFUSED(world, TW_ERROR_ORDER, tw_world_tick(world));
    const char *names[] = {"Aa", "Bb", "Cc", "Dd", "Zz"};
    for (uint32_t i = 0; i < LENGTH(names); i++) {
        if (strstr(culprits, names[i])) MENTIONS(LAST_MESSAGE(world), names[i]);
        else OMITS(LAST_MESSAGE(world), names[i]);
    }
}

WORLD_TEST(order, an_unknown_name_is_an_error_that_names_both_until_it_is_added) {
    IDLE(world, "Aa", .after = {"Bb"});
    check_disorder(world, "Aa Bb");
    IDLE(world, "Bb");
    run_ticks(world, 1);
}

WORLD_TEST(order, an_unknown_group_is_an_error) {
    IDLE(world, "Aa", .group = "Bb");
    check_disorder(world, "Aa Bb");
}

WORLD_TEST(order, a_group_must_be_a_group) {
    IDLE(world, "Aa", .group = "Bb");
    IDLE(world, "Bb");
    check_disorder(world, "Aa Bb");
}

WORLD_TEST(order, a_cycle_names_its_systems_and_not_those_that_wait_for_it) {
    IDLE(world, "Dd", .after = {"Aa"});
    IDLE(world, "Aa", .after = {"Bb"});
    IDLE(world, "Bb", .after = {"Cc"});
    IDLE(world, "Cc", .after = {"Aa"});
    check_disorder(world, "Aa Bb Cc");
}

WORLD_TEST(order, a_system_cannot_follow_itself) {
    IDLE(world, "Aa", .after = {"Aa"});
    check_disorder(world, "Aa");
}

WORLD_TEST(order, groups_cannot_hold_each_other) {
    IDLE(world, "Cc", .group = "Aa");
    SYSTEM(world, "Aa", TW_SYSTEM_GROUP, .group = "Bb");
    SYSTEM(world, "Bb", TW_SYSTEM_GROUP, .group = "Aa");
    check_disorder(world, "Aa Bb");
}

WORLD_TEST(order, a_system_cannot_follow_its_own_group) {
    SYSTEM(world, "Aa", TW_SYSTEM_GROUP);
    IDLE(world, "Bb", .group = "Aa", .after = {"Aa"});
    check_disorder(world, "Aa Bb");
}

WORLD_TEST(order, a_constraint_cannot_contradict_first_and_last) {
    IDLE(world, "Aa", .order = TW_ORDER_FIRST, .after = {"Bb"});
    IDLE(world, "Bb");
    check_disorder(world, "Aa Bb");
}

WORLD_TEST(order, a_constraint_cannot_contradict_the_roots) {
    IDLE(world, "Aa", .group = TW_INITIALIZATION, .after = {"Bb"});
    IDLE(world, "Bb");
    check_disorder(world, "Aa Bb");
}

WORLD_TEST(order, conflicting_systems_that_only_registration_orders_are_ambiguous) {
    tw_system *writer = IDLE(world, "Writer", .queries = {DESC(WRITE(A))});
    IDLE(world, "Middle", .after = {"Writer"});
    IDLE(world, "Ordered", .queries = {DESC(READ(A))}, .after = {"Middle"});
    IDLE(world, "Last", .queries = {DESC(WRITE(A))}, .order = TW_ORDER_LAST);
    IDLE(world, "Draw", .queries = {DESC(READ(A))}, .group = TW_PRESENTATION);
    IDLE(world, "Apart", .queries = {DESC(WRITE(B), NONE(A))});
    EQUAL(tw_systems_ambiguities(world, NULL, 0), 0);
    SYSTEM(world, "Group", TW_SYSTEM_GROUP);
    tw_system *loose = IDLE(world, "Loose", .lookups = {READ(A)}, .group = "Group");
    tw_ambiguity found[2];
    EQUAL(tw_systems_ambiguities(world, found, 2), 1);
    CHECK(found[0].first == writer && found[0].second == loose);
    SAME_TEXT(found[0].type->name, "A");
}

WORLD_TEST(order, a_group_can_say_that_the_order_of_its_members_is_meant) {
    SYSTEM(world, "Group", TW_SYSTEM_GROUP, .in_order = true);
    IDLE(world, "Writer", .queries = {DESC(WRITE(A))}, .group = "Group");
    IDLE(world, "Reader", .queries = {DESC(READ(A))}, .group = "Group");
    EQUAL(tw_systems_ambiguities(world, NULL, 0), 0);
    IDLE(world, "Outsider", .queries = {DESC(READ(A))});
    EQUAL(tw_systems_ambiguities(world, NULL, 0), 1);
}

WORLD_TEST(conditions, a_system_without_any_runs_even_when_its_queries_are_empty) {
    diary log = {""};
    tw_system *system = NOTED(world, &log, "Always", .queries = {DESC(READ(A))});
    CHECK_TICK(world, &log, "Always");
    CHECK(!tw_system_inspect(system).skipped);
}

WORLD_TEST(conditions, each_kind_holds_its_system_back_and_says_why) {
    diary log = {""};
    tw_system *each = NOTED(world, &log, "Each", .require = {DESC(READ(A)), DESC(READ(B))});
    NOTED(world, &log, "Either", .require_any = {DESC(READ(A)), DESC(READ(B))});
    tw_system *typed = NOTED(world, &log, "Typed", .require_types = {&Sample_type});
    NOTED(world, &log, "Matching", .queries = {DESC(READ(C)), DESC(READ(B))}, .require_matching = true);
    TW_SPAWN(world, TW_ZERO(A), TW_ZERO(Sample), TW_ZERO(tw_prefab));
    CHECK_TICK(world, &log, "");
    MENTIONS(tw_system_inspect(typed).skipped, "Sample");
    CHECK(tw_system_inspect(tw_system_find(world, "Either")).skipped);
    CHECK(tw_system_inspect(tw_system_find(world, "Matching")).skipped);
    TW_SPAWN(world, TW_ZERO(A));
    CHECK_TICK(world, &log, "Either");
    MENTIONS(tw_system_inspect(each).skipped, "B");
    TW_SPAWN(world, TW_ZERO(B), TW_ZERO(Sample));
    CHECK_TICK(world, &log, "Each Either Typed Matching");
    CHECK(!tw_system_inspect(each).skipped);
}

WORLD_TEST(conditions, the_reason_for_a_skip_stands_until_the_system_runs) {
    IDLE(world, "First");
    tw_system *typed = IDLE(world, "Typed", .require_types = {&A_type});
    run_ticks(world, 1);
    TW_SPAWN(world, TW_ZERO(A));
    OK(tw_world_step(world, NULL));
    SAME_TEXT(tw_system_inspect(typed).skipped, "no A");
}

WORLD_TEST(conditions, ignore_filters_and_enable_bits) {
    diary log = {""};
    OK(tw_entity_enable(world, TW_SPAWN(world, TW_ZERO(Shield), TW_ZERO(Cell)), &Shield_type, false));
    NOTED(world, &log, "Runs", .require = {DESC(CHANGED(Shield), WHERE(Cell, 9))}, .require_types = {&Shield_type});
    CHECK_TICK(world, &log, "Runs");
    CHECK_TICK(world, &log, "Runs");
}

static void spawn_by_command(tw_update *update) { TW_CMD_SPAWN(update->commands, TW_ZERO(Marked)); }

static void check_step(tw_world *world, const char *name) {
    SAME_TEXT(tw_system_inspect(tw_world_next_step(world)).name, name);
    tw_system *ran = NULL;
    OK(tw_world_step(world, &ran));
    SAME_TEXT(tw_system_inspect(ran).name, name);
}

WORLD_TEST(steps, are_the_updates_and_the_playbacks_that_have_commands) {
    SYSTEM(world, "Spawn", .update = spawn_by_command);
    IDLE(world, "Off", .disabled = true);
    IDLE(world, "Draw", .group = TW_PRESENTATION);
    CHECK(!tw_world_next_step(world));
    OK(tw_world_begin_tick(world));
    check_step(world, "Spawn");
    EQUAL(tw_world_inspect(world).place, 2);
    EQUAL(tw_world_inspect(world).entities, 0);
    check_step(world, "EndSimulation");
    EQUAL(tw_world_inspect(world).entities, 1);
    check_step(world, "Draw");
    CHECK(!tw_world_next_step(world) && tw_world_inspect(world).tick == 1 && tw_world_inspect(world).place == 0);

    OK(tw_world_step(world, NULL));
    run_ticks(world, 1);
    CHECK(tw_world_inspect(world).tick == 2 && tw_world_inspect(world).entities == 2);
}

WORLD_TEST(steps, a_tick_without_any_ends_at_once) {
    tw_system *ran = tw_system_find(world, TW_SIMULATION);
    OK(tw_world_step(world, &ran));
    OK(tw_world_begin_tick(world));
    CHECK(!ran && tw_world_inspect(world).tick == 2);
}

WORLD_TEST(steps, an_edit_between_two_is_seen_by_the_next_and_missed_by_none) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Sample));
    tally before = {0}, after = {0};
    SYSTEM(world, "Before", .query = DESC(CHANGED(Sample)), .each_chunk = count_rows, .context = &before);
    SYSTEM(world, "After", .query = DESC(CHANGED(Sample)), .each_chunk = count_rows, .context = &after);
    run_ticks(world, 1);
    OK(tw_world_step(world, NULL));
    OK(TW_SET(world, entity, Sample, {1}));
    run_ticks(world, 1);
    CHECK(before.entities == 1 && after.entities == 2);
    run_ticks(world, 2);
    CHECK(before.entities == 2 && after.entities == 2);
}

WORLD_TEST(steps, a_condition_is_tested_after_the_edits_that_come_before_its_system) {
    diary log = {""};
    tw_entity sample = TW_SPAWN(world, TW_ZERO(Sample));
    NOTED(world, &log, "First");
    NOTED(world, &log, "Needy", .require_types = {&Sample_type});
    NOTED(world, &log, "Last");
    OK(tw_world_step(world, NULL));
    OK(tw_entity_destroy(world, sample));
    CHECK_TICK(world, &log, "First Last");
}

static void create_then_fail(tw_update *update) {
    tw_entity old = *(tw_entity *)update->context;
    tw_entity made = TW_SPAWN(update->world, TW_ZERO(Known), TW_ITEMS(tw_linked, &(tw_linked){old}, 1));
    OK(tw_entity_set_name(update->world, made, "Made"));
    OK(tw_entities_create(update->world, TW_COMPONENTS(TW_ZERO(Sample)), 300, NULL));
    tw_fail(update->world, TW_ERROR_INVALID, "no");
}

WORLD_TEST(systems, a_failed_on_create_leaves_no_entity) {
    tw_entity old[2];
    SPAWN_MANY(world, 2, old, TW_ZERO(Sample));
    OK(tw_entity_destroy(world, old[1]));
    uint64_t hash = tw_world_hash(world);
    FAILS(world, TW_ERROR_INVALID,
          tw_system_add(world, &(tw_system_desc){"Broken", .update = ignore_update, .on_create = create_then_fail,
                                                 .context = old}));
    EQUAL(tw_world_hash(world), hash);
}

static uint32_t position_of(tw_world *world, const char *name) {
    uint32_t position = 0;
    OK(tw_systems_order(world));
    while (tw_system_at(world, position) != tw_system_find(world, name)) position++;
    return position;
}

WORLD_TEST(systems, take_constraints_later_and_preferences_give_way) {
    tw_system *a = SYSTEM(world, "a", .update = ignore_update), *b = SYSTEM(world, "b", .update = ignore_update);
    SYSTEM(world, "c", .update = ignore_update, .after = {"b"});
    SYSTEM(world, "last", .update = ignore_update, .order = TW_ORDER_LAST);
    const char *preferred[] = {"missing", "last", "a", TW_SIMULATION, "c"};
    for (uint32_t i = 0; i < LENGTH(preferred); i++) OK(tw_system_constrain(a, TW_PREFERS_AFTER, preferred[i]));
    CHECK(position_of(world, "a") > position_of(world, "c"));
    OK(tw_system_constrain(b, TW_RUNS_AFTER, "a"));
    CHECK(position_of(world, "a") < position_of(world, "b"));
    REFUSED(world, TW_ERROR_INVALID, tw_system_constrain(a, TW_RUNS_BEFORE, NULL));
    OK(tw_system_constrain(b, TW_RUNS_BEFORE, "a"));
    FAILS(world, TW_ERROR_ORDER, tw_systems_order(world));
}

WORLD_TEST(systems, have_long_lists) {
    char names[TW_MAX_LIST][8];
    tw_system_desc desc = {"Long", .update = ignore_update};
    for (int i = 0; i < TW_MAX_LIST; i++) {
        snprintf(names[i], sizeof names[i], "n%d", i);
        desc.after[i] = names[i];
        desc.lookups[i].type = desc.require_types[i] = tw_type_register(world, &(tw_type){names[i], TW_KIND_TAG});
        if (i < 31) tw_entity_create(world, &(tw_component){desc.require_types[i]}, 1);
    }
    tw_system *system = make_system(world, &desc);
    for (int i = 0; i < TW_MAX_LIST; i++) SYSTEM(world, names[i], .update = ignore_update);
    run_ticks(world, 1);
    CHECK(position_of(world, "Long") > position_of(world, "n31"));
    EQUAL(tw_system_inspect(system).access_count, 32);
    SAME_TEXT(tw_system_inspect(system).skipped, "no n31");
}
