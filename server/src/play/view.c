/* Who stays in a player's view, who leaves and who enters. The cost follows what they see, and never the size of the
 * world. */
#include <math.h>
#include <stdlib.h>

#include "crash/report.h"
#include "play/builder.h"

enum { ENTERING_SIZE = sizeof(uint16_t) + sizeof(uint64_t) };

/* Entities enter in this order, and then those that are found by their position, by the square of their distance. */
enum { RANK_SELF = -3, RANK_OWNED, RANK_COMMON };

typedef struct tw_candidate {
    float rank; /* The lowest enters first. */
    uint32_t index;
} candidate;

/* `reach` is the square of a radius. `was_visible` stands in for `can_see` in the last frame of a player who is gone.
 */
static inline bool is_visible(const tw_frame_builder *builder, const tw_shadow_record *record, float reach,
                              bool was_visible) {
    const tw_play_desc *desc = &builder->rules->desc;
    const tw_interest *interest = builder->interest;
    if (record->owner == interest->player.id) return true;
    if (!tw_record_allowed(builder, record)) return false;
    if (interest->everything) return true;
    if (record->tags) {
        bool allied = tw_record_is_allied(builder, record);
        if (record->tags & TW_SHADOW_TEAM_ONLY && !allied) return false;
        if (record->tags & TW_SHADOW_ALWAYS_VISIBLE || (record->tags & TW_SHADOW_TEAM_VISIBLE && allied)) return true;
    }
    bool in_range = !desc->position || (interest->placed && tw_record_distance_squared(builder, record) <= reach) ||
                    tw_marks_read(builder, (uint32_t)record->id) & TW_MARK_ALLIED;
    if (!in_range || !desc->can_see) return in_range;
    if (interest->gone) return was_visible;
    tw_crash_enter_hook("can_see", NULL);
    bool sees = desc->can_see(builder->rules->world, interest->player, (tw_entity){record->id});
    tw_crash_leave_hook();
    return sees;
}

bool tw_view_survey(tw_view *view, tw_frame_builder *builder) {
    builder->interest = &view->interest;
    builder->dead_count = builder->leaving = 0;
    if (!TW_GROW(builder->dead, builder->dead_capacity, view->count)) return false;
    tw_marks_reset(builder);
    for (size_t i = 0; i < builder->allied_count; i++) tw_marks_add(builder, builder->allied[i].index, TW_MARK_ALLIED);

    float reach = view->interest.leave_radius * view->interest.leave_radius;
    for (size_t i = 0; i < view->count; i++) {
        tw_visible_entity *visible = &view->entities[i];
        uint32_t index = (uint32_t)visible->id;
        const tw_shadow_record *record = tw_play_shadow_find(builder->shadow, visible->id);
        if (record && is_visible(builder, record, reach, !visible->lapsed)) {
            tw_marks_add(builder, index, TW_MARK_SEEN);
            visible->lapsed = false;
            continue;
        }
        if (index < builder->shadow->record_count) tw_marks_add(builder, index, TW_MARK_CROSSED);
        builder->leaving++;
        bool died_in_view =
            !record && !visible->lapsed && !tw_entity_is_alive(builder->rules->world, (tw_entity){visible->id});
        if (died_in_view) builder->dead[builder->dead_count++] = visible->id;
        else visible->lapsed = true;
    }
    return true;
}

bool tw_view_holds(void *context, tw_entity entity) {
    const tw_view *view = context;
    for (size_t i = 0; i < view->count; i++) {
        if (view->entities[i].id == entity.id) return !view->entities[i].lapsed;
    }
    return false;
}

