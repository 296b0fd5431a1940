/* A recorded schema as JSON, a NUL, and a player's action: neither may lead the adapter outside its bytes. */
#include <string.h>

#include "history/adapter.h"

#define GROWN
#include "../modules/rovers.c" /* NOLINT(bugprone-suspicious-include) */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static tw_world *world;
    if (!world) {
        world = tw_world_create(NULL);
        tw_module_setup(world, &tw_module_entry);
    }
    const uint8_t *end = size ? memchr(data, '\0', size) : NULL;
    if (!end) return 0;
    size_t schema_size = (size_t)(end - data);
    tw_document *document = tw_document_create(0);
    tw_action_adapter adapter = {.schema = tw_codec_decode(document, TW_ENCODING_JSON, data, schema_size, 0, NULL)};
    /* Twice, since an action that creates a player bears on the next. */
    for (int round = 0; round < 2; round++)
        tw_action_adapt(&adapter, world,
                        &(tw_entry){.kind = TW_ENTRY_PLAYER, .data = end + 1, .size = size - schema_size - 1});
    tw_action_adapter_free(&adapter);
    tw_document_destroy(document);
    return 0;
}
