/* The allocator and the log behind a test's worlds. */
#include "rig.h"

#include "state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_SIZE = 16, MAX_RIGS = 16 };

static rig rigs[MAX_RIGS];

static void *meter_allocate(void *context, size_t size) {
    meter *memory = context;
    long number = ++memory->allocations, refuse_at = memory->refuse_at;
    if (refuse_at && (number == refuse_at || (number > refuse_at && memory->keep_refusing))) return NULL;
    char *block = malloc(HEADER_SIZE + size);
    if (!block) return NULL;
    memcpy(block, &size, sizeof size);
    memory->bytes += (long)size;
    return memset(block + HEADER_SIZE, 0xa0 + (int)(number % 16), size);
}

static void meter_release(void *context, void *pointer, size_t size) {
    meter *memory = context;
    char *block = (char *)pointer - HEADER_SIZE;
    size_t allocated;
    memcpy(&allocated, block, sizeof allocated);
    EQUAL(size, allocated);
    memory->bytes -= (long)size;
    free(block);
}

tw_allocator meter_allocator(meter *memory) { return (tw_allocator){meter_allocate, meter_release, memory}; }

void meter_refuse(meter *memory, long spared, bool lasting) {
    memory->keep_refusing = lasting;
    memory->refuse_at = memory->allocations + spared + 1;
}

bool meter_relent(meter *memory) {
    bool refused = memory->refuse_at && memory->allocations >= memory->refuse_at;
    memory->refuse_at = 0;
    return refused;
}

static void record_line(void *context, const tw_log_entry *entry) {
    rig *test_rig = context;
    if (entry->skipped_command) test_rig->skipped_commands++;
    else if (entry->level == TW_LOG_ERROR) test_rig->errors++;
    else if (entry->level == TW_LOG_WARNING) test_rig->warnings++;
    test_rig->error = entry->error;
    snprintf(test_rig->message, sizeof test_rig->message, "%s", entry->message);
    snprintf(test_rig->system, sizeof test_rig->system, "%s", entry->system ? entry->system : "");
}

tw_world_desc rig_attach(rig *test_rig, tw_world_desc desc) {
    desc.allocator = meter_allocator(&test_rig->memory);
    desc.log = record_line;
    desc.log_context = test_rig;
    return desc;
}

rig *rig_of(const tw_world *world) {
    for (int i = 0; i < MAX_RIGS; i++) {
        if (rigs[i].world == world) return &rigs[i];
    }
    abort();
}

tw_world *open_world(tw_world_desc desc) {
    rig *test_rig = rig_of(NULL);
    memset(test_rig, 0, sizeof *test_rig);
    desc = rig_attach(test_rig, desc);
    test_rig->world = tw_world_create(&desc);
    if (!test_rig->world) FAIL("no world: %s", test_rig->message);
    return test_rig->world;
}

void close_world(tw_world *world) {
    rig *test_rig = rig_of(world);
    check_storage(world);
    tw_world_destroy(world);
    if (test_rig->errors) FAIL("an error that no one expected: %s", test_rig->message);
    EQUAL(test_rig->memory.bytes, 0);
    test_rig->world = NULL;
}

int take_errors(tw_world *world) { return atomic_exchange(&rig_of(world)->errors, 0); }

void check_ok(const char *file, int line, const char *text, tw_error error) {
    if (error) fail_at(file, line, "%s: %s", text, tw_error_name(error));
}

void check_logged(const char *file, int line, tw_world *world, tw_error expected) {
    tw_failure last = tw_world_last_error(world);
    if (!take_errors(world)) fail_at(file, line, "no error was logged, where %s was due", tw_error_name(expected));
    if (last.error != expected || !last.message[0]) {
        fail_at(file, line, "%s (%s), not %s", tw_error_name(last.error), last.message, tw_error_name(expected));
    }
}
