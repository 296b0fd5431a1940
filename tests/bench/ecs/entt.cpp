/* Each row's work in EnTT. Rows that iterate come as a view and as an owning group, and the faster is the baseline. */
#include "game.h"
#include "harness.h"

#include <entt/entity/mixin.hpp>
#include <entt/entity/registry.hpp>

#include <cstdlib>
#include <utility>
#include <vector>

namespace {

template <size_t> struct Fragment {};
struct Stopped {};

struct World {
    entt::registry registry;
    std::vector<entt::entity> ids;
    uint32_t *order = nullptr;
    size_t round = 0;
    uint64_t sum = 0;
};

World &world_of(void *state) { return *static_cast<World *>(state); }

void spawn(World &w) {
    for (size_t i = 0; i < w.ids.size(); i++) {
        w.ids[i] = w.registry.create();
        w.registry.emplace<Position>(w.ids[i], position_of(i));
        w.registry.emplace<Velocity>(w.ids[i], velocity_of(i));
    }
}

void despawn(World &w) {
    for (entt::entity id : w.ids) w.registry.destroy(id);
}

void *create_movers(bench_size size) {
    World *w = new World;
    w->ids.resize(size.entities);
    spawn(*w);
    return w;
}

void *create_without_ids(bench_size size) {
    World &w = world_of(create_movers(size));
    w.ids = std::vector<entt::entity>();
    return &w;
}

void *create_used(bench_size size) {
    World &w = world_of(create_movers(size));
    despawn(w);
    return &w;
}

void *create_shuffled(bench_size size) {
    World &w = world_of(create_movers(size));
    w.order = bench_shuffled(size.entities);
    return &w;
}

void *create_swarm(bench_size size) {
    World *w = new World;
    for (uint32_t kind = 0; kind < SWARM_ARCHETYPES; kind++) {
        for (uint32_t i = 0, count = swarm_share((uint32_t)size.entities, kind); i < count; i++) {
            swarm_member member = swarm_member_at(0, kind, i);
            entt::entity id = w->registry.create();
            w->registry.emplace<Position>(id, member.position);
            w->registry.emplace<Velocity>(id, member.velocity);
            if (kind & SWARM_NOISY) w->registry.emplace<Noise>(id, member.noise);
            if (!(kind & SWARM_MORTAL)) continue;
            w->registry.emplace<Health>(id, member.health);
            w->registry.emplace<Stats>(id, member.stats);
            w->registry.emplace<Sprite>(id);
        }
    }
    return w;
}

template <size_t... Bit> void add_fragments(World &w, size_t i, size_t bits, std::index_sequence<Bit...>) {
    ((bits >> Bit & 1 ? w.registry.emplace<Fragment<Bit>>(w.ids[i]) : void()), ...);
}

void *create_fragmented(bench_size size) {
    World &w = world_of(create_movers(size));
    for (size_t i = 0; i < size.entities; i++) {
        add_fragments(w, i, i % size.variety, std::make_index_sequence<FRAGMENT_TAGS>());
    }
    return &w;
}

void *create_reactive(bench_size size) {
    World &w = world_of(create_movers(size));
    w.registry.storage<entt::reactive>().on_update<Position>();
    return &w;
}

void destroy(void *state) {
    free(world_of(state).order);
    delete &world_of(state);
}

uint64_t result(void *state) {
    entt::registry &registry = world_of(state).registry;
    uint64_t sum = world_of(state).sum;
    registry.view<Position>(entt::exclude<Stopped>).each([&](Position &p) { sum += digest(&p, sizeof p); });
    registry.view<Health>().each([&](Health &h) { sum += digest(&h, sizeof h); });
    registry.view<Sprite>().each([&](Sprite &s) { sum += digest(&s, sizeof s); });
    registry.view<Extra>().each([&](Extra &e) { sum += digest(&e, sizeof e); });
    return sum;
}

template <bool Grouped> void run_iterate(void *state) {
    entt::registry &registry = world_of(state).registry;
    auto kernel = [](Position &p, const Velocity &v) { move(&p, &v); };
    if constexpr (Grouped) registry.group<Position, const Velocity>().each(kernel);
    else registry.view<Position, const Velocity>().each(kernel);
}

template <bool Grouped> void run_seven(void *state) {
    entt::registry &registry = world_of(state).registry;
    run_iterate<Grouped>(state);
    registry.view<Noise>().each([](Noise &n) { swarm_shuffle(&n, 1); });
    registry.view<Velocity, const Position, const Noise>().each(
        [](Velocity &v, const Position &p, const Noise &n) { swarm_steer(&v, &p, &n, 1, STEP); });
    registry.view<Health>().each([](Health &h) { swarm_regenerate(&h, 1, STEP); });
    if constexpr (Grouped) {
        auto fighters = registry.group<Health, Stats, Sprite>();
        fighters.each([](Health &h, const Stats &s, Sprite &) { swarm_damage(&h, &s, 1, STEP); });
        fighters.each([](const Health &h, Stats &, Sprite &s) { swarm_animate(&s, &h, 1); });
    } else {
        registry.view<Health, const Stats>().each([](Health &h, const Stats &s) { swarm_damage(&h, &s, 1, STEP); });
        registry.view<Sprite, const Health>().each([](Sprite &s, const Health &h) { swarm_animate(&s, &h, 1); });
    }
    registry.view<Sprite, const Position>().each([](Sprite &s, const Position &p) { swarm_locate(&s, &p, 1); });
}

void clear(void *state) { world_of(state).registry.clear(); }

void run_create_bulk(void *state) {
    World &w = world_of(state);
    w.registry.create(w.ids.begin(), w.ids.end());
    w.registry.insert(w.ids.begin(), w.ids.end(), position_of(1));
    w.registry.insert(w.ids.begin(), w.ids.end(), velocity_of(1));
}

void add_each(World &w) {
    for (entt::entity id : w.ids) w.registry.emplace<Extra>(id, Extra{1, 2, 3});
}

void remove_each(World &w) {
    for (entt::entity id : w.ids) w.registry.erase<Extra>(id);
}

void add_some(World &w) {
    for (size_t i = 0; i < w.ids.size() / DEFERRED_ONE_IN; i++)
        w.registry.emplace<Extra>(w.ids[w.order[i]], Extra{1, 2, 3});
}

void remove_some(World &w) {
    for (size_t i = 0; i < w.ids.size() / DEFERRED_ONE_IN; i++) w.registry.erase<Extra>(w.ids[w.order[i]]);
}

void add_all(World &w) {
    auto view = w.registry.view<Position>();
    w.registry.insert(view.begin(), view.end(), Extra{1, 2, 3});
}

void remove_all(World &w) { w.registry.clear<Extra>(); }

void stop_each(World &w) {
    for (entt::entity id : w.ids) w.registry.emplace<Stopped>(id);
}

void start_each(World &w) {
    for (entt::entity id : w.ids) w.registry.erase<Stopped>(id);
}

/* A row that does something and undoes it. Its result covers the state after each half. */
template <void (*Do)(World &), void (*Undo)(World &)>
constexpr bench_contender there_and_back(const char *row, void *(*create)(bench_size)) {
    auto run = [](void *state) {
        Do(world_of(state));
        Undo(world_of(state));
    };
    auto both_results = [](void *state) {
        Do(world_of(state));
        uint64_t halfway = result(state);
        Undo(world_of(state));
        return scramble(halfway) + result(state);
    };
    return {row, "EnTT", create, run, both_results, destroy};
}

void run_get_random(void *state) {
    World &w = world_of(state);
    auto view = w.registry.view<const Position>();
    uint64_t sum = 0;
    for (size_t i = 0; i < w.ids.size(); i++) sum += (uint32_t)view.get<0>(w.ids[w.order[i]]).x;
    w.sum += sum;
}

template <bool Scattered> void run_changed(void *state) {
    World &w = world_of(state);
    const float mark = (float)(++w.round + 1);
    for (size_t nth = 0; nth < w.ids.size() / CHANGED_ONE_IN; nth++) {
        size_t i = changed_index(nth, w.round, w.ids.size(), Scattered);
        w.registry.replace<Position>(w.ids[i], Position{(float)nth, 0, mark});
    }
    auto &changed = w.registry.storage<entt::reactive>();
    changed.view<Position>().each([&](const Position &p) { w.sum += p.z == mark ? (uint32_t)p.x : 0; });
    changed.clear();
}

template <size_t> struct Component : Triple {};

entt::entity spawn_numbered(entt::registry &registry, Number number) {
    entt::entity id = registry.create();
    [&]<size_t... C>(std::index_sequence<C...>) {
        (registry.emplace<Component<C>>(id, game_value(number.value, C)), ...);
    }
    (std::make_index_sequence<GAME_COMPONENTS>());
    registry.emplace<Number>(id, number);
    return id;
}

template <size_t System> void run_system(entt::registry &registry) {
    using Written = Component<GAME_WRITTEN(System)>;
    using Read = const Component<GAME_READ(System)>;
    using Tag = Fragment<GAME_TAG(System)>;
    auto kernel = [](Written &written, Read &read) { game_blend(&written, &read); };
    if constexpr (GAME_FILTER(System) == GAME_EVERYONE) registry.view<Written, Read>().each(kernel);
    else if constexpr (GAME_FILTER(System) == GAME_TAGGED) registry.view<Written, Read, Tag>().each(kernel);
    else registry.view<Written, Read>(entt::exclude<Tag>).each(kernel);
}

template <size_t Tag> void toggle_tag(entt::registry &registry, entt::entity id) {
    if (!registry.remove<Fragment<Tag>>(id)) registry.emplace<Fragment<Tag>>(id);
}

void run_churn(void *state) {
    static constexpr void (*toggles[GAME_TAGS])(entt::registry &, entt::entity) = {
        toggle_tag<0>, toggle_tag<1>, toggle_tag<2>, toggle_tag<3>, toggle_tag<4>};
    World &w = world_of(state);
    [&]<size_t... System>(std::index_sequence<System...>) { (run_system<System>(w.registry), ...); }
    (std::make_index_sequence<GAME_SYSTEMS>());
    w.round++;
    for (Number number = {0}; number.value < w.ids.size(); number.value++) {
        entt::entity &id = w.ids[number.value];
        uint32_t fate = game_fate(number, w.round);
        if (fate < GAME_TAGS) toggles[fate](w.registry, id);
        if (fate != GAME_REPLACED) continue;
        w.registry.destroy(id);
        id = spawn_numbered(w.registry, number);
    }
}

void *create_churn(bench_size size) {
    World *w = new World;
    for (uint32_t i = 0; i < size.entities; i++) {
        w->ids.push_back(spawn_numbered(w->registry, {i}));
        add_fragments(*w, i, game_tags(i), std::make_index_sequence<GAME_TAGS>());
    }
    for (int tick = 0; tick < GAME_CHURN_TICKS; tick++) run_churn(w);
    return w;
}

uint64_t game_result(void *state) {
    uint64_t sum = 0;
    auto add = [&](const Triple &value) { sum += digest(&value, sizeof value); };
    [&]<size_t... C>(std::index_sequence<C...>) { (world_of(state).registry.view<Component<C>>().each(add), ...); }
    (std::make_index_sequence<GAME_COMPONENTS>());
    return sum;
}

} // namespace

