/* Loads a certificate and a key into an OpenSSL context. */
#include "net/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <string.h>
#include <unistd.h>

static bool check_files(const char *certificate, const char *key, tw_problem *problem) {
    if (!certificate || !key) return tw_problem_set(problem, "TLS needs both a certificate file and a key file");
    if (access(certificate, R_OK) != 0) {
        return tw_problem_set(problem, "cannot read the TLS certificate %s: %s", certificate, strerror(errno));
    }
    return access(key, R_OK) == 0 || tw_problem_set(problem, "cannot read the TLS key %s: %s", key, strerror(errno));
}

SSL_CTX *tw_tls_load(const char *certificate, const char *key, tw_problem *problem) {
    if (!check_files(certificate, key, problem)) return NULL;
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context) {
        tw_problem_set(problem, "cannot start TLS");
        return NULL;
    }
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* With an empty passphrase, an encrypted key fails instead of prompting. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    bool usable = false;
    if (SSL_CTX_use_certificate_chain_file(context, certificate) != 1) {
        tw_problem_set(problem, "%s is not a usable PEM certificate", certificate);
    } else if (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1 ||
               SSL_CTX_check_private_key(context) != 1) {
        tw_problem_set(problem, "%s is not the unencrypted PEM key of the certificate %s", key, certificate);
    } else {
        usable = true;
    }
    ERR_clear_error();
    if (usable) return context;
    SSL_CTX_free(context);
    return NULL;
}
