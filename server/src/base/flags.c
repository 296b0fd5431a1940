/* Parses flags and their variables into settings, and prints their help. getopt_long is not used: it takes
 * abbreviations, which would make every new flag a breaking change. */
#include "base/flags.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "base/secret.h"

enum { NAME_SIZE = 80, HELP_COLUMN = 30 };

/* A block that the settings point into. */
typedef struct tw_flag_memory {
    struct tw_flag_memory *next;
    const tw_flag *given; /* If not NULL, this only notes that the command line had that flag. */
    _Alignas(void *) char bytes[];
} tw_flag_memory;

/* One flag about to get one value. */
typedef struct setting {
    tw_flags *flags;
    const tw_flag *flag;
    void *field;
    const char *source; /* The flag or the variable, as the user wrote it. */
    tw_problem *problem;
} setting;

void *tw_flags_allocate(tw_flags *flags, size_t size) {
    tw_flag_memory *block = calloc(1, sizeof *block + size);
    if (!block) return NULL;
    block->next = flags->memory;
    flags->memory = block;
    return block->bytes;
}

static void *allocate(const setting *target, size_t size) {
    void *bytes = tw_flags_allocate(target->flags, size);
    if (!bytes) tw_problem_set(target->problem, "out of memory");
    return bytes;
}

void tw_flags_free(tw_flags *flags) {
    while (flags->memory) {
        tw_flag_memory *next = flags->memory->next;
        free(flags->memory);
        flags->memory = next;
    }
}

static const char *option_name(const tw_flag *flag, char name[NAME_SIZE]) {
    snprintf(name, NAME_SIZE, "--%s%s", flag->name, flag->kind == TW_FLAG_SECRET ? "-file" : "");
    return name;
}

static const char *variable_name(const tw_flag *flag, const char *suffix, char name[NAME_SIZE]) {
    snprintf(name, NAME_SIZE, "TICKWIRE_%s%s", flag->name, suffix);
    for (char *at = name; *at; at++) *at = *at == '-' ? '_' : (char)toupper((unsigned char)*at);
    return name;
}

static bool refuse(const setting *target, const char *expected, const char *text) {
    return tw_problem_set(target->problem, "%s takes %s, not '%s'", target->source, expected, text);
}

static bool set_switch(const setting *target, const char *text) {
    bool on = strcmp(text, "1") == 0 || strcasecmp(text, "true") == 0;
    if (!on && strcmp(text, "0") != 0 && strcasecmp(text, "false") != 0) return refuse(target, "true or false", text);
    *(bool *)target->field = on;
    return true;
}

static bool set_number(const setting *target, const char *text) {
    const tw_flag *flag = target->flag;
    bool whole = flag->kind != TW_FLAG_NUMBER;
    double maximum = flag->maximum != 0 ? flag->maximum : flag->kind == TW_FLAG_U32 ? UINT32_MAX : (double)INFINITY;
    char *end;
    errno = 0;
    uint64_t integer = whole ? strtoull(text, &end, 10) : 0;
    double number = whole ? (double)integer : strtod(text, &end);
    bool parsed = end != text && !*end && !errno && isfinite(number) && (!whole || isdigit((unsigned char)text[0]));
    if (!parsed || number < flag->minimum || number > maximum) {
        char expected[96];
        int length = snprintf(expected, sizeof expected, "a %snumber from %.15g", whole ? "whole " : "", flag->minimum);
        if (isfinite(maximum)) snprintf(expected + length, sizeof expected - (size_t)length, " to %.15g", maximum);
        return refuse(target, expected, text);
    }
    if (flag->kind == TW_FLAG_U32) *(uint32_t *)target->field = (uint32_t)integer;
    else if (whole) *(uint64_t *)target->field = integer;
    else *(double *)target->field = number;
    return true;
}

static bool set_choice(const setting *target, const char *text) {
    const char *choice = target->flag->value;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncmp(choice, text, length) == 0) {
            *(int *)target->field = position + (int)target->flag->minimum;
            return true;
        }
        choice += length + (choice[length] == '|');
    }
    return refuse(target, target->flag->value, text);
}

static bool add_to_list(const setting *target, const char *text) {
    const char *const **field = target->field;
    size_t count = 0;
    while (*field && (*field)[count]) count++;
    const char **items = allocate(target, (count + 2) * sizeof *items);
    if (!items) return false;
    if (count) memcpy(items, *field, count * sizeof *items);
    items[count] = text;
    *field = items;
    return true;
}

