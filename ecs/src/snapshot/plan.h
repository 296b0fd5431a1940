/* Working out how the values of a stored type become those of today's, and saying what differs. */
#pragma once

#include "base/heap.h"
#include "snapshot/convert.h"

#include <tickwire/migration.h>
#include <tickwire/snapshot.h>
#include <tickwire/world.h>

/* Converts an element; or, with a function, calls that on two values within the draft. */
typedef struct tw_conversion {
    tw_element from, to;
    tw_migrate_function *migrate;
} tw_conversion;

/* A value is made in a *draft*: the value itself, then the former values that its functions are given. Its memory is
 * the world's heap's. */
typedef struct tw_conversion_plan {
    TW_ARRAY(tw_conversion) steps;
    uint32_t from_size, to_size, draft_size;
    unsigned char *draft;
    unsigned char *defaults; /* In one allocation with the draft. */
} tw_conversion_plan;

/* Where a restore's differences go. */
typedef struct tw_differences {
    const tw_restore_desc *desc;
    bool has_values; /* Some entity has the type in hand, so that a difference can lose data. */
    bool silent;
    char path[TW_MAX_MESSAGE];
    char losses[TW_MAX_MESSAGE];
} tw_differences;

/* Tells of a difference at the present path. */
void tw_differences_report(tw_differences *differences, bool drops, const char *what);

/* Plans from a stored type, or with a null `from` for the defaults alone. False when there is no memory. Free the plan
 * whatever the outcome. */
bool tw_conversion_plan_make(tw_conversion_plan *plan, tw_heap *heap, tw_differences *differences, const tw_type *from,
                             const tw_type *to);
void tw_conversion_plan_free(tw_conversion_plan *plan, tw_heap *heap);

/* Converts `count` values that lie side by side on both sides. With a null `from`, they are the defaults. */
void tw_conversion_plan_apply(const tw_conversion_plan *plan, void *to, const void *from, size_t count);

/* Whether two types have fields of the same names, kinds and counts, in any order. */
bool tw_types_have_same_fields(const tw_type *a, const tw_type *b);
