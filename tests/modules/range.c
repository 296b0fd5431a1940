/* A shooting range for lag compensation. A small target circles at 10 units a tick, and each shot is judged twice: by
 * what the shooter saw, and by the present. */
#include <math.h>
#include <tickwire/rewind.h>

#define TARGET_RADIUS 4.0f

typedef struct {
    float x, y;
} Position;
typedef struct {
    float x, y;
    uint32_t shot; /* Rises with each. */
} Trigger;
typedef struct {
    uint32_t last_shot, shots, hits, hits_in_present;
    float most_lag;
} Score;
TW_COMPONENT(Position, (x), (y));
TW_COMPONENT(Trigger, (x), (y), (shot));
TW_COMPONENT(Score, (last_shot), (shots), (hits), (hits_in_present), (most_lag));
TW_TAG(Target);

typedef struct {
    tw_rewind *past;
} Range;

TW_QUERY(Targets, (write, Position, position), (all, Target));

static void circle(tw_chunk *chunk) {
    Targets t = Targets_view(chunk);
    float angle = (float)chunk->tick / 50;
    TW_EACH(chunk, i) t.position[i] = (Position){500 * cosf(angle), 500 * sinf(angle)};
}

TW_QUERY(Shooters, (read, Trigger, trigger), (read, tw_input_lag, lag), (write, Score, score),
         (lookup, tw_rewind_record));

static void judge(tw_chunk *chunk) {
    Shooters s = Shooters_view(chunk);
    const tw_rewind *past = ((const Range *)tw_module_context(chunk->world))->past;
    TW_EACH(chunk, i) {
        Score *score = &s.score[i];
        if (s.trigger[i].shot <= score->last_shot) continue;
        tw_vec3 aim = {s.trigger[i].x, s.trigger[i].y, 0};
        tw_spatial_hit hit;
        score->last_shot = s.trigger[i].shot;
        score->shots++;
        score->hits += tw_rewind_nearest(past, (double)chunk->tick - s.lag[i].ticks, aim, TARGET_RADIUS, &hit, 1);
        score->hits_in_present += tw_rewind_nearest(past, (double)chunk->tick, aim, TARGET_RADIUS, &hit, 1);
        score->most_lag = fmaxf(score->most_lag, s.lag[i].ticks);
    }
}

static void join(tw_world *world, tw_entity player) {
    tw_entity_add(world, player, &Position_type, NULL);
    tw_entity_add(world, player, &Score_type, NULL);
}

static void setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Circle", .query = &Targets_query, .each_chunk = circle});
    tw_system_add(world,
                  &(tw_system_desc){.name = "Judge", .query = &Shooters_query, .each_chunk = judge, .parallel = true});
    tw_play_setup(
        world, &(tw_play_desc){.input = {&Trigger_type}, .on_join = join, .position = &Position_type, .radius = 600});
    tw_play_replicate(world, &(tw_play_type){&Position_type, {{"x", -512, 511, 1.0 / 16}, {"y", -512, 511, 1.0 / 16}}});
    tw_play_replicate(world, &(tw_play_type){&Target_type});
    tw_play_replicate(world, &(tw_play_type){&Score_type});
    Range *range = tw_module_context(world);
    double seconds = tw_parameter_number(world, "seconds", 0.5, 0.01, 4);
    range->past = tw_rewind_add(world, &(tw_rewind_desc){{&Position_type}, &Targets_query, seconds});
}

static void populate(tw_world *world) {
    tw_entity_set_name(world, TW_SPAWN(world, TW_ZERO(Position), TW_ZERO(Target)), "target");
}

TW_MODULE(.name = "range", .setup = setup, .populate = populate, .context_size = sizeof(Range));
