/* Answers questions about the last ticks. It only reads the record. */
#include "play/rewind.h"

#include <math.h>
#include <string.h>

const tw_rewind_head *tw_rewind_find_head(const tw_rewind *rewind) {
    tw_world *world = rewind->rules->world;
    const tw_buffer *buffer =
        tw_entity_try_get(world, tw_singleton_find(world, &tw_rewind_record_type), &tw_rewind_record_type);
    uint64_t size = buffer ? buffer->count * sizeof(tw_rewind_record) : 0;
    if (size < sizeof(tw_rewind_head)) return NULL;
    const tw_rewind_head *head = tw_buffer_items(buffer);
    bool fits = head->signature == rewind->signature && head->page_size >= sizeof(tw_rewind_page) &&
                head->page_size % sizeof(tw_rewind_record) == 0 &&
                head->page_size <= (size - sizeof *head) / (rewind->ticks + 1) && head->oldest <= head->newest &&
                head->newest < UINT64_C(1) << 53;
    return fits ? head : NULL;
}

const tw_rewind_page *tw_rewind_find_page(const tw_rewind *rewind, const tw_rewind_head *head, uint64_t tick) {
    const tw_rewind_page *page =
        (const void *)((const char *)(head + 1) + tick % (rewind->ticks + 1) * head->page_size);
    bool fits = page->tick == tick && page->buckets && !(page->buckets & (page->buckets - 1)) &&
                tw_rewind_page_size(rewind, page->buckets, page->count) <= head->page_size;
    return fits ? page : NULL;
}

uint32_t tw_rewind_id_link(const tw_rewind_page *page, uint64_t id) { return (uint32_t)id & (page->buckets - 1); }

const tw_rewind_entry *tw_rewind_find_entry(const tw_rewind *rewind, const tw_rewind_page *page, uint64_t id) {
    if (!page) return NULL;
    for (uint32_t last = page->count, link = page->links[tw_rewind_id_link(page, id)]; link && link <= last;) {
        const tw_rewind_entry *entry = tw_rewind_entry_at(rewind, page, link - 1);
        if (entry->id == id) return entry;
        last = link - 1;
        link = entry->next_by_id;
    }
    return NULL;
}

static int32_t cell_of(const tw_rewind *rewind, double coordinate) {
    double cell = floor(coordinate / rewind->cell_size);
    return cell > -0x1p30 ? (int32_t)(cell < 0x1p30 ? cell : 0x1p30) : -(1 << 30);
}

static uint32_t link_of_cell(const tw_rewind_page *page, int32_t x, int32_t y) {
    uint64_t key = (uint64_t)(uint32_t)x << 32 | (uint32_t)y;
    key = (key ^ key >> 29) * UINT64_C(0x9E3779B97F4A7C15);
    return page->buckets + ((uint32_t)(key >> 32) & (page->buckets - 1));
}

uint32_t tw_rewind_cell_link(const tw_rewind *rewind, const tw_rewind_page *page, float x, float y) {
    return link_of_cell(page, cell_of(rewind, x), cell_of(rewind, y));
}

/* A moment between two ticks. What exists then is what existed at the earlier, as on a client. */
typedef struct moment {
    const tw_rewind_page *earlier, *later; /* `later` is NULL at a whole tick. */
    double fraction;
} moment;

static moment find_moment(const tw_rewind *rewind, double tick) {
    const tw_rewind_head *head = rewind ? tw_rewind_find_head(rewind) : NULL;
    if (!head) return (moment){0};
    tick = fmax(fmin(tick, (double)head->newest), (double)head->oldest);
    uint64_t whole = (uint64_t)tick;
    moment found = {tw_rewind_find_page(rewind, head, whole), NULL, tick - (double)whole};
    if (found.fraction > 0) found.later = tw_rewind_find_page(rewind, head, whole + 1);
    return found;
}

/* NULL if the entry is, or lacks that component. */
static const uint8_t *row_of(const tw_rewind *rewind, const tw_rewind_entry *entry, int layout) {
    return entry && entry->present >> layout & 1 ? entry->rows + rewind->offsets[layout] : NULL;
}

bool tw_rewind_get(const tw_rewind *rewind, double tick, tw_entity entity, const tw_type *type, void *value) {
    moment then = find_moment(rewind, tick);
    if (!then.earlier || !type || !value) return false;
    int index = 0;
    while (index < (int)rewind->layout_count && strcmp(rewind->layouts[index]->type->name, type->name) != 0) index++;
    if (index == (int)rewind->layout_count) {
        tw_fail(rewind->rules->world, TW_ERROR_INVALID, "%s: %s was not given to tw_rewind_add", __func__, type->name);
        return false;
    }
    const uint8_t *from = row_of(rewind, tw_rewind_find_entry(rewind, then.earlier, entity.id), index);
    const uint8_t *to = row_of(rewind, tw_rewind_find_entry(rewind, then.later, entity.id), index);
    if (!from) return false;

    const tw_layout *layout = rewind->layouts[index];
    tw_layout_unpack(layout, from, value);
    for (uint32_t i = 0; to && i < layout->row.field_count; i++) {
        const tw_row_field *field = &layout->row.fields[i];
        uint8_t *place = (uint8_t *)value + layout->sources[i];
        if (field->kind != TW_ROW_F32 && field->kind != TW_ROW_F64) continue;
        double number = tw_row_blend(&layout->row, field, from, to, then.fraction);
        if (field->kind == TW_ROW_F32) memcpy(place, &(float){(float)number}, sizeof(float));
        else memcpy(place, &number, sizeof number);
    }
    return true;
}

