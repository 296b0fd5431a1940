/* `tickwire ticket`: signs a ticket, as a game's own service would. */
#include "play/ticket.h"

#include <stdio.h>

#include "base/clock.h"
#include "cli/command.h"

typedef struct ticket_settings {
    const char *secret, *world;
    uint32_t seconds;
} ticket_settings;

static const tw_flag ticket_flags[] = {
    {"ticket-secret", NULL, "the key that the server checks tickets with", TW_FLAG_SECRET,
     offsetof(ticket_settings, secret)},
    {"world", "NAME", "the world that it is for: the server's --world, or else its module's name", TW_FLAG_TEXT,
     offsetof(ticket_settings, world)},
    {"seconds", "N", "how long it is good for (300)", TW_FLAG_U32, offsetof(ticket_settings, seconds), 1},
    {0},
};

static int sign(const ticket_settings *settings, const char *player) {
    if (!settings->secret)
        return tw_subcommand_fail(TW_EXIT_USAGE, "set TICKWIRE_TICKET_SECRET, or give --ticket-secret-file");
    if (!settings->world)
        return tw_subcommand_fail(TW_EXIT_USAGE, "give --world, the name of the world that the ticket is for");
    tw_claims claims = {player, settings->world, tw_unix_ms() / 1000 + settings->seconds};
    tw_bytes ticket = {0};
    tw_problem problem;
    bool signed_it = tw_ticket_sign(&claims, settings->secret, &ticket, &problem);
    if (signed_it) puts((const char *)ticket.data);
    tw_bytes_free(&ticket);
    return signed_it ? TW_EXIT_OK : tw_subcommand_fail(TW_EXIT_USAGE, "%s", problem.message);
}

static int run(const tw_subcommand *command, int argc, char **argv) {
    ticket_settings settings = {.seconds = 300};
    tw_flags flags;
    tw_subcommand_parse(command, (const tw_flag_group[]){{"Ticket", ticket_flags, &settings}, {0}}, argc, argv, &flags);
    int status = sign(&settings, flags.arguments[0]);
    tw_flags_free(&flags);
    return status;
}

const tw_subcommand tw_subcommand_ticket = {
    .name = "ticket",
    .arguments = "PLAYER",
    .summary = "Sign a ticket with which a player can join",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
