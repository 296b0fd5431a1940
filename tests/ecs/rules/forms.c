/* Fields and types beyond the plain ones: bit-fields, alignment, buffers without room, and declared write groups. */
#include "snapshots/stored.h"
#include "support/suite.h"

#include <tickwire/spatial.h>

typedef struct {
    unsigned grounded : 1, jumps : 3;
    signed lean : 10;
    unsigned : 0;
    unsigned last : 30;
} Stance;
#define STANCE_FIELDS (grounded, TW_BITS), (jumps, TW_BITS), (lean, TW_BITS), (last, TW_BITS)
TW_COMPONENT_WITH(Stance, TW_TRACK_ROWS, STANCE_FIELDS);
typedef Stance SharedStance;
TW_SHARED(SharedStance, STANCE_FIELDS);
TW_QUERY(Stances, (write, Stance, stance));

static Stance stance_over(unsigned char rubbish) {
    Stance stance;
    memset(&stance, rubbish, sizeof stance);
    stance.grounded = 1;
    stance.jumps = 5;
    stance.lean = -200;
    stance.last = 77;
    return stance;
}

static void rewrite_over_ones(tw_chunk *chunk) {
    Stance stance = stance_over(0xff);
    memcpy(Stances_view(chunk).stance, &stance, sizeof stance);
}

WORLD_TEST(forms, only_the_bits_of_bit_fields_count) {
    const tw_type *type = tw_type_register(world, &Stance_type);
    EQUAL(type->fields[2].kind, TW_FIELD_I16);
    EQUAL(tw_type_form(type, 2).first_bit, 4);
    EQUAL(tw_type_form(type, 3).bit_count, 30);
    Stance clean = stance_over(0), dirty = stance_over(0xff);
    tw_entity entity = TW_SPAWN(world, {&Stance_type, &clean}, {&SharedStance_type, &clean});
    uint64_t hash = tw_world_hash(world), version = version_of(world);
    OK(tw_query_each(make_query(world, &Stances_query), rewrite_over_ones, NULL));
    EQUAL(tw_world_hash(world), hash);
    CHECK(tw_column_inspect(world, chunk_of(world, entity), type).row_versions[0] <= version);
    TW_MODIFY(world, entity, Stance)->jumps = 4;
    CHECK(tw_world_hash(world) != hash);
    TW_SPAWN(world, {&SharedStance_type, &dirty});
    EQUAL(tw_shared_values(world, &SharedStance_type, NULL, 0), 1);
    EQUAL(rig_of(world)->warnings, 0);
}

typedef struct {
    uint8_t first;
    _Alignas(64) float x;
} Wide;
typedef Wide WideItem, WideShared, WideChunk;
TW_COMPONENT(Wide, (first), (x));
TW_BUFFER(WideItem, 2, (first), (x));
TW_SHARED(WideShared, (first), (x));
TW_CHUNK_COMPONENT(WideChunk, (first), (x));
TW_QUERY(Wides, (read, Wide, data), (read, WideItem, items), (read, WideShared, shared), (read, WideChunk, of_chunk));

#define ALIGNED(pointer) EQUAL((uintptr_t)(pointer) % 64, 0)

static void check_wides(tw_chunk *chunk) {
    Wides w = Wides_view(chunk);
    ALIGNED(chunk->context);
    ALIGNED(w.shared);
    ALIGNED(w.of_chunk);
    TW_EACH(chunk, i) {
        ALIGNED(&w.data[i]);
        const WideItem *items = TW_BUFFER_ITEMS(&w.items[i].buffer, WideItem);
        ALIGNED(items);
        EQUAL(items[w.items[i].buffer.count - 1].x, w.items[i].buffer.count);
    }
}

static void schedule_wides(tw_update *update) {
    Wide context = {0};
    ALIGNED(update->context);
    CHECK(tw_scratch_allocate(update, 1));
    ALIGNED(tw_scratch_allocate(update, 3 * sizeof(Wide)));
    tw_job_desc job = {
        .query = &Wides_query, .each_chunk = check_wides, .context = &context, .context_size = sizeof context};
    OK(tw_job_schedule(update, &job, NULL));
}

WORLD_TEST(forms, an_aligned_value_is_aligned_wherever_it_lies) {
    tw_system *system = SYSTEM(world, .name = "Check", .update = schedule_wides, .queries = {&Wides_query},
                               .context_size = sizeof(Wide));
    const WideItem items[] = {{.x = 1}, {.x = 2}, {.x = 3}};
    for (uint32_t i = 0; i < 200; i++) {
        tw_entity entity = TW_SPAWN(world, TW_ZERO(Wide), TW_ITEMS(WideItem, items, i % 3 + 1),
                                    TW_WITH(WideShared, {.first = i % 2}), TW_ZERO(WideChunk));
        if (i % 7 == 1) OK(TW_PUSH(world, entity, WideItem, {.x = (float)(i % 3 + 2)}));
        if (i % 5 == 0) OK(TW_ADD_ZERO(world, tw_entity_instantiate(world, entity), Sample));
    }
    run_ticks(world, 1);
    OK(tw_world_compact(world));
    stored bytes = store_world(world);
    OK(restore_stored(world, &bytes, NULL));
    free_stored(&bytes);
    run_ticks(world, 1);
    EQUAL(tw_system_inspect(system).entities, 240);

    tw_query *filtered = QUERY(world, WHERE(WideShared, 1));
    ALIGNED(tw_query_inspect(filtered)->terms[0].value);
    void *memory = tw_world_allocate(world, sizeof(Wide));
    ALIGNED(memory);
    tw_world_free(world, memory);
    EQUAL(tw_type_inspect(world, &WideItem_type).row_size, sizeof(WideItem_row));
    EQUAL(rig_of(world)->warnings, 0);
}

