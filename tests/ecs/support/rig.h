/* Worlds for tests: their memory is counted and can be made to run out, and every error they log must be expected. */
#pragma once

#include "check.h"

#include <stdatomic.h>
#include <tickwire/tickwire.h>

#define NO_OPTIMIZATIONS UINT32_MAX

/* A source of memory that fills it with rubbish, and checks the size that comes back with it. */
typedef struct meter {
    atomic_long bytes;
    atomic_long allocations; /* Asked for, ever. */
    atomic_long refuse_at;   /* The value of `allocations` at which one fails; 0 for never. */
    atomic_bool keep_refusing;
} meter;

tw_allocator meter_allocator(meter *memory);

/* Makes an allocation fail after `spared` more have succeeded, and with `lasting` every later one as well. */
void meter_refuse(meter *memory, long spared, bool lasting);

/* Ends that, and says whether an allocation did fail. */
bool meter_relent(meter *memory);

typedef struct rig {
    tw_world *world;
    meter memory;
    atomic_int errors; /* Logged, and not yet taken. Skipped commands are apart. */
    int warnings;
    int skipped_commands;
    tw_error error; /* These three are of the last line logged. */
    char message[TW_MAX_MESSAGE];
    char system[TW_MAX_NAME + 1];
} rig;

/* The desc with a rig's allocator and log, for a test that calls tw_world_create itself. */
tw_world_desc rig_attach(rig *test_rig, tw_world_desc desc);

tw_world *open_world(tw_world_desc desc);
rig *rig_of(const tw_world *world);

/* Destroys the world, and checks that its storage was sound, that no error was left untaken and that nothing leaked. */
void close_world(tw_world *world);

/* The errors logged since the last call. */
int take_errors(tw_world *world);

void check_ok(const char *file, int line, const char *text, tw_error error);
void check_logged(const char *file, int line, tw_world *world, tw_error expected);

#define OK(...) check_ok(__FILE__, __LINE__, #__VA_ARGS__, (__VA_ARGS__))

/* The world logged this error, and keeps it as its last. */
#define LOGGED(world, error) check_logged(__FILE__, __LINE__, world, error)

static inline bool is_that_error(tw_error result, tw_error error) { return result == error; }
static inline bool is_null_entity(tw_entity result, tw_error error) { return error && !result.id; }
static inline bool is_null_pointer(const void *result, tw_error error) { return error && !result; }
static inline bool is_zero(uint64_t result, tw_error error) { return error && !result; }

/* The call returns the error, or null or false, and logs it. */
#define FAILS(world, error, ...)                                              \
    do {                                                                      \
        bool as_expected = _Generic((__VA_ARGS__), tw_error                   \
                                    : is_that_error, tw_entity                \
                                    : is_null_entity, bool                    \
                                    : is_zero, uint64_t                       \
                                    : is_zero, default                        \
                                    : is_null_pointer)((__VA_ARGS__), error); \
        LOGGED(world, error);                                                 \
        CHECK(as_expected);                                                   \
    } while (0)
