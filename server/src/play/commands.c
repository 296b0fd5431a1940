/* A player's commands: queued until a tick boundary, checked, run at most once, and always answered. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "play/act.h"
#include "play/state.h"

/* Its name, with the terminator, and its row follow it. */
typedef struct queued {
    uint64_t id;
    size_t row_size;
} queued;

bool tw_seat_queue_command(tw_seat *seat, const tw_play_request *command) {
    /* At a new epoch, a client sends again what may still be on its way. */
    if (++seat->command_count > 2 * TW_PLAY_MAX_UNANSWERED) return false;
    tw_bytes_append(&seat->commands, &(queued){command->number, command->row.size}, sizeof(queued));
    tw_bytes_append(&seat->commands, command->name, strlen(command->name) + 1);
    tw_bytes_append(&seat->commands, command->row.data, command->row.size);
    return !seat->commands.failed;
}

static void answer(tw_seat *seat, uint64_t id, const char *error) {
    tw_bytes_append(&seat->results, &id, sizeof id);
    tw_bytes_append(&seat->results, &(uint8_t){error != NULL}, 1);
    tw_bytes_append(&seat->results, error ? error : "", (error ? strlen(error) : 0) + 1);
}

static void remember(tw_seat *seat, uint64_t id, const char *error) {
    char *copy = error ? strdup(error) : NULL;
    if (error && !copy) return;
    uint32_t place = seat->next_kept++ % TW_KEPT_RESULTS;
    free(seat->kept[place].error);
    seat->kept[place].id = id;
    seat->kept[place].error = copy;
}

static const char *recall(const tw_seat *seat, uint64_t id) {
    if (!id) return "a command's id must be above 0";
    for (uint32_t i = 0; i < TW_KEPT_RESULTS; i++) {
        if (seat->kept[i].id == id) return seat->kept[i].error;
    }
    return "this id was used before, and its result is no longer kept";
}

/* Returns why the command was refused, or NULL. */
static const char *run(tw_play *play, tw_seat *seat, uint64_t id, const char *name, uint8_t *row, size_t size,
                       tw_codec_error *error) {
    const tw_layouts *commands = &play->rules->commands;
    const tw_layout *layout = commands->items, *end = layout + commands->count;
    while (layout < end && strcmp(layout->row.name, name) != 0) layout++;
    if (layout == end) {
        tw_nearest nearest = {.wanted = name};
        for (layout = commands->items; layout < end; layout++) tw_nearest_offer(&nearest, layout->row.name);
        snprintf(error->message, sizeof error->message, "no command '%.64s'%s", name, tw_nearest_hint(&nearest));
        return error->message;
    }
    if (!tw_row_check(&layout->row, (tw_play_span){row, size}, error)) return error->message;
    if (!tw_layout_mask(layout, row, tw_view_holds, &seat->view)) return "it names an entity that is not in view";

    tw_act_begin(&play->act, TW_ACT_COMMAND, seat->player);
    tw_bytes_append(&play->act, &id, sizeof id);
    tw_bytes_append(&play->act, &layout->signature, sizeof layout->signature);
    tw_bytes_append(&play->act, name, strlen(name) + 1);
    tw_bytes_append(&play->act, row, size);
    if (!tw_act_submit(play->stage, &play->act)) return "the player is no longer in the world";
    return play->rules->refused ? play->rules->refusal : NULL;
}

void tw_seat_run_commands(tw_play *play, tw_seat *seat) {
    for (size_t at = 0; at < seat->commands.size;) {
        queued command;
        memcpy(&command, seat->commands.data + at, sizeof command);
        const char *name = (const char *)seat->commands.data + at + sizeof command;
        at += sizeof command + strlen(name) + 1 + command.row_size;
        if (command.id <= seat->last_command) {
            answer(seat, command.id, recall(seat, command.id));
            continue;
        }
        tw_codec_error error;
        uint8_t *row = seat->commands.data + at - command.row_size;
        const char *refusal = run(play, seat, command.id, name, row, command.row_size, &error);
        seat->last_command = command.id;
        seat->counts.commands++;
        remember(seat, command.id, refusal);
        answer(seat, command.id, refusal);
    }
    seat->commands.size = seat->command_count = 0;
}
