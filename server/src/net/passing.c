/* Passes a client's socket from one process's listener to another's, with what has been read of it. */
#include <string.h>
#include <unistd.h>

#include "base/packet.h"
#include "net/state.h"

enum { MOST_INPUT = TW_HEAD_MAX_BYTES + TW_PLAIN_READ_BYTES, RECEIVES_PER_TURN = 16 };

/* A packet is the peer's address, and then the input. */
bool tw_net_socket_pass(tw_net_socket *socket, int inlet) {
    tw_bytes packet = {0};
    tw_bytes_append(&packet, &socket->peer, sizeof socket->peer);
    tw_bytes_append(&packet, socket->input.data, socket->input.size);
    bool passed = !packet.failed && tw_packet_send(inlet, packet.data, packet.size, socket->descriptor);
    tw_bytes_free(&packet);
    return passed;
}

tw_routing tw_net_socket_route(tw_net_socket *socket, const tw_head *head, tw_problem *refusal) {
    const tw_listener_desc *desc = &socket->listener->desc;
    const char *path = desc->handlers.route ? tw_guard_strip_prefix(socket->listener, head->path) : NULL;
    if (!path) return TW_ROUTING_KEEP;
    if (!tw_guard_check(socket, head, refusal)) return TW_ROUTING_REFUSE;
    tw_routing routing = desc->handlers.route(desc->context, socket, path, refusal);
    if (routing != TW_ROUTING_PASSED) return routing;
    int descriptor = socket->descriptor;
    tw_net_socket_free(socket);
    close(descriptor);
    return routing;
}

bool tw_sockets_receive(tw_listener *listener, int inlet) {
    for (int received = 0; received < RECEIVES_PER_TURN; received++) {
        if (!tw_sockets_make_room(listener)) return false;
        uint8_t *packet = tw_listener_scratch(listener, sizeof(tw_ip) + MOST_INPUT);
        int descriptor = -1;
        ssize_t size = packet ? tw_packet_receive(inlet, packet, sizeof(tw_ip) + MOST_INPUT, &descriptor) : 0;
        if (size <= 0) return size < 0;
        if (descriptor < 0 && listener->desc.handlers.on_knock)
            listener->desc.handlers.on_knock(listener->desc.context);
        if (descriptor < 0) continue; /* Or else this process had no room for it. */

        tw_ip peer;
        memcpy(&peer, packet, sizeof peer);
        tw_net_socket *socket = tw_net_socket_open(listener, descriptor, peer);
        if (!socket) continue;
        tw_bytes_append(&socket->input, packet + sizeof peer, (size_t)size - sizeof peer);
        if (tw_plain_start(socket)) tw_plain_serve(socket);
    }
    return true;
}
