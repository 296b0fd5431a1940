/* History in a program that embeds the server and writes to the world itself, with every thread at work: the live
 * world's, a past world's, a search's, the pool's and the disk's. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/client.h>
#include <tickwire/server.h>
#include <tickwire/tickwire.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

enum { TICKS = 200, WRITE_PERIOD = 45, PATIENCE_MS = 60000 };

extern const tw_module tw_module_entry;

typedef struct run {
    tw_server *server;
    tw_client *client;
    uint64_t hashes[TICKS + 1];
    atomic_int gold_to_write; /* The client asks the host for a write, and waits until this is 0 again. */
} run;

static void write_gold(tw_world *world, int32_t gold) {
    CHECK(tw_entity_set(world, tw_entity_find(world, "vault"), tw_type_find(world, "Vault"), &gold) == TW_OK);
}

/* The newest account takes the name, and the one before it goes. */
static void open_account(tw_world *world, int32_t branch) {
    tw_entity former = tw_entity_find(world, "newest");
    if (former.id) CHECK(tw_entity_destroy(world, former) == TW_OK);
    tw_entity account = tw_entity_create(world, &(tw_component){tw_type_find(world, "Account")}, 1);
    CHECK(tw_entity_add(world, account, tw_type_find(world, "Branch"), &branch) == TW_OK);
    CHECK(tw_entity_set_name(world, account, "newest") == TW_OK);
}

static const tw_value *call(run *self, const char *method, const char *format, uint64_t number) {
    char text[256];
    snprintf(text, sizeof text, format, (unsigned long long)number);
    tw_document *document = tw_document_create(0);
    const tw_value *params = tw_codec_decode(document, TW_ENCODING_JSON, text, strlen(text), 0, NULL);
    tw_client_error error;
    const tw_value *result = tw_client_call(self->client, method, params, PATIENCE_MS, &error);
    if (!result) fprintf(stderr, "%s %s: %s\n", method, text, error.message);
    CHECK(result);
    tw_document_destroy(document);
    return result;
}

static uint64_t hash_of(run *self, uint64_t world) {
    return strtoull(tw_value_get_text(call(self, "world.hash", "{\"world\": %llu}", world), "hash", ""), NULL, 16);
}

static uint64_t open_tick(run *self, uint64_t tick) {
    return tw_value_get_uint(call(self, "history.open", "{\"tick\": %llu}", tick), "world", 0);
}

static void check_past(run *self) {
    const tw_value *history = call(self, "history.info", "{}", 0);
    CHECK(tw_value_get_uint(history, "keyframes", UINT64_MAX) < tw_value_get_uint(history, "newest", 0) / 10);
    for (uint64_t tick = WRITE_PERIOD - 1; tick <= TICKS; tick += tick % WRITE_PERIOD == 1 ? WRITE_PERIOD - 2 : 1) {
        uint64_t world = open_tick(self, tick);
        CHECK(hash_of(self, world) == self->hashes[tick]);
        call(self, "history.close", "{\"world\": %llu}", world);
    }
    uint64_t world = open_tick(self, 1);
    call(self, "frame.step", "{\"world\": %llu, \"ticks\": 150}", world);
    CHECK(hash_of(self, world) == self->hashes[151]);

    const char *blame = "{\"world\": %llu, \"entity\": \"vault\", \"component\": \"Vault\", \"limit\": 4}";
    const tw_value *write = tw_value_at(tw_value_get(call(self, "history.blame", blame, world), "writes"), 3);
    CHECK(strcmp(tw_value_get_text(write, "author_kind", ""), "host") == 0);
    CHECK(tw_value_get_uint(write, "tick", 0) == 135);
    CHECK(tw_value_get_uint(tw_value_get(write, "after"), "gold", 0) == 1135);
}

static void check_write_within_tick(run *self) {
    call(self, "frame.pause", "{}", 0);
    call(self, "frame.step_system", "{}", 0);
    self->gold_to_write = 7;
    while (self->gold_to_write) usleep(1000);
    uint64_t tick = tw_value_get_uint(call(self, "frame.step", "{}", 0), "tick", 0), hash = hash_of(self, 0);
    CHECK(hash_of(self, open_tick(self, tick)) == hash);
}

static void *be_client(void *context) {
    run *self = context;
    self->client = tw_client_connect(&(tw_client_desc){.url = tw_server_url(self->server)}, NULL);
    CHECK(self->client);
    check_past(self);
    check_write_within_tick(self);
    call(self, "history.resume", "{\"world\": %llu}", open_tick(self, 100));
    call(self, "entity.set",
         "{\"entity\": \"vault\", \"components\": {\"Vault\": {\"gold\": %llu}}, \"durable\": true}", 9);
    self->hashes[0] = hash_of(self, 0);
    open_tick(self, 50); /* Left for the server to close. */
    tw_client_close(self->client);
    tw_server_stop(self->server);
    return NULL;
}

static tw_server *start(const char *path) {
    tw_server_desc desc = {
        .module = &tw_module_entry,
        .parameters = (const char *[]){"accounts=5000", NULL},
        .workers = 2,
        .access.listen = "127.0.0.1:0",
        .history.data = path,
    };
    tw_server *server = tw_server_create(&desc, NULL);
    CHECK(server);
    return server;
}

int main(void) {
    char path[] = P_tmpdir "/tickwire-host-XXXXXX";
    CHECK(close(mkstemp(path)) == 0);
    run self = {.server = start(path)};
    for (int tick = 1; tick <= TICKS; tick++) {
        CHECK(tw_server_tick(self.server));
        self.hashes[tick] = tw_world_hash(tw_server_world(self.server));
        if (tick < TICKS) open_account(tw_server_world(self.server), tick % 3);
        if (tick % WRITE_PERIOD == 0) write_gold(tw_server_world(self.server), 1000 + tick);
    }

    pthread_t client;
    CHECK(pthread_create(&client, NULL, be_client, &self) == 0);
    while (tw_server_tick(self.server)) {
        if (self.gold_to_write) write_gold(tw_server_world(self.server), atomic_exchange(&self.gold_to_write, 0));
        usleep(2000);
    }
    pthread_join(client, NULL);
    tw_server_destroy(self.server);

    tw_server *again = start(path);
    CHECK(tw_world_inspect(tw_server_world(again)).tick == 100);
    CHECK(tw_world_hash(tw_server_world(again)) == self.hashes[0]);
    tw_server_destroy(again);
    return unlink(path);
}
