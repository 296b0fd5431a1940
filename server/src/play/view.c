/* Interest and deltas for one player. The cost follows what they see, and never the size of the world. */
#include "play/view.h"

#include <tickwire/inspect.h>

#include "play/grow.h"

/* A trace's mark is the draft's own, which no earlier draft had, plus these. */
enum {
    NEAR = 1,    /* Within the leave radius. */
    SEEN = 2,    /* In view after this frame. */
    CROSSED = 4, /* An entity of this index enters or leaves, so rows that name it must be sent again. */
    OFFERED = 8,
    MARK_STEP = 16,
};

typedef struct tw_candidate {
    float rank; /* The lowest enters first. */
    uint32_t index;
} candidate;

static unsigned read_marks(const tw_draft *draft, const tw_trace *trace) {
    return trace && trace->mark >= draft->mark ? (unsigned)(trace->mark - draft->mark) : 0;
}

static void add_marks(const tw_draft *draft, tw_trace *trace, unsigned marks) {
    trace->mark = draft->mark + (read_marks(draft, trace) | marks);
}

static uint64_t allowed_components(const tw_draft *draft, const tw_trace *trace) {
    return trace->owner == draft->player.id ? trace->components : trace->components & draft->rules->public_components;
}

static bool is_visible(const tw_draft *draft, const tw_trace *trace) {
    const tw_play_desc *desc = &draft->rules->desc;
    if (trace->owner == draft->player.id) return true;
    if (!allowed_components(draft, trace)) return false;
    if (trace->always_visible) return true;
    if (desc->position && !(read_marks(draft, trace) & NEAR)) return false;
    return !desc->can_see || desc->can_see(draft->rules->world, draft->player, (tw_entity){trace->id});
}

static bool search(tw_draft *draft, const tw_interest *interest) {
    draft->hit_count = 0;
    while (draft->grid && interest->placed) {
        uint32_t capacity = (uint32_t)draft->hit_capacity;
        draft->hit_count =
            tw_spatial_radius(draft->grid, interest->center, interest->leave_radius, draft->hits, capacity);
        if (draft->hit_count <= capacity) break;
        if (!TW_GROW(draft->hits, draft->hit_capacity, 2 * draft->hit_count)) return false;
    }
    for (size_t i = 0; i < draft->hit_count; i++) {
        tw_trace *trace = tw_play_shadow_trace(draft->shadow, draft->hits[i].entity.id);
        if (trace && trace->id == draft->hits[i].entity.id) trace->mark = draft->mark + NEAR;
    }
    return true;
}

static bool is_destroyed(const tw_world *world, uint64_t id) {
    tw_entity_info info = tw_entity_inspect(world, (tw_entity){id});
    return !info.chunk || tw_archetype_inspect(world, info.archetype).remnant;
}

/* Waiting for rows to come from memory is otherwise most of the second pass. */
static void prefetch_change(const tw_play_shadow *shadow, const tw_trace *trace) {
    uint64_t changed = trace->changed_at == shadow->update ? trace->changed : 0;
    if (changed)
        __builtin_prefetch(tw_play_shadow_cell(shadow, (unsigned)__builtin_ctzll(changed), (uint32_t)trace->id));
}

bool tw_view_survey(tw_view *view, tw_draft *draft, tw_entity player) {
    draft->player = player;
    draft->mark = draft->shadow->last_mark += MARK_STEP;
    draft->dead_count = draft->leaving = 0;
    tw_rules_read_interest(draft->rules, player, &view->interest);
    if (!search(draft, &view->interest) || !TW_GROW(draft->dead, draft->dead_capacity, view->count)) return false;
    for (size_t i = 0; i < view->count; i++) {
        tw_sighting *sighting = &view->sightings[i];
        uint64_t id = sighting->id;
        tw_trace *trace = tw_play_shadow_trace(draft->shadow, id);
        bool replicated = trace && trace->id == id, stays = replicated && is_visible(draft, trace);
        if (trace) add_marks(draft, trace, stays ? SEEN : CROSSED);
        if (stays) prefetch_change(draft->shadow, trace);
        draft->leaving += !stays;
        if (!replicated && !sighting->lapsed && is_destroyed(draft->rules->world, id)) {
            draft->dead[draft->dead_count++] = id;
        } else {
            sighting->lapsed = !stays;
        }
    }
    return true;
}

bool tw_draft_sees(void *context, tw_entity entity) {
    const tw_draft *draft = context;
    const tw_trace *trace = tw_play_shadow_trace(draft->shadow, entity.id);
    return read_marks(draft, trace) & SEEN && trace->id == entity.id;
}

