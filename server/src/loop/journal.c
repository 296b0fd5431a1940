/* Applies writes from outside, live and replayed alike. */
#include "loop/journal.h"

#include <stdio.h>
#include <string.h>

#include "loop/state.h"
#include "values/lookup.h"

const tw_method *tw_stage_find_method(const tw_stage *stage, const char *name) {
    return tw_method_table_find_method(&stage->table, name, NULL);
}

static void run_handler(tw_stage *stage, tw_call *call) {
    tw_stage_mute(stage, true);
    call->method->handle(call);
    tw_stage_mute(stage, false);
}

/* Gives the entry its true moment, and makes its author the world's. */
static bool begin_entry(tw_stage *stage, tw_entry *entry) {
    tw_stage_check_version(stage);
    tw_world_info info = tw_world_inspect(stage->world);
    entry->tick = info.tick;
    entry->place = info.place;
    if (tw_edit_begin(stage->world, entry->author) != TW_OK) return false;
    stage->entry_in_hand = entry;
    tw_crash_take_last_hook(NULL, 0); /* So that the `on_entry` hooks learn only of this entry's. */
    return true;
}

static bool end_entry(tw_stage *stage, const tw_entry *entry, bool applied) {
    tw_edit_end(stage->world);
    stage->entry_in_hand = NULL;
    if (!applied) {
        tw_stage_check_version(stage);
        return false;
    }
    tw_stage_note_version(stage);
    stage->edits += entry->kind == TW_ENTRY_METHOD;
    TW_STAGE_NOTIFY(stage, on_entry, stage, entry);
    return true;
}

bool tw_stage_apply(tw_stage *stage, const tw_entry *entry, tw_problem *problem) {
    if (entry->kind >= TW_ENTRY_KIND_COUNT) return tw_problem_set(problem, "the entry is of an unknown kind");
    tw_entry placed = *entry;
    if (!begin_entry(stage, &placed)) return tw_problem_set(problem, "%s", tw_world_last_error(stage->world).message);
    tw_stage_enter_game(stage);
    bool applied = stage->config->entry_handlers[entry->kind].apply(stage, &placed, problem);
    tw_stage_leave_game(stage);
    return end_entry(stage, &placed, applied);
}

const tw_entry *tw_stage_entry_in_hand(const tw_stage *stage) { return stage->entry_in_hand; }

static bool replay_method(tw_stage *stage, const tw_entry *entry, tw_document *document, tw_problem *problem) {
    const tw_value *pair = tw_codec_decode(document, TW_ENCODING_MSGPACK, entry->data, entry->size, 0, NULL);
    const char *name = tw_value_text(tw_value_at(pair, 0));
    const tw_method *method = name ? tw_stage_find_method(stage, name) : NULL;
    if (!method || !(method->flags & TW_METHOD_EDITS)) return tw_problem_set(problem, "the entry names no edit");
    tw_call call = tw_call_local(method, tw_value_at(pair, 1), document, stage);
    /* Handlers rely on their parameters' shape, and these bytes may be from a file. */
    tw_member_list parameters = tw_method_table_parameters(&stage->table, method, NULL);
    tw_method_table_check(&stage->table, &parameters, &call);
    if (!call.problem.fault) run_handler(stage, &call);
    return !call.problem.fault || tw_problem_set(problem, "%s: %s", name, call.problem.message);
}

bool tw_method_entry_apply(tw_stage *stage, const tw_entry *entry, tw_problem *problem) {
    tw_document *document = tw_document_create(0);
    bool applied = replay_method(stage, entry, document, problem);
    tw_document_destroy(document);
    return applied;
}

tw_value *tw_method_entry_name_author(tw_world *world, uint32_t id, tw_document *document) {
    (void)world;
    return id ? tw_value_format(document, "client %u", id) : tw_value_string(document, "server");
}

void tw_stage_refuse_durable(tw_stage *stage, const char *reason) { stage->not_durable = reason; }

