/* A random sequence of operations with what each gave, made once and then played on other worlds. */
#pragma once

#include "operation.h"

typedef struct script_line {
    operation call;
    tw_error error;
    tw_entity created; /* The first new entity. */
    uint64_t hash;     /* The world's after this line, if it ends a scene; otherwise 0. */
} script_line;

typedef struct script {
    script_line *lines;
    uint32_t count;
} script;

typedef struct script_desc {
    uint64_t seed;
    uint32_t length;
    uint32_t population;
    bool checked; /* Compares the world with the reference model after each scene. */
} script_desc;

script write_script(script_desc desc);
void free_script(script *lines);

/* A world with the palette's types. */
tw_world *open_stage(tw_world_desc desc);

/* Plays from the line `first` to the end of its scene, expecting the same errors, ids and hash, and returns the line
 * that follows. `deferred` records as commands whatever can be. */
uint32_t play_scene(tw_world *world, const script *lines, uint32_t first, bool deferred);

/* Records a line. Ids that earlier lines since `first` gave out are replaced by their `placeholders`. */
tw_error record_line(tw_world *world, const script *lines, uint32_t first, uint32_t index, tw_entity *placeholders);
