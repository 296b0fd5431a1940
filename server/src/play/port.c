/* When the port does what: messages and inputs before a tick, frames after it, and both while the world is paused. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tickwire/inspect.h>
#include <tickwire/server.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "play/action.h"
#include "play/state.h"

static bool is_between_ticks(const tw_play *play) { return tw_world_inspect(tw_stage_world(play->stage)).place == 0; }

static void sample_rates(tw_play *play) {
    int64_t now = tw_monotonic_ns();
    if (now - play->sampled_at < TW_SECOND) return;
    for (size_t i = 0; i < play->slot_count; i++) {
        tw_player_slot *slot = play->slots[i];
        slot->bytes_per_second =
            (double)(slot->counts.bytes - slot->bytes_at_sample) * TW_SECOND / (double)(now - play->sampled_at);
        slot->bytes_at_sample = slot->counts.bytes;
    }
    play->sampled_at = now;
}

static void publish(tw_play *play) {
    tw_play_totals totals = play->totals;
    totals.slots = (uint32_t)play->slot_count;
    totals.events_lost = play->events.lost;
    totals.nans = play->nans.count;
    for (size_t i = 0; i < play->slot_count; i++) {
        tw_player_slot *slot = play->slots[i];
        if (slot->connection && slot->connection->inputs_lost) {
            slot->inputs.counts.dropped[TW_DROP_OVERFLOW] += atomic_exchange(&slot->connection->inputs_lost, 0);
        }
        totals.connected += slot->connection != NULL;
        tw_totals_add_slot(&totals, slot);
    }
    pthread_mutex_lock(&play->mutex);
    play->published = totals;
    pthread_mutex_unlock(&play->mutex);
    sample_rates(play);
}

static void set_clock(tw_play *play) {
    tw_world_info world = tw_world_inspect(tw_stage_world(play->stage));
    tw_play_listener_set_clock(play->listener, world.tick, world.hz, tw_stage_is_paused(play->stage));
}

static void receive(tw_play *play) {
    if (play->holds_for_crash && !tw_stage_crash(play->stage)) tw_roster_end_hold(play);
    if (!play->attached) tw_roster_attach(play);
    play->attached = true;
    tw_roster_read_requests(play);
}

/* Returns its size. */
static size_t begin_inputs(const tw_play *play, tw_bytes *action, tw_entity author) {
    tw_action_begin(action, TW_ACTION_INPUTS, author);
    tw_bytes_append(action, &play->rules->input.signature, sizeof play->rules->input.signature);
    return action->size;
}

static void end_inputs(const tw_play *play, tw_bytes *action, size_t empty_size) {
    if (action->size > empty_size || action->failed) tw_action_submit(play->stage, action);
    action->size = 0;
}

/* Each player's change of input is an entry of its own, so that blame can name them. */
static void take_inputs(tw_play *play) {
    if (!play->rules->input.type) {
        for (size_t i = 0; i < play->slot_count; i++) play->slots[i]->inputs.settled = play->slots[i]->inputs.received;
        return;
    }
    tw_world_info world = tw_world_inspect(play->rules->world);
    size_t empty_size = begin_inputs(play, &play->lags, TW_NULL_ENTITY);
    for (size_t i = 0; i < play->slot_count; i++) {
        tw_player_slot *slot = play->slots[i];
        if (!slot->connection) continue;
        begin_inputs(play, &play->action, slot->player);
        tw_inputs_take(&slot->inputs, play->rules, &world, slot->player, &play->action, &play->lags);
        end_inputs(play, &play->action, empty_size);
    }
    end_inputs(play, &play->lags, empty_size);
}

static void before_tick(void *context, tw_stage *stage) {
    (void)stage;
    tw_play *play = context;
    receive(play);
    if (play->holds_for_crash) return;
    tw_roster_end_grace(play);
    for (size_t i = 0; i < play->slot_count; i++) tw_player_slot_run_commands(play, play->slots[i]);

    if (play->rules) take_inputs(play);
    tw_play_listener_flush(play->listener);
}

/* A player whom the game has removed still gets the events and the results that came with it. */
static void send_frames(tw_play *play, bool only_news) {
    if (!play->rules) return;
    tw_roster_mark_removed(play);
    tw_play_send_frames(play, only_news);
    tw_roster_sweep(play);
}

