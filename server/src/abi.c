/* The calls of ABI 1 whose structs can grow. Each converts the released struct to today's. */
#include "released.h"

#include <tickwire/play.h>
#include <tickwire/server.h>

TW_RELEASED(tw_limits, 96, (message_bytes), (elements), (batch), (streams), (queued_bytes), (clients), (stream_bytes),
            (reserved, 5));
TW_RELEASED(tw_access_desc, 192, (listen), (token), (observe_token), (allow_origins), (tls_cert), (tls_key),
            (path_prefix), (reserved, 5), (limits, 1, tw_limits));
TW_RELEASED(tw_play_port_desc, 128, (listen), (ticket_secret), (world), (files), (allow_origins), (tls_cert), (tls_key),
            (path_prefix), (max_players), (hello_ms), (idle_ms), (anonymous), (reserved, 6));
TW_RELEASED(tw_history_desc, 56, (data), (recording), (memory_mb), (disabled), (allow_data_loss), (verify), (watch),
            (reserved, 4));
TW_RELEASED(tw_server_desc, 512, (module), (module_path), (parameters), (scene), (hz), (seed), (workers), (memory_mb),
            (request_entities), (verbosity), (log_json), (paused), (access, 1, tw_access_desc),
            (play, 1, tw_play_port_desc), (history, 1, tw_history_desc), (reserved, 8));

TW_RELEASED(tw_play_field, 40, (name), (low), (high), (step), (secret));
TW_RELEASED(tw_play_type, 672, (type), (fields, 16, tw_play_field), (owner_only), (max_items), (reserved, 2));
TW_RELEASED(tw_play_desc, 832, (input, 1, tw_play_type), (catch_up), (on_join), (on_drop), (on_resume), (on_leave),
            (grace), (persistent), (position), (axes, 2), (radius), (leave_radius), (can_see), (frame_hz),
            (max_entering), (reserved, 6));

TW_RELEASED_CALL(tw_server *, tw_server_create, const tw_server_desc_1 *desc, tw_failure *failure) {
    return tw_server_create(TW_FROM_1(tw_server_desc, desc), failure);
}

TW_RELEASED_CALL(tw_error, tw_play_setup, tw_world *world, const tw_play_desc_1 *desc) {
    return tw_play_setup(world, TW_FROM_1(tw_play_desc, desc));
}

TW_RELEASED_CALL(tw_error, tw_play_replicate, tw_world *world, const tw_play_type_1 *component) {
    return tw_play_replicate(world, TW_FROM_1(tw_play_type, component));
}

TW_RELEASED_CALL(tw_error, tw_play_add_event, tw_world *world, const tw_play_type_1 *event) {
    return tw_play_add_event(world, TW_FROM_1(tw_play_type, event));
}

TW_RELEASED_CALL(tw_error, tw_play_add_command, tw_world *world, const tw_play_type_1 *command,
                 tw_play_command_function *run) {
    return tw_play_add_command(world, TW_FROM_1(tw_play_type, command), run);
}
