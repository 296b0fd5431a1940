/* Turns a game's request into a call's entity. It runs in jobs too, so it only reads the world. */
#include "services/ask.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <tickwire/codec.h>

#include "base/escape.h"
#include "services/declared.h"
#include "values/lookup.h"
#include "values/read.h"

#define PATH_CHARACTERS TW_UNRESERVED "!$&'()*+,;=:@/?%"
enum { DEFAULT_ATTEMPTS = 3, MOST_ATTEMPTS = 100, DEFAULT_TIMEOUT = 10, LONGEST_TIMEOUT = 3600 };

static bool has_only(const char *text, const char *characters) { return !text[strspn(text, characters)]; }

static bool is_method(const char *method) {
    static const char *const methods[] = {"GET", "POST", "PUT", "PATCH", "DELETE"};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        if (strcmp(methods[i], method) == 0) return true;
    return false;
}

static bool is_content_type(const char *text) { return has_only(text, TW_UNRESERVED "/+;=, "); }

/* Servers resolve "." and "..", escaped or not, which would let a player's name reach another route. */
static bool has_dot_segment(const char *path) {
    static const char *const dots[] = {".", "%2e", "..", ".%2e", "%2e.", "%2e%2e"};
    for (size_t length; *path == '/'; path += length) {
        length = strcspn(++path, "/?");
        for (size_t i = 0; i < sizeof dots / sizeof *dots; i++)
            if (strlen(dots[i]) == length && strncasecmp(path, dots[i], length) == 0) return true;
    }
    return false;
}

#define END_STRING(array) ((array)[sizeof(array) - 1] = '\0')

const char *tw_service_call_check(tw_service_call *call) {
    END_STRING(call->service);
    END_STRING(call->method);
    END_STRING(call->path);
    END_STRING(call->content_type);
    END_STRING(call->answer_type);
    END_STRING(call->key);
    if (!*call->path) return "the path is too long with its arguments";
    if (*call->path != '/' || !has_only(call->path, PATH_CHARACTERS)) return "the path is not a URL's path";
    if (has_dot_segment(call->path)) return "the path has a segment '.' or '..'";
    if (!is_method(call->method)) return "the method is unknown";
    if (!is_content_type(call->content_type) || !has_only(call->key, TW_UNRESERVED)) return "a header is malformed";
    if (!(call->timeout > 0 && call->timeout <= LONGEST_TIMEOUT) || call->attempts > MOST_ATTEMPTS)
        return "its timeout or its attempts are out of range";
    return NULL;
}

/* Returns what is wrong with the request's path, or NULL. */
static const char *fill_path(const tw_service_request *request, tw_bytes *path) {
    if (!request->path || *request->path != '/') return "`path` must start with a slash";
    size_t used = 0;
    for (const char *at = request->path; *at; at++) {
        if (strchr(PATH_CHARACTERS, *at)) {
            tw_bytes_append(path, at, 1);
            continue;
        }
        if (at[0] != '{' || at[1] != '}')
            return "`path` has a character that a URL cannot: pass such text in `arguments`";
        if (used == TW_MAX_SERVICE_ARGUMENTS || !request->arguments[used]) return "`path` has more {} than `arguments`";
        tw_escape_append(path, request->arguments[used++]);
        at++;
    }
    return used < TW_MAX_SERVICE_ARGUMENTS && request->arguments[used] ? "`path` has fewer {} than `arguments`" : NULL;
}

static const char *fill_body(const tw_world *world, const tw_service_request *request, tw_bytes *body) {
    if (!request->body) return request->body_type || request->body_size ? "`body` is null" : NULL;
    if (request->body_type) {
        const tw_type *type = tw_type_find(world, request->body_type->name);
        if (!type || type->size != request->body_type->size) return "`body_type` must be registered in `setup`";
        tw_document *document = tw_document_create(0);
        tw_field_place whole = tw_place_of_type(type);
        tw_codec_encode(tw_read_place(&(tw_encoder){.document = document}, &whole, request->body), TW_ENCODING_JSON,
                        body);
        if (tw_document_failed(document)) body->failed = true;
        tw_document_destroy(document);
    } else if (request->body_size <= TW_MAX_SERVICE_BODY) {
        tw_bytes_append(body, request->body, request->body_size);
    }
    return request->body_size > TW_MAX_SERVICE_BODY || body->size > TW_MAX_SERVICE_BODY
               ? "the body is over TW_MAX_SERVICE_BODY"
               : NULL;
}

