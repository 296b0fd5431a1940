/* The fullest room that fits is tried first, so that matches begin soon and few rooms stand half empty. */
#include "host/matching.h"

#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "play/ticket.h"

enum { MAX_TRIES = 8, MAX_VALUES = 256 };

/* ---- Reading a request ---- */

static bool check_members(const tw_value *body, tw_problem *refusal) {
    static const char *const known[] = {"kind", "ticket", "properties", "code", "party"};
    if (tw_value_kind_of(body) != TW_VALUE_MAP)
        return tw_problem_refuse(refusal, 400, "the body must be a JSON object, such as {\"kind\": \"arena\"}");
    for (size_t i = 0; i < tw_value_count(body); i++) {
        tw_nearest nearest = {.wanted = tw_value_key_at(body, i)};
        bool is_known = false;
        for (size_t j = 0; j < sizeof known / sizeof *known; j++) {
            is_known |= strcmp(known[j], nearest.wanted) == 0;
            tw_nearest_offer(&nearest, known[j]);
        }
        if (!is_known)
            return tw_problem_refuse(refusal, 400, "a match has no '%.64s'%s", nearest.wanted,
                                     tw_nearest_hint(&nearest));
    }
    return true;
}

typedef struct party_lists {
    tw_value *names, *claims;
} party_lists;

/* `ticket` is NULL for a guest. */
static bool add_player(const tw_host *host, tw_match_request *request, const char *ticket, const party_lists *party) {
    const tw_play_port_desc *port = &host->desc.server->play;
    tw_problem *refusal = &request->refusal;
    tw_document *document = tw_value_document(party->names);
    tw_ticket_holder holder = {.claims = tw_value_null(document)};
    if (!ticket && !port->anonymous) return tw_problem_refuse(refusal, 401, "this host needs a ticket for each player");
    if (!ticket && !tw_guest_create_name(holder.name)) return tw_problem_refuse(refusal, 503, "no random numbers");
    const char *world = port->world ? port->world : request->kind->name;
    if (ticket && !tw_ticket_verify(host->verifier, ticket, world, &(tw_room_terms){0}, document, &holder, refusal))
        return tw_problem_refuse(refusal, 401, "%s", refusal->message);
    for (size_t i = 0; i < tw_value_count(party->names); i++) {
        if (strcmp(tw_value_text(tw_value_at(party->names, i)), holder.name) == 0)
            return tw_problem_refuse(refusal, 400, "'%s' is in the party twice", holder.name);
    }
    if (ticket && !tw_value_count(party->names)) memcpy(request->creator.name, holder.name, sizeof holder.name);
    tw_value_push_string(party->names, holder.name);
    tw_value_push(party->claims, tw_value_copy(document, holder.claims));
    return !tw_document_failed(document) || tw_problem_refuse(refusal, 503, "out of memory");
}

static bool add_party(const tw_host *host, tw_match_request *request, const tw_value *party, const party_lists *lists) {
    tw_problem *refusal = &request->refusal;
    bool has_tickets = tw_value_kind_of(party) == TW_VALUE_ARRAY;
    uint64_t others = has_tickets ? tw_value_count(party) : 0;
    if (!has_tickets && party && tw_value_kind_of(party) != TW_VALUE_NULL && !tw_value_to_uint(party, &others))
        return tw_problem_refuse(refusal, 400, "`party` is a list of the others' tickets, or a number of guests");
    uint32_t most = host->desc.limits.room_players < TW_MAX_PARTY ? host->desc.limits.room_players : TW_MAX_PARTY;
    if (others >= most) return tw_problem_refuse(refusal, 400, "a party has at most %u players", most);
    for (size_t i = 0; i < others; i++) {
        const char *ticket = has_tickets ? tw_value_text(tw_value_at(party, i)) : NULL;
        if (has_tickets && !ticket) return tw_problem_refuse(refusal, 400, "a ticket is a string");
        if (!add_player(host, request, ticket, lists)) return false;
    }
    return true;
}