bool tw_draft_saw(void *context, tw_entity entity) {
    const tw_draft *draft = context;
    bool crossed = read_marks(draft, tw_play_shadow_trace(draft->shadow, entity.id)) & CROSSED;
    for (size_t i = 0; crossed && i < draft->dead_count; i++) {
        if (draft->dead[i] == entity.id) return true;
    }
    return tw_draft_sees(context, entity);
}

bool tw_view_holds(void *context, tw_entity entity) {
    const tw_view *view = context;
    for (size_t i = 0; i < view->count; i++) {
        if (view->sightings[i].id == entity.id) return !view->sightings[i].lapsed;
    }
    return false;
}

static bool reserve(tw_run *run, size_t size) { return TW_GROW(run->data, run->capacity, run->size + size); }

static void put(tw_run *run, const void *data, size_t size) {
    memcpy(run->data + run->size, data, size);
    run->size += size;
}

static bool remove_leavers(tw_view *view, tw_draft *draft) {
    size_t bytes = draft->leaving * sizeof(uint16_t), kept = 0, dead = 0;
    if (!reserve(&draft->hidden, bytes) || !reserve(&draft->destroyed, bytes) ||
        !TW_GROW(view->free_slots, view->free_capacity, view->free_count + draft->leaving)) {
        return false;
    }
    for (size_t i = 0; i < view->count; i++) {
        tw_sighting sighting = view->sightings[i];
        if (tw_draft_sees(draft, (tw_entity){sighting.id})) {
            view->sightings[kept++] = sighting;
            continue;
        }
        bool destroyed = dead < draft->dead_count && draft->dead[dead] == sighting.id;
        dead += destroyed;
        put(destroyed ? &draft->destroyed : &draft->hidden, &sighting.slot, sizeof sighting.slot);
        view->free_slots[view->free_count++] = sighting.slot;
    }
    view->count = kept;
    return true;
}

static bool offer(tw_draft *draft, tw_trace *trace, float rank) {
    if (read_marks(draft, trace) & (SEEN | OFFERED) || !is_visible(draft, trace)) return true;
    if (!TW_GROW(draft->candidates, draft->candidate_capacity, draft->candidate_count + 1)) return false;
    add_marks(draft, trace, OFFERED);
    if (trace->owner == draft->player.id) rank = trace->id == draft->player.id ? -3 : -2;
    draft->candidates[draft->candidate_count++] = (candidate){rank, (uint32_t)trace->id};
    return true;
}

static bool offer_list(tw_draft *draft, uint32_t link) {
    for (tw_trace *traces = draft->shadow->traces; link; link = traces[link - 1].next) {
        if (!offer(draft, &traces[link - 1], -1)) return false;
    }
    return true;
}

