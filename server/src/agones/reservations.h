/* An allocation adds one to a host's counter `rooms` before that room exists. These keep the place until it does, so
 * that the host's own reports do not give it away again. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TW_MAX_RESERVATIONS = 256 };

/* Start from all zeros. */
typedef struct tw_reservations {
    int64_t deadlines[TW_MAX_RESERVATIONS]; /* The oldest first. */
    size_t count;
    uint64_t rooms_created;
} tw_reservations;

void tw_reservations_add(tw_reservations *reservations, int64_t deadline);
/* Drops one for each room that was created since the last call, and those that are overdue. Returns how many are left.
 */
size_t tw_reservations_settle(tw_reservations *reservations, uint64_t rooms_created, int64_t now);
