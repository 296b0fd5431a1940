/* What the Criterion tests are written in: a world for each, and short ways to say the usual things about it. */
#pragma once

#include "rig.h"
#include "state.h"
#include "types.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <tickwire/observe.h>

/* A test that is given a new `world` twice: with the defaults, and with three workers and no optimization. */
#define WORLD_TEST(suite, name)                        \
    static void test_##name(tw_world *world);          \
    Test(suite, name) { in_both_worlds(test_##name); } \
    static void test_##name(tw_world *world)

void in_both_worlds(void (*test)(tw_world *world));

/* The call fails, and leaves all of the world as it was. */
#define REFUSED(world, error, ...)                   \
    do {                                             \
        uint64_t state_before = state_digest(world); \
        FAILS(world, error, __VA_ARGS__);            \
        EQUAL(state_digest(world), state_before);    \
    } while (0)

#define LAST_MESSAGE(world) (rig_of(world)->message)

#define SPAWN_MANY(world, count, out, ...) OK(tw_entities_create(world, TW_COMPONENTS(__VA_ARGS__), count, out))

/* Terms, and a description or a query made of them. */
#define TERM(clause, T, flags) \
    { &T##_type, clause, flags, NULL }
#define READ(T) TERM(TW_ALL, T, 0)
#define WRITE(T) TERM(TW_ALL, T, TW_WRITE)
#define CHANGED(T) TERM(TW_ALL, T, TW_CHANGED)
#define ANY(T) TERM(TW_ANY, T, 0)
#define NONE(T) TERM(TW_NONE, T, 0)
#define WHERE(T, number)                      \
    {                                         \
        &T##_type, TW_ALL, 0, &(T) { number } \
    }
#define DESC_WITH(options, ...) \
    (&(tw_query_desc){NULL, (tw_term[]){__VA_ARGS__}, LENGTH((tw_term[]){__VA_ARGS__}), options})
#define DESC(...) DESC_WITH(0, __VA_ARGS__)
#define QUERY_WITH(world, options, ...) make_query(world, DESC_WITH(options, __VA_ARGS__))
#define QUERY(world, ...) QUERY_WITH(world, 0, __VA_ARGS__)
#define COUNT(world, ...) tw_query_count(QUERY(world, __VA_ARGS__))

tw_query *make_query(tw_world *world, const tw_query_desc *desc);

/* Changes, for tw_entities_change and tw_query_change_all. */
#define ADDING(...) (&(tw_change){TW_COMPONENTS(__VA_ARGS__), NULL, 0})
#define REMOVING(T) (&(tw_change){NULL, 0, (const tw_type *[]){&T##_type}, 1})

#define SYSTEM(world, ...) make_system(world, &(tw_system_desc){__VA_ARGS__})
tw_system *make_system(tw_world *world, const tw_system_desc *desc);

void run_ticks(tw_world *world, int count);

/* Functions for systems that are there only for their access or their place. */
void ignore_chunk(tw_chunk *chunk);
void ignore_update(tw_update *update);

typedef struct tally {
    atomic_int entities;
    atomic_int chunks;
} tally;

/* A chunk function that counts into its context, a tally. */
void count_rows(tw_chunk *chunk);

/* The entities counted since the last call. */
int take_count(tally *counted);

/* Iterates the query, and returns the entities that it yielded or the chunks that it entered. */
int entities_visited(tw_query *query);
int chunks_entered(tw_query *query);

/* The world's version; the entity's chunk, with its change and order versions. */
uint64_t version_of(tw_world *world);
uint32_t chunk_of(tw_world *world, tw_entity entity);
tw_stamp stamp_of(tw_world *world, tw_entity entity, const tw_type *type);
uint64_t order_of(tw_world *world, tw_entity entity);
tw_archetype_info archetype_of(tw_world *world, tw_entity entity);
#define CHANGE_OF(world, entity, T) (stamp_of(world, entity, &T##_type).version)

/* Entities with Sample 0, 1, 2, ... and Fat, so 15 to a chunk. */
void spawn_samples(tw_world *world, uint32_t count, tw_entity *out);
