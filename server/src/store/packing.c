/* Packs and unpacks byte strings. The high bytes of neighbouring numbers are alike even where the low ones are noise,
 * so byte n of every value is stored together. */
#include "store/packing.h"

#include <stdlib.h>
#include <zstd.h>

enum { LEVEL = 1 };

static bool reserve(uint8_t **memory, size_t *capacity, size_t size) {
    if (size < *capacity) return true;
    free(*memory);
    *memory = malloc(size + 1);
    *capacity = *memory ? size + 1 : 0;
    return *memory != NULL;
}

/* Turns `rows` x `columns` bytes into `columns` x `rows`. What is left of `size` stays at the end. */
static void transpose(uint8_t *restrict to, const uint8_t *restrict from, size_t size, size_t rows, size_t columns) {
    for (size_t column = 0; column < columns; column++) {
        for (size_t row = 0; row < rows; row++) to[column * rows + row] = from[row * columns + column];
    }
    for (size_t i = rows * columns; i < size; i++) to[i] = from[i];
}

void tw_packer_free(tw_packer *packer) {
    ZSTD_freeCCtx(packer->compressor);
    ZSTD_freeDCtx(packer->decompressor);
    free(packer->planes);
    free(packer->packed);
    *packer = (tw_packer){0};
}

const void *tw_packer_pack(tw_packer *packer, const void *data, size_t size, uint32_t stride, size_t *packed_size) {
    if (!packer->compressor) packer->compressor = ZSTD_createCCtx();
    size_t bound = ZSTD_compressBound(size);
    if (!packer->compressor || !reserve(&packer->packed, &packer->packed_capacity, bound)) return NULL;
    if (stride > 1 && size >= stride) {
        if (!reserve(&packer->planes, &packer->planes_capacity, size)) return NULL;
        transpose(packer->planes, data, size, size / stride, stride);
        data = packer->planes;
    }
    *packed_size = ZSTD_compressCCtx(packer->compressor, packer->packed, bound, data, size, LEVEL);
    return ZSTD_isError(*packed_size) ? NULL : packer->packed;
}

/* Memory is taken as output appears, and not on the word of the frame's header. */
static bool decompress(tw_packer *packer, const void *packed, size_t packed_size, tw_bytes *out) {
    if (!packer->decompressor) packer->decompressor = ZSTD_createDCtx();
    if (!packer->decompressor || !reserve(&packer->packed, &packer->packed_capacity, ZSTD_DStreamOutSize())) {
        out->failed = true;
        return false;
    }
    ZSTD_DCtx_reset(packer->decompressor, ZSTD_reset_session_only);
    ZSTD_inBuffer input = {packed, packed_size, 0};
    for (;;) {
        ZSTD_outBuffer output = {packer->packed, packer->packed_capacity, 0};
        size_t wanted = ZSTD_decompressStream(packer->decompressor, &output, &input);
        if (ZSTD_isError(wanted)) return false;
        tw_bytes_append(out, output.dst, output.pos);
        if (out->failed) return false;
        if (!wanted) return input.pos == input.size;
        if (input.pos == input.size && output.pos < output.size) return false;
    }
}

bool tw_packer_unpack(tw_packer *packer, const void *packed, size_t packed_size, uint32_t stride, tw_bytes *out) {
    size_t start = out->size;
    if (!decompress(packer, packed, packed_size, out)) return false;
    size_t size = out->size - start;
    if (stride <= 1 || size < stride) return true;
    if (!reserve(&packer->planes, &packer->planes_capacity, size)) {
        out->failed = true;
        return false;
    }
    transpose(packer->planes, out->data + start, size, stride, size / stride);
    out->size = start;
    tw_bytes_append(out, packer->planes, size);
    return true;
}
