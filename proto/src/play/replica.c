/* Applies frames to a replica, and reads values from it. Nothing in a frame is trusted. */
#include "play/replica.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec/formats.h"

enum { SAMPLES = 6, SLOT_SIZE = sizeof(uint16_t), ENTERING_SIZE = SLOT_SIZE + sizeof(uint64_t) };

/* One component of one entity: a ring of its last values. A buffer keeps only the newest. */
typedef struct track {
    struct {
        uint64_t tick;
        uint64_t tick_before; /* Of the frame before, at which the previous value still held. */
    } samples[SAMPLES];
    uint32_t newest, count;
    uint8_t rows[];
} track;

struct tw_replica_member {
    tw_replica_entity entity; /* First, so that the two pointers convert. */
    const tw_schema_list *components;
    bool entered, left; /* With the frame being applied. */
    uint64_t changed;
    track *tracks[];
};

static uint16_t slot_at(const uint8_t *bytes) {
    uint16_t slot;
    memcpy(&slot, bytes, sizeof slot);
    return slot;
}

/* These two read a list of pointers to members. */
static tw_replica_member **items_of(const tw_bytes *list) { return (tw_replica_member **)list->data; }
static uint32_t count_of(const tw_bytes *list) { return (uint32_t)(list->size / sizeof(tw_replica_member *)); }

static tw_replica_member *member_at(const tw_replica *replica, const uint8_t *slot) {
    return slot_at(slot) < count_of(&replica->by_slot) ? items_of(&replica->by_slot)[slot_at(slot)] : NULL;
}

static void free_member(tw_replica_member *member) {
    for (uint32_t i = 0; i < member->components->count; i++) free(member->tracks[i]);
    free(member);
}

static bool announce_leaving(const tw_replica *replica, tw_play_span slots, bool destroyed) {
    if (slots.size % SLOT_SIZE) return false;
    for (size_t at = 0; at < slots.size; at += SLOT_SIZE) {
        tw_replica_member *member = member_at(replica, slots.data + at);
        if (!member) return false;
        /* Out of its slot, it is still among the members, where a handler can find it. */
        items_of(&replica->by_slot)[slot_at(slots.data + at)] = NULL;
        member->left = true;
        if (replica->handlers->on_leave) replica->handlers->on_leave(replica->context, &member->entity, destroyed);
    }
    return true;
}

static void sweep(tw_replica *replica) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count_of(&replica->members); i++) {
        tw_replica_member *member = items_of(&replica->members)[i];
        if (member->left) free_member(member);
        else items_of(&replica->members)[kept++] = member;
    }
    replica->members.size = kept * sizeof(tw_replica_member *);
}

static bool reserve_slot(tw_replica *replica, uint32_t slot) {
    static const tw_replica_member *const empty[64];
    while (slot >= count_of(&replica->by_slot) && !replica->by_slot.failed) {
        tw_bytes_append(&replica->by_slot, empty, sizeof empty);
    }
    return !replica->by_slot.failed && tw_bytes_reserve(&replica->members, sizeof *empty);
}

static bool apply_entered(tw_replica *replica, tw_play_span pairs) {
    const tw_schema_list *components = &replica->schema->components;
    if (pairs.size % ENTERING_SIZE) return false;
    for (size_t at = 0; at < pairs.size; at += ENTERING_SIZE) {
        uint16_t slot = slot_at(pairs.data + at);
        if (!reserve_slot(replica, slot) || items_of(&replica->by_slot)[slot]) return false;
        tw_replica_member *member = calloc(1, sizeof *member + components->count * sizeof *member->tracks);
        if (!member) return false;
        memcpy(&member->entity.id, pairs.data + at + SLOT_SIZE, sizeof member->entity.id);
        member->components = components;
        member->entered = true;
        items_of(&replica->by_slot)[slot] = member;
        tw_bytes_append(&replica->members, &member, sizeof(tw_replica_member *));
    }
    return true;
}

static bool apply_removed(tw_replica *replica, const tw_play_column *column) {
    if (column->component >= replica->schema->components.count || column->bytes.size % SLOT_SIZE) return false;
    for (size_t at = 0; at < column->bytes.size; at += SLOT_SIZE) {
        tw_replica_member *member = member_at(replica, column->bytes.data + at);
        if (!member) return false;
        free(member->tracks[column->component]);
        member->tracks[column->component] = NULL;
        member->changed |= UINT64_C(1) << column->component;
    }
    return true;
}

static bool record(track **place, const tw_row_type *type, tw_play_span row, uint64_t tick, uint64_t tick_before) {
    if (type->max_items || !*place) {
        free(*place);
        *place = calloc(1, sizeof **place + (type->max_items ? 1 : SAMPLES) * row.size);
        if (!*place) return false;
    }
    track *values = *place;
    /* A paused world can change without ticking. */
    if (!values->count || values->samples[values->newest].tick != tick) {
        values->newest = values->count ? (values->newest + 1) % SAMPLES : 0;
        values->count += values->count < SAMPLES;
        values->samples[values->newest].tick = tick;
        values->samples[values->newest].tick_before = tick_before;
    }
    memcpy(values->rows + values->newest * row.size, row.data, row.size);
    return true;
}

