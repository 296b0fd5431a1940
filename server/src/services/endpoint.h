/* Where the server's services are, and their secrets. None of this enters a world, and so none of it a recording. */
#pragma once

#include <tickwire/server.h>
#include <tickwire/service.h>

#include "base/problem.h"

typedef struct tw_endpoint {
    char name[TW_MAX_SERVICE_NAME + 1];
    char url[1024];    /* Without a final slash. */
    char header[8192]; /* "Authorization: Bearer ...", or empty. */
} tw_endpoint;

/* Start from zeros. */
typedef struct tw_endpoints {
    tw_endpoint *items;
    size_t count, capacity;
    char *ca_file;
} tw_endpoints;

/* Free them whatever the outcome. No problem quotes a secret. */
bool tw_endpoints_read(tw_endpoints *endpoints, const tw_services_desc *desc, tw_problem *problem);
void tw_endpoints_free(tw_endpoints *endpoints);
/* NULL if there is none. */
tw_endpoint *tw_endpoints_find(const tw_endpoints *endpoints, const char *name);
