/* The C client against a server in the same process, from several threads at once, so that ThreadSanitizer also sees
 * requests, streams and disconnections cross between the network thread and the simulation thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/client.h>
#include <tickwire/server.h>

enum { THREADS = 4, ROUNDS = 5, PATIENCE_MS = 30000 };

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

static _Thread_local tw_client_error error;

static void fail(int line, const char *condition) {
    fprintf(stderr, "line %d: %s is false (last error: %s)\n", line, condition, error.message);
    exit(1);
}

static const tw_value *call(tw_client *client, const char *method, const char *json) {
    tw_document *document = tw_document_create(0);
    const tw_value *params = tw_codec_decode(document, TW_ENCODING_JSON, json, strlen(json), 0, NULL);
    CHECK(params);
    const tw_value *result = tw_client_call(client, method, params, PATIENCE_MS, &error);
    tw_document_destroy(document);
    return result;
}

static tw_client *connect_to(const tw_server *server, tw_encoding encoding) {
    tw_client *client = tw_client_connect(
        &(tw_client_desc){.url = tw_server_url(server), .token = "secret", .encoding = encoding}, &error);
    CHECK(client);
    return client;
}

/* Messages that arrive during calls are kept, in order. It leaves with its streams open. */
static void spawn_while_streaming(const tw_server *server, tw_encoding encoding) {
    tw_client *client = connect_to(server, encoding);
    uint64_t stream = tw_value_get_uint(
        call(client, "stream.open", "{\"topic\": \"query\", \"query\": \"Mass\", \"hz\": 1000}"), "stream", 0);
    CHECK(call(client, "stream.open", "{\"topic\": \"frames\"}"));
    const tw_value *spawned = call(client, "entity.spawn", "{\"components\": {\"Mass\": {\"kg\": 0.1}}}");
    uint64_t entity = 0, seq = 0;
    CHECK(tw_value_to_uint(tw_value_at(tw_value_get(spawned, "entities"), 0), &entity));
    CHECK(call(client, "world.hash", "{}"));

    for (bool seen = false; !seen;) {
        const tw_value *params = tw_value_get(tw_client_next(client, PATIENCE_MS, &error), "params");
        CHECK(params);
        if (tw_value_get_uint(params, "stream", 0) != stream) continue;
        CHECK(tw_value_get_uint(params, "seq", UINT64_MAX) == seq++);
        const tw_value *rows = tw_value_get(tw_value_get(params, "data"), "upsert");
        for (size_t i = 0; i < tw_value_count(rows); i++) {
            float kg = 0;
            tw_value_to_f32(tw_value_get(tw_value_get(tw_value_get(tw_value_at(rows, i), "components"), "Mass"), "kg"),
                            &kg);
            CHECK(kg == 0.1f);
            seen |= tw_value_get_uint(tw_value_at(rows, i), "entity", 0) == entity;
        }
    }
    tw_client_close(client);
}

static void *come_and_go(void *server) {
    for (int round = 0; round < ROUNDS; round++)
        spawn_while_streaming(server, round % 2 ? TW_ENCODING_JSON : TW_ENCODING_MSGPACK);
    return NULL;
}

static void check_errors(const tw_server *server, tw_client *client) {
    CHECK(!tw_client_connect(&(tw_client_desc){.url = tw_server_url(server), .token = "wrong"}, &error));
    CHECK(strcmp(error.kind, "denied") == 0);
    CHECK(!call(client, "world.inf", "{}") && error.code == -32601 && strstr(error.message, "world.info"));
    CHECK(!tw_client_next(client, 0, &error) && strcmp(error.kind, "timeout") == 0);

    /* The late reply to a call that gave up is not taken for the next one's. */
    tw_document *document = tw_document_create(0);
    tw_value *endless = tw_value_map(document);
    tw_value_put_uint(endless, "ticks", 1000000);
    CHECK(!tw_client_call(client, "frame.step", endless, 1, &error) && strcmp(error.kind, "timeout") == 0);
    tw_document_destroy(document);
    CHECK(call(client, "frame.pause", "{}"));
    CHECK(tw_value_get(call(client, "world.hash", "{}"), "hash"));
    CHECK(tw_value_get_uint(call(client, "world.info", "{}"), "entities", 0) == THREADS * ROUNDS);
}

static void *drive(void *server) {
    tw_client *client = connect_to(server, TW_ENCODING_JSON);
    CHECK(
        call(client, "component.define", "{\"name\": \"Mass\", \"fields\": [{\"name\": \"kg\", \"type\": \"f32\"}]}"));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, come_and_go, server) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    check_errors(server, client);
    tw_server_stop(server);
    return client;
}

int main(void) {
    tw_server *server = tw_server_create(
        &(tw_server_desc){.hz = 500, .workers = 1, .access = {.listen = "127.0.0.1:0", .token = "secret"}}, NULL);
    CHECK(server);
    pthread_t driver;
    CHECK(pthread_create(&driver, NULL, drive, server) == 0);
    tw_server_run(server);
    void *client;
    pthread_join(driver, &client);
    tw_server_destroy(server);

    CHECK(!call(client, "world.info", "{}") && strcmp(error.kind, "disconnected") == 0);
    tw_client_close(client);
    return 0;
}
