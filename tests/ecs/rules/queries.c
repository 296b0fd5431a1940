/* Clauses, filters, order, counts and explanations. */
#include "support/suite.h"

/* So many of each that a count tells which were matched. */
enum { BARE = 1, WITH_A = 2, SHIELD_ON = 4, SHIELD_OFF = 8, A_AND_SHIELD_OFF = 16, ALL = 31 };

static void spawn_each_combination(tw_world *world) {
    SPAWN_MANY(world, SHIELD_OFF, NULL, TW_ZERO(Sample), TW_ZERO(Shield));
    SPAWN_MANY(world, A_AND_SHIELD_OFF, NULL, TW_ZERO(Sample), TW_ZERO(Shield), TW_ZERO(A));
    OK(tw_query_enable_all(QUERY(world, READ(Shield)), &Shield_type, false));
    SPAWN_MANY(world, SHIELD_ON, NULL, TW_ZERO(Sample), TW_ZERO(Shield));
    SPAWN_MANY(world, WITH_A, NULL, TW_ZERO(Sample), TW_ZERO(A));
    SPAWN_MANY(world, BARE, NULL, TW_ZERO(Sample));
}

WORLD_TEST(clauses, all_wants_each_type_there_and_on) {
    spawn_each_combination(world);
    EQUAL(COUNT(world, READ(A)), WITH_A + A_AND_SHIELD_OFF);
    EQUAL(COUNT(world, READ(Shield)), SHIELD_ON);
    EQUAL(COUNT(world, READ(A), READ(Shield)), 0);
}

WORLD_TEST(clauses, any_wants_one_type_there_and_on) {
    spawn_each_combination(world);
    EQUAL(COUNT(world, ANY(Shield), ANY(Stunned)), SHIELD_ON);
    EQUAL(COUNT(world, ANY(Shield), ANY(A)), WITH_A + SHIELD_ON + A_AND_SHIELD_OFF);
    EQUAL(COUNT(world, READ(Sample), ANY(B)), 0);
}

WORLD_TEST(clauses, none_wants_each_type_missing_or_off) {
    spawn_each_combination(world);
    EQUAL(COUNT(world, NONE(A)), BARE + SHIELD_ON + SHIELD_OFF);
    EQUAL(COUNT(world, NONE(Shield)), ALL - SHIELD_ON);
}

WORLD_TEST(clauses, disabled_wants_each_type_there_and_off) {
    spawn_each_combination(world);
    EQUAL(COUNT(world, TERM(TW_DISABLED, Shield, 0)), SHIELD_OFF + A_AND_SHIELD_OFF);
}

WORLD_TEST(clauses, absent_wants_each_type_missing) {
    spawn_each_combination(world);
    EQUAL(COUNT(world, TERM(TW_ABSENT, Shield, 0)), BARE + WITH_A);
}

WORLD_TEST(clauses, present_wants_each_type_there_on_or_off) {
    spawn_each_combination(world);
    EQUAL(COUNT(world, TERM(TW_PRESENT, Shield, 0)), ALL - BARE - WITH_A);
}

WORLD_TEST(clauses, ignoring_enable_bits_leaves_the_tests_of_the_archetype) {
    spawn_each_combination(world);
    EQUAL(tw_query_count(QUERY_WITH(world, TW_IGNORE_ENABLED, READ(Shield))), ALL - BARE - WITH_A);
    EQUAL(tw_query_count(QUERY_WITH(world, TW_IGNORE_ENABLED, TERM(TW_DISABLED, Shield, 0))), ALL - BARE - WITH_A);
    EQUAL(tw_query_count(QUERY_WITH(world, TW_IGNORE_ENABLED, NONE(Shield))), ALL);
}

WORLD_TEST(clauses, a_query_without_terms_matches_everything) {
    spawn_each_combination(world);
    EQUAL(entities_visited(make_query(world, &(tw_query_desc){0})), ALL);
}

TW_QUERY(Dressed, (read, Sample, samples), (none, Frozen), (optional_write, A, a), (optional, Cell, cell));

static void copy_cell_to_a(tw_chunk *chunk) {
    Dressed view = Dressed_view(chunk);
    EQUAL(view.a != NULL, tw_chunk_has(chunk, &A_type));
    EQUAL(view.cell != NULL, tw_chunk_has(chunk, &Cell_type));
    if (view.a && view.cell)
        TW_EACH(chunk, row) view.a[row].value = view.cell->value;
    count_rows(chunk);
}

WORLD_TEST(clauses, an_optional_term_gives_a_column_or_null) {
    spawn_each_combination(world);
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(A), TW_WITH(Cell, {7}));
    tally seen = {0};
    OK(tw_query_each(make_query(world, &Dressed_query), copy_cell_to_a, &seen));
    EQUAL(seen.entities, ALL + 1);
    EQUAL(TW_GET(world, entity, A)->value, 7);
}