const bench_contender bench_entt[] = {
    {"iterate", "EnTT view", create_movers, run_iterate<false>, result, destroy},
    {"iterate", "EnTT group", create_movers, run_iterate<true>, result, destroy},
    {"systems7", "EnTT view", create_swarm, run_seven<false>, result, destroy},
    {"systems7", "EnTT group", create_swarm, run_seven<true>, result, destroy},
    {"fragmented", "EnTT view", create_fragmented, run_iterate<false>, result, destroy},
    {"fragmented", "EnTT group", create_fragmented, run_iterate<true>, result, destroy},
    there_and_back<spawn, despawn>("create_destroy", create_used),
    {"create_bulk", "EnTT", create_movers, run_create_bulk, result, destroy, clear},
    there_and_back<add_each, remove_each>("add_remove", create_movers),
    there_and_back<add_some, remove_some>("add_remove_deferred", create_shuffled),
    there_and_back<add_each, remove_each>("add_remove_in_order", create_movers),
    there_and_back<add_all, remove_all>("add_remove_query", create_movers),
    there_and_back<stop_each, start_each>("toggle", create_movers),
    {"get_random", "EnTT", create_shuffled, run_get_random, result, destroy},
    {"get_many", "EnTT", create_shuffled, run_get_random, result, destroy},
    {"game_churn", "EnTT view", create_churn, run_churn, game_result, destroy},
    {"changed_contiguous", "EnTT reactive", create_reactive, run_changed<false>, result, destroy},
    {"changed_scattered", "EnTT reactive", create_reactive, run_changed<true>, result, destroy},
    {"memory", "EnTT", create_without_ids, nullptr, result, destroy},
    {},
};
