/* `tickwire bots`: a load test of a player port, and its report. */
#include <inttypes.h>
#include <stdio.h>
#include <tickwire/codec.h>

#include "cli/command.h"
#include "cli/crowd.h"

typedef struct bots_settings {
    tw_crowd_desc crowd;
    bool json;
} bots_settings;

/* Busier than this, the bots are late with their own reading and writing. */
#define MOST_BUSY 0.85

#define FIELD(name) offsetof(bots_settings, crowd.name)

static const tw_flag bots_flags[] = {
    {"url", "URL", "the server's play link (http://127.0.0.1:7471/)", TW_FLAG_TEXT, FIELD(url)},
    {"match", "KIND", "ask a host for a room of this kind for each bot, and join that", TW_FLAG_TEXT, FIELD(match)},
    {"count", "N", "bots that play at once (100)", TW_FLAG_U32, FIELD(count), 1, 20000},
    {"seconds", "N", "how long to measure, once all have joined (10)", TW_FLAG_NUMBER, FIELD(seconds), 0.01, 1e7},
    {"stay-seconds", "N", "replace each bot by a new player after about this long (never)", TW_FLAG_NUMBER,
     FIELD(stay_seconds), 0.01, 1e7},
    {"checking", "N", "bots that keep a replica and check every frame; the rest only count (4)", TW_FLAG_U32,
     FIELD(checking)},
    {"reconnect", NULL, "at the end, drop every socket at once, and time the return", TW_FLAG_SWITCH, FIELD(reconnect)},
    {"no-input", NULL, "only watch", TW_FLAG_SWITCH, FIELD(no_input)},
    {"seed", "N", "the seed of their inputs (0)", TW_FLAG_U64, FIELD(seed)},
    {"ticket-secret", NULL, "the key to sign their tickets with; without it they are anonymous", TW_FLAG_SECRET,
     FIELD(secret)},
    {"world", "NAME", "the world that the tickets are for", TW_FLAG_TEXT, FIELD(world)},
    {"name-prefix", "TEXT", "what their names start with, in tickets (bot-)", TW_FLAG_TEXT, FIELD(prefix)},
    {"ca-file", "FILE", "PEM certificates to trust, instead of the system's", TW_FLAG_TEXT, FIELD(ca_file)},
    {"json", NULL, "report as one line of JSON", TW_FLAG_SWITCH, offsetof(bots_settings, json)},
    {0},
};

static double per_frame(const tw_crowd_report *report, uint64_t sum) {
    return report->frames ? (double)sum / (double)report->frames : 0;
}

static void put_percentiles(tw_value *map, const char *key, tw_percentiles times) {
    tw_value *entry = tw_value_put_map(map, key);
    tw_value_put_f64(entry, "median", times.median);
    tw_value_put_f64(entry, "p99", times.p99);
    tw_value_put_f64(entry, "max", times.most);
}

static void print_json(const tw_crowd_desc *desc, const tw_crowd_report *report) {
    tw_document *document = tw_document_create(0);
    tw_value *map = tw_value_map(document);
    tw_value_put_uint(map, "bots", desc->count);
    tw_value_put_uint(map, "playing", report->playing);
    tw_value_put_f64(map, "seconds", report->seconds);
    tw_value_put_uint(map, "joins", report->joins);
    tw_value_put_uint(map, "disconnects", report->disconnects);
    tw_value_put_string(map, "last_close", *report->last_close ? report->last_close : NULL);
    tw_value_put_f64(map, "frame_hz", report->frame_hz);
    tw_value_put_uint(map, "frames", report->frames);
    tw_value_put_uint(map, "frames_missed", report->frames_missed);
    tw_value_put_f64(map, "bytes_per_frame", per_frame(report, report->bytes));
    tw_value_put_f64(map, "entities_in_view", per_frame(report, report->entities));
    tw_value_put_uint(map, "inputs", report->inputs);
    tw_value_put_uint(map, "inputs_lost", report->inputs_unacknowledged);
    put_percentiles(map, "round_trip_ms", report->round_trip);
    put_percentiles(map, "input_delay_ms", report->input_delay);
    put_percentiles(map, "frame_gap_ms", report->frame_gap);
    tw_value_put_f64(map, "bots_busy", report->busy);
    tw_value_put_bool(map, "bots_were_limit", report->busy > MOST_BUSY);
    if (desc->reconnect) {
        tw_value_put_uint(map, "reconnected", report->reconnected);
        tw_value_put_f64(map, "reconnect_seconds", report->reconnect_seconds);
    }
    tw_bytes text = {0};
    if (tw_codec_encode(map, TW_ENCODING_JSON, &text)) puts((const char *)text.data);
    tw_bytes_free(&text);
    tw_document_destroy(document);
}

