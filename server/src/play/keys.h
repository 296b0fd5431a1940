/* The public keys that tickets are checked with, from a file. Each key fixes its algorithm, so a ticket cannot choose.
 */
#pragma once

#include <tickwire/codec.h>

#include "base/problem.h"

enum { TW_MAX_TICKET_KEYS = 32 };

typedef struct tw_ticket_key {
    struct evp_pkey_st *key;
    const char *algorithm; /* "RS256", "ES256" or "EdDSA". */
    char id[256];          /* Its `kid`, or empty. */
} tw_ticket_key;

/* Start from all zeros. */
typedef struct tw_ticket_keys {
    tw_ticket_key items[TW_MAX_TICKET_KEYS];
    size_t count;
} tw_ticket_keys;

/* Reads a JSON Web Key Set, or PEM public keys and certificates. Safe on any bytes. On failure there are no keys. */
bool tw_ticket_keys_parse(tw_ticket_keys *keys, const uint8_t *text, size_t size, tw_problem *problem);
/* The same, from a file. */
bool tw_ticket_keys_load(tw_ticket_keys *keys, const char *path, tw_problem *problem);
void tw_ticket_keys_clear(tw_ticket_keys *keys);

/* Whether the key made this signature, which is in the form that a JSON Web Token has. */
bool tw_ticket_key_verify(const tw_ticket_key *key, const void *text, size_t size, const tw_bytes *signature);
