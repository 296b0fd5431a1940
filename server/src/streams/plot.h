/* The topic `query` with `fields`: a sample of a selector as packed columns. */
#pragma once

#include "query/selector.h"
#include "rpc/call.h"

/* Fails the call unless each of its `fields` is a number. */
bool tw_plot_check(tw_call *call, const tw_world *world);

/* Replaces `sample` with one of the selector's last scan, or fails the call. */
void tw_plot_capture(tw_call *call, const tw_selector *selector, tw_bytes *sample);

/* Fills a map with the members of the shape Plot, and returns a digest of them. */
uint64_t tw_plot_write(const tw_bytes *sample, tw_value *map);
