/* The folder of --crash-dir: a recording for each crash, the newest within a bound. */
#pragma once

#include <limits.h>

#include "base/problem.h"

/* Creates the folder if it is missing, and checks that it can be written. */
bool tw_crash_folder_prepare(const char *folder, tw_problem *problem);

/* Copies an open recording into the folder, after deleting as many of the oldest there as the bound requires. Files
 * that are not named as crashes are neither counted nor deleted. */
bool tw_crash_folder_add(const char *folder, uint64_t max_bytes, int recording, uint64_t tick, char path[PATH_MAX],
                         tw_problem *problem);

/* Copies an open recording to a temporary file, for the caller to delete: SQLite opens only a file that has a name. */
bool tw_recording_name(int recording, char path[PATH_MAX], tw_problem *problem);
