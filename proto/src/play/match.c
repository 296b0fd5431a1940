/* POST match, under a play link. */
#include <stdio.h>
#include <string.h>
#include <tickwire/play_match.h>

#include "client/error.h"
#include "client/socket.h"

enum { DEFAULT_TIMEOUT_MS = 30000, MAX_ANSWER = 1 << 20, MAX_VALUES = 4096 };

typedef struct exchange {
    tw_document *document;
    bool answered;
    tw_value *answer; /* NULL if it is not JSON. */
} exchange;

static void on_answer(void *context, const uint8_t *data, size_t size, bool binary) {
    (void)binary;
    exchange *self = context;
    self->answered = true;
    self->answer = tw_codec_decode(self->document, TW_ENCODING_JSON, data, size, MAX_VALUES, NULL);
}

/* Returns the HTTP status, or 0 with an error. */
static unsigned post(const tw_link *link, const tw_match_desc *desc, exchange *self, tw_client_error *error) {
    tw_bytes body = {0};
    tw_codec_encode(desc->request ? desc->request : tw_value_map(self->document), TW_ENCODING_JSON, &body);
    tw_socket_desc request = {link, "http", desc->ca_file, MAX_ANSWER, on_answer, self, .post = &body};
    tw_socket *socket = body.failed ? NULL : tw_socket_open(&request);
    int64_t deadline = tw_socket_deadline(desc->timeout_ms ? desc->timeout_ms : DEFAULT_TIMEOUT_MS);
    while (socket && !self->answered && tw_socket_wait(socket, deadline)) continue;

    unsigned status = self->answered ? tw_socket_status(socket) : 0;
    const char *failure = socket ? tw_socket_failure(socket) : "out of memory";
    if (!status && failure) tw_client_fail(error, "disconnected", "cannot reach %s: %s", desc->url, failure);
    else if (!status) tw_client_fail(error, "timeout", "%s did not answer in time", desc->url);
    tw_socket_close(socket);
    tw_bytes_free(&body);
    return status;
}

/* NULL without memory. */
static tw_value *format_link(tw_document *document, const char *base, const char *room) {
    static const char unreserved[] = "-._~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    if (!room) return tw_value_string(document, base);
    tw_bytes escaped = {0};
    tw_bytes_format(&escaped, "%srooms/", base);
    for (const char *at = room; *at; at++)
        tw_bytes_format(&escaped, strchr(unreserved, *at) ? "%c" : "%%%02X", (unsigned char)*at);
    tw_value *link = escaped.failed ? NULL : tw_value_format(document, "%s/", (const char *)escaped.data);
    tw_bytes_free(&escaped);
    return link;
}

/* The link is not the answer's own: the one that reached the host is right behind any proxy. */
static tw_value *describe(tw_document *document, const char *base, const tw_value *request, const tw_value *answer) {
    const char *room = tw_value_get_text(answer, "room", NULL);
    const tw_value *party = tw_value_get(answer, "tickets");
    if (!party) party = tw_value_get(request, "party");
    tw_value *link = format_link(document, base, room), *match = link ? tw_value_map(document) : NULL;
    tw_value_put_string(match, "room", room);
    tw_value_put(match, "url", link);
    tw_value_put_string(match, "ticket",
                        tw_value_get_text(answer, "ticket", tw_value_get_text(request, "ticket", NULL)));
    bool has_party = tw_value_kind_of(party) == TW_VALUE_ARRAY;
    tw_value_put(match, "tickets", has_party ? tw_value_copy(document, party) : tw_value_array(document));
    return match;
}

const tw_value *tw_play_find_match(tw_document *document, const tw_match_desc *desc, tw_client_error *error) {
    tw_link link;
    bool parsed = desc && desc->url && tw_link_parse(desc->url, &link);
    size_t folder = parsed ? strlen(link.path) - strlen("ws") : 0;
    if (!parsed || folder + sizeof "match" > sizeof link.path) {
        tw_client_fail(error, "invalid", "the URL is not a link such as http://HOST:PORT/");
        return NULL;
    }
    char base[sizeof link.authority + sizeof link.path + 16];
    snprintf(base, sizeof base, "%s://%s%.*s", link.secure ? "https" : "http", link.authority, (int)folder, link.path);
    memcpy(link.path + folder, "match", sizeof "match");

    exchange self = {document};
    unsigned status = post(&link, desc, &self, error);
    if (!status) return NULL;
    const char *refusal = tw_value_get_text(self.answer, "error", NULL);
    /* A server from before there were rooms takes no POST. */
    if (status == 405 || (status == 200 && tw_value_get(self.answer, "room"))) {
        const tw_value *match = describe(document, base, desc->request, self.answer);
        if (match && !tw_document_failed(document)) return match;
        tw_client_fail(error, "limit", "out of memory");
    } else if (refusal) {
        tw_client_fail(error, refusal, "%s", tw_value_get_text(self.answer, "message", refusal));
    } else {
        tw_client_fail(error, "disconnected", "%smatch answered HTTP %u, with no match", base, status);
    }
    return NULL;
}
