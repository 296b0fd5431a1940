/* The pages of command streams. state/commands.h says what lies in them. */
#pragma once

#include "state/world.h"

/* Empties all streams, and keeps their pages for the next commands. */
void tw_command_streams_reset(tw_world *world);

/* Frees the pages that are kept. */
void tw_command_pages_trim(tw_world *world);

/* Gives the stream a new page with room for `size` bytes. */
tw_error tw_command_stream_turn_page(tw_world *world, tw_command_stream *stream, size_t size);
