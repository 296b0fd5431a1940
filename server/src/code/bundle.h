/* A game's code as it was at one moment: its module and its own libraries, in one file in memory. No compiler can write
 * over that, and its descriptor gives another process the very same code. */
#pragma once

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "base/problem.h"

enum { TW_BUNDLE_MAX_FILES = 64 };

typedef struct tw_bundle_file {
    char name[PATH_MAX]; /* As the others ask for it; empty for the module. */
    char path[PATH_MAX]; /* Where it came from. */
    uint64_t stamp;      /* A number that changes when the file does. */
    size_t offset, size; /* Of its bytes in the bundle. */
} tw_bundle_file;

/* The start of the bundle's file. */
typedef struct tw_bundle_index {
    uint64_t hash; /* Of the files' bytes. */
    size_t count;
    tw_bundle_file files[TW_BUNDLE_MAX_FILES]; /* The module first. */
} tw_bundle_index;

/* Returns the descriptor of a new bundle, or -1. The path is absolute. */
int tw_bundle_create(const char *path, tw_problem *problem);

/* Maps a bundle's index, or gives NULL. The other takes NULL. */
const tw_bundle_index *tw_bundle_map(int bundle);
void tw_bundle_unmap(const tw_bundle_index *index);

/* The sum of the stamps that the module at `path` and the libraries of `index`, which may be NULL, have now. It is 0
 * while the module is missing or empty. */
uint64_t tw_bundle_stamp_all(const tw_bundle_index *index, const char *path);
/* What that was when the bundle was made; without one, what it is now. */
uint64_t tw_bundle_stamp_as_copied(const tw_bundle_index *index, const char *path);

/* Adds a file's bytes to a hash, which starts from 0. */
uint64_t tw_bundle_hash_file(int file, uint64_t hash);
