/* A program with its own loop that embeds the server: the debugger attaches to it as to `tickwire serve`.
 *
 * usage: embed [HOST:PORT] */
#include <signal.h>
#include <stdio.h>
#include <threads.h>
#include <tickwire/server.h>
#include <tickwire/tickwire.h>

typedef struct {
    float seconds;
} Clock;

TW_COMPONENT(Clock, (seconds));
TW_QUERY(Clocks, (write, Clock, clock));

static void advance(tw_chunk *chunk) {
    Clocks c = Clocks_view(chunk);
    TW_EACH(chunk, i) c.clock[i].seconds += chunk->dt;
}

static void setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Advance", .query = &Clocks_query, .each_chunk = advance});
}

static void populate(tw_world *world) { TW_SPAWN(world, TW_ZERO(Clock)); }

TW_MODULE(.name = "embed", .setup = setup, .populate = populate);

/* Signals are the program's own: the library installs no handlers. */
static volatile sig_atomic_t interrupted;

static void interrupt(int number) { interrupted = number; }

int main(int argc, char **argv) {
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);

    tw_failure failure;
    tw_server_desc desc = {.module = &tw_module_entry, .access.listen = argc > 1 ? argv[1] : NULL};
    tw_server *server = tw_server_create(&desc, &failure);
    if (!server) {
        fprintf(stderr, "embed: %s\n", failure.message);
        return 1;
    }
    printf("debugger: %s\n", tw_server_url(server));
    fflush(stdout);

    while (!interrupted && tw_server_tick(server)) {
        /* A real program draws its frame here, and waits for the display instead of sleeping. */
        const Clock *clock = TW_SINGLETON(tw_server_world(server), Clock);
        if (clock) printf("\r%.1f s", clock->seconds);
        fflush(stdout);
        thrd_sleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL);
    }
    printf("\n");
    tw_server_destroy(server);
    return 0;
}
