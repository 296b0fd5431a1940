/* What a game tells the matchmaking of `tickwire host`. Both are ordinary entities, so they are rewound, saved and
 * replayed with the rest. Under `tickwire serve` they do nothing. */
#pragma once

#include <tickwire/declare.h>

#define TW_MAX_ROOM_PROPERTIES 16

/* While any entity has this tag, the room takes no newcomers. Those who hold a seat, or were dropped, still get in. */
TW_TAG_NAMED(tw_room_locked, "RoomLocked", 0);

/* An entity for each property that players may list the room by and match on. If the game uses this type in its setup,
 * a new room starts with one for each property that it was created with. Otherwise it keeps those for good. */
typedef struct tw_room_property {
    char key[64];
    char value[128];
} tw_room_property;
TW_TYPE_NAMED(tw_room_property, "RoomProperty", TW_KIND_DATA, 0, (key), (value));
