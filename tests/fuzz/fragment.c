/* The headers of websocket frames, as the bots read them. One that is whole lies within the bytes. */
#include <stdlib.h>

#include "client/fragment.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_fragment fragment = tw_fragment_read(data, size);
    bool is_control = !fragment.malformed && fragment.opcode >= TW_OPCODE_CLOSE;
    if (fragment.header_size > size || (is_control && fragment.size > TW_MAX_CONTROL_SIZE)) abort();
    return 0;
}
