/* history.cause: one write, what its system had before it, and the write that had set each of those. */
#include <stdlib.h>

#include "search/inputs.h"
#include "search/methods.h"

static tw_value *copy_last_write(tw_document *document, const tw_traced_field *field) {
    return field->count ? tw_value_copy(document, field->writes->value) : tw_value_null(document);
}

/* Returns the tick that it went back to. */
static uint64_t blame_inputs(tw_search *search, const tw_write_inputs *inputs) {
    tw_call *call = &search->job->call;
    tw_traced_field *fields = calloc(inputs->count, sizeof *fields);
    if (!fields) return tw_problem_fail_memory(&call->problem);
    for (size_t i = 0; i < inputs->count; i++) {
        fields[i] = (tw_traced_field){.entity = {tw_value_get_uint(inputs->items[i], "entity", 0)},
                                      .component = tw_value_get_text(inputs->items[i], "component", ""),
                                      .limit = 1};
    }
    tw_search_narrow(search, UINT64_MAX, inputs->version);
    uint64_t oldest = tw_search_writes(search, fields, inputs->count, false);
    for (size_t i = 0; i < inputs->count; i++)
        tw_value_put(inputs->items[i], "write", copy_last_write(call->document, &fields[i]));
    free(fields);
    return oldest;
}

void tw_cause_job(tw_child_job *job) {
    tw_call *call = &job->call;
    tw_search search = tw_search_begin(job);
    tw_traced_field field = tw_traced_field_of_job(job, 1);
    uint64_t oldest = tw_search_writes(&search, &field, 1, true);
    if (call->problem.fault) return;

    tw_write_inputs inputs = {0};
    bool is_by_system = field.count && field.writes->step.place;
    if (is_by_system && !tw_write_inputs_find(job, field.entity, field.writes, &inputs)) return;
    if (inputs.count) oldest = blame_inputs(&search, &inputs);

    tw_value_put(call->result, "write", copy_last_write(call->document, &field));
    tw_value *listed = tw_value_put_array(call->result, "inputs");
    for (size_t i = 0; i < inputs.count; i++) tw_value_push(listed, inputs.items[i]);
    tw_value_put_uint(call->result, "inputs_total", inputs.total);
    tw_value_put_uint(call->result, "oldest", oldest);
}
