/* The pages of command streams, which all workers draw from one list. */
#include "commands/stream.h"

#include <tickwire/commands.h>

enum { PAGE_SIZE = 64 * 1024 };

/* Spare pages beyond this are freed after a playback. */
#define MAX_SPARE_SIZE ((size_t)64 << 20)

static tw_command_page *allocate_page(tw_world *world, size_t size) {
    tw_command_page *page = tw_heap_allocate(&world->heap, sizeof *page + size);
    if (page) page->size = size;
    return page;
}

static void keep(tw_command_state *state, tw_command_page *page) {
    page->next = state->spare_pages;
    state->spare_pages = page;
    state->spare_size += page->size;
}

static tw_command_page *take_spare(tw_command_state *state, size_t size) {
    for (tw_command_page **link = &state->spare_pages, *page; (page = *link); link = &page->next) {
        if (size > PAGE_SIZE ? page->size < size : page->size != size) continue;
        *link = page->next;
        state->spare_size -= page->size;
        return page;
    }
    return NULL;
}

tw_error tw_command_stream_turn_page(tw_world *world, tw_command_stream *stream, size_t size) {
    tw_command_state *state = &world->commands;
    size = TW_MAX(size, PAGE_SIZE);
    tw_mutex_lock(&state->mutex);
    bool allowed = state->used_size + size <= TW_MAX_COMMAND_BYTES;
    tw_command_page *page = allowed ? take_spare(state, size) : NULL;
    if (allowed && !page) page = allocate_page(world, size);
    if (page) state->used_size += page->size;
    tw_mutex_unlock(&state->mutex);
    if (!allowed)
        return tw_fail(world, TW_ERROR_LIMIT, "at most %u bytes of commands can wait for a playback",
                       TW_MAX_COMMAND_BYTES);
    if (!page) return tw_fail_memory(world);
    page->next = stream->pages;
    stream->pages = page;
    stream->cursor = (unsigned char *)(page + 1);
    stream->limit = stream->cursor + page->size;
    stream->writer = NULL;
    return TW_OK;
}

void tw_command_streams_reset(tw_world *world) {
    tw_command_state *state = &world->commands;
    TW_ASSERT(!state->playing);
    size_t most = world->heap.limit ? TW_MIN(world->heap.limit / 8, MAX_SPARE_SIZE) : MAX_SPARE_SIZE;
    for (uint32_t i = 0; i < world->pool.worker_count; i++) {
        tw_command_stream *stream = &world->pool.workers[i].commands;
        for (tw_command_page *page; (page = stream->pages);) {
            stream->pages = page->next;
            if (state->spare_size < most) keep(state, page);
            else tw_heap_free(&world->heap, page);
        }
        *stream = (tw_command_stream){.index = i};
    }
    /* The same commands can take up to a page more for each worker, as they happen to be shared out. With that much in
     * hand, a steady tick does not allocate because its jobs ran on other threads than before. */
    size_t slack = (size_t)(world->pool.worker_count - 1) * 2 * PAGE_SIZE;
    if (state->used_size > state->provided_for) {
        state->provided_for = state->used_size + slack / 2;
        for (tw_command_page *page; state->spare_size < TW_MIN(state->used_size + slack, most);) {
            if (!(page = allocate_page(world, PAGE_SIZE))) break;
            keep(state, page);
        }
    }
    state->used_size = 0;
    state->playbacks++;
}

void tw_command_pages_trim(tw_world *world) {
    tw_command_state *state = &world->commands;
    for (tw_command_page *page; (page = state->spare_pages);) {
        state->spare_pages = page->next;
        tw_heap_free(&world->heap, page);
    }
    state->spare_size = state->provided_for = 0;
}
