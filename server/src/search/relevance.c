/* An entity can only begin or cease to match by entering or leaving an archetype that could match, or by a write there
 * to a column that is tested. */
#include "search/relevance.h"

#include <tickwire/world.h>

static uint64_t newer(uint64_t left, uint64_t right) { return left > right ? left : right; }

bool tw_selector_tests(const tw_selector *selector, const tw_type *type) {
    for (uint32_t i = 0; i < selector->term_count; i++) {
        if (selector->terms[i].type == type) return true;
    }
    for (uint32_t i = 0; i < selector->predicate_count; i++) {
        const tw_predicate *predicate = &selector->predicates[i];
        if (predicate->type == type || (predicate->subject == TW_SUBJECT_NAN && !predicate->type)) return true;
    }
    return false;
}

/* Whether a write to the column can matter, and not only its presence. */
static bool tests_column(const tw_selector *selector, const tw_type *type) {
    if (type->flags & TW_ENABLEABLE) return tw_selector_tests(selector, type);
    for (uint32_t i = 0; i < selector->term_count; i++) {
        if (selector->terms[i].type == type && selector->terms[i].flags & TW_CHANGED) return true;
    }
    return tw_selector_reads(selector, type);
}

static bool tests_names(const tw_selector *selector) {
    for (uint32_t i = 0; i < selector->predicate_count; i++) {
        if (selector->predicates[i].subject == TW_SUBJECT_NAME) return true;
    }
    return false;
}

static bool could_match(const tw_selector *selector, const tw_archetype_info *archetype) {
    for (const tw_term *term = selector->terms; term < selector->terms + selector->term_count; term++) {
        bool is_there = false;
        for (uint32_t i = 0; i < archetype->type_count; i++) is_there |= archetype->types[i] == term->type;
        if (term->clause == TW_ALL && !is_there) return false;
    }
    return true;
}

static uint64_t column_version(tw_world *world, uint32_t archetype, const tw_type *type) {
    uint64_t version = 0;
    for (uint32_t chunk = 0; (chunk = tw_archetype_next_chunk(world, archetype, chunk));) {
        version = newer(version, tw_column_inspect(world, chunk, type).change.version);
    }
    return version;
}

/* Names and shared values change without a stamp. */
uint64_t tw_selector_version(const tw_selector *selector, uint64_t known) {
    tw_world *world = selector->world;
    uint64_t version = known, present = newer(known, tw_world_inspect(world).version);
    if (tests_names(selector)) return present;
    for (uint32_t id = 0; id < tw_archetype_count(world); id++) {
        tw_archetype_info archetype = tw_archetype_inspect(world, id);
        if (!could_match(selector, &archetype)) continue;
        version = newer(version, archetype.order_version);
        bool was_written = tw_archetype_version(world, id) > version;
        for (const tw_type *const *type = archetype.types; type < archetype.types + archetype.type_count; type++) {
            if ((*type)->kind == TW_KIND_SHARED && archetype.entities && tw_selector_tests(selector, *type))
                return present;
            if (was_written && tests_column(selector, *type))
                version = newer(version, column_version(world, id, *type));
        }
    }
    return version;
}
