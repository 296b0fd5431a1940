/* The ECS rows: what each is held against, and its target. docs/performance.md describes their work. */
#include "harness.h"

const bench_row bench_rows[] = {
    {"iterate", "arrays", 1.1},
    {"systems7", "arrays", 0.85},
    {"fragmented", "EnTT", 0.5, PER_ENTITY, 1000},
    {"create_destroy", "EnTT", 0.5},
    {"create_bulk", "EnTT", 0.25},
    {"add_remove", "EnTT", 3.5},
    {"add_remove_deferred", "EnTT", 3.5},
    {"add_remove_query", "EnTT", 0.2},
    {"toggle", "EnTT", 0.7},
    {"get_random", "EnTT", 2},
    {"changed_contiguous", "EnTT", 1},
    {"changed_scattered", "EnTT", 1.5},
    {"schedule", "function list", 6, PER_VARIETY, 1000},
    {"memory", "EnTT", 1, BYTES_PER_ENTITY},
    {"parallel", "one worker", 0.55},
    {"churned", "freshly built"},
    {"shared_assign", "", 0, PER_ENTITY, 100000},
    {"shared_filter", "", 0, PER_VARIETY, 100000},
    {"idle", ""},
    {0},
};
