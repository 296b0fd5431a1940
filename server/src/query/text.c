/* Parses query text. An error gives the column of the word at fault.
 *
 *     query  = [term {("," | "&&") term}]
 *     term   = verb "(" names ")" | "?" Component | test {("|" | "||") test}
 *     test   = ["!"] (Component | "#" id | "isnan(" ("*" | path) ")" | (path | "name" | "entity") operator constant) */
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "query/build.h"
#include "values/bit_flags.h"
#include "values/lookup.h"
#include "values/read.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

typedef struct parser {
    tw_selector *selector;
    tw_problem *problem;
    const char *at;
    const char *mark; /* The start of what is being read: where an error points. */
    char word[TW_MAX_PATH];
    bool has_any; /* The query's one `any` clause is taken. */
} parser;

static void skip_space(parser *p) {
    p->at += strspn(p->at, " \t\r\n");
    p->mark = p->at;
}

static bool comes_next(const parser *p, const char *symbol) {
    return strncmp(p->at + strspn(p->at, " \t\r\n"), symbol, strlen(symbol)) == 0;
}

static bool accept(parser *p, const char *symbol) {
    if (!comes_next(p, symbol)) return false;
    skip_space(p);
    p->at += strlen(symbol);
    return true;
}

static bool refuse(parser *p, const char *message) {
    return tw_problem_fail(p->problem, TW_FAULT_INVALID, "%s", message);
}

static bool refuse_next(parser *p, const char *expected) {
    skip_space(p);
    size_t length = strspn(p->at, LETTERS DIGITS);
    if (!length && *p->at)
        for (length = 1; (p->at[length] & 0xc0) == 0x80;) length++;
    if (length)
        tw_problem_fail(p->problem, TW_FAULT_INVALID, "expected %s, not '%.*s'", expected,
                        length > 64 ? 64 : (int)length, p->at);
    else tw_problem_fail(p->problem, TW_FAULT_INVALID, "expected %s, but the query ends", expected);
    return false;
}

static bool expect_close(parser *p) { return accept(p, ")") || refuse_next(p, "')'"); }

static bool read_run(parser *p, const char *characters, const char *expected) {
    skip_space(p);
    size_t length = strspn(p->at, characters);
    if (!length) return refuse_next(p, expected);
    if (length >= sizeof p->word) return refuse(p, "this word is too long");
    memcpy(p->word, p->at, length);
    p->word[length] = '\0';
    p->at += length;
    return true;
}

static bool read_path_text(parser *p) { return read_run(p, LETTERS DIGITS ".[]", "a component"); }

static const tw_type *read_component(parser *p) {
    return read_run(p, LETTERS DIGITS, "a component") ? tw_lookup_component(p->problem, p->selector->world, p->word)
                                                      : NULL;
}

/* Reads text in single or double quotes, in which a backslash makes the next character plain. */
static bool read_quoted(parser *p) {
    char quote = *p->at++;
    size_t length = 0;
    for (; *p->at != quote; p->at++) {
        if (*p->at == '\\' && p->at[1]) p->at++;
        if (!*p->at) return refuse(p, "this string has no closing quote");
        if (length + 1 == sizeof p->word) return refuse(p, "this string is too long");
        p->word[length++] = *p->at;
    }
    p->word[length] = '\0';
    p->at++;
    return true;
}

/* Reads the word as a number, rounded once to the width of a float field, whatever the program's locale. */
static bool convert_number(parser *p, tw_predicate *predicate) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return tw_problem_fail_memory(p->problem);
    char *end;
    errno = 0;
    predicate->number = predicate->place.kind == TW_FIELD_F32   ? strtof_l(p->word, &end, plain)
                        : predicate->place.kind == TW_FIELD_F64 ? strtod_l(p->word, &end, plain)
                                                                : strtold_l(p->word, &end, plain);
    bool overflowed = errno == ERANGE && isinf(predicate->number);
    freelocale(plain);
    if (end == p->word || *end) tw_problem_fail(p->problem, TW_FAULT_INVALID, "expected a number, not '%s'", p->word);
    else if (overflowed) tw_problem_fail(p->problem, TW_FAULT_INVALID, "%s is out of the field's range", p->word);
    else if (isnan(predicate->number)) refuse(p, "nothing compares with NaN: use isnan(...)");
    return !p->problem->fault;
}

