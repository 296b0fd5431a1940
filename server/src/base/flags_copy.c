/* Carries the settings that flags have filled to another process, as a map from the flags' names. */
#include <stdlib.h>

#include "base/flags.h"

static tw_value *save_list(tw_document *document, const char *const *items) {
    tw_value *list = tw_value_array(document);
    for (; items && *items; items++) tw_value_push_string(list, *items);
    return list;
}

static tw_value *save_field(tw_document *document, tw_flag_kind kind, const void *field) {
    switch (kind) {
    case TW_FLAG_SWITCH: return tw_value_bool(document, *(const bool *)field);
    case TW_FLAG_U32: return tw_value_uint(document, *(const uint32_t *)field);
    case TW_FLAG_U64: return tw_value_uint(document, *(const uint64_t *)field);
    case TW_FLAG_NUMBER: return tw_value_f64(document, *(const double *)field);
    case TW_FLAG_CHOICE: return tw_value_int(document, *(const int *)field);
    case TW_FLAG_LIST: return save_list(document, *(const char *const *const *)field);
    default: return tw_value_string(document, *(const char *const *)field);
    }
}

void tw_flags_save(const tw_flag_group *groups, tw_value *map) {
    for (; groups->flags; groups++) {
        for (const tw_flag *flag = groups->flags; flag->name; flag++) {
            const char *field = (const char *)groups->settings + flag->offset;
            tw_value_put(map, flag->name, save_field(tw_value_document(map), flag->kind, field));
        }
    }
}

static bool load_list(tw_flags *flags, const tw_value *list, const char *const **field) {
    const char **items = tw_flags_allocate(flags, (tw_value_count(list) + 1) * sizeof *items);
    for (size_t i = 0; items && i < tw_value_count(list); i++) items[i] = tw_value_text(tw_value_at(list, i));
    *field = items;
    return items != NULL;
}

static bool load_field(tw_flags *flags, const tw_flag *flag, const tw_value *map, void *field) {
    switch (flag->kind) {
    case TW_FLAG_SWITCH: *(bool *)field = tw_value_get_bool(map, flag->name, false); break;
    case TW_FLAG_U32: *(uint32_t *)field = (uint32_t)tw_value_get_uint(map, flag->name, 0); break;
    case TW_FLAG_U64: *(uint64_t *)field = tw_value_get_uint(map, flag->name, 0); break;
    case TW_FLAG_NUMBER: *(double *)field = tw_value_get_f64(map, flag->name, 0); break;
    case TW_FLAG_CHOICE: *(int *)field = (int)tw_value_get_int(map, flag->name, 0); break;
    case TW_FLAG_LIST: return load_list(flags, tw_value_get(map, flag->name), field);
    default: *(const char **)field = tw_value_get_text(map, flag->name, NULL);
    }
    return true;
}

bool tw_flags_load(tw_flags *flags, const tw_flag_group *groups, const tw_value *map) {
    *flags = (tw_flags){0};
    for (; groups->flags; groups++) {
        for (const tw_flag *flag = groups->flags; flag->name; flag++) {
            if (!load_field(flags, flag, map, (char *)groups->settings + flag->offset)) return false;
        }
    }
    return true;
}
