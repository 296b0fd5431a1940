/* One loop over libcurl's multi interface. It follows no redirect and uses no proxy, so a call and its secret reach the
 * service's own host and no other. */
#include "services/transport.h"

#include <curl/curl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire/random.h>

#include "base/clock.h"

#define FIRST_BACK_OFF (200 * TW_MILLISECOND)
#define LONGEST_BACK_OFF (30 * TW_SECOND)
enum { LONGEST_POLL_MS = 1000 };

typedef struct tw_attempt {
    CURL *handle;
    struct curl_slist *headers;
    bool too_large;
    char error[CURL_ERROR_SIZE];
} tw_attempt;

struct tw_transport {
    const tw_endpoints *endpoints;
    void (*wake)(void *context);
    void *context;
    CURLM *multi;
    pthread_t thread;
    tw_queue sent, ended;
    pthread_mutex_t mutex; /* For each transfer's `answer` and `cancelled`. */
    atomic_bool stopping;
    atomic_uint_least64_t retries[TW_MAX_SERVICES];

    /* The thread's. */
    tw_transfer *transfers; /* Oldest first. */
    unsigned in_flight[TW_MAX_SERVICES];
    tw_random random;
};

static size_t index_of(const tw_transport *self, const tw_endpoint *endpoint) {
    return (size_t)(endpoint - self->endpoints->items);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl gives the signature.
static size_t take_bytes(char *bytes, size_t one, size_t size, void *context) {
    (void)one;
    tw_transfer *transfer = context;
    transfer->attempt->too_large = transfer->received.size + size > TW_MAX_SERVICE_BODY;
    if (!transfer->attempt->too_large) tw_bytes_append(&transfer->received, bytes, size);
    return transfer->attempt->too_large || transfer->received.failed ? 0 : size;
}

static bool add_header(tw_attempt *attempt, const char *line) {
    struct curl_slist *longer = curl_slist_append(attempt->headers, line);
    if (longer) attempt->headers = longer;
    return longer != NULL;
}

/* A header without a value keeps libcurl from sending its own. */
static bool add_headers(tw_attempt *attempt, const tw_transfer *transfer) {
    const tw_service_call *call = &transfer->call;
    char type[sizeof call->content_type + 16], key[sizeof call->key + 24];
    snprintf(type, sizeof type, "Content-Type:%s%s", *call->content_type ? " " : "", call->content_type);
    snprintf(key, sizeof key, "Idempotency-Key: %s", call->key);
    return add_header(attempt, "Expect:") && add_header(attempt, type) &&
           (!call->durable || add_header(attempt, key)) &&
           (!*call->answer_type || add_header(attempt, "Accept: application/json")) &&
           (!*transfer->endpoint->header || add_header(attempt, transfer->endpoint->header));
}

static bool configure(const tw_transport *self, tw_attempt *attempt, tw_transfer *transfer) {
    const tw_service_call *call = &transfer->call;
    CURL *handle = attempt->handle;
    char url[sizeof transfer->endpoint->url + sizeof call->path];
    snprintf(url, sizeof url, "%s%s", transfer->endpoint->url, call->path);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, attempt->error);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)(call->timeout * 1000) + 1);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "tickwire/" TW_RELEASE);
    if (strcmp(call->method, "GET") != 0) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE, (long)transfer->body.size);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, transfer->body.size ? (const char *)transfer->body.data : "");
    }
    return add_headers(attempt, transfer) && !curl_easy_setopt(handle, CURLOPT_HTTPHEADER, attempt->headers) &&
           !curl_easy_setopt(handle, CURLOPT_URL, url) && !curl_easy_setopt(handle, CURLOPT_PROXY, "") &&
           !curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, call->method) &&
           (!self->endpoints->ca_file || !curl_easy_setopt(handle, CURLOPT_CAINFO, self->endpoints->ca_file));
}

static void drop_attempt(tw_transport *self, tw_transfer *transfer) {
    tw_attempt *attempt = transfer->attempt;
    if (!attempt) return;
    if (attempt->handle) curl_multi_remove_handle(self->multi, attempt->handle);
    curl_easy_cleanup(attempt->handle);
    curl_slist_free_all(attempt->headers);
    free(attempt);
    transfer->attempt = NULL;
    self->in_flight[index_of(self, transfer->endpoint)]--;
}