static void after_tick(void *context, tw_stage *stage) {
    tw_play *play = context;
    tw_world *world = tw_stage_world(stage);
    set_clock(play);
    if (tw_stage_is_paused(stage)) tw_stage_wake(stage);
    /* Events that the game destroyed itself would stay in the log. */
    if (play->rules && !tw_type_count_entities(world, &tw_audience_type)) tw_arrivals_take(world, &(uint32_t){0});
    if (!play->attached) return;
    send_frames(play, false);
    tw_play_listener_flush(play->listener);
    if (!play->rules || tw_world_inspect(world).tick % tw_play_frame_period(play) == 0) publish(play);
}

/* A paused world lets players come and go, and shows them each edit and step. Their inputs and commands wait. */
static void on_turn(void *context, tw_stage *stage) {
    tw_play *play = context;
    if (!tw_stage_is_paused(stage)) return;
    set_clock(play);
    if (is_between_ticks(play)) {
        receive(play);
        send_frames(play, true);
    } else {
        tw_play_send_pause(play);
    }
    tw_play_listener_flush(play->listener);
    publish(play);
}

/* So that the next turn comes at once, and shows the change. */
static void on_entry(void *context, tw_stage *stage, const tw_entry *entry) {
    (void)context;
    if (tw_stage_is_paused(stage) && entry->kind == TW_ENTRY_METHOD) tw_stage_wake(stage);
}

/* The players are welcomed later: the new world may be within a tick, and its history has yet to begin. */
static void on_swap(void *context, tw_stage *stage) {
    tw_play *play = context;
    tw_event_log_trim(&play->events, tw_event_log_end(&play->events));
    tw_player_index_clear(&play->index);
    play->nans = (tw_nan_log){play->nans.count};
    play->attached = false;
    play->rules = tw_rules_find(tw_stage_world(stage));
    if (play->rules) {
        play->rules->event_log = &play->events;
        play->rules->nan_log = &play->nans;
        tw_arrivals_track(play->rules->world, &tw_audience_type);
    }
    tw_play_shadow_clear(&play->shadow);
    set_clock(play);
    tw_stage_wake(stage);
}

static tw_play_totals read_totals(tw_play *play) {
    pthread_mutex_lock(&play->mutex);
    tw_play_totals totals = play->published;
    pthread_mutex_unlock(&play->mutex);
    return totals;
}

static void write_metrics(void *context, tw_bytes *out) {
    static const char *const drops[] = {
#define DROP(constant, name) name,
        TW_DROPS(DROP)
#undef DROP
    };
    tw_play *play = context;
    tw_play_totals totals = read_totals(play);
    tw_metrics_gauge(out, "play_players", "Players who are connected.", totals.connected);
    tw_metrics_gauge(out, "play_players_dropped", "Players who are waited for.", totals.slots - totals.connected);
    tw_metrics_counter(out, "play_joins_total", "Joins and resumes.", (double)totals.joins);
    tw_metrics_counter(out, "play_inputs_total", "Inputs applied.", (double)totals.inputs.applied);
    tw_metrics_begin(out, "play_inputs_dropped_total", "counter", "Inputs dropped.");
    for (int i = 0; i < TW_DROP_COUNT; i++) {
        tw_metrics_sample(out, "play_inputs_dropped_total", "reason", drops[i], (double)totals.inputs.dropped[i]);
    }
    tw_metrics_counter(out, "play_inputs_clamped_total", "Inputs with more lag than is made up for.",
                       (double)totals.inputs.clamped);
    tw_metrics_counter(out, "play_commands_total", "Commands answered.", (double)totals.counts.commands);
    tw_metrics_counter(out, "play_events_lost_total", "Events beyond a frame's 16 MiB.", (double)totals.events_lost);
    tw_metrics_counter(out, "play_nans_total", "Rows with NaN in a quantised field.", (double)totals.nans);
    tw_metrics_counter(out, "play_frames_total", "Frames sent.", (double)totals.counts.frames);
    tw_metrics_counter(out, "play_frames_skipped_total", "Frames skipped for slow clients.",
                       (double)totals.counts.frames_skipped);
    tw_metrics_counter(out, "play_frames_partial_total", "Frames that held entities or rows back.",
                       (double)totals.counts.frames_partial);
    tw_metrics_counter(out, "play_frame_seconds_total", "Time spent making frames.",
                       (double)totals.frame_ns / TW_SECOND);
    tw_play_listener_write_metrics(play->listener, out);
}

