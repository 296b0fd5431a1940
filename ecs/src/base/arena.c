/* An arena as a list of pages. */
#include "base/arena.h"

#include <string.h>

enum { PAGE_SIZE = 32 * 1024 };

struct tw_arena_page {
    tw_arena_page *next;
    size_t size;
    _Alignas(TW_CACHE_LINE) unsigned char bytes[];
};

static tw_arena_page **link_above_top(tw_arena *arena) {
    return arena->top.page ? &arena->top.page->next : &arena->first;
}

/* Moves to the next page. One that is too small is replaced, so growing requests leave no trail of pages. */
static bool turn_page(tw_arena *arena, size_t size) {
    tw_arena_page **link = link_above_top(arena), *page = *link;
    if (!page || page->size < size) {
        size_t page_size = TW_ROUND_UP(TW_MAX(PAGE_SIZE, size + size / 4), TW_CACHE_LINE);
        tw_arena_page *fresh = tw_heap_allocate_aligned(arena->heap, sizeof *fresh + page_size);
        if (!fresh) return false;
        fresh->next = page ? page->next : NULL;
        fresh->size = page_size;
        tw_heap_free(arena->heap, page);
        page = *link = fresh;
    }
    arena->top = (tw_arena_mark){page, 0};
    return true;
}

void *tw_arena_allocate(tw_arena *arena, size_t size) {
    if (size > SIZE_MAX / 4) return NULL;
    tw_arena_mark *top = &arena->top;
    top->used = TW_ROUND_UP(top->used, tw_alignment_of_size(size));
    if ((!top->page || top->page->size - top->used < size) && !turn_page(arena, size)) return NULL;
    top->used += size;
    return top->page->bytes + top->used - size;
}

void *tw_arena_allocate_zeroed(tw_arena *arena, size_t size) {
    void *memory = tw_arena_allocate(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void tw_arena_trim(tw_arena *arena) {
    for (tw_arena_page **link = link_above_top(arena), *page; (page = *link);) {
        *link = page->next;
        tw_heap_free(arena->heap, page);
    }
}

void tw_arena_free(tw_arena *arena) {
    arena->top = (tw_arena_mark){0};
    tw_arena_trim(arena);
}
