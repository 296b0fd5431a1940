/* The Hierarchy system: brings PreviousParent and Children in line with Parent.
 *
 * An entity is in its parent's Children exactly when its PreviousParent names that parent, and those links never form a
 * cycle. Each step keeps that true even if memory runs out; the next update then looks at every Parent again. */
#include "entity_list.h"

#include <stdlib.h>
#include <tickwire/hierarchy.h>
#include <tickwire/system.h>
#include <tickwire/typed.h>

#define EVERYWHERE (TW_INCLUDE_PREFABS | TW_INCLUDE_DISABLED)

TW_QUERY_WITH(Reparented, EVERYWHERE, (changed, tw_parent, parent), (optional, tw_previous_parent, previous));
TW_QUERY_WITH(Unparented, EVERYWHERE, (all, tw_previous_parent), (absent, tw_parent));
TW_QUERY_WITH(Parents, EVERYWHERE | TW_ORDER_CHANGED, (read, tw_child, children));

typedef struct hierarchy {
    tw_entity_list moved;       /* Entities whose Parent is not their PreviousParent. */
    tw_entity_list old_parents; /* Parents whose Children have to be looked at. */
    bool incomplete;
} hierarchy;

static tw_entity listed_parent(tw_world *world, tw_entity entity) {
    const tw_previous_parent *previous = TW_TRY_GET(world, entity, tw_previous_parent);
    return previous ? previous->entity : TW_NULL_ENTITY;
}

static void note(hierarchy *h, tw_world *world, tw_entity_list *list, tw_entity entity) {
    if (!h->incomplete && !tw_entity_list_push(world, list, entity)) h->incomplete = true;
}

static void note_moved(hierarchy *h, tw_world *world, tw_entity child) {
    tw_entity parent = listed_parent(world, child);
    if (parent.id) note(h, world, &h->old_parents, parent);
    note(h, world, &h->moved, child);
}

static void find_reparented(tw_chunk *chunk) {
    Reparented r = Reparented_view(chunk);
    TW_EACH(chunk, i) {
        bool same = r.previous ? r.previous[i].entity.id && r.previous[i].entity.id == r.parent[i].entity.id
                               : !r.parent[i].entity.id;
        if (!same) note_moved(chunk->context, chunk->world, r.entities[i]);
    }
}

static void find_unparented(tw_chunk *chunk) {
    TW_EACH(chunk, i) note_moved(chunk->context, chunk->world, chunk->entities[i]);
}

static void find_orphans(tw_chunk *chunk) {
    if (tw_entity_is_alive(chunk->world, chunk->entities[0])) return;
    hierarchy *h = chunk->context;
    Parents p = Parents_view(chunk);
    TW_EACH(chunk, i) {
        const tw_buffer *children = &p.children[i].buffer;
        note(h, chunk->world, &h->old_parents, p.entities[i]);
        for (uint32_t c = 0; c < children->count; c++) {
            tw_entity child = TW_BUFFER_ITEMS(children, tw_child)[c].entity;
            if (tw_entity_exists(chunk->world, child)) note_moved(h, chunk->world, child);
        }
    }
}

/* Drops the children that left, in one pass however many they are. */
static void prune_children(tw_world *world, tw_entity parent) {
    if (!TW_HAS(world, parent, tw_child)) return;
    tw_buffer *buffer = &TW_MODIFY(world, parent, tw_child)->buffer;
    tw_child *children = TW_BUFFER_ITEMS(buffer, tw_child);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < buffer->count; i++) {
        if (listed_parent(world, children[i].entity).id == parent.id) children[kept++] = children[i];
    }
    tw_buffer_resize(world, &tw_child_type, buffer, kept);
}

/* Takes every moved entity out of its old list before any joins a new one, so that a parent and its child can swap
 * places in one update. */
static void detach(hierarchy *h, tw_world *world) {
    for (uint32_t i = 0; i < h->moved.count; i++) {
        tw_entity child = h->moved.items[i];
        if (TW_HAS(world, child, tw_previous_parent)) TW_SET(world, child, tw_previous_parent, {TW_NULL_ENTITY});
    }
    if (h->old_parents.count) qsort(h->old_parents.items, h->old_parents.count, sizeof(tw_entity), tw_entity_compare);
    for (uint32_t i = 0; i < h->old_parents.count; i++) {
        if (i == 0 || h->old_parents.items[i].id != h->old_parents.items[i - 1].id)
            prune_children(world, h->old_parents.items[i]);
    }
}