static void wake(void *context) { tw_stage_wake(((tw_play *)context)->stage); }

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* `folder` is room for the default of `files`. */
static bool complete_desc(tw_play_port_desc *desc, const tw_game *game, char folder[PATH_MAX + 8],
                          tw_problem *problem) {
    if (desc->ticket_secret && !tw_ticket_check_secret(desc->ticket_secret, problem)) return false;
    if (desc->files && !is_folder(desc->files)) return tw_problem_set(problem, "'%s' is not a folder", desc->files);
    const char *extension = strrchr(game->path, '.');
    snprintf(folder, PATH_MAX + 8, "%.*s-www", extension ? (int)(extension - game->path) : 0, game->path);
    if (!desc->files && extension && is_folder(folder)) desc->files = folder;
    if (!desc->world) desc->world = game->module->name ? game->module->name : "";
    if (!desc->max_players) desc->max_players = 1000;
    if (!desc->hello_ms) desc->hello_ms = 5000;
    if (!desc->idle_ms) desc->idle_ms = 30000;
    return true;
}

tw_play *tw_play_create(const tw_play_port_desc *desc, tw_room_terms room, tw_stage *stage, tw_rpc *rpc,
                        tw_problem *problem) {
    tw_play *play = calloc(1, sizeof *play);
    if (!play) {
        tw_problem_set(problem, "out of memory");
        return NULL;
    }
    tw_play_listener_desc listener = {*desc, tw_stage_logger(stage), wake, play, room};
    char folder[PATH_MAX + 8];
    play->stage = stage;
    play->holds_for_crash = tw_stage_crash(stage) && tw_stage_is_paused(stage);
    if (complete_desc(&listener.port, tw_stage_game(stage), folder, problem))
        play->listener = tw_play_listener_create(&listener, problem);
    if (play->listener) set_clock(play);
    if (!play->listener || !tw_play_listener_start(play->listener, problem)) {
        tw_play_listener_destroy(play->listener);
        free(play);
        return NULL;
    }
    play->max_players = listener.port.max_players;
    snprintf(play->world, sizeof play->world, "%s", listener.port.world);
    pthread_mutex_init(&play->mutex, NULL);
    tw_stage_hooks hooks = {play,
                            .on_turn = on_turn,
                            .before_tick = before_tick,
                            .after_tick = after_tick,
                            .on_entry = on_entry,
                            .on_swap = on_swap};
    tw_stage_attach(stage, TW_HOOKS_PLAYERS, &hooks);
    tw_rpc_add_metrics(rpc, write_metrics, play);
    on_swap(play, stage);

    const char *warning = NULL;
    if (!play->rules) warning = "the module does not call tw_play_setup";
    else if (!tw_play_admits_anyone(desc) && !room.name)
        warning = "give a ticket secret or keys, or allow anonymous players";
    if (warning) tw_logger_write(listener.logger, TW_VERBOSITY_WARN, "nobody can join on the player port: %s", warning);
    return play;
}

void tw_play_destroy(tw_play *play) {
    if (!play) return;
    bool over = tw_stage_has_tag(play->stage, &tw_shutdown_type);
    if (play->rules && play->attached && is_between_ticks(play)) tw_play_send_frames(play, true);
    if (over) tw_roster_close(play, TW_BYE_MATCH_OVER, "the match is over");
    else tw_roster_close(play, TW_BYE_STOPPING, "the server is stopping");
    tw_play_listener_flush(play->listener);
    tw_play_listener_destroy(play->listener);

    if (play->rules) {
        play->rules->event_log = NULL;
        play->rules->nan_log = NULL;
    }
    tw_play_shadow_clear(&play->shadow);
    tw_frame_round_free(&play->round);
    tw_event_log_free(&play->events);
    tw_player_index_clear(&play->index);
    tw_bytes_free(&play->action);
    tw_bytes_free(&play->lags);
    pthread_mutex_destroy(&play->mutex);
    free(play->slots);
    free(play->seats.held);
    free(play);
}

const char *tw_play_url(const tw_play *play) { return play ? tw_play_listener_url(play->listener) : NULL; }

uint32_t tw_play_count_players(tw_play *play) { return play ? read_totals(play).connected : 0; }

bool tw_play_admits_anyone(const tw_play_port_desc *port) {
    return port->ticket_secret || port->ticket_keys || port->anonymous;
}

const char *tw_play_files(const tw_play *play) { return play ? tw_play_listener_files(play->listener) : NULL; }

void tw_play_lock(tw_play *play, bool locked) { play->locked = locked; }
