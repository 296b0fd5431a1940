/* The head of an HTTP/1.x request: what the listener needs of its first line and its fields. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/problem.h"

enum {
    TW_HEAD_MAX_BYTES = 16384, /* Every program on localhost shares its cookies with us. */
    TW_HEAD_PATH_SIZE = 1024,
    TW_HEAD_FIELD_SIZE = 512,
    TW_HEAD_AUTHORIZATION_SIZE = 4200,
};
#define TW_UNKNOWN_LENGTH UINT64_MAX

typedef enum tw_http_method { TW_HTTP_OTHER, TW_HTTP_GET, TW_HTTP_HEAD, TW_HTTP_POST, TW_HTTP_OPTIONS } tw_http_method;

/* A field that is too long for its place reads as empty. */
typedef struct tw_head {
    tw_http_method method;
    char path[TW_HEAD_PATH_SIZE]; /* Decoded, without the query. Empty if it is too long, or else starts with '/'. */
    char host[TW_HEAD_FIELD_SIZE];
    char origin[TW_HEAD_FIELD_SIZE];
    char authorization[TW_HEAD_AUTHORIZATION_SIZE];
    char forwarded_for[TW_HEAD_FIELD_SIZE]; /* If it is too long, its end. */
    uint64_t body_size;                     /* TW_UNKNOWN_LENGTH if it is chunked, or its length makes no sense. */
    bool has_host, has_origin, has_length;
    bool expects_continue, keeps_alive, wants_websocket;
} tw_head;

/* How many of these bytes tw_head_parse is to be given; 0 if more must come first. */
size_t tw_head_measure(const uint8_t *bytes, size_t size);
/* Safe on bytes from anyone. A refusal's code is an HTTP status. */
bool tw_head_parse(const uint8_t *bytes, size_t size, tw_head *head, tw_problem *refusal);

struct lws;
/* The same, from what libwebsockets has parsed. */
void tw_head_read(struct lws *wsi, tw_head *head);

/* The token of "Authorization: Bearer", or NULL. */
const char *tw_head_bearer(const tw_head *head);
