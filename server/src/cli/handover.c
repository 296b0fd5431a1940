/* Passes a handover across exec, and leaves the new image as a freshly started one would be. */
#include "cli/handover.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define VARIABLE "TICKWIRE_HANDOVER"

/* How the process was started. A game may have changed its folder or its name since. */
static struct {
    char **arguments;
    int folder;
    char name[sizeof((tw_handover *)0)->name];
} origin;

void tw_handover_prepare(char **arguments) { origin.arguments = arguments; }

bool tw_handover_receive(tw_handover *handover) {
    const char *variable = getenv(VARIABLE);
    int file = variable ? (int)strtol(variable, NULL, 10) : -1;
    bool came_back = file > STDERR_FILENO && pread(file, handover, sizeof *handover, 0) == sizeof *handover;
    unsetenv(VARIABLE);
    if (came_back) {
        close(file);
        fcntl(handover->remains.module_copy, F_SETFD, FD_CLOEXEC);
        prctl(PR_SET_NAME, handover->name);
    }
    origin.folder = open(".", O_PATH | O_CLOEXEC);
    prctl(PR_GET_NAME, origin.name);
    return came_back;
}

/* Libraries, and the game, may have opened files and sockets that exec would otherwise keep. */
static void close_at_exec(int first_closed) {
    DIR *files = opendir("/proc/self/fd");
    for (struct dirent *entry; files && (entry = readdir(files));) {
        int file = (int)strtol(entry->d_name, NULL, 10);
        if (file > STDERR_FILENO) fcntl(file, F_SETFD, file < first_closed ? 0 : FD_CLOEXEC);
    }
    if (files) closedir(files);
}

/* A copy, since setenv would grow an array that the crashed thread's part of the heap may hold. */
static char **extend_environment(char *variable) {
    size_t count = 0;
    while (environ[count]) count++;
    char **extended = calloc(count + 2, sizeof *extended);
    if (!extended) return NULL;
    memcpy(extended, environ, count * sizeof *extended);
    extended[count] = variable;
    return extended;
}

void tw_handover_send(tw_handover *handover, int first_closed, tw_problem *problem) {
    memcpy(handover->name, origin.name, sizeof origin.name);
    close_at_exec(first_closed);
    fcntl(handover->remains.module_copy, F_SETFD, 0);
    int file = memfd_create("tickwire-handover", 0);
    char variable[64];
    snprintf(variable, sizeof variable, VARIABLE "=%d", file);
    char **environment = extend_environment(variable);
    if (file >= 0 && environment && write(file, handover, sizeof *handover) == sizeof *handover &&
        fchdir(origin.folder) == 0) {
        execve("/proc/self/exe", origin.arguments, environment);
    }
    tw_problem_set(problem, "%s", strerror(errno));
    free(environment);
}
