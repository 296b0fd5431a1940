/* POST match: finds a room for a party of players, or creates one. */
#pragma once

#include "host/state.h"

typedef struct tw_match_request tw_match_request;
struct tw_match_request {
    tw_booking booking;
    /* Runs on the host's thread, once `answer` is filled or `refusal` set. */
    void (*done)(tw_host *host, tw_match_request *request);
    const char *link; /* The play link, as this player reaches it. */
    tw_value *answer;
    tw_problem refusal; /* Its code is an HTTP status. */

    /* The rest is private. */
    tw_room_kind *kind;
    const tw_value *wanted;
    tw_creator creator;
    uint32_t tries;
    bool has_created;
};

/* For the network thread: checks a request's body and its tickets, into a request that has `done`, `link` and
 * `answer` set. */
bool tw_match_request_read(tw_host *host, tw_match_request *request, const tw_http_request *http);

/* For the host's thread. */
void tw_match_request_start(tw_host *host, tw_match_request *request);
