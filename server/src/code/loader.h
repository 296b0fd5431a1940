/* Loads a bundle as new code, whatever the process has loaded before. Code is never unloaded: a thread that it started,
 * or a callback that it gave to a library, may still run it. */
#pragma once

#include "code/bundle.h"

/* Start from all zeros. */
typedef struct tw_loaded_code {
    void *module;                    /* For dlsym. */
    int images[TW_BUNDLE_MAX_FILES]; /* The files that were loaded. Backtraces and debuggers read symbols from them. */
    size_t image_count;
} tw_loaded_code;

/* Call the other afterwards, whatever the outcome. */
bool tw_code_load(tw_loaded_code *code, int bundle, const tw_bundle_index *index, tw_problem *problem);
void tw_code_release(tw_loaded_code *code);
