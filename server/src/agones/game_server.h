/* What the sidecar says of this GameServer. It repeats the whole of it whenever any part changes. */
#pragma once

#include <tickwire/agones.h>

#include "base/logger.h"

struct json_t;

typedef struct tw_allocation {
    size_t count;
    tw_annotation annotations[TW_MAX_ANNOTATIONS];
} tw_allocation;

/* Such as "Ready" or "Allocated"; or "". */
const char *tw_game_server_state(const struct json_t *game_server);
/* A text that changes with each allocation; or "". */
const char *tw_game_server_last_allocated(const struct json_t *game_server);
/* A counter's "count" or "capacity"; or -1 if the counter is not declared. */
int64_t tw_game_server_counter(const struct json_t *game_server, const char *counter, const char *member);

/* A new object with its annotations, but for Agones' own; NULL when out of memory. */
struct json_t *tw_game_server_annotations(const struct json_t *game_server);
/* Those as a game gets them, for the caller to free; or NULL. It warns of any that does not fit. */
tw_allocation *tw_allocation_create(struct json_t *annotations, const tw_logger *logger);
