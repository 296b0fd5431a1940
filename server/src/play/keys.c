/* Keys by RFC 7517, signatures by RFC 7518 and RFC 8037, and all the arithmetic by libcrypto. */
#include "play/keys.h"

#include <errno.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <stdio.h>
#include <string.h>

#include "play/base64url.h"

enum { MAX_FILE = 256 << 10, SMALLEST_RSA_BITS = 2048, P256_BYTES = 32, UNCOMPRESSED_POINT = 4 };

/* NULL for a key of no kind that is taken. */
static const char *find_algorithm(const EVP_PKEY *key) {
    char curve[32];
    if (EVP_PKEY_is_a(key, "RSA")) return EVP_PKEY_get_bits(key) >= SMALLEST_RSA_BITS ? "RS256" : NULL;
    if (EVP_PKEY_is_a(key, "ED25519") || EVP_PKEY_is_a(key, "ED448")) return "EdDSA";
    bool has_curve = EVP_PKEY_is_a(key, "EC") && EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL);
    return has_curve && strcmp(curve, SN_X9_62_prime256v1) == 0 ? "ES256" : NULL;
}

/* Takes the key, which may be NULL. Login services list keys for other purposes too, which are passed over. */
static bool add_key(tw_ticket_keys *keys, EVP_PKEY *key, const tw_value *facts, tw_problem *problem) {
    const char *algorithm = key ? find_algorithm(key) : NULL;
    bool is_of_use = algorithm && strcmp(tw_value_get_text(facts, "alg", algorithm), algorithm) == 0 &&
                     strcmp(tw_value_get_text(facts, "use", "sig"), "sig") == 0;
    if (!is_of_use || keys->count == TW_MAX_TICKET_KEYS) {
        EVP_PKEY_free(key);
        return !is_of_use || tw_problem_set(problem, "it has more than %d keys", TW_MAX_TICKET_KEYS);
    }
    tw_ticket_key *added = &keys->items[keys->count++];
    *added = (tw_ticket_key){key, algorithm};
    snprintf(added->id, sizeof added->id, "%s", tw_value_get_text(facts, "kid", ""));
    return true;
}

/* ---- JSON Web Keys ---- */

static bool append_member(const tw_value *jwk, const char *name, tw_bytes *bytes) {
    const char *text = tw_value_get_text(jwk, name, "");
    return *text && tw_base64url_decode(text, strlen(text), bytes);
}

static EVP_PKEY *build_key(const char *type, OSSL_PARAM_BLD *members) {
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
    OSSL_PARAM *params = OSSL_PARAM_BLD_to_param(members);
    if (context && params && EVP_PKEY_fromdata_init(context) == 1)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, params);
    OSSL_PARAM_free(params);
    EVP_PKEY_CTX_free(context);
    return key;
}

static BIGNUM *read_number(const tw_value *jwk, const char *name) {
    tw_bytes bytes = {0};
    BIGNUM *number = append_member(jwk, name, &bytes) ? BN_bin2bn(bytes.data, (int)bytes.size, NULL) : NULL;
    tw_bytes_free(&bytes);
    return number;
}

static EVP_PKEY *read_rsa(const tw_value *jwk, OSSL_PARAM_BLD *members) {
    BIGNUM *modulus = read_number(jwk, "n"), *exponent = read_number(jwk, "e");
    bool whole = modulus && exponent && OSSL_PARAM_BLD_push_BN(members, OSSL_PKEY_PARAM_RSA_N, modulus) &&
                 OSSL_PARAM_BLD_push_BN(members, OSSL_PKEY_PARAM_RSA_E, exponent);
    EVP_PKEY *key = whole ? build_key("RSA", members) : NULL;
    BN_free(modulus);
    BN_free(exponent);
    return key;
}

static EVP_PKEY *read_point(const tw_value *jwk, OSSL_PARAM_BLD *members) {
    const char *curve = tw_value_get_text(jwk, "crv", "");
    bool is_p256 = strcmp(curve, "P-256") == 0,
         is_edwards = strcmp(curve, "Ed25519") == 0 || strcmp(curve, "Ed448") == 0;
    tw_bytes point = {0};
    if (is_p256) tw_bytes_append(&point, &(uint8_t){UNCOMPRESSED_POINT}, 1);
    bool whole = (is_p256 || is_edwards) && append_member(jwk, "x", &point);
    if (whole && is_p256) {
        whole = append_member(jwk, "y", &point) &&
                OSSL_PARAM_BLD_push_utf8_string(members, OSSL_PKEY_PARAM_GROUP_NAME, curve, 0);
    }
    whole = whole && OSSL_PARAM_BLD_push_octet_string(members, OSSL_PKEY_PARAM_PUB_KEY, point.data, point.size);
    EVP_PKEY *key = whole ? build_key(is_p256 ? "EC" : curve, members) : NULL;
    tw_bytes_free(&point);
    return key;
}

static bool add_jwk(tw_ticket_keys *keys, const tw_value *jwk, tw_problem *problem) {
    if (tw_value_get(jwk, "d"))
        return tw_problem_set(problem, "it has a private key; give the server only the public one");
    OSSL_PARAM_BLD *members = OSSL_PARAM_BLD_new();
    if (!members) return tw_problem_set(problem, "out of memory");
    bool is_rsa = strcmp(tw_value_get_text(jwk, "kty", ""), "RSA") == 0;
    EVP_PKEY *key = is_rsa ? read_rsa(jwk, members) : read_point(jwk, members);
    OSSL_PARAM_BLD_free(members);
    return add_key(keys, key, jwk, problem);
}

