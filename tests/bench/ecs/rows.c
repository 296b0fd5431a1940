/* The ECS rows: what each is held against, and its target. docs/performance.md describes their work. */
#include "harness.h"

enum { MILLION = 1000000 };

const bench_row bench_rows[] = {
    {"game", "arrays", {{1000, 2}, {10000, 1.2}, {100000, 1.1}}},
    {"game_main_thread", "arrays"},
    {"game_memory", "arrays", {{100000, 75.0 / 48}}, BYTES_PER_ENTITY},
    {"game_churn", "EnTT", {{10000, 0.5}}},
    {"iterate", "arrays", {{10000, 1.05}, {MILLION, 1.05}, {10000000, 1.05}}},
    {"systems7", "arrays", {{MILLION, 0.85}}},
    {"fragmented", "arrays", {{MILLION, 1.3}}, PER_ENTITY, 1000},
    {"create_destroy", "EnTT", {{MILLION, 0.5}}},
    {"create_bulk", "EnTT", {{MILLION, 0.25}}},
    {"add_remove", "EnTT", {{MILLION, 3.5}}},
    {"add_remove_deferred", "EnTT", {{MILLION, 1.5}}},
    {"add_remove_in_order", "EnTT", {{MILLION, 3.5}}},
    {"add_remove_query", "EnTT", {{MILLION, 0.2}}},
    {"toggle", "EnTT", {{MILLION, 0.7}}},
    {"get_random", "EnTT", {{MILLION, 1.8}}},
    {"get_many", "EnTT", {{MILLION, 1}}},
    {"changed_contiguous", "EnTT", {{MILLION, 1}}},
    {"changed_scattered", "EnTT", {{MILLION, 1.5}}},
    {"schedule", "function list", {{1, 6}}, PER_VARIETY, 1000},
    {"memory", "EnTT", {{MILLION, 1}}, BYTES_PER_ENTITY},
    {"parallel", "one worker", {{MILLION, 0.55}}},
    {"churned", "freshly built"},
    {"shared_assign", "", {{0}}, PER_ENTITY, 100000},
    {"shared_filter", "", {{0}}, PER_VARIETY, 100000},
    {"idle", ""},
    {0},
};
