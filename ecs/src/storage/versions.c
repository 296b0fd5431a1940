/* Finding what changed. Each AVX2 kernel stands beside the plain loop that it must agree with. */
#include "storage/versions.h"

#include "base/hash.h"
#include "types/layout.h"

#include <string.h>

#if TW_X86
#include <immintrin.h>
#endif

void tw_column_stamp_mask(tw_column *column, uint32_t slot, tw_mask rows, tw_stamp stamp) {
    tw_column_stamp(column, slot, stamp);
    while (column->versions && !tw_mask_is_empty(rows))
        tw_row_set_version(&column->versions[slot], tw_mask_pop(&rows), stamp.version);
}

void tw_column_stamp_contended(tw_column *column, uint32_t slot, uint32_t row, tw_stamp stamp) {
    __atomic_store_n(&column->stamps[slot].version, stamp.version, __ATOMIC_RELAXED);
    __atomic_store_n(&column->stamps[slot].author.kind, stamp.author.kind, __ATOMIC_RELAXED);
    __atomic_store_n(&column->stamps[slot].author.id, stamp.author.id, __ATOMIC_RELAXED);
    tw_column_raise(column, stamp.version);
    if (!column->versions) return;
    __atomic_store_n(&column->versions[slot].rows[row], stamp.version, __ATOMIC_RELAXED);
    __atomic_store_n(&column->versions[slot].groups[row / TW_ROW_GROUP], stamp.version, __ATOMIC_RELAXED);
}

#if TW_X86
/* A bit for each of eight versions that is above `since`. Versions stay below 2^63, so a signed comparison serves. */
__attribute__((target("avx2"))) static inline uint32_t newer_of_eight(const uint64_t *versions, __m256i since) {
    __m256i low = _mm256_cmpgt_epi64(_mm256_load_si256((const __m256i *)versions), since);
    __m256i high = _mm256_cmpgt_epi64(_mm256_load_si256((const __m256i *)(versions + 4)), since);
    return (uint32_t)(_mm256_movemask_pd(_mm256_castsi256_pd(low)) | _mm256_movemask_pd(_mm256_castsi256_pd(high))
                                                                         << 4);
}

__attribute__((target("avx2"))) static tw_mask rows_newer_avx2(const tw_row_versions *versions, uint64_t since) {
    __m256i bound = _mm256_set1_epi64x((long long)TW_MIN(since, INT64_MAX));
    uint32_t groups = newer_of_eight(versions->groups, bound) | newer_of_eight(versions->groups + 8, bound) << 8;
    uint64_t low = 0, high = 0;
    for (; groups; groups &= groups - 1) {
        uint32_t row = (uint32_t)__builtin_ctz(groups) * TW_ROW_GROUP;
        uint64_t newer = (uint64_t)newer_of_eight(versions->rows + row, bound) << row % 64;
        low |= row < 64 ? newer : 0;
        high |= row < 64 ? 0 : newer;
    }
    return (tw_mask){{low, high}};
}

enum { MAX_BITMAP_ROW = 56 }; /* The bits that one shifted 64-bit load is sure to hold. */

/* Marks each byte that differs in a bitmap, then tests each row's stretch of it against the type's field bytes. Slices
 * are multiples of 64 bytes, so the last load stays within both. */
__attribute__((target("avx2"))) static tw_mask rows_differing_avx2(const tw_type_record *type, const __m256i *before,
                                                                   const __m256i *after, uint32_t count) {
    uint32_t size = type->type.size, words = (count * size + 31) / 32, any = 0;
    uint32_t bitmap[TW_MAX_ROWS * MAX_BITMAP_ROW / 32 + 2];
    for (uint32_t i = 0; i < words; i++) {
        __m256i equal = _mm256_cmpeq_epi8(_mm256_loadu_si256(before + i), _mm256_loadu_si256(after + i));
        any |= bitmap[i] = ~(uint32_t)_mm256_movemask_epi8(equal);
    }
    tw_mask rows = {0};
    if (!any) return rows;
    bitmap[words] = bitmap[words + 1] = 0;
    uint64_t fields = (1ull << size) - 1;
    for (uint32_t i = 0; type->field_bytes && i < size; i++) fields &= ~((uint64_t)!type->field_bytes[i] << i);
    for (uint32_t row = 0, bit = 0; row < count; row++, bit += size) {
        uint64_t stretch;
        memcpy(&stretch, (const unsigned char *)bitmap + bit / 8, sizeof stretch);
        rows.words[row / 64] |= (uint64_t)((stretch >> bit % 8 & fields) != 0) << row % 64;
    }
    return rows;
}
#endif

tw_mask tw_rows_newer(const tw_row_versions *versions, uint64_t since, bool avx2) {
#if TW_X86
    if (avx2) return rows_newer_avx2(versions, since);
#endif
    (void)avx2;
    tw_mask rows = {0};
    for (uint32_t group = 0; group < TW_MAX_ROWS / TW_ROW_GROUP; group++) {
        if (versions->groups[group] <= since) continue;
        for (uint32_t row = group * TW_ROW_GROUP; row < (group + 1) * TW_ROW_GROUP; row++)
            tw_mask_put(&rows, row, versions->rows[row] > since);
    }
    return rows;
}

tw_mask tw_rows_differing(const tw_type_record *type, const void *before, const void *after, uint32_t count,
                          bool avx2) {
    size_t size = type->type.size;
#if TW_X86
    if (avx2 && size <= MAX_BITMAP_ROW && !type->splits_bytes) return rows_differing_avx2(type, before, after, count);
#endif
    (void)avx2;
    tw_mask rows = {0};
    for (uint32_t row = 0; row < count; row++)
        tw_mask_put(&rows, row,
                    !tw_values_equal(type, (const char *)before + row * size, (const char *)after + row * size));
    return rows;
}

uint64_t tw_column_hash(const tw_column *column, uint32_t slot, uint32_t count, uint64_t hash) {
    const tw_type_record *type = column->type;
    if (column->enabled) {
        tw_mask enabled = tw_mask_and(column->enabled[slot], tw_mask_below(count));
        hash = tw_hash_mix(tw_hash_mix(hash, enabled.words[0]), enabled.words[1]);
    }
    if (type->type.kind == TW_KIND_TAG) return hash;
    if (type->type.kind != TW_KIND_BUFFER)
        return tw_values_hash(type, hash, tw_column_at(column, slot, 0), column->size ? count : 1);
    for (uint32_t row = 0; row < count; row++) {
        const tw_buffer *buffer = tw_column_at(column, slot, row);
        hash = tw_values_hash(type, tw_hash_mix(hash, buffer->count), tw_buffer_items(buffer), buffer->count);
    }
    return hash;
}
