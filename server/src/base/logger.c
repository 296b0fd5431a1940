/* Formats log lines. Each is one write, so lines from several threads do not mix. */
#include "base/logger.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <tickwire/codec.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

const char *tw_logger_level_name(tw_verbosity level) {
    if (level <= TW_VERBOSITY_DEBUG) return "debug";
    return level == TW_VERBOSITY_INFO ? "info" : level == TW_VERBOSITY_WARN ? "warn" : "error";
}

tw_logger tw_logger_create(tw_verbosity verbosity, bool json) {
    bool quiet = verbosity >= TW_VERBOSITY_QUIET;
    return (tw_logger){.level = quiet ? TW_VERBOSITY_INFO : verbosity, .json = json, .quiet = quiet};
}

static void format_time(char *text, size_t size) {
    int64_t now = tw_unix_ms();
    time_t seconds = now / 1000;
    struct tm parts;
    size_t length = strftime(text, size, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    snprintf(text + length, size - length, ".%03dZ", (int)(now % 1000));
}

static void format_json(const char *when, tw_verbosity level, const char *room, const char *message, tw_bytes *line) {
    tw_document *document = tw_document_create(0);
    tw_value *record = tw_value_map(document);
    tw_value_put_string(record, "time", when);
    tw_value_put_string(record, "level", tw_logger_level_name(level));
    if (room) tw_value_put_string(record, "room", room);
    tw_value_put_string(record, "message", message);
    tw_codec_encode(record, TW_ENCODING_JSON, line);
    tw_document_destroy(document);
}

/* A name from a client must not be able to forge a line or steer the terminal. */
static void format_text(const char *when, tw_verbosity level, const char *room, const char *message, tw_bytes *line) {
    tw_bytes_format(line, "%s %-5s ", when, tw_logger_level_name(level));
    if (room) tw_bytes_format(line, "[%s] ", room);
    for (const unsigned char *at = (const unsigned char *)message; *at; at++) {
        if (*at < ' ' || *at == 0x7F) tw_bytes_format(line, "\\x%02x", *at);
        else tw_bytes_append(line, at, 1);
    }
}

/* Not through `stderr`, whose lock a thread that crashes in fprintf keeps. */
static void write_line(const tw_bytes *line) {
    for (size_t done = 0; done < line->size;) {
        ssize_t written = write(STDERR_FILENO, line->data + done, line->size - done);
        if (written < 0 && errno != EINTR) return;
        if (written > 0) done += (size_t)written;
    }
}

void tw_logger_write(const tw_logger *logger, tw_verbosity level, const char *format, ...) {
    if (!logger || level < logger->level) return;
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (logger->tap) logger->tap(logger->context, level, message);
    if (logger->quiet) return;

    char when[40];
    format_time(when, sizeof when);
    tw_bytes line = {0};
    (logger->json ? format_json : format_text)(when, level, logger->room, message, &line);
    tw_bytes_append(&line, "\n", 1);
    if (!line.failed) write_line(&line);
    tw_bytes_free(&line);
}
