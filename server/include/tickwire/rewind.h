/* Lag compensation: judge a player's shot by what that player saw.
 *
 * A client draws the others a little in the past, and its input takes time to arrive. So each input says which tick
 * was on the screen, and the world keeps some components as they were in its last ticks:
 *     double seen = (double)chunk->tick - TW_GET(chunk->world, player, tw_input_lag)->ticks;
 *     uint32_t count = tw_rewind_nearest(rewind, seen, aim, 0.5f, hits, 8);
 * That record is part of the world, so snapshots hold it and a match replays exactly. */
#pragma once

#include <tickwire/play.h>
#include <tickwire/spatial.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_REWIND_TYPES 8   /* The components that are kept. */
#define TW_MAX_REWIND_TICKS 256 /* The ticks for which they are. */

/* The system that tw_rewind_add adds. It keeps each tick as it ends, just before TW_PLAYER_EVENTS. */
#define TW_PLAYER_REWIND "PlayerRewind"

typedef struct tw_rewind tw_rewind;

/* On each player: when they gave the input of the tick in progress, they saw the tick so many before it. That is from 1
 * to the description's `seconds` in ticks, whatever the client claims; or 0 if the client does not say. */
typedef struct tw_input_lag {
    float ticks;
} tw_input_lag;
TW_TYPE_NAMED(tw_input_lag, "InputLag", TW_KIND_DATA, 0, (ticks));

/* The record, a buffer on one entity. Its contents are private. A system or a job that asks about the past declares
 * (lookup, tw_rewind_record). */
typedef struct tw_rewind_record {
    uint64_t word;
} tw_rewind_record;
TW_BUFFER_NAMED(tw_rewind_record, "RewindRecord", 0, 1, (word));

/* Zero means default in every field but `components`. */
typedef struct tw_rewind_desc {
    /* Data components that tw_play_replicate was given. Entities that have the first are kept. They are kept as
     * players get them: quantised, and with secret fields zero. To search, the game's `position` must be among them. */
    const tw_type *components[TW_MAX_REWIND_TYPES];
    const tw_query_desc *filter; /* Narrows which entities are kept. Its terms only select: their flags are ignored. */
    double seconds;              /* The most lag that is made up for. Default 0.5. */
    float cell_size;             /* Best near twice the radius of a common search. Default 16. */
} tw_rewind_desc;

/* Turns lag compensation on. Call it once, in `setup`, after replicating the components. Null on error. The result goes
 * with its world. */
TW_API tw_rewind *tw_rewind_add(tw_world *world, const tw_rewind_desc *desc);

/* The two questions. Any number of threads may ask at once, and they allocate nothing. `tick` counts completed ticks,
 * and may have a fraction: values are then blended as clients draw them. It is clamped to the ticks that are kept. */

/* Fills `value` with a component as it was. False, with `value` untouched, if it was not kept for the entity then. */
TW_API bool tw_rewind_get(const tw_rewind *rewind, double tick, tw_entity entity, const tw_type *type, void *value);

/* Finds up to `capacity` entities that were within `radius` of `center`, on the game's two axes: the nearest first, and
 * ties by id. Returns how many it found. Some may have been destroyed since. */
TW_API uint32_t tw_rewind_nearest(const tw_rewind *rewind, double tick, tw_vec3 center, float radius,
                                  tw_spatial_hit *hits, uint32_t capacity);

#ifdef __cplusplus
}

inline tw_rewind *tw_rewind_add(tw_world *world, const tw_rewind_desc &desc) { return tw_rewind_add(world, &desc); }
#endif
