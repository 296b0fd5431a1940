/* Types that claim the writing of others. */
#include "support/suite.h"

#define FILTERED(world, ...) tw_query_count(QUERY_WITH(world, TW_FILTER_WRITE_GROUPS, __VA_ARGS__))

WORLD_TEST(write_groups, affect_only_queries_that_filter_them_whenever_those_were_made) {
    tw_entity claimed = TW_SPAWN(world, TW_ZERO(W), TW_ZERO(A));
    TW_SPAWN(world, TW_ZERO(W));
    tw_query *early = QUERY_WITH(world, TW_FILTER_WRITE_GROUPS, WRITE(W));
    EQUAL(tw_query_count(early), 2);
    OK(tw_write_group_add(world, &W_type, &A_type));
    OK(tw_write_group_add(world, &W_type, &A_type));
    EQUAL(tw_query_count(early), 1);
    EQUAL(COUNT(world, WRITE(W)), 2);
    EQUAL(tw_type_inspect(world, &A_type).write_group_count, 1);

    tw_explanation explanation = tw_query_explain(early, claimed);
    EQUAL(explanation.exclusion, TW_EXCLUDED_WRITE_GROUP);
    SAME_TEXT(explanation.type->name, "A");
    SAME_TEXT(explanation.target->name, "W");
}

WORLD_TEST(write_groups, a_member_that_the_query_names_in_any_way_is_exempt) {
    OK(tw_write_group_add(world, &W_type, &A_type));
    TW_SPAWN(world, TW_ZERO(W), TW_ZERO(A), TW_ZERO(B));
    const tw_term names[] = {READ(A), WRITE(A), ANY(A), TERM(TW_PRESENT, A, 0), TERM(TW_OPTIONAL, A, 0)};
    for (uint32_t i = 0; i < LENGTH(names); i++) EQUAL(FILTERED(world, WRITE(W), names[i]), 1);
    EQUAL(FILTERED(world, WRITE(W), READ(B)), 0);
}

WORLD_TEST(write_groups, only_written_types_count_and_only_one_level_deep) {
    OK(tw_write_group_add(world, &W_type, &A_type));
    OK(tw_write_group_add(world, &A_type, &B_type));
    TW_SPAWN(world, TW_ZERO(W), TW_ZERO(A), TW_ZERO(B));
    EQUAL(FILTERED(world, READ(W)), 1);
    EQUAL(FILTERED(world, WRITE(W), READ(A)), 1);
    EQUAL(FILTERED(world, WRITE(W), WRITE(A)), 0);
    TW_SPAWN(world, TW_ZERO(W), TW_ZERO(B));
    EQUAL(FILTERED(world, WRITE(W)), 1);
}

WORLD_TEST(write_groups, a_member_that_is_turned_off_claims_nothing) {
    OK(tw_write_group_add(world, &W_type, &Shield_type));
    tw_entity entities[3];
    SPAWN_MANY(world, 3, entities, TW_ZERO(W), TW_ZERO(Shield));
    OK(tw_entity_enable(world, entities[1], &Shield_type, false));
    tw_query *query = QUERY_WITH(world, TW_FILTER_WRITE_GROUPS, WRITE(W));
    EQUAL(entities_visited(query), 1);
    EQUAL(tw_query_explain(query, entities[0]).exclusion, TW_EXCLUDED_WRITE_GROUP);
}
