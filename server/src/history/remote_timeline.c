/* Both ends of the questions about a timeline. */
#include "history/remote_timeline.h"

#include <stdlib.h>
#include <unistd.h>

/* A child has nothing to do without its server. */
static tw_message ask(tw_channel *channel, const char *type, tw_bookmark bookmark) {
    tw_message question = tw_message_create(type), answer;
    tw_value_put_uint(question.value, "segment", bookmark.segment);
    tw_value_put_uint(question.value, "offset", bookmark.offset);
    if (!tw_channel_send(channel, &question) || !tw_channel_receive(channel, &answer)) _exit(EXIT_FAILURE);
    return answer;
}

static tw_bookmark read_bookmark(const tw_value *map) {
    return (tw_bookmark){tw_value_get_uint(map, "segment", 0), tw_value_get_uint(map, "offset", 0)};
}

bool tw_remote_timeline_describe(tw_channel *channel, uint64_t segment, tw_segment_info *info) {
    tw_message answer = ask(channel, "describe", (tw_bookmark){segment, 0});
    bool is_kept = tw_value_get(answer.value, "tick") != NULL;
    *info = (tw_segment_info){.tick = tw_value_get_uint(answer.value, "tick", 0),
                              .version = tw_value_get_uint(answer.value, "version", 0),
                              .position = tw_value_get_uint(answer.value, "position", 0)};
    tw_message_free(&answer);
    return is_kept;
}

static void describe(tw_timeline *timeline, uint64_t segment, tw_value *answer) {
    tw_segment_info info;
    if (!tw_timeline_describe(timeline, segment, &info)) return;
    tw_value_put_uint(answer, "tick", info.tick);
    tw_value_put_uint(answer, "version", info.version);
    tw_value_put_uint(answer, "position", info.position);
}

tw_snapshot *tw_remote_timeline_keyframe(tw_channel *channel, uint64_t segment) {
    tw_message answer = ask(channel, "keyframe", (tw_bookmark){segment, 0});
    tw_snapshot *keyframe = tw_snapshot_retain(answer.snapshot);
    tw_message_free(&answer);
    return keyframe;
}

tw_fetch tw_remote_timeline_fetch(tw_channel *channel, tw_bookmark *bookmark, tw_bytes *journal, tw_moment *end) {
    tw_message answer = ask(channel, "fetch", *bookmark);
    const tw_value *records = tw_value_get(answer.value, "records");
    if (tw_value_count(records)) tw_bytes_append(journal, tw_value_bytes(records), tw_value_count(records));
    tw_fetch outcome = journal->failed ? TW_FETCH_LOST : (tw_fetch)tw_value_get_uint(answer.value, "outcome", 0);
    if (outcome != TW_FETCH_LOST) {
        *bookmark = read_bookmark(answer.value);
        *end = (tw_moment){tw_value_get_uint(answer.value, "tick", 0),
                           (uint32_t)tw_value_get_uint(answer.value, "place", 0)};
    }
    tw_message_free(&answer);
    return outcome;
}

static void fetch(tw_timeline *timeline, tw_bookmark bookmark, tw_value *answer) {
    tw_bytes records = {0};
    tw_moment end = {0};
    tw_value_put_uint(answer, "outcome", tw_timeline_fetch(timeline, &bookmark, &records, &end));
    tw_value_put_uint(answer, "segment", bookmark.segment);
    tw_value_put_uint(answer, "offset", bookmark.offset);
    tw_value_put_uint(answer, "tick", end.tick);
    tw_value_put_uint(answer, "place", end.place);
    if (records.size)
        tw_value_put(answer, "records", tw_value_binary(tw_value_document(answer), records.data, records.size));
    tw_bytes_free(&records);
}

void tw_remote_timeline_answer(tw_timeline *timeline, const tw_message *question, tw_channel *channel) {
    tw_bookmark bookmark = read_bookmark(question->value);
    tw_message answer = tw_message_create("answer");
    if (tw_message_is(question, "describe")) describe(timeline, bookmark.segment, answer.value);
    else if (tw_message_is(question, "keyframe")) answer.snapshot = tw_timeline_keyframe(timeline, bookmark.segment);
    else fetch(timeline, bookmark, answer.value);
    tw_channel_send(channel, &answer);
}
