/* The handlers of players.join, players.input, players.command and players.leave. */
#pragma once

#include "rpc/call.h"

void tw_script_join(tw_call *call);
void tw_script_input(tw_call *call);
void tw_script_command(tw_call *call);
void tw_script_leave(tw_call *call);