typedef struct sequence {
    int32_t values[256];
    int count;
    int limit;
} sequence;

static void list_samples(tw_chunk *chunk) {
    sequence *list = chunk->context;
    TW_EACH(chunk, row) {
        EQUAL(tw_chunk_index(chunk, row), list->count);
        list->values[list->count++] = ((const Sample *)chunk->columns[0])[row].value;
        if (list->count == list->limit) {
            chunk->stop = true;
            break;
        }
    }
}

WORLD_TEST(queries, go_by_archetype_then_chunk_then_row_and_pick_up_later_archetypes) {
    tw_query *query = QUERY(world, READ(Sample));
    EQUAL(tw_query_count(query), 0);
    tw_entity first = TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(Fat));
    TW_SPAWN(world, TW_WITH(Sample, {40}));
    OK(tw_entity_destroy(world, first));
    spawn_samples(world, 40, NULL);
    TW_SPAWN(world, TW_WITH(Sample, {41}), TW_ZERO(A));
    sequence list = {0};
    OK(tw_query_each(query, list_samples, &list));
    EQUAL(list.count, 42);
    for (int i = 0; i < 42; i++) EQUAL(list.values[i], i);

    list = (sequence){.limit = 17};
    OK(tw_query_each(query, list_samples, &list));
    EQUAL(list.count, 17);
}

WORLD_TEST(queries, the_row_loop_visits_exactly_the_matching_rows) {
    tw_entity entities[128];
    for (int i = 0; i < 128; i++) entities[i] = TW_SPAWN(world, TW_WITH(Sample, {i}), TW_ZERO(Shield));
    tw_query *query = QUERY(world, READ(Sample), READ(Shield));
    const uint64_t ones = UINT64_MAX, top = 1ull << 63;
    const uint64_t masks[][2] = {{ones, ones},  {ones, 0}, {0, ones},           {top, 1}, {1, top}, {0, top},
                                 {~1ull, ~top}, {0, 0},    {ones / 3, ones / 5}};
    for (uint32_t m = 0; m < LENGTH(masks); m++) {
        sequence expected = {0}, found = {0};
        for (int i = 0; i < 128; i++) {
            bool on = masks[m][i / 64] >> (i % 64) & 1;
            OK(tw_entity_enable(world, entities[i], &Shield_type, on));
            if (on) expected.values[expected.count++] = i;
        }
        OK(tw_query_each(query, list_samples, &found));
        CHECK(memcmp(&found, &expected, sizeof found) == 0);
        found = (sequence){.limit = 1};
        OK(tw_query_each(query, list_samples, &found));
        EQUAL(found.count, expected.count > 0);
    }
}

static void count_pairs(tw_chunk *chunk) {
    tw_query **query = chunk->context;
    const void *own = chunk->columns[0];
    EQUAL(entities_visited(*query), 30);
    CHECK(chunk->columns[0] == own);
}

WORLD_TEST(queries, one_can_be_iterated_within_itself) {
    spawn_samples(world, 30, NULL);
    tw_query *query = QUERY(world, READ(Sample));
    OK(tw_query_each(query, count_pairs, &query));
}

WORLD_TEST(filters, every_shared_filter_must_hold_and_any_one_change_filter_must_fire) {
    tw_entity entities[4];
    for (int i = 0; i < 4; i++) {
        entities[i] = TW_SPAWN(world, TW_ZERO(A), TW_ZERO(B), TW_ZERO(C), TW_ZERO(W), TW_WITH(Cell, {i % 2}),
                               TW_WITH(Team, {i / 2}));
    }
    tw_query *query = QUERY(world, CHANGED(A), CHANGED(B), CHANGED(C), READ(W), WHERE(Cell, 1), WHERE(Team, 0));
    EQUAL(tw_query_count(query), 1);
    const tw_type *types[] = {&A_type, &B_type, &C_type, &W_type};
    for (int t = 0; t < 4; t++) {
        tw_query_set_since(query, version_of(world));
        for (int i = 0; i < 4; i++) CHECK(tw_entity_modify(world, entities[i], types[t]));
        EQUAL(entities_visited(query), t < 3);
        EQUAL(entities_visited(query), t < 3);
    }
}

