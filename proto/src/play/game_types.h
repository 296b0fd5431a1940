/* Checks a client's generated types against a welcome. */
#pragma once

#include <tickwire/game_types.h>

#include "play/schema.h"

/* `types` ends with NULL, or is NULL. On the first real difference, returns false and names it in `error`. */
bool tw_game_types_check(const tw_game_type *const *types, const tw_schema *schema, tw_codec_error *error);
