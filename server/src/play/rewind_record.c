/* Sets lag compensation up, and adds each tick to the record. */
#include <assert.h>
#include <math.h>
#include <string.h>
#include <tickwire/inspect.h>
#include <xxhash.h>

#include "play/rewind.h"

/* Makes the record's pages at least so long, keeping what they hold. NULL, with an error, when out of memory. */
static tw_rewind_head *reserve_pages(const tw_rewind *rewind, uint64_t page_size, uint64_t tick) {
    tw_world *world = rewind->rules->world;
    if (!tw_type_count_entities(world, &tw_rewind_record_type)) TW_SPAWN(world, TW_ZERO(tw_rewind_record));
    tw_buffer *buffer = tw_singleton_modify(world, &tw_rewind_record_type);
    if (!buffer) return NULL;
    const tw_rewind_head *found = tw_rewind_find_head(rewind);
    bool continues = found && found->newest + 1 == tick;
    tw_rewind_head head = continues ? *found : (tw_rewind_head){rewind->signature, 0, tick, tick};
    if (page_size <= head.page_size) return tw_buffer_items(buffer);

    uint64_t pages = rewind->ticks + 1, old_size = head.page_size;
    head.page_size = (page_size + page_size / 4) / sizeof(tw_rewind_record) * sizeof(tw_rewind_record);
    uint64_t words = (sizeof head + pages * head.page_size) / sizeof(tw_rewind_record);
    if (tw_buffer_resize(world, &tw_rewind_record_type, buffer, (uint32_t)fmin((double)words, UINT32_MAX))) return NULL;
    char *start = (char *)tw_buffer_items(buffer) + sizeof head;
    for (uint64_t page = pages; page--;) {
        memmove(start + page * head.page_size, start + page * old_size, old_size);
        memset(start + page * head.page_size + old_size, 0, head.page_size - old_size);
    }
    return memcpy(tw_buffer_items(buffer), &head, sizeof head);
}

typedef struct writer {
    const tw_rewind *rewind;
    tw_rewind_page *page;
    const tw_rewind_page *previous;
} writer;

/* How far a client draws an entity moving on either axis, which for a teleport is not at all. */
static double measure_stride(const tw_rewind *rewind, const tw_rewind_entry *before, const tw_rewind_entry *after) {
    const tw_row_type *type = &rewind->layouts[rewind->position]->row;
    const uint8_t *from = before->rows + rewind->offsets[rewind->position];
    const uint8_t *to = after->rows + rewind->offsets[rewind->position];
    double stride = 0;
    for (int axis = 0; axis < 2; axis++) {
        double halfway = tw_row_blend(type, rewind->axes[axis], from, to, 0.5);
        stride = fmax(stride, 2 * fabs(halfway - tw_row_get(rewind->axes[axis], from)));
    }
    return stride;
}

static void place_entry(const writer *out, tw_rewind_entry *entry, uint32_t link) {
    const tw_rewind *rewind = out->rewind;
    uint32_t *by_id = &out->page->links[tw_rewind_id_link(out->page, entry->id)];
    entry->next_by_id = *by_id;
    *by_id = link;
    entry->x = entry->y = NAN;
    if (rewind->position < 0 || !(entry->present >> rewind->position & 1)) return;

    entry->x = (float)tw_row_get(rewind->axes[0], entry->rows + rewind->offsets[rewind->position]);
    entry->y = (float)tw_row_get(rewind->axes[1], entry->rows + rewind->offsets[rewind->position]);
    uint32_t *by_cell = &out->page->links[tw_rewind_cell_link(rewind, out->page, entry->x, entry->y)];
    entry->next_by_cell = *by_cell;
    *by_cell = link;
    const tw_rewind_entry *before = tw_rewind_find_entry(rewind, out->previous, entry->id);
    if (!before) return;
    double distance = fmax(fabs((double)entry->x - before->x), fabs((double)entry->y - before->y));
    if (distance > out->page->stride)
        out->page->stride = fmax(out->page->stride, measure_stride(rewind, before, entry));
}

static void record_chunk(tw_chunk *chunk) {
    const writer *out = chunk->context;
    const tw_rewind *rewind = out->rewind;
    tw_column_info columns[TW_MAX_REWIND_TYPES];
    for (uint32_t i = 0; i < rewind->layout_count; i++) {
        columns[i] = tw_column_inspect(chunk->world, chunk->id, rewind->layouts[i]->type);
    }
    TW_EACH(chunk, row) {
        tw_rewind_entry *entry = tw_rewind_entry_at(rewind, out->page, out->page->count++);
        entry->id = chunk->entities[row].id;
        for (uint32_t i = 0; i < rewind->layout_count; i++) {
            const uint8_t *value = tw_column_value(&columns[i], (uint32_t)row);
            if (!value) continue;
            tw_layout_pack(rewind->layouts[i], value, 0, entry->rows + rewind->offsets[i], 0, 1);
            entry->present |= (uint8_t)(1 << i);
        }
        place_entry(out, entry, out->page->count);
    }
}

