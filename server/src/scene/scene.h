/* Scenes: entities and run-time types as a value tree, and as a JSON file. docs/scenes.md has the format. */
#pragma once

#include <tickwire/base.h>
#include <tickwire/codec.h>

#include "base/deadline.h"
#include "base/problem.h"

#define TW_SCENE_FORMAT "tickwire.scene"
#define TW_SCENE_VERSION 1
#define TW_SCENE_MAX_FILE_BYTES ((size_t)256 << 20)
/* An export is made whole before it is sent, so this bounds its memory. */
#define TW_SCENE_MAX_EXPORT 200000

/* Fills the map `scene` with the entities that match a query; with NULL, with the whole world. */
void tw_scene_export(tw_problem *problem, tw_world *world, const tw_value *query, tw_deadline deadline,
                     tw_value *scene);

/* Checks all of a scene, which may be of any shape, and then creates its types and at most `limit` entities. Their ids
 * are pushed to the array `ids`, which may be NULL. A problem has its place in the scene as its path. */
bool tw_scene_import(tw_problem *problem, tw_world *world, const tw_value *scene, uint32_t limit, tw_value *ids);

/* A scene file, decoded. Start from all zeros. */
typedef struct tw_scene_text {
    const char *name; /* For messages. */
    tw_bytes text;    /* As UTF-8, without a byte order mark. */
    tw_document *document;
    const tw_value *scene;
} tw_scene_text;

/* Takes JSON in UTF-8, UTF-16 or UTF-32. Each problem starts with "NAME:LINE:COLUMN: " where it has a place. */
bool tw_scene_text_decode(tw_scene_text *text, const char *name, const uint8_t *bytes, size_t size,
                          tw_problem *problem);
bool tw_scene_text_read(tw_scene_text *text, const char *path, tw_problem *problem);
bool tw_scene_text_import(const tw_scene_text *text, tw_world *world, uint32_t limit, tw_problem *problem);
void tw_scene_text_free(tw_scene_text *text);
