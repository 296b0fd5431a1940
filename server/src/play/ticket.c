/* Signs and verifies tickets with libcrypto. Nothing in a ticket is parsed before its signature has been checked. */
#include "play/ticket.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>

enum { MIN_SECRET = 32, MAX_TICKET = 4096, MAX_CLAIMS = 256, GUEST_DIGITS = 6 };

#define GUEST_PREFIX "guest-"

bool tw_ticket_check_secret(const char *secret, tw_problem *problem) {
    return strlen(secret) >= MIN_SECRET ||
           tw_problem_set(problem, "the ticket secret must have at least %d bytes; try `openssl rand -hex 32`",
                          MIN_SECRET);
}

/* Appends base64url without padding, for up to MAX_TICKET bytes. */
static void append_base64(tw_bytes *out, const uint8_t *data, size_t size) {
    unsigned char text[MAX_TICKET / 3 * 4 + 8];
    int length = EVP_EncodeBlock(text, data, (int)size);
    while (length && text[length - 1] == '=') length--;
    for (int i = 0; i < length; i++) text[i] = text[i] == '+' ? '-' : text[i] == '/' ? '_' : text[i];
    tw_bytes_append(out, text, (size_t)length);
}

/* The JSON in one part of a ticket, or NULL. */
static const tw_value *read_part(tw_document *document, const char *part, size_t length) {
    unsigned char text[MAX_TICKET + 4], json[MAX_TICKET];
    size_t padded = (length + 3) / 4 * 4;
    for (size_t i = 0; i < padded; i++)
        text[i] = i >= length ? '=' : part[i] == '-' ? '+' : part[i] == '_' ? '/' : part[i];
    if (EVP_DecodeBlock(json, text, (int)padded) < (int)(length * 3 / 4)) return NULL;
    return tw_codec_decode(document, TW_ENCODING_JSON, json, length * 3 / 4, MAX_CLAIMS, NULL);
}

static void append_signature(tw_bytes *out, const char *secret, const void *signed_part, size_t size) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (HMAC(EVP_sha256(), secret, (int)strlen(secret), signed_part, size, digest, NULL)) {
        tw_bytes_append(out, ".", 1);
        append_base64(out, digest, sizeof digest);
    } else {
        out->failed = true;
    }
}

static bool is_name(const char *name) {
    for (const char *at = name; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == 0x7F) return false;
    }
    return *name && strlen(name) <= TW_MAX_PLAYER_NAME;
}

bool tw_ticket_check_player(const char *name, tw_problem *problem) {
    if (is_name(name) && !tw_name_is_guest(name)) return true;
    if (is_name(name)) tw_problem_set(problem, "'%s' is a guest's name", name);
    else tw_problem_set(problem, "a player's name has 1 to %d bytes, and no control characters", TW_MAX_PLAYER_NAME);
    if (problem) problem->fault = TW_FAULT_INVALID;
    return false;
}

bool tw_ticket_sign(const tw_claims *claims, const char *secret, tw_bytes *out, tw_problem *problem) {
    static const char header[] = "{\"alg\":\"HS256\",\"typ\":\"JWT\"}";
    if (!tw_ticket_check_secret(secret, problem)) return false;
    if (!(claims->is_for_seat && tw_name_is_guest(claims->player)) && !tw_ticket_check_player(claims->player, problem))
        return false;
    if (strlen(claims->world) > 255) return tw_problem_set(problem, "a world's name has at most 255 bytes");
    tw_document *document = tw_document_create(0);
    tw_value *map = tw_value_map(document);
    tw_value_put_string(map, "sub", claims->player);
    tw_value_put_string(map, "aud", claims->world);
    tw_value_put_int(map, "exp", claims->expiry);
    tw_bytes json = {0};
    bool encoded = tw_codec_encode(map, TW_ENCODING_JSON, &json) && !tw_document_failed(document);

    size_t start = out->size;
    append_base64(out, (const uint8_t *)header, strlen(header));
    tw_bytes_append(out, ".", 1);
    if (encoded) append_base64(out, json.data, json.size);
    if (!out->failed) append_signature(out, secret, out->data + start, out->size - start);
    tw_bytes_free(&json);
    tw_document_destroy(document);
    return (encoded && !out->failed) || tw_problem_set(problem, "out of memory");
}

/* `signature` is the ticket's end, from its last dot. */
static bool is_authentic(const char *ticket, const char *signature, const char *secret) {
    tw_bytes expected = {0};
    append_signature(&expected, secret, ticket, (size_t)(signature - ticket));
    bool same = !expected.failed && expected.size == strlen(signature) &&
                CRYPTO_memcmp(expected.data, signature, expected.size) == 0;
    tw_bytes_free(&expected);
    return same;
}

static bool names_world(const tw_value *audience, const char *world) {
    if (tw_value_text(audience)) return strcmp(tw_value_text(audience), world) == 0;
    for (size_t i = 0; tw_value_kind_of(audience) == TW_VALUE_ARRAY && i < tw_value_count(audience); i++) {
        const char *name = tw_value_text(tw_value_at(audience, i));
        if (name && strcmp(name, world) == 0) return true;
    }
    return false;
}

