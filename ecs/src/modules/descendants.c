/* Destroying an entity with its descendants. A parent's Children are as the Hierarchy system last saw them, so they are
 * corrected by the Parents that have changed since. */
#include "entity_list.h"

#include <stdlib.h>
#include <tickwire/hierarchy.h>
#include <tickwire/observe.h>
#include <tickwire/typed.h>

TW_QUERY_WITH(Reparented, TW_INCLUDE_PREFABS | TW_INCLUDE_DISABLED, (changed, tw_parent, parent),
              (optional, tw_previous_parent, previous));

typedef struct link {
    tw_entity parent;
    tw_entity child;
} link;

typedef struct search {
    tw_world *world;
    link *unlisted; /* The links that no Children buffer has yet, by parent. */
    uint32_t unlisted_count, unlisted_capacity;
    tw_entity_list found;
    bool failed;
} search;

static void note_unlisted(tw_chunk *chunk) {
    search *s = chunk->context;
    Reparented r = Reparented_view(chunk);
    TW_EACH(chunk, i) {
        if (s->failed || (r.previous && r.previous[i].entity.id == r.parent[i].entity.id)) continue;
        link *links =
            tw_world_reserve(s->world, s->unlisted, &s->unlisted_capacity, s->unlisted_count + 1, sizeof *links);
        s->failed = !links;
        if (!links) return;
        s->unlisted = links;
        links[s->unlisted_count++] = (link){r.parent[i].entity, r.entities[i]};
    }
}

static int compare_links(const void *a, const void *b) {
    const link *left = a, *right = b;
    int order = tw_entity_compare(&left->parent, &right->parent);
    return order ? order : tw_entity_compare(&left->child, &right->child);
}

static void list_unlisted(search *s) {
    tw_query *query = tw_query_create(s->world, &Reparented_query);
    if (query) tw_query_set_since(query, tw_system_inspect(tw_system_find(s->world, "Hierarchy")).last_version);
    if (!query || tw_query_each(query, note_unlisted, s)) s->failed = true;
    tw_query_destroy(query);
    if (s->unlisted_count) qsort(s->unlisted, s->unlisted_count, sizeof(link), compare_links);
}

/* An entity has one parent, so the only cycle that the search can meet leads back to its start. */
static void add_child(search *s, tw_entity parent, tw_entity child) {
    const tw_parent *actual = TW_TRY_GET(s->world, child, tw_parent);
    if (s->failed || !actual || actual->entity.id != parent.id || child.id == s->found.items[0].id) return;
    s->failed = !tw_entity_list_push(s->world, &s->found, child);
}

static void add_children(search *s, tw_entity parent) {
    const tw_child_row *children = TW_TRY_GET(s->world, parent, tw_child);
    for (uint32_t i = 0; children && i < children->buffer.count; i++)
        add_child(s, parent, TW_BUFFER_ITEMS(&children->buffer, tw_child)[i].entity);
    uint32_t low = 0;
    for (uint32_t high = s->unlisted_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (s->unlisted[middle].parent.id < parent.id) low = middle + 1;
        else high = middle;
    }
    for (; low < s->unlisted_count && s->unlisted[low].parent.id == parent.id; low++)
        add_child(s, parent, s->unlisted[low].child);
}

tw_error tw_hierarchy_destroy(tw_world *world, tw_entity entity) {
    search s = {.world = world};
    s.failed = !tw_entity_list_push(world, &s.found, entity);
    if (!s.failed) list_unlisted(&s);
    for (uint32_t i = 0; !s.failed && i < s.found.count; i++) add_children(&s, s.found.items[i]);
    tw_error error =
        s.failed ? tw_world_last_error(world).error : tw_entities_destroy(world, s.found.items, s.found.count);
    tw_world_free(world, s.unlisted);
    tw_world_free(world, s.found.items);
    return error;
}