/* The kinds and their names are fixed once the host has started, so this needs no lock. */
bool tw_match_request_read(tw_host *host, tw_match_request *request, const tw_http_request *http) {
    tw_document *document = tw_value_document(request->answer);
    tw_problem *refusal = &request->refusal;
    tw_codec_error error;
    const tw_value *body = tw_codec_decode(document, TW_ENCODING_JSON, http->body, http->body_size, MAX_VALUES, &error);
    if (!body) return tw_problem_refuse(refusal, 400, "the body is not JSON: %s", error.message);
    if (!check_members(body, refusal)) return false;
    request->kind = tw_room_kind_find(host, tw_value_get_text(body, "kind", NULL), refusal);
    if (!request->kind)
        return tw_problem_refuse(refusal, refusal->fault == TW_FAULT_NOT_FOUND ? 404 : 400, "%s", refusal->message);

    tw_value *spec = tw_room_spec_create(host, request->kind, body, refusal);
    if (!spec) return tw_problem_refuse(refusal, 400, "%s", refusal->message);
    request->wanted = tw_value_copy(document, spec);
    tw_document_destroy(tw_value_document(spec));

    party_lists lists = {tw_value_array(document), tw_value_array(document)};
    request->booking.players = lists.names;
    request->booking.claims = lists.claims;
    request->creator = (tw_creator){.is_player = true, .address = http->client};
    return add_player(host, request, tw_value_get_text(body, "ticket", http->bearer), &lists) &&
           add_party(host, request, tw_value_get(body, "party"), &lists);
}

/* ---- Choosing a room ---- */

static bool has_properties(const tw_room *room, const tw_value *wanted) {
    const tw_value *properties = tw_room_read_properties(room);
    for (size_t i = 0; i < tw_value_count(wanted); i++) {
        const char *value = tw_value_get_text(properties, tw_value_key_at(wanted, i), NULL);
        if (!value || strcmp(value, tw_value_text(tw_value_at(wanted, i))) != 0) return false;
    }
    return true;
}

static uint64_t count_taken(const tw_room *room) { return tw_room_read_count(room, "taken") + room->seats_asked; }

static bool fits(const tw_host *host, const tw_room *room, const tw_match_request *request) {
    tw_room_state state = tw_room_read_state(room);
    bool is_running = state == TW_ROOM_STARTING || state == TW_ROOM_WAITING || state == TW_ROOM_PLAYING;
    bool is_paused_on_purpose = state == TW_ROOM_PAUSED && !tw_value_get(room->status.value, "crash");
    if (room->kind != request->kind || !(is_running || is_paused_on_purpose)) return false;
    if (tw_value_get_bool(room->status.value, "finished", false)) return false;
    /* Until a room from the data folder has reported, nobody knows who is in it. */
    if (room->was_restored && !room->status.value) return false;
    if (tw_value_get_bool(room->spec, "private", false) || tw_room_is_locked(room) || tw_room_is_draining(host, room))
        return false;
    return count_taken(room) + tw_value_count(request->booking.players) <= tw_value_get_uint(room->spec, "seats", 0) &&
           has_properties(room, tw_value_get(request->wanted, "properties"));
}

static tw_room *find_public(const tw_host *host, const tw_match_request *request) {
    tw_room *best = NULL;
    for (size_t i = 0; i < host->room_count; i++) {
        tw_room *room = host->rooms[i];
        if (fits(host, room, request) && (!best || count_taken(room) > count_taken(best))) best = room;
    }
    return best;
}

/* ---- Creating one ---- */

/* Behind a proxy on this machine every player has a loopback address, so for those only rooms that nobody has entered
 * count. */
