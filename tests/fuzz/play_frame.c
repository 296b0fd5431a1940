/* What a server can send to the C client. The input is messages, each after its 16-bit size; after each frame, all of
 * the replica is read, as a game would. */
#include <string.h>

#include "play/peer.h"

typedef struct game {
    tw_peer peer;
    double sum;
} game;

static void read_row(game *state, const tw_row_type *type, const char *row) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_row_field *field = &type->fields[i];
        state->sum += field->kind == TW_ROW_STRING ? (double)strlen(row + field->offset) : tw_row_get(field, row);
    }
}

static void on_change(void *context, tw_replica_entity *entity, const tw_row_type *component) {
    game *state = context;
    uint32_t count;
    const char *rows = tw_replica_get(entity, component, &count);
    for (uint32_t i = 0; i < count && i < 4; i++)
        read_row(state, component, rows + (size_t)(count - 1 - i) * component->size);
    if (!component->field_count) return;
    state->sum += tw_replica_sample(entity, component, component->fields, (double)state->peer.status.tick - 1.5);
}

static void on_enter(void *context, tw_replica_entity *entity) {
    const tw_schema_list *components = &((game *)context)->peer.replica.schema->components;
    for (uint32_t i = 0; i < components->count; i++) on_change(context, entity, &components->types[i]);
}

static void on_leave(void *context, tw_replica_entity *entity, bool destroyed) {
    (void)destroyed;
    on_enter(context, entity);
}

static void on_event(void *context, const tw_row_type *event, const void *row, uint64_t tick) {
    (void)tick;
    read_row(context, event, row);
}

static void on_welcome(void *context) {
    tw_peer *peer = &((game *)context)->peer;
    uint8_t row[TW_MAX_ROW_SIZE] = {0};
    const tw_row_type *input = peer->status.input_type;
    for (uint32_t i = 0; input && i < input->field_count; i++) tw_row_set(&input->fields[i], row, 1e30);
    tw_peer_send_input(peer, row, 0);
    if (peer->replica.schema->commands.count) tw_peer_send_command(peer, peer->replica.schema->commands.types, row);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    game state = {0};
    tw_peer_init(&state.peer, &(tw_play_handlers){on_welcome, on_leave, on_enter, on_change, on_event}, &state);
    for (size_t at = 0, length; at + 2 <= size; at += length) {
        length = data[at] | (size_t)data[at + 1] << 8;
        at += 2;
        if (length > size - at) length = size - at;
        double now = (double)at / 100;
        if (!tw_peer_receive(&state.peer, data + at, length, now)) tw_peer_close(&state.peer, "lost", "");
        tw_peer_advance(&state.peer, now);
        state.sum += tw_peer_status(&state.peer, now).view_tick;
    }
    tw_peer_free(&state.peer);
    return 0;
}
