/* Sets its own `string` in thesaurus.c, and prints what comes back. */
#include <stdio.h>
#include <stdlib.h>
#include <tickwire/play_client.h>

#include "thesaurus.h"

static void on_close(void *context, const char *reason, const char *message, bool retrying) {
    (void)context, (void)retrying;
    printf("%s: %s\n", reason, message);
}

static bool send_words(tw_play_client *client) {
    const tw_row_type *command = tw_play_client_command(client, "string");
    uint8_t row[TW_MAX_ROW_SIZE];
    if (tw_game_type_write(&thesaurus_string_type, command, &(thesaurus_string){.event = 77}, row)) abort();
    thesaurus_string words = {.score = -7, .class_ = true, .namespace_ = "né", .event = thesaurus_params_null};
    words.object[1].x = 2.5f;
    return tw_game_type_write(&thesaurus_string_type, command, &words, row) &&
           tw_play_client_send_command(client, command, row);
}

static bool print_words(const tw_play_client *client) {
    const tw_row_type *component = tw_play_client_component(client, "string");
    const tw_replica_entity *own = tw_play_client_find(client, tw_play_client_status(client).entity);
    thesaurus_string words;
    if (!tw_game_type_read(&thesaurus_string_type, component, tw_replica_get(own, component, NULL), &words))
        return false;
    printf("%d %s %s %d %g %d\n", words.score, words.class_ ? "true" : "false", words.namespace_, words.event,
           words.object[1].x, words.new_);
    return true;
}

int main(int argc, char **argv) {
    tw_play_client_desc desc = {.url = argv[argc - 1], .handlers.on_close = on_close, .types = thesaurus_types()};
    tw_play_client *client = tw_play_client_create(&desc, NULL);
    for (bool sent = false; tw_play_client_status(client).state != TW_PLAY_CLOSED && !print_words(client);) {
        tw_play_client_poll(client, 0.05);
        if (!sent) sent = send_words(client);
    }
    tw_play_client_destroy(client);
}
