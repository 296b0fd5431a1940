/* Searches a spatial grid's cells, and writes to nothing but the caller's hits.
 *
 * A search walks the cells of its region in order. Where the region has more cells than the table has slots, it goes
 * through the table instead and keeps the best hits in a heap, which gives the same answer. */
#include "spatial_grid.h"

#include <math.h>
#include <tickwire/observe.h>

enum { PREFETCHED_CELLS = 32 };

/* Cell coordinates, both ends included. */
typedef struct region {
    int32_t low[3], high[3];
} region;

typedef struct search {
    const tw_cells *cells;
    bool is_box;
    tw_vec3 low, high;
    tw_vec3 center;
    float radius_squared;
    bool by_distance; /* Otherwise hits rank by cell. */
    tw_spatial_accept *accept;
    void *context;
    tw_spatial_hit *hits;
    uint32_t capacity;
    uint32_t count; /* In the heap. */
} search;

static int32_t smaller(int32_t a, int32_t b) { return a < b ? a : b; }
static int32_t larger(int32_t a, int32_t b) { return a > b ? a : b; }

static bool is_number(tw_vec3 point) { return !isnan(point.x) && !isnan(point.y) && !isnan(point.z); }
static bool is_finite(tw_vec3 point) { return isfinite(point.x) && isfinite(point.y) && isfinite(point.z); }

/* Whether the grid holds anything. A job that has not declared the marker may be running beside the grid's update, and
 * looking the marker up is what logs that. */
static bool begin_search(const tw_spatial *grid) {
    if (!grid) return false;
    if (grid->marker && tw_thread_activity().in_job) tw_entity_try_get(grid->cells.world, (tw_entity){0}, grid->marker);
    return grid->cells.count;
}

static region region_between(const tw_cells *cells, const double low[3], const double high[3]) {
    region r;
    for (int axis = 0; axis < 3; axis++) {
        r.low[axis] = larger(tw_cells_coordinate(cells, low[axis]), cells->low[axis]);
        r.high[axis] = smaller(tw_cells_coordinate(cells, high[axis]), cells->high[axis]);
    }
    return r;
}

/* A little wider than asked, since a distance in floats can round down onto the radius, or its square to zero. */
static region region_around(const tw_cells *cells, tw_vec3 center, double radius) {
    double reach = radius * (1 + 1e-6) + 1e-18;
    return region_between(cells, (double[]){center.x - reach, center.y - reach, center.z - reach},
                          (double[]){center.x + reach, center.y + reach, center.z + reach});
}

static uint64_t region_size(region r) {
    uint64_t size = 1;
    for (int axis = 0; axis < 3; axis++) size *= (uint64_t)larger(r.high[axis] - r.low[axis] + 1, 0);
    return size;
}

/* Starts the region's cache misses together, where the search would take them one after another. */
static inline __attribute__((always_inline)) void prefetch_region(const tw_cells *cells, region r) {
    const tw_cell *homes[PREFETCHED_CELLS];
    int count = 0;
    for (int32_t y = r.low[1]; y <= r.high[1]; y++) {
        for (int32_t x = r.low[0]; x <= r.high[0] && count < PREFETCHED_CELLS; x++) {
            homes[count] = &cells->slots[tw_cells_home(cells, tw_cell_key(x, y, r.low[2]))];
            __builtin_prefetch(homes[count++]);
        }
    }
    for (int i = 0; i < count; i++) __builtin_prefetch(homes[i]->entries);
}

static inline float distance_squared(tw_vec3 a, tw_vec3 b) {
    float x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
    return x * x + y * y + z * z;
}

static inline bool measure(const search *s, bool is_box, const tw_cell_entry *entry, tw_spatial_hit *hit) {
    tw_vec3 p = entry->position;
    float distance = is_box ? 0 : distance_squared(p, s->center);
    *hit = (tw_spatial_hit){entry->entity, p, distance};
    if (!is_box) return distance <= s->radius_squared;
    return (p.x >= s->low.x) & (p.x <= s->high.x) & (p.y >= s->low.y) & (p.y <= s->high.y) & (p.z >= s->low.z) &
           (p.z <= s->high.z);
}

static inline bool ranks_before(const search *s, const tw_spatial_hit *a, const tw_spatial_hit *b) {
    if (s->by_distance) {
        if (a->distance_squared != b->distance_squared) return a->distance_squared < b->distance_squared;
    } else {
        uint64_t first = tw_cells_key_at(s->cells, a->position), second = tw_cells_key_at(s->cells, b->position);
        if (first != second) return first < second;
    }
    return a->entity.id < b->entity.id;
}

/* Puts `hit` in place of the top of a heap of `count`, which has the worst on top. */
static void replace_top(const search *s, uint32_t count, tw_spatial_hit hit) {
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        if (child + 1 < count && ranks_before(s, &s->hits[child], &s->hits[child + 1])) child++;
        if (!ranks_before(s, &hit, &s->hits[child])) break;
        s->hits[at] = s->hits[child];
        at = child;
    }
    s->hits[at] = hit;
}

static void offer(search *s, tw_spatial_hit hit) {
    bool full = s->count == s->capacity;
    if (full && (!s->capacity || !ranks_before(s, &hit, &s->hits[0]))) return;
    if (s->accept && !s->accept(s->context, hit.entity)) return;
    if (full) {
        replace_top(s, s->count, hit);
    } else {
        uint32_t at = s->count++;
        for (; at && ranks_before(s, &s->hits[(at - 1) / 2], &hit); at = (at - 1) / 2)
            s->hits[at] = s->hits[(at - 1) / 2];
        s->hits[at] = hit;
    }
    if (s->by_distance && s->count == s->capacity) s->radius_squared = s->hits[0].distance_squared;
}

