/* Signs tickets, and makes names and tokens, with libcrypto. */
#include "play/ticket.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>

#include "play/base64url.h"

enum { MIN_SECRET = 32, GUEST_DIGITS = 6 };

#define GUEST_PREFIX "guest-"

bool tw_ticket_check_secret(const char *secret, tw_problem *problem) {
    return strlen(secret) >= MIN_SECRET ||
           tw_problem_set(problem, "the ticket secret must have at least %d bytes; try `openssl rand -hex 32`",
                          MIN_SECRET);
}

static void append_signature(tw_bytes *out, const char *secret, const void *signed_part, size_t size) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (HMAC(EVP_sha256(), secret, (int)strlen(secret), signed_part, size, digest, NULL)) {
        tw_bytes_append(out, ".", 1);
        tw_base64url_encode(digest, sizeof digest, out);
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
    for (size_t i = 0; i < tw_value_count(claims->others); i++) {
        const char *key = tw_value_key_at(claims->others, i);
        if (tw_value_get(map, key) || strcmp(key, "nbf") == 0) continue;
        tw_value_put(map, key, tw_value_copy(document, tw_value_at(claims->others, i)));
    }
    tw_bytes json = {0};
    bool encoded = tw_codec_encode(map, TW_ENCODING_JSON, &json) && !tw_document_failed(document);

    size_t start = out->size;
    tw_base64url_encode(header, strlen(header), out);
    tw_bytes_append(out, ".", 1);
    if (encoded) tw_base64url_encode(json.data, json.size, out);
    if (!out->failed) append_signature(out, secret, out->data + start, out->size - start);
    tw_bytes_free(&json);
    tw_document_destroy(document);
    return (encoded && !out->failed) || tw_problem_set(problem, "out of memory");
}

bool tw_ticket_is_signed_with(const char *ticket, const char *secret) {
    const char *signature = strrchr(ticket, '.');
    if (!signature) return false;
    tw_bytes expected = {0};
    append_signature(&expected, secret, ticket, (size_t)(signature - ticket));
    bool same = !expected.failed && expected.size == strlen(signature) &&
                CRYPTO_memcmp(expected.data, signature, expected.size) == 0;
    tw_bytes_free(&expected);
    return same;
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
