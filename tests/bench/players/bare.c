/* The least that a server could spend on players: libwebsockets on libuv, sending each client the same ready-made frame
 * 20 times a second. It speaks just enough of the player protocol for `tickwire bots`.
 *
 * usage: bench_bare_players BYTES    It prints its port, and runs until it is killed. */
#include <libwebsockets.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/play_wire.h>
#include <uv.h>

enum { FRAME_HZ = 20, MAX_CLIENTS = 8192, MAX_BYTES = 60000, FRAME_HEAD = 24, TICK_AT = 3 };

typedef struct client {
    struct lws *wsi;
    size_t place; /* In `clients`, plus one; 0 before its hello. */
} client;

static client *clients[MAX_CLIENTS];
static size_t client_count;
static uint8_t frame[LWS_PRE + MAX_BYTES];
static size_t frame_size;
static uint32_t tick;

/* A frame about nothing, with its padding in an element that clients pass over. */
static void prepare_frame(size_t size) {
    static const uint8_t head[FRAME_HEAD] = {0x9d, TW_PLAY_FRAME, 0xce, 0,    0,    0, 0,    0,
                                             0xc2, 0xc0,          0xc4, 0,    0xc4, 0, 0xc4, 0,
                                             0x90, 0x90,          0x90, 0x90, 0xc6, 0, 0,    0};
    uint8_t *bytes = memcpy(frame + LWS_PRE, head, sizeof head);
    size_t padding = size - FRAME_HEAD - 1;
    bytes[FRAME_HEAD - 1] = (uint8_t)(padding >> 8);
    bytes[FRAME_HEAD] = (uint8_t)padding;
    frame_size = size;
}

static void on_tick(uv_timer_t *timer) {
    (void)timer;
    tick++;
    for (int i = 0; i < 4; i++) frame[LWS_PRE + TICK_AT + i] = (uint8_t)(tick >> (24 - 8 * i));
    for (size_t i = 0; i < client_count; i++) {
        if (!lws_partial_buffered(clients[i]->wsi))
            lws_write(clients[i]->wsi, frame + LWS_PRE, frame_size, LWS_WRITE_BINARY);
    }
}

static void send_json(struct lws *wsi, const char *text) {
    tw_document *document = tw_document_create(0);
    tw_bytes bytes = {0};
    tw_bytes_append(&bytes, frame, LWS_PRE);
    tw_codec_encode(tw_codec_decode(document, TW_ENCODING_JSON, text, strlen(text), 0, NULL), TW_ENCODING_MSGPACK,
                    &bytes);
    lws_write(wsi, bytes.data + LWS_PRE, bytes.size - LWS_PRE, LWS_WRITE_BINARY);
    tw_bytes_free(&bytes);
    tw_document_destroy(document);
}

static void welcome(client *self, struct lws *wsi) {
    char text[256];
    snprintf(text, sizeof text,
             "[16,{\"player\":\"bot\",\"tick\":%u,\"hz\":%d,\"frame_hz\":%d,"
             "\"schema\":{\"components\":[],\"events\":[],\"commands\":[]}}]",
             tick, FRAME_HZ, FRAME_HZ);
    send_json(wsi, text);
    clients[client_count++] = self;
    *self = (client){wsi, client_count};
}

/* `ping` has its time, a double, in nine bytes after its kind. */
static void pong(struct lws *wsi, const uint8_t *ping) {
    uint8_t bytes[LWS_PRE + 16] = {[LWS_PRE] = 0x93, TW_PLAY_PONG};
    memcpy(bytes + LWS_PRE + 2, ping + 2, 9);
    memcpy(bytes + LWS_PRE + 11, frame + LWS_PRE + TICK_AT - 1, 5);
    lws_write(wsi, bytes + LWS_PRE, 16, LWS_WRITE_BINARY);
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in, size_t size) {
    client *self = user;
    const uint8_t *message = in;
    if (reason == LWS_CALLBACK_CLOSED && self->place) {
        clients[self->place - 1] = clients[--client_count];
        clients[self->place - 1]->place = self->place;
    }
    if (reason != LWS_CALLBACK_RECEIVE || size < 2) return 0;
    if (message[1] == TW_PLAY_HELLO && !self->place && client_count < MAX_CLIENTS) welcome(self, wsi);
    if (message[1] == TW_PLAY_PING && size >= 11 && !lws_partial_buffered(wsi)) pong(wsi, message);
    return message[1] == TW_PLAY_LEAVE ? -1 : 0;
}

int main(int argc, char **argv) {
    size_t size = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (size <= FRAME_HEAD || size > MAX_BYTES) {
        fprintf(stderr, "usage: bench_bare_players BYTES, from %d to %d\n", FRAME_HEAD + 1, MAX_BYTES);
        return 2;
    }
    prepare_frame(size);
    uv_loop_t *loop = uv_default_loop();
    const struct lws_protocols protocols[] = {{.name = TW_PLAY_SUBPROTOCOL,
                                               .callback = on_event,
                                               .per_session_data_size = sizeof(client),
                                               .rx_buffer_size = 2048,
                                               .tx_packet_size = 1 << 20},
                                              {0}};
    lws_set_log_level(LLL_ERR, NULL);
    struct lws_context *context = lws_create_context(
        &(struct lws_context_creation_info){.options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_DISABLE_IPV6,
                                            .foreign_loops = (void *[]){loop},
                                            .iface = "127.0.0.1",
                                            .protocols = protocols,
                                            .gid = -1,
                                            .uid = -1});
    if (!context) return 1;
    printf("%d\n", lws_get_vhost_listen_port(lws_get_vhost_by_name(context, "default")));
    fflush(stdout);

    uv_timer_t timer;
    uv_timer_init(loop, &timer);
    uv_timer_start(&timer, on_tick, 0, 1000 / FRAME_HZ);
    uv_run(loop, UV_RUN_DEFAULT);
    return 0;
}
