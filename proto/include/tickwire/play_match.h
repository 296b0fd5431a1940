/* Asks a host for a seat in one of its rooms, for a client of <tickwire/play_client.h> to take. */
#pragma once

#include <tickwire/client.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero means default. */
typedef struct tw_match_desc {
    const char *url; /* The play link, such as "http://127.0.0.1:7471/". */
    /* A map with any of "kind", "ticket", "properties", "code" and "party". */
    const tw_value *request;
    const char *ca_file; /* A PEM file of certificates to trust instead of the system's. */
    int timeout_ms;      /* Default 30,000. */
} tw_match_desc;

/* Joins or creates a room, and waits for the answer, which it makes in `document`: a map with "room", the "url" and the
 * "ticket" to join with, and the party's "tickets". From a server that is one world, "room" is null, and the others are
 * those that it was given. On failure it returns NULL, and fills `error` unless that is NULL. */
TW_API const tw_value *tw_play_find_match(tw_document *document, const tw_match_desc *desc, tw_client_error *error);

#ifdef __cplusplus
}
#endif
