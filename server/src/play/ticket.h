/* Who a player is: tickets, which are JSON Web Tokens signed with HS256, and resume tokens. Any thread. */
#pragma once

#include <tickwire/codec.h>

#include "base/problem.h"
#include "play/reason.h"
#include "play/rules.h"

enum { TW_TOKEN_SIZE = 33 };

typedef struct tw_claims {
    const char *player, *world;
    int64_t expiry;   /* In seconds since 1970. */
    bool is_for_seat; /* A host signs it with its own key, and it may name a guest. */
} tw_claims;

/* How a room of a host differs from a server that stands alone. The strings must outlive the port. */
typedef struct tw_room_terms {
    const char *name;     /* Tickets may name this as their audience. NULL for no room. */
    const char *seat_key; /* Signs the tickets that hold its seats. */
    bool is_exclusive;    /* Only tickets that name the room get in. */
} tw_room_terms;

bool tw_ticket_check_secret(const char *secret, tw_problem *problem);
bool tw_ticket_check_player(const char *name, tw_problem *problem);

/* Appends a ticket to `out`. */
bool tw_ticket_sign(const tw_claims *claims, const char *secret, tw_bytes *out, tw_problem *problem);

/* Checks a ticket from anyone, at the time `now`. It gives the player's name, or else the refusal,
 * whose code is a tw_bye_reason. */
bool tw_ticket_verify(const char *ticket, const char *secret, const char *world, int64_t now,
                      char player[TW_MAX_PLAYER_NAME + 1], tw_problem *refusal);

/* The same at a room, which also takes its seats' tickets, and those that name it in place of the world. */
bool tw_ticket_verify_for_room(const char *ticket, const char *secret, const char *world, const tw_room_terms *room,
                               int64_t now, char player[TW_MAX_PLAYER_NAME + 1], tw_problem *refusal);

/* Guests have no ticket. Their names are of one form, which no ticket may take. False as for a token. */
bool tw_guest_create_name(char name[TW_MAX_PLAYER_NAME + 1]);
bool tw_name_is_guest(const char *name);

/* 128 random bits, as text. False if the system has none to give. */
bool tw_token_create(char token[TW_TOKEN_SIZE]);
tw_token_hash tw_token_digest(const char *token);
