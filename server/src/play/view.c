/* Interest and deltas for one player. The cost follows what they see, and never the size of the world. */
#include "play/view.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/inspect.h>

#include "base/array.h"
#include "crash/report.h"

/* A record's mark is the builder's own, which no earlier builder had, plus these. */
enum {
    NEAR = 1,    /* Within the leave radius. */
    SEEN = 2,    /* In view after this frame. */
    CROSSED = 4, /* An entity of this index enters or leaves, so rows that name it must be sent again. */
    OFFERED = 8,
    MARK_STEP = 16,
};

/* Entities enter in this order, and then those that are found by their position, by the square of their distance. */
enum { RANK_SELF = -3, RANK_OWNED, RANK_COMMON };

typedef struct tw_candidate {
    float rank; /* The lowest enters first. */
    uint32_t index;
} candidate;

static unsigned read_marks(const tw_frame_builder *builder, const tw_shadow_record *record) {
    return record && record->mark >= builder->mark ? (unsigned)(record->mark - builder->mark) : 0;
}

static void add_marks(const tw_frame_builder *builder, tw_shadow_record *record, unsigned marks) {
    record->mark = builder->mark + (read_marks(builder, record) | marks);
}

static uint64_t allowed_components(const tw_frame_builder *builder, const tw_shadow_record *record) {
    return record->owner == builder->player.id ? record->components
                                               : record->components & builder->rules->public_components;
}

static bool is_visible(const tw_frame_builder *builder, const tw_shadow_record *record) {
    const tw_play_desc *desc = &builder->rules->desc;
    if (record->owner == builder->player.id) return true;
    if (!allowed_components(builder, record)) return false;
    if (record->always_visible) return true;
    if (desc->position && !(read_marks(builder, record) & NEAR)) return false;
    if (!desc->can_see) return true;
    tw_crash_enter_hook("can_see", NULL);
    bool sees = desc->can_see(builder->rules->world, builder->player, (tw_entity){record->id});
    tw_crash_leave_hook();
    return sees;
}

static bool search(tw_frame_builder *builder, const tw_interest *interest) {
    builder->hit_count = 0;
    while (builder->grid && interest->placed) {
        uint32_t capacity = (uint32_t)builder->hit_capacity;
        builder->hit_count =
            tw_spatial_radius(builder->grid, interest->center, interest->leave_radius, builder->hits, capacity);
        if (builder->hit_count <= capacity) break;
        if (!TW_GROW(builder->hits, builder->hit_capacity, 2 * builder->hit_count)) return false;
    }
    for (size_t i = 0; i < builder->hit_count; i++) {
        tw_shadow_record *record = tw_play_shadow_record(builder->shadow, builder->hits[i].entity.id);
        if (record && record->id == builder->hits[i].entity.id) record->mark = builder->mark + NEAR;
    }
    return true;
}

static bool is_destroyed(const tw_world *world, uint64_t id) {
    tw_entity_info info = tw_entity_inspect(world, (tw_entity){id});
    return !info.chunk || tw_archetype_inspect(world, info.archetype).remnant;
}

/* Waiting for rows to come from memory is otherwise most of the second pass. */
static void prefetch_change(const tw_play_shadow *shadow, const tw_shadow_record *record) {
    uint64_t changed = record->changed_at == shadow->update ? record->changed : 0;
    if (changed)
        __builtin_prefetch(tw_play_shadow_cell(shadow, (unsigned)__builtin_ctzll(changed), (uint32_t)record->id));
}

bool tw_view_survey(tw_view *view, tw_frame_builder *builder, tw_entity player) {
    builder->player = player;
    builder->mark = builder->shadow->last_mark += MARK_STEP;
    builder->dead_count = builder->leaving = 0;
    tw_rules_read_interest(builder->rules, player, &view->interest);
    if (!search(builder, &view->interest) || !TW_GROW(builder->dead, builder->dead_capacity, view->count)) return false;
    for (size_t i = 0; i < view->count; i++) {
        tw_visible_entity *visible = &view->entities[i];
        uint64_t id = visible->id;
        tw_shadow_record *record = tw_play_shadow_record(builder->shadow, id);
        bool replicated = record && record->id == id, stays = replicated && is_visible(builder, record);
        if (record) add_marks(builder, record, stays ? SEEN : CROSSED);
        if (stays) prefetch_change(builder->shadow, record);
        builder->leaving += !stays;
        if (!replicated && !visible->lapsed && is_destroyed(builder->rules->world, id)) {
            builder->dead[builder->dead_count++] = id;
        } else {
            visible->lapsed = !stays;
        }
    }
    return true;
}

bool tw_frame_builder_sees(void *context, tw_entity entity) {
    const tw_frame_builder *builder = context;
    const tw_shadow_record *record = tw_play_shadow_record(builder->shadow, entity.id);
    return read_marks(builder, record) & SEEN && record->id == entity.id;
}

