/* Compression for the world file: zstd, after gathering like bytes of numbers into planes. */
#pragma once

#include <tickwire/codec.h>

/* Start from all zeros. One thread at a time. */
typedef struct tw_packer {
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
    uint8_t *planes, *packed;
    size_t planes_capacity, packed_capacity;
} tw_packer;

void tw_packer_free(tw_packer *packer);

/* Packs data that is mostly values of `stride` bytes. The result lasts until the next call; NULL when out of memory. */
const void *tw_packer_pack(tw_packer *packer, const void *data, size_t size, uint32_t stride, size_t *packed_size);

/* Appends what was packed to `out`. False if the bytes are not such a packing, or if `out` has failed. */
bool tw_packer_unpack(tw_packer *packer, const void *packed, size_t packed_size, uint32_t stride, tw_bytes *out);
