/* Names start with the time, so that their order is their age. */
#include "cli/crash_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

#define NAME_PATTERN "crash-*Z-tick-*.tickwire"

bool tw_crash_folder_prepare(const char *folder, tw_problem *problem) {
    struct stat status;
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || stat(folder, &status) != 0)
        return tw_problem_set(problem, "--crash-dir: cannot create %s: %s", folder, strerror(errno));
    if (!S_ISDIR(status.st_mode)) return tw_problem_set(problem, "--crash-dir: %s is not a folder", folder);
    if (access(folder, W_OK) != 0)
        return tw_problem_set(problem, "--crash-dir: cannot write to %s: %s", folder, strerror(errno));
    return true;
}

/* On failure errno has the cause. */
static bool copy_file(int from, int to) {
    off_t offset = 0;
    ssize_t sent;
    while ((sent = sendfile(to, from, &offset, 1 << 30)) > 0) continue;
    return sent == 0;
}

bool tw_recording_name(int recording, char path[PATH_MAX], tw_problem *problem) {
    const char *folder = getenv("TMPDIR");
    snprintf(path, PATH_MAX, "%s/tickwire-crash-XXXXXX", folder && *folder ? folder : "/tmp");
    int file = mkstemp(path);
    bool copied = file >= 0 && copy_file(recording, file);
    if (!copied) tw_problem_set(problem, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0) close(file);
    if (file >= 0 && !copied) unlink(path);
    if (!copied) *path = '\0';
    return copied;
}

static int is_crash(const struct dirent *entry) { return fnmatch(NAME_PATTERN, entry->d_name, 0) == 0; }

/* Keeps the newest that fit into `room`. */
static void prune(int folder, uint64_t room) {
    struct dirent **entries = NULL;
    uint64_t size = 0;
    for (int i = scandirat(folder, ".", &entries, is_crash, alphasort); i-- > 0; free(entries[i])) {
        struct stat status;
        if (fstatat(folder, entries[i]->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) size += (uint64_t)status.st_size;
        if (size > room) unlinkat(folder, entries[i]->d_name, 0);
    }
    free(entries);
}

static void choose_name(char name[NAME_MAX], uint64_t tick) {
    int64_t now = tw_unix_ms();
    time_t seconds = now / 1000;
    struct tm parts;
    size_t length = strftime(name, NAME_MAX, "crash-%Y%m%dT%H%M%S", gmtime_r(&seconds, &parts));
    snprintf(name + length, NAME_MAX - length, ".%03dZ-tick-%" PRIu64 ".tickwire", (int)(now % 1000), tick);
}

/* Returns 0 or an errno. */
static int write_file(int folder, const char *name, int recording) {
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return errno;
    int error = copy_file(recording, file) && fsync(file) == 0 ? 0 : errno;
    close(file);
    if (error) unlinkat(folder, name, 0);
    return error;
}

bool tw_crash_folder_add(const char *folder, uint64_t max_bytes, int recording, uint64_t tick, char path[PATH_MAX],
                         tw_problem *problem) {
    uint64_t size = (uint64_t)lseek(recording, 0, SEEK_END);
    if (size > max_bytes)
        return tw_problem_set(problem, "its %" PRIu64 " MiB are more than --crash-dir-mb allows", (size >> 20) + 1);
    char name[NAME_MAX];
    choose_name(name, tick);
    snprintf(path, PATH_MAX, "%s/%s", folder, name);

    int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0) return tw_problem_set(problem, "cannot open %s: %s", folder, strerror(errno));
    prune(opened, max_bytes - size);
    int error = write_file(opened, name, recording);
    close(opened);
    return !error || tw_problem_set(problem, "cannot write %s: %s", path, strerror(error));
}
