/* A player's client: it joins, keeps a replica of what the player sees, and reconnects by itself.
 *
 * It has no thread. Everything, callbacks included, happens within tw_play_client_poll. */
#pragma once

#include <tickwire/game_types.h>

/* The plain names stay with the structs of ABI 1, for binaries that were built against those. */
#pragma redefine_extname tw_play_client_create tw_play_client_create_abi2
#pragma redefine_extname tw_play_client_status tw_play_client_status_abi2

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tw_play_client tw_play_client;

/* An entity in view. The pointer is good from its `on_enter` to the end of its `on_leave`. */
typedef struct tw_replica_entity {
    uint64_t id;
    void *user; /* The game's own; NULL at first. */
} tw_replica_entity;

/* Each may be NULL. They may read the client and send through it, but not poll or destroy it. For one frame, `on_leave`
 * runs before the replica changes, and the others, in this order, once all of it is applied. */
typedef struct tw_play_handlers {
    /* Joined or resumed, or the world was replaced. The replica is empty, and earlier types and fields are gone. */
    void (*on_welcome)(void *context);
    void (*on_leave)(void *context, tw_replica_entity *entity, bool destroyed);
    void (*on_enter)(void *context, tw_replica_entity *entity);
    /* A component of an entity that was in view already was set, added or removed. */
    void (*on_change)(void *context, tw_replica_entity *entity, const tw_row_type *component);
    void (*on_event)(void *context, const tw_row_type *event, const void *row, uint64_t tick);
    /* `error` is NULL for a command that succeeded. */
    void (*on_result)(void *context, uint64_t command, const char *error);
    void (*on_frame)(void *context);
    /* The socket closed. `reason` is the server's, or "lost", "unreachable", "bad_frame" or "mismatch". */
    void (*on_close)(void *context, const char *reason, const char *message, bool retrying);
    void *reserved[4]; /* Must be zero. */
} tw_play_handlers;

/* Zero means default. The strings are copied. */
typedef struct tw_play_client_desc {
    const char *url;    /* The play link, such as "http://127.0.0.1:7471/". */
    const char *ticket; /* NULL to play anonymously. */
    tw_play_handlers handlers;
    void *context;
    const char *ca_file;    /* A PEM file of certificates to trust instead of the system's. */
    tw_play_client *beside; /* Share this client's event loop, TLS and `ca_file`: polling one polls both. */
    void *reserved[4];      /* Must be zero. */
    /* From a header that `tickwire types` wrote, and not copied. A welcome that differs from them in more than
     * additions closes the client, with the reason "mismatch". */
    const tw_game_type *const *types;
    /* For a load test: count the entities in view, but keep none, and call no handler about them. */
    bool no_replica;
} tw_play_client_desc;

typedef enum tw_play_state {
    TW_PLAY_CONNECTING, /* Or waiting to try again. */
    TW_PLAY_PLAYING,
    TW_PLAY_CLOSED, /* For good. */
} tw_play_state;

/* What it points to lasts until the next welcome. */
typedef struct tw_play_status {
    tw_play_state state;
    const char *player; /* NULL before the first welcome. */
    uint64_t entity;    /* The player's own. */
    uint64_t avatar;
    bool resumed;
    bool paused;
    double hz, frame_hz;
    uint64_t tick;      /* Of the last frame. */
    double server_tick; /* Where the server is now, by the synchronised clock. */
    double view_tick;   /* What to show now: two frames behind the newest, moving smoothly. */
    uint64_t input;     /* The sequence of the last input that the replica accounts for. */
    double round_trip;  /* In seconds; 0 until it is measured. */
    uint32_t entities;  /* In view. */
    uint64_t bytes_received;
    const tw_row_type *input_type; /* NULL if the game takes no input. */
    uint64_t reserved[4];
    /* The socket is open, but the frames have stopped, or while paused the answers to pings: a system hangs, the server
     * is stopped, or the network has failed. */
    bool stalled;
} tw_play_status;

#define TW_MAX_PREDICTED 32 /* The numbers of a predicted state. */

