/* Compares stamps. */
#include "code/watch.h"

#include "base/clock.h"

#define POLL_PERIOD (100 * TW_MILLISECOND)

bool tw_module_watch_poll(tw_module_watch *watch, const tw_bundle_index *index, const char *path) {
    int64_t now = tw_monotonic_ns();
    if (now < watch->poll_time) return false;
    watch->poll_time = now + POLL_PERIOD;
    uint64_t before = watch->seen;
    watch->seen = tw_bundle_stamp_all(index, path);
    return watch->seen && watch->seen == before && watch->seen != watch->tried;
}
