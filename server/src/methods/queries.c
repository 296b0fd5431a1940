/* query.run and entity.get. */
#include <stdlib.h>

#include "methods/methods.h"
#include "methods/page.h"
#include "methods/storage.h"
#include "query/order.h"
#include "query/record.h"
#include "values/lookup.h"
#include "values/read.h"

static bool is_chunk(void *wanted, uint32_t chunk) { return chunk == *(const uint64_t *)wanted; }

/* Whether the call has the time to turn that many bytes into values. */
static bool can_read(tw_call *call, uint64_t bytes) {
    return tw_deadline_check(&call->deadline, &call->problem, tw_read_expect_ns(bytes));
}

static void describe_projection(const tw_projection *projection, tw_value *list) {
    if (projection->everything) tw_value_push_string(list, "*");
    for (uint32_t i = 0; !projection->everything && i < projection->count; i++)
        tw_value_push_string(list, projection->types[i]->name);
}

static void write_rows(tw_call *call, const tw_projection *projection, const tw_order_page *page) {
    tw_world *world = tw_call_world(call);
    tw_value *rows = tw_value_put_array(call->result, "rows");
    tw_projected_chunk chunk;
    chunk.id = 0;
    tw_bytes record = {0};
    uint32_t written = 0;
    for (; written < page->count && (!written || !tw_page_is_full(call)) && !call->problem.fault; written++) {
        tw_entity_info place = tw_entity_inspect(world, page->rows[written].entity);
        tw_projection_open(projection, world, place.chunk, &chunk);
        if (!can_read(call, tw_record_weigh(&chunk, place.row))) break;
        record.size = 0;
        tw_record_capture(&record, world, &chunk, place.row);
        if (record.failed) tw_call_fail_memory(call);
        else tw_record_write(record.data, tw_value_push_map(rows));
    }
    tw_bytes_free(&record);
    if (written && (page->more || written < page->count))
        tw_value_put(call->result, "next", tw_order_cursor(call->document, &page->rows[written - 1]));
    else tw_value_put_null(call->result, "next");
}

static void run_query(tw_call *call) {
    const tw_value *params = call->params;
    tw_selector *selector = tw_selector_create(&call->problem, tw_call_world(call), tw_value_get(params, "query"));
    if (!selector) return;
    uint64_t chunk;
    if (tw_value_to_uint(tw_value_get(params, "chunk"), &chunk)) selector->wants_chunk = is_chunk;
    selector->context = &chunk;
    selector->deadline = call->deadline;

    tw_projection projection;
    tw_order_page page;
    if (tw_projection_read(&projection, &call->problem, selector->world, tw_value_get(params, "select"), selector) &&
        tw_selector_scan(selector, &call->problem) &&
        tw_order_take(&call->problem, selector, tw_value_get_text(params, "sort", NULL),
                      tw_value_get_text(params, "cursor", NULL), tw_value_get_uint(params, "offset", 0),
                      (uint32_t)tw_value_get_uint(params, "limit", TW_PAGE_DEFAULT), &page)) {
        tw_value_put_uint(call->result, "total", selector->total);
        describe_projection(&projection, tw_value_put_array(call->result, "select"));
        write_rows(call, &projection, &page);
        free(page.rows);
    }
    tw_selector_destroy(selector);
}

static void get_entity(tw_call *call) {
    tw_world *world = tw_call_world(call);
    tw_entity entity = tw_lookup_entity(&call->problem, world, tw_value_get(call->params, "entity"));
    if (!entity.id) return;
    tw_entity_info place = tw_entity_inspect(world, entity);
    tw_value_put_uint(call->result, "entity", entity.id);
    tw_value_put_string(call->result, "name", tw_entity_name(world, entity));
    if (!tw_entity_is_alive(world, entity)) tw_value_put_bool(call->result, "destroyed", true);
    tw_value_put_uint(call->result, "archetype", place.archetype);
    tw_value_put_uint(call->result, "chunk", place.chunk);
    tw_value_put_uint(call->result, "row", place.row);

    tw_value *components = tw_value_put_map(call->result, "components");
    tw_value *disabled = tw_value_put_array(call->result, "disabled");
    tw_archetype_info archetype = tw_archetype_inspect(world, place.archetype);
    for (uint32_t i = 0; i < archetype.type_count; i++) {
        const tw_type *type = archetype.types[i];
        tw_component_data cell = tw_component_data_of_entity(world, entity, type);
        if (!can_read(call, (uint64_t)cell.count * type->size)) return;
        tw_value_put(components, type->name, tw_read_component(call->document, type, cell));
        if (!cell.enabled) tw_value_push_string(disabled, type->name);
    }
    tw_chunk_describe_stamps(tw_call_stage(call), place.chunk, call->result);
}

