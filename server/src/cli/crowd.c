/* Runs the bots, all on one thread and one event loop. */
#include "cli/crowd.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/play_client.h>
#include <tickwire/play_match.h>
#include <tickwire/random.h>
#include <time.h>

#include "base/clock.h"
#include "play/ticket.h"

enum {
    JOINING_AT_ONCE = 32,
    REMEMBERED_INPUTS = 256,
    BUCKETS = 1024,
    BUCKETS_A_DOUBLING = 32, /* Of microseconds, so that a percentile is good to 2%. */
    JOIN_SECONDS = 10,
};

/* A turn visits every socket, so turns are spaced by this many seconds for each bot: 4 ms for 2,000. */
#define TURN_SECONDS_A_BOT 2e-6

typedef struct histogram {
    uint64_t counts[BUCKETS], total;
    double most;
} histogram;

typedef struct crowd crowd;

typedef struct bot {
    crowd *crowd;
    tw_play_client *client;
    tw_random random;
    bool settled; /* It has joined, or failed to. */
    bool leaving;
    bool returning; /* It has dropped its socket, and has had no frame since. */
    double input_at, change_at, leave_at, frame_at;
    double sent_at[REMEMBERED_INPUTS];
    double round_trip;
    uint64_t sent, acknowledged, tick, bytes;
    uint8_t input[TW_MAX_ROW_SIZE];
} bot;

struct crowd {
    const tw_crowd_desc *desc;
    tw_crowd_report *report;
    bot *bots;
    uint32_t started, settled, named;
    bool measuring, dropping;
    double turned_at, dropped_at;
    histogram round_trips, input_delays, frame_gaps;
};

static double read_clock(void) { return (double)tw_monotonic_ns() / TW_SECOND; }

/* The seconds that this thread has run or waited for a core; without the kernel's figures, only those that it has run.
 */
static double read_busy_time(void) {
    char line[64];
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    char *rest = file ? fgets(line, sizeof line, file) : NULL;
    if (file) fclose(file);
    if (!rest) return (double)clock() / CLOCKS_PER_SEC;
    double running = strtod(rest, &rest);
    return (running + strtod(rest, NULL)) / TW_SECOND;
}

static void record(histogram *samples, double seconds) {
    double bucket = log2(fmax(seconds * 1e6, 1)) * BUCKETS_A_DOUBLING;
    samples->counts[(size_t)fmin(round(bucket), BUCKETS - 1)]++;
    samples->total++;
    samples->most = fmax(samples->most, seconds * 1000);
}

static double find_percentile(const histogram *samples, double share) {
    size_t bucket = 0;
    for (uint64_t below = 0; (double)(below += samples->counts[bucket]) < share * (double)samples->total;) bucket++;
    return fmin(exp2((double)bucket / BUCKETS_A_DOUBLING) / 1000, samples->most);
}

static tw_percentiles summarize(const histogram *samples) {
    return (tw_percentiles){find_percentile(samples, 0.5), find_percentile(samples, 0.99), samples->most};
}

static void settle(bot *self) {
    self->crowd->settled += !self->settled;
    self->settled = true;
}

static void on_welcome(void *context) {
    bot *self = context;
    tw_play_status status = tw_play_client_status(self->client);
    self->crowd->report->joins++;
    self->crowd->report->frame_hz = status.frame_hz;
    self->acknowledged = self->sent;
    self->frame_at = self->change_at = 0;
    self->input_at = read_clock();
    settle(self);
}

static void on_frame(void *context) {
    bot *self = context;
    tw_crowd_report *report = self->crowd->report;
    tw_play_status status = tw_play_client_status(self->client);
    double now = read_clock();
    if (self->returning) {
        self->returning = false;
        report->reconnected += status.resumed;
        report->reconnect_seconds = now - self->crowd->dropped_at;
    }
    if (self->crowd->measuring && self->frame_at > 0 && !status.paused) {
        report->frames++;
        report->frames_missed +=
            (uint64_t)fmax(round((double)(status.tick - self->tick) * status.frame_hz / status.hz) - 1, 0);
        report->bytes += status.bytes_received - self->bytes;
        report->entities += status.entities;
        record(&self->crowd->frame_gaps, now - self->frame_at);
        if (status.round_trip != self->round_trip) record(&self->crowd->round_trips, status.round_trip);
        for (uint64_t input = self->acknowledged + 1; input <= status.input && input <= self->sent; input++) {
            if (self->sent - input >= REMEMBERED_INPUTS) continue;
            record(&self->crowd->input_delays, now - self->sent_at[input % REMEMBERED_INPUTS]);
        }
    }
    self->acknowledged = status.input;
    self->round_trip = status.round_trip;
    self->bytes = status.bytes_received;
    self->tick = status.tick;
    self->frame_at = status.paused ? 0 : now;
}