static bool check_claims(const tw_value *header, const tw_value *claims, const char *world, double now,
                         tw_problem *refusal) {
    double expiry;
    if (strcmp(tw_value_get_text(header, "alg", ""), "HS256") != 0 || tw_value_get(header, "crit")) {
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET,
                                 "the ticket's algorithm must be HS256, with no extensions");
    }
    if (!is_name(tw_value_get_text(claims, "sub", ""))) {
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET,
                                 "the ticket needs `sub`, a player's name of 1 to 63 bytes");
    }
    if (tw_value_text(tw_value_get(claims, "exp")) || !tw_value_to_f64(tw_value_get(claims, "exp"), &expiry)) {
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "the ticket needs `exp`, a number");
    }
    if (now >= expiry) return tw_problem_refuse(refusal, TW_BYE_EXPIRED_TICKET, "the ticket has expired");
    if (!(now >= tw_value_get_f64(claims, "nbf", 0))) {
        return tw_problem_refuse(refusal, TW_BYE_EXPIRED_TICKET, "the ticket is not valid yet");
    }
    return names_world(tw_value_get(claims, "aud"), world) ||
           tw_problem_refuse(refusal, TW_BYE_WRONG_WORLD, "the ticket's `aud` does not name this world");
}

static bool verify(const char *ticket, const char *secret, const char *world, int64_t now,
                   char player[TW_MAX_PLAYER_NAME + 1], tw_problem *refusal) {
    if (!secret)
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "this server has no secret to check tickets with");
    const char *first_dot = strchr(ticket, '.'), *last_dot = strrchr(ticket, '.');
    if (first_dot == last_dot || strlen(ticket) > MAX_TICKET) {
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "the ticket is not a JSON Web Token of up to 4096 bytes");
    }
    if (!is_authentic(ticket, last_dot, secret))
        return tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "the ticket's signature is wrong");

    tw_document *document = tw_document_create(0);
    const tw_value *header = read_part(document, ticket, (size_t)(first_dot - ticket));
    const tw_value *claims = read_part(document, first_dot + 1, (size_t)(last_dot - first_dot - 1));
    bool valid = check_claims(header, claims, world, (double)now, refusal);
    if (valid) snprintf(player, TW_MAX_PLAYER_NAME + 1, "%s", tw_value_get_text(claims, "sub", ""));
    tw_document_destroy(document);
    return valid;
}

bool tw_ticket_verify(const char *ticket, const char *secret, const char *world, int64_t now,
                      char player[TW_MAX_PLAYER_NAME + 1], tw_problem *refusal) {
    if (!verify(ticket, secret, world, now, player, refusal)) return false;
    return !tw_name_is_guest(player) ||
           tw_problem_refuse(refusal, TW_BYE_BAD_TICKET, "the ticket's `sub` is a guest's name");
}

bool tw_ticket_verify_for_room(const char *ticket, const char *secret, const char *world, const tw_room_terms *room,
                               int64_t now, char player[TW_MAX_PLAYER_NAME + 1], tw_problem *refusal) {
    const char *signature = strrchr(ticket, '.');
    if (signature && is_authentic(ticket, signature, room->seat_key))
        return verify(ticket, room->seat_key, room->name, now, player, refusal);
    return tw_ticket_verify(ticket, secret, room->name, now, player, &(tw_problem){0}) ||
           tw_ticket_verify(ticket, secret, room->is_exclusive ? room->name : world, now, player, refusal);
}

bool tw_guest_create_name(char name[TW_MAX_PLAYER_NAME + 1]) {
    char random[TW_TOKEN_SIZE];
    if (!tw_token_create(random)) return false;
    snprintf(name, TW_MAX_PLAYER_NAME + 1, GUEST_PREFIX "%.*s", GUEST_DIGITS, random);
    return true;
}

bool tw_name_is_guest(const char *name) {
    if (strncmp(name, GUEST_PREFIX, strlen(GUEST_PREFIX)) != 0) return false;
    const char *digits = name + strlen(GUEST_PREFIX);
    return strnlen(digits, GUEST_DIGITS + 1) == GUEST_DIGITS && strspn(digits, "0123456789abcdef") == GUEST_DIGITS;
}

bool tw_token_create(char token[TW_TOKEN_SIZE]) {
    unsigned char bits[TW_TOKEN_SIZE / 2];
    if (RAND_bytes(bits, sizeof bits) != 1) return false;
    for (size_t i = 0; i < sizeof bits; i++) snprintf(token + 2 * i, 3, "%02x", bits[i]);
    return true;
}

tw_token_hash tw_token_digest(const char *token) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    tw_token_hash hash;
    memcpy(&hash, SHA256((const unsigned char *)token, strlen(token), digest), sizeof hash);
    return hash;
}
