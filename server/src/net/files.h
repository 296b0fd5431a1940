/* Static files held in memory, such as those that tickwire_embed_files in CMake compiles into the program. */
#pragma once

#include "net/listener.h"

/* A table ends with a row of zeros. */
typedef struct tw_embedded_file {
    const char *name; /* Without a leading slash. */
    const unsigned char *data;
    size_t size;
} tw_embedded_file;

/* The media type for a file name's extension. */
const char *tw_files_content_type(const char *name);
/* Answers with the file at `path`, where "/" is "index.html". False, with no answer, if there is none. */
bool tw_files_serve(const tw_embedded_file *files, tw_connection *connection, const char *path, const char *policy);
