/* Any bytes as a world file's log: judging them stays within them. */
#include "store/wal.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_wal_verdict verdict = tw_wal_judge(data, size);
    assert(size > 512 || verdict == TW_WAL_EMPTY || verdict == TW_WAL_DAMAGED);
    return 0;
}
