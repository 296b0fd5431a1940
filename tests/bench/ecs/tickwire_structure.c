/* Tickwire's side of the rows that create, destroy, move and look up entities. */
#include "tickwire_world.h"

#include <stdlib.h>

TW_QUERY(Everyone, (read, Position));

/* Defines run_NAME, which does something and undoes it, and NAME_result, which covers the state after each half. */
#define THERE_AND_BACK(name, there, back)               \
    static void run_##name(void *state) {               \
        there(state);                                   \
        back(state);                                    \
    }                                                   \
    static uint64_t name##_result(void *state) {        \
        there(state);                                   \
        uint64_t halfway = scene_result(state);         \
        back(state);                                    \
        return scramble(halfway) + scene_result(state); \
    }

static void *create_used(bench_size size) {
    scene *s = scene_create_movers(size);
    scene_despawn(s);
    return s;
}

THERE_AND_BACK(create_destroy, scene_spawn, scene_despawn)

static void *create_with_query(bench_size size) {
    scene *s = scene_create_movers(size);
    s->query = tw_query_create(s->world, &Everyone_query);
    return s;
}

static void destroy_all(void *state) { tw_query_destroy_all(((scene *)state)->query); }

static void run_create_bulk(void *state) {
    scene *s = state;
    tw_entities_create(s->world, TW_COMPONENTS(TW_WITH(Position, position_of(1)), TW_WITH(Velocity, velocity_of(1))),
                       (uint32_t)s->size.entities, s->ids);
}

static void add_each(scene *s) {
    for (size_t i = 0; i < s->size.entities; i++) TW_ADD(s->world, s->ids[i], Extra, {1, 2, 3});
}

static void remove_each(scene *s) {
    for (size_t i = 0; i < s->size.entities; i++) TW_REMOVE(s->world, s->ids[i], Extra);
}

THERE_AND_BACK(add_remove, add_each, remove_each)

/* The entities that commands are for: all in order or, in a shuffled scene, a random tenth. */
static size_t target_count(const scene *s) { return s->order ? s->size.entities / DEFERRED_ONE_IN : s->size.entities; }
static tw_entity target_at(const scene *s, size_t i) { return s->ids[s->order ? s->order[i] : i]; }

static void add_later(scene *s) {
    tw_commands *commands = tw_world_commands(s->world);
    for (size_t i = 0; i < target_count(s); i++) TW_CMD_ADD(commands, target_at(s, i), Extra, {1, 2, 3});
    tw_world_playback(s->world);
}

static void remove_later(scene *s) {
    tw_commands *commands = tw_world_commands(s->world);
    for (size_t i = 0; i < target_count(s); i++) TW_CMD_REMOVE(commands, target_at(s, i), Extra);
    tw_world_playback(s->world);
}

THERE_AND_BACK(deferred, add_later, remove_later)

static void add_all(scene *s) {
    tw_query_change_all(s->query, &(tw_change){.add = &TW_WITH(Extra, {1, 2, 3}), .add_count = 1});
}

static void remove_all(scene *s) {
    tw_query_change_all(s->query, &(tw_change){.remove = (const tw_type *[]){&Extra_type}, .remove_count = 1});
}

THERE_AND_BACK(whole_query, add_all, remove_all)

typedef Position SwitchedPosition;
TW_COMPONENT_WITH(SwitchedPosition, TW_ENABLEABLE, (x), (y), (z));

static void *create_switched(bench_size size) {
    scene *s = scene_create(size, &SwitchedPosition_type, 1);
    scene_spawn(s);
    return s;
}

static void switch_off(scene *s) {
    for (size_t i = 0; i < s->size.entities; i++) tw_entity_enable(s->world, s->ids[i], &SwitchedPosition_type, false);
}

static void switch_on(scene *s) {
    for (size_t i = 0; i < s->size.entities; i++) tw_entity_enable(s->world, s->ids[i], &SwitchedPosition_type, true);
}

THERE_AND_BACK(toggle, switch_off, switch_on)

static void *create_shuffled(bench_size size) {
    scene *s = scene_create_movers(size);
    s->order = bench_shuffled(size.entities);
    return s;
}

static void get_random(tw_batch *batch) {
    scene *s = batch->context;
    uint64_t sum = 0;
    for (size_t i = 0; i < s->size.entities; i++) sum += (uint32_t)TW_GET(s->world, s->ids[s->order[i]], Position)->x;
    s->sum += sum;
}

