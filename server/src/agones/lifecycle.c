/* The sidecar's thread and the simulation thread meet here, through two atomics. */
#include "agones/lifecycle.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "agones/sidecar.h"
#include "loop/hooks.h"
#include "loop/journal.h"
#include "play/port.h"

struct tw_lifecycle {
    tw_sidecar *sidecar;
    tw_heartbeat *heartbeat;
    atomic_uint player_count;
    _Atomic(tw_allocation *) waiting; /* The newest that the world has not seen. */
};

static bool is_alive(void *context) { return !tw_heartbeat_read_health(((tw_lifecycle *)context)->heartbeat).hung; }

static tw_occupancy read_occupancy(void *context) {
    return (tw_occupancy){.players = atomic_load(&((tw_lifecycle *)context)->player_count)};
}

static void hand_over(void *context, tw_allocation *allocation) {
    free(atomic_exchange(&((tw_lifecycle *)context)->waiting, allocation));
}

static void edit(tw_stage *stage, const char *method, tw_value *params) {
    tw_problem problem;
    if (tw_stage_edit(stage, method, params, &problem)) return;
    tw_logger_write(tw_stage_logger(stage), TW_VERBOSITY_ERROR, "agones: the allocation did not reach the world: %s",
                    problem.message);
}

static void replace_annotations(tw_stage *stage, tw_document *document, const tw_allocation *allocation) {
    tw_value *everything = tw_value_map(document);
    tw_value_put_string(everything, "query", tw_annotation_type.name);
    edit(stage, "entity.destroy", everything);
    for (size_t i = 0; i < allocation->count; i++) {
        tw_value *params = tw_value_map(document);
        tw_value *fields = tw_value_put_map(tw_value_put_map(params, "components"), tw_annotation_type.name);
        tw_value_put_string(fields, "key", allocation->annotations[i].key);
        tw_value_put_string(fields, "value", allocation->annotations[i].value);
        edit(stage, "entity.spawn", params);
    }
}

static void enter_allocation(tw_stage *stage, const tw_allocation *allocation) {
    tw_document *document = tw_document_create(0);
    if (tw_type_find(tw_stage_world(stage), tw_annotation_type.name)) replace_annotations(stage, document, allocation);
    const tw_type *tag = tw_type_find(tw_stage_world(stage), tw_allocated_type.name);
    if (tag && tw_type_count_entities(tw_stage_world(stage), tag) == 0) {
        tw_value *params = tw_value_map(document);
        tw_value_put_map(tw_value_put_map(params, "components"), tag->name);
        edit(stage, "entity.spawn", params);
    }
    tw_document_destroy(document);
}

static void on_turn(void *context, tw_stage *stage) {
    tw_lifecycle *lifecycle = context;
    atomic_store(&lifecycle->player_count, tw_play_count_players(tw_stage_context(stage, TW_HOOKS_PLAYERS)));
    if (!atomic_load(&lifecycle->waiting) || tw_world_inspect(tw_stage_world(stage)).place != 0) return;
    tw_allocation *allocation = atomic_exchange(&lifecycle->waiting, NULL);
    enter_allocation(stage, allocation);
    free(allocation);
}

bool tw_lifecycle_start(tw_lifecycle **lifecycle, tw_stage *live, bool was_ready, tw_problem *problem) {
    *lifecycle = NULL;
    tw_lifecycle *made = calloc(1, sizeof *made);
    if (!made) return tw_problem_set(problem, "out of memory");
    made->heartbeat = tw_stage_inspect(live).heartbeat;
    tw_sidecar_desc desc = {tw_stage_logger(live), made, is_alive, read_occupancy, hand_over, was_ready};
    bool started = tw_sidecar_start(&made->sidecar, &desc, problem);
    if (!made->sidecar) {
        free(made);
        return started;
    }
    tw_stage_attach(live, TW_HOOKS_CLUSTER, &(tw_stage_hooks){.context = made, .on_turn = on_turn});
    *lifecycle = made;
    return true;
}

void tw_lifecycle_stop(tw_lifecycle *lifecycle) {
    if (!lifecycle) return;
    tw_sidecar_stop(lifecycle->sidecar);
    free(atomic_load(&lifecycle->waiting));
    free(lifecycle);
}
