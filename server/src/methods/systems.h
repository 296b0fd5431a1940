/* What the methods on systems share with each other, and with the stream. */
#pragma once

#include <tickwire/observe.h>
#include <tickwire/value.h>

enum { TW_KNOWN_GROUP_DEPTHS = 32 };

typedef struct tw_known_group {
    const tw_system *group;
    const char *name;
    bool enabled; /* It is, and so is each group that holds it. */
} tw_known_group;

/* Inspecting a group adds up all its members. So a walk over the systems remembers the last group at each depth, which
 * keeps it linear. Start from zeros. */
typedef struct tw_known_groups {
    tw_known_group by_depth[TW_KNOWN_GROUP_DEPTHS];
} tw_known_groups;

/* The group that holds a system. For a root, one that is enabled and has no name. */
tw_known_group tw_system_group(tw_known_groups *known, const tw_system_info *member);

/* Fills a map with the members of the shapes SystemLayout and SystemStats. */
void tw_system_describe(tw_system *system, tw_known_groups *groups, tw_value *map);

/* Puts `reads` or `writes` into a map. A type that it writes is not among those that it reads. */
void tw_system_describe_access(const tw_system_info *info, bool writes, tw_value *map);

/* Puts `order_reason` into a map. */
void tw_system_describe_order(tw_system *system, tw_value *map);

/* Puts the members of the shape SystemQuery into a map. */
void tw_system_describe_query(const tw_system_info *info, uint32_t index, const char *name_key, tw_value *map);

static inline double tw_microseconds(uint64_t nanoseconds) { return (double)nanoseconds / 1000; }