static void on_close(void *context, const char *reason, const char *message, bool retrying) {
    (void)retrying;
    bot *self = context;
    tw_crowd_report *report = self->crowd->report;
    settle(self);
    if (self->leaving || self->crowd->dropping) return;
    report->disconnects++;
    report->inputs_unacknowledged += self->sent - self->acknowledged;
    self->acknowledged = self->sent;
    snprintf(report->last_close, sizeof report->last_close, "%s: %s", reason, message);
}

static double choose_number(const tw_row_field *field, tw_random *random) {
    double number = 0;
    bool is_float = field->kind == TW_ROW_F32 || field->kind == TW_ROW_F64;
    if (field->kind == TW_ROW_BOOL) return tw_random_below(random, 4) == 0;
    if (field->kind == TW_ROW_ENUM) {
        tw_value_to_f64(tw_value_at(field->values, tw_random_below(random, (uint32_t)tw_value_count(field->values))),
                        &number);
    } else if (field->low < field->high) {
        number = field->low + (field->high - field->low) * tw_random_between(random, 0, 1);
        if (!is_float) number = fmin(fmax(round(number), ceil(field->low)), floor(field->high));
    } else if (is_float) {
        number = tw_random_between(random, -1, 1);
    }
    return number;
}

/* Like a person, it holds each input for a while. */
static void send_inputs(bot *self, const tw_play_status *status, double now) {
    const tw_row_type *type = status->input_type;
    if (now >= self->change_at) {
        memset(self->input, 0, type->size);
        for (uint32_t i = 0; i < type->field_count; i++) {
            tw_row_set(&type->fields[i], self->input, choose_number(&type->fields[i], &self->random));
        }
        self->change_at = now + tw_random_between(&self->random, 0.2f, 1.5f);
    }
    if (!self->sent) self->input_at = now + tw_random_between(&self->random, -1, 0) / status->hz;
    self->input_at = fmax(self->input_at, now - 0.25);
    while (self->input_at <= now) {
        self->input_at += 1 / status->hz;
        uint64_t sequence = tw_play_client_send_input(self->client, self->input);
        if (!sequence) break;
        self->sent = sequence;
        self->sent_at[sequence % REMEMBERED_INPUTS] = now;
        self->crowd->report->inputs += self->crowd->measuring;
    }
}

/* Changes the client's link and ticket to those of its seat, which last as long as the document. */
static bool find_seat(const tw_crowd_desc *desc, tw_document *document, tw_play_client_desc *client,
                      tw_problem *problem) {
    tw_value *request = tw_value_map(document);
    tw_value_put_string(request, "kind", desc->match);
    if (client->ticket) tw_value_put_string(request, "ticket", client->ticket);
    tw_client_error error;
    const tw_value *seat = tw_play_find_match(document, &(tw_match_desc){desc->url, request, desc->ca_file}, &error);
    if (!seat) return tw_problem_set(problem, "a bot found no match (%s: %s)", error.kind, error.message);
    client->url = tw_value_get_text(seat, "url", NULL);
    client->ticket = tw_value_get_text(seat, "ticket", NULL);
    return true;
}

/* NULL on failure. */
static tw_play_client *create_client(const tw_crowd_desc *desc, tw_play_client_desc client_desc, tw_problem *problem) {
    tw_document *document = tw_document_create(0);
    tw_play_client *client = NULL;
    if (!desc->match || find_seat(desc, document, &client_desc, problem)) {
        const char *error;
        client = tw_play_client_create(&client_desc, &error);
        if (!client) tw_problem_set(problem, "%s", error);
    }
    tw_document_destroy(document);
    return client;
}

/* Replaces the bot's client, if it has one. */
static bool start_bot(crowd *all, bot *self, double now, tw_problem *problem) {
    const tw_crowd_desc *desc = all->desc;
    char name[TW_MAX_PLAYER_NAME + 16];
    snprintf(name, sizeof name, "%s%u", desc->prefix, ++all->named);
    tw_claims claims = {name, desc->world, tw_unix_ms() / 1000 + (int64_t)desc->seconds + 300};
    tw_bytes ticket = {0};
    if (desc->secret && !tw_ticket_sign(&claims, desc->secret, &ticket, problem)) return false;
    tw_play_client_desc client_desc = {
        .url = desc->url,
        .ticket = (const char *)ticket.data,
        .handlers = {.on_welcome = on_welcome, .on_frame = on_frame, .on_close = on_close},
        .context = self,
        .ca_file = desc->ca_file,
        .beside = all->bots[0].client,
        .no_replica = (uint32_t)(self - all->bots) >= desc->checking,
    };
    tw_play_client *client = create_client(desc, client_desc, problem);
    tw_bytes_free(&ticket);
    if (!client) return false;
    tw_play_client_destroy(self->client);
    *self = (bot){all, client, {desc->seed << 32 | all->named}, self->settled};
    self->leave_at =
        desc->stay_seconds > 0 ? now + desc->stay_seconds * tw_random_between(&self->random, 0.5f, 1.5f) : INFINITY;
    return true;
}

static void leave(bot *self) {
    self->leaving = true;
    tw_play_client_leave(self->client);
}

