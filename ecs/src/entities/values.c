/* Checking and writing the values that come with a creation or a change. */
#include "entities/values.h"

#include "workers/guard.h"

tw_error tw_given_resolve(tw_world *world, const tw_component *components, uint32_t count, tw_given *given) {
    if (count > TW_MAX_COMPONENTS) return tw_fail_too_many_components(world);
    if (count && !components) return tw_fail_null(world, "list of components");
    for (uint32_t i = 0; i < count; i++) {
        const tw_component *component = &components[i];
        tw_type_record *type = tw_component_record(world, component->type);
        if (!type) return tw_last_error();
        given[i] = (tw_given){.type = type, .value = component->value, .per_entity = component->per_entity};
        if (TW_LIKELY(type->type.kind == TW_KIND_DATA)) continue;
        if (component->per_entity) return tw_fail_kind(world, &type->type, "data, as a value for each entity must be");
        if (type->type.kind == TW_KIND_TAG) given[i].value = NULL;
        if (type->type.kind == TW_KIND_BUFFER && component->value) {
            TW_TRY(tw_buffer_check_count(world, &type->type, component->count));
            given[i].count = component->count;
        }
    }
    return TW_OK;
}

tw_error tw_given_check_additions(tw_world *world, const tw_given *given, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const tw_type *type = &given[i].type->type;
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (given[earlier].type == given[i].type) return tw_fail_given_twice(world, type);
        if (given[i].per_entity)
            return tw_fail(world, TW_ERROR_INVALID, "only a creation takes a value of %s for each entity", type->name);
    }
    return TW_OK;
}

tw_error tw_given_reserve(tw_world *world, tw_given *given, uint32_t count, uint32_t rows) {
    for (uint32_t i = 0; i < count; i++)
        if (given[i].count)
            TW_TRY(tw_buffer_stock_up(world, &given[i].stock, &given[i].type->type, given[i].count, rows));
    return TW_OK;
}

void tw_given_free(tw_world *world, tw_given *given, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (given[i].stock.first) tw_buffer_stock_free(world, &given[i].stock);
}

void tw_given_write(tw_world *world, tw_given *given, tw_place place, uint32_t rows) {
    const tw_type *type = &given->type->type;
    const tw_column *column = tw_block_column(place.block, given->type->id);
    void *first = tw_column_at(column, place.slot, place.row);
    if (given->per_entity) {
        memcpy(first, given->value, (size_t)type->size * rows);
        given->value = (const unsigned char *)given->value + (size_t)type->size * rows;
    } else if (type->kind == TW_KIND_BUFFER) {
        for (uint32_t row = place.row; row < place.row + rows; row++)
            tw_buffer_assign(world, &given->stock, type, tw_column_at(column, place.slot, row), given->value,
                             given->count);
    } else if (type->kind != TW_KIND_SHARED) {
        tw_fill(first, given->value, type->size, type->kind == TW_KIND_DATA ? rows : 1);
    }
}

tw_bin *tw_given_bin(tw_world *world, tw_archetype *archetype, const tw_given *given, uint32_t count,
                     const tw_bin *fallback) {
    if (archetype->bin) return archetype->bin;
    const void *values[TW_MAX_COMPONENTS];
    for (uint32_t i = 0, found = 0; found < archetype->shared_count; i++) {
        const tw_type_record *type = tw_record_of(archetype->types[i]);
        if (type->type.kind != TW_KIND_SHARED) continue;
        const tw_shared_value *kept = fallback ? tw_bin_value(fallback, type) : NULL;
        values[found] = kept ? kept->bytes : NULL;
        for (uint32_t j = 0; j < count; j++)
            if (given[j].type == type && given[j].value) values[found] = given[j].value;
        found++;
    }
    return tw_bin_get(world, archetype, values);
}