/* Short of memory, it leaves the transfer for later. */
static void begin_attempt(tw_transport *self, tw_transfer *transfer) {
    transfer->due = tw_monotonic_ns() + FIRST_BACK_OFF;
    tw_attempt *attempt = transfer->attempt = calloc(1, sizeof *attempt);
    if (!attempt) return;
    self->in_flight[index_of(self, transfer->endpoint)]++;
    self->retries[index_of(self, transfer->endpoint)] += transfer->answer.attempts > 0;
    tw_bytes_free(&transfer->received);
    attempt->handle = curl_easy_init();
    if (!attempt->handle || !configure(self, attempt, transfer) || curl_multi_add_handle(self->multi, attempt->handle))
        drop_attempt(self, transfer);
}

static tw_service_answer judge(const tw_transfer *transfer, CURLcode code) {
    const tw_attempt *attempt = transfer->attempt;
    long status = 0;
    curl_easy_getinfo(attempt->handle, CURLINFO_RESPONSE_CODE, &status);
    tw_service_answer answer = {.status = (uint32_t)status, .attempts = transfer->answer.attempts + 1};
    if (attempt->too_large) {
        answer.outcome = TW_SERVICE_TOO_LARGE;
        snprintf(answer.message, sizeof answer.message, "the answer is over %d bytes", TW_MAX_SERVICE_BODY);
    } else if (code) {
        answer.outcome = code == CURLE_OPERATION_TIMEDOUT ? TW_SERVICE_TIMED_OUT : TW_SERVICE_UNREACHABLE;
        answer.status = 0;
        snprintf(answer.message, sizeof answer.message, "%.*s", (int)sizeof answer.message - 1,
                 *attempt->error ? attempt->error : curl_easy_strerror(code));
    } else if (status / 100 != 2) {
        answer.outcome = TW_SERVICE_REFUSED;
        snprintf(answer.message, sizeof answer.message, "the service answered with status %ld", status);
    }
    return answer;
}

/* Without a key, a POST or a PATCH is sent again only if the service cannot have acted on it. */
static bool should_retry(const tw_transfer *transfer, const tw_service_answer *answer) {
    const tw_service_call *call = &transfer->call;
    if (answer->status / 100 == 2) return false;
    if (call->durable) return true;
    if (answer->attempts >= call->attempts) return false;
    long bytes_sent = 0;
    curl_easy_getinfo(transfer->attempt->handle, CURLINFO_REQUEST_SIZE, &bytes_sent);
    if (answer->status == 429 || answer->status == 503 || (!answer->status && !bytes_sent)) return true;
    bool repeatable = strcmp(call->method, "POST") != 0 && strcmp(call->method, "PATCH") != 0;
    return repeatable && (!answer->status || answer->status == 408 || answer->status >= 500);
}

/* It doubles, and is spread at random so that many servers do not come back at once. */
static int64_t back_off(tw_transport *self, const tw_transfer *transfer, uint32_t attempts) {
    int64_t delay = FIRST_BACK_OFF;
    while (--attempts && delay < LONGEST_BACK_OFF) delay *= 2;
    if (delay > LONGEST_BACK_OFF) delay = LONGEST_BACK_OFF;
    delay = (int64_t)((double)delay * tw_random_between(&self->random, 0.5f, 1));
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->attempt->handle, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds >= LONGEST_BACK_OFF / TW_SECOND) return LONGEST_BACK_OFF;
    return seconds > 0 && seconds * TW_SECOND > delay ? seconds * TW_SECOND : delay;
}

static void give_back(tw_transport *self, tw_transfer *transfer) {
    tw_transfer **link = &self->transfers;
    while (*link != transfer) link = &(*link)->next;
    *link = transfer->next;
    drop_attempt(self, transfer);
    tw_queue_push(&self->ended, &transfer->link);
    self->wake(self->context);
}

static void end_attempt(tw_transport *self, CURL *handle, CURLcode code) {
    void *owner;
    curl_easy_getinfo(handle, CURLINFO_PRIVATE, &owner);
    tw_transfer *transfer = owner;
    tw_service_answer answer = judge(transfer, code);
    if (code) tw_bytes_free(&transfer->received);
    pthread_mutex_lock(&self->mutex);
    transfer->answer = answer;
    pthread_mutex_unlock(&self->mutex);
    if (should_retry(transfer, &answer)) {
        transfer->due = tw_monotonic_ns() + back_off(self, transfer, answer.attempts);
        drop_attempt(self, transfer);
    } else {
        give_back(self, transfer);
    }
}

