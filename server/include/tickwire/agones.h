/* What a game sees of Agones. When its server is allocated, these entities appear between two ticks, through the
 * journal, so a replay has them too. A game gets each kind only if it uses the type in its setup. */
#pragma once

#include <tickwire/declare.h>

#define TW_MAX_ANNOTATIONS 64

/* One entity has this tag from the allocation on: the match can begin. */
TW_TAG_NAMED(tw_allocated, "Allocated", 0);

/* An entity for each of the GameServer's annotations but Agones' own, in the order of their keys. One that does not
 * fit is left out, with a warning in the log. If they change, all of these entities are replaced. */
typedef struct tw_annotation {
    char key[128];
    char value[1024];
} tw_annotation;
TW_TYPE_NAMED(tw_annotation, "Annotation", TW_KIND_DATA, 0, (key), (value));
