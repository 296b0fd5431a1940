/* Gathers a module, and then the libraries that each gathered file needs. */
#include "code/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "code/search.h"

typedef struct gathering {
    int bundle;
    size_t size;
    tw_bundle_index *index;
    tw_bytes rpath; /* A DT_RPATH also holds for the libraries that come after its object. */
    tw_problem *problem;
} gathering;

static uint64_t stamp_of(const struct stat *status) {
    int64_t facts[] = {(int64_t)status->st_ino, status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
    return status->st_size ? XXH3_64bits(facts, sizeof facts) : 0;
}

static uint64_t stamp_path(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? stamp_of(&status) : 0;
}

uint64_t tw_bundle_stamp_all(const tw_bundle_index *index, const char *path) {
    uint64_t sum = stamp_path(path);
    for (size_t i = 1; sum && index && i < index->count; i++) sum += stamp_path(index->files[i].path);
    return sum;
}

/* World files hold hashes that were made this way. */
uint64_t tw_bundle_hash_file(int file, uint64_t hash) {
    char block[16384];
    ssize_t size;
    for (off_t offset = 0; (size = pread(file, block, sizeof block, offset)) > 0; offset += size) {
        hash = XXH3_64bits_withSeed(block, (size_t)size, hash);
    }
    return hash;
}

/* Returns why it cannot be read, or NULL. The caller frees `*bytes` in either case. */
static const char *read_file(gathering *self, tw_bundle_file *entry, uint8_t **bytes) {
    int file = open(entry->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return strerror(errno);
    struct stat status;
    const char *cause = "it is not a regular file";
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
        entry->stamp = stamp_of(&status);
        entry->size = (size_t)status.st_size;
        *bytes = malloc(entry->size + 1);
        bool is_whole = *bytes && pread(file, *bytes, entry->size, 0) == status.st_size;
        self->index->hash = tw_bundle_hash_file(file, self->index->hash);
        /* The loader maps a file without looking at its length, and dies of SIGBUS on one that is too short. */
        if (!*bytes) cause = "out of memory";
        else cause = is_whole && !tw_elf_is_cut_short(*bytes, entry->size) ? NULL : "the file is cut short";
    }
    close(file);
    return cause;
}

static bool add_library(gathering *self, const char *name, const char *path) {
    tw_bundle_index *index = self->index;
    for (size_t i = 0; i < index->count; i++) {
        if (strcmp(index->files[i].name, name) == 0) return true;
    }
    if (index->count == TW_BUNDLE_MAX_FILES) {
        return tw_problem_set(self->problem, "it has more than %d libraries of its own", TW_BUNDLE_MAX_FILES - 1);
    }
    tw_bundle_file *entry = &index->files[index->count++];
    snprintf(entry->name, sizeof entry->name, "%s", name);
    snprintf(entry->path, sizeof entry->path, "%s", path);
    return true;
}

static bool add_needed(gathering *self, const tw_elf *elf, const char *origin) {
    tw_bytes runpath = {0};
    tw_search_add_folders(elf, origin, DT_RUNPATH, &runpath);
    if (!runpath.data) tw_search_add_folders(elf, origin, DT_RPATH, &self->rpath);
    const char *name, *rpath = runpath.data ? NULL : (const char *)self->rpath.data;
    bool added = !(runpath.failed || self->rpath.failed) || tw_problem_fail_memory(self->problem);
    for (size_t i = 0; added && (name = tw_elf_text(elf, DT_NEEDED, i)); i++) {
        char path[PATH_MAX];
        if (tw_search_find_own(name, rpath, (const char *)runpath.data, path)) added = add_library(self, name, path);
    }
    tw_bytes_free(&runpath);
    return added;
}

static bool gather(gathering *self, tw_bundle_file *entry) {
    uint8_t *bytes = NULL;
    const char *cause = read_file(self, entry, &bytes);
    entry->offset = self->size;
    self->size += entry->size;
    if (!cause && pwrite(self->bundle, bytes, entry->size, (off_t)entry->offset) != (ssize_t)entry->size) {
        cause = "it could not be copied";
    }
    tw_elf elf;
    bool gathered = !cause && (!tw_elf_parse(bytes, entry->size, &elf) || add_needed(self, &elf, entry->path));
    if (cause && *entry->name) tw_problem_set(self->problem, "its library %s: %s", entry->path, cause);
    else if (cause) tw_problem_set(self->problem, "%s", cause);
    free(bytes);
    return gathered;
}

static tw_bundle_index *map_index(int bundle, int protection) {
    void *index = mmap(NULL, sizeof(tw_bundle_index), protection, MAP_SHARED, bundle, 0);
    return index == MAP_FAILED ? NULL : index;
}

const tw_bundle_index *tw_bundle_map(int bundle) { return map_index(bundle, PROT_READ); }

void tw_bundle_unmap(const tw_bundle_index *index) {
    if (index) munmap((void *)index, sizeof *index);
}

int tw_bundle_create(const char *path, tw_problem *problem) {
    gathering self = {memfd_create("tickwire-bundle", MFD_CLOEXEC), sizeof(tw_bundle_index), .problem = problem};
    if (self.bundle >= 0 && ftruncate(self.bundle, (off_t)self.size) == 0) {
        self.index = map_index(self.bundle, PROT_READ | PROT_WRITE);
    }
    if (!self.index) tw_problem_set(problem, "it could not be copied: %s", strerror(errno));
    bool gathered = self.index && add_library(&self, "", path);
    for (size_t i = 0; gathered && i < self.index->count; i++) gathered = gather(&self, &self.index->files[i]);
    tw_bundle_unmap(self.index);
    tw_bytes_free(&self.rpath);
    if (gathered) return self.bundle;
    if (self.bundle >= 0) close(self.bundle);
    return -1;
}

uint64_t tw_bundle_stamp_as_copied(const tw_bundle_index *index, const char *path) {
    if (!index) return tw_bundle_stamp_all(NULL, path);
    uint64_t sum = 0;
    for (size_t i = 0; i < index->count; i++) sum += index->files[i].stamp;
    return sum;
}