static const char *choose_content_type(const tw_service_request *request) {
    if (!request->body) return "";
    if (request->content_type) return request->content_type;
    return request->body_type ? "application/json" : "application/octet-stream";
}

static const char *fill_call(const tw_world *world, const tw_service_request *request, tw_service_call *call) {
    const tw_declared_services *declared = tw_declared_services_of(world);
    const char *method = request->body ? "POST" : "GET", *content_type = choose_content_type(request);
    if (request->method) method = request->method;
    const tw_type *answer = request->answer_type ? tw_type_find(world, request->answer_type->name) : NULL;
    if (!request->service || tw_declared_services_find(declared, request->service) == declared->count)
        return "`service` must be declared in `setup`, with tw_service_declare";
    if (!is_method(method)) return "`method` is GET, POST, PUT, PATCH or DELETE";
    if (request->body && strcmp(method, "GET") == 0) return "a GET has no body";
    if (strlen(content_type) >= sizeof call->content_type || !is_content_type(content_type))
        return "`content_type` is not a media type of up to 63 bytes";
    if (request->answer_type && !(answer && tw_type_is_component(answer)))
        return "`answer_type` must be a component that is registered in `setup`";
    if (!(request->timeout >= 0 && request->timeout <= LONGEST_TIMEOUT)) return "`timeout` is from 0 to 3,600 seconds";
    if (request->attempts > MOST_ATTEMPTS) return "`attempts` may be 100 at most";

    call->target = request->target;
    call->purpose = request->purpose;
    call->attempts = request->attempts ? request->attempts : DEFAULT_ATTEMPTS;
    call->timeout = request->timeout > 0 ? request->timeout : DEFAULT_TIMEOUT;
    call->durable = request->durable;
    snprintf(call->service, sizeof call->service, "%s", request->service);
    snprintf(call->method, sizeof call->method, "%s", method);
    snprintf(call->content_type, sizeof call->content_type, "%s", content_type);
    snprintf(call->answer_type, sizeof call->answer_type, "%s", answer ? answer->name : "");
    return NULL;
}

static tw_entity create(tw_world *world, tw_commands *commands, const tw_service_call *call, const tw_bytes *body) {
    const tw_component components[] = {
        {.type = &tw_service_call_type, .value = call},
        {.type = &tw_service_body_type, .value = body->data, .count = (uint32_t)body->size}};
    if (commands) return tw_cmd_create(commands, components, 2);
    tw_entity entity = {0};
    tw_entities_create(world, components, 2, 1, &entity);
    return entity;
}

tw_entity tw_service_ask(tw_world *world, tw_commands *commands, const tw_service_request *request) {
    tw_service_call call = {0};
    tw_bytes path = {0}, body = {0};
    const char *fault = request ? fill_call(world, request, &call) : "the request is null";
    if (!fault) fault = fill_path(request, &path);
    if (!fault) fault = fill_body(world, request, &body);
    tw_entity entity = {0};
    if (fault) {
        tw_fail(world, TW_ERROR_INVALID, "tw_service_ask: %s", fault);
    } else if (path.failed || body.failed) {
        tw_fail(world, TW_ERROR_NO_MEMORY, "tw_service_ask: out of memory");
    } else {
        /* A player's text can make it too long, which is no mistake of the game's: the call fails like any other. */
        if (path.size < sizeof call.path) memcpy(call.path, path.data, path.size);
        entity = create(world, commands, &call, &body);
    }
    tw_bytes_free(&path);
    tw_bytes_free(&body);
    return entity;
}
