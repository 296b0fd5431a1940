/* The server as a library: under a host's own loop, and when it cannot start. */
#include <criterion/criterion.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <tickwire/client.h>
#include <tickwire/play_client.h>
#include <tickwire/server.h>
#include <tickwire/tickwire.h>

typedef struct {
    int32_t ticks;
} Counter;

TW_COMPONENT(Counter, (ticks));
TW_QUERY(Counters, (write, Counter, counter));

static void count(tw_chunk *chunk) { Counters_view(chunk).counter->ticks++; }

static void setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Count", .query = &Counters_query, .each_chunk = count});
}

static void populate(tw_world *world) {
    tw_entity counter = TW_SPAWN(world, TW_WITH(Counter, {(int32_t)tw_parameter_integer(world, "from", 0, 0, 100)}));
    tw_entity_set_name(world, counter, "counter");
}

static const tw_module module = {.abi = TW_ABI, .name = "counting", .setup = setup, .populate = populate};

static tw_server *start(bool paused) {
    tw_server_desc desc = {.module = &module, .paused = paused, .workers = 1, .access.listen = "127.0.0.1:0"};
    tw_failure failure;
    tw_server *server = tw_server_create(&desc, &failure);
    cr_assert(server, "%s", failure.message);
    return server;
}

static int32_t ticks_of(tw_server *server) { return TW_SINGLETON(tw_server_world(server), Counter)->ticks; }

typedef struct request {
    const char *url, *method, *params;
    tw_bytes reply;
    atomic_bool done;
} request;

static void *send_request(void *context) {
    request *job = context;
    tw_client *client = tw_client_connect(&(tw_client_desc){.url = job->url}, NULL);
    tw_document *document = tw_document_create(0);
    const tw_value *params = tw_codec_decode(document, TW_ENCODING_JSON, job->params, strlen(job->params), 0, NULL);
    tw_codec_encode(client ? tw_client_call(client, job->method, params, 30000, NULL) : NULL, TW_ENCODING_JSON,
                    &job->reply);
    tw_document_destroy(document);
    tw_client_close(client);
    job->done = true;
    return NULL;
}

/* Turns the host's loop until a client's call is answered. */
static void assert_reply(tw_server *server, const char *method, const char *params, const char *expected) {
    request job = {.url = tw_server_url(server), .method = method, .params = params};
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, send_request, &job), 0);
    while (!job.done) cr_assert(tw_server_tick(server) && sched_yield() == 0);
    pthread_join(thread, NULL);
    cr_assert(strstr((const char *)job.reply.data, expected), "%s gave %s", method, job.reply.data);
    tw_bytes_free(&job.reply);
}

Test(embedding, each_call_is_one_tick_until_the_server_is_stopped) {
    tw_server *server = start(false);
    for (int i = 0; i < 5; i++) cr_assert(tw_server_tick(server));
    tw_server_stop(server);
    cr_assert_not(tw_server_tick(server));
    tw_server_run(server);
    cr_assert_eq(ticks_of(server), 5);
    tw_server_destroy(server);
}

Test(embedding, a_client_steps_a_hosts_world_and_sees_its_writes) {
    tw_server *server = start(true);
    assert_reply(server, "frame.step", "{\"ticks\": 3}", "\"tick\":3");
    cr_assert_eq(ticks_of(server), 3);
    TW_SINGLETON_MODIFY(tw_server_world(server), Counter)->ticks = 70;
    assert_reply(server, "entity.get", "{\"entity\": \"counter\"}", "{\"ticks\":70}");
    assert_reply(server, "entity.get", "{\"entity\": \"counter\"}", "\"Counter\":\"host\"");

    assert_reply(server, "frame.speed", "{\"factor\": 0.25}", "\"speed\":0.25");
    assert_reply(server, "frame.resume", "{}", "\"paused\":false");
    int32_t before = ticks_of(server);
    for (int i = 0; i < 40; i++) tw_server_tick(server);
    cr_assert_eq(ticks_of(server), before + 10);
    tw_server_destroy(server);
}

Test(embedding, a_failed_start_names_its_cause) {
    const tw_module old = {.abi = TW_ABI + 1};
    const struct {
        tw_server_desc desc;
        const char *cause;
    } cases[] = {
        {{.module = &old}, "rebuild"},
        {{.module = &module, .module_path = "swarm"}, "not both"},
        {{.module_path = "/no/such.so"}, "No such file"},
        {{.module_path = "./"}, "not a regular file"},
        {{.module_path = "nonesuch"}, "bundled example"},
        {{.module = &module, .parameters = (const char *[]){"from=101", NULL}}, "from"},
        {{.module = &module, .parameters = (const char *[]){"form=1", NULL}}, "form"},
        {{.parameters = (const char *[]){"from", NULL}}, "KEY=VALUE"},
        {{.reserved[7] = "x"}, "`reserved`"},
        {{.access.reserved[4] = "x"}, "`access.reserved`"},
        {{.access.limits.reserved[4] = 1}, "`access.limits.reserved`"},
        {{.play.reserved[5] = "x"}, "`play.reserved`"},
        {{.history.reserved[3] = "x"}, "`history.reserved`"},
        {{.hz = -1}, "hz"},
        {{.workers = 65}, "workers"},
        {{.scene = "/no/such.json"}, "cannot read the scene"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        tw_server_desc desc = cases[i].desc;
        desc.access.listen = "127.0.0.1:0";
        tw_failure failure;
        cr_assert_null(tw_server_create(&desc, &failure));
        cr_assert(strstr(failure.message, cases[i].cause), "%s", failure.message);
    }
}

Test(embedding, clients_refuse_a_reserved_member_that_is_not_zero) {
    tw_client_error error;
    cr_assert_null(tw_client_connect(&(tw_client_desc){.url = "", .reserved[3] = "x"}, &error));
    cr_assert(strstr(error.message, "`reserved`"));
    const tw_play_client_desc players[] = {{.reserved[3] = "x"}, {.handlers.reserved[3] = "x"}};
    for (size_t i = 0; i < sizeof players / sizeof *players; i++) {
        const char *cause;
        cr_assert_null(tw_play_client_create(&players[i], &cause));
        cr_assert(strstr(cause, "`reserved`"));
    }
}
