/* Reads secrets from files. */
#include "base/secret.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

const char *tw_secret_read(const char *path, char room[TW_SECRET_SIZE], tw_problem *problem) {
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(room, 1, TW_SECRET_SIZE - 1, file) : 0;
    int error = !file || ferror(file) ? errno : 0;
    if (file) fclose(file);
    if (error) {
        tw_problem_set(problem, "cannot read %s: %s", path, strerror(error));
        return NULL;
    }

    room[size] = '\0';
    bool plain = size < TW_SECRET_SIZE - 1 && strlen(room) == size;
    while (size && isspace((unsigned char)room[size - 1])) room[--size] = '\0';
    const char *secret = strncmp(room, "\xEF\xBB\xBF", 3) == 0 ? room + 3 : room;
    while (isspace((unsigned char)*secret)) secret++;
    if (plain && *secret && !strpbrk(secret, "\r\n")) return secret;
    tw_problem_set(problem, "%s must hold one line of UTF-8 text, under %d bytes", path, TW_SECRET_SIZE - 1);
    return NULL;
}
