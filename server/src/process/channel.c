/* On the socket a message is its size in 8 bytes, a head, a head for each part of the snapshot, the value as
 * MessagePack, and the parts. Both ends are the same program, so numbers go as they lie in memory. */
#include "process/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <tickwire/codec.h>
#include <unistd.h>

#include "base/clock.h"

#define MAX_MESSAGE_BYTES (UINT64_C(1) << 36)
enum { GATHERED_BYTES = 64 << 10 }; /* Smaller parts are sent together. */

typedef struct head {
    uint64_t value_size, part_count;
} head;

typedef struct part_head {
    uint64_t size, element_size;
} part_head;

tw_message tw_message_create(const char *type) {
    tw_message message = {.document = tw_document_create(0), .type = type};
    message.value = tw_value_map(message.document);
    tw_value_put_string(message.value, "type", type);
    return message;
}

bool tw_message_is(const tw_message *message, const char *type) { return strcmp(message->type, type) == 0; }

void tw_message_free(tw_message *message) {
    tw_document_destroy(message->document);
    tw_snapshot_destroy(message->snapshot);
    *message = (tw_message){0};
}

void tw_channel_open(tw_channel *channel, int socket) {
    channel->socket = socket;
    pthread_mutex_init(&channel->sending, NULL);
}

void tw_channel_close(tw_channel *channel) {
    close(channel->socket);
    pthread_mutex_destroy(&channel->sending);
}

void tw_channel_set_patience(tw_channel *channel, int64_t patience) {
    struct timeval time = {.tv_sec = patience / TW_SECOND, .tv_usec = patience % TW_SECOND / 1000};
    setsockopt(channel->socket, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof time);
    setsockopt(channel->socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time);
}

/* ---- Sending ---- */

static bool write_all(int socket, const uint8_t *bytes, size_t size) {
    while (size) {
        ssize_t written = send(socket, bytes, size, MSG_NOSIGNAL);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

static bool flush(int socket, tw_bytes *gathered) {
    bool written = !gathered->failed && write_all(socket, gathered->data, gathered->size);
    gathered->size = 0;
    return written;
}

/* Appends all that comes before the parts. */
static bool encode_front(const tw_message *message, tw_bytes *out) {
    tw_snapshot_info snapshot = message->snapshot ? tw_snapshot_inspect(message->snapshot) : (tw_snapshot_info){0};
    uint64_t size = 0;
    head front = {.part_count = snapshot.part_count};
    tw_bytes_append(out, &size, sizeof size);
    tw_bytes_append(out, &front, sizeof front);
    for (uint32_t i = 0; i < snapshot.part_count; i++) {
        tw_snapshot_part part = tw_snapshot_part_at(message->snapshot, i);
        tw_bytes_append(out, &(part_head){part.size, part.element_size}, sizeof(part_head));
    }
    size_t value_start = out->size;
    if (tw_document_failed(message->document) || !tw_codec_encode(message->value, TW_ENCODING_MSGPACK, out))
        return false;
    front.value_size = out->size - value_start;
    size = out->size - sizeof size + snapshot.size;
    memcpy(out->data, &size, sizeof size);
    memcpy(out->data + sizeof size, &front, sizeof front);
    return true;
}

static bool write_message(int socket, const tw_snapshot *snapshot, tw_bytes *gathered) {
    uint32_t count = snapshot ? tw_snapshot_inspect(snapshot).part_count : 0;
    for (uint32_t i = 0; i < count; i++) {
        tw_snapshot_part part = tw_snapshot_part_at(snapshot, i);
        if (gathered->size + part.size > GATHERED_BYTES && !flush(socket, gathered)) return false;
        if (part.size <= GATHERED_BYTES) tw_bytes_append(gathered, part.data, part.size);
        else if (!write_all(socket, part.data, part.size)) return false;
    }
    return flush(socket, gathered);
}

bool tw_channel_send(tw_channel *channel, tw_message *message) {
    tw_bytes gathered = {0};
    bool encoded = encode_front(message, &gathered);
    pthread_mutex_lock(&channel->sending);
    bool sent = encoded && write_message(channel->socket, message->snapshot, &gathered);
    if (!sent) shutdown(channel->socket, SHUT_WR);
    pthread_mutex_unlock(&channel->sending);
    tw_bytes_free(&gathered);
    tw_message_free(message);
    return sent;
}

/* ---- Receiving ---- */

static bool read_all(int socket, void *into, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = recv(socket, (uint8_t *)into + done, size - done, MSG_WAITALL);
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) return false;
        done += (size_t)count;
    }
    return true;
}

static tw_snapshot *decode_snapshot(const uint8_t *heads, uint32_t count, const uint8_t *bytes, size_t size) {
    tw_snapshot_part *parts = calloc(count, sizeof *parts);
    uint32_t listed = 0;
    for (; parts && listed < count; listed++) {
        part_head part;
        memcpy(&part, heads + listed * sizeof part, sizeof part);
        if (part.size > size) break;
        parts[listed] = (tw_snapshot_part){bytes, part.size, (uint32_t)part.element_size};
        bytes += part.size;
        size -= part.size;
    }
    tw_snapshot *snapshot = listed == count && !size ? tw_snapshot_from_parts(parts, count, NULL) : NULL;
    free(parts);
    return snapshot;
}

bool tw_message_decode(const void *bytes, size_t size, tw_message *message) {
    *message = (tw_message){0};
    head front;
    if (size < sizeof front) return false;
    memcpy(&front, bytes, sizeof front);
    size -= sizeof front;
    if (front.part_count > size / sizeof(part_head)) return false;
    size -= front.part_count * sizeof(part_head);
    if (front.value_size > size) return false;
    size -= front.value_size;

    const uint8_t *heads = (const uint8_t *)bytes + sizeof front, *value = heads + front.part_count * sizeof(part_head);
    message->document = tw_document_create(0);
    message->value = tw_codec_decode(message->document, TW_ENCODING_MSGPACK, value, front.value_size, 0, NULL);
    message->type = tw_value_get_text(message->value, "type", NULL);
    if (front.part_count)
        message->snapshot = decode_snapshot(heads, (uint32_t)front.part_count, value + front.value_size, size);
    if (message->type && (front.part_count ? message->snapshot != NULL : !size)) return true;
    tw_message_free(message);
    return false;
}

bool tw_channel_receive(tw_channel *channel, tw_message *message) {
    *message = (tw_message){0};
    uint64_t size;
    uint8_t *bytes = read_all(channel->socket, &size, sizeof size) && size <= MAX_MESSAGE_BYTES ? malloc(size) : NULL;
    bool received = bytes && read_all(channel->socket, bytes, size) && tw_message_decode(bytes, size, message);
    if (!received) shutdown(channel->socket, SHUT_RDWR);
    free(bytes);
    return received;
}
