/* The searches' slice of the method table, and their handlers. */
#include "search/methods.h"

#include <inttypes.h>

#include "query/selector.h"
#include "values/lookup.h"

static uint64_t at_most(uint64_t bound, const tw_value *params, const char *name) {
    uint64_t asked = tw_value_get_uint(params, name, bound);
    return asked < bound ? asked : bound;
}

/* The tick of the stage's latest write. */
static uint64_t present_tick(const tw_call *call) {
    tw_world_info now = tw_world_inspect(tw_call_world(call));
    return now.tick + (now.place > 0);
}

/* Delegates a search of all that led to the call's world, up to the tick that the parameter of that name may give. */
static void delegate(tw_call *call, tw_message *order, const char *last_tick) {
    tw_stage_status status = tw_stage_inspect(tw_call_stage(call)).status;
    if (status == TW_STAGE_DEPARTED || status == TW_STAGE_DIVERGED) {
        tw_call_fail(call, TW_FAULT_CONFLICT, "this copy has %s from history, which cannot explain its values",
                     tw_stage_status_name(status));
    }
    tw_value_put_uint(order->value, "tick", at_most(present_tick(call), call->params, last_tick));
    tw_value_put_uint(order->value, "version",
                      at_most(tw_world_inspect(tw_call_world(call)).version, call->params, "version"));
    if (!call->problem.fault) tw_stage_delegate(call, order);
    tw_message_free(order);
}

static void delegate_field(tw_call *call, const char *job) {
    tw_world *world = tw_call_world(call);
    tw_entity entity;
    if (!tw_lookup_reference(&call->problem, world, tw_value_get(call->params, "entity"), &entity)) return;
    const tw_type *type = tw_lookup_component(&call->problem, world, tw_value_get_text(call->params, "component", ""));
    tw_path path;
    if (!type || !tw_path_resolve(&call->problem, type, tw_value_get_text(call->params, "field", NULL), &path)) return;
    tw_message order = tw_message_create(job);
    tw_value_put_uint(order.value, "entity", entity.id);
    tw_value_put_string(order.value, "component", type->name);
    delegate(call, &order, "tick");
}

static bool check_has_come(tw_call *call, const char *name) {
    uint64_t tick = tw_value_get_uint(call->params, name, 0);
    return tick <= present_tick(call) ||
           tw_problem_fail(&call->problem, TW_FAULT_NOT_FOUND,
                           "tick %" PRIu64 " has not come: this world is at %" PRIu64, tick, present_tick(call));
}

static void blame(tw_call *call) { delegate_field(call, "blame"); }

static void cause(tw_call *call) {
    if (check_has_come(call, "tick")) delegate_field(call, "cause");
}

static void find(tw_call *call) {
    if (tw_value_get_uint(call->params, "from", 0) > tw_value_get_uint(call->params, "to", UINT64_MAX)) {
        tw_call_fail(call, TW_FAULT_INVALID, "'from' is after 'to'");
        return;
    }
    if (!check_has_come(call, "from")) return;
    tw_selector *selector =
        tw_selector_create(&call->problem, tw_call_world(call), tw_value_get(call->params, "query"));
    if (!selector) return;
    tw_selector_destroy(selector);
    tw_message order = tw_message_create("find");
    delegate(call, &order, "to");
}

