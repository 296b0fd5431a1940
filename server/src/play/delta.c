/* The rows of a player's frame: those that changed since the client had them, as far as the budget goes.
 *
 * An entity's rows go together, so a replica's entity is always one that the server once had. Some cannot wait: those
 * of the player's own entities, those of one that enters or gains or loses a component, and those that name an entity
 * that enters or leaves. The rest compete, with a claim that grows while they wait, so none waits for ever. */
#include <math.h>

#include "play/builder.h"

/* Claims are sorted into classes by the top bits of their float: four classes to a doubling. */
enum { CLASS_SHIFT = 21, CLASS_COUNT = 1 << (31 - CLASS_SHIFT) };

typedef struct tw_pending_rows {
    tw_visible_entity *visible;
    uint64_t components;
    uint32_t size, claim_class;
} pending_rows;

static const uint8_t *row_of(const tw_frame_builder *builder, unsigned component, uint32_t index) {
    return (const uint8_t *)(tw_play_shadow_cell(builder->shadow, component, index) + 1);
}

size_t tw_record_measure(const tw_frame_builder *builder, uint32_t index, uint64_t components) {
    size_t size = 0;
    for (; components; components &= components - 1) {
        unsigned component = (unsigned)__builtin_ctzll(components);
        const tw_layout *layout = &builder->rules->components.items[component];
        size +=
            sizeof(uint16_t) +
            (layout->row.max_items ? tw_layout_row_size(layout, row_of(builder, component, index)) : layout->stride);
    }
    return size;
}

/* The components that changed after the update `since`. */
static inline uint64_t find_changes(const tw_play_shadow *shadow, const tw_shadow_record *record, uint32_t since) {
    if (record->changed_at <= since) return 0;
    uint64_t changed = record->changed;
    if (record->others_changed_at <= since) return changed;
    uint64_t others = record->recent_since <= since ? record->recent & record->components : record->components;
    for (uint64_t rest = others & ~changed; rest; rest &= rest - 1) {
        if (*tw_play_shadow_cell(shadow, (unsigned)__builtin_ctzll(rest), (uint32_t)record->id) > since) {
            changed |= rest & -rest;
        }
    }
    return changed;
}

typedef struct crossing {
    const tw_frame_builder *builder;
    bool found;
} crossing;

static bool note_crossing(void *context, tw_entity entity) {
    crossing *state = context;
    state->found |= (tw_marks_of(state->builder, entity.id) & TW_MARK_CROSSED) != 0;
    return true;
}

static inline bool may_name_crossing(const tw_frame_builder *builder, const tw_shadow_record *record) {
    return record->named == TW_SHADOW_SEVERAL || tw_marks_of(builder, record->named) & TW_MARK_CROSSED;
}

/* Those of `components` whose rows name an entity that enters or leaves. */
static uint64_t find_crossings(const tw_frame_builder *builder, uint32_t index, uint64_t components) {
    uint64_t found = 0;
    for (; components; components &= components - 1) {
        unsigned component = (unsigned)__builtin_ctzll(components);
        crossing state = {.builder = builder};
        uint8_t *row = (uint8_t *)row_of(builder, component, index); /* It is not written, as every entity is kept. */
        tw_layout_mask(&builder->rules->components.items[component], row, note_crossing, &state);
        if (state.found) found |= components & -components;
    }
    return found;
}

static inline bool write_row(tw_frame_builder *builder, unsigned component, const tw_visible_entity *visible) {
    const tw_layout *layout = &builder->rules->components.items[component];
    const uint8_t *row = row_of(builder, component, (uint32_t)visible->id);
    size_t size = layout->row.max_items ? tw_layout_row_size(layout, row) : layout->stride;
    tw_frame_section *section = &builder->updates[component];
    if (!tw_section_reserve(section, sizeof visible->slot + size + TW_SHADOW_SLACK)) return false;
    uint8_t *start = section->data + section->size, *copy = start + sizeof visible->slot;
    section->size += sizeof visible->slot + size;
    memcpy(start, &visible->slot, sizeof visible->slot);
    /* A copy of a fixed size is one instruction. What it takes too much lies beyond the section's end. */
    if (size <= TW_SHADOW_SLACK) memcpy(copy, row, TW_SHADOW_SLACK);
    else memcpy(copy, row, size);
    if (layout->has_entities) tw_layout_mask(layout, copy, tw_frame_builder_sees, builder);
    return true;
}

