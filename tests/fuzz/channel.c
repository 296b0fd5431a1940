/* Any bytes as a message from a child process: they are refused, or give a message with a type. */
#include <stdlib.h>

#include "process/channel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_message message;
    if (tw_message_decode(data, size, &message) != (message.type != NULL)) abort();
    if (message.snapshot && tw_snapshot_inspect(message.snapshot).size > size) abort();
    tw_message_free(&message);
    return 0;
}
