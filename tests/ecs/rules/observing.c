/* What tools can learn of a tick. The random schedules show that learning it changes nothing. */
#include "support/suite.h"

static void note_running(tw_chunk *chunk) { SAME_TEXT(tw_world_running(chunk->world), chunk->context); }

WORLD_TEST(observing, a_system_reports_its_access_and_its_work) {
    SPAWN_MANY(world, 200, NULL, TW_ZERO(A), TW_ZERO(Cell));
    SPAWN_MANY(world, 1, NULL, TW_ZERO(A), TW_WITH(Cell, {1}));
    tw_system *group = SYSTEM(world, "Group", TW_SYSTEM_GROUP);
    tw_system *system = SYSTEM(world, "Work", .query = DESC(WRITE(A), WHERE(Cell, 0)), .each_chunk = note_running,
                               .context = "Work", .lookups = {READ(B)}, .parallel = true, .group = "Group");
    run_ticks(world, 2);
    CHECK(!tw_world_running(world));
    tw_system_info info = tw_system_inspect(system);
    CHECK(info.entities == 200 && info.chunks == 2 && info.filtered_chunks == 1 && info.group == group);
    EQUAL(tw_system_inspect(group).entities, 200);
    EQUAL(info.access_count, 3);
    for (uint32_t i = 0; i < info.access_count; i++) {
        EQUAL(info.access[i].write, !strcmp(info.access[i].type->name, "A"));
        EQUAL(info.access[i].lookup, !strcmp(info.access[i].type->name, "B"));
    }
}

static void write_only_a(tw_chunk *chunk) { ((A *)chunk->columns[0])->value++; }

WORLD_TEST(observing, an_audit_finds_write_access_that_changes_nothing) {
    SPAWN_MANY(world, 256, NULL, TW_ZERO(A), TW_ZERO(B));
    tw_system *system =
        SYSTEM(world, "Work", .query = DESC(WRITE(A), WRITE(B)), .each_chunk = write_only_a, .parallel = true);
    tw_world_observe(world, &(tw_observer){.audit = 1});
    run_ticks(world, 3);
    const tw_system_access *access = tw_system_inspect(system).access;
    CHECK(access[0].audited == 6 && access[0].unchanged == 0 && access[1].audited == 6 && access[1].unchanged == 6);
}

typedef struct command_list {
    tw_command_info commands[8];
    int count;
} command_list;

static void list_command(void *context, const tw_command_info *command) {
    command_list *list = context;
    list->commands[list->count++] = *command;
}

static void record_two(tw_update *update) {
    OK(TW_CMD_SET(update->commands, TW_CMD_SPAWN(update->commands, TW_ZERO(A)), B, {1}));
}

WORLD_TEST(observing, commands_can_be_listed_as_they_wait_and_watched_as_they_play) {
    tw_system *system = SYSTEM(world, "Record", .update = record_two);
    command_list waiting = {0}, played = {0};
    tw_world_observe(world, &(tw_observer){.after_command = list_command, .context = &played});
    OK(tw_world_step(world, NULL));
    OK(tw_commands_each(world, list_command, &waiting));
    CHECK(waiting.count == 2 && waiting.commands[0].kind == TW_COMMAND_CREATE &&
          waiting.commands[1].recorder == system);
    SAME_TEXT(waiting.commands[1].type->name, "B");
    run_ticks(world, 1);
    CHECK(played.count == 2 && !played.commands[0].error && played.commands[1].error == TW_ERROR_MISSING_TYPE);
    for (int i = 0; i < 2; i++) EQUAL(played.commands[i].entity.id, tw_singleton_entity(world, &A_type).id);
}

typedef struct lookups_seen {
    tw_world *world;
    tw_entity target;
    _Atomic uint32_t reads, commands;
} lookups_seen;

static void look_up_and_record(tw_chunk *chunk) {
    const lookups_seen *seen = chunk->context;
    CHECK(TW_GET(chunk->world, seen->target, B));
    TW_EACH(chunk, i) TW_CMD_SET(chunk->commands, chunk->entities[i], A, {0});
}

static void count_lookup(void *context, tw_entity entity, const tw_type *type, bool write) {
    lookups_seen *seen = context;
    if (write) return; /* The playback's. */
    CHECK(entity.id == seen->target.id && !strcmp(type->name, "B") && tw_thread_activity().chunk);
    seen->reads++;
}

static void check_recording_chunk(void *context, const tw_command_info *command) {
    lookups_seen *seen = context;
    EQUAL(command->chunk, tw_entity_inspect(seen->world, command->entity).chunk);
    seen->commands++;
}

WORLD_TEST(observing, lookups_and_commands_name_the_chunk_that_made_them) {
    SPAWN_MANY(world, 300, NULL, TW_ZERO(A));
    lookups_seen seen = {.world = world, .target = TW_SPAWN(world, TW_ZERO(B))};
    for (int parallel = 0; parallel < 2; parallel++) {
        SYSTEM(world, parallel ? "Parallel" : "Serial", .query = DESC(READ(A)), .each_chunk = look_up_and_record,
               .context = &seen, .lookups = {READ(B)}, .parallel = parallel);
    }
    tw_world_observe(
        world, &(tw_observer){
                   .after_command = check_recording_chunk, .context = &seen, .trace = true, .on_lookup = count_lookup});
    run_ticks(world, 1);
    CHECK(seen.reads == 6 && seen.commands == 600);
}

WORLD_TEST(observing, a_trace_has_a_span_for_each_job_that_had_work) {
    SPAWN_MANY(world, 3000, NULL, TW_ZERO(A));
    tw_system *system = SYSTEM(world, "Work", .query = DESC(WRITE(A)), .each_chunk = write_only_a, .parallel = true);
    run_ticks(world, 1);
    EQUAL(tw_tick_inspect(world).job_count, 0);
    tw_world_observe(world, &(tw_observer){.trace = true});
    run_ticks(world, 1);
    tw_tick_info tick = tw_tick_inspect(world);
    CHECK(tick.tick == 2 && tick.span_count >= 1 && !tick.truncated);
    for (uint32_t i = 0; i < tick.span_count; i++) {
        const tw_trace_span *span = &tick.spans[i];
        CHECK(span->job < tick.job_count && tick.jobs[span->job].system == system && span->worker < 3);
        CHECK(span->begin_ns <= span->end_ns && span->end_ns <= tick.time_ns);
    }
}

WORLD_TEST(observing, a_long_log_line_is_cut_between_characters) {
    char text[2 * TW_MAX_MESSAGE + 1] = "";
    for (int i = 0; i < TW_MAX_MESSAGE; i++) memcpy(text + 2 * i, "\xc3\xa9", 3);
    tw_log(world, TW_LOG_INFO, "%s", text);
    EQUAL(strlen(LAST_MESSAGE(world)), TW_MAX_MESSAGE - 2);
}