static bool is_cancelled(tw_transport *self, const tw_transfer *transfer) {
    pthread_mutex_lock(&self->mutex);
    bool cancelled = transfer->cancelled;
    pthread_mutex_unlock(&self->mutex);
    return cancelled;
}

/* Returns the milliseconds until a transfer is next due. */
static int tend_transfers(tw_transport *self) {
    tw_transfer **end = &self->transfers;
    while (*end) end = &(*end)->next;
    while ((*end = (tw_transfer *)tw_queue_pop(&self->sent))) end = &(*end)->next;

    int64_t now = tw_monotonic_ns(), wait = LONGEST_POLL_MS * TW_MILLISECOND;
    for (tw_transfer *transfer = self->transfers, *next; transfer; transfer = next) {
        next = transfer->next;
        if (is_cancelled(self, transfer)) give_back(self, transfer);
        else if (transfer->attempt) continue;
        else if (transfer->due > now) wait = transfer->due - now < wait ? transfer->due - now : wait;
        else if (self->in_flight[index_of(self, transfer->endpoint)] < TW_MAX_CALLS_IN_FLIGHT)
            begin_attempt(self, transfer);
    }
    return (int)(wait / TW_MILLISECOND) + 1;
}

static void *run(void *context) {
    tw_transport *self = context;
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
    while (!self->stopping) {
        int count;
        curl_multi_poll(self->multi, NULL, 0, tend_transfers(self), NULL);
        curl_multi_perform(self->multi, &count);
        for (const CURLMsg *message; (message = curl_multi_info_read(self->multi, &count));)
            if (message->msg == CURLMSG_DONE) end_attempt(self, message->easy_handle, message->data.result);
    }
    for (tw_transfer *transfer = self->transfers; transfer; transfer = transfer->next) drop_attempt(self, transfer);
    return NULL;
}

static void free_transport(tw_transport *self) {
    tw_queue_destroy(&self->sent);
    tw_queue_destroy(&self->ended);
    pthread_mutex_destroy(&self->mutex);
    free(self);
    curl_global_cleanup();
}

tw_transport *tw_transport_start(const tw_endpoints *endpoints, void (*wake)(void *context), void *context,
                                 tw_problem *problem) {
    tw_transport *self = malloc(sizeof *self);
    if (!self || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        free(self);
        tw_problem_set(problem, "libcurl could not start");
        return NULL;
    }
    *self = (tw_transport){.endpoints = endpoints,
                           .wake = wake,
                           .context = context,
                           .multi = curl_multi_init(),
                           .random = {(uint64_t)tw_monotonic_ns()}};
    tw_queue_init(&self->sent, SIZE_MAX);
    tw_queue_init(&self->ended, SIZE_MAX);
    pthread_mutex_init(&self->mutex, NULL);
    if (self->multi && pthread_create(&self->thread, NULL, run, self) == 0) return self;
    if (self->multi) curl_multi_cleanup(self->multi);
    free_transport(self);
    tw_problem_set(problem, "the thread that calls services could not start");
    return NULL;
}

void tw_transport_stop(tw_transport *transport) {
    if (!transport) return;
    transport->stopping = true;
    curl_multi_wakeup(transport->multi);
    pthread_join(transport->thread, NULL);
    curl_multi_cleanup(transport->multi);
    free_transport(transport);
}

void tw_transport_send(tw_transport *transport, tw_transfer *transfer) {
    tw_queue_push(&transport->sent, &transfer->link);
    curl_multi_wakeup(transport->multi);
}

void tw_transport_cancel(tw_transport *transport, tw_transfer *transfer) {
    pthread_mutex_lock(&transport->mutex);
    transfer->cancelled = true;
    pthread_mutex_unlock(&transport->mutex);
    curl_multi_wakeup(transport->multi);
}

tw_service_answer tw_transport_peek(tw_transport *transport, const tw_transfer *transfer) {
    pthread_mutex_lock(&transport->mutex);
    tw_service_answer answer = transfer->answer;
    pthread_mutex_unlock(&transport->mutex);
    return answer;
}

tw_transfer *tw_transport_receive(tw_transport *transport) { return (tw_transfer *)tw_queue_pop(&transport->ended); }

uint64_t tw_transport_count_retries(const tw_transport *transport, const tw_endpoint *endpoint) {
    return transport->retries[index_of(transport, endpoint)];
}