static int compare_candidates(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool find_candidates(const tw_view *view, tw_draft *draft) {
    const tw_trace *self = tw_play_shadow_trace(draft->shadow, draft->player.id);
    draft->candidate_count = 0;
    if (!offer_list(draft, self ? self->first_owned : 0) || !offer_list(draft, draft->shadow->first_common))
        return false;
    float reach = view->interest.radius * view->interest.radius;
    for (size_t i = 0; i < draft->hit_count; i++) {
        const tw_spatial_hit *hit = &draft->hits[i];
        tw_trace *trace = tw_play_shadow_trace(draft->shadow, hit->entity.id);
        if ((read_marks(draft, trace) & (NEAR | SEEN)) != NEAR || hit->distance_squared > reach) continue;
        if (!offer(draft, trace, hit->distance_squared)) return false;
    }
    if (draft->candidate_count > 1) {
        qsort(draft->candidates, draft->candidate_count, sizeof *draft->candidates, compare_candidates);
    }
    return true;
}

static bool admit_candidates(tw_view *view, tw_draft *draft) {
    size_t count = draft->candidate_count, pace = draft->rules->desc.max_entering;
    if (count > TW_MAX_VIEW - view->count) count = TW_MAX_VIEW - view->count;
    view->unfinished = count > pace;
    if (view->unfinished) count = pace;
    if (!TW_GROW(view->sightings, view->capacity, view->count + count)) return false;
    if (!reserve(&draft->entered, count * (sizeof(uint16_t) + sizeof(uint64_t)))) return false;
    for (size_t i = 0; i < count; i++) {
        tw_trace *trace = &draft->shadow->traces[draft->candidates[i].index];
        uint16_t slot = view->free_count ? view->free_slots[--view->free_count] : (uint16_t)view->count;
        view->sightings[view->count++] = (tw_sighting){.id = trace->id, .slot = slot};
        add_marks(draft, trace, SEEN | CROSSED);
        put(&draft->entered, &slot, sizeof slot);
        put(&draft->entered, &trace->id, sizeof trace->id);
    }
    return true;
}

/* The components that changed after the update `since`. */
static uint64_t find_changes(const tw_play_shadow *shadow, const tw_trace *trace, uint32_t since) {
    if (trace->changed_at <= since) return 0;
    if (trace->changed_at == since + 1) return trace->changed;
    uint64_t changed = 0;
    for (uint64_t rest = trace->components; rest; rest &= rest - 1) {
        if (*tw_play_shadow_cell(shadow, (unsigned)__builtin_ctzll(rest), (uint32_t)trace->id) > since)
            changed |= rest & -rest;
    }
    return changed;
}

typedef struct crossing {
    const tw_draft *draft;
    bool found;
} crossing;

static bool note_crossing(void *context, tw_entity entity) {
    crossing *state = context;
    state->found |= (read_marks(state->draft, tw_play_shadow_trace(state->draft->shadow, entity.id)) & CROSSED) != 0;
    return true;
}

/* Those of `components` whose rows name an entity that enters or leaves. */
static uint64_t find_crossings(const tw_draft *draft, uint32_t index, uint64_t components) {
    uint64_t found = 0;
    for (uint64_t rest = components; rest; rest &= rest - 1) {
        unsigned component = (unsigned)__builtin_ctzll(rest);
        crossing state = {.draft = draft};
        uint8_t *row = (uint8_t *)(tw_play_shadow_cell(draft->shadow, component, index) + 1);
        tw_layout_mask(&draft->rules->components.items[component], row, note_crossing, &state);
        if (state.found) found |= rest & -rest;
    }
    return found;
}

static bool write_row(tw_draft *draft, unsigned component, const tw_sighting *sighting) {
    const tw_layout *layout = &draft->rules->components.items[component];
    const uint8_t *row = (const uint8_t *)(tw_play_shadow_cell(draft->shadow, component, (uint32_t)sighting->id) + 1);
    size_t size = layout->row.max_items ? tw_layout_row_size(layout, row) : layout->stride;
    tw_run *run = &draft->updates[component];
    if (!reserve(run, sizeof sighting->slot + size + TW_SHADOW_SLACK)) return false;
    put(run, &sighting->slot, sizeof sighting->slot);
    uint8_t *copy = run->data + run->size;
    /* A copy of a fixed size is one instruction. What it takes too much lies beyond the run's end. */
    if (size <= TW_SHADOW_SLACK) memcpy(copy, row, TW_SHADOW_SLACK);
    else memcpy(copy, row, size);
    run->size += size;
    if (layout->has_entities) tw_layout_mask(layout, copy, tw_draft_sees, draft);
    return true;
}

static bool write_rows(tw_view *view, tw_draft *draft) {
    const tw_layouts *components = &draft->rules->components;
    uint64_t referring = 0;
    for (uint32_t i = 0; (draft->leaving || draft->entered.size) && i < components->count; i++) {
        referring |= (uint64_t)components->items[i].has_entities << i;
    }
    for (size_t i = 0; i < view->count; i++) {
        tw_sighting *sighting = &view->sightings[i];
        const tw_trace *trace = &draft->shadow->traces[(uint32_t)sighting->id];
        uint64_t allowed = allowed_components(draft, trace);
        uint64_t due = allowed & (~sighting->known | find_changes(draft->shadow, trace, view->update));
        due |= find_crossings(draft, (uint32_t)sighting->id, allowed & referring & ~due);
        for (; due; due &= due - 1) {
            if (!write_row(draft, (unsigned)__builtin_ctzll(due), sighting)) return false;
        }
        for (uint64_t lost = sighting->known & ~allowed; lost; lost &= lost - 1) {
            tw_run *run = &draft->removed[__builtin_ctzll(lost)];
            if (!reserve(run, sizeof sighting->slot)) return false;
            put(run, &sighting->slot, sizeof sighting->slot);
        }
        sighting->known = allowed;
    }
    view->update = draft->shadow->update;
    return true;
}

bool tw_view_advance(tw_view *view, tw_draft *draft) {
    draft->hidden.size = draft->destroyed.size = draft->entered.size = 0;
    for (uint32_t i = 0; i < draft->rules->components.count; i++) draft->removed[i].size = draft->updates[i].size = 0;
    return (!draft->leaving || remove_leavers(view, draft)) && find_candidates(view, draft) &&
           admit_candidates(view, draft) && write_rows(view, draft);
}

void tw_view_clear(tw_view *view) {
    free(view->sightings);
    free(view->free_slots);
    *view = (tw_view){0};
}

void tw_draft_clear(tw_draft *draft) {
    void *arrays[] = {draft->hits,        draft->candidates,     draft->dead,
                      draft->hidden.data, draft->destroyed.data, draft->entered.data};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
    for (size_t i = 0; i < TW_MAX_PLAY_TYPES; i++) {
        free(draft->removed[i].data);
        free(draft->updates[i].data);
    }
    *draft = (tw_draft){0};
}
