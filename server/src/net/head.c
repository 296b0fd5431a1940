/* Fills a tw_head from bytes, by RFC 9112, or from libwebsockets. Both go through take_field and take_target. */
#include "net/head.h"

#include <ctype.h>
#include <libwebsockets.h>
#include <stdlib.h>
#include <string.h>

static const char token_characters[] = "!#$%&'*+-.^_`|~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

static const struct {
    const char *name;
    enum lws_token_indexes token;
} methods[] = {
    [TW_HTTP_GET] = {"GET", WSI_TOKEN_GET_URI},
    [TW_HTTP_HEAD] = {"HEAD", WSI_TOKEN_HEAD_URI},
    [TW_HTTP_POST] = {"POST", WSI_TOKEN_POST_URI},
    [TW_HTTP_OPTIONS] = {"OPTIONS", WSI_TOKEN_OPTIONS_URI},
};

static void copy_whole(char *to, size_t size, const char *text, size_t length) {
    if (length >= size) length = 0;
    memcpy(to, text, length);
    to[length] = '\0';
}

/* Each proxy adds to the end of the list, so that is the part to believe. */
static void add_forwarded(tw_head *head, const char *value) {
    char joined[sizeof head->forwarded_for + TW_HEAD_MAX_BYTES + 1];
    size_t length = (size_t)snprintf(joined, sizeof joined, "%s,%s", head->forwarded_for, value);
    size_t dropped = length < sizeof head->forwarded_for ? 0 : length - sizeof head->forwarded_for + 1;
    dropped += strcspn(joined + dropped, ",");
    copy_whole(head->forwarded_for, sizeof head->forwarded_for, joined + dropped, length - dropped);
}

static uint64_t parse_length(const char *value) {
    size_t digits = strspn(value, "0123456789");
    return digits && digits <= 18 && !value[digits] ? strtoull(value, NULL, 10) : TW_UNKNOWN_LENGTH;
}

/* A second Host, Origin or length spoils the first, as a proxy in front may have gone by the other. */
static void take_field(tw_head *head, const char *name, const char *value) {
    size_t length = strlen(value);
    if (strcasecmp(name, "Host") == 0) {
        copy_whole(head->host, sizeof head->host, value, head->has_host ? 0 : length);
        head->has_host = true;
    } else if (strcasecmp(name, "Origin") == 0) {
        copy_whole(head->origin, sizeof head->origin, value, head->has_origin ? 0 : length);
        head->has_origin = true;
    } else if (strcasecmp(name, "Content-Length") == 0) {
        head->body_size = head->has_length ? TW_UNKNOWN_LENGTH : parse_length(value);
        head->has_length = true;
    } else if (strcasecmp(name, "Transfer-Encoding") == 0) {
        head->body_size = TW_UNKNOWN_LENGTH;
        head->has_length = true;
    } else if (strcasecmp(name, "Authorization") == 0) {
        copy_whole(head->authorization, sizeof head->authorization, value, length);
    } else if (strcasecmp(name, "X-Forwarded-For") == 0) {
        add_forwarded(head, value);
    } else if (strcasecmp(name, "Expect") == 0) {
        head->expects_continue = true;
    } else if (strcasecmp(name, "Connection") == 0) {
        if (strcasestr(value, "close")) head->keeps_alive = false;
    } else if (strcasecmp(name, "Upgrade") == 0) {
        head->wants_websocket = strcasecmp(value, "websocket") == 0;
    }
}

/* Returns the path of a target. One in absolute form names the host too, in place of the Host field. */
static const char *take_target(tw_head *head, const char *target) {
    if (strncasecmp(target, "http:/", 6) != 0 && strncasecmp(target, "https:/", 7) != 0) return target;
    const char *host = strchr(target, '/');
    host += strspn(host, "/");
    size_t length = strcspn(host, "/?");
    copy_whole(head->host, sizeof head->host, host, length);
    return host[length] == '/' ? host + length : "/";
}

static bool decode_path(const char *path, char *decoded) {
    for (; *path && *path != '?'; path++) {
        unsigned char byte = (unsigned char)*path;
        if (byte == '%') {
            if (!isxdigit((unsigned char)path[1]) || !isxdigit((unsigned char)path[2])) return false;
            byte = (unsigned char)strtoul((char[]){path[1], path[2], '\0'}, NULL, 16);
            path += 2;
        }
        if (byte < ' ' || byte == 0x7F) return false;
        *decoded++ = (char)byte;
    }
    *decoded = '\0';
    return true;
}

/* Takes the segments "", "." and ".." out of a path that starts with '/', in place. */
static void resolve_segments(char *path) {
    char *end = path;
    for (const char *slash = path; *slash;) {
        size_t length = strcspn(slash + 1, "/");
        bool is_name = length > 2 || strspn(slash + 1, ".") < length;
        if (is_name) {
            memmove(end, slash, 1 + length);
            end += 1 + length;
        } else if (length == 2 && end > path) {
            end = memrchr(path, '/', (size_t)(end - path));
        }
        slash += 1 + length;
        if (!is_name && !*slash) *end++ = '/';
    }
    *end = '\0';
}

