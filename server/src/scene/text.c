/* Reads scene files as editors save them, and points each error at a line and a column. */
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scene/scene.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACE " \t\r\n"

/* JSON starts with an ASCII character, so the zeros among the first bytes tell the encoding where no mark does. */
static const char *detect_encoding(const uint8_t *bytes, size_t size) {
    if (size >= 4 && !bytes[0] && !bytes[1]) return "UTF-32BE";
    if (size >= 4 && !bytes[2] && !bytes[3]) return "UTF-32LE";
    if (size >= 2 && (!bytes[0] || (bytes[0] == 0xfe && bytes[1] == 0xff))) return "UTF-16BE";
    if (size >= 2 && (!bytes[1] || (bytes[0] == 0xff && bytes[1] == 0xfe))) return "UTF-16LE";
    return NULL;
}

static bool transcode(tw_bytes *out, const char *encoding, const uint8_t *bytes, size_t size) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) return false;
    char *from = (char *)bytes, piece[4096];
    bool good = true;
    while (good && size) {
        char *to = piece;
        size_t room = sizeof piece;
        good = iconv(converter, &from, &size, &to, &room) != (size_t)-1 || errno == E2BIG;
        tw_bytes_append(out, piece, sizeof piece - room);
    }
    iconv_close(converter);
    return good;
}

/* Makes each lone carriage return a line feed, so that lines are counted as the editor showed them. */
static void normalise(tw_bytes *text) {
    size_t mark = sizeof BYTE_ORDER_MARK - 1;
    if (text->size >= mark && memcmp(text->data, BYTE_ORDER_MARK, mark) == 0) {
        text->size -= mark;
        memmove(text->data, text->data + mark, text->size + 1);
    }
    for (size_t i = 0; i < text->size; i++)
        if (text->data[i] == '\r' && text->data[i + 1] != '\n') text->data[i] = '\n';
}

static bool refuse_at(const tw_scene_text *text, const char *at, const char *message, tw_problem *problem) {
    unsigned line = 1, column = 1;
    for (const char *byte = (const char *)text->text.data; byte < at; byte++) {
        line += *byte == '\n';
        column = *byte == '\n' ? 1 : column + ((*byte & 0xc0) != 0x80);
    }
    return tw_problem_set(problem, "%s:%u:%u: %s", text->name, line, column, message);
}

/* For what other tools write, and JSON does not allow. */
static const char *advise(const char *message) {
    if (strstr(message, "near 'NaN'") || strstr(message, "Infinity'")) return "; write it in quotes";
    if (strstr(message, "near '/'")) return "; JSON has no comments";
    if (strstr(message, "string or '}' expected near '}'") || strstr(message, "unexpected token near ']'"))
        return "; JSON allows no comma after the last item";
    return "";
}

bool tw_scene_text_decode(tw_scene_text *text, const char *name, const uint8_t *bytes, size_t size,
                          tw_problem *problem) {
    text->name = name;
    const char *encoding = detect_encoding(bytes, size);
    tw_bytes_append(&text->text, "", 0);
    if (!encoding) tw_bytes_append(&text->text, bytes, size);
    bool whole = !encoding || transcode(&text->text, encoding, bytes, size);
    if (text->text.failed || !text->text.data) return tw_problem_set(problem, "%s: out of memory", name);
    normalise(&text->text);
    const char *start = (const char *)text->text.data, *end = start + text->text.size;
    if (!whole) return refuse_at(text, end, "the file starts as UTF-16 or UTF-32, but is not valid from here", problem);
    if (start + strspn(start, SPACE) == end) return refuse_at(text, end, "the file is empty", problem);

    tw_codec_error error;
    text->document = tw_document_create(0);
    text->scene = tw_codec_decode(text->document, TW_ENCODING_JSON, start, text->text.size, 0, &error);
    if (text->scene) return true;
    if (error.line <= 0) return tw_problem_set(problem, "%s: %s", name, error.message);
    return tw_problem_set(problem, "%s:%d:%d: %s%s", name, error.line, error.column, error.message,
                          advise(error.message));
}

bool tw_scene_text_read(tw_scene_text *text, const char *path, tw_problem *problem) {
    FILE *file = fopen(path, "rbe");
    tw_bytes bytes = {0};
    char piece[65536];
    for (size_t size; file && bytes.size <= TW_SCENE_MAX_FILE_BYTES && !bytes.failed &&
                      (size = fread(piece, 1, sizeof piece, file));)
        tw_bytes_append(&bytes, piece, size);
    bool good = false;
    if (!file || ferror(file) || bytes.failed)
        tw_problem_set(problem, "cannot read the scene '%s': %s", path, strerror(errno));
    else if (bytes.size > TW_SCENE_MAX_FILE_BYTES)
        tw_problem_set(problem, "%s: a scene file may have %zu MiB", path, TW_SCENE_MAX_FILE_BYTES >> 20);
    else good = tw_scene_text_decode(text, path, bytes.data, bytes.size, problem);
    if (file) fclose(file);
    tw_bytes_free(&bytes);
    return good;
}

/* The three functions below skim text that has been decoded, and so is known to be JSON. */

/* The comma or closing bracket that ends the item or member at `at`. */
static const char *skip_item(const char *at) {
    for (int depth = 0; *at && (depth || !strchr(",]}", *at)); at++) {
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        if (*at != '"') continue;
        for (at++; *at != '"'; at++) at += *at == '\\';
    }
    return at;
}

/* The item of an array, or the member of a map, that one step of a path names; NULL if there is none. */
static const char *find_child(const char *container, const char *step, size_t length) {
    if (*container != (*step == '[' ? '[' : '{')) return NULL;
    unsigned long index = *step == '[' ? strtoul(step + 1, NULL, 10) : 0;
    for (const char *at = container; *at == *container || *at == ','; at = skip_item(at)) {
        at += 1 + strspn(at + 1, SPACE);
        if (*step == '[' ? !index-- : *at == '"' && strncmp(at + 1, step, length) == 0 && at[length + 1] == '"')
            return at;
    }
    return NULL;
}

/* Where a path such as "entities[3].components.Health" leads, or as much of it as can be followed. */
static const char *locate(const char *json, const char *path) {
    const char *found = json + strspn(json, SPACE), *value = found;
    while (*path) {
        size_t length = 1 + strcspn(path + 1, ".[");
        const char *child = find_child(value, path, length);
        if (!child) break;
        found = value = child;
        if (*path != '[') value += length + 2 + strspn(value + length + 2, SPACE ":");
        path += length + (path[length] == '.');
    }
    return found;
}

bool tw_scene_text_import(const tw_scene_text *text, tw_world *world, uint32_t limit, tw_problem *problem) {
    tw_problem cause = {0};
    if (tw_scene_import(&cause, world, text->scene, limit, NULL)) return true;
    /* A key with a quote or a backslash in it is spelt otherwise in the text. */
    const char *path = strpbrk(cause.path, "\"\\") ? "" : cause.path;
    return refuse_at(text, locate((const char *)text->text.data, path), cause.message, problem);
}

void tw_scene_text_free(tw_scene_text *text) {
    tw_bytes_free(&text->text);
    tw_document_destroy(text->document);
    *text = (tw_scene_text){0};
}
