/* A match for the Agones tests. It ends at the annotation "over", and hangs on demand. */
#include <string.h>
#include <tickwire/agones.h>
#include <tickwire/play.h>
#include <tickwire/server.h>
#include <unistd.h>

typedef struct {
    char until_file[256];
} Hang;

TW_COMPONENT(Hang, (until_file));
TW_QUERY(Hangs, (read, Hang, hang));
TW_QUERY(Annotations, (changed, tw_annotation, annotation));

static void hang(tw_chunk *chunk) {
    Hangs h = Hangs_view(chunk);
    TW_EACH(chunk, i)
        while (access(h.hang[i].until_file, F_OK) != 0) usleep(10000);
}

static void read_annotations(tw_chunk *chunk) {
    Annotations a = Annotations_view(chunk);
    TW_EACH(chunk, i)
        if (strcmp(a.annotation[i].key, "over") == 0) TW_CMD_SPAWN(chunk->commands, TW_ZERO(tw_shutdown));
}

static void setup(tw_world *world) {
    tw_play_setup(world, &(tw_play_desc){0});
    tw_system_add(world, &(tw_system_desc){.name = "Hang", .query = &Hangs_query, .each_chunk = hang});
    tw_system_add(world, &(tw_system_desc){.name = "ReadAnnotations",
                                           .query = &Annotations_query,
                                           .each_chunk = read_annotations,
                                           .require_types = {&tw_allocated_type}});
}

TW_MODULE(.name = "match", .setup = setup);
