/* Any bytes as a file of keys: they give keys or a reason. */
#include <assert.h>

#include "play/keys.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_ticket_keys keys = {0};
    tw_problem problem = {0};
    bool parsed = tw_ticket_keys_parse(&keys, data, size, &problem);
    assert(parsed == (keys.count > 0) && parsed == !problem.message[0]);
    tw_ticket_keys_clear(&keys);
    return 0;
}
