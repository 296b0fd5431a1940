/* libcrypto's base64, a group at a time, with the two other characters. */
#include "play/base64url.h"

#include <openssl/evp.h>
#include <string.h>

void tw_base64url_encode(const void *data, size_t size, tw_bytes *out) {
    for (size_t at = 0; at < size; at += 3) {
        size_t count = size - at < 3 ? size - at : 3;
        unsigned char group[5];
        EVP_EncodeBlock(group, (const unsigned char *)data + at, (int)count);
        for (size_t i = 0; i <= count; i++) group[i] = group[i] == '+' ? '-' : group[i] == '/' ? '_' : group[i];
        tw_bytes_append(out, group, count + 1);
    }
}

bool tw_base64url_decode(const char *text, size_t length, tw_bytes *out) {
    size_t start = out->size;
    for (size_t at = 0; at < length; at += 4) {
        size_t count = length - at < 4 ? length - at : 4;
        unsigned char group[4] = {'=', '=', '=', '='}, bytes[3];
        for (size_t i = 0; i < count; i++)
            group[i] = text[at + i] == '-' ? '+' : text[at + i] == '_' ? '/' : text[at + i];
        if (EVP_DecodeBlock(bytes, group, sizeof group) != sizeof bytes) return false;
        tw_bytes_append(out, bytes, count - 1);
    }
    /* The library lets other spellings of the same bytes through. */
    tw_bytes again = {0};
    if (out->size > start) tw_base64url_encode(out->data + start, out->size - start, &again);
    bool is_exact = again.size == length && (!length || memcmp(again.data, text, length) == 0);
    tw_bytes_free(&again);
    return is_exact;
}
