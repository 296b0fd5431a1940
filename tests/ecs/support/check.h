/* Assertions that work on any thread, under Criterion and in plain programs, and that show the values they compared. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Ends the test. Each program links one of criterion_failure.c and plain_failure.c for it. */
void report_failure(const char *file, int line, const char *message);

/* Names what is being tried, such as a seed, for the message of any failure from now on. */
void set_circumstances(const char *format, ...) __attribute__((format(printf, 1, 2)));

void fail_at(const char *file, int line, const char *format, ...) __attribute__((format(printf, 3, 4)));
void check_equal(const char *file, int line, const char *text, int64_t actual, int64_t expected);
void check_text(const char *file, int line, const char *actual, const char *expected);
void check_mention(const char *file, int line, const char *text, const char *part, bool expected);

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("not true: %s", #condition))
#define EQUAL(actual, expected) check_equal(__FILE__, __LINE__, #actual, (int64_t)(actual), (int64_t)(expected))
#define SAME_TEXT(actual, expected) check_text(__FILE__, __LINE__, actual, expected)
#define MENTIONS(text, part) check_mention(__FILE__, __LINE__, text, part, true)
#define OMITS(text, part) check_mention(__FILE__, __LINE__, text, part, false)

#define LENGTH(...) (uint32_t)(sizeof(__VA_ARGS__) / sizeof((__VA_ARGS__)[0]))

#if defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED false
#endif

/* The seeds that a random test tries: `usual`, or a third of that under a sanitizer, or for a longer search that times
 * TICKWIRE_TEST_EFFORT from the environment. */
uint32_t seed_count(uint32_t usual);
