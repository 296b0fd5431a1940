/* The layout is that of "The Write-Ahead Log" in SQLite's description of its file format. A log is written over from
 * its start again and again, each time with new salts, so frames with other salts than the header's are leftovers. */
#include "store/wal.h"

#include <stdbool.h>
#include <string.h>

enum {
    MAGIC = 0x377F0682, /* With 1 added, checksums read big-endian words. */
    HEADER_SIZE = 32,   /* In which these are: */
    HEADER_PAGE_SIZE = 8,
    HEADER_SALTS = 16,
    HEADER_CHECKSUM = 24,
    FRAME_HEAD_SIZE = 24, /* In which these are: */
    FRAME_COMMIT = 4,     /* Not 0 in a transaction's last frame. */
    FRAME_SALTS = 8,
    FRAME_CHECKSUM = 16,
    SALTS_SIZE = 8,
    SMALLEST_PAGE = 512,
};

typedef struct checksum {
    uint32_t first, second;
} checksum;

static checksum read_checksum(const uint8_t *bytes) {
    return (checksum){tw_read_big_endian(bytes), tw_read_big_endian(bytes + 4)};
}

static checksum add_bytes(checksum sum, const uint8_t *bytes, size_t size, bool big_endian) {
    for (size_t at = 0; at < size; at += 8) {
        checksum words = read_checksum(bytes + at);
        if (!big_endian) words = (checksum){__builtin_bswap32(words.first), __builtin_bswap32(words.second)};
        sum.first += words.first + sum.second;
        sum.second += words.second + sum.first;
    }
    return sum;
}

static bool is_equal(checksum a, checksum b) { return a.first == b.first && a.second == b.second; }

tw_wal_verdict tw_wal_judge(const uint8_t *log, size_t size) {
    if (size < HEADER_SIZE) return TW_WAL_EMPTY;
    uint32_t magic = tw_read_big_endian(log), page_size = tw_read_big_endian(log + HEADER_PAGE_SIZE);
    bool big_endian = magic & 1;
    checksum previous = read_checksum(log + HEADER_CHECKSUM);
    if ((magic & ~1u) != MAGIC || page_size < SMALLEST_PAGE || page_size % SMALLEST_PAGE ||
        !is_equal(add_bytes((checksum){0}, log, HEADER_CHECKSUM, big_endian), previous)) {
        return TW_WAL_DAMAGED;
    }
    size_t frame_size = (size_t)FRAME_HEAD_SIZE + page_size;
    if (size - HEADER_SIZE < frame_size) return TW_WAL_EMPTY;

    /* Each checksum goes on from the one stored before it, so the frames after a bad one can still be told good. */
    bool broken = false, torn = false, broken_has_ended = false;
    for (size_t at = HEADER_SIZE; size - at >= frame_size; at += frame_size) {
        const uint8_t *frame = log + at;
        checksum sum = add_bytes(previous, frame, FRAME_SALTS, big_endian);
        sum = add_bytes(sum, frame + FRAME_HEAD_SIZE, page_size, big_endian);
        previous = read_checksum(frame + FRAME_CHECKSUM);
        bool is_salted = memcmp(frame + FRAME_SALTS, log + HEADER_SALTS, SALTS_SIZE) == 0;
        bool adds_up = is_equal(sum, previous);
        if (is_salted && adds_up && broken_has_ended) return TW_WAL_DAMAGED;

        bool is_ours = is_salted || (adds_up && !broken);
        broken |= !is_salted || !adds_up;
        torn |= broken && is_ours;
        broken_has_ended |= broken && is_ours && tw_read_big_endian(frame + FRAME_COMMIT) != 0;
    }
    return torn ? TW_WAL_TORN : TW_WAL_WHOLE;
}
