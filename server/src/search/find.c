/* history.find: the moments at which entities began to match a query. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "history/remote_timeline.h"
#include "search/methods.h"
#include "search/relevance.h"
#include "search/search.h"

enum { DEFAULT_MOMENTS = 100, LISTED_ENTITIES = 100 };

/* What is known of the entity with some index. */
typedef struct entity_note {
    tw_entity matched;
    uint64_t scan; /* The last in which it matched. */
    tw_entity commanded;
    uint64_t command_version; /* Of the last command on it that could matter, */
    tw_author recorder;       /* and who recorded that. */
} entity_note;

typedef struct entity_list {
    tw_entity first[LISTED_ENTITIES];
    uint32_t total;
} entity_list;

/* From this version up to that segment's keyframe, nothing was written that matters. */
typedef struct quiet_stretch {
    uint64_t version, segment;
} quiet_stretch;

typedef struct finder {
    tw_search search;
    const tw_value *query;
    uint64_t from;
    bool wants_last, wants_each;
    size_t limit;
    tw_document *document;
    tw_value *moments;
    bool has_more;

    quiet_stretch latest_stretch, recent_stretch;

    /* Of the segment being searched. */
    tw_selector *selector; /* NULL while the world lacks something that the query names. */
    bool is_before_range;

    uint64_t scan, scanned_version;
    entity_list matches;
    entity_note *notes;
    size_t note_capacity;
    tw_author last_recorder; /* In the step under way. */
} finder;

static entity_note *find_note(finder *self, tw_entity entity) {
    size_t index = (uint32_t)entity.id;
    if (TW_GROW(self->notes, self->note_capacity, index + 1)) return &self->notes[index];
    tw_problem_fail_memory(&self->search.job->call.problem);
    return NULL;
}

static void add_entity(entity_list *list, tw_entity entity) {
    if (list->total < LISTED_ENTITIES) list->first[list->total] = entity;
    list->total++;
}

/* ---- Moments ---- */

static bool is_satisfied(const finder *self) {
    return self->has_more || (!self->wants_each && !self->wants_last && tw_value_count(self->moments));
}

static void forget_moments(finder *self) {
    tw_document_destroy(self->document);
    self->document = tw_document_create(0);
    self->moments = tw_value_array(self->document);
}

/* A map for the caller to say when and by whom; NULL if there are enough. */
static tw_value *add_moment(finder *self, const entity_list *entities) {
    if (self->wants_last) forget_moments(self);
    self->has_more = tw_value_count(self->moments) == self->limit;
    tw_value *moment = self->has_more ? NULL : tw_value_push_map(self->moments);
    tw_value *listed = tw_value_put_array(moment, "entities");
    for (uint32_t i = 0; i < entities->total && i < LISTED_ENTITIES; i++)
        tw_value_push_uint(listed, entities->first[i].id);
    tw_value_put_uint(moment, "total", entities->total);
    return moment;
}

/* What matches as the range begins counts as its first moment, without an author. */
static void enter_range(finder *self) {
    if (!self->is_before_range) return;
    self->is_before_range = false;
    if (!self->matches.total) return;
    tw_value *moment = add_moment(self, &self->matches);
    tw_value_put_uint(moment, "tick", self->from);
    tw_value_put_uint(moment, "version", self->scanned_version);
    tw_value_put_null(moment, "author");
    tw_value_put_null(moment, "author_kind");
}

/* ---- Following the matches through a segment ---- */

static tw_selector *create_selector(const finder *self, tw_stage *stage) {
    return tw_selector_create(&(tw_problem){0}, tw_stage_world(stage), self->query);
}

/* Returns the entities that have begun to match since the last call. */
static entity_list scan(finder *self, tw_stage *stage) {
    tw_world *world = tw_stage_world(stage);
    entity_list newcomers = {0};
    uint64_t known = self->scanned_version;
    self->scanned_version = tw_world_inspect(world).version;
    if (self->selector && tw_selector_version(self->selector, known) == known) return newcomers;
    if (!self->selector) self->selector = create_selector(self, stage);
    tw_selector *selector = self->selector;
    if (selector) tw_selector_scan(selector, &self->search.job->call.problem);

    self->scan++;
    self->matches.total = 0;
    for (uint32_t i = 0; selector && i < selector->match_count; i++) {
        const tw_chunk_match *match = &selector->matches[i];
        const tw_entity *entities = tw_chunk_inspect(world, match->chunk).entities;
        TW_EACH_MATCHING_ROW(match, row) {
            entity_note *note = find_note(self, entities[row]);
            if (!note) return newcomers;
            if (note->matched.id != entities[row].id || note->scan + 1 != self->scan)
                add_entity(&newcomers, entities[row]);
            add_entity(&self->matches, entities[row]);
            note->matched = entities[row];
            note->scan = self->scan;
        }
    }
    return newcomers;
}

