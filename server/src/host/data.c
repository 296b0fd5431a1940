/* The data folder. A room has NAME.room, its spec as JSON, and its world file NAME.tickwire. Once it has
 * ended, and for as long as it has an outbox, the spec is named NAME.ended. NAME is percent-encoded. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "host/state.h"

#define ENDED_SPEC_ENDING ".ended"

enum { FORMAT = 1, MAX_SPEC_BYTES = 512 << 10, FILE_NAME_SIZE = TW_ESCAPED_ROOM_NAME_SIZE + 32 };

bool tw_host_data_open(tw_host *host, tw_problem *problem) {
    const char *folder = host->desc.server->history.data;
    if (!folder) return true;
    if (mkdir(folder, 0700) == 0 || errno == EEXIST)
        host->data_folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (host->data_folder >= 0)
        host->data_lock = openat(host->data_folder, "host.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (host->data_lock < 0)
        return tw_problem_set(problem, "--data: cannot use the folder %s: %s", folder, strerror(errno));
    return flock(host->data_lock, LOCK_EX | LOCK_NB) == 0 ||
           tw_problem_set(problem, "--data: another host is using %s", folder);
}

static const char *name_file(char name[FILE_NAME_SIZE], const char *room, const char *ending) {
    snprintf(name, FILE_NAME_SIZE, "%s%s", room, ending);
    return name;
}

bool tw_host_data_save(const tw_host *host, const tw_room *room, tw_problem *problem) {
    if (host->data_folder < 0) return true;
    char draft[FILE_NAME_SIZE], name[FILE_NAME_SIZE];
    if (faccessat(host->data_folder, name_file(name, room->escaped_name, TW_ROOM_WORLD_ENDING), F_OK, 0) == 0)
        return tw_problem_fail(problem, TW_FAULT_CONFLICT, "the data folder has an earlier world of that name, %s",
                               name);
    tw_document *document = tw_document_create(0);
    tw_value *stored = tw_value_copy(document, room->spec);
    tw_value_put_uint(stored, "format", FORMAT);
    tw_value_put_string(stored, "name", room->name);
    tw_bytes text = {0};
    bool encoded = !tw_document_failed(document) && tw_codec_encode(stored, TW_ENCODING_JSON, &text);
    tw_document_destroy(document);

    errno = ENOMEM;
    int file = encoded ? openat(host->data_folder, name_file(draft, room->escaped_name, ".part"),
                                O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
                       : -1;
    if (file >= 0) errno = ENOSPC; /* What a short write means. */
    /* A spec that is there already is that of a room which could not be restored, and whose world must stay its own. */
    bool saved = file >= 0 && write(file, text.data, text.size) == (ssize_t)text.size &&
                 linkat(host->data_folder, draft, host->data_folder,
                        name_file(name, room->escaped_name, TW_ROOM_SPEC_ENDING), 0) == 0;
    if (!saved)
        tw_problem_fail(problem, errno == EEXIST ? TW_FAULT_CONFLICT : TW_FAULT_UNAVAILABLE,
                        "cannot save the room in the data folder: %s", strerror(errno));
    if (file >= 0) unlinkat(host->data_folder, draft, 0);
    close(file);
    tw_bytes_free(&text);
    return saved;
}

void tw_host_data_mark_ended(const tw_host *host, const tw_room *room) {
    char before[FILE_NAME_SIZE], after[FILE_NAME_SIZE];
    if (host->data_folder < 0) return;
    renameat(host->data_folder, name_file(before, room->escaped_name, TW_ROOM_SPEC_ENDING), host->data_folder,
             name_file(after, room->escaped_name, ENDED_SPEC_ENDING));
}

/* The spec goes first, so that a host which is killed here does not bring back a room without its world. */
void tw_host_data_delete(const tw_host *host, const tw_room *room) {
    static const char *const endings[] = {TW_ROOM_SPEC_ENDING, ENDED_SPEC_ENDING, TW_ROOM_WORLD_ENDING,
                                          TW_ROOM_WORLD_ENDING "-wal", TW_ROOM_WORLD_ENDING "-shm"};
    char name[FILE_NAME_SIZE];
    for (size_t i = 0; host->data_folder >= 0 && i < sizeof endings / sizeof *endings; i++)
        unlinkat(host->data_folder, name_file(name, room->escaped_name, endings[i]), 0);
}

static const tw_value *read_spec(const tw_host *host, const char *file_name, tw_document *document,
                                 tw_problem *problem) {
    int file = openat(host->data_folder, file_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char *text = file >= 0 ? malloc(MAX_SPEC_BYTES) : NULL;
    ssize_t size = text ? read(file, text, MAX_SPEC_BYTES) : -1;
    tw_codec_error error;
    const tw_value *stored =
        size >= 0 ? tw_codec_decode(document, TW_ENCODING_JSON, text, (size_t)size, 0, &error) : NULL;
    if (!stored) tw_problem_set(problem, "%s", size < 0 ? strerror(errno) : error.message);
    free(text);
    close(file);
    if (!stored || tw_value_get_uint(stored, "format", 0) == FORMAT) return stored;
    tw_problem_set(problem, "it is not of format %d", FORMAT);
    return NULL;
}

/* NULL unless it is the one that the file is named for. */
static const char *read_name(const tw_value *stored, const char *file_name, tw_problem *problem) {
    const char *name = tw_value_get_text(stored, "name", "");
    char escaped[TW_ESCAPED_ROOM_NAME_SIZE], expected[FILE_NAME_SIZE];
    if (!tw_room_escape_name(name, escaped, problem)) return NULL;
    if (strcmp(name_file(expected, escaped, strrchr(file_name, '.')), file_name) == 0) return name;
    tw_problem_set(problem, "by its `name`, the file must be %s", expected);
    return NULL;
}

static void restore_room(tw_host *host, const char *file_name) {
    bool has_ended = strcmp(strrchr(file_name, '.'), ENDED_SPEC_ENDING) == 0;
    tw_room_origin origin = has_ended ? TW_ROOM_RESTORED_FOR_OUTBOX : TW_ROOM_RESTORED;
    tw_problem problem = {0};
    tw_document *document = tw_document_create(0);
    const tw_value *stored = read_spec(host, file_name, document, &problem);
    const char *name = stored ? read_name(stored, file_name, &problem) : NULL;
    tw_room_kind *kind = name ? tw_room_kind_find(host, tw_value_get_text(stored, "kind", ""), &problem) : NULL;
    tw_value *spec = kind ? tw_room_spec_create(host, kind, stored, &problem) : NULL;
    if (!spec || !tw_room_create(host, kind, name, spec, origin, &problem))
        tw_logger_write(&host->logger, TW_VERBOSITY_ERROR, "the room of %s is not started, and its files stay: %s",
                        file_name, problem.message);
    tw_document_destroy(document);
}

static int is_spec(const struct dirent *entry) {
    const char *ending = strrchr(entry->d_name, '.');
    return ending && (strcmp(ending, TW_ROOM_SPEC_ENDING) == 0 || strcmp(ending, ENDED_SPEC_ENDING) == 0);
}

void tw_host_data_restore(tw_host *host) {
    struct dirent **entries = NULL;
    int count = host->data_folder >= 0 ? scandirat(host->data_folder, ".", &entries, is_spec, alphasort) : 0;
    for (int i = 0; i < count; i++) {
        restore_room(host, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (count > 0)
        tw_logger_write(&host->logger, TW_VERBOSITY_INFO, "starting %zu rooms from the data folder", host->room_count);
}
