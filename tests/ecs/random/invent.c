/* The odds of each operation and of its arguments. No two draws are in an order that C leaves open, so a seed means
 * the same under every compiler. */
#include "invent.h"

static uint32_t below(inventor *source, uint32_t bound) { return tw_random_below(&source->random, bound); }
static bool chance(inventor *source, uint32_t count) { return one_in(&source->random, count); }

inventor start_inventor(uint64_t seed, uint32_t population) {
    inventor source = {.random = {seed}, .population = population};
    for (uint32_t count = 3 + below(&source, 20); count > 0; count--) source.types |= 1u << below(&source, TYPE_COUNT);
    return source;
}

static uint32_t types_of_kind(tw_kind kind) {
    uint32_t types = 0;
    for (int type = 0; type < TYPE_COUNT; type++) types |= (uint32_t)is_kind(type, kind) << type;
    return types;
}

static uint32_t enableable_types(void) {
    uint32_t types = 0;
    for (int type = 0; type < TYPE_COUNT; type++) types |= (uint32_t)has_flag(type, TW_ENABLEABLE) << type;
    return types;
}

/* One of `allowed`, and mostly one of `favoured` as well. */
static int pick_type(inventor *source, uint32_t allowed, uint32_t favoured) {
    if (allowed & favoured && !chance(source, 20)) allowed &= favoured;
    for (;;) {
        int type = (int)below(source, TYPE_COUNT);
        if (allowed >> type & 1) return type;
    }
}

/* The first living entity at or after an index; null if there is none at all. */
static tw_entity entity_from(const model *reference, uint32_t index) {
    for (uint32_t i = 0; i < reference->end; i++) {
        tw_entity id = reference->entities[(index + i) % reference->end].id;
        if (id.id) return id;
    }
    return TW_NULL_ENTITY;
}

static tw_entity pick_entity(inventor *source, model *reference) {
    if (chance(source, 40)) return source->stale;
    return entity_from(reference, below(source, reference->end));
}

static part invent_part(inventor *source, model *reference, int type, uint32_t count) {
    part value = {.type = type, .count = is_kind(type, TW_KIND_TAG) ? 0 : count};
    for (uint32_t i = 0; i < value.count; i++) {
        if (type != LINKED)
            value.items[i].number = (int32_t)below(source, is_kind(type, TW_KIND_SHARED) ? SHARED_VALUES : 1000);
        if (holds_entity(type)) value.items[i].target = pick_entity(source, reference);
    }
    return value;
}

static uint32_t most_items(int type) { return type == LINKED ? 2 : is_kind(type, TW_KIND_BUFFER) ? MAX_ITEMS : 1; }

/* Adds parts of different types to an operation, and returns the types that are left. */
static uint32_t invent_parts(inventor *source, model *reference, operation *call, uint32_t count) {
    uint32_t allowed = (1u << TYPE_COUNT) - 1;
    for (; call->part_count < count; call->part_count++) {
        int type = pick_type(source, allowed, source->types);
        allowed &= ~(1u << type);
        call->parts[call->part_count] = invent_part(source, reference, type, below(source, most_items(type) + 1));
    }
    return allowed;
}

static void add_clause(inventor *source, selection *query, int type, tw_clause kind) {
    if (kind == TW_DISABLED && !has_flag(type, TW_ENABLEABLE)) kind = TW_ALL;
    bool filtered = kind == TW_ALL && is_kind(type, TW_KIND_SHARED) && chance(source, 2);
    query->clauses[query->count++] = (clause){type, kind, 0, filtered, (int32_t)below(source, SHARED_VALUES)};
}

static void add_clauses(inventor *source, selection *query, uint32_t count) {
    static const tw_clause kinds[] = {TW_ALL,  TW_ALL,      TW_ALL,    TW_ANY,     TW_ANY,     TW_NONE,
                                      TW_NONE, TW_DISABLED, TW_ABSENT, TW_PRESENT, TW_OPTIONAL};
    uint32_t allowed = (1u << TYPE_COUNT) - 1;
    while (query->count < count) {
        for (uint32_t i = 0; i < query->count; i++) allowed &= ~(1u << query->clauses[i].type);
        int type = pick_type(source, allowed, source->types);
        add_clause(source, query, type, kinds[below(source, sizeof kinds / sizeof *kinds)]);
    }
    if (chance(source, 2)) query->options = below(source, 2 * TW_FILTER_WRITE_GROUPS);
}

selection invent_selection(inventor *source) {
    selection query = {0};
    add_clauses(source, &query, below(source, MAX_CLAUSES + 1));
    return query;
}

static void invent_query_operation(inventor *source, model *reference, operation *call) {
    if (call->kind == QUERY_ENABLE) {
        call->parts[call->part_count++].type = pick_type(source, enableable_types(), source->types);
        if (!chance(source, 8)) add_clause(source, &call->selection, call->parts[0].type, TW_PRESENT);
    } else if (call->kind == QUERY_WRITE) {
        int type = pick_type(source, types_of_kind(TW_KIND_DATA), source->types);
        add_clause(source, &call->selection, type, chance(source, 2) ? TW_ALL : TW_PRESENT);
        call->selection.clauses[0].flags = TW_WRITE;
        call->number = (int32_t)below(source, 3);
    } else if (call->kind == QUERY_CHANGE) {
        uint32_t left = invent_parts(source, reference, call, below(source, 3));
        if (!call->part_count || chance(source, 2)) call->removed = 1u << pick_type(source, left, source->types);
    }
    add_clauses(source, &call->selection, (call->kind == QUERY_DESTROY ? 2 : 1) + below(source, 2));
}

