/* Reads and edits a shared object's bytes, for loading a copy of it. Safe on any bytes. */
#pragma once

#include <link.h>
#include <tickwire/codec.h>

/* A view of bytes, which must be aligned as by malloc. */
typedef struct tw_elf {
    uint8_t *bytes;
    size_t size;
    ElfW(Ehdr) * header;
    ElfW(Phdr) * segments;
    size_t segment_count;
    ElfW(Dyn) * entries; /* Of the dynamic section. */
    size_t entry_count;
    const char *strings; /* Those that the entries name. */
    size_t strings_size;
} tw_elf;

/* Whether it starts as a shared object, but ends too soon: a linker may still be writing it. */
bool tw_elf_is_cut_short(const uint8_t *bytes, size_t size);

/* False if it is no shared object of this machine's kind, which the system's loader can then say. */
bool tw_elf_parse(uint8_t *bytes, size_t size, tw_elf *elf);

/* The text of the nth entry with that tag, such as DT_NEEDED; NULL past the last. */
const char *tw_elf_text(const tw_elf *elf, ElfW(Sxword) tag, size_t index);

/* Makes the symbols that g++ marks as unique in the process merely weak, as clang leaves them. Otherwise a `static
 * inline` member, or a static in an inline function, is for ever that of the first library that had it. */
void tw_elf_weaken_unique(tw_elf *elf);

/* Returns the text to put in place of that of a DT_NEEDED, DT_RPATH or DT_RUNPATH entry, or NULL to keep it. */
typedef const char *tw_elf_rename_function(void *context, ElfW(Sxword) tag, const char *text);

/* Edits the bytes, and fills `tail` with what must be appended to them, if anything. The view is of no use after it. */
void tw_elf_rename(tw_elf *elf, tw_elf_rename_function *rename, void *context, tw_bytes *tail);