static inline bool write_entity(tw_frame_builder *builder, tw_visible_entity *visible, uint64_t components) {
    visible->synced = builder->shadow->update;
    for (; components; components &= components - 1) {
        if (!write_row(builder, (unsigned)__builtin_ctzll(components), visible)) return false;
    }
    return true;
}

static bool write_removals(tw_frame_builder *builder, const tw_visible_entity *visible, uint64_t lost) {
    for (; lost; lost &= lost - 1) {
        tw_frame_section *section = &builder->removed[__builtin_ctzll(lost)];
        if (!tw_section_reserve(section, sizeof visible->slot)) return false;
        tw_section_put(section, &visible->slot, sizeof visible->slot);
    }
    return true;
}

/* Far entities take turns, by their index, so that every frame has about as many. */
static bool must_await_turn(const tw_view *view, const tw_frame_builder *builder, const tw_shadow_record *record) {
    float near = builder->rules->desc.near_radius;
    return builder->far_period > 1 && tw_record_distance_squared(builder, record) > near * near &&
           (view->frames + (uint32_t)record->id) % builder->far_period != 0;
}

/* A claim is the highest priority among the rows, times how long they have waited, and five times as much at the centre
 * of the view as at its edge. */
static pending_rows make_claim(const tw_frame_builder *builder, tw_visible_entity *visible, uint64_t components) {
    const tw_shadow_record *record = &builder->shadow->records[(uint32_t)visible->id];
    float priority = 0;
    for (uint64_t rest = components; rest; rest &= rest - 1) {
        float other = builder->rules->priorities[__builtin_ctzll(rest)];
        if (other > priority) priority = other;
    }
    float outward = sqrtf(tw_record_distance_squared(builder, record)) / builder->interest->radius;
    outward = isnan(outward) ? 0 : outward < 1 ? outward : 1;
    float claim = priority * (float)(builder->shadow->update - visible->synced) / (1 + 4 * outward);
    uint32_t bits;
    memcpy(&bits, &claim, sizeof bits);
    assert(claim >= 0 && bits >> CLASS_SHIFT < CLASS_COUNT);
    return (pending_rows){visible, components, (uint32_t)tw_record_measure(builder, (uint32_t)visible->id, components),
                          bits >> CLASS_SHIFT};
}

/* Writes the strongest claims until the room is used up, and always one. */
static bool write_strongest(tw_view *view, tw_frame_builder *builder, size_t count) {
    double room = builder->room;
    for (uint32_t i = 0; i < builder->rules->components.count; i++) {
        room -= (double)(builder->updates[i].size + builder->removed[i].size);
    }
    uint64_t sizes[CLASS_COUNT] = {0};
    for (size_t i = 0; i < count; i++) sizes[builder->pending[i].claim_class] += builder->pending[i].size;

    /* All claims above the class `last` fit, and those within it share the room that is left. */
    uint32_t last = CLASS_COUNT - 1;
    for (room = fmax(room, 1); last && (double)sizes[last] < room; last--) room -= (double)sizes[last];
    for (const pending_rows *rows = builder->pending; rows < builder->pending + count; rows++) {
        if (rows->claim_class < last || (rows->claim_class == last && room <= 0)) {
            view->unfinished = true;
            continue;
        }
        if (rows->claim_class == last) room -= rows->size;
        if (!write_entity(builder, rows->visible, rows->components)) return false;
    }
    return true;
}

/* The general case: an entity may gain and lose components, name others, or have to wait. */
static bool update_entity(tw_view *view, tw_frame_builder *builder, tw_visible_entity *visible, size_t *pending) {
    const tw_shadow_record *record = &builder->shadow->records[(uint32_t)visible->id];
    uint64_t allowed = tw_record_allowed(builder, record), known = visible->known, crossings = 0;
    if (may_name_crossing(builder, record)) {
        crossings = find_crossings(builder, (uint32_t)record->id, allowed & builder->rules->referring_components);
    }
    uint64_t due = crossings | (allowed & (~known | find_changes(builder->shadow, record, visible->synced)));
    if (allowed != known) {
        visible->known = allowed;
        return write_removals(builder, visible, known & ~allowed) && write_entity(builder, visible, due);
    }
    if (!due) return true;
    if (crossings || record->owner == view->interest.player.id) return write_entity(builder, visible, due);
    if (must_await_turn(view, builder, record)) view->unfinished = true;
    else if (isfinite(builder->room)) builder->pending[(*pending)++] = make_claim(builder, visible, due);
    else return write_entity(builder, visible, due);
    return true;
}

