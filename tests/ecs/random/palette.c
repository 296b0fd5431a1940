/* The descriptions of the random tests' types. */
#include "palette.h"

#include <string.h>

typedef struct Plain {
    int32_t number;
} Plain, Switch, TrackedSwitch, SwitchedList, Cell, Team, Area, Handle;
typedef item Pointer, Tracked, List, Trail;

typedef struct Wide {
    int32_t number;
    uint8_t ballast[MAX_VALUE_SIZE - sizeof(int32_t)];
} Wide;

TW_COMPONENT(Plain, (number));
TW_COMPONENT(Pointer, (number), (target));
TW_COMPONENT(Wide, (number), (ballast));
TW_COMPONENT_WITH(Switch, TW_ENABLEABLE, (number));
TW_COMPONENT_WITH(Tracked, TW_TRACK_ROWS, (number), (target));
TW_COMPONENT_WITH(TrackedSwitch, TW_TRACK_ROWS | TW_ENABLEABLE, (number));
TW_TAG(Tag);
TW_TAG_WITH(Flag, TW_ENABLEABLE);
TW_BUFFER(List, 2, (number), (target));
TW_BUFFER_WITH(SwitchedList, TW_ENABLEABLE, 1, (number));
TW_SHARED(Cell, (number));
TW_SHARED(Team, (number));
TW_CHUNK_COMPONENT(Area, (number));
TW_COMPONENT_WITH(Handle, TW_CLEANUP | TW_ENABLEABLE, (number));
TW_BUFFER_WITH(Trail, TW_CLEANUP, 1, (number), (target));

const tw_type *const palette[TYPE_COUNT] = {
    &Plain_type, &Pointer_type, &Wide_type,  &Switch_type,       &Tracked_type,     &TrackedSwitch_type,
    &Tag_type,   &Flag_type,    &List_type,  &SwitchedList_type, &Cell_type,        &Team_type,
    &Area_type,  &Handle_type,  &Trail_type, &tw_prefab_type,    &tw_disabled_type, &tw_linked_type,
};

static size_t target_offset(int type) { return type == LINKED ? 0 : offsetof(item, target); }

void encode_item(int type, item value, void *bytes) {
    if (type == WIDE) memset(bytes, value.number, sizeof(Wide));
    if (type != LINKED) memcpy(bytes, &value.number, sizeof value.number);
    if (holds_entity(type)) memcpy((char *)bytes + target_offset(type), &value.target, sizeof value.target);
}

item decode_item(int type, const void *bytes) {
    item value = {0};
    if (type != LINKED) memcpy(&value.number, bytes, sizeof value.number);
    if (holds_entity(type)) memcpy(&value.target, (const char *)bytes + target_offset(type), sizeof value.target);
    return value;
}

tw_error register_palette(tw_world *world) {
    for (int type = 0; type < TYPE_COUNT; type++) {
        if (!tw_type_register(world, palette[type])) return tw_world_last_error(world).error;
    }
    tw_error error = tw_write_group_add(world, &Plain_type, &Tag_type);
    return error ? error : tw_write_group_add(world, &Plain_type, &Switch_type);
}