static void record_tick(tw_update *update) {
    const tw_rewind *rewind = update->context;
    tw_jobs_complete(update->world);
    uint32_t count = tw_query_count(rewind->kept), buckets = 1;
    while (buckets < count) buckets *= 2;
    tw_rewind_head *head = reserve_pages(rewind, tw_rewind_page_size(rewind, buckets, count), update->tick);
    if (!head) return;

    tw_rewind_page *page = (void *)((char *)(head + 1) + update->tick % (rewind->ticks + 1) * head->page_size);
    memset(page, 0, head->page_size);
    *page = (tw_rewind_page){.tick = update->tick, .buckets = buckets};
    tw_query_each(rewind->kept, record_chunk,
                  &(writer){rewind, page, tw_rewind_find_page(rewind, head, update->tick - 1)});
    assert(page->count <= count);
    head->newest = update->tick;
    if (head->newest - head->oldest > rewind->ticks) head->oldest = head->newest - rewind->ticks;
}

static const char *choose_layouts(tw_rewind *rewind, const tw_rewind_desc *desc) {
    const tw_rules *rules = rewind->rules;
    uint32_t size = 0;
    for (int i = 0; i < TW_MAX_REWIND_TYPES && desc->components[i]; i++) {
        const tw_layout *layout = tw_layouts_find(&rules->components, desc->components[i]->name);
        if (!layout || layout->type->kind != TW_KIND_DATA) return "each of `components` must be replicated data";
        rewind->layouts[rewind->layout_count++] = layout;
        rewind->offsets[i] = size;
        size += layout->row.size;
        rewind->signature = XXH3_64bits_withSeed(&layout->signature, sizeof layout->signature, rewind->signature);
        if (layout->type != rules->desc.position) continue;
        rewind->position = i;
        for (int axis = 0; axis < 2; axis++) rewind->axes[axis] = tw_row_find(&layout->row, rules->axes[axis].field);
        if (!rewind->axes[0] || !rewind->axes[1]) return "the position's axes cannot be secret";
    }
    rewind->entry_size = (uint32_t)((offsetof(tw_rewind_entry, rows) + size + 7) / 8 * 8);
    return rewind->layout_count ? NULL : "`components` is empty";
}

/* Returns what is wrong with the description, if anything. */
static const char *prepare(tw_rewind *rewind, const tw_rewind_desc *desc) {
    if (!desc) return "the description is null";
    if (!rewind->rules || !rewind->rules->input.type) return "call tw_play_setup first, with an input";
    if (rewind->rules->rewind) return "it was called before";
    if (desc->filter && desc->filter->term_count > TW_MAX_TERMS - TW_MAX_REWIND_TYPES) return "`filter` is too long";
    if (!(desc->cell_size >= 0 && isfinite(desc->cell_size))) return "`cell_size` must be above 0";
    double ticks = ceil((desc->seconds == 0 ? 0.5 : desc->seconds) * tw_world_inspect(rewind->rules->world).hz);
    if (!(ticks >= 1 && ticks <= TW_MAX_REWIND_TICKS)) return "`seconds` must come to between 1 and 256 ticks";
    rewind->ticks = (uint32_t)ticks;
    rewind->cell_size = desc->cell_size > 0 ? desc->cell_size : 16;
    rewind->signature = XXH3_64bits((double[]){ticks, rewind->cell_size}, 2 * sizeof(double));
    return choose_layouts(rewind, desc);
}

/* The first component and the filter select. The other components are looked up, so that the filter may name them. */
static tw_query_desc describe_query(const tw_rewind *rewind, const tw_query_desc *filter, tw_term *terms) {
    tw_query_desc query = {.name = "Kept", .terms = terms};
    for (uint32_t i = 0; i < rewind->layout_count; i++) {
        terms[query.term_count++] = (tw_term){rewind->layouts[i]->type, i ? TW_LOOKUP : TW_ALL};
    }
    for (uint32_t i = 0; filter && i < filter->term_count; i++) {
        terms[query.term_count] = filter->terms[i];
        terms[query.term_count++].flags = 0;
    }
    return query;
}

tw_rewind *tw_rewind_add(tw_world *world, const tw_rewind_desc *desc) {
    tw_rules *rules = tw_rules_find(world);
    tw_rewind prepared = {.rules = rules, .position = -1};
    const char *fault = prepare(&prepared, desc);
    if (fault) {
        tw_fail(world, TW_ERROR_INVALID, "%s: %s", __func__, fault);
        return NULL;
    }
    tw_term terms[TW_MAX_TERMS];
    tw_query_desc query = describe_query(&prepared, desc->filter, terms);
    tw_system_desc recorder = {
        .name = TW_PLAYER_REWIND,
        .update = record_tick,
        .queries = {&query},
        .lookups = {{.type = &tw_rewind_record_type, .flags = TW_WRITE}},
        .context = &prepared,
        .context_size = sizeof prepared,
        .group = TW_PRESENTATION,
        .order = TW_ORDER_LAST,
        .before = {TW_PLAYER_EVENTS},
    };
    tw_system *system = tw_type_register(world, &tw_input_lag_type) ? tw_system_add(world, &recorder) : NULL;
    if (!system) return NULL;
    rules->rewind = tw_system_context(system);
    rules->rewind->kept = tw_system_query(system, &query);
    return rules->rewind;
}
