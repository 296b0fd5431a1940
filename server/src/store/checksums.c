/* The checksums of the world file's rows. */
#include <string.h>
#include <xxhash.h>

#include "store/database.h"

tw_part_hash tw_part_hash_of(const tw_snapshot_part *part) {
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits_withSeed(part->data, part->size, part->element_size));
    tw_part_hash hash;
    memcpy(hash.bytes, canonical.digest, sizeof hash.bytes);
    return hash;
}

int64_t tw_batch_checksum(int64_t id, const void *packed, size_t size) {
    return (int64_t)XXH3_64bits_withSeed(packed, size, (uint64_t)id);
}

int64_t tw_checkpoint_checksum(uint64_t tick, int64_t first_batch, const char *description, const tw_bytes *hashes) {
    uint64_t sum = XXH3_64bits_withSeed(&first_batch, sizeof first_batch, tick);
    sum = XXH3_64bits_withSeed(description, strlen(description), sum);
    return (int64_t)XXH3_64bits_withSeed(hashes->data, hashes->size, sum);
}
