/* Any bytes as a service's answer, and as a journal entry about a call: the first always end the call, and the second
 * end it, give it a key, or are refused with a reason. */
#include <stdlib.h>

#include "../modules/patron.c" /* NOLINT(bugprone-suspicious-include): a fuzz target is one file. */
#include "app/settings.h"
#include "loop/journal.h"
#include "services/entry.h"

static tw_settings settings;
static tw_game *game;

static void start(void) {
    tw_server_desc desc = {.workers = 1, .memory_mb = 64, .verbosity = TW_VERBOSITY_QUIET};
    tw_problem problem;
    if (!tw_settings_read(&settings, &desc, &problem) || !(game = tw_game_wrap(&tw_module_entry, &problem))) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!game) start();
    if (size > TW_MAX_SERVICE_BODY) return 0;
    tw_problem problem = {0};
    tw_stage *stage = tw_stage_create(&(tw_stage_desc){.config = &settings.config, .game = game}, &problem);
    if (!stage) abort();
    tw_world *world = tw_stage_world(stage);
    const tw_service_request request = {.service = "backend", .path = "/", .answer_type = &Profile_type};
    tw_service_ask(world, NULL, &request); /* For an entry to name. */
    tw_entity call = tw_service_ask(world, NULL, &request);

    const tw_bytes body = {.data = (uint8_t *)data, .size = size};
    if (!tw_service_enter_answer(stage, 0, call, &(tw_service_answer){.status = 200}, &body, &problem)) abort();
    bool fitted = TW_GET(world, call, tw_service_answer)->outcome == TW_SERVICE_OK;
    if (fitted != tw_entity_has(world, call, &Profile_type)) abort();

    const tw_entry entry = {.author = {TW_AUTHOR_SERVICE, 0}, .kind = TW_ENTRY_SERVICE, .data = data, .size = size};
    if (!tw_stage_apply(stage, &entry, &problem) && !*problem.message) abort();
    tw_stage_destroy(stage);
    return 0;
}
