/* service.list, and the services' metrics. */
#include "base/clock.h"
#include "base/metrics.h"
#include "loop/hooks.h"
#include "services/declared.h"
#include "services/state.h"

static void describe_service(const tw_dispatcher *self, const char *name, bool is_declared, tw_value *map) {
    static const tw_service_counts none;
    const tw_endpoint *endpoint = self ? tw_endpoints_find(&self->endpoints, name) : NULL;
    const tw_service_counts *counts = endpoint ? &self->counts[endpoint - self->endpoints.items] : &none;
    tw_value_put_string(map, "name", name);
    tw_value_put_string(map, "url", endpoint ? endpoint->url : NULL);
    tw_value_put_bool(map, "declared", is_declared);
    tw_value_put_uint(map, "calls", counts->calls);
    tw_value_put_uint(map, "failures", counts->failures);
    tw_value_put_uint(map, "retries", endpoint ? tw_transport_count_retries(self->transport, endpoint) : 0);
    tw_value_put_uint(map, "open", counts->open);
    tw_value_put_uint(map, "outbox", counts->outbox);
}

static void describe_call(const tw_dispatch_record *record, const tw_service_call *call,
                          const tw_service_answer *answer, tw_value *map) {
    static const char *const states[] = {[TW_DISPATCH_UNSAVED] = "saving",    [TW_DISPATCH_SAVING] = "saving",
                                         [TW_DISPATCH_SENT] = "sending",      [TW_DISPATCH_RETURNED] = "returned",
                                         [TW_DISPATCH_ANSWERED] = "answered", [TW_DISPATCH_CANCELLED] = "cancelled"};
    static const char *const outcomes[] = {[TW_SERVICE_OK] = "ok",
                                           [TW_SERVICE_REFUSED] = "refused",
                                           [TW_SERVICE_ABSENT] = "absent",
                                           [TW_SERVICE_UNREACHABLE] = "unreachable",
                                           [TW_SERVICE_TIMED_OUT] = "timed_out",
                                           [TW_SERVICE_TOO_LARGE] = "too_large",
                                           [TW_SERVICE_MALFORMED] = "malformed",
                                           [TW_SERVICE_INVALID] = "invalid",
                                           [TW_SERVICE_BUSY] = "busy"};
    int64_t end = record->ended_ns ? record->ended_ns : tw_monotonic_ns();
    bool has_outcome = answer->attempts || answer->outcome != TW_SERVICE_OK;
    tw_value_put_uint(map, "id", record->number);
    tw_value_put_uint(map, "entity", record->entity.id);
    tw_value_put_uint(map, "target", call->target.id);
    tw_value_put_string(map, "service", call->service);
    tw_value_put_string(map, "method", call->method);
    tw_value_put_string(map, "path", call->path);
    tw_value_put_bool(map, "durable", call->durable);
    tw_value_put_string(map, "key", *call->key ? call->key : NULL);
    tw_value_put_uint(map, "tick", record->tick);
    tw_value_put_int(map, "time", record->began_unix_ms);
    tw_value_put_f64(map, "duration_us", (double)(end - record->began_ns) / 1000);
    tw_value_put_string(map, "state", states[record->state]);
    tw_value_put_string(map, "outcome", has_outcome ? outcomes[answer->outcome] : NULL);
    tw_value_put_uint(map, "status", answer->status);
    tw_value_put_uint(map, "attempts", answer->attempts);
    tw_value_put_string(map, "message", *answer->message ? answer->message : NULL);
}

static void describe_calls(const tw_dispatcher *self, tw_value *list) {
    for (const tw_open_call *open = self->open; open && tw_value_count(list) < TW_KEPT_CALLS; open = open->next) {
        tw_service_answer last = open->record.state == TW_DISPATCH_SENT
                                     ? tw_transport_peek(self->transport, &open->transfer)
                                     : open->transfer.answer;
        describe_call(&open->record, &open->transfer.call, &last, tw_value_push_map(list));
    }
    for (uint64_t age = 1; age <= self->ended_count && age <= TW_KEPT_CALLS; age++) {
        const tw_ended_call *ended = &self->ended[(self->ended_count - age) % TW_KEPT_CALLS];
        describe_call(&ended->record, &ended->call, &ended->answer, tw_value_push_map(list));
    }
}

