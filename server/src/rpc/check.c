/* Checks a request's parameters against the method table, and words what is wrong with them. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <tickwire/codec.h>

#include "rpc/call.h"
#include "rpc/table.h"

/* Where a value stands: a key or an index, under its parent. */
typedef struct place {
    const struct place *parent;
    const char *key;
    size_t index;
} place;

typedef struct checker {
    const tw_method_table *table;
    tw_bytes path, message; /* Of the last fault. */
} checker;

typedef enum verdict {
    FITS,
    DIFFERS, /* It is not of this type at all; nothing has been said yet. */
    FAULTY,  /* It is, but something inside it is wrong, and the checker says what. */
} verdict;

static void write_path(const place *at, tw_bytes *out) {
    if (!at) return;
    write_path(at->parent, out);
    if (at->key) tw_bytes_format(out, "%s%.64s", at->parent ? "." : "", at->key);
    else tw_bytes_format(out, "[%zu]", at->index);
}

/* Starts a message with the words before the path and the path itself, and returns it for the rest. */
static tw_bytes *begin_fault(checker *check, const char *opening, const place *at) {
    check->path.size = check->message.size = 0;
    write_path(at, &check->path);
    tw_bytes_format(&check->message, "%s'%s'", opening, check->path.failed ? "" : (const char *)check->path.data);
    return &check->message;
}

static const char *type_in_words(const tw_method_table *table, tw_type_text type) {
    static const char *const words[][2] = {
        {"null", "null"},       {"bool", "true or false"}, {"true", "true"},     {"int", "an integer"},
        {"number", "a number"}, {"string", "a string"},    {"binary", "binary"}, {"uint", "an integer from 0"},
    };
    if (tw_type_text_strip(&type, "[]")) return "an array";
    if (tw_type_text_strip(&type, "{}") || tw_method_table_find_shape(table, type)) return "a map";
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (tw_type_text_is(type, words[i][0])) return words[i][1];
    }
    return "any value";
}

/* Lists the alternatives, and offers the literals among them to `nearest`. */
static void write_type(const tw_method_table *table, tw_type_text type, tw_nearest *nearest, tw_bytes *out) {
    tw_type_text one;
    for (bool first = true; tw_type_text_next(&type, &one); first = false) {
        if (!first) tw_bytes_format(out, type.length ? ", " : " or ");
        const tw_shape *shape = tw_method_table_find_shape(table, one);
        if (shape && !shape->members) {
            write_type(table, tw_type_text_of(shape->type), nearest, out);
        } else if (tw_type_text_unquote(&one)) {
            char literal[64];
            snprintf(literal, sizeof literal, "%.*s", (int)one.length, one.start);
            tw_bytes_format(out, "'%s'", literal);
            if (nearest->wanted) tw_nearest_offer(nearest, literal);
        } else {
            tw_bytes_format(out, "%s", type_in_words(table, one));
        }
    }
}

static void write_given(const tw_value *value, tw_bytes *out) {
    tw_value_kind kind = tw_value_kind_of(value);
    bool brief = kind <= TW_VALUE_STRING && tw_value_count(value) <= 64;
    tw_bytes_format(out, ", not %s", brief ? "" : tw_value_kind_name(kind));
    if (brief) tw_codec_encode(value, TW_ENCODING_JSON, out);
}

static verdict judge(checker *check, tw_type_text type, const tw_value *value, const place *at);

static bool check_value(checker *check, tw_type_text type, const tw_value *value, const place *at) {
    verdict found = judge(check, type, value, at);
    if (found != DIFFERS) return found == FITS;
    tw_nearest nearest = {.wanted = tw_value_text(value)};
    tw_bytes *message = begin_fault(check, "parameter ", at);
    tw_bytes_format(message, " must be ");
    write_type(check->table, type, &nearest, message);
    write_given(value, message);
    tw_bytes_format(message, "%s", tw_nearest_hint(&nearest));
    return false;
}

static bool check_range(checker *check, const tw_member *member, const tw_value *value, const place *at) {
    double number;
    bool capped = member->maximum > member->minimum;
    if ((member->minimum == 0 && member->maximum == 0) || !tw_value_to_f64(value, &number)) return true;
    if (number >= member->minimum && (!capped || number <= member->maximum)) return true;
    tw_bytes *message = begin_fault(check, "parameter ", at);
    if (capped) tw_bytes_format(message, " must be from %.15g to %.15g", member->minimum, member->maximum);
    else tw_bytes_format(message, " must be at least %.15g", member->minimum);
    write_given(value, message);
    return false;
}