static const tw_method methods[] = {
    {.name = "query.run",
     .summary = "Lists the entities that match a query, by id unless sorted. It stamps nothing. An entity that matches "
                "throughout, with the same sort key, is on exactly one page, even while the world runs.",
     .flags = TW_METHOD_FORKS,
     .params = TW_MEMBERS(
         {"query?", "Query", "By default every entity."},
         {"select?", "string[]", "The components to show, or `*` for all; by default those that the query requires."},
         {"sort?", "string", "`Health.hp`, `name` or `entity`; with a `-` before it, descending."},
         {"chunk?", "uint", "Only the rows of this chunk."}, {"...", "Page"}),
     .result = TW_MEMBERS({"rows", "Row[]"}, {"select", "string[]", "What was selected."}, {"...", "Paged"}),
     .example = "{\"query\": \"Position, !Stunned, Health.hp < 10\", \"sort\": \"-Health.hp\", \"limit\": 50}",
     .handle = run_query},
    {.name = "entity.get",
     .summary = "Reads one entity whole.",
     .flags = TW_METHOD_FORKS,
     .params = TW_MEMBERS({"entity", "EntityRef"}),
     .result = TW_MEMBERS({"entity", "Entity"}, {"name", "string|null"},
                          {"destroyed?", "true", "Only its cleanup components are left."}, {"archetype", "uint"},
                          {"chunk", "uint"}, {"row", "uint"}, {"components", "Components"},
                          {"disabled", "string[]", "Its components that are off."},
                          {"versions", "Version{}", "Its chunk's."}, {"authors", "Author{}"}),
     .example = "{\"entity\": \"hero\"}",
     .handle = get_entity},
    {0},
};

static const tw_shape shapes[] = {
    {"Query", "Query text, such as `Position, !Stunned, Health.hp < 10`, or an object.", .type = "string|QueryObject"},
    {"QueryOption", "`write_groups` applies those of the components in `write`.",
     .type = "'prefabs'|'disabled_entities'|'ignore_enabled'|'write_groups'"},
    {"QueryObject", "A query as lists of components' names.",
     TW_MEMBERS({"all?", "string[]", "It has each, and each is on."}, {"any?", "string[]", "It has one that is on."},
                {"none?", "string[]", "Each is missing or off."}, {"absent?", "string[]", "It lacks each."},
                {"present?", "string[]", "It has each, on or off."},
                {"disabled?", "string[]", "It has each, and each is off."},
                {"optional?", "string[]", "Selected where it has them."},
                {"write?", "string[]", "Required, and written as far as write groups go."},
                {"changed?", "string[]", "Required, and one of them was stamped after `since`."},
                {"order_changed?", "bool", "Or else an entity came to the chunk, or left, after `since`."},
                {"since?", "Version", "0 by default."},
                {"shared?", "Components", "Shared components with their values."},
                {"where?", "string", "More terms, as query text."}, {"options?", "QueryOption[]"})},
    {"Row", "An entity with the selected components that it has.",
     TW_MEMBERS({"entity", "Entity"}, {"name?", "string"}, {"archetype", "uint"}, {"components", "Components"},
                {"disabled?", "string[]", "Those of them that are off."})},
    {0},
};

const tw_method_slice tw_query_methods = {.methods = methods, .shapes = shapes};