/* An entity that is called "none" goes before the word for no entity. */
static tw_entity find_named_entity(parser *p, bool quoted) {
    bool is_null = strcmp(p->word, "null") == 0 ||
                   (strcmp(p->word, "none") == 0 && !tw_entity_find(p->selector->world, p->word).id);
    return is_null && !quoted ? (tw_entity){0} : tw_lookup_name(p->problem, p->selector->world, p->word);
}

static bool read_half_of_id(parser *p, uint64_t limit, uint64_t *half) {
    size_t length = strspn(p->at, DIGITS);
    *half = strtoull(p->at, NULL, 10);
    p->at += length;
    return (length && *half <= limit) || refuse(p, "expected an entity, such as #12 or #12v3");
}

/* Reads an id as the debugger writes it: "#index", and "v" with the generation unless that is the first. */
static bool read_short_id(parser *p, tw_predicate *predicate) {
    uint64_t index, generation = 1;
    p->at++;
    if (!read_half_of_id(p, UINT32_MAX, &index)) return false;
    if (*p->at == 'v') {
        p->at++;
        if (!read_half_of_id(p, TW_MAX_ENTITY_ID >> 32, &generation)) return false;
    }
    predicate->number = generation << 32 | index;
    return true;
}

/* Gives the number as the leaf would read. */
static void convert_enum(parser *p, tw_predicate *predicate) {
    tw_field_place leaf = predicate->place;
    uint64_t bits;
    if (!tw_enum_parse(p->problem, &leaf, p->word, &bits)) return;
    leaf.offset = leaf.first_bit = 0;
    bool is_signed = tw_leaf_is_signed(&leaf) && predicate->outcomes != TW_CONTAINS;
    predicate->number = is_signed ? (long double)tw_leaf_signed(&leaf, (const uint8_t *)&bits)
                                  : (long double)tw_leaf_unsigned(&leaf, (const uint8_t *)&bits);
}

static bool convert_constant(parser *p, tw_predicate *predicate, bool quoted) {
    const tw_field_place *leaf = &predicate->place;
    bool named = quoted || !*p->word || strchr(LETTERS, *p->word);
    if (leaf->kind == TW_FIELD_STRING) {
        memcpy(predicate->text, p->word, sizeof predicate->text);
    } else if (leaf->kind == TW_FIELD_BOOL) {
        predicate->number = strcmp(p->word, "true") == 0;
        if (!predicate->number && strcmp(p->word, "false") != 0) return refuse(p, "expected true or false");
    } else if ((named || predicate->outcomes == TW_CONTAINS) && tw_place_is_enum(leaf)) {
        convert_enum(p, predicate);
    } else if (named && leaf->kind == TW_FIELD_ENTITY) {
        predicate->number = find_named_entity(p, quoted).id;
    } else {
        convert_number(p, predicate);
    }
    return !p->problem->fault;
}

static bool read_operator(parser *p, unsigned *outcomes) {
    static const struct {
        const char *symbol;
        unsigned outcomes;
    } operators[] = {
        {"<=", TW_LESS | TW_EQUAL},
        {">=", TW_GREATER | TW_EQUAL},
        {"==", TW_EQUAL},
        {"!=", TW_LESS | TW_GREATER | TW_UNORDERED},
        {"<", TW_LESS},
        {">", TW_GREATER},
        {"=", TW_EQUAL},
        {"~", TW_CONTAINS},
    };
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        if (!accept(p, operators[i].symbol)) continue;
        *outcomes = operators[i].outcomes;
        return true;
    }
    return false;
}

static bool read_constant(parser *p, tw_predicate *predicate) {
    bool is_flags = tw_type_is_flags(predicate->place.type);
    if (predicate->outcomes == TW_CONTAINS && predicate->place.kind != TW_FIELD_STRING && !is_flags)
        return refuse(p, "'~' looks for text or for flags, and works on flag enums, names and strings only");
    skip_space(p);
    if (*p->at == '#' && predicate->place.kind == TW_FIELD_ENTITY) return read_short_id(p, predicate);
    bool quoted = *p->at == '"' || *p->at == '\'';
    return (quoted ? read_quoted(p) : read_run(p, is_flags ? LETTERS DIGITS "-|" : LETTERS DIGITS ".+-", "a value")) &&
           convert_constant(p, predicate, quoted);
}

