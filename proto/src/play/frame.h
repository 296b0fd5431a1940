/* The reading of a frame, which only the client needs. */
#pragma once

#include <tickwire/play_wire.h>

/* Checks the shape of a decoded message, but not its rows. The frame points into the message's document. */
bool tw_play_frame_read(const tw_value *message, tw_play_frame *frame);
