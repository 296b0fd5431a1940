/* Percent-encoding, which makes any text one part of a link, or of a file's name. */
#pragma once

#include <tickwire/codec.h>

/* The characters that stay as they are. */
#define TW_UNRESERVED "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"

/* Appends up to three bytes for each of the text's. */
void tw_escape_append(tw_bytes *out, const char *text);
