/* All that the library asks of the compiler, the CPU and the operating system. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TW_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TW_INLINE static inline __attribute__((always_inline))
#define TW_NOINLINE __attribute__((noinline))
#define TW_COLD __attribute__((cold, noinline))
#define TW_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define TW_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define TW_PREFETCH(address) __builtin_prefetch(address)
#define TW_CACHE_LINE 64

#define TW_LOAD(atomic) atomic_load_explicit(atomic, memory_order_relaxed)
#define TW_STORE(atomic, value) atomic_store_explicit(atomic, value, memory_order_relaxed)
#define TW_FETCH_ADD(atomic, value) atomic_fetch_add_explicit(atomic, value, memory_order_relaxed)

#define TW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TW_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TW_ROUND_UP(size, multiple) (((size) + (multiple)-1) / (multiple) * (multiple))

/* For the library's own invariants, in every build. What a caller or a file can get wrong is an error instead. */
#define TW_ASSERT(condition) (TW_LIKELY(condition) ? (void)0 : tw_abort(#condition, __FILE__, __LINE__))
_Noreturn void tw_abort(const char *condition, const char *file, int line);

/* Whether this build also makes the checks that cost by the size of the world. Sanitizer builds do. */
#ifdef TICKWIRE_VALIDATE
#define TW_VALIDATING true
#else
#define TW_VALIDATING false
#endif

typedef struct tw_thread {
    pthread_t handle;
    void (*run)(void *argument);
    void *argument;
} tw_thread;

typedef pthread_mutex_t tw_mutex;
typedef pthread_cond_t tw_condition;

/* The thread has all signals blocked but those of a crash, so the program's handlers run on its own threads. It has
 * a second stack on which a handler can report that the first overflowed. `thread` must stay where it is. */
bool tw_thread_start(tw_thread *thread, void (*run)(void *argument), void *argument);
static inline bool tw_thread_is_current(const tw_thread *thread) {
    return pthread_equal(thread->handle, pthread_self());
}
static inline void tw_thread_join(const tw_thread *thread) { pthread_join(thread->handle, NULL); }

static inline void tw_mutex_init(tw_mutex *mutex) { pthread_mutex_init(mutex, NULL); }
static inline void tw_mutex_destroy(tw_mutex *mutex) { pthread_mutex_destroy(mutex); }
static inline void tw_mutex_lock(tw_mutex *mutex) { pthread_mutex_lock(mutex); }
static inline bool tw_mutex_try_lock(tw_mutex *mutex) { return pthread_mutex_trylock(mutex) == 0; }
static inline void tw_mutex_unlock(tw_mutex *mutex) { pthread_mutex_unlock(mutex); }

static inline void tw_condition_init(tw_condition *condition) { pthread_cond_init(condition, NULL); }
static inline void tw_condition_destroy(tw_condition *condition) { pthread_cond_destroy(condition); }
static inline void tw_condition_wait(tw_condition *condition, tw_mutex *mutex) { pthread_cond_wait(condition, mutex); }
static inline void tw_condition_wake_all(tw_condition *condition) { pthread_cond_broadcast(condition); }

uint64_t tw_nanoseconds(void);
bool tw_cpu_has_avx2(void);

#if defined(__x86_64__)
#define TW_X86 1
#include <emmintrin.h>
static inline uint64_t tw_cycles(void) { return __builtin_ia32_rdtsc(); }
static inline void tw_cpu_relax(void) { __builtin_ia32_pause(); }

/* Two addresses, each moved on by `count` of its stride, which is below 2^32. All three lists are aligned to 16. */
TW_INLINE void tw_advance_pair(void **moved, const void *addresses, const void *strides, uint32_t count) {
    __m128i distances = _mm_mul_epu32(_mm_set1_epi32((int)count), _mm_load_si128(strides));
    _mm_store_si128((__m128i *)moved, _mm_add_epi64(distances, _mm_load_si128(addresses)));
}
#else
#define TW_X86 0
static inline uint64_t tw_cycles(void) { return tw_nanoseconds(); }
static inline void tw_cpu_relax(void) {}

TW_INLINE void tw_advance_pair(void **moved, const void *addresses, const void *strides, uint32_t count) {
    for (int i = 0; i < 2; i++)
        moved[i] = (void *)((uintptr_t)((void *const *)addresses)[i] + ((const size_t *)strides)[i] * count);
}
#endif

/* Turns tw_cycles, which is cheap enough to read for every system, into nanoseconds. */
typedef struct tw_stopwatch {
    uint64_t first_cycles;
    uint64_t first_ns;
    double ns_per_cycle;
} tw_stopwatch;

void tw_stopwatch_init(tw_stopwatch *stopwatch);
void tw_stopwatch_calibrate(tw_stopwatch *stopwatch);

static inline uint64_t tw_stopwatch_ns(const tw_stopwatch *stopwatch, uint64_t cycles) {
    /* Two cores' counters may differ a little, so a short span can come out negative. */
    return (int64_t)cycles > 0 ? (uint64_t)((double)(int64_t)cycles * stopwatch->ns_per_cycle) : 0;
}