bool tw_frame_builder_saw(void *context, tw_entity entity) {
    const tw_frame_builder *builder = context;
    bool crossed = read_marks(builder, tw_play_shadow_record(builder->shadow, entity.id)) & CROSSED;
    for (size_t i = 0; crossed && i < builder->dead_count; i++) {
        if (builder->dead[i] == entity.id) return true;
    }
    return tw_frame_builder_sees(context, entity);
}

bool tw_view_holds(void *context, tw_entity entity) {
    const tw_view *view = context;
    for (size_t i = 0; i < view->count; i++) {
        if (view->entities[i].id == entity.id) return !view->entities[i].lapsed;
    }
    return false;
}

static bool reserve(tw_frame_section *section, size_t size) {
    return TW_GROW(section->data, section->capacity, section->size + size);
}

static void put(tw_frame_section *section, const void *data, size_t size) {
    assert(section->size + size <= section->capacity);
    memcpy(section->data + section->size, data, size);
    section->size += size;
}

static bool remove_leavers(tw_view *view, tw_frame_builder *builder) {
    size_t bytes = builder->leaving * sizeof(uint16_t), kept = 0, dead = 0;
    if (!reserve(&builder->hidden, bytes) || !reserve(&builder->destroyed, bytes) ||
        !TW_GROW(view->free_slots, view->free_capacity, view->free_count + builder->leaving)) {
        return false;
    }
    for (size_t i = 0; i < view->count; i++) {
        tw_visible_entity visible = view->entities[i];
        if (tw_frame_builder_sees(builder, (tw_entity){visible.id})) {
            view->entities[kept++] = visible;
            continue;
        }
        bool destroyed = dead < builder->dead_count && builder->dead[dead] == visible.id;
        dead += destroyed;
        put(destroyed ? &builder->destroyed : &builder->hidden, &visible.slot, sizeof visible.slot);
        view->free_slots[view->free_count++] = visible.slot;
    }
    assert(view->count - kept == builder->leaving && dead == builder->dead_count);
    view->count = kept;
    return true;
}

static bool offer(tw_frame_builder *builder, tw_shadow_record *record, float rank) {
    if (read_marks(builder, record) & (SEEN | OFFERED) || !is_visible(builder, record)) return true;
    if (!TW_GROW(builder->candidates, builder->candidate_capacity, builder->candidate_count + 1)) return false;
    add_marks(builder, record, OFFERED);
    if (record->owner == builder->player.id) rank = record->id == builder->player.id ? RANK_SELF : RANK_OWNED;
    builder->candidates[builder->candidate_count++] = (candidate){rank, (uint32_t)record->id};
    return true;
}

static bool offer_list(tw_frame_builder *builder, uint32_t link) {
    for (tw_shadow_record *records = builder->shadow->records; link; link = records[link - 1].next) {
        if (!offer(builder, &records[link - 1], RANK_COMMON)) return false;
    }
    return true;
}

