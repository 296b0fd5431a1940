/* Random operations and queries, chosen with an eye on the model so that most of them succeed. */
#pragma once

#include "model.h"

typedef struct inventor {
    tw_random random;
    uint32_t types;      /* A bit for each type that it favours. With few, chunks and blocks fill up. */
    uint32_t population; /* That it steers for. */
    tw_entity stale;
    operation repeated; /* Runs of like operations on neighbouring entities are what batching acts on. */
    uint32_t repeats;
} inventor;

inventor start_inventor(uint64_t seed, uint32_t population);

operation invent_operation(inventor *source, model *reference);
selection invent_selection(inventor *source);
