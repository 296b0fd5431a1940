/* Serves files from memory. */
#include "net/files.h"

#include <string.h>

const char *tw_files_content_type(const char *name) {
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".mjs", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".txt", "text/plain; charset=utf-8"},
        {".json", "application/json"},
        {".wasm", "application/wasm"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".jpg", "image/jpeg"},
        {".webp", "image/webp"},
        {".ico", "image/x-icon"},
        {".woff2", "font/woff2"},
    };
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < sizeof types / sizeof *types; i++) {
        if (strcasecmp(extension, types[i][0]) == 0) return types[i][1];
    }
    return "application/octet-stream";
}

bool tw_files_serve(const tw_embedded_file *files, tw_connection *connection, const char *path, const char *policy) {
    const char *name = path[1] ? path + 1 : "index.html";
    for (const tw_embedded_file *file = files; file->name; file++) {
        if (strcmp(file->name, name) != 0) continue;
        tw_connection_respond(connection, &(tw_http_response){.content_type = tw_files_content_type(name),
                                                              .policy = policy,
                                                              .body = file->data,
                                                              .body_size = file->size,
                                                              .body_lasts = true});
        return true;
    }
    return false;
}
