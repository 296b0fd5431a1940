/* Saves a server's journal when the process crashes. */
#pragma once

#include <tickwire/server.h>

/* On the server's thread. Unwatch before the server is destroyed. */
void tw_crash_watch(tw_server *server);
void tw_crash_unwatch(void);