static bool closes_cycle(tw_world *world, tw_entity child, tw_entity parent) {
    if (!TW_HAS(world, child, tw_child)) return child.id == parent.id;
    /* The bound matters only if someone else wrote PreviousParent. */
    for (uint32_t steps = tw_world_inspect(world).entities; parent.id && steps; steps--) {
        if (parent.id == child.id) return true;
        parent = listed_parent(world, parent);
    }
    return parent.id;
}

static tw_error join(tw_world *world, tw_entity child, tw_entity parent) {
    tw_error error = TW_ADD_ZERO(world, child, tw_previous_parent);
    if (!error) error = TW_ADD_ZERO(world, parent, tw_child);
    if (!error) error = TW_PUSH(world, parent, tw_child, {child});
    return error ? error : TW_SET(world, child, tw_previous_parent, {parent});
}

static tw_error attach(tw_world *world, tw_entity child) {
    /* One that is noted twice has been dealt with. */
    if (!tw_entity_exists(world, child) || listed_parent(world, child).id) return TW_OK;
    const tw_parent *wanted = TW_TRY_GET(world, child, tw_parent);
    tw_entity parent = wanted ? wanted->entity : TW_NULL_ENTITY;
    if (!parent.id) return TW_REMOVE(world, child, tw_previous_parent);

    if (tw_entity_is_alive(world, parent)) {
        if (!closes_cycle(world, child, parent)) return join(world, child, parent);
        tw_fail(world, TW_ERROR_INVALID, "the Parent of entity %llu, %llu, would close a cycle, and is removed",
                (unsigned long long)child.id, (unsigned long long)parent.id);
    }
    const tw_type *links[] = {&tw_parent_type, &tw_previous_parent_type};
    return tw_entities_change(world, &child, 1, &(tw_change){.remove = links, .remove_count = 2});
}

/* This is what lets a destroyed parent go at last. */
static tw_error drop_if_childless(tw_world *world, tw_entity parent) {
    const tw_child_row *children = TW_TRY_GET(world, parent, tw_child);
    return children && !children->buffer.count ? TW_REMOVE(world, parent, tw_child) : TW_OK;
}

static void find(tw_update *update, const tw_query_desc *desc, tw_chunk_function *function, bool everything) {
    hierarchy *h = update->context;
    tw_query *query = tw_system_query(update->system, desc);
    if (everything) tw_query_set_since(query, 0);
    if (tw_query_each(query, function, h)) h->incomplete = true;
}

static void update_hierarchy(tw_update *update) {
    hierarchy *h = update->context;
    bool everything = h->incomplete;
    h->incomplete = false;
    h->moved.count = h->old_parents.count = 0;
    find(update, &Reparented_query, find_reparented, everything);
    find(update, &Unparented_query, find_unparented, everything);
    find(update, &Parents_query, find_orphans, everything);
    if (h->incomplete) return;

    detach(h, update->world);
    for (uint32_t i = 0; i < h->moved.count; i++) {
        if (attach(update->world, h->moved.items[i])) h->incomplete = true;
    }
    for (uint32_t i = 0; i < h->old_parents.count; i++) {
        if (drop_if_childless(update->world, h->old_parents.items[i])) h->incomplete = true;
    }
}

static void destroy_hierarchy(tw_update *update) {
    hierarchy *h = update->context;
    tw_world_free(update->world, h->moved.items);
    tw_world_free(update->world, h->old_parents.items);
}

tw_error tw_hierarchy_add(tw_world *world, const char *group) {
    tw_system_desc desc = {
        .name = "Hierarchy",
        .group = group,
        .update = update_hierarchy,
        .queries = {&Reparented_query, &Unparented_query, &Parents_query},
        .lookups = {{.type = &tw_parent_type, .flags = TW_WRITE},
                    {.type = &tw_previous_parent_type, .flags = TW_WRITE},
                    {.type = &tw_child_type, .flags = TW_WRITE}},
        .context_size = sizeof(hierarchy),
        .on_destroy = destroy_hierarchy,
    };
    return tw_system_add(world, &desc) ? TW_OK : tw_world_last_error(world).error;
}
