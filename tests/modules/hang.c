/* A system that hangs for as long as the file of `--set while=FILE` exists. */
#include <stdio.h>
#include <tickwire/tickwire.h>
#include <unistd.h>

typedef struct {
    char path[512];
} Context;

static void wait_for_file(tw_update *update) {
    const Context *context = tw_module_context(update->world);
    while (access(context->path, F_OK) == 0) usleep(5000);
}

static void setup(tw_world *world) {
    Context *context = tw_module_context(world);
    snprintf(context->path, sizeof context->path, "%s", tw_parameter_text(world, "while", ""));
    tw_system_add(world, &(tw_system_desc){.name = "Stuck", .update = wait_for_file});
}

TW_MODULE(.name = "hang", .setup = setup, .context_size = sizeof(Context));
