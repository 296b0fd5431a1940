/* A client for the inspection protocol. Its calls block, it starts no thread, and one thread at a time may use it. */
#pragma once

#include <tickwire/codec.h>

/* The plain names stay with the structs of ABI 1, for binaries that were built against those. */
#pragma redefine_extname tw_client_connect tw_client_connect_abi2

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_client tw_client;

/* Zero means default in every field. */
typedef struct tw_client_desc {
    const char *url;      /* The link that the server printed; "http://127.0.0.1:7470/" by default. */
    const char *token;    /* By default the one in the link's "#token=", if any. */
    const char *ca_file;  /* A PEM file of certificates to trust, for an https link. */
    tw_encoding encoding; /* Of requests, and so of replies and streams. */
    uint32_t connect_ms;  /* How long connecting may take: 10,000. */
    void *reserved[4];    /* Must be zero. */
} tw_client_desc;

typedef struct tw_client_error {
    int code;      /* JSON-RPC's, or 0 if the error is not the server's. */
    char kind[28]; /* The server's `data.kind`; or "timeout"; or "disconnected", after which every call fails. */
    char message[1024];
} tw_client_error;

/* A timeout that never comes. */
#define TW_CLIENT_FOREVER (-1)

/* Connects, and shows the token if there is one. Here and below, NULL means failure and fills `error` if given. */
TW_API tw_client *tw_client_connect(const tw_client_desc *desc, tw_client_error *error);
/* Closes the connection, and frees the client with whatever it has returned. */
TW_API void tw_client_close(tw_client *client);

/* Calls a method with a map of parameters, or with none for NULL. The result lasts until the next call has been
 * sent, so it can be part of that call's parameters. */
TW_API const tw_value *tw_client_call(tw_client *client, const char *method, const tw_value *params, int timeout_ms,
                                      tw_client_error *error);

/* The next notification, a map with `method` ("stream.data", "stream.end") and `params`. It lasts until this is called
 * again. Those that arrive during tw_client_call are kept for it, up to 256 MiB. */
TW_API const tw_value *tw_client_next(tw_client *client, int timeout_ms, tw_client_error *error);

#ifdef __cplusplus
}
#endif