static const tw_method methods[] = {
    {.name = "history.blame",
     .summary =
         "Finds the last changes of a field by replaying history. It sends rpc.progress, and rpc.cancel ends it.",
     .params = TW_MEMBERS(
         {"entity", "EntityRef", "It may be dead by now."}, {"component", "string", "The field's component."},
         {"field?", "string", "Such as `hp`, `position.x` or `slots[2]`; the whole component by default."},
         {"limit?", "uint", "The most writes to find: 10.", 1, 1000}),
     .result = TW_MEMBERS({"writes", "Write[]", "Newest first."},
                          {"oldest", "uint", "The tick that the search went back to."}),
     .example = "{\"entity\": \"hero\", \"component\": \"Health\", \"field\": \"hp\"}",
     .handle = blame},
    {.name = "history.cause",
     .summary = "Finds the last change of a field, and what its system could have computed it from. The inputs are "
                "candidates: the system need not have used each. It runs as `history.blame` does.",
     .params =
         TW_MEMBERS({"entity", "EntityRef", "It may be dead by now."},
                    {"component", "string", "The field's component."}, {"field?", "string", "As for `history.blame`."},
                    {"tick?", "uint", "Take the last change in this tick or before it; by default, the last of all."},
                    {"version?", "uint", "Take the last at this version or before it, as a Write gives one."}),
     .result = TW_MEMBERS({"write", "Write|null", "Null if history has none."},
                          {"inputs", "Input[]", "The likeliest first, and 256 at most. A write from outside has none."},
                          {"inputs_total", "uint"}, {"oldest", "uint", "The tick that the search went back to."}),
     .example = "{\"entity\": \"hero\", \"component\": \"Health\", \"field\": \"hp\"}",
     .handle = cause},
    {.name = "history.find",
     .summary = "Finds when entities began to match a query, be it for one step. It runs as `history.blame` does.",
     .params = TW_MEMBERS({"query", "Query"}, {"from?", "uint", "The first tick to search; the oldest by default."},
                          {"to?", "uint", "The last; the world's own by default."},
                          {"which?", "'first'|'last'|'each'", "Which moments to find; the first by default."},
                          {"limit?", "uint", "The most moments for `each`: 100.", 1, 1000}),
     .result =
         TW_MEMBERS({"tick", "uint|null", "This and the next four are the first of `moments`. Null if there is none."},
                    {"version", "uint|null"}, {"author", "string|null"}, {"author_kind", "AuthorKind|null"},
                    {"entities", "Entity[]"}, {"moments", "Moment[]", "Oldest first."},
                    {"more", "bool", "The limit has left some out."},
                    {"from", "uint", "With `to`, the part of the range that history has."}, {"to", "uint"},
                    {"replayed", "uint", "The ticks that had to be run again."}),
     .example = "{\"query\": \"Health.hp <= 0\"}",
     .handle = find},
    {0},
};

static const tw_shape shapes[] = {
    {"AuthorKind", "A system, one of its commands, a client, a player, or the host program.",
     .type = "'system'|'command'|'client'|'player'|'service'|'host'"},
    {"Write", "A change of a field.",
     TW_MEMBERS({"tick", "uint", "The tick that it was made in; for one between ticks, the tick before."},
                {"version", "uint", "The world's, just after it. `history.open` and `history.cause` take it."},
                {"author", "string", "The system, the command's recorder, the client or the player."},
                {"author_kind", "AuthorKind"}, {"before", "Value|null", "Null if the entity lacked the component."},
                {"after", "Value|null", "Null if it lost the component, or was destroyed."})},
    {"Input", "A component that a system could read when it made a write.",
     TW_MEMBERS(
         {"entity", "Entity"}, {"name", "string|null", "The entity's."}, {"component", "string"},
         {"value", "Value", "Just before the system ran."},
         {"via", "'query'|'lookup'|'singleton'|'chunk'",
          "`query` is the written entity's own row, and `chunk` another row of the chunk that wrote to it or recorded "
          "the command."},
         {"write", "Write|null", "The last change of the component before that; null if it is older than history."})},
    {"Moment", "A step or a write from outside after which entities matched that had not.",
     TW_MEMBERS({"tick", "uint", "As in a Write."}, {"version", "uint"},
                {"author", "string|null", "Null for those that matched already as the range began."},
                {"author_kind", "AuthorKind|null"}, {"entities", "Entity[]", "The first 100."}, {"total", "uint"})},
    {0},
};

const tw_method_slice tw_search_methods = {.methods = methods, .shapes = shapes};
