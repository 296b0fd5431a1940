/* Reads symbols and DWARF with libdw, from the objects' files. */
#include "crash/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Separate debug files are found by build id, on this machine alone. The standard search may ask a server. */
static const Dwfl_Callbacks callbacks = {
    .find_elf = dwfl_build_id_find_elf,
    .find_debuginfo = dwfl_build_id_find_debuginfo,
    .section_address = dwfl_offline_section_address,
};

typedef struct object_file {
    const char *path;
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file cannot be read. */
} object_file;

typedef struct source_line {
    const char *file; /* NULL if it is not known. */
    int number;
} source_line;

static void open_object(object_file *object, const char *path) {
    dwfl_end(object->session);
    *object = (object_file){.path = path, .session = dwfl_begin(&callbacks)};
    if (!object->session) return;
    const char *file = *path ? path : "/proc/self/exe";
    object->module = dwfl_report_elf(object->session, file, file, -1, 0, true);
    dwfl_report_end(object->session, NULL, NULL);
}

static const char *name_object(const char *path) {
    const char *slash = strrchr(path, '/');
    if (strncmp(path, "/proc/", strlen("/proc/")) == 0) return "the module"; /* Loaded from a copy in memory. */
    return slash ? slash + 1 : *path ? path : "the program";
}

/* libdw finds a unit through .debug_aranges, which clang does not write. */
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias) {
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));) {
        if (dwarf_haspc(unit, address - *bias) > 0) return unit;
    }
    return NULL;
}

static source_line find_line(Dwarf_Die *unit, Dwarf_Addr address) {
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    source_line line = {0};
    if (row && dwarf_lineno(row, &line.number) == 0) line.file = dwarf_linesrc(row, NULL, NULL);
    return line;
}

static source_line find_inlined_call(Dwarf_Die *unit, Dwarf_Die *inlined) {
    Dwarf_Attribute attribute;
    Dwarf_Word file, number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (source_line){0};
    return (source_line){dwarf_filesrc(files, file, NULL, NULL), (int)number};
}

/* The scopes around an address, the innermost first, for the caller to free. dwarf_getscopes goes on from an inlined
 * function to where it was written; the second call goes on to where it was used. */
static int find_scopes(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Die **scopes) {
    Dwarf_Die *written = NULL;
    int count = dwarf_getscopes(unit, address, &written) > 0 ? dwarf_getscopes_die(written, scopes) : 0;
    free(written);
    return count;
}

/* A recursion that the compiler has unrolled would give the same line many times over. */
static void push_unless_repeated(tw_value *lines, tw_value *line) {
    const char *last = tw_value_count(lines) ? tw_value_text(tw_value_at(lines, tw_value_count(lines) - 1)) : NULL;
    if (!line || !last || strcmp(last, tw_value_text(line)) != 0) tw_value_push(lines, line);
}

/* Pushes the calls that were inlined at the address, and returns the line in the function that holds them all. */
static source_line push_inlined_calls(tw_value *lines, Dwarf_Die *unit, Dwarf_Addr address, const char **function) {
    source_line line = find_line(unit, address);
    Dwarf_Die *scopes = NULL;
    int count = line.file ? find_scopes(unit, address, &scopes) : 0;
    for (int i = 0; i < count && line.file; i++) {
        const char *name = dwarf_diename(&scopes[i]);
        if (name && dwarf_tag(&scopes[i]) == DW_TAG_subprogram) {
            *function = name;
            break;
        }
        if (!name || dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine) continue;
        push_unless_repeated(lines,
                             tw_value_format(tw_value_document(lines), "%s at %s:%d", name, line.file, line.number));
        line = find_inlined_call(unit, &scopes[i]);
    }
    free(scopes);
    return line;
}

static tw_value *describe_site(tw_value *lines, const object_file *object, const tw_call_site *site) {
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = object->module ? find_unit(object->module, site->address, &bias) : NULL;
    const char *function = object->module ? dwfl_module_addrname(object->module, site->address) : NULL;
    source_line line = unit ? push_inlined_calls(lines, unit, site->address - bias, &function) : (source_line){0};

    char repeats[32] = "";
    if (site->repeats) snprintf(repeats, sizeof repeats, " (%" PRIu32 " times)", site->repeats + 1);
    if (!function) function = "?";
    tw_document *document = tw_value_document(lines);
    if (line.file) return tw_value_format(document, "%s at %s:%d%s", function, line.file, line.number, repeats);
    return tw_value_format(document, "%s in %s+0x%" PRIxPTR "%s", function, name_object(site->object), site->address,
                           repeats);
}

void tw_backtrace_describe(const tw_backtrace *backtrace, tw_value *lines) {
    if (!lines) return;
    object_file object = {0};
    for (const tw_call_site *site = backtrace->sites; site < backtrace->sites + backtrace->count; site++) {
        if (!site->object) {
            tw_value_push(lines, tw_value_format(tw_value_document(lines), "? at address 0x%" PRIxPTR, site->address));
            continue;
        }
        if (site->object != object.path) open_object(&object, site->object);
        tw_value_push(lines, describe_site(lines, &object, site));
    }
    dwfl_end(object.session);
}
