/* The server's timeline, as a child process reads it: over a channel, a question at a time. */
#pragma once

#include "history/timeline.h"
#include "process/channel.h"

/* For the child. These are tw_timeline_describe, tw_timeline_keyframe and tw_timeline_fetch. */
bool tw_remote_timeline_describe(tw_channel *channel, uint64_t segment, tw_segment_info *info);
tw_snapshot *tw_remote_timeline_keyframe(tw_channel *channel, uint64_t segment);
tw_fetch tw_remote_timeline_fetch(tw_channel *channel, tw_bookmark *bookmark, tw_bytes *journal, tw_moment *end);

/* For the server: answers one such question. */
void tw_remote_timeline_answer(tw_timeline *timeline, const tw_message *question, tw_channel *channel);
