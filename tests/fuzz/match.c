/* The body of POST match, which anyone may send to a host. */
#include <stdlib.h>

#include "host/matching.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const tw_server_desc server = {
        .play = {.ticket_secret = "0123456789abcdef0123456789abcdef", .anonymous = true}};
    static tw_host host = {
        .desc = {.server = &server, .limits.room_players = 4}, .kinds = {{.name = "arena"}}, .kind_count = 1};
    tw_document *document = tw_document_create(0);
    tw_match_request request = {.answer = tw_value_map(document)};
    if (tw_match_request_read(&host, &request, &(tw_http_request){.body = data, .body_size = size})) {
        size_t players = tw_value_count(request.booking.players);
        if (players < 1 || players > host.desc.limits.room_players ||
            tw_value_count(tw_value_get(request.wanted, "parameters")))
            abort();
    } else if (request.refusal.code < 400 || !*request.refusal.message) {
        abort();
    }
    tw_document_destroy(document);
    return 0;
}
