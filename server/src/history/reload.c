/* Hot reload: the module is loaded again, and a copy of the world, migrated to its types, takes the live one's place.
 */
#include <inttypes.h>
#include <string.h>

#include "history/copy.h"
#include "history/migration.h"
#include "history/rollback.h"
#include "history/state.h"

static tw_stage *migrate(tw_stage *live, tw_game *game, const tw_restore_desc *restore, tw_problem *problem) {
    if (strcmp(tw_game_name(game), tw_game_name(tw_stage_game(live))) != 0) {
        tw_problem_set(problem, "%s is now another game: '%s', not '%s'", game->path, tw_game_name(game),
                       tw_game_name(tw_stage_game(live)));
        return NULL;
    }
    tw_stage *next =
        tw_stage_copy(live, &(tw_stage_desc){.config = tw_stage_inspect(live).config, .game = game}, restore, problem);
    if (!next && problem->code == TW_ERROR_DATA_LOSS)
        tw_problem_set(problem, "it needs --allow-data-loss: %s", problem->message);
    return next;
}

/* `source` has the world to carry over. */
static bool replace_world(tw_history *history, tw_stage *source, bool allow_data_loss, tw_problem *problem) {
    tw_stage *live = history->live;
    tw_game *game = tw_game_load(tw_stage_game(live)->path, problem);
    if (!game) return false;
    tw_migration migration = {0};
    tw_restore_desc restore = tw_migration_restore_desc(&migration, allow_data_loss);
    tw_stage *next = migrate(source, game, &restore, problem);
    tw_game_release(game);
    if (!next) return false;
    if (!tw_recorder_restart(&history->recorder, &(tw_restart){next, .backs_up = migration.loses_data}, problem)) {
        tw_stage_destroy(next);
        return false;
    }
    tw_pasts_close_all(&history->pasts);
    tw_stage_swap(live, next);
    tw_migration_log(&migration, tw_stage_logger(live));
    return true;
}

/* Finishing the tick would only crash again, so the new code starts it over. */
static bool replace_world_within_tick(tw_history *history, bool allow_data_loss, tw_problem *problem) {
    tw_bytes edits = {0};
    tw_stage *source = tw_rollback_rebuild(history->live, &history->timeline, &edits, problem);
    bool replaced = source && replace_world(history, source, allow_data_loss, problem);
    if (replaced) tw_rollback_redo(history->live, &edits);
    tw_stage_destroy(source);
    tw_bytes_free(&edits);
    return replaced;
}

static bool can_reload_now(const tw_stage *live) { return !tw_stage_moment(live).place || tw_stage_crash(live); }

static bool reload(tw_history *history, bool allow_data_loss, uint32_t client, tw_problem *problem) {
    tw_stage *live = history->live;
    tw_history_note_module(history);
    tw_problem cause;
    bool replaced = tw_stage_moment(live).place ? replace_world_within_tick(history, allow_data_loss, &cause)
                                                : replace_world(history, live, allow_data_loss, &cause);
    if (replaced)
        history->watch.tried = tw_bundle_stamp_as_copied(tw_stage_game(live)->files, tw_stage_game(live)->path);
    if (replaced)
        tw_problem_set(problem, "reloaded %s at tick %" PRIu64, tw_stage_game(live)->path, tw_stage_moment(live).tick);
    else tw_problem_set(problem, "cannot reload, so the old module runs on: %s", cause.message);
    tw_event event = {.kind = "reload", .level = replaced ? TW_VERBOSITY_INFO : TW_VERBOSITY_ERROR, .client = client};
    tw_stage_announce(live, event, problem->message);
    return replaced;
}

void tw_history_reload(tw_call *call) {
    tw_history *history = tw_call_history(call);
    tw_stage *live = history->live;
    bool allow_data_loss = tw_value_get_bool(call->params, "allow_data_loss", history->allow_data_loss);
    tw_problem problem;
    if (!*tw_stage_game(live)->path) {
        tw_call_fail(call, TW_FAULT_CONFLICT, "there is nothing to reload: the game did not come from a shared object");
    } else if (!can_reload_now(live)) {
        tw_call_fail(call, TW_FAULT_CONFLICT, "a tick is under way: finish it with frame.step, and then reload");
    } else if (reload(history, allow_data_loss, tw_session_id(call->session), &problem)) {
        tw_stage_describe(live, call->result);
    } else {
        tw_call_fail(call, TW_FAULT_CONFLICT, "%s", problem.message);
    }
}

/* ---- --watch ---- */

void tw_history_note_module(tw_history *history) {
    const tw_game *game = tw_stage_game(history->live);
    history->watch.tried = tw_bundle_stamp_all(game->files, game->path);
}

void tw_history_watch_module(tw_history *history) {
    const tw_game *game = tw_stage_game(history->live);
    if (!tw_module_watch_poll(&history->watch, game->files, game->path) || !can_reload_now(history->live)) return;
    tw_problem problem;
    reload(history, history->allow_data_loss, 0, &problem);
}
