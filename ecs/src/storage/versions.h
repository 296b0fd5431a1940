/* Stamping columns and rows, and finding the rows that changed. */
#pragma once

#include "storage/storage.h"

/* Raises the column's bound. It reads first, so that workers do not fight over the cache line. Any that do so at once
 * must bring the same version. */
TW_INLINE void tw_column_raise(tw_column *column, uint64_t version) {
    if (TW_LOAD(&column->newest) < version) TW_STORE(&column->newest, version);
}

/* The same for workers that bring different versions, as the systems of a fused job do. */
TW_INLINE void tw_column_raise_contended(tw_column *column, uint64_t version) {
    for (uint64_t seen = TW_LOAD(&column->newest); TW_UNLIKELY(seen < version);)
        if (atomic_compare_exchange_weak(&column->newest, &seen, version)) break;
}

TW_INLINE void tw_column_stamp(tw_column *column, uint32_t slot, tw_stamp stamp) {
    column->stamps[slot] = stamp;
    tw_column_raise(column, stamp.version);
}

/* Gives a slot the newer of its own stamp and another. */
TW_INLINE void tw_column_inherit(tw_column *column, uint32_t slot, tw_stamp stamp) {
    if (stamp.version > column->stamps[slot].version) tw_column_stamp(column, slot, stamp);
}

TW_INLINE void tw_row_set_version(tw_row_versions *versions, uint32_t row, uint64_t version) {
    versions->rows[row] = version;
    versions->groups[row / TW_ROW_GROUP] = TW_MAX(versions->groups[row / TW_ROW_GROUP], version);
}

/* Stamps a slot, and those of its rows if the type tracks them. */
TW_INLINE void tw_column_stamp_rows(tw_column *column, uint32_t slot, uint32_t row, uint32_t count, tw_stamp stamp) {
    tw_column_stamp(column, slot, stamp);
    if (column->versions)
        for (uint32_t end = row + count; row < end; row++)
            column->versions[slot].rows[row] = column->versions[slot].groups[row / TW_ROW_GROUP] = stamp.version;
}

void tw_column_stamp_mask(tw_column *column, uint32_t slot, tw_mask rows, tw_stamp stamp);

/* Stamps a row in a chunk that other workers may be stamping too, with the same stamp. */
void tw_column_stamp_contended(tw_column *column, uint32_t slot, uint32_t row, tw_stamp stamp);

/* The rows that are newer than `since`. Those past the chunk's count mean nothing. */
tw_mask tw_rows_newer(const tw_row_versions *versions, uint64_t since, bool avx2);

/* The first `count` rows in which a field differs between two slices of a column. */
tw_mask tw_rows_differing(const tw_type_record *type, const void *before, const void *after, uint32_t count, bool avx2);

/* Folds the fields and enable bits of one chunk's slice into a hash. */
uint64_t tw_column_hash(const tw_column *column, uint32_t slot, uint32_t count, uint64_t hash);
