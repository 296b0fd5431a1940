/* Validating a whole world: its storage, its queries' caches and the order of its systems. */
#include "schedule/validate.h"

#include "query/query.h"
#include "schedule/order.h"
#include "storage/validate.h"
#include "workers/guard.h"
#include "workers/pool.h"

#include <tickwire/inspect.h>

/* A cache that claims to be current lists each block of each matching archetype, in order, and no other. */
static const char *check_query(const tw_world *world, const tw_query *query) {
    if (query->revision != world->queries.revision) return NULL;
    uint32_t next = 0;
    for (uint32_t id = 0; id < world->storage.archetypes.count; id++) {
        const tw_archetype *archetype = world->storage.archetypes.items[id];
        if (!archetype->first || tw_query_failed_term(query, archetype)) continue;
        for (const tw_block *block = archetype->first; block; block = block->next) {
            TW_REQUIRE(next < query->spans.count);
            const tw_span *span = &query->spans.items[next++];
            TW_REQUIRE(span->block == block && span->match->archetype == archetype);
            TW_REQUIRE(span->begin == 0 && span->end == block->slot_count);
            TW_REQUIRE(span->binding->block == block && span->binding->match == span->match);
            for (uint32_t i = 0; i < query->desc.term_count; i++) {
                int column = span->match->columns[i];
                TW_REQUIRE(span->binding->words[i].data == (column < 0 ? NULL : block->columns[column].data));
            }
        }
    }
    TW_REQUIRE(next == query->spans.count);
    return NULL;
}

static const char *check_order(const tw_schedule *schedule) {
    TW_REQUIRE(schedule->order.count == schedule->systems.count && schedule->cursor <= schedule->order.count);
    for (uint32_t i = 0; i < schedule->order.count; i++) {
        const tw_system *system = schedule->order.items[i], *group = system->group;
        TW_REQUIRE(system->position == i && system->end > i);
        TW_REQUIRE(system->kind == TW_SYSTEM_GROUP || system->end == i + 1);
        TW_REQUIRE(!group || (group->position < i && system->end <= group->end));
        const tw_system *sibling = group && system->end < group->end ? schedule->order.items[system->end] : NULL;
        TW_REQUIRE(!sibling || (sibling->group == group && tw_system_rank(system) <= tw_system_rank(sibling)));
    }
    for (uint32_t i = 0; i < schedule->constraints.count; i++) {
        const tw_constraint *constraint = &schedule->constraints.items[i];
        TW_REQUIRE(constraint->before->end <= constraint->after->position);
    }
    return NULL;
}

static const char *check_world(const tw_world *world) {
    TW_CHECK(tw_storage_check(world));
    for (const tw_query *query = world->queries.first; query; query = query->next) TW_CHECK(check_query(world, query));
    const tw_schedule *schedule = &world->schedule;
    for (uint32_t i = 0; i < schedule->systems.count; i++) {
        const tw_system *system = schedule->systems.items[i];
        TW_REQUIRE(system->id == i + 1 && system->last_version <= world->version);
    }
    TW_REQUIRE(schedule->place || !world->jobs.nodes.count);
    return schedule->order.count ? check_order(schedule) : NULL;
}

void tw_world_assert_valid(const tw_world *world) {
    const char *broken = check_world(world);
    if (broken) tw_abort(broken, __FILE__, __LINE__);
}

tw_error tw_world_validate(tw_world *world) {
    TW_TRY(tw_guard_main(world, __func__));
    tw_pool_wait(world, NULL);
    const char *broken = check_world(world);
    return broken ? tw_fail(world, TW_ERROR_CORRUPT, "the world is damaged: it is not true that %s", broken) : TW_OK;
}
