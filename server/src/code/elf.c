/* New names need room, so they go in a second table of strings. That and a longer table of segments make one more
 * segment, after the file's end. */
#include "code/elf.h"

#include <string.h>

enum { LARGEST_PAGE = 65536 };

/* The `count` items at an offset, or NULL if they are not all in the file. */
static void *find_items(const tw_elf *elf, uint64_t offset, uint64_t count, size_t item_size, size_t alignment) {
    bool fits = offset <= elf->size && count <= (elf->size - offset) / item_size && offset % alignment == 0;
    return fits ? elf->bytes + offset : NULL;
}
#define ITEMS(elf, T, offset, count) ((T *)find_items(elf, offset, count, sizeof(T), _Alignof(T)))

/* UINT64_MAX for an address that the file does not have. */
static uint64_t offset_of(const tw_elf *elf, uint64_t address) {
    for (const ElfW(Phdr) *segment = elf->segments; segment < elf->segments + elf->segment_count; segment++) {
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
            return segment->p_offset + (address - segment->p_vaddr);
        }
    }
    return UINT64_MAX;
}

static ElfW(Dyn) * find_entry(const tw_elf *elf, ElfW(Sxword) tag, size_t index) {
    for (size_t i = 0; i < elf->entry_count && elf->entries[i].d_tag != DT_NULL; i++) {
        if (elf->entries[i].d_tag == tag && index-- == 0) return &elf->entries[i];
    }
    return NULL;
}

static const char *text_at(const tw_elf *elf, uint64_t offset) {
    bool is_whole = offset < elf->strings_size && memchr(elf->strings + offset, '\0', elf->strings_size - offset);
    return is_whole ? elf->strings + offset : NULL;
}

bool tw_elf_is_cut_short(const uint8_t *bytes, size_t size) {
    ElfW(Ehdr) header;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0) return false;
    memcpy(&header, bytes, sizeof header);
    return header.e_shoff > size || (size_t)header.e_shnum * header.e_shentsize > size - header.e_shoff;
}

bool tw_elf_parse(uint8_t *bytes, size_t size, tw_elf *elf) {
    *elf = (tw_elf){.size = size};
    elf->bytes = bytes;
    const ElfW(Ehdr) *header = elf->header = ITEMS(elf, ElfW(Ehdr), 0, 1);
    if (!header || memcmp(bytes, ELFMAG, SELFMAG) != 0 || header->e_phentsize != sizeof(ElfW(Phdr))) return false;
    elf->segment_count = header->e_phnum;
    elf->segments = ITEMS(elf, ElfW(Phdr), header->e_phoff, elf->segment_count);
    for (size_t i = 0; elf->segments && i < elf->segment_count; i++) {
        if (elf->segments[i].p_type != PT_DYNAMIC) continue;
        elf->entry_count = elf->segments[i].p_filesz / sizeof(ElfW(Dyn));
        elf->entries = ITEMS(elf, ElfW(Dyn), elf->segments[i].p_offset, elf->entry_count);
    }
    if (!elf->entries) return false;
    const ElfW(Dyn) *strings = find_entry(elf, DT_STRTAB, 0), *strings_size = find_entry(elf, DT_STRSZ, 0);
    if (!strings || !strings_size) return false;
    elf->strings_size = strings_size->d_un.d_val;
    elf->strings = ITEMS(elf, char, offset_of(elf, strings->d_un.d_ptr), elf->strings_size);
    return elf->strings != NULL;
}

const char *tw_elf_text(const tw_elf *elf, ElfW(Sxword) tag, size_t index) {
    const ElfW(Dyn) *entry = find_entry(elf, tag, index);
    return entry ? text_at(elf, entry->d_un.d_val) : NULL;
}

/* ---- Editing ---- */

void tw_elf_weaken_unique(tw_elf *elf) {
    size_t section_count = elf->header->e_shnum;
    const ElfW(Shdr) *sections = ITEMS(elf, ElfW(Shdr), elf->header->e_shoff, section_count);
    for (size_t i = 0; sections && i < section_count; i++) {
        if (sections[i].sh_type != SHT_DYNSYM) continue;
        size_t count = sections[i].sh_size / sizeof(ElfW(Sym));
        ElfW(Sym) *symbols = ITEMS(elf, ElfW(Sym), sections[i].sh_offset, count);
        for (size_t k = 0; symbols && k < count; k++) {
            unsigned char info = symbols[k].st_info;
            if (ELF64_ST_BIND(info) == STB_GNU_UNIQUE)
                symbols[k].st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(info));
        }
        return;
    }
}