typedef struct search {
    const tw_rewind *rewind;
    moment then;
    tw_vec3 center;
    float radius;
    double reach; /* The radius, and as far as anything moved towards the later tick. */
    tw_spatial_hit *hits;
    uint32_t count, capacity;
} search;

static bool is_nearer(const tw_spatial_hit *left, const tw_spatial_hit *right) {
    if (left->distance_squared != right->distance_squared) return left->distance_squared < right->distance_squared;
    return left->entity.id < right->entity.id;
}

static void insert_hit(search *state, tw_spatial_hit hit) {
    if (state->count == state->capacity && !is_nearer(&hit, &state->hits[state->count - 1])) return;
    uint32_t place = state->count < state->capacity ? state->count++ : state->count - 1;
    for (; place && is_nearer(&hit, &state->hits[place - 1]); place--) state->hits[place] = state->hits[place - 1];
    state->hits[place] = hit;
}

static void offer(search *state, const tw_rewind_entry *entry) {
    const tw_rewind *rewind = state->rewind;
    if (!(fabs((double)entry->x - state->center.x) <= state->reach &&
          fabs((double)entry->y - state->center.y) <= state->reach)) {
        return;
    }
    tw_spatial_hit hit = {{entry->id}, {entry->x, entry->y, 0}};
    const uint8_t *from = row_of(rewind, entry, rewind->position);
    const uint8_t *to = row_of(rewind, tw_rewind_find_entry(rewind, state->then.later, entry->id), rewind->position);
    if (from && to) {
        const tw_layout *layout = rewind->layouts[rewind->position];
        hit.position.x = (float)tw_row_blend(&layout->row, rewind->axes[0], from, to, state->then.fraction);
        hit.position.y = (float)tw_row_blend(&layout->row, rewind->axes[1], from, to, state->then.fraction);
    }
    float x = hit.position.x - state->center.x, y = hit.position.y - state->center.y;
    hit.distance_squared = x * x + y * y;
    if (hit.distance_squared <= state->radius * state->radius) insert_hit(state, hit);
}

/* Other cells share its chain, and are passed over here so that no entry is offered twice. */
static void offer_cell(search *state, int32_t x, int32_t y) {
    const tw_rewind_page *page = state->then.earlier;
    for (uint32_t last = page->count, link = page->links[link_of_cell(page, x, y)]; link && link <= last;) {
        const tw_rewind_entry *entry = tw_rewind_entry_at(state->rewind, page, link - 1);
        if (cell_of(state->rewind, entry->x) == x && cell_of(state->rewind, entry->y) == y) offer(state, entry);
        last = link - 1;
        link = entry->next_by_cell;
    }
}

uint32_t tw_rewind_nearest(const tw_rewind *rewind, double tick, tw_vec3 center, float radius, tw_spatial_hit *hits,
                           uint32_t capacity) {
    if (rewind && rewind->position < 0) {
        tw_fail(rewind->rules->world, TW_ERROR_INVALID, "%s: the game's position was not given to tw_rewind_add",
                __func__);
        return 0;
    }
    search state = {rewind, find_moment(rewind, tick), center, radius, radius, hits, 0, capacity};
    const tw_rewind_page *page = state.then.earlier;
    if (!page || !hits || !capacity || !(radius >= 0) || !isfinite(center.x) || !isfinite(center.y)) return 0;
    if (state.then.later) state.reach += state.then.later->stride * state.then.fraction;
    state.reach *= 1.0001; /* A distance in floats can round down onto the radius. */

    int32_t left = cell_of(rewind, center.x - state.reach), right = cell_of(rewind, center.x + state.reach);
    int32_t bottom = cell_of(rewind, center.y - state.reach), top = cell_of(rewind, center.y + state.reach);
    if (!(state.reach >= 0) || ((double)right - left + 1) * ((double)top - bottom + 1) > page->count) {
        for (uint32_t i = 0; i < page->count; i++) offer(&state, tw_rewind_entry_at(rewind, page, i));
        return state.count;
    }
    for (int32_t y = bottom; y <= top; y++) {
        for (int32_t x = left; x <= right; x++) offer_cell(&state, x, y);
    }
    return state.count;
}