static bool resolve_path(parser *p, tw_predicate *predicate) {
    tw_path path;
    if (!tw_path_parse(p->problem, p->selector->world, p->word, &path)) return false;
    predicate->type = path.component;
    predicate->place = path.place;
    return true;
}

static bool read_isnan(parser *p, tw_predicate *predicate) {
    predicate->subject = TW_SUBJECT_NAN;
    if (accept(p, "*")) return expect_close(p);
    if (!read_path_text(p) || !resolve_path(p, predicate)) return false;
    if (tw_place_has_float(&predicate->place)) return expect_close(p);
    return tw_problem_fail(p->problem, TW_FAULT_INVALID, "%s holds no float, so it is never NaN", p->word);
}

static bool refuse_function(parser *p) {
    static const char *const others[] = {"isnan", "order_changed", "since", "options"};
    tw_nearest nearest = {.wanted = p->word};
    for (const tw_query_verb *verb = tw_query_verbs; verb->name; verb++) tw_nearest_offer(&nearest, verb->name);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) tw_nearest_offer(&nearest, others[i]);
    if (strcmp(nearest.best, p->word) == 0)
        tw_problem_fail(p->problem, TW_FAULT_INVALID, "%s(...) cannot be negated or joined with '|'", p->word);
    else
        tw_problem_fail(p->problem, TW_FAULT_INVALID, "there is no function '%s'%s", p->word,
                        tw_nearest_hint(&nearest));
    return false;
}

/* An id on its own stands for "entity == id". */
static bool read_lone_id(parser *p, tw_predicate *predicate) {
    predicate->subject = TW_SUBJECT_ENTITY;
    predicate->place.kind = TW_FIELD_ENTITY;
    predicate->outcomes = TW_EQUAL;
    return read_constant(p, predicate);
}

static bool read_test(parser *p, tw_predicate *predicate) {
    *predicate = (tw_predicate){.negated = accept(p, "!")};
    if (comes_next(p, "#")) return read_lone_id(p, predicate);
    if (!read_path_text(p)) return false;
    if (comes_next(p, "("))
        return strcmp(p->word, "isnan") == 0 ? accept(p, "(") && read_isnan(p, predicate) : refuse_function(p);

    const char *start = p->mark;
    bool compared = read_operator(p, &predicate->outcomes);
    const char *symbol = p->mark;
    p->mark = start;
    if (compared && strcmp(p->word, "name") == 0) {
        predicate->subject = TW_SUBJECT_NAME;
        predicate->place.kind = TW_FIELD_STRING;
    } else if (compared && strcmp(p->word, "entity") == 0) {
        predicate->subject = TW_SUBJECT_ENTITY;
        predicate->place.kind = TW_FIELD_ENTITY;
    } else if (!resolve_path(p, predicate)) {
        return false;
    } else if (!compared) {
        return !strchr(p->word, '.') || refuse_next(p, "a comparison, such as '< 10'");
    } else if (tw_place_is_leaf(&predicate->place)) {
        predicate->subject = TW_SUBJECT_FIELD;
    } else {
        return tw_problem_fail(p->problem, TW_FAULT_INVALID,
                               "%s is not a single value: name one of its fields or items", p->word);
    }
    p->mark = symbol;
    return read_constant(p, predicate);
}

static bool add_clause(parser *p, const tw_type *type, tw_clause clause) {
    return type && tw_selector_add_term(p->selector, p->problem, type, &(tw_query_verb){.clause = clause});
}