static void drop_selector(finder *self) {
    tw_selector_destroy(self->selector);
    self->selector = NULL;
}

static void note_command(finder *self, const tw_past_write *write) {
    const tw_command_info *command = write->command;
    if (command->error || (command->type && self->selector && !tw_selector_tests(self->selector, command->type)))
        return;
    self->last_recorder = write->author;
    entity_note *note = command->entity.id ? find_note(self, command->entity) : NULL;
    if (!note) return;
    note->commanded = command->entity;
    note->command_version = write->version;
    note->recorder = write->author;
}

/* A playback is only the messenger of those that recorded its commands. */
static tw_author find_author(finder *self, const tw_past_write *write, tw_entity entity, uint64_t earlier_version) {
    const entity_note *note = find_note(self, entity);
    if (note && note->commanded.id == entity.id && note->command_version > earlier_version) return note->recorder;
    tw_system *ran =
        write->author.kind == TW_AUTHOR_SYSTEM ? tw_system_by_id(tw_stage_world(write->stage), write->author.id) : NULL;
    bool is_playback = ran && tw_system_inspect(ran).kind == TW_SYSTEM_PLAYBACK;
    return is_playback && self->last_recorder.id ? self->last_recorder : write->author;
}

static bool look(void *context, const tw_past_write *write) {
    finder *self = context;
    if (write->command) {
        note_command(self, write);
        return true;
    }
    if (write->tick >= self->from) enter_range(self);
    if (is_satisfied(self)) return false;
    if (write->is_cut) drop_selector(self);
    uint64_t earlier_version = self->scanned_version;
    entity_list newcomers = scan(self, write->stage);
    if (newcomers.total && !self->is_before_range) {
        tw_past_write credited = *write;
        credited.author = find_author(self, write, newcomers.first[0], earlier_version);
        tw_past_write_describe(&credited, add_moment(self, &newcomers));
    }
    self->last_recorder = (tw_author){0};
    return !is_satisfied(self);
}

static void begin_segment(void *context, tw_stage *stage) {
    finder *self = context;
    if (self->notes) memset(self->notes, 0, self->note_capacity * sizeof *self->notes);
    scan(self, stage);
}

static void end_segment(void *context, tw_stage *stage) {
    (void)stage;
    enter_range(context);
    drop_selector(context);
}

/* ---- Passing over segments ---- */

/* A stage at a segment's keyframe, or NULL. */
static tw_stage *open_keyframe(tw_child_job *job, uint64_t segment) {
    tw_snapshot *keyframe = tw_remote_timeline_keyframe(&job->timeline, segment);
    tw_stage *stage = keyframe ? tw_child_job_restore(job, (tw_stage_desc){.workers = 1}, keyframe) : NULL;
    tw_snapshot_destroy(keyframe);
    return stage;
}

/* Reads from a keyframe how long it had been quiet. */
static quiet_stretch measure_quiet(finder *self, uint64_t segment) {
    quiet_stretch stretch = {UINT64_MAX, segment};
    tw_stage *stage = open_keyframe(self->search.job, segment);
    tw_selector *selector = stage ? create_selector(self, stage) : NULL;
    if (selector) stretch.version = tw_selector_version(selector, 0);
    tw_selector_destroy(selector);
    tw_stage_destroy(stage);
    return stretch;
}

static bool covers(quiet_stretch stretch, uint64_t segment, uint64_t version) {
    return segment < stretch.segment && version >= stretch.version;
}

/* The stretch before the last keyframe may settle many segments at once. Failing that, the next keyframe settles one.
 */
