/* The calls that led to a signal, as places in object files. symbols.h gives them names. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#define TW_MAX_CALL_SITES 48

typedef struct tw_call_site {
    const char *object; /* The path that the loader knows; empty for the program, and NULL for no object at all. */
    uintptr_t address;  /* As that file counts them. */
    uint32_t repeats;   /* Further calls from the same place, in a recursion. */
} tw_call_site;

typedef struct tw_backtrace {
    tw_call_site sites[TW_MAX_CALL_SITES]; /* The innermost first. */
    size_t count;
} tw_backtrace;

/* For a signal handler: fills a zeroed backtrace with the stack that the signal interrupted. `context` is the handler's
 * third argument, or NULL. A stack that has been overwritten can fault again here; the sites so far are then good. */
void tw_backtrace_capture(tw_backtrace *backtrace, ucontext_t *context);
