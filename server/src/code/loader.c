/* The system's loader knows a library by its name, and never loads a name twice. So each of the bundle's files gets an
 * image in memory under a name that is new, and is edited to ask for the others by theirs. */
#include "code/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "code/search.h"

enum { NAME_SIZE = 64 };

typedef struct loading {
    const tw_bundle_index *index;
    char names[TW_BUNDLE_MAX_FILES][NAME_SIZE]; /* Of the images. */
    const tw_bundle_file *current;
    tw_bytes folders;
} loading;

/* By the process's number, since to a debugger that reads the name, "self" would be the debugger. */
static void name_image(int image, char name[NAME_SIZE]) {
    char process[24] = "";
    bool known = readlink("/proc/self", process, sizeof process - 1) > 0;
    snprintf(name, NAME_SIZE, "/proc/%s/fd/%d", known ? process : "self", image);
}

static int is_named(struct dl_phdr_info *library, size_t size, void *name) {
    (void)size;
    return strcmp(library->dlpi_name, name) == 0;
}

/* The name has the descriptor's number in it, so this passes over the numbers that earlier images had. */
static int create_image(char name[NAME_SIZE]) {
    int image = memfd_create("tickwire-module", MFD_CLOEXEC);
    while (image >= 0) {
        name_image(image, name);
        if (!dl_iterate_phdr(is_named, name)) break;
        int higher = fcntl(image, F_DUPFD_CLOEXEC, image + 1);
        close(image);
        image = higher;
    }
    return image;
}

/* An image has no folder of its own, so $ORIGIN is spelled out, for what the code loads by itself. */
static const char *rename_entry(void *context, ElfW(Sxword) tag, const char *text) {
    loading *self = context;
    if (tag == DT_NEEDED) {
        for (size_t i = 1; i < self->index->count; i++) {
            if (strcmp(self->index->files[i].name, text) == 0) return self->names[i];
        }
    }
    if (!strchr(text, '$')) return NULL;
    self->folders.size = 0;
    tw_search_expand(text, self->current->path, &self->folders);
    return (const char *)self->folders.data;
}

static bool write_image(loading *self, int bundle, int image) {
    size_t size = self->current->size;
    uint8_t *bytes = malloc(size + 1);
    bool written = bytes && pread(bundle, bytes, size, (off_t)self->current->offset) == (ssize_t)size;
    tw_bytes tail = {0};
    tw_elf elf;
    if (written && tw_elf_parse(bytes, size, &elf)) {
        tw_elf_weaken_unique(&elf);
        tw_elf_rename(&elf, rename_entry, self, &tail);
    }
    written = written && !tail.failed && !self->folders.failed && write(image, bytes, size) == (ssize_t)size &&
              (!tail.size || write(image, tail.data, tail.size) == (ssize_t)tail.size);
    tw_bytes_free(&tail);
    tw_bytes_free(&self->folders);
    free(bytes);
    return written;
}

/* The loader's message starts with the name of an image, which means nothing to the user. */
static bool explain(const loading *self, const char *message, tw_problem *problem) {
    for (size_t i = 0; i < self->index->count; i++) {
        size_t length = strlen(self->names[i]);
        if (strncmp(message, self->names[i], length) != 0 || message[length] != ':') continue;
        if (i == 0) return tw_problem_set(problem, "%s", message + length + strlen(": "));
        return tw_problem_set(problem, "its library %s%s", self->index->files[i].path, message + length);
    }
    return tw_problem_set(problem, "%s", message);
}

bool tw_code_load(tw_loaded_code *code, int bundle, const tw_bundle_index *index, tw_problem *problem) {
    loading self = {.index = index};
    while (code->image_count < index->count) {
        int image = create_image(self.names[code->image_count]);
        if (image < 0) return tw_problem_set(problem, "it could not be copied: %s", strerror(errno));
        code->images[code->image_count++] = image;
    }
    for (size_t i = 0; i < index->count; i++) {
        self.current = &index->files[i];
        if (!write_image(&self, bundle, code->images[i])) return tw_problem_set(problem, "it could not be copied");
    }
    code->module = dlopen(self.names[0], RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    return code->module || explain(&self, dlerror(), problem);
}

void tw_code_release(tw_loaded_code *code) {
    while (code->image_count) close(code->images[--code->image_count]);
}
