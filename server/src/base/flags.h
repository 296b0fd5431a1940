/* Command-line flags from tables. A row names a field of a settings struct, and gives it its flag, its TICKWIRE_
 * variable (--play-listen is TICKWIRE_PLAY_LISTEN) and its line of help. A flag wins over its variable. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <tickwire/value.h>

#include "base/problem.h"

typedef enum tw_flag_kind {
    TW_FLAG_SWITCH, /* bool. Takes no value; the variable takes 1, 0, true or false. */
    TW_FLAG_TEXT,   /* const char * */
    TW_FLAG_U32,    /* uint32_t */
    TW_FLAG_U64,    /* uint64_t */
    TW_FLAG_NUMBER, /* double */
    TW_FLAG_CHOICE, /* An int or an enum: the position in `value`, which is "text|json", plus `minimum`. */
    TW_FLAG_LIST,   /* const char *const *, ending in NULL. Repeatable; the variable has commas between items. */
    TW_FLAG_JOINED, /* const char *, with commas between the items. Repeatable. */
    TW_FLAG_SECRET, /* const char *. For "token": TICKWIRE_TOKEN, --token-file or TICKWIRE_TOKEN_FILE; never --token. */
} tw_flag_kind;

/* A table ends with a row of zeros. Fields that no flag or variable names keep what they held. */
typedef struct tw_flag {
    const char *name;  /* Without the dashes. */
    const char *value; /* Its placeholder in the help, such as "N"; NULL for a switch. */
    const char *help;  /* One short line, with the default. */
    tw_flag_kind kind;
    size_t offset;           /* Of the field in the settings. */
    double minimum, maximum; /* For numbers; a maximum of 0 is the type's own. */
} tw_flag;

/* A table and the struct that it fills. A list of groups ends with one of zeros. */
typedef struct tw_flag_group {
    const char *title; /* Its heading in the help. */
    const tw_flag *flags;
    void *settings;
} tw_flag_group;

#define TW_FLAGS_MAX_ARGUMENTS 34

/* What parsing found besides flags. The settings point into it, and into argv. */
typedef struct tw_flags {
    const char *arguments[TW_FLAGS_MAX_ARGUMENTS]; /* Those that are not flags, in order; the rest are NULL. */
    size_t argument_count;
    bool help;
    struct tw_flag_memory *memory;
} tw_flags;

/* Reads argv from index 1, then the variables of the flags not given. Call tw_flags_free afterwards, whatever the
 * outcome. */
bool tw_flags_parse(tw_flags *flags, const tw_flag_group *groups, int argc, char **argv, tw_problem *problem);
void tw_flags_free(tw_flags *flags);
/* Prints every group's flags on standard output. */
void tw_flags_print_help(const tw_flag_group *groups);
/* Zeroed memory that lasts until tw_flags_free; or NULL. */
void *tw_flags_allocate(tw_flags *flags, size_t size);

/* Puts every flag's field into a map, secrets too. */
void tw_flags_save(const tw_flag_group *groups, tw_value *map);
/* In place of tw_flags_parse: fills the fields from such a map, which they then point into. False when out of memory.
 */
bool tw_flags_load(tw_flags *flags, const tw_flag_group *groups, const tw_value *map);
