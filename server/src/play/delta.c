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
static uint64_t find_changes(const tw_play_shadow *shadow, const tw_shadow_record *record, uint32_t since) {
    if (record->changed_at <= since) return 0;
    uint64_t changed = record->changed;
    if (record->others_changed_at <= since) return changed;
    for (uint64_t rest = record->components & ~changed; rest; rest &= rest - 1) {
        if (*tw_play_shadow_cell(shadow, (unsigned)__builtin_ctzll(rest), (uint32_t)record->id) > since) {
            changed |= rest & -rest;
        }
    }
    return changed;
}

static bool names_crossing(const tw_frame_builder *builder, const tw_layout *layout, const uint8_t *row) {
    const uint8_t *end = row + (layout->row.max_items ? tw_layout_row_size(layout, row) : layout->stride);
    for (row += layout->row.max_items ? sizeof(uint16_t) : 0; row < end; row += layout->row.size) {
        for (const tw_row_field *field = layout->row.fields; field < layout->row.fields + layout->row.field_count;
             field++) {
            if (field->kind != TW_ROW_ENTITY) continue;
            uint64_t id;
            memcpy(&id, row + field->offset, sizeof id);
            if (id && tw_marks_of(builder, id) & TW_MARK_CROSSED) return true;
        }
    }
    return false;
}

/* Those of `components` whose rows name an entity that enters or leaves. */
static uint64_t find_crossings(const tw_frame_builder *builder, uint32_t index, uint64_t components) {
    uint64_t found = 0;
    for (; components; components &= components - 1) {
        unsigned component = (unsigned)__builtin_ctzll(components);
        if (names_crossing(builder, &builder->rules->components.items[component], row_of(builder, component, index))) {
            found |= components & -components;
        }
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

bool tw_view_write_rows(tw_view *view, tw_frame_builder *builder) {
    const tw_play_shadow *shadow = builder->shadow;
    const tw_layouts *layouts = &builder->rules->components;
    const bool has_budget = isfinite(builder->room), may_wait = has_budget || builder->far_period > 1;
    uint64_t referring = 0;
    for (uint32_t i = 0; i < layouts->count; i++) {
        builder->removed[i].size = builder->updates[i].size = 0;
        if (layouts->items[i].has_entities && (builder->leaving || builder->entered.size))
            referring |= UINT64_C(1) << i;
    }
    if (has_budget && !TW_GROW(builder->pending, builder->pending_capacity, view->count)) return false;

    size_t pending = 0;
    for (size_t i = 0, count = view->count; i < count; i++) {
        tw_visible_entity *visible = &view->entities[i];
        const tw_shadow_record *record = &shadow->records[(uint32_t)visible->id];
        assert(record->id == visible->id && visible->synced <= shadow->update);
        uint64_t allowed = tw_record_allowed(builder, record), known = visible->known;
        uint64_t crossings =
            allowed & referring ? find_crossings(builder, (uint32_t)record->id, allowed & referring) : 0;
        uint64_t due = crossings | (allowed & (~known | find_changes(shadow, record, visible->synced)));
        if (allowed != known) {
            if (!write_removals(builder, visible, known & ~allowed)) return false;
            visible->known = allowed;
        } else if (!due) {
            continue;
        } else if (may_wait && !crossings && record->owner != view->interest.player.id) {
            if (must_await_turn(view, builder, record)) {
                view->unfinished = true;
                continue;
            }
            if (has_budget) {
                builder->pending[pending++] = make_claim(builder, visible, due);
                continue;
            }
        }
        if (!write_entity(builder, visible, due)) return false;
    }
    view->update = shadow->update;
    view->frames++;
    return !pending || write_strongest(view, builder, pending);
}
