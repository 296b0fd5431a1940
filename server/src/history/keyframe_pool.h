/* Memory for keyframes. Copying into pages that were never touched takes ten times as long as the copy itself, so a
 * thread keeps touched blocks ready: as many of each size as the last keyframe took. MAP_POPULATE would not do, since
 * it clears the pages on the tick's time, which about doubles a keyframe's cost. */
#pragma once

#include <tickwire/base.h>

typedef struct tw_keyframe_pool tw_keyframe_pool;

/* NULL when out of memory. */
tw_keyframe_pool *tw_keyframe_pool_create(void);
/* After every block has been released. */
void tw_keyframe_pool_destroy(tw_keyframe_pool *pool);

/* For any thread. */
tw_allocator tw_keyframe_pool_allocator(tw_keyframe_pool *pool);

/* Gets ready to give again what was taken since the last call, and frees what is beyond that. */
void tw_keyframe_pool_restock(tw_keyframe_pool *pool);