static void get_many(tw_batch *batch) {
    enum { AT_ONCE = 128 };
    scene *s = batch->context;
    uint64_t sum = 0;
    for (size_t first = 0; first < s->size.entities; first += AT_ONCE) {
        tw_entity ids[AT_ONCE];
        const void *values[AT_ONCE];
        uint32_t count = s->size.entities - first < AT_ONCE ? (uint32_t)(s->size.entities - first) : AT_ONCE;
        for (uint32_t i = 0; i < count; i++) ids[i] = s->ids[s->order[first + i]];
        tw_entities_get(s->world, ids, count, &Position_type, values);
        for (uint32_t i = 0; i < count; i++) sum += (uint32_t)((const Position *)values[i])->x;
    }
    s->sum += sum;
}

static void schedule_job(tw_update *update) { tw_job_schedule(update, update->context, NULL); }

static void *create_with_job(bench_size size, tw_batch_function *run) {
    scene *s = create_shuffled(size);
    tw_job_desc job = {.run = run, .context = s};
    tw_system_add(s->world, &(tw_system_desc){"Get", .update = schedule_job, .lookups = {{&Position_type}},
                                              .context = &job, .context_size = sizeof job});
    return s;
}

static void *create_get_random(bench_size size) { return create_with_job(size, get_random); }
static void *create_get_many(bench_size size) { return create_with_job(size, get_many); }

static void *create_without_ids(bench_size size) {
    scene *s = scene_create_movers(size);
    free(s->ids);
    s->ids = NULL;
    return s;
}

typedef struct Cell {
    uint32_t number;
} Cell;
TW_SHARED(Cell, (number));
TW_QUERY(InCell, (read, Cell));

static void *create_cells(bench_size size) {
    scene *s = scene_create(size, &Position_type, 1);
    for (size_t i = 0; i < size.entities; i++) {
        s->ids[i] =
            TW_SPAWN(s->world, TW_WITH(Position, position_of(i)), TW_WITH(Cell, {(uint32_t)(i % size.variety)}));
    }
    s->query = tw_query_create(s->world, &InCell_query);
    return s;
}

/* Every entity moves on to the next cell. */
static void run_shared_assign(void *state) {
    scene *s = state;
    s->round++;
    for (size_t i = 0; i < s->size.entities; i++) {
        TW_SET(s->world, s->ids[i], Cell, {(uint32_t)((i + s->round) % s->size.variety)});
    }
}

/* Counts each cell's entities through a filter. */
static void run_shared_filter(void *state) {
    scene *s = state;
    s->sum = 0;
    for (Cell cell = {0}; cell.number < s->size.variety; cell.number++) {
        tw_query_set_shared(s->query, &Cell_type, &cell);
        s->sum += tw_query_count(s->query);
    }
}

static uint64_t cells_result(void *state) {
    scene *s = state;
    run_shared_filter(s);
    scene_expect("entities in all cells", s->sum, s->size.entities);
    scene_expect("the first entity's cell", TW_GET(s->world, s->ids[0], Cell)->number, s->round % s->size.variety);
    return s->sum;
}

const bench_contender bench_tickwire_structure[] = {
    {"create_destroy", "Tickwire", create_used, run_create_destroy, create_destroy_result, scene_destroy},
    {"create_bulk", "Tickwire", create_with_query, run_create_bulk, scene_result, scene_destroy, destroy_all},
    {"add_remove", "Tickwire", scene_create_movers, run_add_remove, add_remove_result, scene_destroy},
    {"add_remove_deferred", "Tickwire", create_shuffled, run_deferred, deferred_result, scene_destroy},
    {"add_remove_in_order", "Tickwire", scene_create_movers, run_deferred, deferred_result, scene_destroy},
    {"add_remove_query", "Tickwire", create_with_query, run_whole_query, whole_query_result, scene_destroy},
    {"toggle", "Tickwire", create_switched, run_toggle, toggle_result, scene_destroy},
    {"get_random", "Tickwire", create_get_random, scene_tick, scene_result, scene_destroy},
    {"get_many", "Tickwire", create_get_many, scene_tick, scene_result, scene_destroy},
    {"memory", "Tickwire", create_without_ids, NULL, scene_result, scene_destroy},
    {"shared_assign", "Tickwire", create_cells, run_shared_assign, cells_result, scene_destroy},
    {"shared_filter", "Tickwire", create_cells, run_shared_filter, cells_result, scene_destroy},
    {0},
};
