/* The topic `query` with `fields`: a sample of a selector as packed columns. */
#pragma once

#include "query/selector.h"
#include "rpc/call.h"

/* Fails the call unless each of its `fields` is a number. */
bool tw_plot_check(tw_call *call, const tw_world *world);

/* Fills the call's result with the shape Plot, from the selector's last scan. Returns a digest of it. */
uint64_t tw_plot_write(tw_call *call, const tw_selector *selector);
