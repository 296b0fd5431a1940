/* Walks the stack with the compiler's unwinder, which allocates nothing. */
#include "crash/backtrace.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdbool.h>
#include <unwind.h>

/* Enough to get past a recursion that has filled the stack, and an end to one that leads in a circle. */
enum { MAX_STEPS = 1 << 20 };

typedef struct walk {
    tw_backtrace *backtrace;
    bool past_handler;
    uintptr_t previous;
    uint32_t steps;
} walk;

static tw_call_site locate(uintptr_t address) {
    Dl_info symbol;
    struct link_map *object;
    if (!dladdr1((void *)address, &symbol, (void **)&object, RTLD_DL_LINKMAP)) return (tw_call_site){NULL, address};
    return (tw_call_site){object->l_name, address - object->l_addr};
}

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *frame, void *context) {
    walk *self = context;
    tw_backtrace *backtrace = self->backtrace;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    self->past_handler |= interrupted;
    if (!self->past_handler) return _URC_NO_REASON;
    if (!address || ++self->steps > MAX_STEPS) return _URC_END_OF_STACK;

    /* A return address lies after its call, and may be on the next line. */
    if (!interrupted) address--;
    if (address == self->previous) {
        backtrace->sites[backtrace->count - 1].repeats++;
        return _URC_NO_REASON;
    }
    if (backtrace->count == TW_MAX_CALL_SITES) return _URC_END_OF_STACK;
    backtrace->sites[backtrace->count] = locate(address);
    backtrace->count++;
    self->previous = address;
    return _URC_NO_REASON;
}

/* The calls that lead from the server's loop to the game are the same in every crash. They stay if there are no others,
 * as when the game is linked into the program. */
static void drop_outer_calls(tw_backtrace *backtrace) {
    const char *server = locate((uintptr_t)drop_outer_calls).object;
    const char *c_library = locate((uintptr_t)gnu_get_libc_version()).object;
    size_t count = backtrace->count;
    while (count && (backtrace->sites[count - 1].object == server || backtrace->sites[count - 1].object == c_library))
        count--;
    if (count) backtrace->count = count;
}

static void walk_stack(tw_backtrace *backtrace) {
    _Unwind_Backtrace(take_frame, &(walk){.backtrace = backtrace});
    drop_outer_calls(backtrace);
}

#if defined(__x86_64__)

/* A call through a null pointer stops where there is no code to unwind from, so the walk starts at that call. */
void tw_backtrace_capture(tw_backtrace *backtrace, ucontext_t *context) {
    greg_t *registers = context ? context->uc_mcontext.gregs : NULL;
    if (!registers || registers[REG_RIP] != 0) {
        walk_stack(backtrace);
        return;
    }
    backtrace->count = 1;
    registers[REG_RIP] = *(const greg_t *)registers[REG_RSP] - 1;
    registers[REG_RSP] += (greg_t)sizeof(greg_t);
    walk_stack(backtrace);
    registers[REG_RSP] -= (greg_t)sizeof(greg_t);
    registers[REG_RIP] = 0;
}

#else

void tw_backtrace_capture(tw_backtrace *backtrace, ucontext_t *context) {
    (void)context;
    walk_stack(backtrace);
}

#endif
