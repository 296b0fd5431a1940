/* Compares one entity's component with a copy of it. */
#include "stepping/watchpoint.h"

#include <string.h>

static bool leaf_differs(void *context, const tw_field_place *leaf) {
    const uint8_t *const *sides = context;
    return !tw_leaf_equal(leaf, sides[0], sides[1]);
}

bool tw_component_data_differs(const tw_type *type, const tw_field_place *place, tw_component_data left,
                               tw_component_data right) {
    if (left.present != right.present || left.count != right.count) return true;
    for (size_t i = 0; type->size && i < left.count; i++) {
        const uint8_t *sides[2] = {left.bytes + i * type->size, right.bytes + i * type->size};
        if (memcmp(sides[0] + place->offset, sides[1] + place->offset, place->size) != 0 &&
            tw_place_find_leaf(place, leaf_differs, sides))
            return true;
    }
    return false;
}

bool tw_watchpoint_changed(const tw_watchpoint *watchpoint, tw_world *world) {
    const tw_path *path = &watchpoint->path;
    tw_component_data now = tw_component_data_of_entity(world, watchpoint->entity, path->component);
    return tw_component_data_differs(path->component, &path->place, watchpoint->data, now);
}

void tw_watchpoint_update(tw_watchpoint *watchpoint, tw_world *world) {
    const tw_type *type = watchpoint->path.component;
    tw_component_data data = tw_component_data_of_entity(world, watchpoint->entity, type);
    watchpoint->storage.size = 0;
    if (data.present) tw_bytes_append(&watchpoint->storage, data.bytes, (size_t)data.count * type->size);
    data.bytes = watchpoint->storage.data;
    watchpoint->data = data;
    if (watchpoint->storage.failed) tw_watchpoint_free(watchpoint);
}

tw_value *tw_watchpoint_value(const tw_watchpoint *watchpoint, tw_document *document) {
    const tw_path *path = &watchpoint->path;
    return tw_read_data(&(tw_encoder){.document = document}, path->component, &path->place, watchpoint->data);
}

void tw_watchpoint_free(tw_watchpoint *watchpoint) {
    tw_bytes_free(&watchpoint->storage);
    watchpoint->data = (tw_component_data){0};
}
