/* What a world file says of where its world came from: the JSON description beside each checkpoint. */
#pragma once

#include "loop/stage.h"

/* A description, read back. Its strings belong to the document. */
typedef struct tw_origin {
    tw_document *document;
    const char *game;
    const char *module; /* Its path, or empty if it was linked into the program. */
    const char *build;
    const tw_value *parameters; /* A map of strings. */
    const tw_value *play;       /* The players' schema; NULL without players, and in older files. */
} tw_origin;

/* A checksum of a game's code and of the parameters that it was given, in hex. A journal replays exactly only under
 * the build that wrote it. */
typedef struct tw_build {
    char text[17];
} tw_build;

tw_build tw_origin_build(const tw_game *game, const tw_world_desc *world);

/* The description of a stage's world, for the caller to free; NULL when out of memory. */
char *tw_origin_write(const tw_stage *stage, const tw_build *build);

/* `path` is the file's, for messages. Call tw_origin_free whatever the outcome. */
bool tw_origin_read(tw_origin *origin, const char *description, const char *path, tw_problem *problem);
void tw_origin_free(tw_origin *origin);

/* Whether the file is of that game. */
bool tw_origin_check_game(const tw_origin *origin, const tw_game *game, const char *path, tw_problem *problem);
