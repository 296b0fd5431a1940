/* The base64 of JSON Web Tokens: with - and _, and without padding. */
#pragma once

#include <tickwire/codec.h>

/* Both append to `out`. The second is false for what is not the encoding of anything, and when out of memory. */
void tw_base64url_encode(const void *data, size_t size, tw_bytes *out);
bool tw_base64url_decode(const char *text, size_t length, tw_bytes *out);
