/* The checks that keep a web page from driving a developer's world. libwebsockets makes none of them. */
#include <string.h>

#include "net/state.h"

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
    if (!prefix[length] && length <= TW_HEAD_PATH_SIZE / 2 && !strstr(prefix, "..") && !strstr(prefix, "//"))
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

/* An origin that was too long to keep is refused, not taken for none. Either scheme is our own, as a proxy may add TLS.
 */
static bool is_origin_allowed(const tw_listener *listener, const tw_head *head) {
    if (!head->origin[0] || !is_printable(head->origin)) return false;
    const char *authority = authority_of(head->origin);
    bool own = authority && head->host[0] && strcasecmp(authority, head->host) == 0;
    return own || is_listed(listener->desc.allow_origins, head->origin);
}

bool tw_guard_check(tw_net_socket *socket, const tw_head *head, tw_problem *refusal) {
    const tw_listener *listener = socket->listener;
    if (listener->desc.loopback_host_only && !tw_address_host_is_loopback(head->host)) {
        return tw_problem_refuse(
            refusal, 403, "the Host header is not a loopback address; other names need the server to have a token");
    }
    if (head->has_origin && !is_origin_allowed(listener, head)) {
        return tw_problem_refuse(refusal, 403, "this Origin is neither the server's own nor an allowed one");
    }
    if (tw_net_socket_assign(socket, head->forwarded_for)) return true;
    return tw_problem_refuse(refusal, 429, "this address has reached its limit of %zu sockets",
                             listener->desc.max_per_address);
}

bool tw_guard_make_room(tw_listener *listener, tw_problem *refusal) {
    if (listener->clients < listener->desc.max_clients || tw_sockets_shed_client(listener)) return true;
    return tw_problem_refuse(refusal, 503, "the server has reached its limit of %zu clients",
                             listener->desc.max_clients);
}

const char *tw_guard_strip_prefix(const tw_listener *listener, const char *path) {
    size_t length = strlen(listener->desc.path_prefix);
    if (strncmp(path, listener->desc.path_prefix, length) != 0) return NULL;
    return path[length] == '/' || !path[length] ? path + length : NULL;
}