/* Gives the operation one part, mostly of a type that its target has. */
static void invent_write(inventor *source, model *reference, operation *call, uint32_t allowed) {
    const model_entity *entity = model_find(reference, call->targets[0]);
    int type = pick_type(source, allowed, entity ? entity->types : 0);
    uint32_t count = is_kind(type, TW_KIND_BUFFER) ? below(source, most_items(type) + 1) : 1;
    call->parts[call->part_count++] = invent_part(source, reference, type, call->kind == ENABLE ? 0 : count);
}

static operation_kind pick_kind(inventor *source, const model *reference) {
    static const operation_kind kinds[] = {
        CREATE,    CREATE,       CREATE,       INSTANTIATE,      DESTROY,      DESTROY,
        ADD,       ADD,          ADD,          REMOVE,           REMOVE,       REMOVE,
        SET,       SET,          ENABLE,       ENABLE,           ACTIVATE,     NAME,
        APPEND,    REPLACE,      CREATE_MANY,  INSTANTIATE_MANY, DESTROY_MANY, CHANGE_MANY,
        SET_CHUNK, QUERY_CHANGE, QUERY_CHANGE, QUERY_DESTROY,    QUERY_ENABLE, QUERY_WRITE,
        COMPACT,   TICK};
    if (reference->count < source->population / 4) return CREATE_MANY;
    return kinds[below(source, sizeof kinds / sizeof *kinds)];
}

static operation invent_fresh(inventor *source, model *reference) {
    operation call = {.kind = pick_kind(source, reference), .count = 1};
    call.on = chance(source, 2);
    for (int i = 0; i < MAX_TARGETS; i++) call.targets[i] = pick_entity(source, reference);
    uint32_t per_chunk = types_of_kind(TW_KIND_SHARED) | types_of_kind(TW_KIND_CHUNK);
    switch (call.kind) {
    case CREATE_MANY:
        call.count += below(source, source->population < MAX_CREATED ? source->population / 2 : MAX_CREATED);
        /* fall through */
    case CREATE: invent_parts(source, reference, &call, below(source, MAX_PARTS + 1)); break;
    case INSTANTIATE_MANY: call.count += below(source, source->population / 8); break;
    case ADD:
        invent_parts(source, reference, &call, 1);
        if (is_kind(call.parts[0].type, TW_KIND_BUFFER)) call.parts[0].count = 0;
        break;
    case REMOVE: call.removed = 1u << pick_type(source, UINT32_MAX, source->types); break;
    case SET: invent_write(source, reference, &call, types_of_kind(TW_KIND_DATA) | per_chunk); break;
    case ENABLE: invent_write(source, reference, &call, enableable_types()); break;
    case NAME: call.number = (int32_t)below(source, 20); break;
    case APPEND:
    case REPLACE: invent_write(source, reference, &call, types_of_kind(TW_KIND_BUFFER)); break;
    case SET_CHUNK:
        call.targets[0] = entity_from(reference, below(source, reference->end));
        invent_write(source, reference, &call, per_chunk);
        break;
    case CHANGE_MANY:
        call.removed = 1u << pick_type(source, invent_parts(source, reference, &call, below(source, 3)), source->types);
        /* fall through */
    case DESTROY_MANY: call.count += below(source, MAX_TARGETS); break;
    case QUERY_CHANGE:
    case QUERY_DESTROY:
    case QUERY_ENABLE:
    case QUERY_WRITE: invent_query_operation(source, reference, &call); break;
    default: break;
    }
    return call;
}

/* Keeps an operation within what the model has room for. */
static void restrain(inventor *source, model *reference, operation *call) {
    model_entity *entity = model_find(reference, call->targets[0]), *group[MAX_MODEL_ENTITIES];
    uint32_t created = call->kind == CREATE || call->kind == CREATE_MANY ? call->count : 0;
    if (entity && (call->kind == INSTANTIATE || call->kind == INSTANTIATE_MANY)) {
        created = call->count * model_group(reference, entity, group);
    }
    if (created && reference->count + created > 2 * source->population) {
        *call = (operation){.kind = DESTROY, .targets = {call->targets[0]}, .count = 1};
    }
    int type = call->parts[0].type;
    if (entity && call->kind == APPEND && entity->parts[type].count + call->parts[0].count > MAX_ITEMS) {
        call->kind = REPLACE;
    }
}

operation invent_operation(inventor *source, model *reference) {
    operation *call = &source->repeated;
    if (source->repeats) {
        source->repeats--;
        if (!chance(source, 30)) call->targets[0] = entity_from(reference, (uint32_t)call->targets[0].id + 1);
        if (call->part_count && chance(source, 8)) {
            call->parts[0] = invent_part(source, reference, call->parts[0].type, call->parts[0].count);
        }
    } else {
        *call = invent_fresh(source, reference);
        if (call->kind <= ENABLE && chance(source, 8)) source->repeats = below(source, source->population / 3);
    }
    restrain(source, reference, call);
    if (call->kind == DESTROY) source->stale = call->targets[0];
    return *call;
}
