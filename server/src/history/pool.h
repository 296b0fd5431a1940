/* Memory for keyframes. Copying into pages that were never touched takes ten times as long as the copy itself, so a
 * thread keeps touched blocks ready: as many of each size as the last keyframe took. */
#pragma once

#include <tickwire/base.h>

typedef struct tw_pool tw_pool;

/* NULL when out of memory. */
tw_pool *tw_pool_create(void);
/* After every block has been released. */
void tw_pool_destroy(tw_pool *pool);

/* For any thread. */
tw_allocator tw_pool_allocator(tw_pool *pool);

/* Gets ready to give again what was taken since the last call, and frees what is beyond that. */
void tw_pool_restock(tw_pool *pool);