static bool remove_leavers(tw_view *view, tw_frame_builder *builder) {
    size_t bytes = builder->leaving * sizeof(uint16_t), kept = 0, dead = 0;
    if (!tw_section_reserve(&builder->hidden, bytes) || !tw_section_reserve(&builder->destroyed, bytes) ||
        !TW_GROW(view->free_slots, view->free_capacity, view->free_count + builder->leaving)) {
        return false;
    }
    for (size_t i = 0; i < view->count; i++) {
        tw_visible_entity visible = view->entities[i];
        bool destroyed = dead < builder->dead_count && builder->dead[dead] == visible.id;
        if (!destroyed && !visible.lapsed) {
            view->entities[kept++] = visible;
            continue;
        }
        dead += destroyed;
        tw_section_put(destroyed ? &builder->destroyed : &builder->hidden, &visible.slot, sizeof visible.slot);
        view->free_slots[view->free_count++] = visible.slot;
    }
    assert(view->count - kept == builder->leaving && dead == builder->dead_count);
    view->count = kept;
    builder->room -= (double)bytes;
    return true;
}

/* `found_by_position` says that it is within the player's radius or an ally's; otherwise that must not matter. */
static bool offer(tw_frame_builder *builder, uint32_t index, bool found_by_position) {
    const tw_shadow_record *record = &builder->shadow->records[index];
    const tw_interest *interest = builder->interest;
    if (tw_marks_read(builder, index) & (TW_MARK_SEEN | TW_MARK_OFFERED)) return true;
    /* Only an ally's radius lets an entity in, not their leave radius. */
    if (!found_by_position && builder->allied_count) builder->marks[index] &= ~(uint32_t)TW_MARK_ALLIED;
    if (!is_visible(builder, record, found_by_position ? INFINITY : -1, false)) return true;
    if (!TW_GROW(builder->candidates, builder->candidate_capacity, builder->candidate_count + 1)) return false;
    tw_marks_add(builder, index, TW_MARK_OFFERED);

    float rank = tw_record_distance_squared(builder, record);
    if (record->owner == interest->player.id) rank = record->id == interest->player.id ? RANK_SELF : RANK_OWNED;
    else if (record->tags & TW_SHADOW_ALWAYS_VISIBLE || isnan(rank)) rank = RANK_COMMON;
    builder->candidates[builder->candidate_count++] = (candidate){rank, index};
    return true;
}

static bool offer_list(tw_frame_builder *builder, uint32_t link) {
    for (; link; link = builder->shadow->links[link - 1].next) {
        if (!offer(builder, link - 1, false)) return false;
    }
    return true;
}

static bool offer_everything(tw_frame_builder *builder) {
    for (uint32_t index = 0; index < builder->shadow->record_count; index++) {
        if (builder->shadow->records[index].id && !offer(builder, index, false)) return false;
    }
    return true;
}

static bool offer_nearby(tw_frame_builder *builder) {
    const tw_vec3 center = builder->interest->center;
    const float reach = builder->interest->radius * builder->interest->radius;
    const uint32_t *marks = builder->marks, seen = builder->mark + TW_MARK_SEEN;
    const size_t count = builder->interest->placed ? builder->nearby_count : 0;
    for (size_t i = 0; i < count; i++) {
        tw_nearby_entity entity = builder->nearby[i];
        float x = entity.x - center.x, y = entity.y - center.y;
        /* Either test alone is a coin toss to the branch predictor, but the two together are nearly always false. */
        if ((x * x + y * y <= reach) & (marks[entity.index] != seen) && !offer(builder, entity.index, true))
            return false;
    }
    for (size_t i = 0; i < builder->allied_count; i++) {
        if (builder->allied[i].enters && !offer(builder, builder->allied[i].index, true)) return false;
    }
    return true;
}

