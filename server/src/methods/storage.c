/* archetype.list and chunk.list. */
#include "methods/storage.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "methods/methods.h"
#include "methods/page.h"
#include "values/lookup.h"
#include "values/read.h"

#define COLUMN_ALIGNMENT 64

/* Returns the column's bytes in a chunk. */
static uint32_t describe_column(tw_value *columns, const char *name, uint32_t offset, uint32_t size,
                                uint32_t capacity) {
    uint32_t bytes = (size * capacity + COLUMN_ALIGNMENT - 1) / COLUMN_ALIGNMENT * COLUMN_ALIGNMENT;
    tw_value *column = tw_value_push_map(columns);
    tw_value_put_string(column, "component", name);
    tw_value_put_uint(column, "offset", offset);
    tw_value_put_uint(column, "size", size);
    tw_value_put_uint(column, "bytes", bytes);
    return bytes;
}

void tw_archetype_describe(tw_world *world, uint32_t archetype, tw_value *map) {
    tw_archetype_info info = tw_archetype_inspect(world, archetype);
    tw_value_put_uint(map, "id", archetype);
    tw_value *names = tw_value_put_array(map, "components");
    tw_value_put_uint(map, "capacity", info.capacity);
    tw_value_put_uint(map, "entities", info.entities);
    tw_value_put_uint(map, "chunks", info.chunks);
    tw_value *columns = tw_value_put_array(map, "columns"), *shared = tw_value_put_array(map, "shared");

    uint64_t row = sizeof(tw_entity);
    uint32_t offset = describe_column(columns, "entity", 0, sizeof(tw_entity), info.capacity);
    for (uint32_t i = 0; i < info.type_count; i++) {
        const tw_type *type = info.types[i];
        uint32_t size = tw_type_inspect(world, type).row_size;
        tw_value_push_string(names, type->name);
        if (type->kind == TW_KIND_SHARED) tw_value_push_string(shared, type->name);
        if (size) offset += describe_column(columns, type->name, offset, size, info.capacity);
        row += size;
    }
    uint64_t empty_rows = ((uint64_t)info.chunks * info.capacity - info.entities) * row;
    uint64_t padding = info.chunks * (info.chunk_size - info.capacity * row);
    tw_value_put_uint(map, "chunk_bytes", info.chunk_size);
    tw_value_put_uint(map, "bytes_used", info.entities * row);
    tw_value_put_uint(map, "bytes_wasted", empty_rows + padding);
    tw_value_put_uint(map, "wasted_rows", empty_rows);
    tw_value_put_uint(map, "wasted_padding", padding);
}

static void list_archetypes(tw_call *call) {
    tw_world *world = tw_call_world(call);
    tw_page page;
    if (!tw_page_begin(&page, call, "archetypes")) return;
    for (uint32_t archetype = 0; archetype < tw_archetype_count(world); archetype++) {
        tw_value *item = tw_page_next(&page);
        if (item) tw_archetype_describe(world, archetype, item);
    }
    tw_page_end(&page);
}

bool tw_archetype_check(tw_call *call, const tw_world *world, uint64_t archetype) {
    if (archetype < tw_archetype_count(world)) return true;
    tw_call_fail(call, TW_FAULT_NOT_FOUND, "there is no archetype %" PRIu64 ": the world has %u", archetype,
                 tw_archetype_count(world));
    return false;
}

void tw_chunk_describe_stamps(tw_stage *stage, uint32_t chunk, tw_value *map) {
    tw_archetype_info archetype =
        tw_archetype_inspect(tw_stage_world(stage), tw_chunk_inspect(tw_stage_world(stage), chunk).archetype);
    tw_value *versions = tw_value_put_map(map, "versions"), *authors = tw_value_put_map(map, "authors");
    for (uint32_t i = 0; authors && i < archetype.type_count; i++) {
        const tw_type *type = archetype.types[i];
        tw_stamp stamp = tw_column_inspect(tw_stage_world(stage), chunk, type).change;
        tw_value_put_uint(versions, type->name, stamp.version);
        tw_value_put(authors, type->name, tw_stage_name_author(stage, tw_value_document(map), stamp.author));
    }
}

static void describe_chunk(tw_call *call, uint32_t id, uint32_t index, tw_value *map) {
    tw_stage *stage = tw_call_stage(call);
    tw_chunk_info chunk = tw_chunk_inspect(tw_stage_world(stage), id);
    tw_archetype_info archetype = tw_archetype_inspect(tw_stage_world(stage), chunk.archetype);
    tw_value_put_uint(map, "id", id);
    tw_value_put_uint(map, "archetype", chunk.archetype);
    tw_value_put_uint(map, "index", index);
    tw_value_put_uint(map, "count", chunk.count);
    tw_value_put_uint(map, "capacity", archetype.capacity);
    tw_value_put_uint(map, "order_version", chunk.order.version);
    tw_value_put(map, "order_author", tw_stage_name_author(stage, call->document, chunk.order.author));
    tw_chunk_describe_stamps(stage, id, map);
    tw_value *shared = tw_value_put_map(map, "shared");
    for (uint32_t i = 0; i < archetype.type_count; i++) {
        const tw_type *type = archetype.types[i];
        if (type->kind != TW_KIND_SHARED && type->kind != TW_KIND_CHUNK) continue;
        tw_component_data cell = tw_component_data_of_entity(tw_stage_world(stage), chunk.entities[0], type);
        tw_value_put(shared, type->name, tw_read_component(call->document, type, cell));
    }
}

