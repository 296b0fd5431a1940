/* Registering systems, and calling their code on the main thread. */
#pragma once

#include "query/query.h"
#include "state/system.h"

/* Adds the root groups and their playback points. */
tw_error tw_systems_add_roots(tw_world *world);

/* Calls the last hooks, and frees all systems. */
void tw_systems_free(tw_world *world);

/* Notes an access in the system's list. False when there is no memory. */
bool tw_system_note_access(tw_system *system, const tw_type *type, bool write, bool lookup);

/* Makes the system's last version the baseline of its queries. */
TW_INLINE void tw_system_set_baselines(tw_system *system) {
    for (uint32_t i = 0; i < system->query_count; i++) system->queries[i]->since = system->last_version;
}

/* Gives the main thread's next commands their place in the order of playback. */
TW_INLINE void tw_main_commands_open(tw_world *world, tw_system *recorder) {
    world->commands.main.recorder = recorder;
    world->commands.main.key = (tw_command_key){.order = ++world->commands.last_order};
    tw_commands_rekey(&world->commands.main);
}

/* Between these two, the main thread writes, records and fails in the system's name. */
TW_INLINE void tw_system_enter(tw_system *system) {
    tw_world *world = system->world;
    world->schedule.current = system;
    tw_current_system = system;
    tw_writer_begin(world, (tw_author){TW_AUTHOR_SYSTEM, system->id});
    tw_main_commands_open(world, system);
    atomic_store_explicit(&world->pool.workers[0].running, system->name, memory_order_release);
}

TW_INLINE void tw_system_leave(tw_world *world) {
    world->schedule.current = NULL;
    tw_current_system = NULL;
    tw_writer_end(world);
    tw_main_commands_open(world, NULL);
    TW_STORE(&world->pool.workers[0].running, NULL);
}

/* Calls an update function or a hook of the system that was entered. */
void tw_system_call(tw_system *system, tw_update_function *function);

/* Enters the system for just one hook, which may be null. */
void tw_system_run_hook(tw_system *system, tw_update_function *hook);

/* The `update` of each recorded system, which stands in for its own code. */
void tw_recorded_update(tw_update *update);
