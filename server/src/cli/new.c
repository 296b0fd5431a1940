/* `tickwire new DIR`: writes the small game of server/template. It overwrites nothing. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "net/files.h"

extern const tw_embedded_file tw_template_files[];

/* The folder above the one that holds this program: the root of an installation, or a build tree. */
static void find_prefix(char prefix[PATH_MAX]) {
    if (!realpath("/proc/self/exe", prefix)) prefix[0] = '\0';
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(prefix, '/');
        if (slash) *slash = '\0';
    }
}

static bool make_folders(const char *folder) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/", folder) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) return false;
        *slash = '/';
    }
    return true;
}

/* A fresh `git init` counts as empty. */
static bool is_empty(DIR *listing) {
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, ".git") != 0) return false;
    }
    return true;
}

/* Moves past the placeholder, if the text starts with it. */
static bool take_placeholder(const char **text, const char *placeholder) {
    if (strncmp(*text, placeholder, strlen(placeholder)) != 0) return false;
    *text += strlen(placeholder);
    return true;
}

/* The prefix stands within a string, of JSON or else of CMake. */
static void write_text(FILE *out, const tw_embedded_file *file, const char *prefix) {
    const char *special = strstr(file->name, ".json") ? "\\\"" : "\\\"$;";
    for (const char *text = (const char *)file->data; *text;) {
        if (take_placeholder(&text, "@PREFIX@")) {
            for (const char *at = prefix; *at; at++) fprintf(out, "%s%c", strchr(special, *at) ? "\\" : "", *at);
        } else if (take_placeholder(&text, "@RELEASE@")) {
            fputs(TW_RELEASE, out);
        } else {
            fputc(*text++, out);
        }
    }
}

static bool write_file(const char *folder, const tw_embedded_file *file, const char *prefix) {
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", folder, file->name);
    FILE *out = fopen(path, "wx");
    if (!out) return false;
    write_text(out, file, prefix);
    bool written = !ferror(out);
    return fclose(out) == 0 && written;
}

/* Prints a word so that a shell reads it back as it is. */
static void print_word(const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
    const char *quote = word[strspn(word, plain)] ? "'" : "";
    fputs(quote, stdout);
    for (; *word; word++) *word == '\'' ? fputs("'\\''", stdout) : putchar(*word);
    fputs(quote, stdout);
}

static void print_next_steps(const char *folder, const char *prefix) {
    printf("Made a game. To build and serve it:\n\n  cd ");
    print_word(folder);
    printf("\n  cmake -S . -B build && cmake --build build\n  ");
    bool typed_as_path = strchr(program_invocation_name, '/') != NULL;
    if (typed_as_path) print_word(prefix);
    printf("%stickwire serve build/game.so --watch --on-crash pause\n", typed_as_path ? "/bin/" : "");
    printf("\nREADME.md says how to build its page for players.\n");
}

static int create_game(const char *folder) {
    if (!*folder) return tw_subcommand_fail(TW_EXIT_USAGE, "the folder's name is empty");
    DIR *listing = make_folders(folder) ? opendir(folder) : NULL;
    if (!listing) return tw_subcommand_fail(TW_EXIT_FAILURE, "cannot make the folder %s: %s", folder, strerror(errno));
    bool empty = is_empty(listing);
    closedir(listing);
    if (!empty) return tw_subcommand_fail(TW_EXIT_FAILURE, "%s is not empty: name a new folder", folder);

    char prefix[PATH_MAX];
    find_prefix(prefix);
    for (const tw_embedded_file *file = tw_template_files; file->name; file++) {
        if (write_file(folder, file, prefix)) continue;
        return tw_subcommand_fail(TW_EXIT_FAILURE, "cannot write %s/%s: %s", folder, file->name, strerror(errno));
    }
    print_next_steps(folder, prefix);
    return TW_EXIT_OK;
}

static int run(const tw_subcommand *command, int argc, char **argv) {
    tw_flags flags;
    tw_subcommand_parse(command, (const tw_flag_group[]){{0}}, argc, argv, &flags);
    int status = create_game(flags.arguments[0]);
    tw_flags_free(&flags);
    return status;
}

const tw_subcommand tw_subcommand_new = {"new", "DIR", "Write a small game to start from", 1, 1, run};
