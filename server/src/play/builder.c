/* A frame builder's life, and the searches of the grid that a group of players shares. */
#include "play/builder.h"

#include <stdlib.h>

bool tw_frame_builder_prepare(tw_frame_builder *builder, const tw_rules *rules, const tw_play_shadow *shadow,
                              const tw_spatial *grid) {
    builder->rules = rules;
    builder->shadow = shadow;
    builder->grid = grid;
    builder->nearby_count = builder->allied_count = 0;
    return TW_GROW(builder->marks, builder->mark_count, shadow->record_count);
}

void tw_marks_reset(tw_frame_builder *builder) {
    builder->mark += TW_MARK_STEP;
    if (builder->mark) return;
    if (builder->marks) memset(builder->marks, 0, builder->mark_count * sizeof *builder->marks);
    builder->mark = TW_MARK_STEP;
}

/* Fills `hits`, and gives their number. */
static bool search(tw_frame_builder *builder, tw_vec3 low, tw_vec3 high, size_t *count) {
    for (;;) {
        *count = tw_spatial_box(builder->grid, low, high, builder->hits, (uint32_t)builder->hit_capacity);
        if (*count <= builder->hit_capacity) return true;
        if (!TW_GROW(builder->hits, builder->hit_capacity, 2 * *count)) return false;
    }
}

bool tw_frame_builder_gather(tw_frame_builder *builder, tw_vec3 low, tw_vec3 high) {
    size_t count;
    builder->nearby_count = 0;
    if (!search(builder, low, high, &count) || !TW_GROW(builder->nearby, builder->nearby_capacity, count)) return false;
    for (const tw_spatial_hit *hit = builder->hits; count; count--, hit++) {
        if (!tw_play_shadow_find(builder->shadow, hit->entity.id)) continue;
        builder->nearby[builder->nearby_count++] =
            (tw_nearby_entity){hit->position.x, hit->position.y, (uint32_t)hit->entity.id};
    }
    return true;
}

/* An entity is listed at most once as within a radius, which marks it seen, and once as only within a leave radius. */
static bool add_ally(tw_frame_builder *builder, const tw_interest *ally) {
    tw_vec3 low = ally->center, high = ally->center;
    tw_interest_cover(ally, ally->leave_radius, &low, &high);
    if (!tw_frame_builder_gather(builder, low, high) ||
        !TW_GROW(builder->allied, builder->allied_capacity, builder->allied_count + builder->nearby_count)) {
        return false;
    }
    for (size_t i = 0; i < builder->nearby_count; i++) {
        tw_nearby_entity entity = builder->nearby[i];
        float x = entity.x - ally->center.x, y = entity.y - ally->center.y, distance = x * x + y * y;
        bool enters = distance <= ally->radius * ally->radius;
        if (distance > ally->leave_radius * ally->leave_radius) continue;
        if (tw_marks_read(builder, entity.index) & (enters ? TW_MARK_SEEN : TW_MARK_ALLIED)) continue;
        tw_marks_add(builder, entity.index, enters ? TW_MARK_SEEN | TW_MARK_ALLIED : TW_MARK_ALLIED);
        builder->allied[builder->allied_count++] = (tw_allied_entity){entity.index, enters};
    }
    return true;
}

bool tw_frame_builder_gather_allied(tw_frame_builder *builder, const tw_interest *allies, size_t count) {
    builder->allied_count = 0;
    tw_marks_reset(builder);
    for (size_t i = 0; i < count; i++) {
        if (!add_ally(builder, &allies[i])) return false;
    }
    return true;
}

bool tw_frame_builder_sees(void *context, tw_entity entity) {
    const tw_frame_builder *builder = context;
    return tw_marks_of(builder, entity.id) & TW_MARK_SEEN && tw_play_shadow_find(builder->shadow, entity.id);
}

bool tw_frame_builder_saw(void *context, tw_entity entity) {
    const tw_frame_builder *builder = context;
    bool crossed = tw_marks_of(builder, entity.id) & TW_MARK_CROSSED;
    for (size_t i = 0; crossed && i < builder->dead_count; i++) {
        if (builder->dead[i] == entity.id) return true;
    }
    return tw_frame_builder_sees(context, entity);
}

void tw_frame_builder_clear(tw_frame_builder *builder) {
    void *arrays[] = {builder->marks,       builder->hits,           builder->nearby,      builder->allied,
                      builder->candidates,  builder->pending,        builder->rest,        builder->dead,
                      builder->hidden.data, builder->destroyed.data, builder->entered.data};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
    for (size_t i = 0; i < TW_MAX_PLAY_TYPES; i++) {
        free(builder->removed[i].data);
        free(builder->updates[i].data);
    }
    *builder = (tw_frame_builder){0};
}
