/* The small steps that the passes of a frame share. They run for each entity in each view, so they are inline. */
#pragma once

#include <assert.h>
#include <string.h>

#include "base/array.h"
#include "play/view.h"

/* An entity within an ally's leave radius. */
typedef struct tw_allied_entity {
    uint32_t index;
    bool enters; /* It is within the radius itself. */
} tw_allied_entity;

/* The marks of an index of the shadow. */
static inline unsigned tw_marks_read(const tw_frame_builder *builder, uint32_t index) {
    uint32_t marks = builder->marks[index] - builder->mark;
    return marks < TW_MARK_STEP ? marks : 0;
}

static inline void tw_marks_add(const tw_frame_builder *builder, uint32_t index, unsigned marks) {
    builder->marks[index] = builder->mark + (tw_marks_read(builder, index) | marks);
}

/* The marks at the index of any id. */
static inline unsigned tw_marks_of(const tw_frame_builder *builder, uint64_t id) {
    return (uint32_t)id < builder->shadow->record_count ? tw_marks_read(builder, (uint32_t)id) : 0;
}

/* Forgets all marks. */
void tw_marks_reset(tw_frame_builder *builder);

static inline bool tw_record_is_allied(const tw_frame_builder *builder, const tw_shadow_record *record) {
    const tw_shadow_record *owner = record->team ? NULL : tw_play_shadow_find(builder->shadow, record->owner);
    uint32_t team = owner ? owner->player_team : record->team;
    return team != TW_NO_TEAM && team == builder->interest->team;
}

/* Those of an entity's components that the player may have. */
static inline uint64_t tw_record_allowed(const tw_frame_builder *builder, const tw_shadow_record *record) {
    if (record->owner == builder->interest->player.id) return record->components;
    uint64_t for_team = record->components & builder->rules->team_components;
    if (for_team && !builder->interest->everything && !tw_record_is_allied(builder, record)) for_team = 0;
    return (record->components & builder->rules->public_components) | for_team;
}

/* From the centre of the view. NaN if the entity has no position. */
static inline float tw_record_distance_squared(const tw_frame_builder *builder, const tw_shadow_record *record) {
    float x = record->x - builder->interest->center.x, y = record->y - builder->interest->center.y;
    return x * x + y * y;
}

/* The bytes that those components of an entity take in a frame. */
size_t tw_record_measure(const tw_frame_builder *builder, uint32_t index, uint64_t components);

static inline bool tw_section_reserve(tw_frame_section *section, size_t size) {
    return TW_GROW(section->data, section->capacity, section->size + size);
}

static inline void tw_section_put(tw_frame_section *section, const void *data, size_t size) {
    assert(section->size + size <= section->capacity);
    memcpy(section->data + section->size, data, size);
    section->size += size;
}
