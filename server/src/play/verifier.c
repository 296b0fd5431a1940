/* A ticket's header only chooses among the keys that the server has, and its claims are not parsed before its signature
 * has been checked. The file of keys is read again when it changes, so that they can be rotated. */
#include "play/verifier.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "code/bundle.h"
#include "play/base64url.h"
#include "play/keys.h"

enum { DEFAULT_LEEWAY_SECONDS = 30, MAX_CLAIMS = 1024 };

struct tw_ticket_verifier {
    const tw_logger *logger;
    char *secret, *keys_path; /* Either may be NULL. */
    double leeway;
    tw_ticket_keys keys;
    uint64_t keys_stamp;
};

tw_ticket_verifier *tw_ticket_verifier_create(const tw_play_port_desc *port, const tw_logger *logger,
                                              tw_problem *problem) {
    tw_ticket_verifier *self = calloc(1, sizeof *self);
    if (self) {
        self->logger = logger;
        self->secret = port->ticket_secret ? strdup(port->ticket_secret) : NULL;
        self->keys_path = port->ticket_keys ? strdup(port->ticket_keys) : NULL;
        self->leeway = port->ticket_leeway ? port->ticket_leeway : DEFAULT_LEEWAY_SECONDS;
    }
    bool made = self && !self->secret == !port->ticket_secret && !self->keys_path == !port->ticket_keys;
    if (!made) tw_problem_set(problem, "out of memory");
    if (made && self->keys_path) {
        self->keys_stamp = tw_bundle_stamp_all(NULL, self->keys_path);
        made = tw_ticket_keys_load(&self->keys, self->keys_path, problem);
    }
    if (made) return self;
    tw_ticket_verifier_destroy(self);
    return NULL;
}

void tw_ticket_verifier_destroy(tw_ticket_verifier *verifier) {
    if (!verifier) return;
    tw_ticket_keys_clear(&verifier->keys);
    free(verifier->secret);
    free(verifier->keys_path);
    free(verifier);
}

static void refresh_keys(tw_ticket_verifier *self) {
    uint64_t stamp = self->keys_path ? tw_bundle_stamp_all(NULL, self->keys_path) : 0;
    if (stamp == self->keys_stamp) return;
    self->keys_stamp = stamp;
    tw_ticket_keys fresh = {0};
    tw_problem problem;
    if (!tw_ticket_keys_load(&fresh, self->keys_path, &problem)) {
        tw_logger_write(self->logger, TW_VERBOSITY_ERROR, "%s; the keys from before stay", problem.message);
        return;
    }
    tw_ticket_keys_clear(&self->keys);
    self->keys = fresh;
    tw_logger_write(self->logger, TW_VERBOSITY_INFO, "read %zu ticket keys from %s", fresh.count, self->keys_path);
}

/* ---- The signature ---- */

/* NULL unless the part is a JSON object. */
static const tw_value *read_part(tw_document *document, const char *part, const char *end) {
    tw_bytes json = {0};
    const tw_value *value = NULL;
    if (tw_base64url_decode(part, (size_t)(end - part), &json)) {
        value = tw_codec_decode(document, TW_ENCODING_JSON, json.data, json.size, MAX_CLAIMS, NULL);
    }
    tw_bytes_free(&json);
    return tw_value_kind_of(value) == TW_VALUE_MAP ? value : NULL;
}

static bool takes_algorithm(const tw_ticket_verifier *self, const char *algorithm) {
    for (size_t i = 0; i < self->keys.count; i++) {
        if (strcmp(self->keys.items[i].algorithm, algorithm) == 0) return true;
    }
    return self->secret && strcmp(algorithm, "HS256") == 0;
}

static bool refuse_algorithm(const tw_ticket_verifier *self, const char *algorithm, tw_problem *refusal) {
    static const char *const known[] = {"HS256", "RS256", "ES256", "EdDSA"};
    char taken[32] = "";
    for (size_t i = 0, length = 0; i < sizeof known / sizeof *known; i++) {
        if (!takes_algorithm(self, known[i])) continue;
        length += (size_t)snprintf(taken + length, sizeof taken - length, "%s%s", length ? ", " : "", known[i]);
    }
    if (!*taken)
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "this server has no secret or key to check tickets with");
    return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET,
                             "the ticket's algorithm is '%.16s', and this server takes signatures of %s", algorithm,
                             taken);
}

