/* Gathers how a snapshot's types differ from those of the world that it is restored into. */
#pragma once

#include <tickwire/snapshot.h>

#include "base/logger.h"

/* Start from all zeros. */
typedef struct tw_migration {
    char differences[400]; /* With commas between them; as many as fit. */
    uint32_t count, listed;
    bool loses_data;
} tw_migration;

/* A description for tw_snapshot_restore, which fills the migration. */
tw_restore_desc tw_migration_restore_desc(tw_migration *migration, bool allow_data_loss);

/* Logs the differences, if there are any. */
void tw_migration_log(const tw_migration *migration, const tw_logger *logger);
