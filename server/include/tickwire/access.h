/* Where a server's inspection protocol listens, who may use it, and how much. Zero means default in every field. */
#pragma once

#include <stdint.h>

/* What one client, or all together, may ask. Passing a limit gives an error that names it. */
typedef struct tw_limits {
    uint64_t message_bytes; /* One incoming message or request body: 4 MiB. */
    uint64_t elements;      /* Values in one message: 500,000. */
    uint64_t batch;         /* Requests in one batch: 256. */
    uint64_t streams;       /* Open streams of one client: 64. */
    uint64_t queued_bytes;  /* Bytes waiting to be sent to one client: 64 MiB. */
    uint64_t clients;       /* Websockets and unanswered POST requests at one time: 128. */
    uint64_t stream_bytes;  /* Memory that the server keeps for all of one client's streams: 1 GiB. */
    uint64_t reserved[5];   /* Must be zero. */
    /* Memory that the server holds for all clients together: as much as the world may have, but at least
     * `queued_bytes` and at most 1 GiB. */
    uint64_t total_bytes;
} tw_limits;

/* The strings are copied. */
typedef struct tw_access_desc {
    const char *listen;        /* "HOST:PORT"; "localhost:7470", both loopbacks, by default. Port 0 picks a free one. */
    const char *token;         /* Grants the role `control`. Made at random if one is needed and none is given. */
    const char *observe_token; /* Grants the role `observe`, which can change nothing. */
    const char *allow_origins; /* Other web origins that may connect, with commas between: "https://a.example". */
    const char *tls_cert;      /* A PEM file with the certificate chain. With `tls_key`, it turns TLS on. */
    const char *tls_key;       /* A PEM file with the private key. */
    const char *path_prefix;   /* Serve everything under this path, such as "/worlds/7". */
    void *reserved[5];         /* Must be zero. */
    tw_limits limits;
    const char *trusted_proxies; /* Whose X-Forwarded-For counts, with commas between: "10.0.0.0/8,::1". */
    uint32_t max_per_address;    /* The sockets that one address may have. Default: any number. */
    uint32_t ping_seconds;       /* Between pings, which keep a proxy from closing an idle websocket: 25. */
} tw_access_desc;