typedef struct {
    _Alignas(128) float x;
} TooWide;
TW_COMPONENT(TooWide, (x));

typedef struct {
    float x, unlisted[20];
    _Alignas(16) float y;
} Gapped;
TW_COMPONENT(Gapped, (x), (y));

WORLD_TEST(forms, too_strict_an_alignment_is_refused_and_a_gap_is_still_noticed) {
    REFUSED(world, TW_ERROR_LIMIT, tw_type_register(world, &TooWide_type));
    MENTIONS(LAST_MESSAGE(world), "alignment of 128 bytes, and the most is 64");
    CHECK(tw_type_register(world, &Gapped_type));
    MENTIONS(LAST_MESSAGE(world), "from offset 4");
}

typedef struct {
    int32_t number;
} Rare;
TW_BUFFER_WITH(Rare, TW_HEAP_ONLY, 0, (number));

WORLD_TEST(forms, a_buffer_may_keep_nothing_in_its_chunk) {
    tw_entity entity = TW_SPAWN(world, TW_ZERO(Rare));
    EQUAL(tw_type_inspect(world, &Rare_type).row_size, sizeof(tw_buffer));
    EQUAL(sizeof(Rare_row), sizeof(tw_buffer));
    OK(TW_PUSH(world, entity, Rare, {9}));
    stored bytes = store_world(world);
    tw_world *other = open_world((tw_world_desc){0});
    OK(restore_stored(other, &bytes, NULL));
    const tw_buffer *buffer = &TW_GET(other, entity, Rare)->buffer;
    CHECK(buffer->heap && TW_BUFFER_ITEMS(buffer, Rare)->number == 9);
    close_world(other);
    free_stored(&bytes);
}

typedef Rare Override;
TW_COMPONENT_IN_GROUPS(Override, 0, (Sample, Wide), (number));
TW_TAG_IN_GROUPS(Pinned, TW_ENABLEABLE, (Sample));

WORLD_TEST(forms, a_type_joins_its_write_groups_as_it_is_registered) {
    tw_query *query = QUERY_WITH(world, TW_FILTER_WRITE_GROUPS, WRITE(Sample));
    TW_SPAWN(world, TW_ZERO(Sample));
    TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(Override));
    TW_SPAWN(world, TW_ZERO(Sample), TW_ZERO(Pinned));
    EQUAL(tw_query_count(query), 1);
    EQUAL(tw_type_inspect(world, &Override_type).write_group_count, 2);
}

typedef struct {
    float m[4][4];
} Placed;
TW_COMPONENT(Placed, (m));

WORLD_TEST(forms, a_grid_finds_positions_within_a_matrix) {
    tw_entity entity = TW_SPAWN(world, TW_WITH(Placed, {.m[3] = {40, 50}}));
    tw_spatial *grid = tw_spatial_create(world, &(tw_spatial_desc){&Placed_type, "m[3][0]", "m[3][1]"});
    OK(tw_spatial_update(grid));
    tw_spatial_hit hit;
    EQUAL(tw_spatial_radius(grid, (tw_vec3){40, 50, 0}, 1, &hit, 1), 1);
    EQUAL(hit.entity.id, entity.id);
    tw_spatial_destroy(grid);
    FAILS(world, TW_ERROR_INVALID, tw_spatial_create(world, &(tw_spatial_desc){&Placed_type, "m[3]", "m[3][1]"}));
}

Test(forms, an_enum_is_flags_if_its_constants_can_be_nothing_else) {
    static const struct {
        int64_t values[4];
        bool is_flags;
    } cases[] = {{{0, 1, 2, 4}, true},  {{1, 2, 4, 7}, true},  {{1, 2, INT32_MIN}, true},
                 {{0, 1, 2, 3}, false}, {{1, 2, 3, 4}, false}, {{0, 1, 2, 2}, false}};
    for (uint32_t i = 0; i < LENGTH(cases); i++) {
        const int64_t *values = cases[i].values;
        tw_constant constants[] = {{"A", values[0]}, {"B", values[1]}, {"C", values[2]}, {"D", values[3]}};
        tw_type type = {"Kind", TW_KIND_ENUM, .size = 4, .constants = constants, .constant_count = 4};
        EQUAL(tw_type_is_flags(&type), cases[i].is_flags);
    }
}
