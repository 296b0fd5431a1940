/* The update of every recorded system. It stands alone among the jobs, so that all that is written meanwhile is its
 * own. */
#include "schedule/job.h"
#include "schedule/runner.h"
#include "schedule/system.h"
#include "transcript/transcript.h"
#include "workers/guard.h"

static void run_for_real(tw_update *update) {
    tw_system *system = update->system;
    const tw_system_desc *desc = &system->desc;
    if (!system->is_current && desc->on_rebuild) desc->on_rebuild(update);
    system->is_current = true;
    tw_pass pass;
    if (desc->update) desc->update(update);
    else if (!desc->parallel && !desc->on_worker) tw_query_run(system->queries[0], system->each_chunk, system->context);
    else if (!tw_pass_of_system(&pass, system)) tw_job_launch_systems(system->world, &pass, 1);
    tw_jobs_sync(system->world, "a recorded system");
}

void tw_recorded_update(tw_update *update) {
    tw_system *system = update->system;
    tw_world *world = system->world;
    const tw_transcriber *transcriber = &world->transcripts.transcriber;
    tw_jobs_sync(world, "a recorded system");
    tw_transcript recorded = transcriber->fetch ? transcriber->fetch(transcriber->context, system) : (tw_transcript){0};
    if (recorded.data && tw_transcript_replay(system, recorded)) {
        system->is_current = false;
    } else if (transcriber->keep) {
        tw_main_commands_open(world, system); /* Those of on_start, which a replay runs too, stay out. */
        tw_transcript_start start = tw_transcript_begin(system);
        run_for_real(update);
        transcriber->keep(transcriber->context, system, tw_transcript_end(system, &start));
    } else {
        run_for_real(update);
    }
}