/* Takes the selector, which may be NULL after a failure. */
static bool add_selection(tw_chunk_marks *set, tw_call *call, tw_selector *selector) {
    if (selector) selector->deadline = call->deadline;
    bool good = selector && tw_selector_scan(selector, &call->problem);
    for (uint32_t i = 0; good && i < selector->match_count; i++) {
        uint32_t chunk = selector->matches[i].chunk;
        if ((good = TW_GROW(set->has, set->capacity, (size_t)chunk + 1))) set->has[chunk] = true;
    }
    tw_selector_destroy(selector);
    return good || tw_call_fail_memory(call);
}

bool tw_chunk_marks_add_system(tw_chunk_marks *set, tw_call *call, tw_world *world, const char *name) {
    tw_system *system = tw_lookup_system(&call->problem, world, name);
    tw_system_info info = system ? tw_system_inspect(system) : (tw_system_info){0};
    for (uint32_t i = 0; i < info.query_count && !call->problem.fault; i++)
        add_selection(set, call, tw_selector_copy(&call->problem, world, info.queries[i], info.last_version));
    return !call->problem.fault;
}

static void list_chunks(tw_call *call) {
    tw_world *world = tw_call_world(call);
    const tw_value *query = tw_value_get(call->params, "query");
    const char *system = tw_value_get_text(call->params, "system", NULL);
    uint64_t first = 0, end = tw_archetype_count(world);
    if (tw_value_to_uint(tw_value_get(call->params, "archetype"), &first)) {
        if (!tw_archetype_check(call, world, first)) return;
        end = first + 1;
    }
    tw_chunk_marks queried = {0}, entered = {0};
    tw_page page;
    if ((!query || add_selection(&queried, call, tw_selector_create(&call->problem, world, query))) &&
        (!system || tw_chunk_marks_add_system(&entered, call, world, system)) && tw_page_begin(&page, call, "chunks")) {
        for (uint32_t archetype = (uint32_t)first; archetype < end; archetype++) {
            for (uint32_t id = 0, index = 0; (id = tw_archetype_next_chunk(world, archetype, id)); index++) {
                if ((query && !tw_chunk_is_marked(&queried, id)) || (system && !tw_chunk_is_marked(&entered, id)))
                    continue;
                tw_value *item = tw_page_next(&page);
                if (item) describe_chunk(call, id, index, item);
            }
        }
        tw_page_end(&page);
    }
    free(queried.has);
    free(entered.has);
}

static const tw_method methods[] = {
    {.name = "archetype.list",
     .summary = "Lists the archetypes in the order of their creation, empty ones too.",
     .flags = TW_METHOD_FORKS,
     .params = TW_MEMBERS({"...", "Page"}),
     .result = TW_MEMBERS({"archetypes", "Archetype[]"}, {"...", "Paged"}),
     .handle = list_archetypes},
    {.name = "chunk.list",
     .summary = "Lists the chunks that pass every filter given, with their versions.",
     .flags = TW_METHOD_FORKS,
     .params = TW_MEMBERS(
         {"archetype?", "uint", "Only this archetype's."}, {"query?", "Query", "Only those with a matching row."},
         {"system?", "string", "Only those that this system would enter if it ran now."}, {"...", "Page"}),
     .result = TW_MEMBERS({"chunks", "Chunk[]"}, {"...", "Paged"}),
     .example = "{\"query\": \"Health\", \"limit\": 2}",
     .handle = list_chunks},
    {0},
};

static const tw_shape shapes[] = {
    {"Column", "A column of a chunk.",
     TW_MEMBERS({"component", "string", "`entity` for the ids."},
                {"offset", "uint", "The bytes of the columns before it."}, {"size", "uint", "Of one row."},
                {"bytes", "uint", "Of all rows, rounded up to 64."})},
    {"Archetype", "A set of components, and the storage of the entities that have just those.",
     TW_MEMBERS({"id", "uint"}, {"components", "string[]"}, {"capacity", "uint", "Rows in a chunk."},
                {"entities", "uint"}, {"chunks", "uint"}, {"columns", "Column[]"},
                {"shared", "string[]", "Its shared components, each value of which takes chunks of its own."},
                {"chunk_bytes", "uint"}, {"bytes_used", "uint"}, {"bytes_wasted", "uint", "The next two together."},
                {"wasted_rows", "uint", "Bytes in empty rows."}, {"wasted_padding", "uint", "Bytes between columns."})},
    {"Chunk", "Up to 128 entities of one archetype.",
     TW_MEMBERS({"id", "uint"}, {"archetype", "uint"}, {"index", "uint", "Its place in the archetype."},
                {"count", "uint"}, {"capacity", "uint"},
                {"order_version", "Version", "When an entity last came or went."}, {"order_author", "Author"},
                {"versions", "Version{}", "When each component was last open for writing."}, {"authors", "Author{}"},
                {"shared", "Components", "Its shared and chunk components."})},
    {0},
};

const tw_method_slice tw_storage_methods = {.methods = methods, .shapes = shapes};
