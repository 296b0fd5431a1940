/* What the methods on systems share with each other, and with the stream. */
#pragma once

#include <tickwire/observe.h>
#include <tickwire/value.h>

/* Fills a map with the members of the shapes SystemLayout and SystemStats. */
void tw_system_describe(tw_system *system, tw_value *map);

/* Puts `reads` or `writes` into a map. A type that it writes is not among those that it reads. */
void tw_system_describe_access(const tw_system_info *info, bool writes, tw_value *map);

/* Puts `order_reason` into a map. */
void tw_system_describe_order(tw_system *system, tw_value *map);

/* Puts the members of the shape SystemQuery into a map. */
void tw_system_describe_query(const tw_system_info *info, uint32_t index, const char *name_key, tw_value *map);

static inline double tw_microseconds(uint64_t nanoseconds) { return (double)nanoseconds / 1000; }
