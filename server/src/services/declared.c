/* Keeps the declared names as the context of the system that clears answered calls away. */
#include "services/declared.h"

#include <stdio.h>
#include <string.h>

static const tw_term answered_terms[] = {{.type = &tw_service_answer_type}};
static const tw_query_desc answered = {.name = "Answered", .terms = answered_terms, .term_count = 1};

static void destroy_calls(tw_chunk *chunk) {
    TW_EACH(chunk, i) tw_cmd_destroy(chunk->commands, chunk->entities[i]);
}

const tw_declared_services *tw_declared_services_of(const tw_world *world) {
    static const tw_declared_services none;
    tw_system *system = tw_system_find(world, TW_SERVICE_CLEANUP);
    const tw_declared_services *declared = system ? tw_system_context(system) : NULL;
    return declared ? declared : &none;
}

uint32_t tw_declared_services_find(const tw_declared_services *declared, const char *name) {
    uint32_t index = 0;
    while (index < declared->count && strcmp(declared->names[index], name) != 0) index++;
    return index;
}

bool tw_service_name_is_valid(const char *name, size_t length) {
    return length && length <= TW_MAX_SERVICE_NAME && strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_") >= length;
}

static tw_system *add_cleanup(tw_world *world) {
    if (!tw_type_register(world, &tw_service_call_type) || !tw_type_register(world, &tw_service_body_type)) return NULL;
    return tw_system_add(world, &(tw_system_desc){.name = TW_SERVICE_CLEANUP,
                                                  .query = &answered,
                                                  .each_chunk = destroy_calls,
                                                  .require_matching = true,
                                                  .context_size = sizeof(tw_declared_services),
                                                  .group = TW_PRESENTATION,
                                                  .order = TW_ORDER_LAST});
}

tw_error tw_service_declare(tw_world *world, const char *name) {
    if (!name || !tw_service_name_is_valid(name, strlen(name)))
        return tw_fail(world, TW_ERROR_INVALID,
                       "tw_service_declare: a name has 1 to %d lower-case letters, digits and underscores, unlike '%s'",
                       TW_MAX_SERVICE_NAME, name ? name : "");
    tw_system *system = tw_system_find(world, TW_SERVICE_CLEANUP);
    if (!system && !(system = add_cleanup(world))) return tw_world_last_error(world).error;
    tw_declared_services *declared = tw_system_context(system);
    if (tw_declared_services_find(declared, name) < declared->count) return TW_OK;
    if (declared->count == TW_MAX_SERVICES)
        return tw_fail(world, TW_ERROR_LIMIT, "tw_service_declare: a game may declare %d services", TW_MAX_SERVICES);
    snprintf(declared->names[declared->count++], sizeof *declared->names, "%s", name);
    return TW_OK;
}