/* A client's call is an entry that is decoded already. */
static bool apply_call(tw_stage *stage, tw_call *call, const tw_bytes *encoded) {
    tw_entry entry = {
        .author = tw_call_author(call), .kind = TW_ENTRY_METHOD, .data = encoded->data, .size = encoded->size};
    if (!begin_entry(stage, &entry)) return tw_problem_fail_world(&call->problem, stage->world);
    run_handler(stage, call);
    return end_entry(stage, &entry, !call->problem.fault);
}

static void add_word(char *text, size_t size, const char *word) {
    size_t length = strlen(text);
    /* A word goes in whole or not at all, so that no character is cut in two. */
    if (word && length + 1 + strlen(word) < size)
        snprintf(text + length, size - length, "%s%s", length ? " " : "", word);
}

static void report_edit(tw_stage *stage, const tw_call *call) {
    const tw_value *params = call->params, *components = tw_value_get(params, "components");
    char detail[sizeof((tw_event_record *)NULL)->detail] = "";
    tw_event event = {.kind = "edit",
                      .client = tw_session_id(call->session),
                      .system = tw_value_get_text(params, "system", NULL),
                      .detail = detail};
    add_word(detail, sizeof detail, event.system);
    add_word(detail, sizeof detail, tw_value_get_text(params, "component", NULL));
    add_word(detail, sizeof detail, tw_value_get_text(params, "name", NULL));
    bool has_values = tw_value_kind_of(components) == TW_VALUE_MAP;
    for (size_t i = 0; i < tw_value_count(components); i++)
        add_word(detail, sizeof detail,
                 has_values ? tw_value_key_at(components, i) : tw_value_text(tw_value_at(components, i)));
    bool enabled;
    if (tw_value_to_bool(tw_value_get(params, "enabled"), &enabled))
        add_word(detail, sizeof detail, enabled ? "on" : "off");

    const tw_value *target = tw_value_get(params, "entity");
    if (tw_value_text(target)) event.entity = tw_entity_find(stage->world, tw_value_text(target));
    else tw_value_to_uint(target, &event.entity.id);
    tw_events_add(stage->events, event, call->method->name);
}

static void edit(tw_stage *stage, tw_call *call) {
    bool durable = tw_value_get_bool(call->params, "durable", false);
    if (durable && !stage->hooks[TW_HOOKS_RECORD].on_durable) {
        tw_call_fail(call, TW_FAULT_CONFLICT, "'durable' needs the live world of a server with a world file (--data)");
        return;
    }
    if (durable && stage->not_durable) {
        tw_call_fail(call, TW_FAULT_UNAVAILABLE, "%s", stage->not_durable);
        return;
    }
    tw_value *pair = tw_value_array(call->document);
    tw_value_push_string(pair, call->method->name);
    tw_value_push(pair, (tw_value *)call->params); /* The pair is only read. */
    tw_bytes bytes = {0};
    if (tw_value_count(pair) < 2 || !tw_codec_encode(pair, TW_ENCODING_MSGPACK, &bytes)) {
        tw_call_fail_memory(call);
    } else if (apply_call(stage, call, &bytes)) {
        report_edit(stage, call);
        if (durable) {
            TW_STAGE_NOTIFY(stage, on_durable, stage, call);
        }
    }
    tw_bytes_free(&bytes);
}

void tw_stage_dispatch(tw_call *call) {
    tw_stage *stage = tw_call_stage(call);
    unsigned flags = call->method->flags;
    if (flags & TW_METHOD_EDITS) edit(stage, call);
    else if (flags & (TW_METHOD_STEPS | TW_METHOD_LIVE)) call->method->handle(call);
    else run_handler(stage, call);
    if (flags & TW_METHOD_CONTROLS) stage->revision++;
}

bool tw_stage_edit(tw_stage *stage, const char *method, tw_value *params, tw_problem *problem) {
    if (!params) return tw_problem_set(problem, "out of memory");
    tw_call call = tw_call_local(tw_stage_find_method(stage, method), params, tw_value_document(params), stage);
    tw_stage_dispatch(&call);
    return !call.problem.fault || tw_problem_set(problem, "%s", call.problem.message);
}
