/* Splits a link. libwebsockets' own parser knows neither fragments nor a wrong port. */
#include "client/link.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool copy_part(char *out, size_t size, const char *text, size_t length) {
    return length < size && snprintf(out, size, "%.*s", (int)length, text) >= 0;
}

static const char *skip_scheme(const char *url, bool *secure) {
    static const char *const schemes[] = {"http://", "https://", "ws://", "wss://"};
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++) {
        if (strncasecmp(url, schemes[i], strlen(schemes[i])) != 0) continue;
        *secure = i % 2;
        return url + strlen(schemes[i]);
    }
    return strstr(url, "://") ? NULL : url;
}

static bool parse_authority(tw_link *link) {
    bool bracketed = link->authority[0] == '[';
    const char *host = link->authority + bracketed;
    size_t length = strcspn(host, bracketed ? "]" : ":");
    if (!length || (bracketed && !host[length])) return false;
    const char *port = host + length + bracketed;
    if (*port && (*port != ':' || strspn(port + 1, "0123456789") != strlen(port + 1))) return false;
    long number = *port ? strtol(port + 1, NULL, 10) : link->secure ? 443 : 80;
    link->port = (int)number;
    return number >= 1 && number <= 65535 && copy_part(link->host, sizeof link->host, host, length);
}

bool tw_link_parse(const char *url, tw_link *link) {
    *link = (tw_link){0};
    for (const char *at = url; *at; at++) {
        if (*at <= ' ' || *at > '~') return false;
    }
    const char *authority = skip_scheme(url, &link->secure);
    if (!authority) return false;
    const char *path = authority + strcspn(authority, "/?#");
    if (!copy_part(link->authority, sizeof link->authority, authority, (size_t)(path - authority))) return false;

    size_t length = strcspn(path, "?#");
    bool names_socket = length >= 3 && strncmp(path + length - 3, "/ws", 3) == 0;
    if (names_socket) length -= 3;
    while (length && path[length - 1] == '/') length--;
    if (snprintf(link->path, sizeof link->path, "%.*s/ws", (int)length, path) >= (int)sizeof link->path) return false;

    const char *token = strstr(path, "#token=");
    if (token && !copy_part(link->token, sizeof link->token, token + 7, strcspn(token + 7, "&"))) return false;
    return parse_authority(link);
}
