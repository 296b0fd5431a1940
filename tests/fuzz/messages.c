/* Fuzzes the inspection protocol from a client's bytes to a world and back, with no socket and no thread between.
 * An input is one client's messages. Every reply must be readable, and a request that fails must leave the world's hash
 * as it was. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/tickwire.h>

#include "app/settings.h"
#include "history/history.h"
#include "loop/pace.h"
#include "message_mutator.h"
#include "rpc/state.h"
#include "search/methods.h"

typedef struct {
    float x, y;
} Position;
TW_COMPONENT(Position, (x), (y));

typedef struct {
    int32_t hp;
    tw_entity attacker;
} Health;
TW_COMPONENT(Health, (hp), (attacker));

typedef struct {
    uint16_t item;
} Bag;
TW_BUFFER(Bag, 2, (item));

TW_TAG(Frozen);
TW_QUERY(Movers, (write, Position, position), (none, Frozen));
TW_QUERY(Hurt, (changed, Health, health));

static void move(tw_chunk *chunk) {
    Movers movers = Movers_view(chunk);
    TW_EACH(chunk, i) movers.position[i].x += 1;
}

static void reap(tw_chunk *chunk) {
    Hurt hurt = Hurt_view(chunk);
    TW_EACH(chunk, i)
        if (hurt.health[i].hp < 0) tw_cmd_destroy(chunk->commands, chunk->entities[i]);
}

static void setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Move", .query = &Movers_query, .each_chunk = move});
    tw_system_add(world, &(tw_system_desc){.name = "Reap", .query = &Hurt_query, .each_chunk = reap});
}

static void populate(tw_world *world) {
    tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Position), TW_ZERO(Health)), 3, NULL);
    tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Position), TW_ZERO(Bag), TW_ZERO(Frozen)), 2, NULL);
}

TW_MODULE(.name = "fuzz", .setup = setup, .populate = populate);

static tw_settings settings;
static tw_game *game;
static tw_rpc *rpc;

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "%s\n", what);
    abort();
}

static void start(void) {
    tw_server_desc desc = {.module = &tw_module_entry,
                           .workers = 1,
                           .memory_mb = 64,
                           .request_entities = 500,
                           .verbosity = TW_VERBOSITY_QUIET};
    tw_problem problem = {.message = "out of memory"};
    require(tw_settings_read(&settings, &desc, &problem) && (game = tw_settings_load_game(&desc, &problem)),
            problem.message);
    /* History's methods work in other processes, so a finding there would not repeat. */
    const tw_method_slice *slices[32] = {0}, **kept = slices;
    for (const tw_method_slice *const *slice = tw_server_slices; *slice; slice++) {
        if (*slice != &tw_history_methods && *slice != &tw_search_methods) *kept++ = *slice;
    }
    rpc = tw_rpc_create(&(tw_rpc_desc){.access = {.listen = "127.0.0.1:0", .limits = {.batch = 8, .streams = 4}},
                                       .slices = slices,
                                       .heartbeat = tw_heartbeat_create()},
                        &problem);
    require(rpc && rpc->heartbeat, problem.message);
}

static void check_last_message(void) {
    /* The description is always the same, and slow to decode. */
    if (!rpc->encoded.size || rpc->encoded.size > 20000) return;
    tw_document *document = tw_document_create(0);
    tw_encoding encoding = rpc->encoded.data[0] < 0x80 ? TW_ENCODING_JSON : TW_ENCODING_MSGPACK;
    tw_codec_error error;
    require(tw_codec_decode(document, encoding, rpc->encoded.data, rpc->encoded.size, 0, &error) || error.limit,
            error.message);
    tw_document_destroy(document);
    rpc->encoded.size = 0;
}

static void exchange(tw_stage *stage, tw_session *session, const message *sent) {
    bool still = tw_stage_is_paused(stage) && !session->request_count;
    uint64_t hash = tw_world_hash(tw_stage_world(stage)), successes = rpc->call_count - rpc->error_count;
    tw_request_receive(session, sent->data, sent->size, sent->encoding);
    tw_stage_turn(stage);
    tw_rpc_deliver(rpc);
    check_last_message();
    bool all_failed = !session->request_count && rpc->call_count - rpc->error_count == successes;
    require(!still || !all_failed || tw_world_hash(tw_stage_world(stage)) == hash,
            "a failed request changed the world");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!rpc) start();
    tw_problem problem = {.message = "cannot populate"};
    tw_stage *stage = tw_stage_create(&(tw_stage_desc){.config = &settings.config, .game = game, .epoch = 1}, &problem);
    require(stage && tw_module_populate(tw_stage_world(stage)) == TW_OK, problem.message);
    tw_stage_settle(stage);
    tw_heartbeat_beat(rpc->heartbeat, &(tw_heartbeat_state){0});
    rpc->inbox = tw_stage_inbox(stage);
    tw_session *session = tw_session_open(rpc, NULL, true, NULL);

    message messages[MAX_MESSAGES];
    size_t count = split_messages(data, size, messages);
    for (size_t i = 0; i < count; i++) exchange(stage, session, &messages[i]);

    tw_session_close(session);
    tw_stage_destroy(stage);
    tw_frames_send(rpc);
    tw_rpc_deliver(rpc);
    return 0;
}
