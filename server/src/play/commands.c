/* A player's commands: queued until a tick boundary, checked, run at most once, and always answered. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "play/action.h"
#include "play/state.h"

/* Its name, with the terminator, and its row follow it. */
typedef struct queued {
    uint64_t id;
    size_t row_size;
} queued;

bool tw_player_slot_queue_command(tw_player_slot *slot, const tw_play_request *command) {
    /* At a new epoch, a client sends again what may still be on its way. */
    if (++slot->command_count > 2 * TW_PLAY_MAX_UNANSWERED) return false;
    tw_bytes_append(&slot->commands, &(queued){command->number, command->row.size}, sizeof(queued));
    tw_bytes_append(&slot->commands, command->name, strlen(command->name) + 1);
    tw_bytes_append(&slot->commands, command->row.data, command->row.size);
    return !slot->commands.failed;
}

static void answer(tw_player_slot *slot, uint64_t id, const char *error) {
    tw_bytes_append(&slot->results, &id, sizeof id);
    tw_bytes_append(&slot->results, &(uint8_t){error != NULL}, 1);
    tw_bytes_append(&slot->results, error ? error : "", (error ? strlen(error) : 0) + 1);
}

static void remember(tw_player_slot *slot, uint64_t id, const char *error) {
    char *copy = error ? strdup(error) : NULL;
    if (error && !copy) return;
    uint32_t place = slot->next_kept++ % TW_KEPT_RESULTS;
    free(slot->kept[place].error);
    slot->kept[place].id = id;
    slot->kept[place].error = copy;
}

static const char *recall(const tw_player_slot *slot, uint64_t id) {
    if (!id) return "a command's id must be above 0";
    for (uint32_t i = 0; i < TW_KEPT_RESULTS; i++) {
        if (slot->kept[i].id == id) return slot->kept[i].error;
    }
    return "this id was used before, and its result is no longer kept";
}

static bool is_alive(void *world, tw_entity entity) { return tw_entity_is_alive(world, entity); }

/* Returns why the command was refused, or NULL. */
static const char *run(tw_play *play, tw_player_slot *slot, uint64_t id, const char *name, uint8_t *row, size_t size,
                       tw_codec_error *error) {
    const tw_layouts *commands = &play->rules->commands;
    const tw_layout *layout = tw_layouts_find(commands, name);
    if (!layout) {
        tw_nearest nearest = {.wanted = name};
        for (uint32_t i = 0; i < commands->count; i++) tw_nearest_offer(&nearest, commands->items[i].row.name);
        snprintf(error->message, sizeof error->message, "no command '%.64s'%s", name, tw_nearest_hint(&nearest));
        return error->message;
    }
    if (!tw_row_check(&layout->row, (tw_play_span){row, size}, error)) return error->message;
    bool lenient = play->rules->lenient_commands >> (layout - commands->items) & 1;
    if (lenient) tw_layout_mask(layout, row, is_alive, play->rules->world);
    if (!tw_layout_mask(layout, row, tw_view_holds, &slot->view) && !lenient)
        return "it names an entity that is not in view";

    tw_action_begin(&play->action, TW_ACTION_COMMAND, slot->player);
    tw_bytes_append(&play->action, &id, sizeof id);
    tw_bytes_append(&play->action, &layout->signature, sizeof layout->signature);
    tw_bytes_append(&play->action, name, strlen(name) + 1);
    tw_bytes_append(&play->action, row, size);
    if (!tw_action_submit(play->stage, &play->action)) return "the player is no longer in the world";
    return play->rules->refused ? play->rules->refusal : NULL;
}

void tw_player_slot_run_commands(tw_play *play, tw_player_slot *slot) {
    for (size_t at = 0; at < slot->commands.size;) {
        queued command;
        memcpy(&command, slot->commands.data + at, sizeof command);
        const char *name = (const char *)slot->commands.data + at + sizeof command;
        at += sizeof command + strlen(name) + 1 + command.row_size;
        if (command.id <= slot->last_command) {
            answer(slot, command.id, recall(slot, command.id));
            continue;
        }
        tw_codec_error error;
        uint8_t *row = slot->commands.data + at - command.row_size;
        const char *refusal = run(play, slot, command.id, name, row, command.row_size, &error);
        slot->last_command = command.id;
        slot->counts.commands++;
        remember(slot, command.id, refusal);
        answer(slot, command.id, refusal);
    }
    slot->commands.size = slot->command_count = 0;
}