static bool is_quiet(finder *self, uint64_t segment) {
    tw_segment_info info;
    if (segment == self->search.last_segment ||
        !tw_remote_timeline_describe(&self->search.job->timeline, segment, &info))
        return false;
    if (!self->latest_stretch.segment) self->latest_stretch = measure_quiet(self, self->search.last_segment);
    if (covers(self->latest_stretch, segment, info.version) || covers(self->recent_stretch, segment, info.version))
        return true;
    if (segment + 1 == self->search.last_segment) return false;
    self->recent_stretch = measure_quiet(self, segment + 1);
    return covers(self->recent_stretch, segment, info.version);
}

/* False if the segment has gone, or the call has failed. */
static bool search_segment(finder *self, uint64_t segment) {
    if (!is_quiet(self, segment))
        return tw_search_replay(&self->search, segment, &(tw_search_pass){self, begin_segment, look, end_segment});
    if (!self->is_before_range) return true;
    tw_stage *stage = open_keyframe(self->search.job, segment);
    if (stage) {
        begin_segment(self, stage);
        end_segment(self, stage);
    }
    tw_stage_destroy(stage);
    return stage != NULL;
}

/* ---- The job ---- */

/* History moves on meanwhile. A range whose first segments have gone begins with the next that is kept. */
static void search_forwards(finder *self, uint64_t first) {
    tw_child_job *job = self->search.job;
    self->is_before_range = true;
    for (uint64_t segment = first; segment <= self->search.last_segment && !is_satisfied(self); segment++) {
        tw_segment_info info;
        bool is_kept = tw_remote_timeline_describe(&job->timeline, segment, &info);
        if (is_kept && self->is_before_range && info.tick > self->from) self->from = info.tick;
        if (is_kept && search_segment(self, segment)) continue;
        if (!self->is_before_range || segment == self->search.last_segment) {
            tw_call_fail(&job->call, TW_FAULT_CONFLICT, "history has moved on past the search: ask for a later range");
        }
        if (job->call.problem.fault) return;
    }
}

static void search_backwards(finder *self, uint64_t first) {
    tw_child_job *job = self->search.job;
    uint64_t reached = self->search.until_tick;
    for (uint64_t segment = self->search.last_segment; segment >= first && !tw_value_count(self->moments); segment--) {
        tw_segment_info info;
        self->is_before_range = segment == first;
        if (!tw_remote_timeline_describe(&job->timeline, segment, &info) || !search_segment(self, segment)) {
            self->from = reached;
            return;
        }
        reached = info.tick;
    }
}

static void describe(const finder *self, tw_call *call) {
    static const char *const members[] = {"tick", "version", "author", "author_kind"};
    const tw_value *first = tw_value_at(self->moments, 0);
    for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
        tw_value_put(call->result, members[i],
                     first ? (tw_value *)tw_value_get(first, members[i]) : tw_value_null(call->document));
    }
    tw_value_put(call->result, "entities",
                 first ? (tw_value *)tw_value_get(first, "entities") : tw_value_array(call->document));
    tw_value_put(call->result, "moments", self->moments);
    tw_value_put_bool(call->result, "more", self->has_more);
    tw_value_put_uint(call->result, "from", self->from);
    tw_value_put_uint(call->result, "to", self->search.until_tick);
    tw_value_put_uint(call->result, "replayed", self->search.replayed);
    if (tw_document_failed(self->document)) tw_problem_fail_memory(&call->problem);
}

void tw_find_job(tw_child_job *job) {
    const tw_value *params = job->call.params;
    const char *which = tw_value_get_text(params, "which", "first");
    finder self = {.search = tw_search_begin(job),
                   .query = tw_value_get(params, "query"),
                   .from = tw_value_get_uint(params, "from", 0),
                   .wants_last = strcmp(which, "last") == 0,
                   .wants_each = strcmp(which, "each") == 0,
                   .limit = tw_value_get_uint(params, "limit", DEFAULT_MOMENTS)};
    if (self.from < self.search.oldest) self.from = self.search.oldest;
    self.search.oldest = self.from;
    forget_moments(&self);
    uint64_t first =
        self.from ? tw_search_find_segment(&self.search, self.from - 1, UINT64_MAX) : self.search.first_segment;
    if (self.wants_last) search_backwards(&self, first);
    else search_forwards(&self, first);
    describe(&self, &job->call);
    free(self.notes);
}
