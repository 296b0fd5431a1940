/* What a player's client says and when: hello, pings, commands until they are answered; and its clocks. */
#include "play/peer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "play/frame.h"
#include "play/game_types.h"

enum { MAX_ELEMENTS = 1 << 20, MAX_OUTGOING = 1 << 16, SILENT_SECONDS = 10 };
#define STALL_SECONDS 1.5

void tw_peer_init(tw_peer *peer, const tw_play_handlers *handlers, void *context) {
    *peer = (tw_peer){.handlers = *handlers, .context = context, .asked_at = NAN, .retry = true};
    peer->replica = (tw_replica){.handlers = &peer->handlers, .context = context};
}

void tw_peer_free(tw_peer *peer) {
    tw_replica_clear(&peer->replica, false);
    for (uint32_t i = 0; i < peer->unanswered_count; i++) tw_bytes_free(&peer->unanswered[i].message);
    tw_bytes_free(&peer->outgoing);
    tw_bytes_free(&peer->predictor.unanswered);
    tw_document_destroy(peer->welcome);
    free(peer->ticket);
}

static void encode_sized(const tw_play_request *request, tw_bytes *out) {
    size_t start = out->size;
    uint32_t size = 0;
    tw_bytes_append(out, &size, sizeof size);
    tw_play_request_encode(request, out);
    size = (uint32_t)(out->size - start - sizeof size);
    if (!out->failed) memcpy(out->data + start, &size, sizeof size);
}

static void ping(tw_peer *peer, double now) {
    uint64_t round_trip_us = (uint64_t)(peer->status.round_trip * 1e6);
    encode_sized(&(tw_play_request){TW_PLAY_PING, .time = now, .number = peer->frames, .round_trip_us = round_trip_us},
                 &peer->outgoing);
    peer->pinged_at = now;
    if (isnan(peer->asked_at)) peer->asked_at = now;
}

void tw_peer_open(tw_peer *peer, double now) {
    const char *resume = *peer->resume ? peer->resume : NULL;
    encode_sized(&(tw_play_request){TW_PLAY_HELLO, .ticket = peer->ticket, .resume = resume}, &peer->outgoing);
    peer->frames = 0;
    peer->pinged_at = peer->heard_at = now;
}

/* Takes the command out of the list first, as the handler may send another. */
static void answer(tw_peer *peer, uint64_t id, const char *error) {
    for (uint32_t i = 0; i < peer->unanswered_count; i++) {
        if (peer->unanswered[i].id != id) continue;
        tw_bytes_free(&peer->unanswered[i].message);
        peer->unanswered_count--;
        memmove(&peer->unanswered[i], &peer->unanswered[i + 1],
                (peer->unanswered_count - i) * sizeof *peer->unanswered);
        if (peer->handlers.on_result) peer->handlers.on_result(peer->context, id, error);
        return;
    }
}

static void abandon_commands(tw_peer *peer, const char *error) {
    for (uint32_t left = peer->unanswered_count; left; left--) answer(peer, peer->unanswered[0].id, error);
}

static void note_reason(tw_peer *peer, const char *reason, const char *message, bool retry) {
    if (*peer->reason) return;
    snprintf(peer->reason, sizeof peer->reason, "%s", reason ? reason : "lost");
    snprintf(peer->message, sizeof peer->message, "%s", message ? message : "");
    peer->retry = retry;
}

static bool check_types(tw_peer *peer, const tw_schema *schema) {
    tw_codec_error difference;
    if (tw_game_types_check(peer->types, schema, &difference)) return true;
    char message[TW_PEER_TEXT];
    snprintf(message, sizeof message, "%.200s; generate the client's types again", difference.message);
    note_reason(peer, "mismatch", message, false);
    return false;
}

