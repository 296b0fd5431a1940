/* A document is an arena: pages that double in size, and are freed together. */
#include <stdlib.h>

#include "value/node.h"

enum { FIRST_PAGE_BYTES = 960, LARGEST_PAGE_BYTES = 64 * 1024 };

typedef struct page {
    struct page *previous;
    _Alignas(8) char bytes[];
} page;

struct tw_document {
    char *next, *end; /* The free part of the current page. */
    page *pages;
    size_t size, max_size;
    bool failed;
    _Alignas(8) char first_page[FIRST_PAGE_BYTES];
};

tw_document *tw_document_create(size_t max_bytes) {
    tw_document *document = malloc(sizeof *document);
    if (!document) return NULL;
    document->next = document->first_page;
    document->end = document->first_page + FIRST_PAGE_BYTES;
    document->pages = NULL;
    document->size = sizeof *document;
    document->max_size = max_bytes ? max_bytes : SIZE_MAX;
    document->failed = false;
    return document;
}

void tw_document_destroy(tw_document *document) {
    if (!document) return;
    while (document->pages) {
        page *previous = document->pages->previous;
        free(document->pages);
        document->pages = previous;
    }
    free(document);
}

bool tw_document_failed(const tw_document *document) { return !document || document->failed; }

size_t tw_document_size(const tw_document *document) { return document ? document->size : 0; }

static char *add_page(tw_document *document, size_t size) {
    bool fits = document->size <= document->max_size && size <= document->max_size - document->size;
    page *added = fits && !document->failed ? malloc(sizeof *added + size) : NULL;
    if (!added) {
        document->failed = true;
        return NULL;
    }
    added->previous = document->pages;
    document->pages = added;
    document->size += size;
    return added->bytes;
}

void *tw_document_allocate(tw_document *document, size_t size) {
    if (!document) return NULL;
    /* A value counts its bytes in 32 bits. */
    if (size > UINT32_MAX) {
        document->failed = true;
        return NULL;
    }
    size = (size + 7) & ~(size_t)7;
    if (size > (size_t)(document->end - document->next)) {
        size_t page_size = document->size < LARGEST_PAGE_BYTES ? 2 * document->size : LARGEST_PAGE_BYTES;
        /* A large piece gets a page of its own, so that the rest of the current one is not lost. */
        if (size > page_size / 4) return add_page(document, size);
        char *bytes = add_page(document, page_size);
        if (!bytes) return NULL;
        document->next = bytes;
        document->end = bytes + page_size;
    }
    void *piece = document->next;
    document->next += size;
    return piece;
}
