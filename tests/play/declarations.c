/* Mistakes in a game's declarations: each is a named error that says what is wrong. */
#include <criterion/criterion.h>
#include <string.h>
#include <tickwire/rewind.h>

typedef struct {
    float x, z;
    int32_t level;
    bool ready;
} Pose;
typedef struct {
    uint8_t cells[2000];
} Map;
typedef struct {
    uint64_t word;
} Note;
TW_COMPONENT(Pose, (x), (z), (level), (ready));
TW_COMPONENT(Map, (cells));
TW_BUFFER(Note, 1, (word));

static tw_world *world;

static void ignore(void *context, const tw_log_entry *entry) { (void)context, (void)entry; }
static void create(void) { world = tw_world_create(&(tw_world_desc){.log = ignore}); }
static void destroy(void) { tw_world_destroy(world); }
TestSuite(declarations, .init = create, .fini = destroy);

static void expect(tw_error got, tw_error error, const char *words) {
    tw_failure failure = tw_world_last_error(world);
    cr_expect(got == error && strstr(failure.message, words), "wanted '%s', got %s: %s", words, tw_error_name(got),
              failure.message);
}

static tw_error replicate_with(tw_play_field field) {
    return tw_play_replicate(world, &(tw_play_type){&Pose_type, {field}});
}

Test(declarations, setup_comes_first_and_once) {
    expect(tw_play_replicate(world, &(tw_play_type){&Pose_type}), TW_ERROR_INVALID, "tw_play_setup first");
    expect(tw_play_setup(world, NULL), TW_ERROR_INVALID, "null");
    expect(tw_play_setup(world, &(tw_play_desc){.position = &Pose_type}), TW_ERROR_INVALID, "needs a `radius`");
    expect(tw_play_setup(world, &(tw_play_desc){.input = {&Note_type}}), TW_ERROR_INVALID, "data component");
    tw_play_desc desc = {.position = &Pose_type, .axes = {"x", "z"}, .radius = 9, .leave_radius = 8};
    expect(tw_play_setup(world, &desc), TW_ERROR_INVALID, "`leave_radius` is below");
    desc.leave_radius = 0;
    cr_assert_eq(tw_play_setup(world, &desc), TW_OK);
    expect(tw_play_setup(world, &desc), TW_ERROR_INVALID, "called before");
}

Test(declarations, reserved_members_must_be_zero) {
    expect(tw_play_setup(world, &(tw_play_desc){.reserved[5] = "x"}), TW_ERROR_INVALID, "`reserved`");
    expect(tw_play_setup(world, &(tw_play_desc){.input.reserved[1] = "x"}), TW_ERROR_INVALID, "`reserved`");
    cr_assert_eq(tw_play_setup(world, &(tw_play_desc){0}), TW_OK);
    expect(tw_play_replicate(world, &(tw_play_type){&Pose_type, .reserved[1] = "x"}), TW_ERROR_INVALID, "`reserved`");
}

Test(declarations, axes_must_be_numbers) {
    expect(tw_play_setup(world, &(tw_play_desc){.position = &Pose_type, .radius = 1}), TW_ERROR_NOT_FOUND, "field 'y'");
}

