/* Lets a game ask HTTP services, such as its studio's backend, and keep its past.
 *
 * A call is an entity. The live server sends it beside the ticks, and its answer or its failure comes back between two
 * later ticks, through the journal. So a replay gets the same answer without asking, and a past world never calls out.
 *
 *     tw_service_declare(world, "backend"); // In `setup`, where Profile is registered too.
 *     tw_service_ask(world, NULL, &(tw_service_request){.service = "backend", .path = "/players/{}",
 *                                     .arguments = {name}, .answer_type = &Profile_type, .target = player});
 *
 * The call's entity then gains ServiceAnswer. Systems see it so for one tick, at whose end it is destroyed. Destroying
 * it earlier cancels the call. */
#pragma once

#include <tickwire/tickwire.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_SERVICES 16              /* That a game may declare. */
#define TW_MAX_SERVICE_NAME 31          /* The bytes of a service's name. */
#define TW_MAX_SERVICE_ARGUMENTS 8      /* In a path. */
#define TW_MAX_SERVICE_BODY (256 << 10) /* The bytes of a request's body, and of an answer's. */

/* The system that closes Presentation by destroying the calls that have their answers. */
#define TW_SERVICE_CLEANUP "ServiceCleanup"

/* What to ask. Zero means default in every field but `service` and `path`. All of it is copied. */
typedef struct tw_service_request {
    const char *service; /* A name that was declared. The server's `--service NAME=URL` says where it is. */
    const char *method;  /* "GET", "POST", "PUT", "PATCH" or "DELETE". Default: "POST" with a body, or else "GET". */
    /* What follows the service's URL: "/players/{}?season={}". Each {} takes the next of `arguments`, percent-encoded,
     * so that a player's text stays text. Never put such text into the path itself. */
    const char *path;
    const char *arguments[TW_MAX_SERVICE_ARGUMENTS];

    const void *body;         /* A value of `body_type`, which is sent as JSON; or without that, `body_size` bytes. */
    const tw_type *body_type; /* A struct or a component that is registered. */
    size_t body_size;
    const char *content_type; /* Default: application/json with `body_type`, or else application/octet-stream. */

    /* A registered component, to fill from the JSON of a successful answer. Keys that it lacks and nulls are passed
     * over; a field that the answer lacks stays as it is. Without it, the answer's bytes are in ServiceBody. */
    const tw_type *answer_type;
    tw_entity target; /* Gets that component, if it is still alive. Default: the call's own entity. */
    uint32_t purpose; /* Any number of the game's, by which to tell its calls apart. */

    /* Put it in the outbox: it is sent only once its tick is on disk, with an Idempotency-Key that is the same after a
     * crash, and again and again until the service answers with a status of 2xx. */
    bool durable;
    uint32_t attempts; /* For any other call: how often to try, at most. Default 3. */
    float timeout;     /* The seconds that one attempt may take. Default 10. */
} tw_service_request;

/* On a call's entity: what was asked. Only read it. */
typedef struct tw_service_call {
    tw_entity target;
    uint32_t purpose, attempts;
    float timeout;
    bool durable;
    char service[TW_MAX_SERVICE_NAME + 1];
    char method[11];
    char path[1024]; /* With its arguments; empty if they did not fit. */
    char content_type[64];
    char answer_type[TW_MAX_NAME + 1];
    char key[40]; /* A durable call's Idempotency-Key, once the server has drawn it. */
} tw_service_call;
TW_TYPE_NAMED(tw_service_call, "ServiceCall", TW_KIND_DATA, 0, (target), (purpose), (attempts), (timeout), (durable),
              (service), (method), (path), (content_type), (answer_type), (key));

/* How a call ended. */
typedef enum tw_service_outcome {
    TW_SERVICE_OK,          /* The status is 2xx, and `answer_type` is filled. */
    TW_SERVICE_REFUSED,     /* The status is another. ServiceBody has what came with it. */
    TW_SERVICE_ABSENT,      /* The server was not given this service. */
    TW_SERVICE_UNREACHABLE, /* No answer came: the name, the connection or TLS failed. */
    TW_SERVICE_TIMED_OUT,   /* No whole answer came in time. */
    TW_SERVICE_TOO_LARGE,   /* The answer is over TW_MAX_SERVICE_BODY. */
    TW_SERVICE_MALFORMED,   /* The answer is not JSON that fits `answer_type`. ServiceBody has it. */
    TW_SERVICE_INVALID,     /* It was not sent, as its path is too long, or has a segment "." or "..". */
    TW_SERVICE_BUSY,        /* It was not sent, as too many calls were waiting. */
} tw_service_outcome;
TW_ENUM(tw_service_outcome, TW_SERVICE_OK, TW_SERVICE_REFUSED, TW_SERVICE_ABSENT, TW_SERVICE_UNREACHABLE,
        TW_SERVICE_TIMED_OUT, TW_SERVICE_TOO_LARGE, TW_SERVICE_MALFORMED, TW_SERVICE_INVALID, TW_SERVICE_BUSY);

/* On a call's entity, once it has ended. */
typedef struct tw_service_answer {
    tw_service_outcome outcome;
    uint32_t status;   /* HTTP's, or 0. */
    uint32_t attempts; /* That were made. */
    char message[244]; /* Why it failed; or empty. */
} tw_service_answer;
TW_TYPE_NAMED(tw_service_answer, "ServiceAnswer", TW_KIND_DATA, 0, (outcome, tw_service_outcome), (status), (attempts),
              (message));

/* On a call's entity: a buffer with the bytes of the request, and in the end those of the answer. */
typedef struct tw_service_body {
    uint8_t byte;
} tw_service_body;
TW_BUFFER_NAMED(tw_service_body, "ServiceBody", TW_HEAP_ONLY, 0, (byte));

/* Declares a service, in `setup`. Its name has lower-case letters, digits and underscores. */
TW_API tw_error tw_service_declare(tw_world *world, const char *name);

/* Makes a call, and returns its entity; or null, with the world's last error, if the request is wrong. A system or a
 * job passes its `commands`, and gets a placeholder. A hook, which may change the world directly, passes null. */
TW_API tw_entity tw_service_ask(tw_world *world, tw_commands *commands, const tw_service_request *request);

#ifdef __cplusplus
}

inline tw_entity tw_service_ask(tw_world *world, tw_commands *commands, const tw_service_request &request) {
    return tw_service_ask(world, commands, &request);
}
#endif
