/* The search for ambiguous pairs, against a model that looks at one pair at a time. */
#include <stdlib.h>

#include "support/suite.h"

enum { SYSTEMS = 200, TYPES = 3, QUERIES = 2, NO_SYSTEM = -1 };

typedef enum role { ROLE_NONE, ROLE_READ, ROLE_WRITE, ROLE_EXCLUDE, ROLE_COUNT } role;

typedef struct model {
    char name[16];
    tw_system *system;
    int group, after; /* An earlier group, and an earlier sibling of the same rank. */
    bool is_group, in_order, is_last;
    role roles[QUERIES][TYPES], lookups[TYPES];
    tw_term terms[QUERIES][TYPES];
    tw_query_desc queries[QUERIES];
} model;

static const tw_type *const types[TYPES] = {&A_type, &B_type, &C_type};

static void do_nothing(tw_update *update) { (void)update; }

static tw_term term_for(int type, role use) {
    return (tw_term){.type = types[type],
                     .clause = use == ROLE_EXCLUDE ? TW_NONE : TW_ALL,
                     .flags = use == ROLE_WRITE ? TW_WRITE : 0};
}

static void invent_access(model *each, tw_system_desc *desc, unsigned *seed) {
    each->queries[0].name = "First";
    each->queries[1].name = "Second";
    for (int query = 0, count = 0; query < QUERIES; query++) {
        tw_query_desc *made = &each->queries[query];
        made->terms = each->terms[query];
        for (int type = 0; type < TYPES; type++) {
            role use = each->roles[query][type] = rand_r(seed) % 2 ? ROLE_NONE : (role)(rand_r(seed) % ROLE_COUNT);
            if (use) each->terms[query][made->term_count++] = term_for(type, use);
        }
        if (made->term_count) desc->queries[count++] = made;
    }
    if (rand_r(seed) % 8) return;
    int type = rand_r(seed) % TYPES;
    each->lookups[type] = rand_r(seed) % 2 ? ROLE_READ : ROLE_WRITE;
    desc->lookups[0] = term_for(type, each->lookups[type]);
}

static void invent(tw_world *world, model *all, int index, unsigned *seed) {
    model *each = &all[index];
    *each = (model){
        .group = NO_SYSTEM, .after = NO_SYSTEM, .is_group = rand_r(seed) % 12 == 0, .is_last = rand_r(seed) % 10 == 0};
    each->in_order = each->is_group && rand_r(seed) % 3 == 0;
    snprintf(each->name, sizeof each->name, "S%d", index);
    for (int i = 0; i < index; i++)
        if (all[i].is_group && rand_r(seed) % 8 == 0) each->group = i;
    for (int i = 0; i < index; i++)
        if (all[i].group == each->group && all[i].is_last == each->is_last && rand_r(seed) % 20 == 0) each->after = i;
    tw_system_desc desc = {.name = each->name,
                           .kind = each->is_group ? TW_SYSTEM_GROUP : TW_SYSTEM_ORDINARY,
                           .group = each->group == NO_SYSTEM ? NULL : all[each->group].name,
                           .after = {each->after == NO_SYSTEM ? NULL : all[each->after].name},
                           .order = each->is_last ? TW_ORDER_LAST : 0,
                           .in_order = each->in_order,
                           .update = each->is_group ? NULL : do_nothing};
    if (!each->is_group) invent_access(each, &desc, seed);
    each->system = make_system(world, &desc);
}

static bool uses(role use) { return use == ROLE_READ || use == ROLE_WRITE; }

static role strongest(const model *each, int type) {
    role found = each->lookups[type];
    for (int query = 0; query < QUERIES; query++)
        if (uses(each->roles[query][type]) && each->roles[query][type] > found) found = each->roles[query][type];
    return found;
}

static bool clash(role left, role right) {
    return uses(left) && uses(right) && (left == ROLE_WRITE || right == ROLE_WRITE);
}

static bool queries_clash(const role *left, const role *right) {
    bool found = false;
    for (int type = 0; type < TYPES; type++) {
        if ((uses(left[type]) && right[type] == ROLE_EXCLUDE) || (uses(right[type]) && left[type] == ROLE_EXCLUDE))
            return false;
        found |= clash(left[type], right[type]);
    }
    return found;
}

static bool systems_clash(const model *left, const model *right) {
    for (int type = 0; type < TYPES; type++)
        if ((left->lookups[type] || right->lookups[type]) && clash(strongest(left, type), strongest(right, type)))
            return true;
    for (int i = 0; i < QUERIES; i++)
        for (int j = 0; j < QUERIES; j++)
            if (queries_clash(left->roles[i], right->roles[j])) return true;
    return false;
}

static bool follows(const model *all, int later, int earlier) {
    while (later != NO_SYSTEM && later != earlier) later = all[later].after;
    return later == earlier;
}

static bool is_ordered(const model *all, int first, int second) {
    for (int left = first; left != NO_SYSTEM; left = all[left].group)
        for (int right = second; right != NO_SYSTEM; right = all[right].group) {
            int group = all[left].group;
            if (group != all[right].group) continue;
            return (group != NO_SYSTEM && all[group].in_order) || all[left].is_last != all[right].is_last ||
                   follows(all, left, right) || follows(all, right, left);
        }
    return false;
}

static bool is_ambiguous(const model *all, int first, int second) {
    return systems_clash(&all[first], &all[second]) && !is_ordered(all, first, second);
}

static int index_of(const tw_system *system) { return (int)strtol(tw_system_inspect(system).name + 1, NULL, 10); }

Test(order, the_ambiguous_pairs_of_random_schedules_are_those_of_the_model) {
    static model all[SYSTEMS];
    static tw_ambiguity found[SYSTEMS * SYSTEMS / 2];
    for (unsigned round = 1; round <= 20; round++) {
        unsigned seed = round;
        tw_world *world = tw_world_create(&(tw_world_desc){.workers = 1});
        for (int i = 0; i < SYSTEMS; i++) invent(world, all, i, &seed);
        uint32_t expected = 0, count = tw_systems_ambiguities(world, found, sizeof found / sizeof *found);
        for (int i = 0; i < SYSTEMS; i++)
            for (int j = i + 1; j < SYSTEMS; j++) expected += is_ambiguous(all, i, j);
        CHECK(expected > 0);
        EQUAL(count, expected);
        EQUAL(tw_systems_ambiguities(world, found, 7), expected);
        for (uint32_t i = 0; i < count; i++)
            CHECK(is_ambiguous(all, index_of(found[i].first), index_of(found[i].second)));
        tw_world_destroy(world);
    }
}