/* Tests for components become clauses where they can, so that the ECS passes over whole archetypes. */
static bool keep_tests(parser *p, const tw_predicate *tests, uint32_t count) {
    bool plain = true;
    for (uint32_t i = 0; i < count; i++) plain &= tests[i].subject == TW_SUBJECT_COMPONENT && !tests[i].negated;
    if (count == 1 && tests->subject == TW_SUBJECT_COMPONENT)
        return add_clause(p, tests->type, tests->negated ? TW_NONE : TW_ALL);
    if (plain && !p->has_any) {
        p->has_any = true;
        for (uint32_t i = 0; i < count; i++)
            if (!add_clause(p, tests[i].type, TW_ANY)) return false;
        return true;
    }
    tw_selector *selector = p->selector;
    if (selector->predicate_count + count > TW_MAX_PREDICATES) return false;
    memcpy(selector->predicates + selector->predicate_count, tests, count * sizeof *tests);
    selector->predicate_count += count;
    return count > 1 || !tests->type || tw_selector_imply_term(selector, p->problem, tests->type);
}

static bool read_tests(parser *p) {
    tw_predicate tests[TW_MAX_PREDICATES];
    const char *start = p->mark;
    for (uint32_t count = 0; count < TW_MAX_PREDICATES;) {
        tw_predicate *test = &tests[count++];
        if (!read_test(p, test)) return false;
        test->or_next = accept(p, "||") || accept(p, "|");
        if (test->or_next) continue;
        p->mark = start;
        if (keep_tests(p, tests, count)) return true;
        break;
    }
    return tw_problem_fail(p->problem, TW_FAULT_LIMIT, "a query may have %d predicates", TW_MAX_PREDICATES);
}

static bool read_names(parser *p, const tw_query_verb *verb) {
    if (verb->clause == TW_ANY && p->has_any) return refuse(p, "a query has one any(...): write a second as 'A | B'");
    p->has_any |= verb->clause == TW_ANY;
    do {
        const tw_type *type = read_component(p);
        if (!type || !tw_selector_add_term(p->selector, p->problem, type, verb)) return false;
    } while (accept(p, ","));
    return expect_close(p);
}

static bool read_options(parser *p) {
    do {
        if (!read_run(p, LETTERS, "an option") || !tw_selector_add_option(p->selector, p->problem, p->word))
            return false;
    } while (accept(p, ","));
    return expect_close(p);
}

static bool read_since(parser *p) {
    if (!read_run(p, DIGITS, "a version")) return false;
    errno = 0;
    p->selector->since = strtoull(p->word, NULL, 10);
    return errno ? refuse(p, "a version is below 2^64") : expect_close(p);
}

static bool accept_function(parser *p, const char *name) {
    parser ahead = {.at = p->at};
    if (!accept(&ahead, name) || !accept(&ahead, "(")) return false;
    p->at = ahead.at;
    return true;
}

static bool read_term(parser *p) {
    skip_space(p);
    for (const tw_query_verb *verb = tw_query_verbs; verb->name; verb++)
        if (accept_function(p, verb->name)) return read_names(p, verb);
    if (accept_function(p, "options")) return read_options(p);
    if (accept_function(p, "since")) return read_since(p);
    if (accept_function(p, "order_changed")) {
        p->selector->options |= TW_ORDER_CHANGED;
        return expect_close(p);
    }
    return accept(p, "?") ? add_clause(p, read_component(p), TW_OPTIONAL) : read_tests(p);
}

static bool read_query(parser *p) {
    skip_space(p);
    if (!*p->at) return true;
    do {
        if (!read_term(p)) return false;
    } while (accept(p, ",") || accept(p, "&&"));
    skip_space(p);
    return !*p->at || refuse_next(p, "',' between terms");
}

bool tw_selector_read_text(tw_selector *selector, tw_problem *problem, const char *text) {
    parser p = {.selector = selector, .problem = problem, .at = text};
    for (uint32_t i = 0; i < selector->term_count; i++) p.has_any |= selector->terms[i].clause == TW_ANY;
    if (read_query(&p)) return true;

    unsigned column = 1;
    for (const char *byte = text; byte < p.mark; byte++) column += (*byte & 0xc0) != 0x80;
    char prefix[32];
    snprintf(prefix, sizeof prefix, "column %u: ", column);
    tw_problem_locate(problem, prefix, "");
    problem->column = (uint32_t)column;
    return false;
}
