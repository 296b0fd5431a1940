/* The checks that keep a web page from driving a developer's world. libwebsockets makes none of them. */
#include <string.h>

#include "net/address.h"
#include "net/connection.h"

/* The "host:port" of an origin, or NULL if its scheme is not the web's. */
static const char *authority_of(const char *origin) {
    if (strncasecmp(origin, "http://", 7) == 0) return origin + 7;
    return strncasecmp(origin, "https://", 8) == 0 ? origin + 8 : NULL;
}

/* Finds the next item of a list with commas, without the space around it or a final slash. False at the end. */
static bool next_origin(const char **list, const char **origin, size_t *length) {
    *origin = *list + strspn(*list, ", ");
    *length = strcspn(*origin, ", ");
    *list = *origin + *length;
    if (*length > 1 && (*origin)[*length - 1] == '/') --*length;
    return *length > 0;
}

bool tw_guard_check_origins(const char *origins, tw_problem *problem) {
    const char *origin;
    for (size_t length; origins && next_origin(&origins, &origin, &length);) {
        const char *separator = memmem(origin, length, "://", 3), *end = origin + length;
        bool valid = separator && separator + 3 < end && !memchr(separator + 3, '/', (size_t)(end - separator - 3));
        if (!valid && !(length == 1 && *origin == '*')) {
            return tw_problem_set(problem, "'%.*s' is not an origin such as https://example.com:8443", (int)length,
                                  origin);
        }
    }
    return true;
}

bool tw_guard_check_prefix(const char *prefix, tw_problem *problem) {
    static const char allowed[] = "/-._~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    if (!prefix) return true;
    size_t length = strspn(prefix, allowed);
    if (!prefix[length] && length <= TW_NET_PATH_SIZE / 2 && !strstr(prefix, "..") && !strstr(prefix, "//"))
        return true;
    return tw_problem_set(problem, "the path prefix '%s' must be names of letters, digits and -._~ between slashes",
                          prefix);
}

static bool is_listed(const char *list, const char *wanted) {
    const char *origin;
    for (size_t length; list && next_origin(&list, &origin, &length);) {
        if (length == 1 && *origin == '*') return true;
        if (length == strlen(wanted) && strncasecmp(origin, wanted, length) == 0) return true;
    }
    return false;
}

static bool is_printable(const char *text) {
    while (*text > ' ' && *text < 0x7F) text++;
    return !*text;
}

bool tw_guard_check(const tw_listener *listener, struct lws *wsi, char origin[TW_NET_HEADER_SIZE],
                    tw_problem *refusal) {
    char host[TW_NET_HEADER_SIZE];
    origin[0] = '\0';
    if (lws_hdr_copy(wsi, host, sizeof host, WSI_TOKEN_HOST) <= 0) host[0] = '\0';
    if (listener->desc.loopback_host_only && !tw_address_host_is_loopback(host)) {
        return tw_problem_refuse(
            refusal, 403, "the Host header is not a loopback address; other names need the server to have a token");
    }
    if (!lws_hdr_total_length(wsi, WSI_TOKEN_ORIGIN)) return true;

    /* An origin too long to copy is refused, not taken for none. Either scheme is our own, as a proxy may add TLS. */
    if (lws_hdr_copy(wsi, origin, TW_NET_HEADER_SIZE, WSI_TOKEN_ORIGIN) > 0 && is_printable(origin)) {
        const char *authority = authority_of(origin);
        bool own = authority && host[0] && strcasecmp(authority, host) == 0;
        if (own || is_listed(listener->desc.allow_origins, origin)) return true;
    }
    origin[0] = '\0';
    return tw_problem_refuse(refusal, 403, "this Origin is neither the server's own nor an allowed one");
}

bool tw_guard_check_room(const tw_listener *listener, tw_problem *refusal) {
    if (listener->clients < listener->desc.max_clients) return true;
    return tw_problem_refuse(refusal, 503, "the server has reached its limit of %zu clients",
                             listener->desc.max_clients);
}

const char *tw_guard_strip_prefix(const tw_listener *listener, const char *path) {
    size_t length = strlen(listener->desc.path_prefix);
    if (strncmp(path, listener->desc.path_prefix, length) != 0) return NULL;
    return path[length] == '/' || !path[length] ? path + length : NULL;
}

const char *tw_guard_read_bearer(struct lws *wsi, char buffer[TW_NET_BEARER_SIZE]) {
    if (lws_hdr_copy(wsi, buffer, TW_NET_BEARER_SIZE, WSI_TOKEN_HTTP_AUTHORIZATION) <= 0) return NULL;
    return strncasecmp(buffer, "Bearer ", 7) == 0 ? buffer + 7 + strspn(buffer + 7, " ") : NULL;
}
