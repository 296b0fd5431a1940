/* Asks rooms for seats. The host only guesses where there is space: the room, which also lets players in, decides. That
 * is why seats are never oversold. */
#include <math.h>

#include "base/clock.h"
#include "base/packet.h"
#include "host/state.h"
#include "play/ticket.h"

/* How long a room may take to answer. One that is starting has until it ends. */
#define PATIENCE (2 * TW_SECOND)

static void finish(tw_host *host, tw_booking **link, const tw_problem *refusal) {
    tw_booking *booking = *link;
    *link = booking->next;
    booking->room->seats_asked -= (uint32_t)tw_value_count(booking->players);
    booking->done(host, booking, refusal);
}

static void refuse(tw_host *host, tw_booking **link, tw_fault fault, const char *message) {
    tw_problem refusal = {0};
    tw_problem_fail(&refusal, fault, "%s", message);
    finish(host, link, &refusal);
}

void tw_booking_send(tw_host *host, tw_booking *booking, tw_room *room) {
    booking->room = room;
    booking->id = ++host->last_booking;
    booking->deadline = room->has_started ? tw_monotonic_ns() + PATIENCE : TW_NEVER;
    booking->next = host->bookings;
    host->bookings = booking;
    room->seats_asked += (uint32_t)tw_value_count(booking->players);

    tw_value *message = tw_control_create("book");
    tw_value_put_uint(message, "id", booking->id);
    tw_value_put_f64(message, "seconds", host->desc.limits.seat_seconds);
    if (message) tw_value_put(message, "players", tw_value_copy(tw_value_document(message), booking->players));
    if (!tw_control_send(room->process.control, message, -1)) booking->deadline = 0;
    /* The room reads its control socket only at a turn of its loop, and this brings the next one on. */
    tw_packet_send(room->process.play_inlet, "", 1, -1);
}

void tw_bookings_answer(tw_host *host, tw_room *room, const tw_value *answer) {
    uint64_t id = tw_value_get_uint(answer, "id", 0);
    tw_booking **link = &host->bookings;
    while (*link && ((*link)->id != id || (*link)->room != room)) link = &(*link)->next;
    const char *refusal = tw_value_get_text(answer, "refusal", NULL);
    if (*link && refusal) refuse(host, link, TW_FAULT_CONFLICT, refusal);
    else if (*link) finish(host, link, NULL);
}

/* In both of these, `done` may put new bookings at the head of the list, which the loop then passes over. */

void tw_bookings_fail(tw_host *host, const tw_room *room, const tw_problem *refusal) {
    for (tw_booking **link = &host->bookings; *link;) {
        if ((*link)->room == room) finish(host, link, refusal);
        else link = &(*link)->next;
    }
}

void tw_bookings_tend(tw_host *host) {
    int64_t now = tw_monotonic_ns();
    for (tw_booking **link = &host->bookings; *link;) {
        tw_booking *booking = *link;
        if (booking->deadline == TW_NEVER && booking->room->has_started) booking->deadline = now + PATIENCE;
        if (now < booking->deadline) {
            link = &booking->next;
            continue;
        }
        booking->room->is_unresponsive = true;
        refuse(host, link, TW_FAULT_UNAVAILABLE, "the room does not answer");
    }
}

tw_value *tw_booking_write_ticket(const tw_host *host, const tw_booking *booking, size_t player,
                                  tw_document *document) {
    tw_claims claims = {.player = tw_value_text(tw_value_at(booking->players, player)),
                        .world = booking->room->name,
                        .expiry = (int64_t)ceil((double)tw_unix_ms() / 1000 + host->desc.limits.seat_seconds),
                        .is_for_seat = true,
                        .others = tw_value_at(booking->claims, player)};
    tw_bytes ticket = {0};
    tw_value *text = tw_ticket_sign(&claims, booking->room->seat_key, &ticket, NULL)
                         ? tw_value_string_sized(document, (const char *)ticket.data, ticket.size)
                         : NULL;
    tw_bytes_free(&ticket);
    return text;
}
