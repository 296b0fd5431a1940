/* Keeps played commands, and searches them from the last back. */
#include "stepping/command_log.h"

#define MAX_COMMANDS 1000000

void tw_command_log_add(tw_command_log *log, const tw_command_info *command) {
    if (log->total++ < MAX_COMMANDS) tw_bytes_append(&log->kept, command, sizeof *command);
}

void tw_command_log_clear(tw_command_log *log) {
    if (log->kept.failed) tw_bytes_free(&log->kept);
    log->kept.size = 0;
    log->total = 0;
}

static bool has_whole_entity_effect(tw_command_kind kind) {
    return kind == TW_COMMAND_CREATE || kind == TW_COMMAND_INSTANTIATE || kind == TW_COMMAND_DESTROY ||
           kind == TW_COMMAND_ACTIVATE;
}

tw_culprit tw_command_log_blame(const tw_command_log *log, tw_system *ran, tw_entity entity, const tw_type *type) {
    size_t count;
    const tw_command_info *commands = tw_command_log_items(log, &count), *whole = NULL, *indirect = NULL;
    bool one_recorder = true;
    for (size_t i = count; i--;) {
        const tw_command_info *command = &commands[i];
        if (command->error) continue;
        if (command->entity.id == entity.id && type && command->type == type)
            return (tw_culprit){command->recorder, true};
        bool may_reach_it = command->on_query && (!type || command->type == type);
        if (!may_reach_it && !has_whole_entity_effect(command->kind)) continue;
        if (command->entity.id == entity.id && !whole) whole = command;
        if (command->kind == TW_COMMAND_CREATE) continue;
        one_recorder &= !indirect || indirect->recorder == command->recorder;
        indirect = command;
    }
    if (whole) return (tw_culprit){whole->recorder, true};
    if (tw_system_inspect(ran).kind != TW_SYSTEM_PLAYBACK) return (tw_culprit){ran, false};
    /* No command names it, so a query yielded it, or it went with an entity that a command does name. */
    return (tw_culprit){indirect && one_recorder ? indirect->recorder : ran, true};
}

const char *tw_culprit_name(tw_culprit culprit) {
    return culprit.system ? tw_system_inspect(culprit.system).name : "host";
}
