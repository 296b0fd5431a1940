/* The server as a library: a host's own loop, its writes, and a start that fails. */
#include <criterion/criterion.h>
#include <stdatomic.h>
#include <string.h>
#include <threads.h>
#include <tickwire/client.h>
#include <tickwire/server.h>
#include <tickwire/tickwire.h>
