/* A subcommand of `tickwire`. Each has a file in this folder and a row in main.c. */
#pragma once

#include "base/flags.h"

enum { TW_EXIT_OK = 0, TW_EXIT_FAILURE = 1, TW_EXIT_USAGE = 2 };

typedef struct tw_subcommand tw_subcommand;
struct tw_subcommand {
    const char *name;
    const char *arguments; /* As in the usage line: "METHOD [JSON]". */
    const char *summary;
    size_t min_arguments, max_arguments;
    /* argv[0] is the subcommand's name. Returns the exit status. */
    int (*run)(const tw_subcommand *command, int argc, char **argv);
};

/* Parses flags and counts arguments. After --help or a mistake it prints what is due and exits the process. */
void tw_subcommand_parse(const tw_subcommand *command, const tw_flag_group *groups, int argc, char **argv,
                         tw_flags *flags);
/* Prints "tickwire: MESSAGE" on standard error, and returns `status`. */
int tw_subcommand_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* tw_signals_catch takes over SIGINT and SIGTERM. The first of them then calls `stop`, in its handler or as soon as
 * `stop` is given. A second one, or 20 seconds, ends the process with status 1. Once tw_signals_unwatch returns, `stop`
 * is not running and will not run. */
void tw_signals_catch(void);
/* The same, with so many seconds in place of 20. */
void tw_signals_catch_for(int patience_seconds);
void tw_signals_watch(void (*stop)(void *context), void *context);
void tw_signals_unwatch(void);
/* For a thread that is about to exec: leaves later ones for tw_signals_catch there. False if one has come already. */
bool tw_signals_hold(void);

extern const tw_subcommand tw_subcommand_serve, tw_subcommand_call, tw_subcommand_watch;
extern const tw_subcommand tw_subcommand_host, tw_subcommand_room;
extern const tw_subcommand tw_subcommand_replay, tw_subcommand_new, tw_subcommand_types;
extern const tw_subcommand tw_subcommand_bots, tw_subcommand_ticket;
