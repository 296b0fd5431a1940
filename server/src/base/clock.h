/* The clocks, and waiting on the steady one. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define TW_MILLISECOND INT64_C(1000000)
#define TW_SECOND INT64_C(1000000000)
/* A deadline that never comes. */
#define TW_NEVER INT64_MAX

/* Nanoseconds that never go back. Every deadline in the server is on this clock. */
int64_t tw_monotonic_ns(void);
/* Milliseconds since 1970. */
int64_t tw_unix_ms(void);
/* The processor time that this thread has had, which a busy machine does not inflate. */
int64_t tw_thread_time_ns(void);

/* Initialises a condition for tw_monotonic_wait. */
void tw_monotonic_condition_init(pthread_cond_t *condition);
/* Waits as pthread_cond_wait does. False once the deadline has passed. */
bool tw_monotonic_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline);
