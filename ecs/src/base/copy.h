/* Copies of values whose size is known only at run time. A call to memcpy costs more than copying a typical component,
 * so up to 32 bytes go as two fixed-size moves that may overlap. */
#pragma once

#include "base/platform.h"

#include <string.h>

#define TW_COPY_ENDS(width) (memmove(to, from, width), memmove(to + size - (width), from + size - (width), width))

TW_INLINE void tw_copy(void *destination, const void *source, size_t size) {
    unsigned char *to = destination;
    const unsigned char *from = source;
    if (size - 8 <= 8) TW_COPY_ENDS(8);
    else if (size - 4 < 4) TW_COPY_ENDS(4);
    else if (size - 16 <= 16) TW_COPY_ENDS(16);
    else if (size) memmove(to, from, size);
}

TW_INLINE void tw_zero(void *destination, size_t size) {
    static const unsigned char zeros[32];
    if (size <= sizeof zeros) tw_copy(destination, zeros, size);
    else memset(destination, 0, size);
}

/* Writes `count` copies of a value, side by side. */
static inline void tw_fill(void *destination, const void *value, size_t size, size_t count) {
    tw_copy(destination, value, size);
    for (size_t done = size, total = size * count; done < total; done *= 2)
        memcpy((unsigned char *)destination + done, destination, TW_MIN(done, total - done));
}

/* A null `source` gives zeros. */
TW_INLINE void tw_copy_or_zero(void *destination, const void *source, size_t size) {
    if (source) tw_copy(destination, source, size);
    else tw_zero(destination, size);
}