static bool may_create(const tw_host *host, const tw_creator *creator, tw_problem *refusal) {
    uint32_t of_player = 0, of_address = 0;
    for (size_t i = 0; i < host->room_count; i++) {
        const tw_room *room = host->rooms[i];
        if (!room->creator.is_player || !tw_room_is_open(room)) continue;
        of_player += *creator->name && strcmp(room->creator.name, creator->name) == 0;
        bool is_exempt = tw_ip_is_loopback(&creator->address) && room->was_entered;
        of_address += !is_exempt && tw_ip_is_same_client(&room->creator.address, &creator->address);
    }
    const tw_host_limits *limits = &host->desc.limits;
    if (of_player >= limits->rooms_per_player)
        return tw_problem_refuse(refusal, 429, "this player has created %u rooms that are still open", of_player);
    return of_address < limits->rooms_per_address ||
           tw_problem_refuse(refusal, 429, "this address has created %u rooms that are still open", of_address);
}

static tw_room *create_room(tw_host *host, tw_match_request *request) {
    if (!may_create(host, &request->creator, &request->refusal)) return NULL;
    tw_problem problem = {0};
    tw_value *spec = tw_room_spec_create(host, request->kind, request->wanted, &problem);
    tw_room *room = spec ? tw_room_create(host, request->kind, NULL, spec, TW_ROOM_NEW, &problem) : NULL;
    if (room) room->creator = request->creator;
    else tw_problem_refuse(&request->refusal, 503, "%s", problem.message);
    request->has_created = room != NULL;
    return room;
}

/* ---- Booking ---- */

static void finish(tw_host *host, tw_match_request *request) {
    host->matches[request->refusal.fault ? TW_MATCH_REFUSED
                  : request->has_created ? TW_MATCH_CREATED
                                         : TW_MATCH_JOINED]++;
    request->done(host, request);
}

static void fill_answer(const tw_host *host, tw_match_request *request) {
    tw_document *document = tw_value_document(request->answer);
    const tw_booking *booking = &request->booking;
    tw_value_put_string(request->answer, "room", booking->room->name);
    tw_value_put(request->answer, "url", tw_room_format_link(document, request->link, booking->room));
    tw_value_put(request->answer, "ticket", tw_booking_write_ticket(host, booking, 0, document));
    tw_value *others = tw_value_count(booking->players) > 1 ? tw_value_put_array(request->answer, "tickets") : NULL;
    for (size_t i = 1; i < tw_value_count(booking->players); i++)
        tw_value_push(others, tw_booking_write_ticket(host, booking, i, document));
}

static void on_booked(tw_host *host, tw_booking *booking, const tw_problem *refusal) {
    tw_match_request *request = (tw_match_request *)booking;
    bool has_code = tw_value_get_text(request->wanted, "code", NULL) != NULL;
    if (!refusal) {
        fill_answer(host, request);
    } else if (booking->room->ended && !booking->room->has_started) {
        /* The cause is in the log. It may name files and code, which are not for players. */
        tw_problem_refuse(&request->refusal, 503, "a room could not be started");
    } else if (has_code && refusal->fault == TW_FAULT_CONFLICT) {
        tw_problem_refuse(&request->refusal, 409, "%s", refusal->message);
    } else if (request->has_created || request->tries == MAX_TRIES || (has_code && !booking->room->ended)) {
        tw_problem_refuse(&request->refusal, 503, "no room could hold the seats");
    } else {
        tw_match_request_start(host, request);
        return;
    }
    finish(host, request);
}

void tw_match_request_start(tw_host *host, tw_match_request *request) {
    const char *code = tw_value_get_text(request->wanted, "code", NULL);
    tw_room *room = NULL;
    if (host->drain_deadline) tw_problem_refuse(&request->refusal, 503, "the host is stopping");
    else room = code ? tw_room_find_by_code(host, request->kind, code) : find_public(host, request);
    if (!room && !request->refusal.fault) room = create_room(host, request);
    if (!room) {
        finish(host, request);
        return;
    }
    request->tries++;
    request->booking.done = on_booked;
    tw_booking_send(host, &request->booking, room);
}
