/* `tickwire call` and `tickwire watch`: the inspection protocol from a shell. Standard output gets only JSON. */
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <tickwire/client.h>
#include <unistd.h>

#include "cli/command.h"

enum { LOOK_UP_MS = 100, MAX_INPUT_BYTES = 1 << 30 };

typedef struct remote {
    tw_client_desc desc;
    double timeout; /* Seconds; 0 for none. */
    uint64_t count; /* 0 for no end. */
    const char *name;
    tw_document *document;
    tw_value *params;
    tw_client *client;
} remote;

static const tw_flag server_flags[] = {
    {"url", "LINK", "the link that the server printed (http://127.0.0.1:7470/)", TW_FLAG_TEXT,
     offsetof(remote, desc.url)},
    {"token", NULL, "the server's token", TW_FLAG_SECRET, offsetof(remote, desc.token)},
    {"ca-file", "FILE", "PEM certificates to trust, for an https link", TW_FLAG_TEXT, offsetof(remote, desc.ca_file)},
    {"timeout", "SECONDS", "give up if the reply takes longer (none)", TW_FLAG_NUMBER, offsetof(remote, timeout), 0.001,
     1e6},
    {0},
};

static const tw_flag watch_flags[] = {
    {"count", "N", "stop after this many messages", TW_FLAG_U64, offsetof(remote, count), 1},
    {0},
};

static bool read_input(tw_bytes *text) {
    char piece[65536];
    for (size_t size; text->size < MAX_INPUT_BYTES && (size = fread(piece, 1, sizeof piece, stdin)) > 0;)
        tw_bytes_append(text, piece, size);
    return feof(stdin) && !text->failed;
}

/* `json` is NULL for no parameters, and "-" for standard input. */
static int read_params(remote *session, const char *json) {
    tw_bytes text = {0};
    bool read = true;
    if (json && strcmp(json, "-") == 0) read = read_input(&text);
    else tw_bytes_format(&text, "%s", json ? json : "{}");

    size_t mark = text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    tw_codec_error error;
    session->params = tw_codec_decode(session->document, TW_ENCODING_JSON, mark ? text.data + mark : text.data,
                                      text.size - mark, 0, &error);
    tw_bytes_free(&text);
    if (!read) return tw_subcommand_fail(TW_EXIT_FAILURE, "cannot read all of standard input");
    if (!session->params) {
        return tw_subcommand_fail(TW_EXIT_FAILURE, "bad JSON at line %d, column %d: %s", error.line, error.column,
                                  error.message);
    }
    tw_value_kind kind = tw_value_kind_of(session->params);
    if (kind == TW_VALUE_MAP) return TW_EXIT_OK;
    return tw_subcommand_fail(TW_EXIT_FAILURE, "the parameters must be a JSON object, not %s",
                              tw_value_kind_name(kind));
}

static int report(const tw_client_error *error) {
    if (!error->code) return tw_subcommand_fail(TW_EXIT_FAILURE, "%s", error->message);
    bool lacks_token = strcmp(error->kind, "denied") == 0 && strstr(error->message, "session.auth");
    return tw_subcommand_fail(TW_EXIT_FAILURE, "%s: %s", error->kind,
                              lacks_token ? "this server needs a token: set TICKWIRE_TOKEN or use --token-file"
                                          : error->message);
}

static int timeout_ms(const remote *session) {
    return session->timeout > 0 ? (int)(session->timeout * 1000) : TW_CLIENT_FOREVER;
}

/* False, with errno set, if the line was not written. */
static bool print(const tw_value *value, bool indent) {
    tw_bytes line = {0};
    if (indent) tw_codec_encode_indented(value, &line);
    else tw_codec_encode(value, TW_ENCODING_JSON, &line);
    tw_bytes_append(&line, "\n", 1);
    bool written = !line.failed && fwrite(line.data, 1, line.size, stdout) == line.size && fflush(stdout) == 0;
    int cause = errno;
    tw_bytes_free(&line);
    errno = cause;
    return written;
}