static int compare_candidates(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool find_candidates(const tw_view *view, tw_frame_builder *builder) {
    const tw_shadow_record *self = tw_play_shadow_record(builder->shadow, builder->player.id);
    builder->candidate_count = 0;
    if (!offer_list(builder, self ? self->first_owned : 0) || !offer_list(builder, builder->shadow->first_common))
        return false;
    float reach = view->interest.radius * view->interest.radius;
    for (size_t i = 0; i < builder->hit_count; i++) {
        const tw_spatial_hit *hit = &builder->hits[i];
        tw_shadow_record *record = tw_play_shadow_record(builder->shadow, hit->entity.id);
        if ((read_marks(builder, record) & (NEAR | SEEN)) != NEAR || hit->distance_squared > reach) continue;
        if (!offer(builder, record, hit->distance_squared)) return false;
    }
    if (builder->candidate_count > 1) {
        qsort(builder->candidates, builder->candidate_count, sizeof *builder->candidates, compare_candidates);
    }
    return true;
}

static bool admit_candidates(tw_view *view, tw_frame_builder *builder) {
    size_t count = builder->candidate_count, pace = builder->rules->desc.max_entering;
    if (count > TW_MAX_VIEW - view->count) count = TW_MAX_VIEW - view->count;
    view->unfinished = count > pace;
    if (view->unfinished) count = pace;
    if (!TW_GROW(view->entities, view->capacity, view->count + count)) return false;
    if (!reserve(&builder->entered, count * (sizeof(uint16_t) + sizeof(uint64_t)))) return false;
    for (size_t i = 0; i < count; i++) {
        tw_shadow_record *record = &builder->shadow->records[builder->candidates[i].index];
        uint16_t slot = view->free_count ? view->free_slots[--view->free_count] : (uint16_t)view->count;
        view->entities[view->count++] = (tw_visible_entity){.id = record->id, .slot = slot};
        add_marks(builder, record, SEEN | CROSSED);
        put(&builder->entered, &slot, sizeof slot);
        put(&builder->entered, &record->id, sizeof record->id);
    }
    return true;
}

/* The components that changed after the update `since`. */
static uint64_t find_changes(const tw_play_shadow *shadow, const tw_shadow_record *record, uint32_t since) {
    if (record->changed_at <= since) return 0;
    if (record->changed_at == since + 1) return record->changed;
    uint64_t changed = 0;
    for (uint64_t rest = record->components; rest; rest &= rest - 1) {
        if (*tw_play_shadow_cell(shadow, (unsigned)__builtin_ctzll(rest), (uint32_t)record->id) > since)
            changed |= rest & -rest;
    }
    return changed;
}

typedef struct crossing {
    const tw_frame_builder *builder;
    bool found;
} crossing;

static bool note_crossing(void *context, tw_entity entity) {
    crossing *state = context;
    state->found |=
        (read_marks(state->builder, tw_play_shadow_record(state->builder->shadow, entity.id)) & CROSSED) != 0;
    return true;
}

/* Those of `components` whose rows name an entity that enters or leaves. */
static uint64_t find_crossings(const tw_frame_builder *builder, uint32_t index, uint64_t components) {
    uint64_t found = 0;
    for (uint64_t rest = components; rest; rest &= rest - 1) {
        unsigned component = (unsigned)__builtin_ctzll(rest);
        crossing state = {.builder = builder};
        uint8_t *row = (uint8_t *)(tw_play_shadow_cell(builder->shadow, component, index) + 1);
        tw_layout_mask(&builder->rules->components.items[component], row, note_crossing, &state);
        if (state.found) found |= rest & -rest;
    }
    return found;
}

static bool write_row(tw_frame_builder *builder, unsigned component, const tw_visible_entity *visible) {
    const tw_layout *layout = &builder->rules->components.items[component];
    const uint8_t *row = (const uint8_t *)(tw_play_shadow_cell(builder->shadow, component, (uint32_t)visible->id) + 1);
    size_t size = layout->row.max_items ? tw_layout_row_size(layout, row) : layout->stride;
    tw_frame_section *section = &builder->updates[component];
    if (!reserve(section, sizeof visible->slot + size + TW_SHADOW_SLACK)) return false;
    put(section, &visible->slot, sizeof visible->slot);
    uint8_t *copy = section->data + section->size;
    /* A copy of a fixed size is one instruction. What it takes too much lies beyond the section's end. */
    if (size <= TW_SHADOW_SLACK) memcpy(copy, row, TW_SHADOW_SLACK);
    else memcpy(copy, row, size);
    section->size += size;
    if (layout->has_entities) tw_layout_mask(layout, copy, tw_frame_builder_sees, builder);
    return true;
}

static bool write_rows(tw_view *view, tw_frame_builder *builder) {
    const tw_layouts *components = &builder->rules->components;
    uint64_t referring = 0;
    for (uint32_t i = 0; (builder->leaving || builder->entered.size) && i < components->count; i++) {
        referring |= (uint64_t)components->items[i].has_entities << i;
    }
    for (size_t i = 0; i < view->count; i++) {
        tw_visible_entity *visible = &view->entities[i];
        const tw_shadow_record *record = &builder->shadow->records[(uint32_t)visible->id];
        assert(record->id == visible->id);
        uint64_t allowed = allowed_components(builder, record);
        uint64_t due = allowed & (~visible->known | find_changes(builder->shadow, record, view->update));
        due |= find_crossings(builder, (uint32_t)visible->id, allowed & referring & ~due);
        for (; due; due &= due - 1) {
            if (!write_row(builder, (unsigned)__builtin_ctzll(due), visible)) return false;
        }
        for (uint64_t lost = visible->known & ~allowed; lost; lost &= lost - 1) {
            tw_frame_section *section = &builder->removed[__builtin_ctzll(lost)];
            if (!reserve(section, sizeof visible->slot)) return false;
            put(section, &visible->slot, sizeof visible->slot);
        }
        visible->known = allowed;
    }
    assert(view->update <= builder->shadow->update && view->count + view->free_count <= TW_MAX_VIEW);
    view->update = builder->shadow->update;
    return true;
}

bool tw_view_advance(tw_view *view, tw_frame_builder *builder) {
    builder->hidden.size = builder->destroyed.size = builder->entered.size = 0;
    for (uint32_t i = 0; i < builder->rules->components.count; i++)
        builder->removed[i].size = builder->updates[i].size = 0;
    return (!builder->leaving || remove_leavers(view, builder)) && find_candidates(view, builder) &&
           admit_candidates(view, builder) && write_rows(view, builder);
}

void tw_view_clear(tw_view *view) {
    free(view->entities);
    free(view->free_slots);
    *view = (tw_view){0};
}

void tw_frame_builder_clear(tw_frame_builder *builder) {
    void *arrays[] = {builder->hits,        builder->candidates,     builder->dead,
                      builder->hidden.data, builder->destroyed.data, builder->entered.data};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
    for (size_t i = 0; i < TW_MAX_PLAY_TYPES; i++) {
        free(builder->removed[i].data);
        free(builder->updates[i].data);
    }
    *builder = (tw_frame_builder){0};
}