static int compare_candidates(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool find_candidates(tw_frame_builder *builder) {
    const tw_play_shadow *shadow = builder->shadow;
    uint32_t player = (uint32_t)builder->interest->player.id;
    builder->candidate_count = 0;
    bool sound = builder->interest->everything
                     ? offer_everything(builder)
                     : offer_nearby(builder) && offer_list(builder, shadow->first_common) &&
                           offer_list(builder, player < shadow->record_count ? shadow->links[player].first_owned : 0);
    if (builder->candidate_count > 1) {
        qsort(builder->candidates, builder->candidate_count, sizeof *builder->candidates, compare_candidates);
    }
    return sound;
}

/* Nearer newcomers could take a tight budget for ever. So in every other frame, the first place among other people's
 * entities goes round by index. */
static void rotate_candidates(tw_view *view, tw_frame_builder *builder) {
    candidate *first = builder->candidates, *end = first + builder->candidate_count;
    while (first < end && first->rank < RANK_COMMON) first++;
    if (first == end || view->frames % 2 == 0) return;
    candidate *next = first;
    for (candidate *other = first; other < end; other++) {
        if (other->index - view->last_rotated - 1 < next->index - view->last_rotated - 1) next = other;
    }
    candidate chosen = *next;
    memmove(first + 1, first, (size_t)(next - first) * sizeof *first);
    *first = chosen;
    view->last_rotated = chosen.index;
}

/* How many of the first `most` candidates fit: the player's own, one more, and all that leave half the room to those
 * that are in view already. */
static size_t count_affordable(const tw_view *view, const tw_frame_builder *builder, size_t most) {
    double room = view->count ? builder->room / 2 : builder->room;
    size_t count = 0;
    for (bool forced = true; count < most; count++) {
        uint32_t index = builder->candidates[count].index;
        uint64_t components = tw_record_allowed(builder, &builder->shadow->records[index]);
        room -= (double)(ENTERING_SIZE + tw_record_measure(builder, index, components));
        if (room < 0 && !forced) break;
        forced = builder->candidates[count].rank < RANK_COMMON;
    }
    return count;
}

static bool admit_candidates(tw_view *view, tw_frame_builder *builder) {
    size_t waiting = builder->candidate_count;
    if (waiting > TW_MAX_VIEW - view->count) waiting = TW_MAX_VIEW - view->count;
    size_t count = waiting < builder->rules->desc.max_entering ? waiting : builder->rules->desc.max_entering;
    if (count && isfinite(builder->room)) {
        rotate_candidates(view, builder);
        count = count_affordable(view, builder, count);
    }
    view->unfinished = count < waiting;
    if (!TW_GROW(view->entities, view->capacity, view->count + count)) return false;
    if (!tw_section_reserve(&builder->entered, count * ENTERING_SIZE)) return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = builder->candidates[i].index;
        uint64_t id = builder->shadow->records[index].id;
        uint16_t slot = view->free_count ? view->free_slots[--view->free_count] : (uint16_t)view->count;
        view->entities[view->count++] = (tw_visible_entity){.id = id, .slot = slot};
        tw_marks_add(builder, index, TW_MARK_SEEN | TW_MARK_CROSSED);
        tw_section_put(&builder->entered, &slot, sizeof slot);
        tw_section_put(&builder->entered, &id, sizeof id);
    }
    assert(view->count + view->free_count <= TW_MAX_VIEW);
    builder->room -= (double)builder->entered.size;
    return true;
}

bool tw_view_advance(tw_view *view, tw_frame_builder *builder) {
    builder->hidden.size = builder->destroyed.size = builder->entered.size = 0;
    return (!builder->leaving || remove_leavers(view, builder)) && find_candidates(builder) &&
           admit_candidates(view, builder);
}

bool tw_view_count_entering(const tw_interest *interest, tw_frame_builder *builder, size_t *count) {
    tw_view empty = {.interest = *interest};
    bool sound = tw_view_survey(&empty, builder) && find_candidates(builder);
    builder->interest = NULL;
    *count = builder->candidate_count < TW_MAX_VIEW ? builder->candidate_count : TW_MAX_VIEW;
    return sound;
}

void tw_view_clear(tw_view *view) {
    free(view->entities);
    free(view->free_slots);
    *view = (tw_view){0};
}
