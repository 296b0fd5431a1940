/* Whole messages between two processes, each perhaps with a descriptor, over a pair of SOCK_SEQPACKET sockets. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* A pair that never blocks and is closed at exec. On failure errno has the cause. */
bool tw_packet_pair_open(int pair[2]);

/* `descriptor` is -1 for none, and stays the caller's. False if the other end has gone or has too much waiting. */
bool tw_packet_send(int socket, const void *data, size_t size, int descriptor);

/* The size of the next message; 0 if the other end has gone; -1 if none waits. One that does not fit is passed over.
 * `*descriptor` becomes the caller's, or -1. */
ssize_t tw_packet_receive(int socket, void *data, size_t capacity, int *descriptor);

/* The same with several descriptors. Those that did not come, or for which this process had no room, are -1. */
enum { TW_PACKET_MAX_DESCRIPTORS = 4 };
bool tw_packet_send_many(int socket, const void *data, size_t size, const int *descriptors, size_t count);
ssize_t tw_packet_receive_many(int socket, void *data, size_t capacity, int *descriptors, size_t count);
