/* A short list, searched from the start. */
#include "play/seats.h"

#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"

static tw_seat *find(const tw_seats *seats, const char *player) {
    for (size_t i = 0; i < seats->count; i++) {
        if (strcmp(seats->held[i].player, player) == 0) return &seats->held[i];
    }
    return NULL;
}

size_t tw_seats_count(tw_seats *seats) {
    for (size_t i = seats->count; i--;) {
        if (seats->held[i].expiry <= tw_monotonic_ns()) seats->held[i] = seats->held[--seats->count];
    }
    return seats->count;
}

bool tw_seats_has(const tw_seats *seats, const char *player) { return find(seats, player) != NULL; }

bool tw_seats_hold(tw_seats *seats, const char *player, int64_t expiry) {
    tw_seat *seat = find(seats, player);
    if (!seat && !TW_GROW(seats->held, seats->capacity, seats->count + 1)) return false;
    if (!seat) seat = &seats->held[seats->count++];
    snprintf(seat->player, sizeof seat->player, "%s", player);
    seat->expiry = expiry;
    return true;
}

bool tw_seats_take(tw_seats *seats, const char *player) {
    tw_seat *seat = find(seats, player);
    if (seat) *seat = seats->held[--seats->count];
    return seat != NULL;
}
