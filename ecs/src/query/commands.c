/* Commands on a whole query. */
#include "commands/record.h"
#include "query/query.h"
#include "workers/guard.h"

#include <tickwire/commands.h>

static tw_error record(tw_commands *commands, tw_command_kind kind, const tw_query *query, const tw_type *type,
                       bool enabled, const void *value) {
    if (!query) return tw_fail_null(commands ? commands->world : NULL, "query");
    tw_world *world = query->world;
    if (tw_task_of(world))
        return tw_fail(world, TW_ERROR_BUSY, "a job cannot record a command on a query; its system's update can");
    if (!commands) return tw_fail_null(world, "tw_commands");
    if (commands->world != world) return tw_fail(commands->world, TW_ERROR_INVALID, "the query is of another world");
    if (kind != TW_COMMAND_DESTROY) {
        const tw_type_record *known = tw_component_record(world, type);
        if (!known) return tw_last_error();
        type = &known->type;
        if (type->kind == TW_KIND_TAG) value = NULL;
        if (value && type->kind == TW_KIND_BUFFER) return tw_fail_kind(world, type, "added with one value");
        if (kind == TW_COMMAND_ENABLE && !(type->flags & TW_ENABLEABLE)) return tw_fail_kind(world, type, "enableable");
    }
    tw_recorded_query recorded = {query->desc, query->since};
    return tw_command_record_on_query(commands, kind, recorded, type, enabled || value, value);
}

tw_error tw_cmd_add_all(tw_commands *commands, const tw_query *query, const tw_type *type, const void *value) {
    return record(commands, TW_COMMAND_ADD, query, type, false, value);
}

tw_error tw_cmd_remove_all(tw_commands *commands, const tw_query *query, const tw_type *type) {
    return record(commands, TW_COMMAND_REMOVE, query, type, false, NULL);
}

tw_error tw_cmd_enable_all(tw_commands *commands, const tw_query *query, const tw_type *type, bool enabled) {
    return record(commands, TW_COMMAND_ENABLE, query, type, enabled, NULL);
}

tw_error tw_cmd_destroy_all(tw_commands *commands, const tw_query *query) {
    return record(commands, TW_COMMAND_DESTROY, query, NULL, false, NULL);
}
