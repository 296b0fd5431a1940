/* Joins slices into one table, finds rows in it, and reads the text of types. */
#include "rpc/table.h"

#include <string.h>

tw_type_text tw_type_text_of(const char *text) { return (tw_type_text){text, strlen(text)}; }

bool tw_type_text_is(tw_type_text text, const char *word) {
    return strncmp(text.start, word, text.length) == 0 && !word[text.length];
}

bool tw_type_text_next(tw_type_text *rest, tw_type_text *alternative) {
    if (!rest->length) return false;
    const char *bar = memchr(rest->start, '|', rest->length);
    *alternative = (tw_type_text){rest->start, bar ? (size_t)(bar - rest->start) : rest->length};
    rest->start += alternative->length + (bar != NULL);
    rest->length -= alternative->length + (bar != NULL);
    return true;
}

bool tw_type_text_strip(tw_type_text *text, const char *suffix) {
    size_t length = strlen(suffix);
    if (text->length < length || memcmp(text->start + text->length - length, suffix, length) != 0) return false;
    text->length -= length;
    return true;
}

bool tw_type_text_unquote(tw_type_text *text) {
    if (text->length < 2 || text->start[0] != '\'' || text->start[text->length - 1] != '\'') return false;
    *text = (tw_type_text){text->start + 1, text->length - 2};
    return true;
}

tw_type_text tw_member_name(const tw_member *member) {
    return (tw_type_text){member->name, strcspn(member->name, "?")};
}

bool tw_member_is_optional(const tw_member *member) { return strchr(member->name, '?') != NULL; }

bool tw_member_is_spread(const tw_member *member) { return strcmp(member->name, "...") == 0; }

const tw_method *tw_method_table_find_method(const tw_method_table *table, const char *name, tw_nearest *nearest) {
    for (const tw_method *const *row = table->methods; *row; row++) {
        if (strcmp((*row)->name, name) == 0) return *row;
    }
    for (const tw_method *const *row = table->methods; nearest && *row; row++) tw_nearest_offer(nearest, (*row)->name);
    return NULL;
}

const tw_topic *tw_method_table_find_topic(const tw_method_table *table, const char *name, tw_nearest *nearest) {
    for (const tw_topic *const *row = table->topics; *row; row++) {
        if (strcmp((*row)->name, name) == 0) return *row;
        if (nearest) tw_nearest_offer(nearest, (*row)->name);
    }
    return NULL;
}

const tw_shape *tw_method_table_find_shape(const tw_method_table *table, tw_type_text name) {
    for (const tw_shape *const *row = table->shapes; *row; row++) {
        if (tw_type_text_is(name, (*row)->name)) return *row;
    }
    return NULL;
}

static bool has_room(size_t count, bool taken, const char *name, tw_problem *problem) {
    if (taken) return tw_problem_set(problem, "the method table has '%s' twice", name);
    return count < TW_METHOD_TABLE_MAX_ROWS || tw_problem_set(problem, "the method table has no room for '%s'", name);
}

bool tw_method_table_add(tw_method_table *table, const tw_method_slice *slice, tw_problem *problem) {
    size_t methods = 0, topics = 0, shapes = 0;
    while (table->methods[methods]) methods++;
    while (table->topics[topics]) topics++;
    while (table->shapes[shapes]) shapes++;
    for (const tw_method *row = slice->methods; row && row->name; row++) {
        if (!has_room(methods, tw_method_table_find_method(table, row->name, NULL), row->name, problem)) return false;
        table->methods[methods++] = row;
    }
    for (const tw_topic *row = slice->topics; row && row->name; row++) {
        if (!has_room(topics, tw_method_table_find_topic(table, row->name, NULL), row->name, problem)) return false;
        table->topics[topics++] = row;
    }
    for (const tw_shape *row = slice->shapes; row && row->name; row++) {
        if (!has_room(shapes, tw_method_table_find_shape(table, tw_type_text_of(row->name)), row->name, problem))
            return false;
        table->shapes[shapes++] = row;
    }
    return true;
}

static void add_member(tw_member_list *list, const tw_member *member) {
    tw_type_text name = tw_member_name(member);
    for (size_t i = 0; i < list->count; i++) {
        tw_type_text other = tw_member_name(list->items[i]);
        if (other.length == name.length && memcmp(other.start, name.start, name.length) == 0) return;
    }
    if (list->count < TW_METHOD_TABLE_MAX_MEMBERS) list->items[list->count++] = member;
}

void tw_method_table_spread(const tw_method_table *table, const tw_member *members, tw_member_list *list) {
    for (const tw_member *member = members; member && member->name; member++) {
        if (!tw_member_is_spread(member)) add_member(list, member);
        else
            tw_method_table_spread(table, tw_method_table_find_shape(table, tw_type_text_of(member->type))->members,
                                   list);
    }
}

tw_member_list tw_method_table_parameters(const tw_method_table *table, const tw_method *method,
                                          const tw_topic *topic) {
    static const tw_member world = {"world?", "uint", "A past world from history.open; the live one by default."};
    static const tw_member durable = {"durable?", "bool", "Answer only once the edit is in the world file."};
    tw_member_list list = {0};
    tw_method_table_spread(table, method->params, &list);
    if (topic) tw_method_table_spread(table, topic->params, &list);
    if (method->flags & TW_METHOD_EDITS) add_member(&list, &durable);
    add_member(&list, &world);
    return list;
}

static bool verify_type(const tw_method_table *table, const char *type, const char *owner, tw_problem *problem) {
    static const char *const builtins[] = {"null", "bool", "int", "uint", "number", "string", "binary", "any", "true"};
    if (!type || !*type) return tw_problem_set(problem, "in the method table, %s lacks a type", owner);
    tw_type_text rest = tw_type_text_of(type), base;
    while (tw_type_text_next(&rest, &base)) {
        while (tw_type_text_strip(&base, "[]") || tw_type_text_strip(&base, "{}")) continue;
        bool known = tw_method_table_find_shape(table, base) || tw_type_text_unquote(&base);
        for (size_t i = 0; i < sizeof builtins / sizeof *builtins; i++) known |= tw_type_text_is(base, builtins[i]);
        if (!known) return tw_problem_set(problem, "in the method table, %s has the unknown type '%s'", owner, type);
    }
    return true;
}

static bool verify_members(const tw_method_table *table, const tw_member *members, const char *owner,
                           tw_problem *problem) {
    for (const tw_member *member = members; member && member->name; member++) {
        if (!verify_type(table, member->type, owner, problem)) return false;
        const tw_shape *shape = tw_method_table_find_shape(table, tw_type_text_of(member->type));
        if (tw_member_is_spread(member) && !(shape && shape->members)) {
            return tw_problem_set(problem, "in the method table, %s spreads '%s', which is no map", owner,
                                  member->type);
        }
    }
    return true;
}

bool tw_method_table_verify(const tw_method_table *table, tw_problem *problem) {
    bool sound = true;
    for (const tw_shape *const *row = table->shapes; sound && *row; row++) {
        sound = (*row)->members ? verify_members(table, (*row)->members, (*row)->name, problem)
                                : verify_type(table, (*row)->type, (*row)->name, problem);
    }
    for (const tw_method *const *row = table->methods; sound && *row; row++) {
        sound = verify_members(table, (*row)->params, (*row)->name, problem) &&
                verify_members(table, (*row)->result, (*row)->name, problem);
    }
    for (const tw_topic *const *row = table->topics; sound && *row; row++) {
        sound = verify_members(table, (*row)->params, (*row)->name, problem) &&
                verify_type(table, (*row)->data, (*row)->name, problem);
    }
    return sound;
}
