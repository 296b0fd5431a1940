/* Notices that a module, or a library of its own, has been rebuilt. It polls, which works on every file system and
 * however a build replaces the files. */
#pragma once

#include "code/bundle.h"

typedef struct tw_module_watch {
    uint64_t tried; /* The files' stamp when they were last loaded, or failed to be. The owner sets it. */
    uint64_t seen;
    int64_t poll_time;
} tw_module_watch;

/* Whether the files differ from those last tried, and have stood still since the last poll. Call it often: it looks ten
 * times a second. The arguments are as for tw_bundle_stamp_all. */
bool tw_module_watch_poll(tw_module_watch *watch, const tw_bundle_index *index, const char *path);
