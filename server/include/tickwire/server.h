/* A server: one live world that ticks on a fixed step, and the port on which the debugger and scripts reach it.
 *
 * The thread that creates a server is its world's main thread, and makes every call here but tw_server_stop. The
 * library installs no signal handlers. */
#pragma once

#include <tickwire/access.h>
#include <tickwire/declare.h>
#include <tickwire/history.h>
#include <tickwire/module.h>
#include <tickwire/play_port.h>
#include <tickwire/world.h>

/* The plain names stay with the structs of ABI 1, for binaries that were built against those. */
#pragma redefine_extname tw_server_create tw_server_create_abi2

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_server tw_server;

/* The least that a message must matter to reach standard error. */
typedef enum tw_verbosity {
    TW_VERBOSITY_DEBUG = -1,
    TW_VERBOSITY_INFO,
    TW_VERBOSITY_WARN,
    TW_VERBOSITY_ERROR,
    TW_VERBOSITY_QUIET,
} tw_verbosity;

/* Where the services of service.h are. Each list ends with a null. */
typedef struct tw_services_desc {
    const char *const *urls; /* Each "NAME=URL". */
    /* Each "NAME=FILE": a file with a secret header for that service. Default: TICKWIRE_SERVICE_NAME_HEADER, or none.
     */
    const char *const *header_files;
    const char *ca_file; /* PEM certificates to trust, instead of the system's bundle. */
} tw_services_desc;

/* Zero means default in every field. The strings are copied. */
typedef struct tw_server_desc {
    const tw_module *module;       /* A module that is linked into the program; or else */
    const char *module_path;       /* a shared object, or a bundled example's name. With neither the world is empty. */
    const char *const *parameters; /* The module's, each "KEY=VALUE". The list ends with a null. */
    const char *scene;             /* A scene file to load into a new world. */
    double hz;                     /* Ticks in a second: 60. */
    uint64_t seed;                 /* For the world's random numbers. */
    uint32_t workers;              /* Threads that run jobs, this one included: one for each core, up to 8. */
    uint32_t memory_mb;            /* What a world may allocate, in MiB: 4,096. */
    uint32_t request_entities;     /* The entities that one request may create, edit or stream: 1,000,000. */
    tw_verbosity verbosity;        /* The `events` stream gets every message, whatever this says. */
    bool log_json;                 /* Log a JSON object a line, instead of text. */
    bool paused;                   /* Start paused, before the first tick. */
    tw_access_desc access;         /* The inspection port. */
    tw_play_port_desc play;        /* The player port. */
    tw_history_desc history;       /* The past, the world file and reloading. */
    void *reserved[8];             /* Must be zero. */
    tw_services_desc services;     /* Those that the game may call. */
} tw_server_desc;

/* Builds the world and starts to listen. Null if that fails; the cause goes into `failure`, or if that is null, to
 * the log. */
TW_API tw_server *tw_server_create(const tw_server_desc *desc, tw_failure *failure);

/* Closes every connection and frees the server with its world. */
TW_API void tw_server_destroy(tw_server *server);

/* Ticks at the server's rate, and answers requests in between, until the server is stopped. */
TW_API void tw_server_run(tw_server *server);

/* For a program with its own loop, which sets the pace: answers waiting requests for up to two milliseconds, then runs
 * one tick, unless a client has paused the world or changed its speed. Keep calling it while paused: after a second
 * without a call the world counts as hung. False once the server is stopped. */
TW_API bool tw_server_tick(tw_server *server);

/* Makes tw_server_run return and tw_server_tick give false. Safe on any thread, and in a signal handler. */
TW_API void tw_server_stop(tw_server *server);

/* For the handler of a signal that is about to end the process, such as SIGSEGV, on the thread that got it. It logs the
 * crash with a backtrace, and waits up to five seconds for the world file to have all but the tick under way. The file
 * is not written after that. */
TW_API void tw_server_rescue(tw_server *server);

/* The live world, to read and write between calls of tw_server_tick. Ask anew after each: a reload, or a resume from
 * the past, replaces it. */
TW_API tw_world *tw_server_world(const tw_server *server);

/* The debugger's link, "http://HOST:PORT/", with the port that was bound. */
TW_API const char *tw_server_url(const tw_server *server);

/* The player port's link, likewise; null if there is no such port. */
TW_API const char *tw_server_play_url(const tw_server *server);

#ifdef __cplusplus
}

inline tw_server *tw_server_create(const tw_server_desc &desc, tw_failure *failure) {
    return tw_server_create(&desc, failure);
}
#endif

/* How a game ends its own match: a server stops after a tick in which an entity gained this tag. */
TW_TAG_NAMED(tw_shutdown, "Shutdown", 0);
