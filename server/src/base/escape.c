/* By RFC 3986. */
#include "base/escape.h"

#include <string.h>

void tw_escape_append(tw_bytes *out, const char *text) {
    for (const char *at = text; *at; at++) {
        if (strchr(TW_UNRESERVED, *at)) tw_bytes_append(out, at, 1);
        else tw_bytes_format(out, "%%%02X", (unsigned char)*at);
    }
}
