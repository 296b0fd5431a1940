/* The plan of a job over queries: which passes visit which blocks. It is kept from tick to tick. */
#pragma once

#include "query/visit.h"

enum {
    TW_MAX_FUSED = 64,
    TW_STEPS_AHEAD = 2, /* So many empty steps follow the last, for whoever prefetches. */
};

/* One pass's visit of a block. */
typedef struct tw_step {
    const tw_binding *binding;
    size_t pass;
} tw_step;

/* Some slots of a block, with the passes that visit them, in order. */
typedef struct tw_job_span {
    const tw_step *steps;
    uint32_t step_count;
    uint32_t begin;
    uint32_t end;
    uint32_t first_index;
} tw_job_span;

/* One allocation, with the steps after the spans. */
typedef struct tw_plan {
    uint64_t listings[TW_MAX_FUSED]; /* Of the queries, when it was made. */
    uint64_t epoch;                  /* Of the jobs, when it was last handed out. */
    uint32_t pass_count;
    uint32_t step_count;
    uint32_t span_count;
    tw_job_span spans[]; /* One for each block that any pass matches, in the order of queries. */
} tw_plan;

/* The plan for passes whose queries are up to date, their filters aside; null when there is no memory. It lasts until
 * its job is complete. */
const tw_plan *tw_plan_for(const tw_pass *passes, uint32_t count);