/* A reader that has had enough, such as `head`, is no error. */
static int report_unwritten(void) {
    return errno == EPIPE ? TW_EXIT_OK : tw_subcommand_fail(TW_EXIT_FAILURE, "cannot write: %s", strerror(errno));
}

static int call(remote *session) {
    tw_client_error error;
    const tw_value *result =
        tw_client_call(session->client, session->name, session->params, timeout_ms(session), &error);
    if (!result) return report(&error);
    return print(result, isatty(STDOUT_FILENO)) ? TW_EXIT_OK : report_unwritten();
}

static bool reader_has_gone(void) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP);
}

static int print_stream(remote *session, const atomic_bool *stopped) {
    for (uint64_t printed = 0; !*stopped && (!session->count || printed < session->count);) {
        tw_client_error error;
        const tw_value *notification = tw_client_next(session->client, LOOK_UP_MS, &error);
        if (!notification && strcmp(error.kind, "timeout") != 0) return report(&error);
        if (!notification && reader_has_gone()) break;

        const char *method = tw_value_get_text(notification, "method", "");
        const tw_value *params = tw_value_get(notification, "params");
        if (strcmp(method, "stream.end") == 0) {
            return tw_subcommand_fail(TW_EXIT_FAILURE, "the stream ended: %s", tw_value_get_text(params, "reason", ""));
        }
        if (strcmp(method, "stream.data") != 0) continue;
        if (!print(params, false)) return report_unwritten();
        printed++;
    }
    return TW_EXIT_OK;
}

static void stop(void *stopped) { *(atomic_bool *)stopped = true; }

static int watch(remote *session) {
    if (tw_value_get(session->params, "topic"))
        return tw_subcommand_fail(TW_EXIT_FAILURE, "the topic is the first argument, not a parameter");
    tw_value_put_string(session->params, "topic", session->name);
    tw_client_error error;
    if (!tw_client_call(session->client, "stream.open", session->params, timeout_ms(session), &error))
        return report(&error);

    atomic_bool stopped = false;
    tw_signals_catch();
    tw_signals_watch(stop, &stopped);
    int status = print_stream(session, &stopped);
    tw_signals_unwatch();
    return status;
}

static int run(const tw_subcommand *command, int argc, char **argv) {
    bool watching = command == &tw_subcommand_watch;
    remote session = {.desc.encoding = TW_ENCODING_MSGPACK};
    const tw_flag_group groups[] = {
        {"Flags", server_flags, &session}, {NULL, watching ? watch_flags : NULL, &session}, {0}};
    tw_flags flags;
    tw_subcommand_parse(command, groups, argc, argv, &flags);
    session.name = flags.arguments[0];
    session.document = tw_document_create(0);
    if (session.timeout > 0) session.desc.connect_ms = (uint32_t)timeout_ms(&session);

    int status = read_params(&session, flags.arguments[1]);
    if (status == TW_EXIT_OK) {
        tw_client_error error;
        session.client = tw_client_connect(&session.desc, &error);
        status = !session.client ? report(&error) : watching ? watch(&session) : call(&session);
    }
    tw_client_close(session.client);
    tw_document_destroy(session.document);
    tw_flags_free(&flags);
    return status;
}

const tw_subcommand tw_subcommand_call = {
    .name = "call",
    .arguments = "METHOD [JSON]",
    .summary = "Call a method of a running server and print the result; JSON may be - for standard input",
    .min_arguments = 1,
    .max_arguments = 2,
    .run = run,
};

const tw_subcommand tw_subcommand_watch = {
    .name = "watch",
    .arguments = "TOPIC [JSON]",
    .summary = "Print a stream of a running server, a line of JSON for each message",
    .min_arguments = 1,
    .max_arguments = 2,
    .run = run,
};
