/* What a type was in earlier builds, so that snapshots, world files, reloads and scenes from those carry over.
 * Declare it in a module's setup. A declaration does nothing where the stored type is already today's, so it can stay.
 */
#pragma once

#include <tickwire/declare.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_MIGRATIONS 1024 /* Of one type. */

/* Completes `value`, which has its defaults and each field that kept its name, from what was stored. It must depend
 * on nothing else, and must not call the world. */
typedef void tw_migrate_function(const void *former, void *value);

/* Give one of `former_name`, `defaults`, `add_to` and `migrate`, or several. */
typedef struct tw_migration_desc {
    const char *former_name; /* Of the type, or of `member`. A name that is in use today keeps today's meaning. */
    const char *member;      /* A field or an enum's constant, by its name today. */

    /* A value, from which a field is taken that was not stored, or that a scene or a request leaves out. It replaces
     * those of the structs within it, and any that the type had before. */
    const void *defaults;

    /* For a component that was not stored at all: each entity that has this type gets it, with its defaults. */
    const tw_type *add_to;

    /* The function runs where the stored type has the fields of `from`, by name and kind. */
    const tw_type *from;
    tw_migrate_function *migrate;
} tw_migration_desc;

/* Registers the type, and adds to what is known of its past. All that `desc` points to is copied. */
TW_API tw_error tw_migration_add(tw_world *world, const tw_type *type, const tw_migration_desc *desc);

/* These three take a world's own type, as tw_type_find gives it. The first gives its migrations, in the order of their
 * adding and with the world's types; null past the end. */
TW_API const tw_migration_desc *tw_migration_at(const tw_type *type, uint32_t index);

/* Today's name of a field or a constant that had this one; or `name` itself. */
TW_API const char *tw_migration_member_name(const tw_type *type, const char *name);

/* Writes the type's defaults, or else those of the structs within it, and zeros. */
TW_API void tw_migration_defaults(const tw_type *type, void *value);

/* The type that has this name, or else the one that had it; or null, which is no error. */
TW_API const tw_type *tw_migration_find_type(const tw_world *world, const char *name);

#ifdef __cplusplus
}
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

/* TW_RENAMED(world, Tank, "Vehicle"); TW_RENAMED_MEMBER(world, Tank, health, "hp"); */
#define TW_RENAMED(world, T, former_name) TW_PP_MIGRATION(world, T, former_name, NULL, NULL, NULL, NULL, NULL)
#define TW_RENAMED_MEMBER(world, T, member, former_name) \
    TW_PP_MIGRATION(world, T, former_name, #member, NULL, NULL, NULL, NULL)

/* TW_DEFAULTS(world, Tank, {.speed = 3}); TW_ADDED_TO(world, Armor, Tank); TW_MIGRATE(world, Tank, TankV1, function);
 */
#define TW_DEFAULTS(world, T, ...) TW_PP_MIGRATION(world, T, NULL, NULL, TW_PP_VALUE(T, __VA_ARGS__), NULL, NULL, NULL)
#define TW_ADDED_TO(world, T, Holder) TW_PP_MIGRATION(world, T, NULL, NULL, NULL, &Holder##_type, NULL, NULL)
#define TW_MIGRATE(world, T, From, function) TW_PP_MIGRATION(world, T, NULL, NULL, NULL, NULL, &From##_type, function)

#define TW_PP_MIGRATION(world, T, ...) tw_migration_add(world, &T##_type, TW_PP_VALUE(tw_migration_desc, {__VA_ARGS__}))

/* NOLINTEND(bugprone-macro-parentheses) */
