/* The schema that a welcome brings, as a client holds it. */
#pragma once

#include <tickwire/play_wire.h>

typedef struct tw_schema_list {
    tw_row_type types[TW_PLAY_MAX_TYPES];
    uint32_t count;
} tw_schema_list;

/* It points into the document that it was read from. */
typedef struct tw_schema {
    tw_schema_list components, events, commands;
    tw_row_type input; /* Its name is NULL if the game takes none. */
} tw_schema;

/* Such as "f32". */
const char *tw_schema_kind_name(tw_row_kind kind);

/* Reads and checks a schema. It is made in the map's document, and is NULL if the map makes no sense. */
const tw_schema *tw_schema_read(const tw_value *map);
const tw_row_type *tw_schema_find(const tw_schema_list *list, const char *name);
/* The bytes of the row at the start of `bytes`; SIZE_MAX if it is cut short, too long, or has an unended string. */
size_t tw_schema_measure(const tw_row_type *type, tw_play_span bytes);