static void sort_heap(const search *s) {
    for (uint32_t count = s->count; count > 1; count--) {
        tw_spatial_hit last = s->hits[count - 1];
        s->hits[count - 1] = s->hits[0];
        replace_top(s, count - 1, last);
    }
}

/* Returns how many of the cell's entries are inside. */
static uint32_t offer_cell(search *s, const tw_cell *cell) {
    uint32_t inside = 0;
    for (uint32_t i = 0; i < cell->count; i++) {
        tw_spatial_hit hit;
        if (!measure(s, s->is_box, &cell->entries[i], &hit)) continue;
        offer(s, hit);
        inside++;
    }
    return inside;
}

static uint32_t scan_table(search *s) {
    uint32_t total = 0;
    s->count = 0;
    for (uint32_t i = 0; i < s->cells->slot_count; i++) total += offer_cell(s, &s->cells->slots[i]);
    sort_heap(s);
    return total;
}

/* Whether an entry is inside is a coin toss to the branch predictor. So each is written where the next hit goes, and
 * only the count depends on the test. */
static inline uint32_t collect_cell(const search *s, bool is_box, const tw_cell *cell, uint32_t total) {
    const tw_cell_entry *entry = cell->entries;
    uint32_t left = cell->count;
    for (; left && total < s->capacity; left--) total += measure(s, is_box, entry++, &s->hits[total]);
    for (tw_spatial_hit spilled; left; left--) total += measure(s, is_box, entry++, &spilled);
    return total;
}

/* `s` comes by value, so that the compiler sees that no write to a hit changes it. */
static inline __attribute__((always_inline)) uint32_t collect(search s, region r) {
    uint64_t size = region_size(r);
    if (!size) return 0;
    if (size > s.cells->slot_count) {
        search scan = s;
        return scan_table(&scan);
    }
    if (size > 1) prefetch_region(s.cells, r);
    uint32_t total = 0;
    for (int32_t z = r.low[2]; z <= r.high[2]; z++) {
        for (int32_t y = r.low[1]; y <= r.high[1]; y++) {
            for (int32_t x = r.low[0]; x <= r.high[0]; x++) {
                total = collect_cell(&s, s.is_box, tw_cells_slot(s.cells, tw_cell_key(x, y, z)), total);
            }
        }
    }
    return total;
}

uint32_t tw_spatial_radius(const tw_spatial *grid, tw_vec3 center, float radius, tw_spatial_hit *hits,
                           uint32_t capacity) {
    if (!begin_search(grid) || !is_finite(center) || !(radius >= 0)) return 0;
    search s = {&grid->cells, .center = center, .radius_squared = radius * radius, .hits = hits,
                .capacity = hits ? capacity : 0};
    return collect(s, region_around(s.cells, center, radius));
}

uint32_t tw_spatial_box(const tw_spatial *grid, tw_vec3 low, tw_vec3 high, tw_spatial_hit *hits, uint32_t capacity) {
    if (!begin_search(grid) || !is_number(low) || !is_number(high)) return 0;
    search s = {&grid->cells, .is_box = true, .low = low, .high = high, .hits = hits, .capacity = hits ? capacity : 0};
    return collect(s, region_between(s.cells, (double[]){low.x, low.y, low.z}, (double[]){high.x, high.y, high.z}));
}

static bool region_has(region r, int axis, int32_t coordinate) {
    return coordinate >= r.low[axis] && coordinate <= r.high[axis];
}

/* Offers the cells of `r` that are not in `done`. */
static void offer_shell(search *s, region r, region done) {
    prefetch_region(s->cells, r);
    for (int32_t z = r.low[2]; z <= r.high[2]; z++) {
        for (int32_t y = r.low[1]; y <= r.high[1]; y++) {
            bool crosses_done = region_has(done, 2, z) && region_has(done, 1, y);
            for (int32_t x = r.low[0]; x <= r.high[0]; x++) {
                if (crosses_done && region_has(done, 0, x)) x = done.high[0];
                else offer_cell(s, tw_cells_slot(s->cells, tw_cell_key(x, y, z)));
            }
        }
    }
}

uint32_t tw_spatial_nearest(const tw_spatial *grid, tw_vec3 center, float radius, tw_spatial_accept *accept,
                            void *context, tw_spatial_hit *hits, uint32_t capacity) {
    if (!begin_search(grid) || !is_finite(center) || !(radius >= 0) || !hits || !capacity) return 0;
    search s = {&grid->cells,        .center = center,    .radius_squared = radius * radius,
                .by_distance = true, .accept = accept,    .context = context,
                .hits = hits,        .capacity = capacity};

    /* Looks ever further out, until all that could beat the worst hit has been seen. */
    region done = {.high = {-1, -1, -1}};
    uint64_t everything = region_size(region_around(s.cells, center, INFINITY));
    double reach = 0, step = 0.5 / s.cells->scale;
    for (;;) {
        region r = region_around(s.cells, center, reach);
        uint64_t size = region_size(r);
        if (size > s.cells->slot_count) {
            scan_table(&s);
            return s.count;
        }
        if (size > region_size(done)) offer_shell(&s, r, done);
        done = r;
        double needed = s.count == capacity ? sqrt((double)s.radius_squared) : radius;
        if (reach >= needed || size == everything) break;
        reach = fmin(reach * 1.5 + step, needed);
    }
    sort_heap(&s);
    return s.count;
}
