/* Binds the swarm's kernels to queries, and creates its entities. */
#include "scene.h"

#if defined(__x86_64__)
#define TARGET_AVX2 __attribute__((target("avx2")))
#define HAS_AVX2 __builtin_cpu_supports("avx2")
#else
#define TARGET_AVX2
#define HAS_AVX2 false
#endif

/* Compiles a chunk function twice: as NAME for any CPU, and as NAME_avx2. None of the types is enableable, so no row is
 * ever masked and a kernel can take the whole chunk. */
#define CHUNK_FUNCTIONS(name, Query, call)                 \
    static void name(tw_chunk *chunk) {                    \
        Query q = Query##_view(chunk);                     \
        call;                                              \
    }                                                      \
    TARGET_AVX2 static void name##_avx2(tw_chunk *chunk) { \
        Query q = Query##_view(chunk);                     \
        call;                                              \
    }

TW_QUERY(Moving, (write, Position, position), (read, Velocity, velocity));
CHUNK_FUNCTIONS(move, Moving, swarm_move(q.position, q.velocity, chunk->count, chunk->dt))

TW_QUERY(Shuffling, (write, Noise, noise));
CHUNK_FUNCTIONS(shuffle, Shuffling, swarm_shuffle(q.noise, chunk->count))

TW_QUERY(Steering, (write, Velocity, velocity), (read, Position, position), (read, Noise, noise));
CHUNK_FUNCTIONS(steer, Steering, swarm_steer(q.velocity, q.position, q.noise, chunk->count, chunk->dt))

TW_QUERY(Healing, (write, Health, health));
CHUNK_FUNCTIONS(regenerate, Healing, swarm_regenerate(q.health, chunk->count, chunk->dt))

TW_QUERY(Fighting, (write, Health, health), (read, Stats, stats));
CHUNK_FUNCTIONS(damage, Fighting, swarm_damage(q.health, q.stats, chunk->count, chunk->dt))

TW_QUERY(Animated, (write, Sprite, sprite), (read, Health, health));
CHUNK_FUNCTIONS(animate, Animated, swarm_animate(q.sprite, q.health, chunk->count))

TW_QUERY(Located, (write, Sprite, sprite), (read, Position, position));
CHUNK_FUNCTIONS(locate, Located, swarm_locate(q.sprite, q.position, chunk->count))

void swarm_add_systems(tw_world *world, bool simd) {
    static const struct {
        const char *name;
        const tw_query_desc *query;
        tw_chunk_function *plain, *avx2;
    } systems[] = {
        {"Move", &Moving_query, move, move_avx2},         {"Shuffle", &Shuffling_query, shuffle, shuffle_avx2},
        {"Steer", &Steering_query, steer, steer_avx2},    {"Regenerate", &Healing_query, regenerate, regenerate_avx2},
        {"Damage", &Fighting_query, damage, damage_avx2}, {"Animate", &Animated_query, animate, animate_avx2},
        {"Locate", &Located_query, locate, locate_avx2},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        tw_system_add(world, &(tw_system_desc){
                                 .name = systems[i].name,
                                 .query = systems[i].query,
                                 .each_chunk = simd && HAS_AVX2 ? systems[i].avx2 : systems[i].plain,
                                 .parallel = true,
                                 .no_commands = true,
                                 .after = {i ? systems[i - 1].name : NULL},
                             });
    }
}

uint32_t swarm_share(uint32_t entities, uint32_t archetype) {
    return entities / SWARM_ARCHETYPES + (archetype < entities % SWARM_ARCHETYPES);
}

/* Peaks at zero, so that the swarm is a cloud and not a cube. */
static float spread(tw_random *random) {
    float sum = 0;
    for (int i = 0; i < 3; i++) sum += tw_random_between(random, -SWARM_EXTENT / 3, SWARM_EXTENT / 3);
    return sum;
}

static uint32_t nonzero_bits(tw_random *random) { return (uint32_t)tw_random_next(random) | 1; }

swarm_member swarm_member_at(uint64_t seed, uint32_t archetype, uint32_t index) {
    tw_random key = {seed ^ ((uint64_t)archetype << 32 | index)};
    tw_random random = {tw_random_next(&key)};
    swarm_member member;

    /* One draw a statement: C leaves the order within an initialiser open. */
    member.position.x = spread(&random);
    member.position.y = spread(&random);
    member.position.z = spread(&random);
    member.noise.x = nonzero_bits(&random);
    member.noise.y = nonzero_bits(&random);
    member.noise.z = nonzero_bits(&random);
    member.noise.w = nonzero_bits(&random);
    member.health = (Health){tw_random_between(&random, 1, 100), 100};
    member.stats.attack = tw_random_between(&random, 8, 24);
    member.stats.defence = tw_random_between(&random, 0, 8);

    /* Those that steer circle the origin. Nothing turns the others back, so they only drift. */
    float spin = archetype & SWARM_NOISY ? tw_random_between(&random, 0.08f, 0.16f) : 0.002f;
    member.velocity = (Velocity){-member.position.y * spin, member.position.x * spin, 0};
    return member;
}

enum { BATCH = 1024 };

static tw_error add_batch(tw_world *world, uint32_t archetype, uint32_t first, uint32_t count) {
    Position positions[BATCH];
    Velocity velocities[BATCH];
    Noise noises[BATCH];
    Health healths[BATCH];
    Stats stats[BATCH];
    uint64_t seed = tw_world_inspect(world).seed;
    for (uint32_t i = 0; i < count; i++) {
        swarm_member member = swarm_member_at(seed, archetype, first + i);
        positions[i] = member.position;
        velocities[i] = member.velocity;
        noises[i] = member.noise;
        healths[i] = member.health;
        stats[i] = member.stats;
    }

    tw_component components[6] = {TW_VALUES(Position, positions), TW_VALUES(Velocity, velocities)};
    uint32_t component_count = 2;
    if (archetype & SWARM_NOISY) components[component_count++] = TW_VALUES(Noise, noises);
    if (archetype & SWARM_MORTAL) {
        components[component_count++] = TW_VALUES(Health, healths);
        components[component_count++] = TW_VALUES(Stats, stats);
        components[component_count++] = TW_ZERO(Sprite);
    }
    return tw_entities_create(world, components, component_count, count, NULL);
}

tw_error swarm_add_entities(tw_world *world, uint32_t entities) {
    for (uint32_t archetype = 0; archetype < SWARM_ARCHETYPES; archetype++) {
        uint32_t share = swarm_share(entities, archetype);
        for (uint32_t first = 0; first < share; first += BATCH) {
            tw_error error = add_batch(world, archetype, first, share - first < BATCH ? share - first : BATCH);
            if (error) return error;
        }
    }
    return TW_OK;
}
