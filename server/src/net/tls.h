/* A port's certificate and key. libwebsockets would only say that it could not start, so they are loaded here first. */
#pragma once

#include <openssl/ssl.h>

#include "base/problem.h"

/* A server's context with those PEM files, for the caller to free; or NULL. */
SSL_CTX *tw_tls_load(const char *certificate, const char *key, tw_problem *problem);
