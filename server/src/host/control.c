/* Messages as MessagePack, one to a packet. */
#include "host/control.h"

#include <string.h>
#include <tickwire/codec.h>
#include <unistd.h>

#include "base/packet.h"

enum { MAX_BYTES = 128 << 10, MAX_VALUES = 4096 };

tw_value *tw_control_create(const char *type) {
    tw_document *document = tw_document_create(0);
    tw_value *message = tw_value_map(document);
    if (!message) tw_document_destroy(document);
    tw_value_put_string(message, "type", type);
    return message;
}

bool tw_control_send(int socket, tw_value *message, int descriptor) {
    if (!message) return false;
    tw_bytes bytes = {0};
    bool sent = !tw_document_failed(tw_value_document(message)) &&
                tw_codec_encode(message, TW_ENCODING_MSGPACK, &bytes) && bytes.size <= MAX_BYTES &&
                tw_packet_send(socket, bytes.data, bytes.size, descriptor);
    tw_bytes_free(&bytes);
    tw_document_destroy(tw_value_document(message));
    return sent;
}

tw_control_outcome tw_control_receive(int socket, tw_control_message *message) {
    char bytes[MAX_BYTES];
    *message = (tw_control_message){0};
    ssize_t size = tw_packet_receive(socket, bytes, sizeof bytes, &message->descriptor);
    if (size <= 0) {
        tw_control_free(message);
        return size < 0 ? TW_CONTROL_NONE_WAITS : TW_CONTROL_CLOSED;
    }
    message->document = tw_document_create(0);
    message->value = tw_codec_decode(message->document, TW_ENCODING_MSGPACK, bytes, (size_t)size, MAX_VALUES, NULL);
    return TW_CONTROL_RECEIVED;
}

bool tw_control_is(const tw_control_message *message, const char *type) {
    return strcmp(tw_value_get_text(message->value, "type", ""), type) == 0;
}

void tw_control_free(tw_control_message *message) {
    tw_document_destroy(message->document);
    if (message->descriptor >= 0) close(message->descriptor);
    *message = (tw_control_message){.descriptor = -1};
}
