/* Any bytes as a transcript, the host's and then a recorded system's: they leave a valid world that goes on
 * ticking, and change nothing without taking a version. */
#include <tickwire/inspect.h>
#include <tickwire/transcript.h>

#include "../modules/weather.c" /* NOLINT(bugprone-suspicious-include): a fuzz target is one file. */

static void ignore_log(void *unused, const tw_log_entry *entry) {
    (void)unused;
    (void)entry;
}

static tw_world *create_world(void) {
    tw_world *world = tw_world_create(&(tw_world_desc){.workers = 1, .log = ignore_log, .memory_limit = 64 << 20});
    if (!world || tw_module_setup(world, &tw_module_entry) || tw_module_populate(world)) abort();
    return world;
}

static tw_transcript fetch(void *input, tw_system *system) {
    (void)system;
    return *(const tw_transcript *)input;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_world *world = create_world();
    uint64_t hash = tw_world_hash(world), version = tw_world_inspect(world).version;
    tw_transcript_apply(world, data, size);
    if (tw_world_validate(world)) abort();
    if (tw_world_inspect(world).version == version && tw_world_hash(world) != hash) abort();
    tw_world_destroy(world);

    world = create_world();
    tw_transcript input = {data, size};
    tw_world_transcribe(world, &(tw_transcriber){.fetch = fetch, .context = &input});
    for (int tick = 0; tick < 2; tick++) tw_world_tick(world);
    tw_world_destroy(world);
    return 0;
}
