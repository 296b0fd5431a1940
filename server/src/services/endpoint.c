/* Reads and checks NAME=URL, NAME=FILE and TICKWIRE_SERVICE_NAME_HEADER. */
#include "services/endpoint.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/secret.h"
#include "services/declared.h"

tw_endpoint *tw_endpoints_find(const tw_endpoints *endpoints, const char *name) {
    for (size_t i = 0; i < endpoints->count; i++)
        if (strcmp(endpoints->items[i].name, name) == 0) return &endpoints->items[i];
    return NULL;
}

/* Returns what follows "NAME=", or NULL. */
static const char *split(const char *pair, char name[TW_MAX_SERVICE_NAME + 1]) {
    size_t length = strcspn(pair, "=");
    if (!pair[length] || !tw_service_name_is_valid(pair, length)) return NULL;
    snprintf(name, TW_MAX_SERVICE_NAME + 1, "%.*s", (int)length, pair);
    return pair + length + 1;
}

static bool has_part(CURLU *url, CURLUPart part) {
    char *text = NULL;
    bool has = curl_url_get(url, part, &text, 0) == CURLUE_OK;
    curl_free(text);
    return has;
}

static const char *find_url_fault(const char *text) {
    if (strncmp(text, "http://", strlen("http://")) != 0 && strncmp(text, "https://", strlen("https://")) != 0)
        return "must start with http:// or https://";
    if (strpbrk(text, "?#")) return "must have no query or fragment";
    CURLU *url = curl_url();
    const char *fault = NULL;
    if (!url || curl_url_set(url, CURLUPART_URL, text, 0) != CURLUE_OK) fault = "is malformed";
    else if (has_part(url, CURLUPART_USER)) fault = "must hold no password: give it as the service's header";
    curl_url_cleanup(url);
    return fault;
}

static bool set_header(tw_endpoint *endpoint, const char *header, const char *source, tw_problem *problem) {
    size_t name_length = 0;
    while (isalnum((unsigned char)header[name_length]) || header[name_length] == '-' || header[name_length] == '_')
        name_length++;
    if (!name_length || header[name_length] != ':' || strpbrk(header, "\r\n") ||
        strlen(header) >= sizeof endpoint->header)
        return tw_problem_set(problem, "%s must hold one header, such as 'Authorization: Bearer TOKEN'", source);
    snprintf(endpoint->header, sizeof endpoint->header, "%s", header);
    return true;
}

static bool read_variable(tw_endpoint *endpoint, tw_problem *problem) {
    char variable[sizeof endpoint->name + sizeof "TICKWIRE_SERVICE__HEADER"];
    snprintf(variable, sizeof variable, "TICKWIRE_SERVICE_%s_HEADER", endpoint->name);
    for (char *at = variable; *at; at++) *at = (char)toupper((unsigned char)*at);
    const char *header = getenv(variable);
    return !header || !*header || set_header(endpoint, header, variable, problem);
}

static bool add_endpoint(tw_endpoints *endpoints, const char *pair, tw_problem *problem) {
    if (!TW_GROW(endpoints->items, endpoints->capacity, endpoints->count + 1)) return tw_problem_fail_memory(problem);
    tw_endpoint *added = &endpoints->items[endpoints->count];
    const char *url = split(pair, added->name);
    if (!url)
        return tw_problem_set(
            problem, "a service is NAME=URL, with a name of 1 to %d lower-case letters, digits and underscores",
            TW_MAX_SERVICE_NAME);
    if (tw_endpoints_find(endpoints, added->name))
        return tw_problem_set(problem, "the service '%s' is given twice", added->name);
    if (endpoints->count == TW_MAX_SERVICES)
        return tw_problem_set(problem, "a server may have %d services", TW_MAX_SERVICES);
    size_t length = strlen(url);
    const char *fault = length < sizeof added->url ? find_url_fault(url) : "is too long";
    if (fault) return tw_problem_set(problem, "the URL of the service '%s' %s", added->name, fault);
    while (url[length - 1] == '/') length--;
    memcpy(added->url, url, length);
    endpoints->count++;
    return read_variable(added, problem);
}

static bool add_header_file(const tw_endpoints *endpoints, const char *pair, tw_problem *problem) {
    char name[TW_MAX_SERVICE_NAME + 1], secret[TW_SECRET_SIZE];
    const char *path = split(pair, name);
    tw_endpoint *endpoint = path ? tw_endpoints_find(endpoints, name) : NULL;
    if (!endpoint)
        return tw_problem_set(problem,
                              "a service's header file is NAME=FILE, with the name of a service that is given");
    const char *header = tw_secret_read(path, secret, problem);
    return header && set_header(endpoint, header, path, problem);
}

bool tw_endpoints_read(tw_endpoints *endpoints, const tw_services_desc *desc, tw_problem *problem) {
    for (const char *const *pair = desc->urls; pair && *pair; pair++)
        if (!add_endpoint(endpoints, *pair, problem)) return false;
    for (const char *const *pair = desc->header_files; pair && *pair; pair++)
        if (!add_header_file(endpoints, *pair, problem)) return false;
    if (!desc->ca_file) return true;
    if (access(desc->ca_file, R_OK) != 0)
        return tw_problem_set(problem, "cannot read the services' certificates, %s: %s", desc->ca_file,
                              strerror(errno));
    endpoints->ca_file = strdup(desc->ca_file);
    return endpoints->ca_file || tw_problem_fail_memory(problem);
}

void tw_endpoints_free(tw_endpoints *endpoints) {
    free(endpoints->items);
    free(endpoints->ca_file);
}