/* Takes the document, if the welcome makes sense. */
static bool receive_welcome(tw_peer *peer, tw_document **document, const tw_value *map, double now) {
    const tw_schema *schema = tw_schema_read(tw_value_get(map, "schema"));
    tw_play_status status = {
        .state = TW_PLAY_PLAYING,
        .player = tw_value_get_text(map, "player", NULL),
        .entity = tw_value_get_uint(map, "entity", 0),
        .resumed = tw_value_get_bool(map, "resumed", false),
        .hz = tw_value_get_f64(map, "hz", 0),
        .frame_hz = tw_value_get_f64(map, "frame_hz", 0),
        .tick = tw_value_get_uint(map, "tick", 0),
        .input = peer->last_input,
        .round_trip = peer->status.round_trip,
        .bytes_received = peer->status.bytes_received,
    };
    if (!schema || !status.player || !(status.frame_hz > 0 && status.hz > 0 && isfinite(status.hz))) return false;
    if (!check_types(peer, schema)) return false;
    status.input_type = schema->input.name ? &schema->input : NULL;

    tw_replica_clear(&peer->replica, true);
    bool same_player = peer->status.player && strcmp(peer->status.player, status.player) == 0;
    tw_document_destroy(peer->welcome);
    peer->welcome = *document;
    *document = NULL;
    peer->replica.schema = schema;
    peer->replica.tick = status.tick;
    peer->status = status;
    peer->frame_at = now;
    peer->rewind = tw_value_get_f64(map, "rewind", 0);
    peer->predictor.unanswered_count = 0;
    peer->frame_offset = peer->server_offset = (double)status.tick - now * status.hz;
    snprintf(peer->resume, sizeof peer->resume, "%s", tw_value_get_text(map, "resume", ""));
    uint64_t last_command = tw_value_get_uint(map, "last_command", 0);
    if (last_command > peer->last_command) peer->last_command = last_command;

    ping(peer, now);
    for (uint32_t i = 0; same_player && i < peer->unanswered_count; i++) {
        tw_bytes_append(&peer->outgoing, peer->unanswered[i].message.data, peer->unanswered[i].message.size);
    }
    if (!same_player) abandon_commands(peer, "the player is gone, and this client now plays another");
    if (peer->handlers.on_welcome) peer->handlers.on_welcome(peer->context);
    return true;
}

/* Follows a measurement slowly, so that jitter does not show, but jumps after a pause or a stall. */
static void synchronize(double *offset, double measured, double hz) {
    *offset = fabs(measured - *offset) > hz / 4 ? measured : *offset + (measured - *offset) / 16;
}

static bool receive_frame(tw_peer *peer, const tw_value *message, double now) {
    tw_play_frame frame;
    const tw_schema *schema = peer->replica.schema;
    if (peer->status.state != TW_PLAY_PLAYING || !tw_play_frame_read(message, &frame)) return false;
    for (uint32_t i = 0; i < frame.event_count; i++) {
        const tw_play_event *event = &frame.events[i];
        if (event->event >= schema->events.count) return false;
        if (tw_schema_measure(&schema->events.types[event->event], event->row) != event->row.size) return false;
    }

    tw_play_status *status = &peer->status;
    double offset = (double)frame.tick - now * status->hz;
    if (status->paused) peer->frame_offset = peer->server_offset = offset;
    synchronize(&peer->frame_offset, offset, status->hz);
    status->tick = frame.tick;
    status->paused = frame.paused;
    if (frame.input > status->input) status->input = frame.input;
    if (frame.has_avatar) status->avatar = frame.avatar;
    if (!tw_replica_apply(&peer->replica, &frame)) return false;
    peer->frame_at = now;
    if (peer->predictor.desc.count) {
        uint64_t unanswered = status->input < peer->last_input ? peer->last_input - status->input : 0;
        tw_predictor_reconcile(&peer->predictor, status, unanswered, now);
    }

    for (uint32_t i = 0; peer->handlers.on_event && i < frame.event_count; i++) {
        const tw_play_event *event = &frame.events[i];
        peer->handlers.on_event(peer->context, &schema->events.types[event->event], event->row.data, event->tick);
    }
    for (uint32_t i = 0; i < frame.result_count; i++) answer(peer, frame.results[i].id, frame.results[i].error);
    if (peer->handlers.on_frame) peer->handlers.on_frame(peer->context);
    if (++peer->frames % TW_PLAY_PING_FRAMES == 0) ping(peer, now);
    return true;
}

static bool receive_pong(tw_peer *peer, const tw_value *message, double now) {
    double sent, tick;
    if (!tw_value_to_f64(tw_value_at(message, 1), &sent) || !tw_value_to_f64(tw_value_at(message, 2), &tick) ||
        !(sent <= now && now - sent < 1e6) || !isfinite(tick)) {
        return false;
    }
    bool first = peer->status.round_trip == 0;
    peer->status.round_trip = now - sent;
    double offset = tick - (sent + now) / 2 * peer->status.hz;
    if (first) peer->server_offset = offset;
    synchronize(&peer->server_offset, offset, peer->status.hz);
    return true;
}