static bool parse_json(tw_ticket_keys *keys, const uint8_t *text, size_t size, tw_problem *problem) {
    tw_document *document = tw_document_create(0);
    tw_codec_error error = {.message = "out of memory"};
    const tw_value *root = tw_codec_decode(document, TW_ENCODING_JSON, text, size, 0, &error);
    const tw_value *list = tw_value_get(root, "keys");
    bool parsed = root || tw_problem_set(problem, "it is neither PEM nor JSON: %s", error.message);
    if (parsed && !list) parsed = add_jwk(keys, root, problem);
    for (size_t i = 0; parsed && tw_value_at(list, i); i++) parsed = add_jwk(keys, tw_value_at(list, i), problem);
    tw_document_destroy(document);
    return parsed;
}

/* ---- PEM ---- */

static EVP_PKEY *decode_block(const char *label, const unsigned char *der, long size) {
    if (strcmp(label, PEM_STRING_PUBLIC) == 0) return d2i_PUBKEY(NULL, &der, size);
    if (strcmp(label, PEM_STRING_RSA_PUBLIC) == 0) return d2i_PublicKey(EVP_PKEY_RSA, NULL, &der, size);
    X509 *certificate = strcmp(label, PEM_STRING_X509) == 0 ? d2i_X509(NULL, &der, size) : NULL;
    EVP_PKEY *key = certificate ? X509_get_pubkey(certificate) : NULL;
    X509_free(certificate);
    return key;
}

static bool parse_pem(tw_ticket_keys *keys, const uint8_t *text, size_t size, tw_problem *problem) {
    BIO *input = BIO_new_mem_buf(text, (int)size);
    char *label, *header;
    unsigned char *der;
    long der_size;
    bool parsed = true;
    while (parsed && input && PEM_read_bio(input, &label, &header, &der, &der_size)) {
        if (strstr(label, "PRIVATE"))
            parsed = tw_problem_set(problem, "it has a private key; give the server only the public one");
        else parsed = add_key(keys, decode_block(label, der, der_size), NULL, problem);
        OPENSSL_free(label);
        OPENSSL_free(header);
        OPENSSL_free(der);
    }
    BIO_free(input);
    return parsed;
}

/* ---- Sets ---- */

bool tw_ticket_keys_parse(tw_ticket_keys *keys, const uint8_t *text, size_t size, tw_problem *problem) {
    static const char pem[] = "-----BEGIN ";
    bool is_pem = size && text[0] != '{' && memmem(text, size, pem, strlen(pem));
    bool parsed = is_pem ? parse_pem(keys, text, size, problem) : parse_json(keys, text, size, problem);
    ERR_clear_error();
    if (!parsed) tw_ticket_keys_clear(keys);
    return parsed && (keys->count ||
                      tw_problem_set(problem, "it has no signing key for RS256 (of %d bits or more), ES256 or EdDSA",
                                     SMALLEST_RSA_BITS));
}

bool tw_ticket_keys_load(tw_ticket_keys *keys, const char *path, tw_problem *problem) {
    FILE *file = fopen(path, "re");
    if (!file) return tw_problem_set(problem, "cannot read the ticket keys %s: %s", path, strerror(errno));
    tw_bytes text = {0};
    char block[4096];
    for (size_t size; text.size <= MAX_FILE && !text.failed && (size = fread(block, 1, sizeof block, file));)
        tw_bytes_append(&text, block, size);
    fclose(file);
    tw_problem cause = {.message = "it is larger than 256 KiB"};
    bool loaded = text.size <= MAX_FILE && tw_ticket_keys_parse(keys, text.data, text.size, &cause);
    tw_bytes_free(&text);
    return loaded || tw_problem_set(problem, "cannot use the ticket keys %s: %s", path, cause.message);
}

void tw_ticket_keys_clear(tw_ticket_keys *keys) {
    while (keys->count) EVP_PKEY_free(keys->items[--keys->count].key);
}

/* ---- Signatures ---- */

/* A token has the two numbers of an ECDSA signature side by side, and libcrypto wants them in DER. Returns its size. */
static int encode_ecdsa(const tw_bytes *signature, unsigned char **der) {
    if (signature->size != (size_t)2 * P256_BYTES) return 0;
    ECDSA_SIG *pair = ECDSA_SIG_new();
    BIGNUM *r = BN_bin2bn(signature->data, P256_BYTES, NULL),
           *s = BN_bin2bn(signature->data + P256_BYTES, P256_BYTES, NULL);
    int size = 0;
    if (pair && r && s && ECDSA_SIG_set0(pair, r, s)) {
        size = i2d_ECDSA_SIG(pair, der);
    } else {
        BN_free(r);
        BN_free(s);
    }
    ECDSA_SIG_free(pair);
    return size;
}

bool tw_ticket_key_verify(const tw_ticket_key *key, const void *text, size_t size, const tw_bytes *signature) {
    bool is_ecdsa = strcmp(key->algorithm, "ES256") == 0;
    unsigned char *der = NULL;
    int signature_size = is_ecdsa ? encode_ecdsa(signature, &der) : (int)signature->size;
    const EVP_MD *digest = strcmp(key->algorithm, "EdDSA") == 0 ? NULL : EVP_sha256();
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool good = context && signature_size > 0 && EVP_DigestVerifyInit(context, NULL, digest, NULL, key->key) == 1 &&
                EVP_DigestVerify(context, is_ecdsa ? der : signature->data, (size_t)signature_size, text, size) == 1;
    EVP_MD_CTX_free(context);
    OPENSSL_free(der);
    ERR_clear_error(); /* This thread may also serve TLS, which reads that queue. */
    return good;
}
