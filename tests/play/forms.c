/* The C client with matrices, unions, bit-fields, flags and small enums, against an embedded server. */
#include <criterion/criterion.h>
#include <tickwire/play_client.h>
#include <tickwire/play_wire.h>
#include <tickwire/server.h>

extern const tw_module tw_module_entry;

static tw_server *server;
static tw_play_client *client;

static void turn(void) {
    tw_server_tick(server);
    tw_play_client_poll(client, 0.002);
}

/* A field of the entity that has a Stance, or of its first element; -1 while that is not in view. */
static double seen(const char *component, const char *field) {
    const tw_row_type *type = tw_play_client_component(client, component);
    const tw_row_type *stance = tw_play_client_component(client, "Stance");
    const tw_replica_entity *entity;
    for (uint32_t i = 0; (entity = tw_play_client_entity_at(client, i)); i++)
        if (tw_replica_get(entity, stance, NULL))
            return tw_row_get(tw_row_find(type, field), tw_replica_get(entity, type, NULL));
    return -1;
}

static bool is_taken(const tw_row_type *type, const uint8_t *row) {
    return tw_row_check(type, (tw_play_span){row, type->size}, &(tw_codec_error){0});
}

Test(forms, they_go_there_and_back, .timeout = 120) {
    tw_server_desc desc = {.module = &tw_module_entry,
                           .workers = 1,
                           .access.listen = "127.0.0.1:0",
                           .play = {.listen = "127.0.0.1:0", .anonymous = true}};
    cr_assert((server = tw_server_create(&desc, NULL)));
    cr_assert((client = tw_play_client_create(&(tw_play_client_desc){.url = tw_server_play_url(server)}, NULL)));
    while (seen("Stance", "jumps") != 2) turn();
    cr_assert(seen("Stance", "lean") == -3 && seen("Stance", "gait") == 200 && seen("Stance", "crouched") == 0);
    cr_assert(seen("Loot", "as[1]") == 4 && seen("Status", "effects") == 3 && seen("Lane", "x") == 1);
    cr_assert(seen("Pace", "gait") == 200 && seen("Pace", "held") == 0x81);

    const tw_row_type *grid = tw_play_client_command(client, "Grid"), *pace = tw_play_client_command(client, "Pace");
    uint8_t row[64] = {0};
    tw_row_set(tw_row_find(grid, "m[2][1]"), row, 7.5);
    cr_assert(tw_play_client_send_command(client, grid, row));
    tw_row_set(tw_row_find(pace, "gait"), row, 200);
    tw_row_set(tw_row_find(pace, "held"), row, 4);
    cr_assert_not(is_taken(pace, row));
    tw_row_set(tw_row_find(pace, "held"), row, 0x83);
    cr_assert(is_taken(pace, row) && tw_play_client_send_command(client, pace, row));
    while (seen("Pace", "held") != 0x83) turn();
    cr_assert_eq(seen("Grid", "m[2][1]"), 7.5);
    tw_play_client_destroy(client);
    tw_server_destroy(server);
}
