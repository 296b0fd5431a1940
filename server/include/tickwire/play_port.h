/* Where a server takes players, and whom. The game's side is in play.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero means default in every field. The strings are copied. */
typedef struct tw_play_port_desc {
    const char *listen;          /* "HOST:PORT"; port 0 picks a free one. Without it there is no such port. */
    const char *ticket_secret;   /* The key that tickets are signed with: 32 bytes or more. */
    const char *world;           /* The name that a ticket must have as its audience. Default: the module's. */
    const char *files;           /* A folder to serve. Default: NAME-www beside the module NAME.so, if it is there. */
    const char *allow_origins;   /* Other web origins whose pages may connect, with commas between; "*" is any. */
    const char *tls_cert;        /* A PEM file with the certificate chain. With `tls_key`, it turns TLS on. */
    const char *tls_key;         /* A PEM file with the private key. */
    const char *path_prefix;     /* Serve everything under this path, such as "/match/7". */
    uint32_t max_players;        /* Those that are waited for included: 1,000. */
    uint32_t hello_ms;           /* How long a new socket may stay silent: 5,000. */
    uint32_t idle_ms;            /* How long a player may: 30,000. */
    bool anonymous;              /* Let in players who have no ticket. */
    void *reserved[6];           /* Must be zero. */
    const char *trusted_proxies; /* Whose X-Forwarded-For counts, with commas between: "10.0.0.0/8,::1". */
    uint32_t max_per_address;    /* The sockets that one address may have. Default: any number. */
    /* A file of public keys for RS256, ES256 or EdDSA tickets: PEM, or a JSON Web Key Set. It is read again if it
     * changes. */
    const char *ticket_keys;
    uint32_t ticket_leeway; /* The seconds by which a ticket may be early or late: 30. */
} tw_play_port_desc;