Test(declarations, fields_and_kinds_are_checked) {
    cr_assert_eq(tw_play_setup(world, &(tw_play_desc){0}), TW_OK);
    expect(replicate_with((tw_play_field){"levl", 0, 1}), TW_ERROR_NOT_FOUND, "did you mean 'level'");
    expect(replicate_with((tw_play_field){"x", 2, 1}), TW_ERROR_INVALID, "Pose.x: `low` must be below");
    expect(replicate_with((tw_play_field){"x", .step = 1}), TW_ERROR_INVALID, "`low` must be below");
    expect(replicate_with((tw_play_field){"x", 0, 1e9, 1e-3}), TW_ERROR_INVALID, "steps");
    expect(replicate_with((tw_play_field){"x", 0, 1, -1}), TW_ERROR_INVALID, "steps");
    expect(replicate_with((tw_play_field){"level", 0, 9, 1}), TW_ERROR_INVALID, "only a float");
    expect(replicate_with((tw_play_field){"ready", 0, 9}), TW_ERROR_INVALID, "only a number");
    expect(replicate_with((tw_play_field){"x", .quaternion = true}), TW_ERROR_INVALID, "Pose.x: a quaternion is four");
    expect(replicate_with((tw_play_field){"x", .quaternion = true, .teleport = true}), TW_ERROR_INVALID,
           "always blends");
    expect(replicate_with((tw_play_field){"level", .turn = 360}), TW_ERROR_INVALID, "only a float can have a `turn`");
    expect(replicate_with((tw_play_field){"x", .snap = -1}), TW_ERROR_INVALID, "`snap` cannot be negative");
    expect(tw_play_replicate(world, &(tw_play_type){&Map_type}), TW_ERROR_LIMIT, "1024 fields");
    expect(tw_play_replicate(world, &(tw_play_type){&Note_type, .max_items = 9000}), TW_ERROR_LIMIT, "max_items");
    expect(tw_play_add_event(world, &(tw_play_type){&Note_type}), TW_ERROR_WRONG_KIND, "Note is not a data");
    expect(tw_play_add_command(world, &(tw_play_type){&Pose_type}, NULL), TW_ERROR_INVALID, "function is null");
    cr_assert_eq(replicate_with((tw_play_field){"x", 0, 1, 0.5}), TW_OK);
    expect(replicate_with((tw_play_field){0}), TW_ERROR_CONFLICT, "declared already");
}

Test(declarations, a_world_without_a_server_still_clears_its_events) {
    cr_assert_eq(tw_play_setup(world, &(tw_play_desc){0}), TW_OK);
    tw_entity event = TW_SPAWN(world, TW_ZERO(Pose), TW_ZERO(tw_audience));
    cr_assert_eq(tw_world_tick(world), TW_OK);
    cr_assert_not(tw_entity_exists(world, event));
}

Test(declarations, teams_and_rates_are_checked) {
    expect(tw_play_setup(world, &(tw_play_desc){.share_sight = true}), TW_ERROR_INVALID, "needs `team`");
    expect(tw_play_setup(world, &(tw_play_desc){.near_radius = 5}), TW_ERROR_INVALID, "needs a `position`");
    expect(tw_play_setup(world, &(tw_play_desc){.team = &Note_type}), TW_ERROR_INVALID, "data or a shared");
    expect(tw_play_setup(world, &(tw_play_desc){.team = &Pose_type}), TW_ERROR_NOT_FOUND, "no integer or enum 'x'");
}

Test(declarations, a_component_for_a_team_needs_teams) {
    cr_assert_eq(tw_play_setup(world, &(tw_play_desc){0}), TW_OK);
    expect(tw_play_replicate(world, &(tw_play_type){&Pose_type, .team_only = true}), TW_ERROR_INVALID,
           "needs a `team`");
    expect(tw_play_replicate(world, &(tw_play_type){&Pose_type, .priority = -1}), TW_ERROR_INVALID, "`priority`");
}

static tw_error add_rewind(tw_rewind_desc desc) {
    return tw_rewind_add(world, &desc) ? TW_OK : tw_world_last_error(world).error;
}

Test(declarations, rewinding_needs_replicated_components_and_a_bound) {
    expect(add_rewind((tw_rewind_desc){{&Pose_type}}), TW_ERROR_INVALID, "tw_play_setup first");
    cr_assert_eq(tw_play_setup(world, &(tw_play_desc){.input = {&Pose_type}}), TW_OK);
    expect(add_rewind((tw_rewind_desc){{&Pose_type}}), TW_ERROR_INVALID, "must be replicated");
    cr_assert_eq(tw_play_replicate(world, &(tw_play_type){&Pose_type}), TW_OK);
    expect(add_rewind((tw_rewind_desc){0}), TW_ERROR_INVALID, "is empty");
    expect(add_rewind((tw_rewind_desc){{&Pose_type}, .seconds = 60}), TW_ERROR_INVALID, "256 ticks");
    cr_assert_eq(add_rewind((tw_rewind_desc){{&Pose_type}}), TW_OK);
    expect(add_rewind((tw_rewind_desc){{&Pose_type}}), TW_ERROR_INVALID, "called before");
}
