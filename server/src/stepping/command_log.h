/* The commands that one step played, so that a change can be traced to the system that recorded it. */
#pragma once

#include <tickwire/codec.h>
#include <tickwire/observe.h>

/* Start from all zeros. */
typedef struct tw_command_log {
    tw_bytes kept; /* Of tw_command_info: the first million. */
    uint64_t total;
} tw_command_log;

typedef struct tw_culprit {
    tw_system *system; /* NULL for a command of the host's. */
    bool via_command;
} tw_culprit;

void tw_command_log_add(tw_command_log *log, const tw_command_info *command);
void tw_command_log_clear(tw_command_log *log);

static inline const tw_command_info *tw_command_log_items(const tw_command_log *log, size_t *count) {
    *count = log->kept.size / sizeof(tw_command_info);
    return (const tw_command_info *)log->kept.data;
}

/* Who changed that component of the entity, or with no `type` the entity itself, in the step that `ran`. */
tw_culprit tw_command_log_blame(const tw_command_log *log, tw_system *ran, tw_entity entity, const tw_type *type);

const char *tw_culprit_name(tw_culprit culprit);
