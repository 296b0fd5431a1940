/* Tests on the values of a chunk's rows, which the ECS's own queries do not make. */
#pragma once

#include <tickwire/inspect.h>

#include "base/deadline.h"
#include "values/path.h"

typedef enum tw_subject {
    TW_SUBJECT_COMPONENT, /* The entity has `type`, and it is on. */
    TW_SUBJECT_FIELD,     /* The leaf `place` of `type`; in a buffer, of any element. */
    TW_SUBJECT_NAN,       /* A float within `place` is NaN; with no `type`, a float of any component. */
    TW_SUBJECT_NAME,
    TW_SUBJECT_ENTITY,
} tw_subject;

/* The outcomes of a comparison that pass. */
enum { TW_LESS = 1, TW_EQUAL = 2, TW_GREATER = 4, TW_UNORDERED = 8, TW_CONTAINS = 16 };

typedef struct tw_predicate {
    tw_subject subject;
    const tw_type *type;
    tw_field_place place;
    unsigned outcomes;
    long double number; /* Holds any 64-bit integer exactly. For a float field it is rounded to that width. */
    char text[TW_MAX_PATH];
    bool negated;
    bool or_next; /* This one or the next: otherwise both. */
} tw_predicate;

/* Clears the bits of `mask` whose rows fail the predicates. False if that cannot be done by the deadline. */
bool tw_predicates_filter(const tw_predicate *predicates, size_t count, tw_world *world, uint32_t chunk,
                          const tw_deadline *deadline, uint64_t mask[2]);
