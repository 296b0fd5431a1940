/* A secret in a file: one line of text. */
#pragma once

#include "base/problem.h"

enum { TW_SECRET_SIZE = 4097 };

/* Takes the file as editors save it: a byte order mark and the space around the secret are dropped. Returns a place in
 * `room`, or NULL. */
const char *tw_secret_read(const char *path, char room[TW_SECRET_SIZE], tw_problem *problem);
