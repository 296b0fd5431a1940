/* The shape of a crash's report, which a server and a host both give. */
#include "methods/methods.h"

static const tw_shape shapes[] = {
    {"Crash", "Where game code crashed or hung.",
     TW_MEMBERS(
         {"message", "string"}, {"system", "string|null", "The one that the thread which faulted was in."},
         {"hook", "string|null", "Game code that is no system, such as `on_join` or `command Fire`."},
         {"tick", "uint", "The one under way, or else the next."},
         {"signal", "string", "Such as `SIGSEGV`; or `hang`."},
         {"seconds?", "number", "The limit that a hang went past."},
         {"backtrace", "string[]", "The innermost call first: `burn at game.c:17`."},
         {"entities", "uint[]", "Those of the chunk that was being run."},
         {"recorded?", "bool", "It is from a recording that has been opened, and did not happen in this server."},
         {"reloaded?", "bool", "The game's code has been replaced since."})},
    {0},
};

const tw_method_slice tw_crash_shapes = {.shapes = shapes};
