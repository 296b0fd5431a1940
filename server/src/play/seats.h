/* Seats: places that are held for named players who have yet to connect. For the simulation thread. */
#pragma once

#include "play/rules.h"

typedef struct tw_seat {
    char player[TW_MAX_PLAYER_NAME + 1];
    int64_t expiry; /* On the monotonic clock. */
} tw_seat;

/* Start from all zeros. */
typedef struct tw_seats {
    tw_seat *held;
    size_t count, capacity;
} tw_seats;

/* Gives up those that have expired, and counts the rest. */
size_t tw_seats_count(tw_seats *seats);

bool tw_seats_has(const tw_seats *seats, const char *player);

/* Holds a seat, or holds the player's for longer. False when out of memory. */
bool tw_seats_hold(tw_seats *seats, const char *player, int64_t expiry);

/* Gives up a player's seat, and says whether they had one. */
bool tw_seats_take(tw_seats *seats, const char *player);
