/* sendmsg and recvmsg, with SCM_RIGHTS. */
#include "base/packet.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union control_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(TW_PACKET_MAX_DESCRIPTORS * sizeof(int))];
} control_space;

bool tw_packet_pair_open(int pair[2]) {
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) == 0;
}

bool tw_packet_send_many(int socket, const void *data, size_t size, const int *descriptors, size_t count) {
    assert(count <= TW_PACKET_MAX_DESCRIPTORS);
    control_space control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)data, size}, .msg_iovlen = 1};
    if (count) {
        control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), descriptors, count * sizeof(int));
        message.msg_control = control.bytes;
        message.msg_controllen = CMSG_SPACE(count * sizeof(int));
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

ssize_t tw_packet_receive_many(int socket, void *data, size_t capacity, int *descriptors, size_t count) {
    assert(count <= TW_PACKET_MAX_DESCRIPTORS);
    for (;;) {
        control_space control = {.bytes = {0}};
        struct msghdr message = {.msg_iov = &(struct iovec){data, capacity},
                                 .msg_iovlen = 1,
                                 .msg_control = control.bytes,
                                 .msg_controllen = CMSG_LEN(count * sizeof(int))};
        for (size_t i = 0; i < count; i++) descriptors[i] = -1;
        ssize_t size = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
        /* A reset says only that the other end left something unread. What it had sent is still to come. */
        if (size < 0 && (errno == EINTR || errno == ECONNRESET)) continue;
        if (size < 0) return errno == EAGAIN ? -1 : 0;
        if (CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_RIGHTS)
            memcpy(descriptors, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
        if (!(message.msg_flags & MSG_TRUNC)) return size;
        for (size_t i = 0; i < count && descriptors[i] >= 0; i++) close(descriptors[i]);
    }
}

bool tw_packet_send(int socket, const void *data, size_t size, int descriptor) {
    return tw_packet_send_many(socket, data, size, &descriptor, descriptor >= 0);
}

ssize_t tw_packet_receive(int socket, void *data, size_t capacity, int *descriptor) {
    return tw_packet_receive_many(socket, data, capacity, descriptor, 1);
}
