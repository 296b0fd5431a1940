/* The C client's prediction and its stalls, with messages and times that the test makes up. */
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "play/peer.h"

#define TICK (1.0 / 64)

static tw_peer peer;
static double server_x; /* What the latest frame is taken to say. */

static bool read_x(void *context, double *state) {
    (void)context;
    *state = server_x;
    return !isnan(server_x);
}

static void step_x(void *context, double *state, const void *input, double dt) {
    (void)context;
    cr_assert_eq(dt, TICK);
    *state = fmod(*state + *(const uint8_t *)input, 360);
}

static void receive_json(const char *json, double now) {
    tw_document *document = tw_document_create(0);
    tw_bytes message = {0};
    tw_codec_encode(tw_codec_decode(document, TW_ENCODING_JSON, json, strlen(json), 0, NULL), TW_ENCODING_MSGPACK,
                    &message);
    cr_assert(tw_peer_receive(&peer, message.data, message.size, now));
    tw_bytes_free(&message);
    tw_document_destroy(document);
}

static void receive_frame(tw_play_frame frame, double x, double now) {
    server_x = x;
    tw_bytes message = {0};
    tw_play_frame_encode(&frame, &message);
    cr_assert(tw_peer_receive(&peer, message.data, message.size, now));
    tw_bytes_free(&message);
}

static void join(void) {
    tw_peer_init(&peer, &(tw_play_handlers){0}, NULL);
    peer.predictor.desc = (tw_prediction_desc){1, read_x, step_x, .snap = 50, .turns = {360}};
    receive_json(
        "[16, {\"player\": \"ann\", \"hz\": 64, \"frame_hz\": 16, \"rewind\": 0.25, \"schema\": {\"components\": [],"
        "\"events\": [], \"commands\": [], \"input\": {\"name\": \"Stick\", \"size\": 1,"
        "\"fields\": [{\"name\": \"pace\", \"type\": \"u8\", \"size\": 1}]}}}]",
        0);
    receive_frame((tw_play_frame){0}, 0, 0);
}

static void leave(void) { tw_peer_free(&peer); }
TestSuite(prediction, .init = join, .fini = leave);

static uint64_t send_pace(uint8_t pace, double now) { return tw_peer_send_input(&peer, &pace, now); }

static void expect(double state, double view, double now) {
    double seen;
    cr_assert(peer.predictor.has_state);
    tw_predictor_view(&peer.predictor, &peer.status, now, &seen);
    cr_expect(peer.predictor.state[0] == state && fabs(seen - view) < 1e-9, "%g and %g, not %g and %g",
              peer.predictor.state[0], seen, state, view);
}

Test(prediction, replays_unanswered_inputs_and_blends_corrections) {
    for (uint8_t pace = 1; pace <= 4; pace++) send_pace(pace, 1);
    expect(10, 8, 1 + TICK / 2);
    receive_frame((tw_play_frame){.tick = 4, .input = 2}, 3, 1 + TICK / 2);
    expect(10, 8, 1 + TICK / 2);
    receive_frame((tw_play_frame){.tick = 8, .input = 3}, 26, 2);
    expect(30, 10, 2);
    expect(30, 20, 2.07);
    receive_frame((tw_play_frame){.tick = 12, .input = 4}, 130, 2.07);
    expect(130, 130, 2.07);
    receive_frame((tw_play_frame){.tick = 16, .input = 4}, NAN, 3);
    cr_expect_not(peer.predictor.has_state);
}

Test(prediction, an_angle_takes_the_short_way) {
    receive_frame((tw_play_frame){.tick = 4}, 359, 1);
    expect(359, 360, 1);
    send_pace(4, 100);
    expect(3, 1, 100 + TICK / 2);
}

Test(prediction, stops_running_ahead_of_a_server_that_does_not_listen) {
    for (uint64_t i = 1; i <= 128; i++) cr_assert_eq(send_pace(1, 0), i);
    cr_expect_eq(send_pace(1, 0), 0);
    receive_frame((tw_play_frame){.tick = 4, .input = 1}, 1, 0);
    cr_expect_eq(send_pace(1, 0), 129);
}

Test(prediction, an_input_carries_the_tick_in_view) {
    receive_frame((tw_play_frame){.tick = 64}, 0, 1);
    peer.outgoing.size = 0;
    send_pace(1, 1 + TICK / 2);
    tw_document *document = tw_document_create(0);
    tw_play_request input;
    size_t header = sizeof(uint32_t);
    cr_assert(tw_play_request_decode(document, peer.outgoing.data + header, peer.outgoing.size - header, &input, NULL));
    cr_expect_eq(input.seen, 56.5);
    tw_document_destroy(document);
}

static bool is_stalled(double now) { return tw_peer_advance(&peer, now) && peer.status.stalled; }

Test(prediction, a_stall_shows_within_two_seconds) {
    cr_expect_not(is_stalled(1));
    receive_json("[18, 1, 0]", 1);
    cr_expect(is_stalled(2), "pongs are not frames");
    receive_frame((tw_play_frame){.tick = 4, .paused = true}, 0, 2);
    cr_expect_not(is_stalled(4), "no ping has gone unanswered yet");
    cr_expect(is_stalled(6));
    receive_json("[18, 4, 0]", 6);
    cr_expect_not(is_stalled(6));
}
