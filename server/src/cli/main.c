/* The `tickwire` command: picks a subcommand. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/nearest.h"
#include "cli/command.h"
#include "cli/handover.h"

static const tw_subcommand *const subcommands[] = {
    &tw_subcommand_serve, &tw_subcommand_call,  &tw_subcommand_watch, &tw_subcommand_replay, &tw_subcommand_host,
    &tw_subcommand_new,   &tw_subcommand_types, &tw_subcommand_bots,  &tw_subcommand_ticket, NULL,
};

static void print_usage(FILE *out) {
    fprintf(out, "usage: tickwire COMMAND [FLAG...]\n\nAn ECS world server with a debugger in the browser.\n\n");
    for (const tw_subcommand *const *command = subcommands; *command; command++) {
        int width = fprintf(out, "  %s %s", (*command)->name, (*command)->arguments);
        fprintf(out, "%*s%s\n", width < 24 ? 24 - width : 1, "", (*command)->summary);
    }
    fprintf(out, "\n`tickwire COMMAND --help` lists a command's flags, and `tickwire --version` gives the release.\n");
}

/* The usual soft limit of 1,024 descriptors is too low for a thousand sockets. */
static void raise_file_limit(void) {
    const rlim_t wanted = 65536;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
    files.rlim_cur = files.rlim_max < wanted ? files.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &files);
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0); /* A module's printf must show at once, also in a pipe. */
    if (argc < 2) {
        print_usage(stderr);
        return TW_EXIT_USAGE;
    }
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return TW_EXIT_OK;
    }
    if (strcmp(name, "--version") == 0) {
        printf("tickwire %s\n", TW_RELEASE);
        return TW_EXIT_OK;
    }
    if (name[0] == '-') return tw_subcommand_fail(TW_EXIT_USAGE, "a command must come before '%s'; try --help", name);

    raise_file_limit();
    tw_handover_prepare(argv);
    /* It is not for people, so no list has it. */
    if (strcmp(name, tw_subcommand_room.name) == 0)
        return tw_subcommand_room.run(&tw_subcommand_room, argc - 1, argv + 1);
    tw_nearest nearest = {.wanted = name};
    for (const tw_subcommand *const *command = subcommands; *command; command++) {
        if (strcmp((*command)->name, name) == 0) return (*command)->run(*command, argc - 1, argv + 1);
        tw_nearest_offer(&nearest, (*command)->name);
    }
    return tw_subcommand_fail(TW_EXIT_USAGE, "unknown command '%s'%s", name, tw_nearest_hint(&nearest));
}
