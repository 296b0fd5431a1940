/* Dependencies from declared access.
 *
 * A job *claims* the columns of the archetypes that its query matches, and the whole of each type that it looks up.
 * A claim makes it wait for the earlier claims that conflict. The main thread claims too, but waits on the spot. */
#pragma once

#include "state/world.h"

/* Who claims. `node` is the world's main node, which may be null, for the main thread. */
typedef struct tw_claimant {
    tw_world *world;
    tw_node *node;
    tw_system *system;
    bool failed; /* Memory ran out, so the job's edges are incomplete. The main thread's waits never are. */
} tw_claimant;

static inline tw_claimant tw_main_claimant(tw_world *world) {
    return (tw_claimant){world, world->jobs.main_node, world->schedule.current, false};
}

void tw_claim_column(tw_claimant *claimant, tw_archetype *archetype, int column, bool write);
void tw_claim_type(tw_claimant *claimant, tw_type_record *type, bool write);

/* Waits for a node by its handle. */
void tw_claim_after(tw_claimant *claimant, tw_node *before);

/* tw_claim_type for the main thread, cheap when it is repeated. */
void tw_claim_type_now(tw_world *world, tw_type_record *type, bool write);