/* How to keep a state, such as a position and a velocity, ahead of the server. The functions may read the client. */
typedef struct tw_prediction_desc {
    uint32_t count; /* The numbers in the state. */
    /* Fills the state from the latest frame. False while there is nothing to predict. */
    bool (*read)(void *context, double *state);
    /* One tick of what the server's systems do, with a row of the input. */
    void (*step)(void *context, double *state, const void *input, double dt);
    void *context;
    double snap; /* A correction above this in any number is shown at once. Default: all are blended in. */
    double turns[TW_MAX_PREDICTED]; /* For each number that is an angle, how much there is in a turn. */
} tw_prediction_desc;

/* Starts connecting. Returns NULL, and a cause in `*error` unless that is NULL, for a bad URL or a lack of memory. */
TW_API tw_play_client *tw_play_client_create(const tw_play_client_desc *desc, const char **error);
/* Closes the socket without leaving, so that the server waits for the player. No callback runs. */
TW_API void tw_play_client_destroy(tw_play_client *client);

/* Does what is due, waiting up to so many seconds for something to happen. Call it each time that the game draws. */
TW_API void tw_play_client_poll(tw_play_client *client, double seconds);
TW_API tw_play_status tw_play_client_status(const tw_play_client *client);

/* Replaces the ticket for later connections, as tickets are short-lived. False when out of memory. */
TW_API bool tw_play_client_set_ticket(tw_play_client *client, const char *ticket);

/* The schema's types by name; NULL if there is none. */
TW_API const tw_row_type *tw_play_client_component(const tw_play_client *client, const char *name);
TW_API const tw_row_type *tw_play_client_command(const tw_play_client *client, const char *name);

/* Sends one tick's input, a row of `input_type`. Returns its sequence, or 0 if there is no connection to take it, and
 * while predicting, if two seconds of inputs are unanswered. */
TW_API uint64_t tw_play_client_send_input(tw_play_client *client, const void *row);

/* From now on, steps a state by each input that is sent, and at each frame replays the unanswered ones on what the
 * frame says. Call it before sending any. False if `count` is not from 1 to TW_MAX_PREDICTED, or a function is missing.
 */
TW_API bool tw_play_client_predict(tw_play_client *client, const tw_prediction_desc *desc);

/* Copies the predicted numbers: to `state` as they are after the last input, and to `view` as they should be drawn,
 * smooth between ticks and across corrections. Either may be NULL. False while there is nothing to predict. */
TW_API bool tw_play_client_predicted(const tw_play_client *client, double *state, double *view);

/* Sends a command, again after each reconnection until it has its result. Returns its id; or 0 before the first
 * welcome, once closed, and while 32 are without a result. */
TW_API uint64_t tw_play_client_send_command(tw_play_client *client, const tw_row_type *command, const void *row);

/* Drops the socket and connects again at once, as after the device has changed networks. Not for a handler to call. */
TW_API void tw_play_client_reconnect(tw_play_client *client);

/* Leaves the game. Poll until the state is TW_PLAY_CLOSED. */
TW_API void tw_play_client_leave(tw_play_client *client);

/* The entities in view, in no order; NULL past the end. Finding one by id searches them all. */
TW_API tw_replica_entity *tw_play_client_entity_at(const tw_play_client *client, uint32_t index);
TW_API tw_replica_entity *tw_play_client_find(const tw_play_client *client, uint64_t id);

/* An entity's newest row of a component, or NULL if it lacks it. For a buffer: the first of `*count` elements. `count`
 * may be NULL. */
TW_API const void *tw_replica_get(const tw_replica_entity *entity, const tw_row_type *component, uint32_t *count);

/* A field as it was at a tick, such as `view_tick`: a float between its two frames as its motion says, anything else as
 * in the earlier. The last six changes are kept. NaN if the entity lacks the component, or that is a buffer. */
TW_API double tw_replica_sample(const tw_replica_entity *entity, const tw_row_type *component,
                                const tw_row_field *field, double tick);

#ifdef __cplusplus
}
#endif
