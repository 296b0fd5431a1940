/* The Transform system. Roots are worked out in parallel, by the chunk. Then one job after another marks the children
 * that changed or whose parent did, and walks down from the topmost marks. So a tree at rest costs nothing by the
 * entity, and no entity is worked out twice. */
#include "entity_list.h"

#include <math.h>
#include <tickwire/job.h>
#include <tickwire/transform.h>
#include <tickwire/typed.h>

#define OURS (TW_FILTER_WRITE_GROUPS | TW_ORDER_CHANGED)

TW_QUERY_WITH(Roots, OURS, (write, tw_local_to_world, matrix), (changed, tw_local_transform, local),
              (optional_changed, tw_local_axis_scale, axis_scale), (absent, tw_previous_parent));
/* Its write term is what makes it filter the write group. */
TW_QUERY_WITH(Descendants, OURS, (write, tw_local_to_world), (changed, tw_local_transform),
              (optional_changed, tw_local_axis_scale), (changed, tw_previous_parent));
TW_QUERY_WITH(Ancestors, TW_ORDER_CHANGED | TW_INCLUDE_DISABLED, (read, tw_child, children),
              (optional_changed, tw_local_to_world));

typedef struct transform {
    const tw_query *descendants;
    uint32_t entity_count;
    bool has_axis_scales; /* Some entity has one. */
    tw_entity_list marked;
    tw_entity_list stack;
    bool *marks; /* By entity index; all false between updates. */
    uint32_t mark_count;
    bool incomplete; /* Memory ran out, so the next update works out everything. */
} transform;

tw_quat tw_quat_from_axis(tw_vec3 axis, float radians) {
    float length = sqrtf(axis.x * axis.x + axis.y * axis.y + axis.z * axis.z);
    if (length == 0) return (tw_quat){0, 0, 0, 1};
    float sine = sinf(radians / 2) / length;
    return (tw_quat){axis.x * sine, axis.y * sine, axis.z * sine, cosf(radians / 2)};
}

static tw_vec3 transform_direction(const tw_local_to_world *m, tw_vec3 v) {
    return (tw_vec3){m->x_axis.x * v.x + m->y_axis.x * v.y + m->z_axis.x * v.z,
                     m->x_axis.y * v.x + m->y_axis.y * v.y + m->z_axis.y * v.z,
                     m->x_axis.z * v.x + m->y_axis.z * v.y + m->z_axis.z * v.z};
}

tw_vec3 tw_transform_point(const tw_local_to_world *matrix, tw_vec3 point) {
    tw_vec3 turned = transform_direction(matrix, point);
    return (tw_vec3){turned.x + matrix->position.x, turned.y + matrix->position.y, turned.z + matrix->position.z};
}

static tw_local_to_world matrix_of(const tw_local_transform *local) {
    float x = local->rotation.x, y = local->rotation.y, z = local->rotation.z, w = local->rotation.w;
    float norm = x * x + y * y + z * z + w * w;
    float scale = local->scale;
    float s = norm > 0 ? 2 / norm * scale : 0;
    return (tw_local_to_world){
        {scale - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)},
        {s * (x * y - z * w), scale - s * (x * x + z * z), s * (y * z + x * w)},
        {s * (x * z + y * w), s * (y * z - x * w), scale - s * (x * x + y * y)},
        local->position,
    };
}

static tw_vec3 scaled(tw_vec3 v, float factor) { return (tw_vec3){v.x * factor, v.y * factor, v.z * factor}; }

static void stretch(tw_local_to_world *matrix, tw_local_axis_scale scale) {
    matrix->x_axis = scaled(matrix->x_axis, scale.x);
    matrix->y_axis = scaled(matrix->y_axis, scale.y);
    matrix->z_axis = scaled(matrix->z_axis, scale.z);
}