typedef struct renaming {
    tw_elf *elf;
    tw_elf_rename_function *rename;
    void *context;
    tw_bytes strings; /* The old table, and then the new texts. */
} renaming;

/* Returns where the text is to be found from now on. */
static uint64_t rename_text(renaming *self, ElfW(Sxword) tag, uint64_t offset) {
    const char *text = text_at(self->elf, offset);
    const char *renamed = text ? self->rename(self->context, tag, text) : NULL;
    if (!renamed) return offset;
    if (!self->strings.size) tw_bytes_append(&self->strings, self->elf->strings, self->elf->strings_size);
    offset = self->strings.size;
    tw_bytes_append(&self->strings, renamed, strlen(renamed) + 1);
    return offset;
}

/* The versions that are needed of a library are listed under its name. */
static void rename_version_needs(renaming *self, uint64_t offset) {
    for (ElfW(Verneed) * need; (need = ITEMS(self->elf, ElfW(Verneed), offset, 1)); offset += need->vn_next) {
        need->vn_file = (ElfW(Word))rename_text(self, DT_NEEDED, need->vn_file);
        if (!need->vn_next) break;
    }
}

static uint64_t round_up(uint64_t number) { return (number + LARGEST_PAGE - 1) / LARGEST_PAGE * LARGEST_PAGE; }

/* Appends the segment to `tail`, and returns the address of the strings in it. */
static uint64_t add_segment(tw_elf *elf, const tw_bytes *strings, tw_bytes *tail) {
    static const uint8_t zeros[LARGEST_PAGE];
    size_t segment_count = elf->segment_count, table_size = (segment_count + 1) * sizeof(ElfW(Phdr));
    ElfW(Phdr) added = {.p_type = PT_LOAD, .p_flags = PF_R, .p_offset = round_up(elf->size), .p_align = LARGEST_PAGE};
    added.p_filesz = added.p_memsz = table_size + strings->size;
    for (const ElfW(Phdr) *segment = elf->segments; segment < elf->segments + segment_count; segment++) {
        uint64_t end = round_up(segment->p_vaddr + segment->p_memsz);
        if (segment->p_type == PT_LOAD && end > added.p_vaddr) added.p_vaddr = added.p_paddr = end;
    }

    tw_bytes_append(tail, zeros, added.p_offset - elf->size);
    for (size_t i = 0; i < segment_count; i++) {
        ElfW(Phdr) segment = elf->segments[i];
        if (segment.p_type == PT_PHDR) {
            segment.p_offset = added.p_offset;
            segment.p_vaddr = segment.p_paddr = added.p_vaddr;
            segment.p_filesz = segment.p_memsz = table_size;
        }
        tw_bytes_append(tail, &segment, sizeof segment);
    }
    tw_bytes_append(tail, &added, sizeof added);
    tw_bytes_append(tail, strings->data, strings->size);
    elf->header->e_phoff = added.p_offset;
    elf->header->e_phnum = (ElfW(Half))(segment_count + 1);
    return added.p_vaddr + table_size;
}

void tw_elf_rename(tw_elf *elf, tw_elf_rename_function *rename, void *context, tw_bytes *tail) {
    renaming self = {elf, rename, context};
    ElfW(Dyn) *strings = find_entry(elf, DT_STRTAB, 0), *strings_size = find_entry(elf, DT_STRSZ, 0);
    const ElfW(Dyn) *version_needs = find_entry(elf, DT_VERNEED, 0);
    if (version_needs) rename_version_needs(&self, offset_of(elf, version_needs->d_un.d_ptr));
    for (ElfW(Dyn) *entry = elf->entries; entry < elf->entries + elf->entry_count; entry++) {
        if (entry->d_tag == DT_NEEDED || entry->d_tag == DT_RPATH || entry->d_tag == DT_RUNPATH) {
            entry->d_un.d_val = rename_text(&self, entry->d_tag, entry->d_un.d_val);
        }
    }
    if (self.strings.size && strings && strings_size) {
        strings->d_un.d_ptr = add_segment(elf, &self.strings, tail);
        strings_size->d_un.d_val = self.strings.size;
    }
    tail->failed |= self.strings.failed;
    tw_bytes_free(&self.strings);
}
