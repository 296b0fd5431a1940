/* The C client's arithmetic, under a made-up clock: rows, interpolation and time. */
#include <criterion/criterion.h>
#include <math.h>

#include "play/peer.h"

static const tw_row_field fields[] = {{"x", TW_ROW_F32, 0, 2, -100, 100, 0.5}, {"hp", TW_ROW_I8, 2, 1}};
static const tw_row_type body = {"Body", fields, 2, 3};
static tw_peer peer;

static bool deliver(tw_bytes *bytes, double now) {
    bool taken = tw_peer_receive(&peer, bytes->data, bytes->size, now);
    tw_bytes_free(bytes);
    return taken;
}

static void welcome(void) {
    tw_peer_init(&peer, &(tw_play_handlers){0}, NULL);
    tw_document *document = tw_document_create(0);
    tw_value *message = tw_value_array(document);
    tw_value_push_uint(message, TW_PLAY_WELCOME);
    tw_value *map = tw_value_push_map(message), *schema = tw_value_put_map(map, "schema");
    tw_value_put_string(map, "player", "ann");
    tw_value_put_uint(map, "hz", 60);
    tw_value_put_uint(map, "frame_hz", 20);
    tw_value_push(tw_value_put_array(schema, "components"), tw_row_type_describe(document, &body));
    tw_value_put_array(schema, "events");
    tw_value_put_array(schema, "commands");
    tw_bytes bytes = {0};
    tw_codec_encode(message, TW_ENCODING_MSGPACK, &bytes);
    tw_document_destroy(document);
    cr_assert(deliver(&bytes, 0));
}

static void finish(void) { tw_peer_free(&peer); }
TestSuite(replica, .init = welcome, .fini = finish);

/* A frame about the entity in slot 0, which enters at tick 3. With NaN, it does not change. */
static bool send_frame(uint64_t tick, double x, double hp, double now) {
    uint8_t entered[10] = {0, 0, 77}, row[5] = {0};
    tw_row_set(&fields[0], row + 2, x);
    tw_row_set(&fields[1], row + 2, hp);
    tw_play_column update = {0, {row, sizeof row}};
    tw_play_frame frame = {tick, .entered = {entered, tick == 3 ? 10 : 0}, .updates = &update,
                           .update_count = !isnan(x)};
    tw_bytes bytes = {0};
    tw_play_frame_encode(&frame, &bytes);
    return deliver(&bytes, now);
}

static double sample(int field, double tick) {
    const tw_row_type *type = peer.replica.schema->components.types;
    return tw_replica_sample(tw_replica_at(&peer.replica, 0), type, &type->fields[field], tick);
}

Test(replica, floats_are_interpolated_and_a_rest_stays_a_rest) {
    cr_assert(send_frame(3, 10, 5, 0) && send_frame(6, 16, -5, 0) && send_frame(9, NAN, 0, 0) &&
              send_frame(12, 22, 1, 0));
    const double ticks[] = {0, 3, 4.5, 6, 8, 9, 10, 12, 99}, xs[] = {10, 10, 13, 16, 16, 16, 18, 22, 22};
    for (size_t i = 0; i < sizeof ticks / sizeof *ticks; i++)
        cr_expect_eq(sample(0, ticks[i]), xs[i], "at %g", ticks[i]);
    cr_expect(sample(1, 5.9) == 5 && sample(1, 6) == -5);
    for (uint64_t tick = 15; tick <= 30; tick += 3) cr_assert(send_frame(tick, (double)tick, 0, 0));
    cr_expect(sample(0, 0) == 15 && sample(0, 28) == 28);
}

Test(replica, the_view_runs_smoothly_two_frames_behind_despite_jitter) {
    double last = 0;
    for (uint64_t tick = 3; tick < 600; tick += 3) {
        double now = (double)tick / 60 + 0.1;
        cr_assert(send_frame(tick, 0, 0, now - (double)(tick * 7 % 5) * 0.01));
        double view = tw_peer_status(&peer, now).view_tick;
        if (tick > 300) cr_assert(fabs(view - last - 3) < 0.2 && fabs((double)tick - view - 4.8) < 0.5, "%g", view);
        last = view;
    }
    cr_expect_eq(tw_peer_status(&peer, 99).view_tick, 597, "it never runs past what it has");
}

Test(replica, a_frame_that_does_not_fit_ends_the_connection) {
    cr_assert(send_frame(3, 0, 0, 0));
    cr_assert_not(send_frame(3, 0, 0, 0), "the slot is taken");
    cr_assert_str_eq(peer.reason, "bad_frame");
    cr_assert(!tw_peer_close(&peer, "lost", "") && tw_peer_status(&peer, 0).entities == 0);
}

Test(replica, numbers_are_clamped_to_their_field) {
    const struct {
        tw_row_field field;
        double given, kept;
    } cases[] = {
        {fields[0], 1e9, 100},
        {fields[0], NAN, -100},
        {fields[0], 0.3, 0.5},
        {fields[1], -999, -128},
        {fields[1], 127.6, 127},
        {{"", TW_ROW_U16, 0, 2}, -1, 0},
        {{"", TW_ROW_I64, 0, 8}, -1e30, -0x1p63},
        {{"", TW_ROW_U64, 0, 8}, 1e30, 0x1p64},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        uint8_t row[8] = {0};
        tw_row_set(&cases[i].field, row, cases[i].given);
        cr_expect_eq(tw_row_get(&cases[i].field, row), cases[i].kept, "case %zu", i);
    }
}
