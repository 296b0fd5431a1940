/* Checks the tickets of one port, on one thread. Safe on text from anyone. */
#pragma once

#include <tickwire/play_port.h>

#include "base/logger.h"
#include "play/ticket.h"

typedef struct tw_ticket_verifier tw_ticket_verifier;

/* What a good ticket says. */
typedef struct tw_ticket_holder {
    char name[TW_MAX_PLAYER_NAME + 1];
    const tw_value *claims; /* All of them, in the caller's document. */
} tw_ticket_holder;

/* It keeps copies of the port's strings. */
tw_ticket_verifier *tw_ticket_verifier_create(const tw_play_port_desc *port, const tw_logger *logger,
                                              tw_problem *problem);
/* Takes NULL. */
void tw_ticket_verifier_destroy(tw_ticket_verifier *verifier);

/* A refusal's code is a tw_bye_reason. A room also takes its seats' tickets, and those that name it in place of the
 * world; without one, `room` is all zeros. */
bool tw_ticket_verify(tw_ticket_verifier *verifier, const char *ticket, const char *world, const tw_room_terms *room,
                      tw_document *document, tw_ticket_holder *holder, tw_problem *refusal);
