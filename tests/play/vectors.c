/* The C client against the vectors that every client shares. tests/vectors/README.md describes them. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "play/peer.h"

/* Over the items of an array. */
#define EACH(item, list)                                                         \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (const tw_value *item; (item = tw_value_at(list, item##_index)); item##_index++)

static tw_document *document;
static const tw_value *vectors;
static const char *about;
static tw_peer peer;
static tw_value *calls, *events;

static void load(void) {
    static char text[1 << 20];
    FILE *file = fopen(VECTORS, "r");
    cr_assert(file, "cannot open %s", VECTORS);
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    document = tw_document_create(0);
    vectors = tw_codec_decode(document, TW_ENCODING_JSON, text, size, 0, NULL);
    cr_assert(vectors);
}

static void unload(void) { tw_document_destroy(document); }
TestSuite(vectors, .init = load, .fini = unload);

static tw_play_span from_hex(const tw_value *hex) {
    size_t size = tw_value_count(hex) / 2;
    uint8_t *bytes = tw_value_put_binary(tw_value_map(document), "bytes", size);
    for (size_t i = 0; i < size; i++) {
        const char *digits = tw_value_text(hex) + 2 * i;
        bytes[i] = (uint8_t)strtoul((char[]){digits[0], digits[1], 0}, NULL, 16);
    }
    return (tw_play_span){bytes, size};
}

static void expect_bytes(const void *data, size_t size, const tw_value *hex) {
    tw_play_span expected = from_hex(hex);
    cr_expect(size == expected.size && memcmp(data, expected.data, size) == 0, "%s: not %s", about, tw_value_text(hex));
}

/* A value of the vectors as tw_row_set takes it. */
static double to_number(const tw_row_field *field, const tw_value *value) {
    bool truth;
    double number = NAN;
    if (tw_value_to_bool(value, &truth)) return truth;
    tw_value_to_f64(tw_value_text(value) ? tw_value_get(field->values, tw_value_text(value)) : value, &number);
    return number;
}

static void write_row(const tw_row_type *type, const tw_value *values, uint8_t *row) {
    memset(row, 0, type->size);
    for (const tw_row_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const tw_value *value = tw_value_get(values, field->name);
        if (field->kind == TW_ROW_STRING) memcpy(row + field->offset, tw_value_text(value), tw_value_count(value));
        else tw_row_set(field, row, to_number(field, value));
    }
}

static void expect_row(const tw_row_type *type, const uint8_t *row, const tw_value *values) {
    cr_expect_eq(type->field_count, tw_value_count(values), "%s", about);
    for (const tw_row_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const tw_value *value = tw_value_get(values, field->name);
        bool same = field->kind == TW_ROW_STRING ? strcmp((const char *)row + field->offset, tw_value_text(value)) == 0
                                                 : tw_row_get(field, row) == to_number(field, value);
        cr_expect(same, "%s: %s is %.17g", about, field->name, tw_row_get(field, row));
    }
}

static const tw_row_type *read_type(const tw_value *type) {
    tw_value *map = tw_value_map(document);
    tw_value_push(tw_value_put_array(map, "components"), tw_value_copy(document, type));
    tw_value_put_array(map, "events");
    tw_value_put_array(map, "commands");
    const tw_schema *schema = tw_schema_read(map);
    cr_assert(schema, "%s", about);
    return schema->components.types;
}

Test(vectors, rows) {
    cr_assert(tw_value_count(tw_value_get(vectors, "rows")));
    EACH(group, tw_value_get(vectors, "rows")) {
        about = tw_value_get_text(group, "about", "");
        const tw_row_type *type = read_type(tw_value_get(group, "type"));
        EACH(one, tw_value_get(group, "cases")) {
            tw_play_span row = from_hex(tw_value_get(one, "bytes"));
            expect_row(type, row.data, tw_value_get(one, "read"));
            bool refused = !tw_row_check(type, row, &(tw_codec_error){0});
            cr_expect_eq(refused, tw_value_get_bool(one, "refused", false), "%s", about);
            if (!tw_value_get(one, "write")) continue;
            uint8_t written[TW_MAX_ROW_SIZE];
            write_row(type, tw_value_get(one, "write"), written);
            expect_bytes(written, type->size, tw_value_get(one, "bytes"));
        }
    }
}

