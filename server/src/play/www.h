/* A game's static files, from a folder on disk. */
#pragma once

#include "net/listener.h"

/* Answers with the file at the request's path, or with 404. `folder` may be NULL. */
void tw_www_serve(const char *folder, tw_connection *connection, const tw_http_request *request);
