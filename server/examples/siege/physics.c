/* Chipmunk moves the bodies. Its solver keeps contacts from step to step, which no snapshot holds, so the system is
 * recorded. The components stay the truth: the space follows whoever else creates, moves or destroys a body. */
#include "siege.h"

#include <chipmunk/chipmunk.h>
#include <stdlib.h>
#include <string.h>

/* An entity's double in the space. */
typedef struct {
    tw_entity entity;
    cpBody *body; /* Null for none. */
    cpShape *shape;
    Body written;  /* What this system last left in the component. */
    uint64_t seen; /* The last tick in which the entity had a body. */
} Proxy;

typedef struct {
    cpSpace *space;
    cpShape *cliffs[2];
    Proxy *proxies; /* By the entity's index. */
    size_t capacity;
} Physics;

TW_QUERY(Bodies, (write, Body, body), (read, Shape, shape));

static void remove_proxy(Physics *physics, Proxy *proxy) {
    if (!proxy->body) return;
    cpSpaceRemoveShape(physics->space, proxy->shape);
    cpSpaceRemoveBody(physics->space, proxy->body);
    cpShapeFree(proxy->shape);
    cpBodyFree(proxy->body);
    *proxy = (Proxy){0};
}

static void free_space(tw_update *update) {
    Physics *physics = update->context;
    if (!physics->space) return;
    cpSpaceFree(physics->space);
    for (size_t i = 0; i < physics->capacity; i++) {
        cpShapeFree(physics->proxies[i].shape);
        cpBodyFree(physics->proxies[i].body);
    }
    for (int side = 0; side < 2; side++) cpShapeFree(physics->cliffs[side]);
    free(physics->proxies);
    *physics = (Physics){0};
}

/* Only the cliffs: the update that follows finds every body new. */
static void rebuild_space(tw_update *update) {
    free_space(update);
    Physics *physics = update->context;
    cpSpace *space = physics->space = cpSpaceNew();
    cpSpaceSetGravity(space, cpv(0, -10));
    cpFloat edge = CHASM + TW_SINGLETON(update->world, Cliffs)->width;
    const cpBB boxes[] = {{-edge, -5, -CHASM, 0}, {CHASM, -5, edge, 0}};
    for (int side = 0; side < 2; side++) {
        physics->cliffs[side] = cpSpaceAddShape(space, cpBoxShapeNew2(cpSpaceGetStaticBody(space), boxes[side], 0));
        cpShapeSetFriction(physics->cliffs[side], 0.6);
    }
}

static Proxy *proxy_of(Physics *physics, tw_entity entity) {
    size_t index = (uint32_t)entity.id;
    if (index >= physics->capacity) {
        size_t capacity = 2 * index + 1;
        Proxy *grown = realloc(physics->proxies, capacity * sizeof *grown);
        if (!grown) abort(); /* As Chipmunk would, a moment later. */
        memset(grown + physics->capacity, 0, (capacity - physics->capacity) * sizeof *grown);
        physics->proxies = grown;
        physics->capacity = capacity;
    }
    return &physics->proxies[index];
}

static void place(cpBody *body, const Body *at) {
    cpBodySetPosition(body, cpv(at->x, at->y));
    cpBodySetAngle(body, at->angle);
    cpBodySetVelocity(body, cpv(at->vx, at->vy));
    cpBodySetAngularVelocity(body, at->spin);
}

static Proxy create_proxy(cpSpace *space, tw_entity entity, const Body *at, const Shape *form) {
    cpFloat mass = cpfclamp(form->mass, 0.1, 1000);
    cpFloat moment = form->round ? cpMomentForCircle(mass, 0, 0.5, cpvzero) : cpMomentForBox(mass, 1, 1);
    cpBody *body = cpSpaceAddBody(space, cpBodyNew(mass, moment));
    place(body, at);
    cpShape *shape = form->round ? cpCircleShapeNew(body, 0.5, cpvzero) : cpBoxShapeNew(body, 1, 1, 0);
    cpShapeSetFriction(shape, 0.6);
    return (Proxy){entity, body, cpSpaceAddShape(space, shape), *at};
}

static bool is_same(const Body *a, const Body *b) {
    return a->x == b->x && a->y == b->y && a->angle == b->angle && a->vx == b->vx && a->vy == b->vy &&
           a->spin == b->spin;
}

static void read_bodies(tw_chunk *chunk) {
    Physics *physics = chunk->context;
    Bodies b = Bodies_view(chunk);
    TW_EACH(chunk, i) {
        Proxy *proxy = proxy_of(physics, chunk->entities[i]);
        if (proxy->entity.id != chunk->entities[i].id) {
            remove_proxy(physics, proxy);
            *proxy = create_proxy(physics->space, chunk->entities[i], &b.body[i], &b.shape[i]);
        } else if (!is_same(&proxy->written, &b.body[i])) {
            place(proxy->body, &b.body[i]);
        }
        proxy->seen = chunk->tick;
    }
    chunk->unchanged = true;
}

static void write_bodies(tw_chunk *chunk) {
    Bodies b = Bodies_view(chunk);
    TW_EACH(chunk, i) {
        Proxy *proxy = proxy_of(chunk->context, chunk->entities[i]);
        cpVect at = cpBodyGetPosition(proxy->body), velocity = cpBodyGetVelocity(proxy->body);
        b.body[i] = proxy->written = (Body){.x = (float)at.x,
                                            .y = (float)at.y,
                                            .angle = (float)cpBodyGetAngle(proxy->body),
                                            .vx = (float)velocity.x,
                                            .vy = (float)velocity.y,
                                            .spin = (float)cpBodyGetAngularVelocity(proxy->body)};
    }
}

static void step_space(tw_update *update) {
    Physics *physics = update->context;
    tw_query *bodies = tw_system_query(update->system, &Bodies_query);
    tw_query_each(bodies, read_bodies, physics);
    for (size_t i = 0; i < physics->capacity; i++) {
        if (physics->proxies[i].seen != update->tick) remove_proxy(physics, &physics->proxies[i]);
    }
    cpSpaceStep(physics->space, update->dt);
    tw_query_each(bodies, write_bodies, physics);
}

void physics_setup(tw_world *world) {
    tw_system_add(world, &(tw_system_desc){.name = "Physics",
                                           .update = step_space,
                                           .queries = {&Bodies_query},
                                           .lookups = {{.type = &Cliffs_type}},
                                           .require_types = {&Cliffs_type},
                                           .context_size = sizeof(Physics),
                                           .recorded = true,
                                           .on_rebuild = rebuild_space,
                                           .on_destroy = free_space});
}
