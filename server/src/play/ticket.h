/* Who a player is: tickets, which are JSON Web Tokens, and resume tokens. verifier.h checks tickets. Any thread. */
#pragma once

#include <tickwire/codec.h>

#include "base/problem.h"
#include "play/reason.h"
#include "play/rules.h"

enum { TW_TOKEN_SIZE = 33, TW_MAX_TICKET = 8000 };

typedef struct tw_claims {
    const char *player, *world;
    int64_t expiry;         /* In seconds since 1970. */
    bool is_for_seat;       /* A host signs it with its own key, and it may name a guest. */
    const tw_value *others; /* Optional: a map of more. Its times, and those above, are left out. */
} tw_claims;

/* How a room of a host differs from a server that stands alone. The strings must outlive the port. */
typedef struct tw_room_terms {
    const char *name;     /* Tickets may name this as their audience. NULL for no room. */
    const char *seat_key; /* Signs the tickets that hold its seats. */
    bool is_exclusive;    /* Only tickets that name the room get in. */
} tw_room_terms;

bool tw_ticket_check_secret(const char *secret, tw_problem *problem);
bool tw_ticket_check_player(const char *name, tw_problem *problem);

/* Appends a ticket, signed with HS256, to `out`. */
bool tw_ticket_sign(const tw_claims *claims, const char *secret, tw_bytes *out, tw_problem *problem);

bool tw_ticket_is_signed_with(const char *ticket, const char *secret);

/* Guests have no ticket. Their names are of one form, which no ticket may take. False as for a token. */
bool tw_guest_create_name(char name[TW_MAX_PLAYER_NAME + 1]);
bool tw_name_is_guest(const char *name);

/* 128 random bits, as text. False if the system has none to give. */
bool tw_token_create(char token[TW_TOKEN_SIZE]);
tw_token_hash tw_token_digest(const char *token);