/* One turn for every bot, and a wait until the next input is due. */
static bool turn(crowd *all, tw_problem *problem) {
    double rest = all->turned_at + all->started * TURN_SECONDS_A_BOT - read_clock();
    if (rest > 0) nanosleep(&(struct timespec){.tv_nsec = (long)(rest * TW_SECOND)}, NULL);
    double now = all->turned_at = read_clock(), next = now + 0.05;
    while (all->started < all->desc->count && all->started < all->settled + JOINING_AT_ONCE) {
        if (!start_bot(all, &all->bots[all->started++], now, problem)) return false;
        if (all->desc->match) break; /* Asking waits, and the others must say hello meanwhile. */
    }
    /* Inputs wait until all have joined, or they would slow the joining. */
    bool sending = !all->desc->no_input && all->settled == all->desc->count;
    for (bot *self = all->bots; self < all->bots + all->started; self++) {
        tw_play_status status = tw_play_client_status(self->client);
        /* One in four goes without a word, as when a network fails. */
        bool due = now >= self->leave_at && !self->leaving, vanishes = due && tw_random_below(&self->random, 4) == 0;
        if (vanishes || (self->leaving && status.state == TW_PLAY_CLOSED)) {
            if (!start_bot(all, self, now, problem)) return false;
        } else if (due) {
            leave(self);
        } else if (status.state == TW_PLAY_PLAYING && status.input_type && !status.paused && sending) {
            send_inputs(self, &status, now);
            next = fmin(next, self->input_at);
        }
    }
    tw_play_client_poll(all->bots[0].client, next - read_clock());
    return true;
}

static uint32_t count_in_state(const crowd *all, tw_play_state state) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < all->started; i++) count += tw_play_client_status(all->bots[i].client).state == state;
    return count;
}

static bool play_until(crowd *all, double end, tw_problem *problem) {
    while (read_clock() < end && !*all->desc->stop) {
        if (!turn(all, problem)) return false;
    }
    return true;
}

static bool reconnect_all(crowd *all, tw_problem *problem) {
    all->dropped_at = read_clock();
    all->dropping = true;
    for (bot *self = all->bots; self < all->bots + all->started; self++) {
        self->returning = tw_play_client_status(self->client).state == TW_PLAY_PLAYING && !self->leaving;
        self->leave_at = INFINITY;
        if (self->returning) tw_play_client_reconnect(self->client);
    }
    all->dropping = false;
    double patience = all->dropped_at + JOIN_SECONDS + all->desc->count / 100.0;
    for (const bot *self = all->bots; self < all->bots + all->started; self++) {
        while (self->returning && read_clock() < patience && !*all->desc->stop) {
            if (!turn(all, problem)) return false;
        }
    }
    return true;
}

static bool play(crowd *all, tw_problem *problem) {
    tw_crowd_report *report = all->report;
    double patience = read_clock() + JOIN_SECONDS + all->desc->count / 100.0;
    do {
        uint32_t started = all->started;
        if (!turn(all, problem)) return false;
        /* Bots ask for their matches one by one, which takes as long as their rooms take to start. */
        if (all->desc->match && all->started > started) patience = read_clock() + JOIN_SECONDS;
    } while (all->settled < all->desc->count && read_clock() < patience && !*all->desc->stop);
    if (!report->joins) {
        return tw_problem_set(problem, "no bot could join %s (%s)", all->desc->url,
                              *report->last_close ? report->last_close : "no answer");
    }
    if (!play_until(all, read_clock() + fmin(1, all->desc->seconds / 4), problem)) return false;

    double start = read_clock(), busy_before = read_busy_time();
    all->measuring = true;
    if (!play_until(all, start + all->desc->seconds, problem)) return false;
    all->measuring = false;
    report->seconds = read_clock() - start;
    report->busy = fmin((read_busy_time() - busy_before) / report->seconds, 1);
    report->playing = count_in_state(all, TW_PLAY_PLAYING);
    report->round_trip = summarize(&all->round_trips);
    report->input_delay = summarize(&all->input_delays);
    report->frame_gap = summarize(&all->frame_gaps);
    if (all->desc->reconnect && !reconnect_all(all, problem)) return false;

    for (uint32_t i = 0; i < all->started; i++) leave(&all->bots[i]);
    for (double end = read_clock() + 2; count_in_state(all, TW_PLAY_CLOSED) < all->started && read_clock() < end;) {
        tw_play_client_poll(all->bots[0].client, 0.05);
    }
    return true;
}

bool tw_crowd_run(const tw_crowd_desc *desc, tw_crowd_report *report, tw_problem *problem) {
    *report = (tw_crowd_report){0};
    crowd all = {desc, report, calloc(desc->count, sizeof *all.bots)};
    if (!all.bots) return tw_problem_set(problem, "out of memory");
    bool played = play(&all, problem);
    for (uint32_t i = all.started; i--;) tw_play_client_destroy(all.bots[i].client);
    free(all.bots);
    return played;
}
