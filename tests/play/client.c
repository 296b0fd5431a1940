/* The C client against a real server, which this program embeds and ticks. It also runs under ThreadSanitizer. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/play.h>
#include <tickwire/play_client.h>
#include <tickwire/server.h>
#include <time.h>

extern const tw_module tw_module_entry;

#define CHECK(truth) ((truth) ? (void)0 : fail(__LINE__, #truth))
#define UNTIL(truth)                                                       \
    for (time_t start = time(NULL); !(truth); turn()) {                    \
        if (time(NULL) - start > 60) fail(__LINE__, "timed out: " #truth); \
    }

typedef struct player {
    tw_play_client *client;
    int welcomes, in_view, changes, destroyed, news, results, refusals;
    char reason[32];
} player;

static tw_server *server;
static player ann, bob;
static bool ticking = true;

static void fail(int line, const char *what) {
    fprintf(stderr, "client.c:%d: %s\n", line, what);
    abort();
}

static void turn(void) {
    if (server && ticking) tw_server_tick(server);
    tw_play_client_poll(ann.client, 0.002);
}

static void on_welcome(void *context) { ((player *)context)->welcomes++; }

static void on_enter(void *context, tw_replica_entity *entity) {
    CHECK(!entity->user);
    entity->user = context;
    ((player *)context)->in_view++;
}

static void on_leave(void *context, tw_replica_entity *entity, bool destroyed) {
    player *self = context;
    CHECK(entity->user == self && tw_play_client_find(self->client, entity->id) == entity);
    self->in_view--;
    self->destroyed += destroyed;
}

static void on_change(void *context, tw_replica_entity *entity, const tw_row_type *component) {
    CHECK(entity->user == context && component->name);
    ((player *)context)->changes++;
}

static void on_event(void *context, const tw_row_type *event, const void *row, uint64_t tick) {
    player *self = context;
    if (strcmp(event->name, "News") == 0) CHECK(tick && tw_row_get(tw_row_find(event, "number"), row) == self->news++);
}

static void on_result(void *context, uint64_t command, const char *error) {
    player *self = context;
    CHECK(command == (uint64_t)++self->results);
    self->refusals += error != NULL;
}

static void on_close(void *context, const char *reason, const char *message, bool retrying) {
    (void)message, (void)retrying;
    player *self = context;
    if (!*self->reason) snprintf(self->reason, sizeof self->reason, "%s", reason);
}

static void start_server(const char *address) {
    tw_failure failure;
    tw_server_desc desc = {
        .module = &tw_module_entry,
        .parameters = (const char *[]){"critters=150", "churn=6", "frame_hz=60", NULL},
        .workers = 2,
        .verbosity = TW_VERBOSITY_ERROR,
        .access = {.listen = "127.0.0.1:0"},
        .play = {.listen = address, .anonymous = true},
    };
    if (!(server = tw_server_create(&desc, &failure))) fail(__LINE__, failure.message);
}

static void join(player *self) {
    tw_play_client_desc desc = {
        .url = tw_server_play_url(server),
        .handlers = {on_welcome, on_leave, on_enter, on_change, on_event, on_result, .on_close = on_close},
        .context = self,
        .beside = ann.client,
    };
    CHECK((self->client = tw_play_client_create(&desc, NULL)));
    UNTIL(tw_play_client_status(self->client).avatar);
}

static double read_field(const player *self, uint64_t id, const char *component, const char *field) {
    const tw_row_type *type = tw_play_client_component(self->client, component);
    const void *row = tw_replica_get(tw_play_client_find(self->client, id), type, NULL);
    return row ? tw_row_get(tw_row_find(type, field), row) : -1;
}

static void send_command(const player *self, const char *name, double number) {
    uint8_t row[TW_MAX_ROW_SIZE] = {0};
    const tw_row_type *type = tw_play_client_command(self->client, name);
    tw_row_set(type->fields, row, number);
    CHECK(tw_play_client_send_command(self->client, type, row));
}

/* Stops ticking, waits for the last frame, and compares every entity in view with the world. */
static void compare_with_world(const player *self) {
    tw_world *world = tw_server_world(server);
    ticking = false;
    for (int round = 1; tw_play_client_status(self->client).tick < tw_world_inspect(world).tick; round++) {
        CHECK(round < 30000);
        turn();
        if (round % 500 == 0) tw_server_tick(server); /* The last frame may have been skipped. */
    }
    ticking = true;
    CHECK(self->in_view > 3 && (uint32_t)self->in_view == tw_play_client_status(self->client).entities);
    const tw_replica_entity *entity;
    for (uint32_t i = 0; (entity = tw_play_client_entity_at(self->client, i)); i++) {
        const int32_t *hp = tw_entity_try_get(world, (tw_entity){entity->id}, tw_type_find(world, "Health"));
        const tw_buffer *trail = tw_entity_try_get(world, (tw_entity){entity->id}, tw_type_find(world, "Trail"));
        uint32_t count;
        tw_replica_get(entity, tw_play_client_component(self->client, "Trail"), &count);
        CHECK(tw_entity_exists(world, (tw_entity){entity->id}));
        CHECK(read_field(self, entity->id, "Health", "hp") == (hp ? *hp : -1) && count == (trail ? trail->count : 0));
    }
}