static bool check_with_keys(const tw_ticket_keys *keys, const char *ticket, const tw_value *header,
                            tw_problem *refusal) {
    const char *algorithm = tw_value_get_text(header, "alg", ""), *id = tw_value_get_text(header, "kid", "");
    const char *dot = strrchr(ticket, '.');
    tw_bytes signature = {0};
    bool is_readable = tw_base64url_decode(dot + 1, strlen(dot + 1), &signature), has_key = false, good = false;
    for (const tw_ticket_key *key = keys->items; !good && key < keys->items + keys->count; key++) {
        if (strcmp(key->algorithm, algorithm) != 0 || (*id && *key->id && strcmp(key->id, id) != 0)) continue;
        has_key = true;
        good = is_readable && tw_ticket_key_verify(key, ticket, (size_t)(dot - ticket), &signature);
    }
    tw_bytes_free(&signature);
    if (!has_key)
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "this server has no %s key with the `kid` '%.64s'",
                                 algorithm, id);
    return good || tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "the ticket's signature is wrong");
}

static bool check_signature(tw_ticket_verifier *self, const char *ticket, const tw_value *header, tw_problem *refusal) {
    const char *algorithm = tw_value_get_text(header, "alg", "");
    bool is_symmetric = strcmp(algorithm, "HS256") == 0;
    if (!is_symmetric) refresh_keys(self);
    if (!takes_algorithm(self, algorithm)) return refuse_algorithm(self, algorithm, refusal);
    if (tw_value_get(header, "crit"))
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET,
                                 "the ticket's header has `crit`, and no extension is known here");
    if (!is_symmetric) return check_with_keys(&self->keys, ticket, header, refusal);
    return tw_ticket_is_signed_with(ticket, self->secret) ||
           tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "the ticket's signature is wrong");
}

/* ---- The claims ---- */

static bool read_time(const tw_value *claim, double *seconds) {
    return !tw_value_text(claim) && tw_value_to_f64(claim, seconds);
}

static bool check_times(const tw_value *claims, double leeway, tw_problem *refusal) {
    double now = (double)tw_unix_ms() / 1000, expiry, start = 0;
    if (!read_time(tw_value_get(claims, "exp"), &expiry))
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "the ticket needs `exp`, a number");
    if (now >= expiry + leeway)
        return tw_problem_refuse(refusal, TW_BYE_EXPIRED_TICKET, "the ticket has expired, %.0f s ago", now - expiry);
    tw_value_to_f64(tw_value_get(claims, "nbf"), &start);
    return now >= start - leeway || tw_problem_refuse(refusal, TW_BYE_EXPIRED_TICKET,
                                                      "the ticket is not valid yet, for another %.0f s", start - now);
}

static bool names(const tw_value *audience, const char *world) {
    if (tw_value_text(audience)) return strcmp(tw_value_text(audience), world) == 0;
    for (size_t i = 0; tw_value_kind_of(audience) == TW_VALUE_ARRAY && i < tw_value_count(audience); i++) {
        const char *name = tw_value_text(tw_value_at(audience, i));
        if (name && strcmp(name, world) == 0) return true;
    }
    return false;
}

static bool check_audience(const tw_value *claims, const char *world, const tw_room_terms *room, bool is_for_seat,
                           tw_problem *refusal) {
    const tw_value *audience = tw_value_get(claims, "aud");
    if (room->name && names(audience, room->name)) return true;
    if (!is_for_seat && !room->is_exclusive && names(audience, world)) return true;
    return tw_problem_refuse(refusal, TW_BYE_WRONG_WORLD, "the ticket's `aud` does not name this world");
}

bool tw_ticket_verify(tw_ticket_verifier *verifier, const char *ticket, const char *world, const tw_room_terms *room,
                      tw_document *document, tw_ticket_holder *holder, tw_problem *refusal) {
    if (strlen(ticket) > TW_MAX_TICKET) {
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "the ticket has %zu bytes, and may have %d",
                                 strlen(ticket), TW_MAX_TICKET);
    }
    const char *first_dot = strchr(ticket, '.'), *last_dot = strrchr(ticket, '.');
    const tw_value *header = first_dot != last_dot ? read_part(document, ticket, first_dot) : NULL;
    if (!header) return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "the ticket is not a JSON Web Token");
    bool is_for_seat = room->name && tw_ticket_is_signed_with(ticket, room->seat_key);
    if (!is_for_seat && !check_signature(verifier, ticket, header, refusal)) return false;

    const tw_value *claims = read_part(document, first_dot + 1, last_dot);
    if (!claims)
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET,
                                 "the ticket's claims are not a JSON object of up to %d values", MAX_CLAIMS);
    const char *name = tw_value_get_text(claims, "sub", "");
    tw_problem cause;
    if (!(is_for_seat && tw_name_is_guest(name)) && !tw_ticket_check_player(name, &cause)) {
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "the ticket's `sub` will not do: %s", cause.message);
    }
    /* A seat's ticket comes from this machine's own clock. */
    if (!check_times(claims, is_for_seat ? 0 : verifier->leeway, refusal) ||
        !check_audience(claims, world, room, is_for_seat, refusal))
        return false;
    snprintf(holder->name, sizeof holder->name, "%s", name);
    holder->claims = claims;
    return true;
}
