/* Scheduling jobs. */
#pragma once

#include "query/visit.h"
#include "state/system.h"

/* Fails if a parallel job with these lookups could race with itself. `query` may be null. */
tw_error tw_job_check_parallel(tw_system *system, const tw_query *query, tw_lookups lookups);

/* The pass of a short-form system that is a job, and that has been entered. */
tw_error tw_pass_of_system(tw_pass *pass, tw_system *system);

/* Schedules such passes as one job. They are copied. */
void tw_job_launch_systems(tw_world *world, tw_pass *passes, uint32_t count);

/* Completes all jobs and forgets them, at the end of a tick. */
void tw_jobs_end_tick(tw_world *world);
