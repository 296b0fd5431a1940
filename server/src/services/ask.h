/* What a call may be. A client's edit or a damaged file can put anything into a ServiceCall, so the server checks again
 * before it sends one. */
#pragma once

#include <tickwire/service.h>

/* Ends each of its strings, and returns why the call cannot be sent, or NULL. */
const char *tw_service_call_check(tw_service_call *call);
