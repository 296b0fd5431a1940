/* Drives tw_exchange with libcurl's multi interface. */
#include "agones/exchange.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

#define PATIENCE (2 * TW_SECOND)
enum { MAX_TEXT = 1 << 20 }; /* Kubernetes allows an object 256 KiB of annotations. */

struct tw_exchanges {
    CURLM *multi;
    struct curl_slist *headers;
    uint16_t port;
    tw_exchange *running;
};

static unsigned read_status(const tw_exchange *exchange) {
    long status = 0;
    curl_easy_getinfo(exchange->transfer, CURLINFO_RESPONSE_CODE, &status);
    return (unsigned)status;
}

static size_t gather(char *bytes, size_t size, size_t count, void *context) {
    tw_exchange *exchange = context;
    tw_bytes *text = &exchange->text;
    tw_bytes_append(text, bytes, size * count);
    if (text->failed || text->size > MAX_TEXT) return 0;
    if (!exchange->endless || read_status(exchange) != TW_HTTP_OK) return size * count;

    exchange->deadline = TW_NEVER;
    for (uint8_t *end; (end = memchr(text->data, '\n', text->size));) {
        exchange->receive(exchange, (char *)text->data, (size_t)(end - text->data));
        text->size -= (size_t)(end + 1 - text->data);
        memmove(text->data, end + 1, text->size + 1);
    }
    return size * count;
}

/* Returns the reply's text, for the caller to free. */
static tw_bytes release(tw_exchanges *exchanges, tw_exchange *exchange) {
    tw_exchange **link = &exchanges->running;
    while (*link != exchange) link = &(*link)->next;
    *link = exchange->next;
    curl_multi_remove_handle(exchanges->multi, exchange->transfer);
    curl_easy_cleanup(exchange->transfer);
    tw_bytes text = exchange->text;
    exchange->transfer = NULL;
    exchange->text = (tw_bytes){0};
    return text;
}

static void finish(tw_exchanges *exchanges, tw_exchange *exchange, unsigned status) {
    tw_bytes text = release(exchanges, exchange);
    const char *body = text.data ? (const char *)text.data : "";
    if (status == TW_HTTP_OK && exchange->receive && text.size) exchange->receive(exchange, body, text.size);
    exchange->finish(exchange, status, body);
    tw_bytes_free(&text);
}

void tw_exchange_start(tw_exchange *exchange, tw_exchanges *exchanges) {
    CURL *transfer = exchange->transfer = curl_easy_init();
    if (!transfer) {
        exchange->finish(exchange, 0, "");
        return;
    }
    exchange->deadline = tw_monotonic_ns() + PATIENCE;
    exchange->next = exchanges->running;
    exchanges->running = exchange;

    char url[128];
    snprintf(url, sizeof url, "http://127.0.0.1:%u%s", exchanges->port, exchange->path);
    curl_easy_setopt(transfer, CURLOPT_URL, url);
    curl_easy_setopt(transfer, CURLOPT_CUSTOMREQUEST, exchange->method);
    curl_easy_setopt(transfer, CURLOPT_PROXY, ""); /* Otherwise $http_proxy would be used, even for localhost. */
    curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(transfer, CURLOPT_PRIVATE, exchange);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, gather);
    curl_easy_setopt(transfer, CURLOPT_WRITEDATA, exchange);
    if (exchange->body[0]) {
        curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, exchanges->headers);
        curl_easy_setopt(transfer, CURLOPT_COPYPOSTFIELDS, exchange->body);
    }
    if (curl_multi_add_handle(exchanges->multi, transfer) != CURLM_OK) finish(exchanges, exchange, 0);
}

void tw_exchanges_wait(tw_exchanges *exchanges, int milliseconds) {
    int count;
    curl_multi_poll(exchanges->multi, NULL, 0, milliseconds, NULL);
    curl_multi_perform(exchanges->multi, &count);
    for (const CURLMsg *done; (done = curl_multi_info_read(exchanges->multi, &count));) {
        char *context;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &context);
        tw_exchange *exchange = (tw_exchange *)(void *)context;
        finish(exchanges, exchange, done->data.result == CURLE_OK ? read_status(exchange) : 0);
    }
    int64_t now = tw_monotonic_ns();
    for (tw_exchange *exchange = exchanges->running, *next; exchange; exchange = next) {
        next = exchange->next;
        if (now >= exchange->deadline) finish(exchanges, exchange, 0);
    }
}

void tw_exchanges_wake(tw_exchanges *exchanges) { curl_multi_wakeup(exchanges->multi); }

tw_exchanges *tw_exchanges_create(uint16_t port) {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return NULL;
    tw_exchanges *exchanges = malloc(sizeof *exchanges);
    if (!exchanges) {
        curl_global_cleanup();
        return NULL;
    }
    *exchanges = (tw_exchanges){curl_multi_init(), curl_slist_append(NULL, "Content-Type: application/json"), port};
    if (exchanges->multi && exchanges->headers) return exchanges;
    tw_exchanges_destroy(exchanges);
    return NULL;
}

void tw_exchanges_destroy(tw_exchanges *exchanges) {
    if (!exchanges) return;
    while (exchanges->running) {
        tw_bytes text = release(exchanges, exchanges->running);
        tw_bytes_free(&text);
    }
    curl_multi_cleanup(exchanges->multi);
    curl_slist_free_all(exchanges->headers);
    free(exchanges);
    curl_global_cleanup();
}