static bool add_all_to_list(const setting *target, const char *text) {
    size_t size = strlen(text) + 1;
    char *items = allocate(target, size), *rest;
    if (!items) return false;
    memcpy(items, text, size);
    for (char *item = strtok_r(items, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        if (!add_to_list(target, item)) return false;
    }
    return true;
}

static bool add_joined(const setting *target, const char *text) {
    const char **field = target->field;
    size_t size = (*field ? strlen(*field) : 0) + strlen(text) + 2;
    char *joined = allocate(target, size);
    if (!joined) return false;
    snprintf(joined, size, "%s%s%s", *field ? *field : "", *field ? "," : "", text);
    *field = joined;
    return true;
}

static bool read_secret(const setting *target, const char *path) {
    char *room = allocate(target, TW_SECRET_SIZE);
    if (!room) return false;
    const char *secret = tw_secret_read(path, room, target->problem);
    if (!secret) return tw_problem_set(target->problem, "%s: %s", target->source, target->problem->message);
    *(const char **)target->field = secret;
    return true;
}

static bool set(const setting *target, const char *text) {
    switch (target->flag->kind) {
    case TW_FLAG_SWITCH: return set_switch(target, text);
    case TW_FLAG_TEXT: *(const char **)target->field = text; return true;
    case TW_FLAG_U32:
    case TW_FLAG_U64:
    case TW_FLAG_NUMBER: return set_number(target, text);
    case TW_FLAG_CHOICE: return set_choice(target, text);
    case TW_FLAG_LIST: return add_to_list(target, text);
    case TW_FLAG_JOINED: return add_joined(target, text);
    case TW_FLAG_SECRET: return read_secret(target, text);
    }
    return false;
}

/* An empty variable counts as unset, as compose files and shells leave many so. */
static bool set_from_variable(setting target) {
    char name[NAME_SIZE];
    target.source = variable_name(target.flag, "", name);
    const char *text = getenv(name);
    if (target.flag->kind == TW_FLAG_SECRET) {
        if (text && *text) {
            *(const char **)target.field = text;
            return true;
        }
        text = getenv(variable_name(target.flag, "_FILE", name));
    }
    if (!text || !*text) return true;
    return target.flag->kind == TW_FLAG_LIST ? add_all_to_list(&target, text) : set(&target, text);
}

static bool find_option(const tw_flag_group *groups, setting *target) {
    tw_nearest nearest = {.wanted = target->source};
    for (const tw_flag_group *group = groups; group && group->flags; group++) {
        for (const tw_flag *flag = group->flags; flag->name; flag++) {
            char name[NAME_SIZE];
            if (strcmp(option_name(flag, name), target->source) == 0) {
                target->flag = flag;
                target->field = (char *)group->settings + flag->offset;
                return true;
            }
            tw_nearest_offer(&nearest, name);
            if (flag->kind != TW_FLAG_SECRET || strcmp(flag->name, target->source + 2) != 0) continue;
            return tw_problem_set(target->problem, "%s would show the secret to `ps`; use %s-file, or set %s",
                                  target->source, target->source, variable_name(flag, "", name));
        }
    }
    tw_nearest_offer(&nearest, "--help");
    return tw_problem_set(target->problem, "unknown flag '%s'%s", target->source, tw_nearest_hint(&nearest));
}

/* Reads "--name", "--name=value" or "--name value" at argv[*at], and leaves `*at` on the last word that it used. */
static bool parse_option(tw_flags *flags, const tw_flag_group *groups, int argc, char **argv, int *at,
                         tw_problem *problem) {
    const char *word = argv[*at], *equals = strchr(word, '=');
    char name[NAME_SIZE] = {0};
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    setting target = {.flags = flags, .source = name, .problem = problem};
    if (!find_option(groups, &target) || !allocate(&target, 0)) return false;
    flags->memory->given = target.flag;

    if (equals) return set(&target, equals + 1);
    if (target.flag->kind == TW_FLAG_SWITCH) return set(&target, "true");
    if (*at + 1 == argc || strncmp(argv[*at + 1], "--", 2) == 0) {
        return tw_problem_set(problem, "%s needs a value: %s", name, target.flag->value ? target.flag->value : "FILE");
    }
    return set(&target, argv[++*at]);
}

static bool was_given(const tw_flags *flags, const tw_flag *flag) {
    const tw_flag_memory *block = flags->memory;
    while (block && block->given != flag) block = block->next;
    return block != NULL;
}

bool tw_flags_parse(tw_flags *flags, const tw_flag_group *groups, int argc, char **argv, tw_problem *problem) {
    *flags = (tw_flags){0};
    bool only_arguments = false;
    for (int at = 1; at < argc; at++) {
        const char *word = argv[at];
        if (only_arguments || word[0] != '-' || !word[1]) {
            if (flags->argument_count == TW_FLAGS_MAX_ARGUMENTS) return tw_problem_set(problem, "too many arguments");
            flags->arguments[flags->argument_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            only_arguments = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            flags->help = true;
            return true;
        } else if (!parse_option(flags, groups, argc, argv, &at, problem)) {
            return false;
        }
    }
    for (const tw_flag_group *group = groups; group && group->flags; group++) {
        for (const tw_flag *flag = group->flags; flag->name; flag++) {
            setting target = {flags, flag, (char *)group->settings + flag->offset, NULL, problem};
            if (!was_given(flags, flag) && !set_from_variable(target)) return false;
        }
    }
    return true;
}

void tw_flags_print_help(const tw_flag_group *groups) {
    for (const tw_flag_group *group = groups; group && group->flags; group++) {
        if (group->title) printf("\n%s:\n", group->title);
        for (const tw_flag *flag = group->flags; flag->name; flag++) {
            char name[NAME_SIZE];
            const char *value = flag->kind == TW_FLAG_SECRET ? "FILE" : flag->value ? flag->value : "";
            int width = printf("  %s %s", option_name(flag, name), value);
            if (width >= HELP_COLUMN) printf("\n%*s%s", HELP_COLUMN, "", flag->help);
            else printf("%*s%s", HELP_COLUMN - width, "", flag->help);
            if (flag->kind == TW_FLAG_SECRET) printf(" (or set %s)", variable_name(flag, "", name));
            printf("\n");
        }
    }
}
