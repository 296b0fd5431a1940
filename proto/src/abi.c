/* The calls of ABI 1 whose structs can grow. Each converts between the released struct and today's. */
#include "released.h"

#include <tickwire/client.h>
#include <tickwire/play_client.h>
#include <tickwire/play_wire.h>

TW_RELEASED(tw_client_desc, 64, (url), (token), (ca_file), (encoding), (connect_ms), (reserved, 4));
TW_RELEASED(tw_play_handlers, 96, (on_welcome), (on_leave), (on_enter), (on_change), (on_event), (on_result),
            (on_frame), (on_close), (reserved, 4));
TW_RELEASED(tw_play_client_desc, 168, (url), (ticket), (handlers, 1, tw_play_handlers), (context), (ca_file), (beside),
            (reserved, 4));
TW_RELEASED(tw_play_status, 152, (state), (player), (entity), (avatar), (resumed), (paused), (hz), (frame_hz), (tick),
            (server_tick), (view_tick), (input), (round_trip), (entities), (bytes_received), (input_type),
            (reserved, 4));
TW_RELEASED(tw_play_request, 72, (kind), (ticket), (resume), (number), (name), (row), (time), (round_trip_us));
TW_RELEASED(tw_play_frame, 128, (tick), (input), (paused), (has_avatar), (avatar), (hidden), (destroyed), (entered),
            (removed), (updates), (events), (results), (removed_count), (update_count), (event_count), (result_count));
TW_RELEASED(tw_row_type, 32, (name), (fields), (field_count), (size), (max_items), (owner_only));

TW_RELEASED_CALL(tw_client *, tw_client_connect, const tw_client_desc_1 *desc, tw_client_error *error) {
    return tw_client_connect(TW_FROM_1(tw_client_desc, desc), error);
}

TW_RELEASED_CALL(tw_play_client *, tw_play_client_create, const tw_play_client_desc_1 *desc, const char **error) {
    return tw_play_client_create(TW_FROM_1(tw_play_client_desc, desc), error);
}

TW_RELEASED_CALL(tw_play_status_1, tw_play_client_status, const tw_play_client *client) {
    return tw_play_status_to_1(tw_play_client_status(client));
}

TW_RELEASED_CALL(void, tw_play_request_encode, const tw_play_request_1 *request, tw_bytes *out) {
    tw_play_request_encode(TW_FROM_1(tw_play_request, request), out);
}

TW_RELEASED_CALL(bool, tw_play_request_decode, tw_document *document, const void *data, size_t size,
                 tw_play_request_1 *request, tw_codec_error *error) {
    tw_play_request decoded = {0};
    bool valid = tw_play_request_decode(document, data, size, &decoded, error);
    *request = tw_play_request_to_1(decoded);
    return valid;
}

TW_RELEASED_CALL(void, tw_play_frame_encode, const tw_play_frame_1 *frame, tw_bytes *out) {
    tw_play_frame_encode(TW_FROM_1(tw_play_frame, frame), out);
}

TW_RELEASED_CALL(bool, tw_row_check, const tw_row_type_1 *type, tw_play_span row, tw_codec_error *error) {
    return tw_row_check(TW_FROM_1(tw_row_type, type), row, error);
}

TW_RELEASED_CALL(tw_value *, tw_row_type_describe, tw_document *document, const tw_row_type_1 *type) {
    return tw_row_type_describe(document, TW_FROM_1(tw_row_type, type));
}