#define NOTE(...) tw_value_push(calls, tw_value_format(document, __VA_ARGS__))

static void on_welcome(void *context) {
    (void)context;
    NOTE("welcome");
}

static void on_leave(void *context, tw_replica_entity *entity, bool destroyed) {
    (void)context;
    NOTE("%s %" PRIu64, destroyed ? "destroyed" : "hidden", entity->id);
}

static void on_enter(void *context, tw_replica_entity *entity) {
    (void)context;
    NOTE("enter %" PRIu64, entity->id);
}

static void on_change(void *context, tw_replica_entity *entity, const tw_row_type *component) {
    (void)context;
    NOTE("change %" PRIu64 " %s", entity->id, component->name);
}

static void on_result(void *context, uint64_t command, const char *error) {
    (void)context;
    NOTE("result %" PRIu64 "%s%s", command, error ? " " : "", error ? error : "");
}

static void on_event(void *context, const tw_row_type *event, const void *row, uint64_t tick) {
    (void)context;
    tw_value *heard = tw_value_push_map(events);
    tw_value_put_string(heard, "name", event->name);
    tw_value_put_uint(heard, "tick", tick);
    tw_value_put(heard, "row", tw_value_binary(document, row, event->size));
}

static void expect_calls(const tw_value *expected) {
    cr_expect_eq(tw_value_count(calls), tw_value_count(expected), "%s", about);
    EACH(wanted, expected) {
        bool found = false;
        EACH(call, calls) found |= strcmp(tw_value_text(call), tw_value_text(wanted)) == 0;
        cr_expect(found, "%s: no %s", about, tw_value_text(wanted));
    }
}

static void expect_events(const tw_value *expected) {
    cr_assert_eq(tw_value_count(events), tw_value_count(expected), "%s", about);
    for (size_t i = 0; i < tw_value_count(expected); i++) {
        const tw_value *heard = tw_value_at(events, i), *wanted = tw_value_at(expected, i);
        const char *name = tw_value_get_text(wanted, "name", "");
        cr_assert_str_eq(tw_value_get_text(heard, "name", ""), name, "%s", about);
        cr_expect_eq(tw_value_get_uint(heard, "tick", 0), tw_value_get_uint(wanted, "tick", 0), "%s", about);
        expect_row(tw_schema_find(&peer.replica.schema->events, name), tw_value_bytes(tw_value_get(heard, "row")),
                   tw_value_get(wanted, "values"));
    }
}

static void expect_sends(const tw_value *expected) {
    size_t count = 0;
    uint32_t size;
    for (size_t at = 0; at < peer.outgoing.size; at += sizeof size + size) {
        memcpy(&size, peer.outgoing.data + at, sizeof size);
        const uint8_t *message = peer.outgoing.data + at + sizeof size;
        if (message[1] == TW_PLAY_COMMAND) expect_bytes(message, size, tw_value_at(expected, count++));
    }
    cr_expect_eq(count, tw_value_count(expected), "%s", about);
}

static const tw_replica_entity *find_entity(uint64_t id) {
    const tw_replica_entity *entity;
    for (uint32_t i = 0; (entity = tw_replica_at(&peer.replica, i)) && entity->id != id;) i++;
    cr_assert(entity, "%s: %" PRIu64 " is not in view", about, id);
    return entity;
}

