/* Checks TLS files ahead of libwebsockets, which fails on them without saying why. */
#pragma once

#include "base/problem.h"

/* True if both are NULL, or if they are a certificate chain and its private key. */
bool tw_tls_check_files(const char *certificate, const char *key, tw_problem *problem);
