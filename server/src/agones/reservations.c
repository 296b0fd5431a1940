/* Any new room takes the oldest reservation, since nothing ties a room to an allocation. */
#include "agones/reservations.h"

#include <string.h>

static void drop_oldest(tw_reservations *reservations) {
    memmove(reservations->deadlines, reservations->deadlines + 1, --reservations->count * sizeof(int64_t));
}

void tw_reservations_add(tw_reservations *reservations, int64_t deadline) {
    if (reservations->count == TW_MAX_RESERVATIONS) drop_oldest(reservations);
    reservations->deadlines[reservations->count++] = deadline;
}

size_t tw_reservations_settle(tw_reservations *reservations, uint64_t rooms_created, int64_t now) {
    for (; reservations->rooms_created < rooms_created && reservations->count; reservations->rooms_created++)
        drop_oldest(reservations);
    reservations->rooms_created = rooms_created;
    while (reservations->count && reservations->deadlines[0] <= now) drop_oldest(reservations);
    return reservations->count;
}
