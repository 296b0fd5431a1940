/* Memory that is taken piece by piece and given up all at once. Its pages are kept for the next time. */
#pragma once

#include "base/heap.h"

typedef struct tw_arena_page tw_arena_page;

/* A position in an arena. Zero is its start. */
typedef struct tw_arena_mark {
    tw_arena_page *page;
    size_t used;
} tw_arena_mark;

typedef struct tw_arena {
    tw_heap *heap;
    tw_arena_page *first;
    tw_arena_mark top; /* Assign an earlier value to give up all that was taken since. */
} tw_arena;

/* Aligned for any value or array of that size; null when there is no memory. */
void *tw_arena_allocate(tw_arena *arena, size_t size);
void *tw_arena_allocate_zeroed(tw_arena *arena, size_t size);

/* Frees the pages above the top. */
void tw_arena_trim(tw_arena *arena);
void tw_arena_free(tw_arena *arena);
