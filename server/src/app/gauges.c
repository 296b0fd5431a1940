/* Copies the world's figures a few times a second, and writes them in Prometheus's format. */
#include "app/gauges.h"

#include <string.h>
#include <tickwire/inspect.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "loop/hooks.h"

#define PERIOD (250 * TW_MILLISECOND)

void tw_gauges_init(tw_gauges *gauges) {
    *gauges = (tw_gauges){0};
    pthread_mutex_init(&gauges->mutex, NULL);
}

void tw_gauges_free(tw_gauges *gauges) {
    pthread_mutex_destroy(&gauges->mutex);
    tw_bytes_free(&gauges->systems);
}

static void copy_figures(void *context, tw_stage *stage) {
    tw_gauges *gauges = context;
    int64_t now = tw_monotonic_ns();
    if (gauges->revision == tw_stage_inspect(stage).revision || (now < gauges->due && !tw_stage_is_paused(stage)))
        return;
    /* The tick never waits for a scrape. */
    if (pthread_mutex_trylock(&gauges->mutex) != 0) return;
    gauges->revision = tw_stage_inspect(stage).revision;
    gauges->due = now + PERIOD;
    gauges->world = tw_world_inspect(tw_stage_world(stage));
    gauges->archetypes = tw_archetype_count(tw_stage_world(stage));
    gauges->skipped = tw_stage_inspect(stage).skipped;
    gauges->systems.size = 0;
    tw_system *system;
    for (uint32_t index = 0; (system = tw_system_at(tw_stage_world(stage), index)); index++) {
        tw_system_info info = tw_system_inspect(system);
        if (info.kind == TW_SYSTEM_GROUP) continue;
        tw_bytes_append(&gauges->systems, &info.time_ns, sizeof info.time_ns);
        tw_bytes_append(&gauges->systems, info.name, strlen(info.name) + 1);
    }
    if (gauges->systems.failed) tw_bytes_free(&gauges->systems);
    pthread_mutex_unlock(&gauges->mutex);
}

static void write_metrics(void *context, tw_bytes *out) {
    tw_gauges *gauges = context;
    pthread_mutex_lock(&gauges->mutex);
    tw_metrics_gauge(out, "entities", "Entities in the live world.", gauges->world.entities);
    tw_metrics_gauge(out, "archetypes", "Archetypes in the live world.", gauges->archetypes);
    tw_metrics_gauge(out, "chunks", "Chunks that have entities.", gauges->world.chunks);
    tw_metrics_gauge(out, "world_memory_bytes", "Memory that the live world holds.", (double)gauges->world.memory);
    tw_metrics_begin(out, "commands_skipped_total", "counter", "Commands that could not be applied.");
    tw_metrics_sample(out, "commands_skipped_total", "reason", "memory", (double)gauges->skipped.for_memory);
    tw_metrics_sample(out, "commands_skipped_total", "reason", "other", (double)gauges->skipped.others);
    tw_metrics_begin(out, "system_seconds", "gauge", "Each system's time in a recent tick, on all threads.");
    for (size_t at = 0; at < gauges->systems.size;) {
        uint64_t time_ns;
        memcpy(&time_ns, gauges->systems.data + at, sizeof time_ns);
        const char *name = (const char *)gauges->systems.data + at + sizeof time_ns;
        tw_metrics_sample(out, "system_seconds", "system", name, (double)time_ns / TW_SECOND);
        at += sizeof time_ns + strlen(name) + 1;
    }
    pthread_mutex_unlock(&gauges->mutex);
}

void tw_gauges_attach(tw_gauges *gauges, tw_stage *stage, tw_rpc *rpc) {
    copy_figures(gauges, stage);
    tw_stage_attach(stage, TW_HOOKS_METRICS, &(tw_stage_hooks){.context = gauges, .on_turn = copy_figures});
    tw_rpc_add_metrics(rpc, write_metrics, gauges);
}