/* Cuts the next line off `*text`, which must have one, and returns it without its end. */
static char *cut_line(char **text) {
    char *line = strsep(text, "\n");
    size_t length = strlen(line);
    if (length && line[length - 1] == '\r') line[length - 1] = '\0';
    return line;
}

static bool parse_field(char *line, tw_head *head) {
    size_t name_length = strspn(line, token_characters);
    if (!name_length || line[name_length] != ':' || strchr(line, '\r')) return false;
    line[name_length] = '\0';
    char *value = line + name_length + 1;
    value += strspn(value, " \t");
    for (char *end = strchr(value, '\0'); end > value && strchr(" \t", end[-1]);) *--end = '\0';
    take_field(head, line, value);
    return true;
}

/* The text ends with an empty line. */
static bool parse_text(char *text, tw_head *head) {
    char *version = cut_line(&text);
    const char *method = strsep(&version, " "), *target = strsep(&version, " ");
    if (!*method || method[strspn(method, token_characters)]) return false;
    if (!version || (strcmp(version, "HTTP/1.1") != 0 && strcmp(version, "HTTP/1.0") != 0)) return false;
    head->keeps_alive = strcmp(version, "HTTP/1.1") == 0;
    for (tw_http_method known = TW_HTTP_GET; known <= TW_HTTP_OPTIONS; known++) {
        if (strcmp(method, methods[known].name) == 0) head->method = known;
    }
    for (char *line = cut_line(&text); *line; line = cut_line(&text)) {
        if (!parse_field(line, head)) return false;
    }
    char path[TW_HEAD_MAX_BYTES];
    if (!decode_path(take_target(head, target), path) || path[0] != '/') return false;
    resolve_segments(path);
    copy_whole(head->path, sizeof head->path, path, strlen(path));
    return true;
}

/* The bytes up to the end of the first empty line, or 0. */
static size_t find_end(const uint8_t *bytes, size_t size) {
    for (size_t at = 1; at < size; at++) {
        if (bytes[at] != '\n') continue;
        if (bytes[at - 1] == '\n' || (at > 1 && bytes[at - 1] == '\r' && bytes[at - 2] == '\n')) return at + 1;
    }
    return 0;
}

size_t tw_head_measure(const uint8_t *bytes, size_t size) {
    size_t end = find_end(bytes, size);
    bool hopeless = size > TW_HEAD_MAX_BYTES || (size && !isalpha(bytes[0])); /* Such as the start of TLS. */
    return end || !hopeless ? end : size;
}

bool tw_head_parse(const uint8_t *bytes, size_t size, tw_head *head, tw_problem *refusal) {
    *head = (tw_head){0};
    if (size > TW_HEAD_MAX_BYTES) {
        return tw_problem_refuse(refusal, 431, "the request's head is over the limit of %d bytes", TW_HEAD_MAX_BYTES);
    }
    char text[TW_HEAD_MAX_BYTES + 1];
    copy_whole(text, sizeof text, (const char *)bytes, size);
    if (size && strlen(text) == size && find_end(bytes, size) == size && parse_text(text, head)) return true;
    *head = (tw_head){0};
    return tw_problem_refuse(refusal, 400, "this is not a well-formed HTTP/1.1 request");
}

void tw_head_read(struct lws *wsi, tw_head *head) {
    static const struct {
        const char *name;
        enum lws_token_indexes token;
    } fields[] = {
        {"Host", WSI_TOKEN_HOST},
        {"Origin", WSI_TOKEN_ORIGIN},
        {"Content-Length", WSI_TOKEN_HTTP_CONTENT_LENGTH},
        {"Transfer-Encoding", WSI_TOKEN_HTTP_TRANSFER_ENCODING},
        {"Authorization", WSI_TOKEN_HTTP_AUTHORIZATION},
        {"X-Forwarded-For", WSI_TOKEN_X_FORWARDED_FOR},
        {"Expect", WSI_TOKEN_HTTP_EXPECT},
        {"Connection", WSI_TOKEN_CONNECTION},
    };
    char value[TW_HEAD_MAX_BYTES + 1];
    *head = (tw_head){0};
    head->keeps_alive = lws_hdr_copy(wsi, value, sizeof value, WSI_TOKEN_HTTP) > 0 && strcmp(value, "HTTP/1.1") == 0;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        int length = lws_hdr_copy(wsi, value, sizeof value, fields[i].token);
        if (length) take_field(head, fields[i].name, length > 0 ? value : "");
    }
    head->path[0] = '/';
    for (tw_http_method known = TW_HTTP_GET; known <= TW_HTTP_OPTIONS; known++) {
        if (lws_hdr_copy(wsi, value, sizeof value, methods[known].token) <= 0) continue;
        const char *path = take_target(head, value); /* The library has decoded and resolved it. */
        head->method = known;
        copy_whole(head->path, sizeof head->path, path, path[0] == '/' ? strlen(path) : 0);
    }
}

const char *tw_head_bearer(const tw_head *head) {
    const char *field = head->authorization;
    return strncasecmp(field, "Bearer ", 7) == 0 ? field + 7 + strspn(field + 7, " ") : NULL;
}
