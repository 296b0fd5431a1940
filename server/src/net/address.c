/* The listening socket is ours and not libwebsockets': depending on its version and build, the library binds every
 * interface when asked for 127.0.0.1, listens nowhere when asked for localhost, or has no IPv6. */
#include "net/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PORT_TRIES = 16 }; /* To find a port that is free on both loopbacks. */

static bool parse_host(const char *text, size_t length, tw_address *address) {
    char host[INET6_ADDRSTRLEN + 2];
    memset(address, 0, sizeof *address);
    if (!length || length >= sizeof host) return false;
    memcpy(host, text, length);
    host[length] = '\0';
    if (host[0] == '[' && host[length - 1] == ']') {
        host[length - 1] = '\0';
        address->v6.sin6_family = AF_INET6;
        return inet_pton(AF_INET6, host + 1, &address->v6.sin6_addr) == 1;
    }
    address->v4.sin_family = AF_INET;
    return inet_pton(AF_INET, strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host, &address->v4.sin_addr) == 1;
}

/* The colon before a port of digits at the end of `text`, or NULL. */
static const char *find_port(const char *text) {
    const char *colon = strrchr(text, ':');
    return colon && colon[1] && strspn(colon + 1, "0123456789") == strlen(colon + 1) ? colon : NULL;
}

bool tw_address_parse(const char *text, tw_address *address, tw_problem *problem) {
    const char *colon = find_port(text);
    unsigned long port = colon ? strtoul(colon + 1, NULL, 10) : 0;
    if (!colon || port > UINT16_MAX) {
        return tw_problem_set(problem, "'%s' is not HOST:PORT with a port from 0 to 65535", text);
    }
    if (!parse_host(text, (size_t)(colon - text), address)) {
        return tw_problem_set(problem, "the host in '%s' is not an IPv4 address, an [IPv6] address or localhost", text);
    }
    *(address->any.sa_family == AF_INET ? &address->v4.sin_port : &address->v6.sin6_port) = htons((uint16_t)port);
    return true;
}

bool tw_address_is_loopback(const tw_address *address) {
    if (address->any.sa_family == AF_INET) return ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

bool tw_address_host_is_loopback(const char *host) {
    const char *colon = find_port(host);
    tw_address address;
    return parse_host(host, colon ? (size_t)(colon - host) : strlen(host), &address) &&
           tw_address_is_loopback(&address);
}

/* Writes "HOST:PORT". */
static void format_address(const tw_address *address, char *text, size_t size) {
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET) {
        inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host);
        snprintf(text, size, "%s:%u", host, ntohs(address->v4.sin_port));
    } else {
        inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host);
        snprintf(text, size, "[%s]:%u", host, ntohs(address->v6.sin6_port));
    }
}

/* Adds a socket, and fills in the port that it got. Returns 0, or errno's value. */
static int add_socket(tw_port_binding *binding, tw_address *address, tw_problem *problem) {
    struct sockaddr *raw = &address->any;
    socklen_t size = raw->sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
    int on = 1, fd = socket(raw->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 && bind(fd, raw, size) == 0 &&
        listen(fd, SOMAXCONN) == 0 && getsockname(fd, raw, &size) == 0) {
        binding->sockets[binding->count++] = fd;
        return 0;
    }
    int error = errno;
    char text[64];
    format_address(address, text, sizeof text);
    tw_problem_set(problem, "cannot listen on %s: %s", text,
                   error == EADDRINUSE ? "the port is already in use" : strerror(error));
    if (fd >= 0) close(fd);
    return error;
}

bool tw_address_is_inlet(const char *text) {
    return strncmp(text, "inlet:", strlen("inlet:")) == 0 && strchr(text, ' ');
}

bool tw_port_binding_open(tw_port_binding *binding, const char *text, tw_problem *problem) {
    if (tw_address_is_inlet(text)) {
        *binding =
            (tw_port_binding){.sockets = {(int)strtol(strchr(text, ':') + 1, NULL, 10)}, .count = 1, .is_inlet = true};
        return true;
    }
    tw_address wanted;
    if (!tw_address_parse(text, &wanted, problem)) return false;
    for (int tries = 1;; tries++) {
        tw_address bound = wanted;
        *binding = (tw_port_binding){0};
        if (add_socket(binding, &bound, problem) != 0) return false;
        format_address(&bound, binding->name, sizeof binding->name);
        if (strncasecmp(text, "localhost:", 10) != 0) return true;

        /* If another program had the port on ::1, clients that ask for localhost would reach that one. */
        tw_address other = {
            .v6 = {.sin6_family = AF_INET6, .sin6_port = bound.v4.sin_port, .sin6_addr = in6addr_loopback}};
        tw_problem cause;
        if (add_socket(binding, &other, &cause) != EADDRINUSE) return true;
        tw_port_binding_close(binding);
        if (wanted.v4.sin_port || tries == PORT_TRIES) return tw_problem_set(problem, "%s", cause.message);
    }
}

void tw_port_binding_close(tw_port_binding *binding) {
    while (binding->count) close(binding->sockets[--binding->count]);
}
