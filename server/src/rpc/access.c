/* Tokens, and the roles that they give. */
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>

#include "rpc/state.h"

enum { LONGEST_TOKEN = 4096 };

static void digest(const char *token, unsigned char out[SHA256_DIGEST_LENGTH]) {
    SHA256((const unsigned char *)token, strlen(token), out);
}

/* A token must fit in an HTTP header. */
static bool check_token(const char *token, const char *name, tw_problem *problem) {
    size_t length = 0;
    while (token[length] >= ' ' && token[length] <= '~') length++;
    if (length && length <= LONGEST_TOKEN && !token[length] && token[0] != ' ' && token[length - 1] != ' ') return true;
    return tw_problem_set(problem, "the %s must be 1 to %d printable ASCII characters, with no space at either end",
                          name, LONGEST_TOKEN);
}

bool tw_access_init(tw_access *access, const tw_access_desc *desc, bool loopback, tw_problem *problem) {
    *access = (tw_access){.required = !loopback || desc->token || desc->observe_token};
    if (!access->required) return true;
    if (desc->token && !check_token(desc->token, "token", problem)) return false;
    if (!desc->token) {
        unsigned char random[sizeof access->made / 2];
        if (RAND_bytes(random, sizeof random) != 1) return tw_problem_set(problem, "cannot make a random token");
        for (size_t i = 0; i < sizeof random; i++) snprintf(access->made + 2 * i, 3, "%02x", random[i]);
    }
    digest(desc->token ? desc->token : access->made, access->control);

    access->has_observer = desc->observe_token != NULL;
    if (!access->has_observer) return true;
    if (!check_token(desc->observe_token, "observe token", problem)) return false;
    digest(desc->observe_token, access->observe);
    return memcmp(access->control, access->observe, sizeof access->observe) != 0 ||
           tw_problem_set(problem, "the observe token must differ from the token, or observers could edit the world");
}

tw_role tw_access_role(const tw_access *access, const char *token) {
    if (!access->required) return TW_ROLE_CONTROL;
    if (!token) return TW_ROLE_NONE;
    unsigned char given[SHA256_DIGEST_LENGTH];
    digest(token, given);
    if (CRYPTO_memcmp(given, access->control, sizeof given) == 0) return TW_ROLE_CONTROL;
    bool observer = access->has_observer && CRYPTO_memcmp(given, access->observe, sizeof given) == 0;
    return observer ? TW_ROLE_OBSERVE : TW_ROLE_NONE;
}
