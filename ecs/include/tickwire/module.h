/* A module is a game: `setup` registers its types and systems, and `populate` creates its first entities. A world
 * from a snapshot gets `setup` alone. So keep in the context only what setup puts there and caches that on_restore
 * hooks rebuild, and keep the game's state in components. */
#pragma once

#include <tickwire/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_module {
    uint32_t abi; /* TW_ABI. A module for a later one than the library's is refused. */
    const char *name;
    void (*setup)(tw_world *world);
    void (*populate)(tw_world *world);
    void (*teardown)(tw_world *world); /* As the world goes, after the systems' hooks. */
    size_t context_size;               /* The bytes of tw_module_context. */
    /* Told when this world becomes the live one, new or restored, and when it stops being so. It is the place to open
     * and close whatever lies outside the world. A copy of the past never hears from it. */
    void (*on_live)(tw_world *world, bool live);
} tw_module;

/* The name under which TW_MODULE exports its tw_module. */
#define TW_MODULE_SYMBOL "tw_module_entry"

#ifdef __cplusplus
/* clang-format off */
#define TW_MODULE(...) \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"") \
    extern "C" TW_API const tw_module tw_module_entry = {.abi = TW_ABI, __VA_ARGS__}; \
    _Pragma("GCC diagnostic pop") static_assert(true)
/* clang-format on */
#else
/* Defines the module of a shared object: TW_MODULE(.name = "drift", .setup = setup, .populate = populate);
 * A program that links the module in passes &tw_module_entry. */
#define TW_MODULE(...) TW_API const tw_module tw_module_entry = {.abi = TW_ABI, __VA_ARGS__}
#endif

/* Runs `setup` and orders the systems. Any error on the way fails it, and is then the world's last. The module must
 * outlive the world. */
TW_API tw_error tw_module_setup(tw_world *world, const tw_module *module);

/* Runs `populate`, likewise, and plays the commands that it recorded. A parameter that neither function asked for is
 * an error. */
TW_API tw_error tw_module_populate(tw_world *world);

/* For whoever runs a world: calls `on_live`, if that is news. Destroying a live world does so first. */
TW_API void tw_module_set_live(tw_world *world, bool live);

/* The module's own memory in this world, zero at first. */
TW_API void *tw_module_context(const tw_world *world);

/* A parameter (`--set KEY=VALUE`), or `fallback` if it was not given. Ask in setup or populate. A value that is no
 * number from `low` to `high` is an error, which stops the start. */
TW_API const char *tw_parameter_text(tw_world *world, const char *key, const char *fallback);
TW_API int64_t tw_parameter_integer(tw_world *world, const char *key, int64_t fallback, int64_t low, int64_t high);
TW_API double tw_parameter_number(tw_world *world, const char *key, double fallback, double low, double high);

/* Whether these ticks have run before, or run in a copy of the world. A module then holds back its effects on anything
 * outside. Whoever replays says so. */
TW_API bool tw_world_is_replaying(const tw_world *world);
TW_API void tw_world_set_replaying(tw_world *world, bool replaying);

#ifdef __cplusplus
}
#endif
