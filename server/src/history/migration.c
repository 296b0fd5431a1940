/* Lists a migration's differences in one line. */
#include "history/migration.h"

#include <stdio.h>
#include <string.h>

static void note(void *context, const char *difference, bool loses_data) {
    tw_migration *self = context;
    self->count++;
    self->loses_data |= loses_data;
    size_t used = strlen(self->differences), room = sizeof self->differences - used;
    if (strlen(difference) + sizeof ", " > room) return;
    snprintf(self->differences + used, room, "%s%s", used ? ", " : "", difference);
    self->listed++;
}

tw_restore_desc tw_migration_restore_desc(tw_migration *migration, bool allow_data_loss) {
    return (tw_restore_desc){.allow_data_loss = allow_data_loss, .on_migrate = note, .context = migration};
}

void tw_migration_log(const tw_migration *migration, const tw_logger *logger) {
    if (!migration->count) return;
    char rest[32] = "";
    if (migration->listed < migration->count)
        snprintf(rest, sizeof rest, " and %u more", migration->count - migration->listed);
    tw_logger_write(logger, migration->loses_data ? TW_VERBOSITY_WARN : TW_VERBOSITY_INFO, "migrated%s: %s%s",
                    migration->loses_data ? ", losing data" : "", migration->differences, rest);
}
