/* What every subcommand does alike: parsing, help and errors. */
#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int tw_subcommand_fail(int status, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* It stays one line, whatever it quotes. */
    for (char *at = message; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == 0x7F) *at = ' ';
    }
    fprintf(stderr, "tickwire: %s\n", message);
    return status;
}

static void print_help(const tw_subcommand *command, const tw_flag_group *groups) {
    bool has_flags = groups && groups->flags;
    printf("usage: tickwire %s%s%s%s\n\n%s\n", command->name, *command->arguments ? " " : "", command->arguments,
           has_flags ? " [FLAG...]" : "", command->summary);
    tw_flags_print_help(groups);
    if (has_flags) printf("\nEach flag has a variable, which the flag overrides: --some-name is TICKWIRE_SOME_NAME.\n");
}

void tw_subcommand_parse(const tw_subcommand *command, const tw_flag_group *groups, int argc, char **argv,
                         tw_flags *flags) {
    tw_problem problem;
    int status = TW_EXIT_USAGE;
    if (!tw_flags_parse(flags, groups, argc, argv, &problem)) {
        tw_subcommand_fail(status, "%s", problem.message);
    } else if (flags->help) {
        print_help(command, groups);
        status = TW_EXIT_OK;
    } else if (flags->argument_count > command->max_arguments) {
        tw_subcommand_fail(status, "unexpected argument '%s'; usage: tickwire %s %s",
                           flags->arguments[command->max_arguments], command->name, command->arguments);
    } else if (flags->argument_count < command->min_arguments) {
        tw_subcommand_fail(status, "an argument is missing; usage: tickwire %s %s", command->name, command->arguments);
    } else {
        return;
    }
    tw_flags_free(flags);
    exit(status);
}