static void report_unknown(checker *check, const tw_member_list *members, const place *at) {
    tw_nearest nearest = {.wanted = at->key};
    for (size_t i = 0; i < members->count; i++) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)tw_member_name(members->items[i]).length, members->items[i]->name);
        tw_nearest_offer(&nearest, name);
    }
    tw_bytes_format(begin_fault(check, "unknown parameter ", at), "%s", tw_nearest_hint(&nearest));
}

static bool check_members(checker *check, const tw_member_list *members, const tw_value *map, const place *parent) {
    bool given[TW_METHOD_TABLE_MAX_MEMBERS] = {0};
    for (size_t i = 0; i < tw_value_count(map); i++) {
        place at = {parent, tw_value_key_at(map, i)};
        size_t found = 0;
        while (found < members->count && !tw_type_text_is(tw_member_name(members->items[found]), at.key)) found++;
        if (found == members->count) {
            report_unknown(check, members, &at);
            return false;
        }
        const tw_member *member = members->items[found];
        given[found] = true;
        if (!check_value(check, tw_type_text_of(member->type), tw_value_at(map, i), &at)) return false;
        if (!check_range(check, member, tw_value_at(map, i), &at)) return false;
    }
    for (size_t i = 0; i < members->count; i++) {
        if (given[i] || tw_member_is_optional(members->items[i])) continue;
        begin_fault(check, "missing parameter ", &(place){parent, members->items[i]->name});
        return false;
    }
    return true;
}

static verdict judge_items(checker *check, tw_type_text type, const tw_value *container, const place *parent) {
    for (size_t i = 0; i < tw_value_count(container); i++) {
        place at = {parent, tw_value_key_at(container, i), i};
        if (!check_value(check, type, tw_value_at(container, i), &at)) return FAULTY;
    }
    return FITS;
}

static bool fits_scalar(tw_type_text type, const tw_value *value) {
    tw_value_kind kind = tw_value_kind_of(value);
    bool truth;
    int64_t integer;
    uint64_t natural;
    double number;
    if (tw_type_text_unquote(&type)) return kind == TW_VALUE_STRING && tw_type_text_is(type, tw_value_text(value));
    if (tw_type_text_is(type, "string")) return kind == TW_VALUE_STRING;
    if (tw_type_text_is(type, "number")) return tw_value_to_f64(value, &number);
    if (tw_type_text_is(type, "uint")) return tw_value_to_uint(value, &natural);
    if (tw_type_text_is(type, "int")) return tw_value_to_int(value, &integer);
    if (tw_type_text_is(type, "bool")) return kind == TW_VALUE_BOOL;
    if (tw_type_text_is(type, "true")) return tw_value_to_bool(value, &truth) && truth;
    if (tw_type_text_is(type, "null")) return kind == TW_VALUE_NULL;
    if (tw_type_text_is(type, "binary")) return kind == TW_VALUE_BINARY || kind == TW_VALUE_STRING;
    return tw_type_text_is(type, "any");
}

static verdict judge_alternative(checker *check, tw_type_text type, const tw_value *value, const place *at) {
    tw_value_kind kind = tw_value_kind_of(value);
    if (tw_type_text_strip(&type, "[]")) return kind == TW_VALUE_ARRAY ? judge_items(check, type, value, at) : DIFFERS;
    if (tw_type_text_strip(&type, "{}")) return kind == TW_VALUE_MAP ? judge_items(check, type, value, at) : DIFFERS;
    const tw_shape *shape = isupper((unsigned char)*type.start) ? tw_method_table_find_shape(check->table, type) : NULL;
    if (!shape) return fits_scalar(type, value) ? FITS : DIFFERS;
    if (!shape->members) return judge(check, tw_type_text_of(shape->type), value, at);
    if (kind != TW_VALUE_MAP) return DIFFERS;
    tw_member_list members = {0};
    tw_method_table_spread(check->table, shape->members, &members);
    return check_members(check, &members, value, at) ? FITS : FAULTY;
}

static verdict judge(checker *check, tw_type_text type, const tw_value *value, const place *at) {
    verdict nearest = DIFFERS;
    for (tw_type_text one; tw_type_text_next(&type, &one);) {
        verdict found = judge_alternative(check, one, value, at);
        if (found == FITS) return FITS;
        if (found == FAULTY) nearest = FAULTY;
    }
    return nearest;
}

void tw_method_table_check(const tw_method_table *table, const tw_member_list *parameters, tw_call *call) {
    checker check = {.table = table};
    if (!check_members(&check, parameters, call->params, NULL)) {
        bool worded = !check.message.failed && !check.path.failed;
        tw_value *data =
            tw_call_fail(call, TW_FAULT_INVALID, "%s", worded ? (char *)check.message.data : "bad parameters");
        if (worded) tw_value_put_string(data, "path", (const char *)check.path.data);
    }
    tw_bytes_free(&check.path);
    tw_bytes_free(&check.message);
}
