/* Any bytes as a shared object: reading and editing them stays within them. */
#include "code/elf.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *rename_some(void *context, ElfW(Sxword) tag, const char *text) {
    (void)context, (void)tag;
    return strlen(text) % 2 ? "/another/name" : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *bytes = size ? malloc(size) : NULL;
    if (!bytes) return 0;
    memcpy(bytes, data, size);
    tw_elf_is_cut_short(bytes, size);
    tw_elf elf;
    tw_bytes tail = {0};
    if (tw_elf_parse(bytes, size, &elf)) {
        const char *name;
        for (size_t i = 0; (name = tw_elf_text(&elf, DT_NEEDED, i)); i++) tw_bytes_append(&tail, name, strlen(name));
        tail.size = 0;
        tw_elf_weaken_unique(&elf);
        tw_elf_rename(&elf, rename_some, NULL, &tail);
    }
    tw_bytes_free(&tail);
    free(bytes);
    return 0;
}
