/* A game that calls the service "backend". Spawn an Order, and a job makes that call; the order's entity then gets a
 * Receipt, and with `typed` a Profile. With `--set results=N` it posts a durable result at every third tick instead,
 * and ends with the last. With `--set greets=1` it posts one as it is populated. It logs when it goes live. */
#include <stdio.h>
#include <string.h>
#include <tickwire/server.h>
#include <tickwire/service.h>

typedef struct {
    char path[64], argument[1100], method[8], bytes[32];
    bool typed, posts_result, durable;
    uint32_t attempts;
    float timeout;
} Order;
TW_COMPONENT(Order, (path), (argument), (method), (bytes), (typed), (posts_result), (durable), (attempts), (timeout));

typedef struct {
    int32_t level;
    char title[16];
} Profile;
TW_COMPONENT(Profile, (level), (title));

typedef struct {
    uint32_t number;
    char winner[16];
} Result;
TW_STRUCT(Result, (number), (winner));

typedef struct {
    tw_service_answer answer;
    char body[32];
} Receipt;
TW_COMPONENT(Receipt, (answer, tw_service_answer), (body));

TW_TAG(Placed);
TW_QUERY(Orders, (read, Order, order), (none, Placed));
TW_QUERY(Answers, (read, tw_service_call, call), (read, tw_service_answer, answer), (read, tw_service_body, body));

static const char *or_null(const char *text) { return *text ? text : NULL; }

static void place(tw_chunk *chunk) {
    Orders view = Orders_view(chunk);
    TW_EACH(chunk, i) {
        const Order *order = &view.order[i];
        const Result result = {7, "a \"team\""};
        const void *body = order->posts_result ? (const void *)&result : or_null(order->bytes);
        tw_service_ask(chunk->world, chunk->commands,
                       &(tw_service_request){.service = "backend",
                                             .method = or_null(order->method),
                                             .path = order->path,
                                             .arguments = {or_null(order->argument)},
                                             .body = body,
                                             .body_type = order->posts_result ? &Result_type : NULL,
                                             .body_size = strlen(order->bytes),
                                             .answer_type = order->typed ? &Profile_type : NULL,
                                             .target = chunk->entities[i],
                                             .durable = order->durable,
                                             .attempts = order->attempts,
                                             .timeout = order->timeout});
        tw_cmd_add(chunk->commands, chunk->entities[i], &Placed_type, NULL);
    }
}

static void file_receipts(tw_chunk *chunk) {
    Answers view = Answers_view(chunk);
    TW_EACH(chunk, i) {
        const tw_buffer *body = &view.body[i].buffer;
        Receipt receipt = {.answer = view.answer[i]};
        snprintf(receipt.body, sizeof receipt.body, "%.*s", (int)body->count, (const char *)tw_buffer_items(body));
        if (view.call[i].target.id) tw_cmd_add(chunk->commands, view.call[i].target, &Receipt_type, &receipt);
    }
}

static void post_results(tw_update *update) {
    uint32_t last = *(const uint32_t *)update->context;
#ifdef RESTLESS /* Its calls get other ids. */
    TW_SPAWN(update->world, TW_ZERO(Placed));
#endif
    const Result result = {(uint32_t)(update->tick / 3), "blue"};
    if (update->tick % 3 || result.number > last) return;
    tw_service_ask(
        update->world, NULL,
        &(tw_service_request){
            .service = "backend", .path = "/results", .body = &result, .body_type = &Result_type, .durable = true});
    if (result.number == last) TW_SPAWN(update->world, TW_ZERO(tw_shutdown));
}

static void setup(tw_world *world) {
    tw_service_declare(world, "backend");
    const tw_type *types[] = {&Profile_type, &Result_type, &Receipt_type, &tw_shutdown_type};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) tw_type_register(world, types[i]);
    tw_system_add(world,
                  &(tw_system_desc){.name = "Place", .query = &Orders_query, .each_chunk = place, .parallel = true});
    tw_system_add(world, &(tw_system_desc){.name = "File", .query = &Answers_query, .each_chunk = file_receipts});
    tw_system *post = tw_system_add(
        world, &(tw_system_desc){.name = "Post", .update = post_results, .context_size = sizeof(uint32_t)});
    if (post) *(uint32_t *)tw_system_context(post) = (uint32_t)tw_parameter_integer(world, "results", 0, 0, 1000000);
}

static void populate(tw_world *world) {
    if (!tw_parameter_integer(world, "greets", 0, 0, 1)) return;
    tw_service_ask(world, NULL,
                   &(tw_service_request){.service = "backend", .method = "POST", .path = "/hello", .durable = true});
}

static void on_live(tw_world *world, bool live) {
    (void)world;
    if (live) fputs("patron is live\n", stderr);
}

TW_MODULE(.name = "patron", .setup = setup, .populate = populate, .on_live = on_live);
