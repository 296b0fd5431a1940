/* Change versions belong to chunks, not to entities. Ninety entities fill chunks of 15 rows, and the last 16 are
 * Marked. Writer writes those. Reader knows nothing of Marked and filters on changes: it visits all 90 in the first
 * tick, and from then on only the 16 in the two chunks that Writer entered. */
#include <tickwire/tickwire.h>

enum { ENTITIES = 90, MARKED = 16 };

typedef struct {
    int32_t value;
} Sample;
TW_COMPONENT(Sample, (value));

/* Ballast: a kilobyte a row makes chunks small enough to count by eye. */
typedef struct {
    int32_t value;
} Fat;
TW_BUFFER(Fat, 256, (value));

TW_TAG(Marked);

TW_QUERY(Written, (write, Sample, sample), (all, Marked));
TW_QUERY(Changed, (changed, Sample, sample));

static void write_samples(tw_chunk *chunk) {
    Written w = Written_view(chunk);
    TW_EACH(chunk, i) w.sample[i].value = (int32_t)(chunk->tick % INT32_MAX);
}

/* The debugger counts the entities that a system visits, which is all that this one is for. */
static void read_samples(tw_chunk *chunk) { (void)chunk; }

static void setup(tw_world *world) {
    tw_type_register(world, &Fat_type);
    tw_system_add(world, &(tw_system_desc){.name = "Writer", .query = &Written_query, .each_chunk = write_samples});
    tw_system_add(
        world,
        &(tw_system_desc){.name = "Reader", .query = &Changed_query, .each_chunk = read_samples, .after = {"Writer"}});
}

static void populate(tw_world *world) {
    tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Sample), TW_ZERO(Fat)), ENTITIES - MARKED, NULL);
    tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Sample), TW_ZERO(Fat), TW_ZERO(Marked)), MARKED, NULL);
}

TW_MODULE(.name = "versions", .setup = setup, .populate = populate);