static bool apply_updates(tw_replica *replica, const tw_play_column *column, uint64_t tick) {
    if (column->component >= replica->schema->components.count) return false;
    const tw_row_type *type = &replica->schema->components.types[column->component];
    for (tw_play_span rest = column->bytes; rest.size;) {
        tw_replica_member *member = rest.size >= SLOT_SIZE ? member_at(replica, rest.data) : NULL;
        if (!member) return false;
        tw_play_span row = {rest.data + SLOT_SIZE, rest.size - SLOT_SIZE};
        row.size = tw_schema_measure(type, row);
        if (row.size == SIZE_MAX || !record(&member->tracks[column->component], type, row, tick, replica->tick)) {
            return false;
        }
        member->changed |= UINT64_C(1) << column->component;
        rest = (tw_play_span){row.data + row.size, rest.size - SLOT_SIZE - row.size};
    }
    return true;
}

static void announce_changes(const tw_replica *replica) {
    const tw_play_handlers *handlers = replica->handlers;
    for (uint32_t i = 0; i < count_of(&replica->members); i++) {
        tw_replica_member *member = items_of(&replica->members)[i];
        if (!member->entered) continue;
        member->entered = false;
        member->changed = 0;
        if (handlers->on_enter) handlers->on_enter(replica->context, &member->entity);
    }
    for (uint32_t i = 0; handlers->on_change && i < count_of(&replica->members); i++) {
        tw_replica_member *member = items_of(&replica->members)[i];
        for (; member->changed; member->changed &= member->changed - 1) {
            const tw_row_type *type = &member->components->types[__builtin_ctzll(member->changed)];
            handlers->on_change(replica->context, &member->entity, type);
        }
    }
}

bool tw_replica_apply(tw_replica *replica, const tw_play_frame *frame) {
    if (replica->only_counts) {
        replica->counted += (uint32_t)(frame->entered.size / ENTERING_SIZE);
        replica->counted -= (uint32_t)((frame->hidden.size + frame->destroyed.size) / SLOT_SIZE);
        return true;
    }
    bool sound = announce_leaving(replica, frame->hidden, false) && announce_leaving(replica, frame->destroyed, true);
    if (frame->hidden.size || frame->destroyed.size) sweep(replica);
    sound = sound && apply_entered(replica, frame->entered);
    for (uint32_t i = 0; sound && i < frame->removed_count; i++) sound = apply_removed(replica, &frame->removed[i]);
    for (uint32_t i = 0; sound && i < frame->update_count; i++) {
        sound = apply_updates(replica, &frame->updates[i], frame->tick);
    }
    if (!sound) return false;
    replica->tick = frame->tick;
    announce_changes(replica);
    return true;
}

void tw_replica_clear(tw_replica *replica, bool notify) {
    for (uint32_t i = 0; notify && replica->handlers->on_leave && i < count_of(&replica->members); i++) {
        tw_replica_member *member = items_of(&replica->members)[i];
        if (!member->entered) replica->handlers->on_leave(replica->context, &member->entity, false);
    }
    for (uint32_t i = 0; i < count_of(&replica->members); i++) free_member(items_of(&replica->members)[i]);
    tw_bytes_free(&replica->members);
    tw_bytes_free(&replica->by_slot);
    *replica =
        (tw_replica){.handlers = replica->handlers, .context = replica->context, .only_counts = replica->only_counts};
}

uint32_t tw_replica_count(const tw_replica *replica) {
    return replica->only_counts ? replica->counted : count_of(&replica->members);
}

tw_replica_entity *tw_replica_at(const tw_replica *replica, uint32_t index) {
    return index < count_of(&replica->members) ? &items_of(&replica->members)[index]->entity : NULL;
}

static const track *find_track(const tw_replica_entity *entity, const tw_row_type *component) {
    const tw_replica_member *member = (const tw_replica_member *)entity;
    if (!member || !component) return NULL;
    size_t index = ((uintptr_t)component - (uintptr_t)member->components->types) / sizeof *component;
    return index < member->components->count ? member->tracks[index] : NULL;
}

const void *tw_replica_get(const tw_replica_entity *entity, const tw_row_type *component, uint32_t *count) {
    const track *values = find_track(entity, component);
    if (count) *count = !values ? 0 : component->max_items ? slot_at(values->rows) : 1;
    if (!values) return NULL;
    return values->rows + (component->max_items ? sizeof(uint16_t) : values->newest * component->size);
}

double tw_replica_sample(const tw_replica_entity *entity, const tw_row_type *component, const tw_row_field *field,
                         double tick) {
    const track *values = find_track(entity, component);
    if (!values || !field || component->max_items) return NAN;
    uint32_t earlier = values->newest, later = earlier;
    for (uint32_t age = 1; age < values->count && (double)values->samples[earlier].tick > tick; age++) {
        later = earlier;
        earlier = (earlier + SAMPLES - 1) % SAMPLES;
    }
    double start = (double)values->samples[later].tick_before, end = (double)values->samples[later].tick;
    double fraction = earlier == later || tick <= start ? 0 : (tick - start) / (end - start);
    return tw_row_blend(component, field, values->rows + earlier * component->size,
                        values->rows + later * component->size, fraction);
}