/* Where the rows of a small component go. Such a row is a fixed copy into room that is reserved for the whole view. */
typedef struct small_column {
    uint8_t *const *pages;
    size_t cell_size, step;
    uint8_t *end;
} small_column;

/* With nothing to hold back, most entities need only their changed rows copied. This does that for those whose changes
 * are all small, and leaves the places of the rest in `builder->rest`. */
static bool write_small_changes(tw_view *view, tw_frame_builder *builder, size_t *rest_count) {
    const tw_layouts *layouts = &builder->rules->components;
    small_column columns[TW_MAX_PLAY_TYPES];
    uint64_t small = 0;
    for (uint32_t i = 0; i < layouts->count; i++) {
        const tw_layout *layout = &layouts->items[i];
        const tw_play_shadow_column *column = &builder->shadow->columns[i];
        size_t step = sizeof(uint16_t) + layout->stride;
        if (layout->stride > TW_SHADOW_SLACK || layout->row.max_items || layout->has_entities) continue;
        if (!tw_section_reserve(&builder->updates[i], view->count * step + TW_SHADOW_SLACK)) return false;
        columns[i] = (small_column){column->pages, column->cell_size, step, builder->updates[i].data};
        small |= UINT64_C(1) << i;
    }

    /* The copies could alias anything, so what the loop reads is held in locals. */
    const tw_frame_builder fixed = {.rules = builder->rules,
                                    .shadow = builder->shadow,
                                    .marks = builder->marks,
                                    .mark = builder->mark,
                                    .interest = builder->interest,
                                    .rest = builder->rest};
    const tw_play_shadow *shadow = builder->shadow;
    const tw_shadow_record *records = shadow->records;
    const uint32_t update = shadow->update;
    tw_visible_entity *const entities = view->entities;
    size_t rest = 0;
    for (size_t i = 0, count = view->count; i < count; i++) {
        tw_visible_entity visible = entities[i];
        uint32_t index = (uint32_t)visible.id;
        const tw_shadow_record *record = &records[index];
        assert(record->id == visible.id);
        uint64_t due = visible.known & find_changes(shadow, record, visible.synced);
        if (tw_record_allowed(&fixed, record) != visible.known || due & ~small || may_name_crossing(&fixed, record)) {
            fixed.rest[rest++] = (uint16_t)i;
            continue;
        }
        entities[i].synced = update;
        for (; due; due &= due - 1) {
            small_column *column = &columns[__builtin_ctzll(due)];
            const uint8_t *cell = column->pages[index / TW_SHADOW_PAGE] + index % TW_SHADOW_PAGE * column->cell_size;
            uint8_t *end = column->end;
            column->end = end + column->step;
            memcpy(end, &visible.slot, sizeof visible.slot);
            memcpy(end + sizeof visible.slot, cell + sizeof(uint32_t), TW_SHADOW_SLACK);
        }
    }
    for (; small; small &= small - 1) {
        tw_frame_section *section = &builder->updates[__builtin_ctzll(small)];
        section->size = (size_t)(columns[__builtin_ctzll(small)].end - section->data);
    }
    *rest_count = rest;
    return true;
}

bool tw_view_write_rows(tw_view *view, tw_frame_builder *builder) {
    for (uint32_t i = 0; i < builder->rules->components.count; i++)
        builder->removed[i].size = builder->updates[i].size = 0;
    bool may_wait = isfinite(builder->room) || builder->far_period > 1;
    size_t count = view->count, pending = 0;
    bool sound =
        may_wait ? TW_GROW(builder->pending, builder->pending_capacity, count)
                 : TW_GROW(builder->rest, builder->rest_capacity, count) && write_small_changes(view, builder, &count);
    for (size_t i = 0; sound && i < count; i++) {
        sound = update_entity(view, builder, &view->entities[may_wait ? i : builder->rest[i]], &pending);
    }
    view->update = builder->shadow->update;
    view->frames++;
    return sound && (!pending || write_strongest(view, builder, pending));
}