bool tw_peer_receive(tw_peer *peer, const void *data, size_t size, double now) {
    peer->status.bytes_received += size;
    peer->heard_at = now;
    peer->asked_at = NAN;
    tw_document *document = tw_document_create(0);
    const tw_value *message = tw_codec_decode(document, TW_ENCODING_MSGPACK, data, size, MAX_ELEMENTS, NULL);
    uint64_t kind = 0;
    bool sound = tw_value_kind_of(message) == TW_VALUE_ARRAY && tw_value_to_uint(tw_value_at(message, 0), &kind);
    if (kind == TW_PLAY_WELCOME) sound = receive_welcome(peer, &document, tw_value_at(message, 1), now);
    if (kind == TW_PLAY_FRAME) sound = receive_frame(peer, message, now);
    if (kind == TW_PLAY_PONG) sound = receive_pong(peer, message, now);
    if (kind == TW_PLAY_BYE) {
        bool retry = false;
        tw_value_to_bool(tw_value_at(message, 3), &retry);
        note_reason(peer, tw_value_text(tw_value_at(message, 1)), tw_value_text(tw_value_at(message, 2)), retry);
        if (strcmp(peer->reason, "bad_resume") == 0) *peer->resume = 0;
    }
    tw_document_destroy(document);
    if (!sound) {
        tw_replica_clear(&peer->replica, true);
        peer->status.state = TW_PLAY_CONNECTING;
        note_reason(peer, "bad_frame", "the server sent something that is not the player protocol", false);
    }
    return sound && kind != TW_PLAY_BYE;
}

bool tw_peer_advance(tw_peer *peer, double now) {
    /* A game that did not poll for a while has not pinged either, which is no fault of the server's. */
    if (now - peer->pinged_at > SILENT_SECONDS / 2.0) peer->heard_at = now;
    if (now - peer->pinged_at >= 1) ping(peer, now);
    tw_play_status *status = &peer->status;
    double overdue = status->paused ? now - peer->asked_at : now - peer->frame_at - 1 / status->frame_hz;
    status->stalled = status->state == TW_PLAY_PLAYING && overdue > STALL_SECONDS;
    return now - peer->heard_at < SILENT_SECONDS && !peer->outgoing.failed;
}

bool tw_peer_close(tw_peer *peer, const char *reason, const char *message) {
    note_reason(peer, reason, message, true);
    bool retry = peer->retry && !peer->leaving;
    peer->status.state = retry ? TW_PLAY_CONNECTING : TW_PLAY_CLOSED;
    peer->status.stalled = false;
    tw_bytes_free(&peer->outgoing);
    if (!retry) abandon_commands(peer, "the connection closed before the result came");
    if (peer->handlers.on_close) peer->handlers.on_close(peer->context, peer->reason, peer->message, retry);
    *peer->reason = 0;
    return retry;
}

uint64_t tw_peer_send_input(tw_peer *peer, const void *row, double now) {
    const tw_row_type *type = peer->status.input_type;
    if (peer->status.state != TW_PLAY_PLAYING || !type || peer->outgoing.size > MAX_OUTGOING) return 0;
    if (peer->predictor.desc.count && !tw_predictor_advance(&peer->predictor, &peer->status, row, now)) return 0;
    tw_play_request input = {TW_PLAY_INPUT, .number = ++peer->last_input, .row = {row, type->size}};
    if (peer->rewind > 0) input.seen = tw_peer_status(peer, now).view_tick;
    encode_sized(&input, &peer->outgoing);
    return peer->last_input;
}

uint64_t tw_peer_send_command(tw_peer *peer, const tw_row_type *command, const void *row) {
    if (!command || !peer->welcome || peer->status.state == TW_PLAY_CLOSED) return 0;
    if (peer->unanswered_count == TW_PLAY_MAX_UNANSWERED) return 0;
    tw_peer_command sent = {.id = peer->last_command + 1};
    encode_sized(
        &(tw_play_request){TW_PLAY_COMMAND, .number = sent.id, .name = command->name, .row = {row, command->size}},
        &sent.message);
    if (sent.message.failed) {
        tw_bytes_free(&sent.message);
        return 0;
    }
    peer->unanswered[peer->unanswered_count++] = sent;
    if (peer->status.state == TW_PLAY_PLAYING) tw_bytes_append(&peer->outgoing, sent.message.data, sent.message.size);
    return ++peer->last_command;
}

void tw_peer_leave(tw_peer *peer) {
    if (!peer->leaving) encode_sized(&(tw_play_request){.kind = TW_PLAY_LEAVE}, &peer->outgoing);
    peer->leaving = true;
}

tw_play_status tw_peer_status(const tw_peer *peer, double now) {
    tw_play_status status = peer->status;
    status.entities = tw_replica_count(&peer->replica);
    status.server_tick = status.view_tick = (double)status.tick;
    if (status.state != TW_PLAY_PLAYING || status.paused) return status;
    status.server_tick = now * status.hz + peer->server_offset;
    status.view_tick = fmin(now * status.hz + peer->frame_offset - 2 * status.hz / status.frame_hz, status.view_tick);
    return status;
}
