/* Times frame.step on a server against a bare websocket echo, in alternating rounds. One blocking client with no
 * library serves both, so that it adds as little as can be to either. Prints the two medians in microseconds.
 *
 * usage: bench_round_trip PORT */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "net/listener.h"

enum { ROUNDS = 20, TRIPS = 500, SAMPLES = ROUNDS * TRIPS };

static const char request[] = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"frame.step\"}";

static void require(bool condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "round_trip: could not %s\n", what);
    exit(1);
}

static void echo(void *context, tw_connection *connection, const uint8_t *data, size_t size, bool binary) {
    (void)context;
    tw_connection_send(connection, data, size, binary);
}

static void ignore_close(void *context, tw_connection *connection) {
    (void)context;
    (void)connection;
}

static void ignore_open(void *context, tw_connection *connection, const char *bearer) {
    (void)bearer;
    ignore_close(context, connection);
}

static int open_websocket(const char *port) {
    static const char handshake[] =
        "GET /ws HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n";
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int peer = socket(AF_INET, SOCK_STREAM, 0);
    char reply[1024] = "";
    require(connect(peer, (struct sockaddr *)&address, sizeof address) == 0 &&
                setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
                write(peer, handshake, sizeof handshake - 1) > 0 && read(peer, reply, sizeof reply - 1) > 0 &&
                strstr(reply, " 101 "),
            "open a websocket");
    return peer;
}

/* Sends one text frame with a mask of zeros, and reads one frame that must contain `expected`. */
static int64_t time_trip(int peer, const char *expected) {
    uint8_t frame[6 + sizeof request] = {0x81, 0x80 | (sizeof request - 1)}, reply[2048];
    memcpy(frame + 6, request, sizeof request);
    int64_t start = tw_monotonic_ns();
    require(write(peer, frame, sizeof frame - 1) > 0, "send");
    size_t size = 0;
    while (size < 4 || size < (reply[1] < 126 ? 2u + reply[1] : 4u + reply[2] * 256u + reply[3])) {
        ssize_t count = read(peer, reply + size, sizeof reply - size);
        require(count > 0, "receive");
        size += (size_t)count;
    }
    int64_t time = tw_monotonic_ns() - start;
    require(memmem(reply, size, expected, strlen(expected)), "find the answer in the reply");
    return time;
}

static int compare_times(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

int main(int argc, char **argv) {
    require(argc == 2, "find the port among the arguments");
    tw_problem problem;
    tw_listener *listener = tw_listener_create(
        &(tw_listener_desc){.address = "127.0.0.1:0",
                            .subprotocol = "echo",
                            .max_clients = 1,
                            .max_message_bytes = 1024,
                            .max_queued_bytes = 65536,
                            .handlers = {.on_open = ignore_open, .on_message = echo, .on_close = ignore_close}},
        &problem);
    require(listener && tw_listener_start(listener, &problem), "start the echo");
    int peers[] = {open_websocket(argv[1]), open_websocket(strrchr(tw_listener_url(listener), ':') + 1)};
    const char *expected[] = {"\"tick\":", request};

    static int64_t times[2][SAMPLES];
    for (int round = 0; round < ROUNDS; round++)
        for (int side = 0; side < 2; side++)
            for (int trip = 0; trip < TRIPS; trip++)
                times[side][round * TRIPS + trip] = time_trip(peers[side], expected[side]);
    for (int side = 0; side < 2; side++) {
        qsort(times[side], SAMPLES, sizeof **times, compare_times);
        close(peers[side]);
    }
    int middle = SAMPLES / 2;
    printf("{\"steps\": %d, \"step\": %.1f, \"echo\": %.1f}\n", SAMPLES, (double)times[0][middle] / 1000,
           (double)times[1][middle] / 1000);
    tw_listener_destroy(listener);
    return 0;
}
