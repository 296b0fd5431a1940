/* Copying, comparing and hashing values by their fields, since C leaves the bytes between them undefined. */
#include "base/hash.h"
#include "types/layout.h"

#include <string.h>

void tw_values_copy_fields(const tw_type_record *record, void *to, const void *from, size_t count) {
    size_t size = record->type.size;
    if (!record->field_bytes) {
        memcpy(to, from, size * count);
        return;
    }
    unsigned char *target = to;
    const unsigned char *source = from, *keep = record->field_bytes;
    for (; count--; target += size, source += size)
        for (size_t i = 0; i < size; i++) target[i] = source[i] & keep[i];
}

bool tw_values_equal(const tw_type_record *record, const void *a, const void *b) {
    if (!record->field_bytes) return memcmp(a, b, record->type.size) == 0;
    const unsigned char *left = a, *right = b;
    unsigned char difference = 0;
    for (size_t i = 0; i < record->type.size; i++) difference |= (left[i] ^ right[i]) & record->field_bytes[i];
    return !difference;
}

uint64_t tw_values_hash(const tw_type_record *record, uint64_t hash, const void *values, size_t count) {
    size_t size = record->type.size;
    if (!record->field_bytes) return tw_hash_mix(hash, tw_hash_bytes(values, size * count));
    unsigned char fields[TW_MAX_TYPE_SIZE];
    for (size_t done = 0, batch; done < count; done += batch) {
        batch = TW_MIN(count - done, sizeof fields / size);
        tw_values_copy_fields(record, fields, (const unsigned char *)values + done * size, batch);
        hash = tw_hash_mix(hash, tw_hash_bytes(fields, batch * size));
    }
    return hash;
}