WORLD_TEST(filters, there_can_be_as_many_as_terms) {
    tw_term terms[TW_MAX_TERMS];
    tw_component components[TW_MAX_TERMS];
    for (int i = 0; i < TW_MAX_TERMS; i++) {
        char name[32];
        snprintf(name, sizeof name, "Type%d", i);
        tw_type type = {name, i % 2 ? TW_KIND_SHARED : TW_KIND_DATA, .fields = Sample_fields, .field_count = 1};
        components[i] = (tw_component){.type = tw_type_register(world, &type)};
        terms[i] = (tw_term){components[i].type, TW_ALL, TW_CHANGED, i % 2 ? &Sample_type.inline_capacity : NULL};
    }
    tw_entity entity = tw_entity_create(world, components, TW_MAX_TERMS);
    tw_query *query = make_query(world, &(tw_query_desc){.terms = terms, .term_count = TW_MAX_TERMS});
    tw_query_set_since(query, version_of(world));
    EQUAL(entities_visited(query), 0);
    CHECK(tw_entity_modify(world, entity, terms[TW_MAX_TERMS - 2].type));
    EQUAL(entities_visited(query), 1);
    OK(tw_entity_set(world, entity, terms[TW_MAX_TERMS - 1].type, &(Sample){1}));
    EQUAL(entities_visited(query), 0);
    REFUSED(world, TW_ERROR_LIMIT, TW_ADD_ZERO(world, entity, Marked));
}

WORLD_TEST(filters, an_order_filter_fires_where_an_entity_came_or_went) {
    tw_entity entities[45];
    spawn_samples(world, 45, entities);
    tw_query *query = QUERY_WITH(world, TW_ORDER_CHANGED, READ(Sample));
    tw_query_set_since(query, version_of(world));
    OK(TW_SET(world, entities[0], Sample, {1}));
    CHECK(tw_query_is_empty(query));
    OK(tw_entity_destroy(world, entities[20]));
    EQUAL(tw_query_count(query), 14);
}

static void look_back_once(tw_update *update) {
    tw_query *query = tw_system_inspect(update->system).queries[0];
    if (update->tick == 2) tw_query_set_since(query, 0);
    ((int *)update->context)[update->tick - 1] = entities_visited(query);
}

WORLD_TEST(filters, a_baseline_that_a_system_gives_lasts_for_that_update) {
    spawn_samples(world, 5, NULL);
    int seen[3];
    SYSTEM(world, "Reader", .update = look_back_once, .queries = {DESC(CHANGED(Sample))}, .context = seen);
    run_ticks(world, 3);
    CHECK(seen[0] == 5 && seen[1] == 5 && seen[2] == 0);
}

WORLD_TEST(filters, counts_apply_filters_and_bits_and_their_unfiltered_forms_neither) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Shield), TW_WITH(Cell, {1}));
    TW_SPAWN(world, TW_ZERO(Shield), TW_WITH(Cell, {2}));
    tw_query *query = QUERY(world, CHANGED(Shield), WHERE(Cell, 1));
    CHECK(tw_query_count(query) == 1 && !tw_query_is_empty(query));
    OK(tw_entity_enable(world, entity, &Shield_type, false));
    CHECK(tw_query_count(query) == 0 && tw_query_is_empty(query));
    tw_query_set_since(query, version_of(world));
    CHECK(tw_query_count_unfiltered(query) == 2 && !tw_query_is_empty_unfiltered(query));
    CHECK(tw_query_is_empty_unfiltered(QUERY(world, READ(A))));
    CHECK(tw_query_matches(query, entity) && !tw_query_matches(QUERY(world, READ(A)), entity));
}

static void check_reason(tw_query *query, tw_entity entity, tw_exclusion exclusion, tw_clause clause,
                         const char *type) {
    tw_explanation explanation = tw_query_explain(query, entity);
    EQUAL(explanation.exclusion, exclusion);
    if (exclusion == TW_EXCLUDED_CLAUSE || exclusion == TW_EXCLUDED_ENABLE_BIT) EQUAL(explanation.clause, clause);
    CHECK(explanation.text[0]);
    if (!type) return;
    SAME_TEXT(explanation.type->name, type);
    MENTIONS(explanation.text, type);
}

