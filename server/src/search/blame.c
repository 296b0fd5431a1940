/* history.blame: the last changes of one field. */
#include "search/methods.h"
#include "search/writes.h"

enum { DEFAULT_WRITES = 10, MAX_RESULT_BYTES = 16 << 20 };

void tw_blame_job(tw_child_job *job) {
    tw_call *call = &job->call;
    tw_search search = tw_search_begin(job);
    tw_traced_field field = tw_traced_field_of_job(job, tw_value_get_uint(call->params, "limit", DEFAULT_WRITES));
    uint64_t oldest = tw_search_writes(&search, &field, 1, false);
    tw_value *writes = tw_value_put_array(call->result, "writes");
    for (size_t i = 0; i < field.count && tw_document_size(call->document) <= MAX_RESULT_BYTES; i++) {
        tw_value_push(writes, tw_value_copy(call->document, field.writes[i].value));
    }
    tw_value_put_uint(call->result, "oldest", oldest);
}
