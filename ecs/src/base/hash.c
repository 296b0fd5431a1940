/* XXH3, compiled in from its header so that the library needs nothing at run time. */
#include "base/hash.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t tw_hash_bytes(const void *bytes, size_t size) { return XXH3_64bits(bytes, size); }

uint64_t tw_hash_text(const char *text) { return tw_hash_bytes(text, strlen(text)); }