WORLD_TEST(explanations, name_what_excludes_an_entity) {
    tw_query *query = QUERY(world, CHANGED(A), ANY(B), NONE(Frozen), NONE(Stunned), TERM(TW_ABSENT, C, 0),
                            TERM(TW_DISABLED, Shield, 0), WHERE(Cell, 1));
    tw_entity entity = TW_SPAWN(world, TW_ZERO(B), TW_ZERO(Shield), TW_WITH(Cell, {1}));
    check_reason(query, entity, TW_EXCLUDED_CLAUSE, TW_ALL, "A");
    OK(TW_ADD_ZERO(world, entity, A));
    check_reason(query, entity, TW_EXCLUDED_ENABLE_BIT, TW_DISABLED, "Shield");
    OK(tw_entity_enable(world, entity, &Shield_type, false));
    check_reason(query, entity, TW_INCLUDED, TW_ALL, NULL);

    const struct {
        const tw_type *type;
        tw_exclusion exclusion;
        tw_clause clause;
    } obstacles[] = {{&Frozen_type, TW_EXCLUDED_CLAUSE, TW_NONE},
                     {&C_type, TW_EXCLUDED_CLAUSE, TW_ABSENT},
                     {&Stunned_type, TW_EXCLUDED_ENABLE_BIT, TW_NONE},
                     {&tw_prefab_type, TW_EXCLUDED_HIDDEN},
                     {&tw_disabled_type, TW_EXCLUDED_HIDDEN}};
    for (uint32_t i = 0; i < LENGTH(obstacles); i++) {
        OK(tw_entity_add(world, entity, obstacles[i].type, NULL));
        check_reason(query, entity, obstacles[i].exclusion, obstacles[i].clause, obstacles[i].type->name);
        OK(tw_entity_remove(world, entity, obstacles[i].type));
    }
    tw_query_set_since(query, version_of(world));
    check_reason(query, entity, TW_EXCLUDED_UNCHANGED, TW_ALL, NULL);
    OK(TW_SET(world, entity, Cell, {2}));
    check_reason(query, entity, TW_EXCLUDED_SHARED, TW_ALL, "Cell");
    OK(TW_REMOVE(world, entity, B));
    check_reason(query, entity, TW_EXCLUDED_CLAUSE, TW_ANY, "B");
    OK(tw_entity_destroy(world, entity));
    check_reason(query, entity, TW_EXCLUDED_DEAD, TW_ALL, NULL);
}

WORLD_TEST(whole_queries, adding_and_removing_leave_rows_in_place_where_the_capacity_stays) {
    tw_entity entities[1000];
    for (int i = 0; i < 1000; i++) entities[i] = TW_SPAWN(world, TW_WITH(Sample, {i}));
    uint64_t created = version_of(world);
    const Sample *address = TW_GET(world, entities[500], Sample);
    tw_query *query = QUERY(world, READ(Sample));
    OK(tw_query_change_all(query, ADDING(TW_WITH(A, {7}), TW_ZERO(Stunned))));
    EQUAL(COUNT(world, READ(A), READ(Stunned)), 1000);
    EQUAL(TW_GET(world, entities[999], A)->value, 7);
    CHECK(CHANGE_OF(world, entities[999], Sample) == created && CHANGE_OF(world, entities[999], A) == created + 1);
    EQUAL(order_of(world, entities[0]), created + 1);
    OK(tw_query_change_all(query, REMOVING(A)));
    EQUAL(COUNT(world, READ(A)), 0);
    CHECK(TW_GET(world, entities[500], Sample) == address);
    OK(tw_query_change_all(query, ADDING(TW_ZERO(Fat))));
    for (int i = 0; i < 1000; i++) EQUAL(TW_GET(world, entities[i], Sample)->value, i);
}

WORLD_TEST(whole_queries, only_the_rows_that_match_are_touched) {
    tw_entity entities[300];
    SPAWN_MANY(world, 300, entities, TW_ZERO(Shield), TW_ZERO(Stunned), TW_ZERO(Cell));
    for (int i = 0; i < 200; i += 2) OK(tw_entity_enable(world, entities[i], &Shield_type, false));
    tw_query *shielded = QUERY(world, READ(Shield));
    OK(tw_query_enable_all(shielded, &Stunned_type, false));
    OK(tw_query_change_all(shielded, ADDING(TW_WITH(Cell, {1}))));
    OK(tw_query_change_all(shielded, ADDING(TW_ZERO(Marked))));
    EQUAL(COUNT(world, READ(Marked), WHERE(Cell, 1), NONE(Stunned)), 200);
    EQUAL(COUNT(world, NONE(Marked), WHERE(Cell, 0), READ(Stunned)), 100);
    OK(tw_entity_enable(world, entities[1], &Shield_type, false));
    OK(tw_query_destroy_all(shielded));
    for (int i = 0; i < 300; i++) EQUAL(tw_entity_exists(world, entities[i]), i == 1 || (i < 200 && i % 2 == 0));
}

WORLD_TEST(whole_queries, one_that_yields_nothing_changes_nothing) {
    TW_SPAWN(world, TW_ZERO(Shield));
    tw_query *query = QUERY(world, READ(A), READ(Shield));
    uint64_t state = state_digest(world);
    OK(tw_query_change_all(query, ADDING(TW_ZERO(Marked))));
    OK(tw_query_enable_all(query, &Shield_type, false));
    OK(tw_query_destroy_all(query));
    EQUAL(state_digest(world), state);
}
