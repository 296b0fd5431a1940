/* Each column and each type remembers its last writer and the readers since, so a job's edges cost by what it touches
 * and not by the number of jobs before it. All of that lies in the tick's arena. */
#include "workers/graph.h"

#include "workers/pool.h"
#include "workers/trace.h"

typedef struct use {
    tw_node *node;
    tw_system *system;
    struct use *next;
} use;

struct tw_column_usage {
    use *writers;
    use *readers;
};

typedef struct tw_column_usage usage;

struct tw_type_usage {
    usage whole;   /* Claims of the whole type. */
    usage columns; /* Claims of any of its columns, since the last that wrote the whole. */
    /* What the main thread has already waited for, in the code that `cleared_node` stands for. */
    enum { CLEARED_NOTHING, CLEARED_READ, CLEARED_WRITE } cleared;
    const tw_node *cleared_node;
};

static bool is_main(const tw_claimant *claimant) { return !claimant->node || claimant->node->main_thread; }

static void depend(tw_claimant *claimant, tw_node *before, tw_trace_edge edge) {
    tw_node *node = claimant->node;
    if (node) {
        if (before == node || before->last_dependent == node) return;
        before->last_dependent = node;
        edge.before = before->trace_index;
        edge.after = node->trace_index;
        edge.after_system = claimant->system;
        tw_trace_add_edge(claimant->world, edge);
    }
    if (is_main(claimant)) tw_pool_wait(claimant->world, before);
    else if (!tw_pool_add_edge(claimant->world, before, node)) claimant->failed = true;
}

void tw_claim_after(tw_claimant *claimant, tw_node *before) { depend(claimant, before, (tw_trace_edge){0}); }

static void depend_on_usage(tw_claimant *claimant, const usage *earlier, const tw_type *type, bool write) {
    tw_trace_edge edge = {.type = type, .before_writes = true, .after_writes = write};
    for (const use *writer = earlier->writers; writer; writer = writer->next) {
        edge.before_system = writer->system;
        depend(claimant, writer->node, edge);
    }
    edge.before_writes = false;
    for (const use *reader = write ? earlier->readers : NULL; reader; reader = reader->next) {
        edge.before_system = reader->system;
        depend(claimant, reader->node, edge);
    }
}

static void *allocate(tw_claimant *claimant, size_t size) {
    void *memory = claimant->node ? tw_arena_allocate_zeroed(&claimant->world->jobs.arena, size) : NULL;
    claimant->failed |= claimant->node && !memory;
    return memory;
}

static void add_use(tw_claimant *claimant, usage *to, bool write) {
    use **list = write ? &to->writers : &to->readers;
    if (*list && (*list)->node == claimant->node) return;
    use *added = allocate(claimant, sizeof *added);
    if (!added) return;
    *added = (use){claimant->node, claimant->system, *list};
    *list = added;
}

/* Null if no job has claimed the type, and this claimant leaves no record. */
static struct tw_type_usage *usage_of_type(tw_claimant *claimant, tw_type_record *type) {
    uint64_t epoch = claimant->world->jobs.epoch;
    if (type->usage_epoch != epoch && (type->usage = allocate(claimant, sizeof *type->usage)))
        type->usage_epoch = epoch;
    if (type->usage && !is_main(claimant)) type->usage->cleared = CLEARED_NOTHING;
    return type->usage;
}

void tw_claim_column(tw_claimant *claimant, tw_archetype *archetype, int column, bool write) {
    const tw_type *type = archetype->types[column];
    struct tw_type_usage *of_type = usage_of_type(claimant, tw_record_of(type));
    if (!of_type) return;
    depend_on_usage(claimant, &of_type->whole, type, write);
    add_use(claimant, &of_type->columns, write);

    uint64_t epoch = claimant->world->jobs.epoch;
    if (archetype->usage_epoch != epoch) {
        if (!(archetype->usage = allocate(claimant, archetype->type_count * sizeof(usage)))) return;
        archetype->usage_epoch = epoch;
    }
    usage *of_column = &archetype->usage[column];
    depend_on_usage(claimant, of_column, type, write);
    if (write) *of_column = (usage){0};
    add_use(claimant, of_column, write);
}

void tw_claim_type(tw_claimant *claimant, tw_type_record *type, bool write) {
    struct tw_type_usage *of_type = usage_of_type(claimant, type);
    if (!of_type) return;
    depend_on_usage(claimant, &of_type->whole, &type->type, write);
    depend_on_usage(claimant, &of_type->columns, &type->type, write);
    if (write) of_type->whole = of_type->columns = (usage){0};
    add_use(claimant, &of_type->whole, write);
}

void tw_claim_type_now(tw_world *world, tw_type_record *type, bool write) {
    tw_claimant claimant = tw_main_claimant(world);
    struct tw_type_usage *of_type = usage_of_type(&claimant, type);
    unsigned wanted = write ? CLEARED_WRITE : CLEARED_READ;
    if (!of_type || (of_type->cleared >= wanted && of_type->cleared_node == claimant.node)) return;
    tw_claim_type(&claimant, type, write);
    of_type->cleared = wanted;
    of_type->cleared_node = claimant.node;
}
