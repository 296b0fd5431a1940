/* Questions that are answered by replaying the past. A handler checks its parameters against its stage, be that the
 * live one or a past one, and delegates; the job of the same name then runs in a child process. */
#pragma once

#include "history/child_job.h"

extern const tw_method_slice tw_search_methods;

void tw_blame_job(tw_child_job *job);
void tw_cause_job(tw_child_job *job);
void tw_find_job(tw_child_job *job);