static bool read_x(void *context, double *state) {
    *state = read_field(context, tw_play_client_status(((player *)context)->client).avatar, "Position", "x");
    return true;
}

static void step_x(void *context, double *state, const void *input, double dt) {
    (void)dt;
    *state += tw_row_get(tw_row_find(tw_play_client_status(((player *)context)->client).input_type, "dx"), input);
}

static void play(void) {
    CHECK(!tw_play_client_predict(ann.client, &(tw_prediction_desc){TW_MAX_PREDICTED + 1, read_x, step_x}));
    CHECK(tw_play_client_predict(ann.client, &(tw_prediction_desc){1, read_x, step_x, &ann}));
    tw_play_status status = tw_play_client_status(ann.client);
    uint8_t row[TW_MAX_ROW_SIZE] = {0};
    tw_row_set(tw_row_find(status.input_type, "dx"), row, 0.5);
    for (uint64_t i = 1; i <= 20; i++) {
        CHECK(tw_play_client_send_input(ann.client, row) == i);
        double ahead, answered;
        CHECK(tw_play_client_predicted(ann.client, &ahead, NULL) && ahead == 0.5 * (double)i);
        UNTIL(tw_play_client_status(ann.client).input == i);
        CHECK(tw_play_client_predicted(ann.client, &answered, NULL) && answered == ahead);
        compare_with_world(&ann);
    }
    UNTIL(read_field(&bob, status.avatar, "Position", "x") == 10);
    send_command(&ann, "Earn", 7);
    send_command(&ann, "Earn", 13);
    send_command(&ann, "Shout", 3);
    UNTIL(ann.results == 3 && ann.changes && ann.destroyed && tw_play_client_status(ann.client).round_trip > 0);
    CHECK(ann.refusals == 1 && ann.news == 3 && bob.news == 0);
    CHECK(read_field(&ann, status.avatar, "Purse", "gold") == 7 &&
          read_field(&bob, status.avatar, "Purse", "gold") == -1);
}

/* Events pile up for a client that does not poll, until the server closes its socket. It comes back by itself. */
static void fall_behind(void) {
    uint64_t avatar = tw_play_client_status(bob.client).avatar;
    tw_entity entity = {tw_play_client_status(bob.client).entity};
    tw_world *world = tw_server_world(server);
    tw_component news[] = {{tw_type_find(world, "Boom")}, TW_WITH(tw_audience, {.to = entity})};
    while (TW_GET(world, entity, tw_player)->connected) {
        tw_entities_create(world, news, 2, 500, NULL);
        tw_server_tick(server);
    }
    UNTIL(*bob.reason);
    send_command(&bob, "Earn", 4);
    UNTIL(bob.results == 1);
    /* On a busy machine the server may have reset the socket before the bye was read. */
    CHECK(strcmp(bob.reason, "slow") == 0 || strcmp(bob.reason, "lost") == 0);
    CHECK(bob.welcomes == 2 && tw_play_client_status(bob.client).resumed);
    CHECK(read_field(&bob, avatar, "Purse", "gold") == 4);
    compare_with_world(&bob);
}

int main(void) {
    const char *error;
    CHECK(!tw_play_client_create(&(tw_play_client_desc){.url = "ftp://x"}, &error) && strstr(error, "URL"));
    start_server("127.0.0.1:0");
    join(&ann);
    join(&bob);
    play();
    fall_behind();
    tw_play_client_leave(bob.client);
    UNTIL(tw_play_client_status(bob.client).state == TW_PLAY_CLOSED);
    tw_play_client_destroy(bob.client);

    /* A new server on the same port knows no token, so she starts again as another guest. */
    char address[64];
    CHECK(sscanf(tw_server_play_url(server), "http://%63[^/]", address) == 1);
    UNTIL(tw_play_client_status(ann.client).state == TW_PLAY_PLAYING);
    int welcomes = ann.welcomes;
    tw_server_destroy(server);
    start_server(address);
    UNTIL(ann.welcomes > welcomes && tw_play_client_status(ann.client).avatar);
    CHECK(*ann.reason && !tw_play_client_status(ann.client).resumed);
    compare_with_world(&ann);
    tw_play_client_destroy(ann.client);
    tw_server_destroy(server);
    return 0;
}