static void print_times(const char *name, tw_percentiles times) {
    printf("%-15s median %.2f ms, p99 %.2f ms, max %.2f ms\n", name, times.median, times.p99, times.most);
}

static void print_text(const tw_crowd_desc *desc, const tw_crowd_report *report) {
    double bot_seconds = report->seconds * desc->count;
    printf("%-15s %u of %u playing after %.1f s; %" PRIu64 " joins\n", "bots", report->playing, desc->count,
           report->seconds, report->joins);
    printf("%-15s %.1f a second of %.1f, with %.0f entities in view\n", "frames", (double)report->frames / bot_seconds,
           report->frame_hz, per_frame(report, report->entities));
    printf("%-15s %.0f a frame, %.1f KB/s a bot\n", "bytes", per_frame(report, report->bytes),
           (double)report->bytes / bot_seconds / 1000);
    print_times("round trip", report->round_trip);
    print_times("input to frame", report->input_delay);
    print_times("between frames", report->frame_gap);
    printf("%-15s %" PRIu64 " frames skipped, %" PRIu64 " of %" PRIu64 " inputs lost, %" PRIu64 " disconnects\n",
           "drops", report->frames_missed, report->inputs_unacknowledged, report->inputs, report->disconnects);
    if (report->disconnects) printf("%-15s %s\n", "last close", report->last_close);
    if (desc->reconnect) {
        printf("%-15s %u of %u back as themselves in %.2f s\n", "reconnect", report->reconnected, desc->count,
               report->reconnect_seconds);
    }
    printf("%-15s busy %.0f%% of the time%s\n", "this process", 100 * report->busy,
           report->busy > MOST_BUSY ? ": the bots were the limit, so these figures are not the server's" : "");
}

static void stop(void *flag) { *(atomic_bool *)flag = true; }

static int run_bots(bots_settings *settings) {
    if (settings->crowd.secret && !settings->crowd.world) {
        return tw_subcommand_fail(TW_EXIT_USAGE, "with a ticket secret, give --world: the name that tickets must have");
    }
    atomic_bool stopped = false;
    settings->crowd.stop = &stopped;
    tw_signals_catch();
    tw_signals_watch(stop, &stopped);
    tw_crowd_report report;
    tw_problem problem;
    bool played = tw_crowd_run(&settings->crowd, &report, &problem);
    tw_signals_unwatch();
    if (!played) return tw_subcommand_fail(TW_EXIT_FAILURE, "%s", problem.message);
    (settings->json ? print_json : print_text)(&settings->crowd, &report);
    return TW_EXIT_OK;
}

static int run(const tw_subcommand *command, int argc, char **argv) {
    bots_settings settings = {
        .crowd = {.url = "http://127.0.0.1:7471/", .prefix = "bot-", .count = 100, .checking = 4, .seconds = 10}};
    tw_flags flags;
    tw_subcommand_parse(command, (const tw_flag_group[]){{"Bots", bots_flags, &settings}, {0}}, argc, argv, &flags);
    int status = run_bots(&settings);
    tw_flags_free(&flags);
    return status;
}

const tw_subcommand tw_subcommand_bots = {
    .name = "bots",
    .arguments = "",
    .summary = "Load a player port with simulated players, and report latency, bytes and drops",
    .run = run,
};
