/* Names, files and lines for a backtrace. */
#pragma once

#include <tickwire/value.h>

#include "crash/backtrace.h"

/* Pushes a line for each call onto an array, the innermost first: "burn at game.c:17". An inlined call gets a line of
 * its own, and code without debug information gets "burn in game.so+0x1139". The objects must still be loaded. */
void tw_backtrace_describe(const tw_backtrace *backtrace, tw_value *lines);