static void list_services(tw_call *call) {
    const tw_dispatcher *self = tw_stage_context(tw_call_stage(call), TW_HOOKS_SERVICES);
    const tw_declared_services *declared = tw_declared_services_of(tw_call_world(call));
    tw_value *services = tw_value_put_array(call->result, "services"),
             *calls = tw_value_put_array(call->result, "calls");
    for (uint32_t i = 0; i < declared->count; i++)
        describe_service(self, declared->names[i], true, tw_value_push_map(services));
    for (size_t i = 0; self && i < self->endpoints.count; i++) {
        const char *name = self->endpoints.items[i].name;
        if (tw_declared_services_find(declared, name) == declared->count)
            describe_service(self, name, false, tw_value_push_map(services));
    }
    if (self) describe_calls(self, calls);
}

void tw_dispatcher_write_metrics(void *dispatcher, tw_bytes *out) {
    static const struct {
        const char *name, *type, *help;
    } metrics[] = {{"service_calls_total", "counter", "Calls to a service that have ended."},
                   {"service_failures_total", "counter", "Those that failed."},
                   {"service_seconds_total", "counter", "The time that they took, with their retries."},
                   {"service_retries_total", "counter", "Attempts after a call's first."},
                   {"service_open_calls", "gauge", "Calls that are under way."},
                   {"service_outbox", "gauge", "Those that are durable."}};
    const tw_dispatcher *self = dispatcher;
    for (size_t metric = 0; metric < sizeof metrics / sizeof *metrics; metric++) {
        tw_metrics_begin(out, metrics[metric].name, metrics[metric].type, metrics[metric].help);
        for (size_t i = 0; i < self->endpoints.count; i++) {
            const tw_endpoint *endpoint = &self->endpoints.items[i];
            const tw_service_counts *counts = &self->counts[i];
            double numbers[] = {(double)counts->calls,
                                (double)counts->failures,
                                (double)counts->nanoseconds / TW_SECOND,
                                (double)tw_transport_count_retries(self->transport, endpoint),
                                counts->open,
                                counts->outbox};
            tw_metrics_sample(out, metrics[metric].name, "service", endpoint->name, numbers[metric]);
        }
    }
}

static const tw_method methods[] = {
    {.name = "service.list",
     .summary = "Lists the game's services, and the live world's calls to them.",
     .flags = TW_METHOD_LIVE,
     .result = TW_MEMBERS({"services", "Service[]"},
                          {"calls", "ServiceCall[]",
                           "The first 200 that are open, and then the last 200 that have ended, newest first."}),
     .handle = list_services},
    {0},
};

static const tw_shape shapes[] = {
    {"Service", "An HTTP service that the game declares, or that the server was given.",
     TW_MEMBERS({"name", "string"}, {"url", "string|null", "Null if the server was not given it."},
                {"declared", "bool"}, {"calls", "uint", "That have ended."}, {"failures", "uint"}, {"retries", "uint"},
                {"open", "uint"}, {"outbox", "uint", "The open calls that are durable."})},
    {"ServiceCall", "One call to a service.",
     TW_MEMBERS(
         {"id", "uint"}, {"entity", "Entity", "The call's own."}, {"target", "Entity"}, {"service", "string"},
         {"method", "string"}, {"path", "string"}, {"durable", "bool"}, {"key", "string|null", "Its Idempotency-Key."},
         {"tick", "uint", "After which it was found."}, {"time", "uint", "Likewise, in milliseconds since 1970."},
         {"duration_us", "number", "Until its answer was in the world; or so far."},
         {"state", "'saving'|'sending'|'returned'|'answered'|'cancelled'",
          "A durable call is saved first. An answer that has returned waits for the end of a tick."},
         {"outcome", "'ok'|'refused'|'absent'|'unreachable'|'timed_out'|'too_large'|'malformed'|'invalid'|'busy'|null",
          "While it is open, that of its last attempt."},
         {"status", "uint", "HTTP's, or 0."}, {"attempts", "uint", "That have ended."}, {"message", "string|null"})},
    {0},
};

const tw_method_slice tw_service_methods = {.methods = methods, .shapes = shapes};