static void expect_replica(const tw_value *expected) {
    const tw_schema_list *components = &peer.replica.schema->components;
    cr_expect_eq(tw_replica_count(&peer.replica), tw_value_count(expected), "%s", about);
    for (size_t i = 0; i < tw_value_count(expected); i++) {
        const tw_replica_entity *entity = find_entity(strtoull(tw_value_key_at(expected, i), NULL, 10));
        for (const tw_row_type *type = components->types; type < components->types + components->count; type++) {
            const tw_value *values = tw_value_get(tw_value_at(expected, i), type->name);
            uint32_t count;
            const uint8_t *rows = tw_replica_get(entity, type, &count);
            cr_assert_eq(!rows, !values, "%s: %s", about, type->name);
            if (type->max_items) cr_assert_eq(count, tw_value_count(values), "%s", about);
            for (size_t item = 0; item < count; item++) {
                expect_row(type, rows + item * type->size, type->max_items ? tw_value_at(values, item) : values);
            }
        }
    }
}

static void expect_sample(const tw_value *sample) {
    const tw_row_type *type =
        tw_schema_find(&peer.replica.schema->components, tw_value_get_text(sample, "component", ""));
    double tick = tw_value_get_f64(sample, "tick", NAN);
    double value = tw_replica_sample(find_entity(tw_value_get_uint(sample, "entity", 0)), type,
                                     tw_row_find(type, tw_value_get_text(sample, "field", "")), tick);
    cr_expect(fabs(value - tw_value_get_f64(sample, "value", NAN)) < 1e-6, "%s: %g at %g", about, value, tick);
}

static bool receive(const tw_value *hex) {
    tw_play_span message = from_hex(hex);
    return tw_peer_receive(&peer, message.data, message.size, 0);
}

static void send_command(const tw_value *step) {
    const tw_row_type *type = tw_schema_find(&peer.replica.schema->commands, tw_value_get_text(step, "command", ""));
    uint8_t row[TW_MAX_ROW_SIZE];
    write_row(type, tw_value_get(step, "values"), row);
    cr_assert(tw_peer_send_command(&peer, type, row), "%s", about);
}

static void take_step(const tw_value *step) {
    calls = tw_value_array(document);
    events = tw_value_array(document);
    peer.outgoing.size = 0;
    bool malformed = tw_value_get_bool(step, "malformed", false);
    if (tw_value_get(step, "command")) send_command(step);
    else cr_assert_eq(receive(tw_value_get(step, "receive")), !malformed, "%s", about);
    if (malformed) cr_expect_not(tw_peer_close(&peer, "lost", ""), "%s", about);

    tw_play_status status = tw_peer_status(&peer, 0);
    cr_expect_eq(status.tick, tw_value_get_uint(step, "tick", status.tick), "%s", about);
    cr_expect_eq(status.avatar, tw_value_get_uint(step, "avatar", status.avatar), "%s", about);
    cr_expect_eq(status.paused, tw_value_get_bool(step, "paused", status.paused), "%s", about);
    if (tw_value_get(step, "calls")) expect_calls(tw_value_get(step, "calls"));
    if (tw_value_get(step, "events")) expect_events(tw_value_get(step, "events"));
    if (tw_value_get(step, "sends")) expect_sends(tw_value_get(step, "sends"));
    if (tw_value_get(step, "replica")) expect_replica(tw_value_get(step, "replica"));
    EACH(sample, tw_value_get(step, "samples")) expect_sample(sample);
}

static void begin(const tw_value *vector) {
    about = tw_value_get_text(vector, "about", "");
    tw_peer_init(&peer, &(tw_play_handlers){on_welcome, on_leave, on_enter, on_change, on_event, on_result}, NULL);
}

Test(vectors, frames) {
    const tw_value *frames = tw_value_get(vectors, "frames");
    cr_assert(tw_value_count(tw_value_get(frames, "cases")));
    EACH(one, tw_value_get(frames, "cases")) {
        begin(one);
        EACH(message, tw_value_get(frames, "prelude")) cr_assert(receive(message));
        take_step(one);
        tw_peer_free(&peer);
    }
}

Test(vectors, sessions) {
    cr_assert(tw_value_count(tw_value_get(vectors, "sessions")));
    EACH(session, tw_value_get(vectors, "sessions")) {
        begin(session);
        EACH(step, tw_value_get(session, "steps")) take_step(step);
        tw_peer_free(&peer);
    }
}