static tw_vec3 cross(tw_vec3 a, tw_vec3 b) {
    return (tw_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

bool tw_transform_invert(const tw_local_to_world *matrix, tw_local_to_world *inverse) {
    /* The rows of the inverse are the cross products of the axes, over the determinant. */
    tw_vec3 x = cross(matrix->y_axis, matrix->z_axis), y = cross(matrix->z_axis, matrix->x_axis),
            z = cross(matrix->x_axis, matrix->y_axis);
    float factor = 1 / (matrix->x_axis.x * x.x + matrix->x_axis.y * x.y + matrix->x_axis.z * x.z);
    if (!isfinite(factor) || factor == 0) return false;
    tw_local_to_world result = {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}};
    stretch(&result, (tw_vec3){factor, factor, factor});
    result.position = scaled(transform_direction(&result, matrix->position), -1);
    *inverse = result;
    return true;
}

static tw_local_to_world compose(const tw_local_to_world *parent, const tw_local_to_world *child) {
    return (tw_local_to_world){transform_direction(parent, child->x_axis), transform_direction(parent, child->y_axis),
                               transform_direction(parent, child->z_axis), tw_transform_point(parent, child->position)};
}

static void update_roots(tw_chunk *chunk) {
    Roots r = Roots_view(chunk);
    TW_EACH(chunk, i) r.matrix[i] = matrix_of(&r.local[i]);
    if (!r.axis_scale) return;
    TW_EACH(chunk, i) stretch(&r.matrix[i], r.axis_scale[i]);
}

static bool is_marked(const transform *t, tw_entity entity) {
    return (uint32_t)entity.id < t->mark_count && t->marks[(uint32_t)entity.id];
}

static void mark(transform *t, tw_world *world, tw_entity entity) {
    if (t->incomplete || is_marked(t, entity)) return;
    bool *marks = tw_world_reserve(world, t->marks, &t->mark_count, (uint32_t)entity.id + 1, sizeof *marks);
    if (marks) t->marks = marks;
    if (marks && tw_entity_list_push(world, &t->marked, entity)) marks[(uint32_t)entity.id] = true;
    else t->incomplete = true;
}

static void mark_changed(tw_chunk *chunk) {
    TW_EACH(chunk, i) mark(chunk->context, chunk->world, chunk->entities[i]);
    chunk->unchanged = true;
}

static tw_entity parent_of(tw_world *world, tw_entity entity) {
    const tw_previous_parent *parent = TW_TRY_GET(world, entity, tw_previous_parent);
    return parent ? parent->entity : TW_NULL_ENTITY;
}

static void mark_children(tw_chunk *chunk) {
    transform *t = chunk->context;
    Ancestors a = Ancestors_view(chunk);
    TW_EACH(chunk, i) {
        const tw_buffer *children = &a.children[i].buffer;
        for (uint32_t c = 0; c < children->count; c++) {
            tw_entity child = TW_BUFFER_ITEMS(children, tw_child)[c].entity;
            if (tw_query_matches(t->descendants, child)) mark(t, chunk->world, child);
        }
    }
}

/* Whether the walk down from some other mark will reach the entity. The bound matters only if someone else wrote
 * PreviousParent; the same goes for the test of the child's parent below. */
static bool is_covered(const transform *t, tw_world *world, tw_entity entity) {
    for (uint32_t steps = t->entity_count; steps; steps--) {
        entity = parent_of(world, entity);
        if (!tw_query_matches(t->descendants, entity)) return false;
        if (is_marked(t, entity)) break;
    }
    return true;
}

static void update_child(const transform *t, tw_world *world, tw_entity child) {
    tw_local_to_world matrix = matrix_of(TW_GET(world, child, tw_local_transform));
    const tw_local_axis_scale *axis_scale = t->has_axis_scales ? TW_TRY_GET(world, child, tw_local_axis_scale) : NULL;
    if (axis_scale) stretch(&matrix, *axis_scale);
    const tw_local_to_world *parent = TW_TRY_GET(world, parent_of(world, child), tw_local_to_world);
    *TW_MODIFY(world, child, tw_local_to_world) = parent ? compose(parent, &matrix) : matrix;
}

static bool update_subtree(transform *t, tw_world *world, tw_entity entity) {
    for (t->stack.count = 0;; entity = t->stack.items[--t->stack.count]) {
        update_child(t, world, entity);
        const tw_child_row *children = TW_TRY_GET(world, entity, tw_child);
        for (uint32_t c = 0; children && c < children->buffer.count; c++) {
            tw_entity child = TW_BUFFER_ITEMS(&children->buffer, tw_child)[c].entity;
            if (!tw_query_matches(t->descendants, child) || parent_of(world, child).id != entity.id) continue;
            if (!tw_entity_list_push(world, &t->stack, child)) return false;
        }
        if (!t->stack.count) return true;
    }
}

static void clear_marks(transform *t) {
    for (uint32_t i = 0; i < t->marked.count; i++) t->marks[(uint32_t)t->marked.items[i].id] = false;
    t->marked.count = 0;
}

static void propagate(tw_batch *batch) {
    transform *t = batch->context;
    for (uint32_t i = 0; i < t->marked.count && !t->incomplete; i++) {
        tw_entity entity = t->marked.items[i];
        if (!is_covered(t, batch->world, entity)) t->incomplete = !update_subtree(t, batch->world, entity);
    }
    clear_marks(t);
}

static void update_transforms(tw_update *update) {
    transform *t = update->context;
    tw_query *descendants = tw_system_query(update->system, &Descendants_query);
    t->descendants = descendants;
    t->entity_count = tw_world_inspect(update->world).entities;
    t->has_axis_scales = tw_type_count_entities(update->world, &tw_local_axis_scale_type);
    if (t->incomplete) {
        tw_query_set_since(tw_system_query(update->system, &Roots_query), 0);
        tw_query_set_since(descendants, 0);
    }
    t->incomplete = false;

    /* Each job names the one before, since the last three share the marks. */
    const tw_job_desc jobs[] = {
        {.query = &Roots_query, .each_chunk = update_roots, .parallel = true},
        {.query = &Descendants_query, .each_chunk = mark_changed},
        {.query = &Ancestors_query, .each_chunk = mark_children},
        {.name = "Propagate",
         .run = propagate,
         .lookups = {{.type = &tw_local_to_world_type, .flags = TW_WRITE},
                     {.type = &tw_local_transform_type},
                     {.type = &tw_local_axis_scale_type},
                     {.type = &tw_previous_parent_type},
                     {.type = &tw_child_type}}},
    };
    tw_job previous = {0};
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        tw_job_desc job = jobs[i];
        job.no_commands = true;
        job.after[0] = previous;
        if (!tw_job_schedule(update, &job, &previous)) continue;
        tw_jobs_complete(update->world);
        t->incomplete = true;
        clear_marks(t);
        return;
    }
}

static void destroy_transforms(tw_update *update) {
    transform *t = update->context;
    tw_world_free(update->world, t->marked.items);
    tw_world_free(update->world, t->stack.items);
    tw_world_free(update->world, t->marks);
}

tw_error tw_transform_add(tw_world *world, const char *group) {
    tw_error error = tw_system_find(world, "Hierarchy") ? TW_OK : tw_hierarchy_add(world, group);
    if (error) return error;
    tw_system_desc desc = {
        .name = "Transform",
        .group = group,
        .after = {"Hierarchy"},
        .update = update_transforms,
        .queries = {&Roots_query, &Descendants_query, &Ancestors_query},
        .context_size = sizeof(transform),
        .on_destroy = destroy_transforms,
    };
    return tw_system_add(world, &desc) ? TW_OK : tw_world_last_error(world).error;
}
