/* Serves the regular files in one folder. Hidden files, and links that lead out of the folder, are not served. */
#include "play/www.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "net/files.h"

static int open_within(const char *folder, const char *path) {
    char root[PATH_MAX], real[PATH_MAX];
    if (!realpath(folder, root) || !realpath(path, real)) return -1;
    size_t length = strlen(root);
    if (strncmp(real, root, length) != 0 || real[length] != '/') return -1;
    /* Opening a pipe would otherwise wait for its writer. */
    int file = open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (file < 0 || (fstat(file, &status) == 0 && S_ISREG(status.st_mode))) return file;
    close(file);
    return -1;
}

void tw_www_serve(const char *folder, tw_connection *connection, const tw_http_request *request) {
    if (strcmp(request->method, "GET") != 0) {
        tw_connection_respond_text(connection, 405, "this port takes players, and serves files to GET");
        return;
    }
    char path[PATH_MAX];
    const char *index = request->path[strlen(request->path) - 1] == '/' ? "index.html" : "";
    bool named = folder && !strstr(request->path, "/.") &&
                 snprintf(path, sizeof path, "%s%s%s", folder, request->path, index) < (int)sizeof path;
    int file = named ? open_within(folder, path) : -1;
    if (file > 0) {
        tw_connection_respond(connection,
                              &(tw_http_response){.content_type = tw_files_content_type(path), .file = file});
    } else {
        tw_connection_respond_text(connection, 404,
                                   folder ? "no such file" : "this game has no page; its socket is at ws");
    }
}
