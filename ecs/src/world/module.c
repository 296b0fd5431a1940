/* Running a module's two functions so that no error in them goes unseen, and reading its parameters. */
#include "world/module.h"

#include "base/extended.h"
#include "base/text.h"
#include "workers/guard.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/commands.h>

tw_owned_parameter *tw_parameter_put(tw_world *world, const char *key, const char *value) {
    tw_module_state *module = &world->module;
    uint32_t index = 0;
    while (index < module->parameters.count && strcmp(module->parameters.items[index].key, key) != 0) index++;
    bool fresh = index == module->parameters.count;
    tw_owned_parameter added = {.key = fresh ? tw_heap_copy_text(&world->heap, key) : NULL,
                                .value = value ? tw_heap_copy_text(&world->heap, value) : NULL};
    if ((value && !added.value) || (fresh && !(added.key && TW_ARRAY_PUSH(&world->heap, &module->parameters, added)))) {
        tw_heap_free(&world->heap, added.key);
        tw_heap_free(&world->heap, added.value);
        tw_fail_memory(world);
        return NULL;
    }
    tw_owned_parameter *parameter = &module->parameters.items[index];
    if (value && !fresh) {
        tw_heap_free(&world->heap, parameter->value);
        parameter->value = added.value;
    }
    return parameter;
}

void tw_module_free(tw_world *world) {
    for (uint32_t i = 0; i < world->module.parameters.count; i++) {
        tw_heap_free(&world->heap, world->module.parameters.items[i].key);
        tw_heap_free(&world->heap, world->module.parameters.items[i].value);
    }
    tw_heap_free(&world->heap, world->module.parameters.items);
    tw_heap_free(&world->heap, world->module.context);
    tw_heap_free(&world->heap, (void *)world->module.entry);
}

/* Makes the first error since `first` was cleared the world's last, since later ones tend to follow from it. */
static tw_error report_first_error(tw_world *world) {
    if (world->log.first.error) world->log.last = world->log.first;
    return world->log.first.error;
}

/* Gives the world its own copy of the module, and the module its context. */
static tw_error adopt(tw_world *world, const tw_module *module) {
    tw_module *copy = tw_world_allocate(world, sizeof *copy);
    if (!copy) return tw_last_error();
    tw_module_extend(copy, module);
    if (copy->context_size && !(world->module.context = tw_world_allocate(world, copy->context_size))) {
        tw_world_free(world, copy);
        return tw_last_error();
    }
    world->module.entry = copy;
    return TW_OK;
}

tw_error tw_module_setup(tw_world *world, const tw_module *module) {
    TW_TRY(tw_guard_between_ticks(world, __func__));
    if (!module) return tw_fail_null(world, "module");
    if (module->abi < 1 || module->abi > TW_ABI)
        return tw_fail(world, TW_ERROR_INVALID, "the module was built for ABI %u, and this is ABI %d: rebuild it",
                       module->abi, TW_ABI);
    if (!tw_text_is_name(module->name))
        return tw_fail(world, TW_ERROR_INVALID, "a module's name has 1 to %d bytes of UTF-8", TW_MAX_NAME);
    if (world->module.entry)
        return tw_fail(world, TW_ERROR_CONFLICT, "the world already has the module %s", world->module.entry->name);
    TW_TRY(adopt(world, module));
    world->log.first.error = TW_OK;
    world->module.in_setup = true;
    if (module->setup) module->setup(world);
    world->module.in_setup = false;
    if (!world->log.first.error && !tw_world_playback(world)) tw_systems_order(world);
    return report_first_error(world);
}

static void check_parameters(tw_world *world) {
    const tw_owned_parameter *unknown = NULL;
    char known[TW_MAX_MESSAGE] = "";
    for (uint32_t i = 0; i < world->module.parameters.count; i++) {
        const tw_owned_parameter *parameter = &world->module.parameters.items[i];
        if (parameter->asked_for) tw_text_append(known, sizeof known, "%s%s", *known ? ", " : "", parameter->key);
        else if (!unknown) unknown = parameter;
    }
    if (unknown)
        tw_fail(world, TW_ERROR_NOT_FOUND, "%s has no parameter \"%s\"; it has %s", world->module.entry->name,
                unknown->key, *known ? known : "none");
}

tw_error tw_module_populate(tw_world *world) {
    TW_TRY(tw_guard_between_ticks(world, __func__));
    if (!world->module.entry) return tw_fail(world, TW_ERROR_INVALID, "%s must follow tw_module_setup", __func__);
    world->log.first.error = TW_OK;
    if (world->module.entry->populate) world->module.entry->populate(world);
    if (!world->log.first.error && !tw_world_playback(world)) check_parameters(world);
    return report_first_error(world);
}

void tw_module_set_live(tw_world *world, bool live) {
    if (tw_guard_idle(world, __func__) || world->module.live == live) return;
    world->module.live = live;
    if (world->module.entry && world->module.entry->on_live) world->module.entry->on_live(world, live);
}

void *tw_module_context(const tw_world *world) {
    TW_NEED_WORLD(world, NULL);
    return world->module.context;
}

const char *tw_parameter_text(tw_world *world, const char *key, const char *fallback) {
    if (tw_guard_main(world, __func__) || (!key && tw_fail_null(world, "key"))) return fallback;
    tw_owned_parameter *parameter = tw_parameter_put(world, key, NULL);
    if (!parameter) return fallback;
    parameter->asked_for = true;
    return parameter->value ? parameter->value : fallback;
}

int64_t tw_parameter_integer(tw_world *world, const char *key, int64_t fallback, int64_t low, int64_t high) {
    const char *text = tw_parameter_text(world, key, NULL);
    if (!text) return fallback;
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (*text && !*end && !errno && value >= low && value <= high) return value;
    tw_fail(world, TW_ERROR_INVALID, "parameter %s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
            key, low, high, text);
    return fallback;
}

double tw_parameter_number(tw_world *world, const char *key, double fallback, double low, double high) {
    const char *text = tw_parameter_text(world, key, NULL);
    if (!text) return fallback;
    char *end;
    double value = strtod(text, &end);
    if (*text && !*end && value >= low && value <= high) return value;
    tw_fail(world, TW_ERROR_INVALID, "parameter %s must be a number from %g to %g, not \"%s\"", key, low, high, text);
    return fallback;
}

bool tw_world_is_replaying(const tw_world *world) {
    TW_NEED_WORLD(world, false);
    return world->module.replaying;
}

void tw_world_set_replaying(tw_world *world, bool replaying) {
    TW_NEED_WORLD(world, );
    world->module.replaying = replaying;
}
