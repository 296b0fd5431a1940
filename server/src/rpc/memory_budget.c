/* The memory that the server holds for all clients together: requests that wait, results that are being gathered, what
 * streams keep, and messages that have not been read. Small things always pass, so that clients who fill the budget
 * cannot shut the others out; each client's own limits bound those. */
#include <inttypes.h>

#include "base/clock.h"
#include "rpc/state.h"

/* While memory is short, a client that takes none of its messages for this long is closed. */
#define STALL_PATIENCE (3 * TW_SECOND)

void tw_memory_count(tw_rpc *rpc, size_t before, size_t after) { rpc->held_bytes += after - before; }

/* Observers leave the last quarter to those in control. */
static uint64_t limit_of(const tw_session *session) {
    uint64_t limit = session->rpc->limits.total_bytes;
    return session->role == TW_ROLE_CONTROL ? limit : limit / 4 * 3;
}

bool tw_memory_is_full(const tw_session *session) { return session->rpc->held_bytes > limit_of(session); }

static bool allows(const tw_session *session, size_t bytes, bool is_small) {
    if (is_small || session->rpc->held_bytes + bytes <= limit_of(session)) return true;
    session->rpc->memory_refusals++;
    return false;
}

bool tw_memory_allows(const tw_session *session, size_t bytes) {
    return allows(session, bytes, bytes <= TW_RPC_SMALL_BYTES);
}

bool tw_memory_fail(const tw_session *session, tw_problem *problem) {
    return tw_problem_fail(problem, TW_FAULT_LIMIT,
                           "the clients together are over the total memory limit of %" PRIu64
                           " bytes: ask for less, or again later",
                           session->rpc->limits.total_bytes);
}

bool tw_memory_keep(tw_session *session, size_t *counted, size_t bytes, tw_problem *problem) {
    tw_memory_count(session->rpc, *counted, 0);
    /* A client's streams are small only together, as it may have many. */
    bool is_small = bytes <= TW_RPC_SMALL_BYTES && session->kept <= TW_RPC_SMALL_BYTES;
    bool allowed = bytes <= *counted || allows(session, bytes, is_small);
    tw_memory_count(session->rpc, 0, bytes);
    *counted = bytes;
    return allowed || tw_memory_fail(session, problem);
}

void tw_memory_shed(tw_rpc *rpc, int64_t now) {
    uint64_t refusals = rpc->memory_refusals;
    if (refusals == rpc->refusals_seen) return;
    rpc->refusals_seen = refusals;
    for (tw_session *session = rpc->sessions; session; session = session->next) {
        if (session->websocket && session->connection && session->queued > TW_RPC_SMALL_BYTES &&
            now - session->last_read > STALL_PATIENCE)
            tw_connection_close(session->connection, 1008, "it does not read, and the total memory limit is reached");
    }
}
