/* The host's modules. Each version of one is tried in a room without players, which names its kind and hands back a
 * copy of the code. So a file that is broken or half written never reaches a match. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/nearest.h"
#include "host/state.h"

#define TRIAL_PATIENCE (60 * TW_SECOND)

void tw_module_version_release(tw_module_version *version) {
    if (!version || --version->references) return;
    tw_bundle_unmap(version->files);
    close(version->copy);
    free(version);
}

tw_room_kind *tw_room_kind_find(tw_host *host, const char *name, tw_problem *problem) {
    if (!name && host->kind_count == 1) return host->kinds;
    tw_nearest nearest = {.wanted = name ? name : ""};
    for (tw_room_kind *kind = host->kinds; name && kind < host->kinds + host->kind_count; kind++) {
        if (strcmp(kind->name, name) == 0) return kind;
        tw_nearest_offer(&nearest, kind->name);
    }
    if (name)
        tw_problem_fail(problem, TW_FAULT_NOT_FOUND, "there is no kind '%.64s'%s", name, tw_nearest_hint(&nearest));
    else tw_problem_fail(problem, TW_FAULT_INVALID, "give `kind`: this host has several");
    return NULL;
}

static void report_refusal(const tw_host *host, const tw_room_kind *kind) {
    if (!kind->version) return; /* The host does not start, and says why. */
    tw_logger_write(&host->logger, TW_VERBOSITY_ERROR, "new rooms of %s keep the old module: %s", kind->name,
                    kind->trial_problem.message);
}

void tw_room_kind_start_trial(tw_host *host, tw_room_kind *kind) {
    kind->trial_problem = (tw_problem){0};
    kind->trial_deadline = tw_monotonic_ns() + TRIAL_PATIENCE;
    if (!tw_room_process_start(host, &(tw_room_launch){.kind = kind}, &kind->trial, &kind->trial_problem))
        report_refusal(host, kind);
}

static bool check_name(const tw_host *host, tw_room_kind *kind, const char *name) {
    if (kind->version && strcmp(kind->name, name) != 0)
        return tw_problem_set(&kind->trial_problem, "%s is now another game, '%s'", kind->module, name);
    for (const tw_room_kind *other = host->kinds; other < host->kinds + host->kind_count; other++) {
        if (other == kind || !other->version || strcmp(other->name, name) != 0) continue;
        return tw_problem_set(&kind->trial_problem, "%s and %s are both named '%s'", other->module, kind->module, name);
    }
    return true;
}

static void adopt(tw_host *host, tw_room_kind *kind, tw_control_message *started) {
    const char *name = tw_value_get_text(started->value, "kind", "");
    if (!check_name(host, kind, name)) return;
    tw_module_version *version = malloc(sizeof *version);
    if (!version) {
        tw_problem_fail_memory(&kind->trial_problem);
        return;
    }
    *version = (tw_module_version){.references = 1, .copy = started->descriptor};
    if (version->copy >= 0) version->files = tw_bundle_map(version->copy);
    started->descriptor = -1;
    snprintf(version->path, sizeof version->path, "%s", tw_value_get_text(started->value, "path", ""));
    if (kind->version) {
        tw_logger_write(&host->logger, TW_VERBOSITY_INFO,
                        "new rooms of %s get the new %s; running ones finish on the old", kind->name, version->path);
    } else {
        snprintf(kind->name, sizeof kind->name, "%s", name);
        snprintf(kind->files, sizeof kind->files, "%s", tw_value_get_text(started->value, "files", ""));
    }
    tw_module_version_release(kind->version);
    kind->version = version;
    kind->watch.tried = tw_bundle_stamp_as_copied(version->files, version->path);
    kind->trial_deadline = 0;
    host->revision++;
}

void tw_room_kind_receive(tw_host *host, tw_room_kind *kind) {
    for (tw_control_message message; tw_host_receive(host, &kind->trial, &message); tw_control_free(&message)) {
        const tw_value *failure =
            tw_control_is(&message, "crashed") ? tw_value_get(message.value, "crash") : message.value;
        if (tw_control_is(&message, "started")) adopt(host, kind, &message);
        else if (tw_value_get(failure, "message"))
            tw_problem_set(&kind->trial_problem, "%s", tw_value_get_text(failure, "message", ""));
    }
}

void tw_room_kind_end_trial(tw_host *host, tw_room_kind *kind, int status) {
    tw_room_kind_receive(host, kind);
    tw_room_process_release(&kind->trial);
    if (!kind->trial_deadline) return;
    if (!kind->trial_problem.fault) {
        tw_room_process_describe_end(status, &kind->trial_problem);
        tw_problem_set(&kind->trial_problem, "%s could not start: %s", kind->module, kind->trial_problem.message);
    }
    report_refusal(host, kind);
}

void tw_room_kind_tend(tw_host *host, tw_room_kind *kind) {
    if (kind->trial.id) {
        if (!kind->trial_deadline || tw_monotonic_ns() < kind->trial_deadline) return;
        tw_problem_set(&kind->trial_problem, "%s took more than a minute to start", kind->module);
        kill(kind->trial.id, SIGKILL);
    } else if (kind->version && !host->drain_deadline &&
               tw_module_watch_poll(&kind->watch, kind->version->files, kind->version->path)) {
        kind->watch.tried = kind->watch.seen;
        tw_room_kind_start_trial(host, kind);
    }
}
