/* The rules of the ECS, written as plainly as can be. */
#include "model.h"

#include "support/check.h"

#include <tickwire/inspect.h>

model_entity *model_find(model *reference, tw_entity id) {
    model_entity *entity = &reference->entities[(uint32_t)id.id];
    return id.id && entity->id.id == id.id ? entity : NULL;
}

static bool names(const selection *query, int type) {
    for (uint32_t i = 0; i < query->count; i++) {
        if (query->clauses[i].type == type) return true;
    }
    return false;
}

static bool clause_holds(const model_entity *entity, int type, tw_clause kind, uint32_t options) {
    bool there = has(entity, type), off = entity->off >> type & 1, ignore_bits = options & TW_IGNORE_ENABLED;
    switch (kind) {
    case TW_ALL:
    case TW_ANY: return there && (ignore_bits || !off);
    case TW_NONE: return !there || (has_flag(type, TW_ENABLEABLE) && (ignore_bits || off));
    case TW_DISABLED: return there && (ignore_bits || off);
    case TW_ABSENT: return !there;
    case TW_PRESENT: return there;
    default: return true;
    }
}

static bool is_claimed(const model_entity *entity, const selection *query, int member) {
    return !names(query, member) && !clause_holds(entity, member, TW_NONE, query->options);
}

bool model_matches(const model_entity *entity, const selection *query) {
    if (!entity->id.id) return false;
    if (has(entity, PREFAB) && !names(query, PREFAB) && !(query->options & TW_INCLUDE_PREFABS)) return false;
    if (has(entity, DISABLED) && !names(query, DISABLED) && !(query->options & TW_INCLUDE_DISABLED)) return false;
    bool any_listed = false, any_holds = false;
    for (const clause *term = query->clauses; term < query->clauses + query->count; term++) {
        bool holds = clause_holds(entity, term->type, term->clause, query->options);
        if (term->clause == TW_ANY) {
            any_listed = true;
            any_holds |= holds;
        } else if (!holds || (term->filtered && entity->parts[term->type].items[0].number != term->number)) {
            return false;
        }
        bool filters_groups = term->type == PLAIN && term->flags & TW_WRITE && query->options & TW_FILTER_WRITE_GROUPS;
        if (filters_groups && (is_claimed(entity, query, TAG) || is_claimed(entity, query, SWITCH))) return false;
    }
    return any_holds || !any_listed;
}

static uint32_t index_in(model_entity *const *group, uint32_t count, tw_entity id) {
    uint32_t index = 0;
    while (index < count && group[index]->id.id != id.id) index++;
    return index;
}

/* Extends a list of entities by all that are linked to them. */
static uint32_t add_linked(model *reference, model_entity **group, uint32_t count) {
    for (uint32_t next = 0; next < count; next++) {
        const part *links = &group[next]->parts[LINKED];
        for (uint32_t i = 0; has(group[next], LINKED) && i < links->count; i++) {
            model_entity *member = model_find(reference, links->items[i].target);
            if (member && !member->remnant && index_in(group, count, member->id) == count) group[count++] = member;
        }
    }
    return count;
}

uint32_t model_group(model *reference, model_entity *owner, model_entity **group) {
    group[0] = owner;
    return add_linked(reference, group, 1);
}

/* The living entities that an operation acts on. */
static uint32_t list_subjects(model *reference, const operation *call, model_entity **subjects) {
    uint32_t count = 0;
    if (call->kind >= QUERY_CHANGE) {
        for (uint32_t i = 0; call->kind <= QUERY_WRITE && i < reference->end; i++) {
            if (model_matches(&reference->entities[i], &call->selection)) subjects[count++] = &reference->entities[i];
        }
    } else if (call->kind != CREATE && call->kind != CREATE_MANY) {
        for (uint32_t i = 0; i < (call->kind == INSTANTIATE_MANY ? 1 : call->count); i++) {
            subjects[count++] = model_find(reference, call->targets[i]);
        }
    }
    return count;
}

static tw_error predict_for(model *reference, const operation *call, const model_entity *entity) {
    switch (call->kind) {
    case INSTANTIATE:
    case INSTANTIATE_MANY: return entity->remnant ? TW_ERROR_DEAD_ENTITY : TW_OK;
    case ACTIVATE: return entity->remnant && !call->on ? TW_ERROR_DEAD_ENTITY : TW_OK;
    case ADD:
    case CHANGE_MANY:
    case QUERY_CHANGE:
        for (uint32_t p = 0; entity->remnant && p < call->part_count; p++) {
            if (!has_flag(call->parts[p].type, TW_CLEANUP)) return TW_ERROR_DEAD_ENTITY;
        }
        return TW_OK;
    case SET:
    case ENABLE:
    case APPEND:
    case REPLACE:
    case SET_CHUNK:
    case QUERY_ENABLE: return has(entity, call->parts[0].type) ? TW_OK : TW_ERROR_MISSING_TYPE;
    case NAME:
        if (entity->remnant) return TW_ERROR_DEAD_ENTITY;
        for (const model_entity *other = reference->entities; other < reference->entities + reference->end; other++) {
            if (call->number && other->id.id && other != entity && other->name == call->number)
                return TW_ERROR_CONFLICT;
        }
        return TW_OK;
    default: return TW_OK;
    }
}

tw_error model_predict(model *reference, const operation *call) {
    model_entity *subjects[MAX_MODEL_ENTITIES];
    uint32_t count = list_subjects(reference, call, subjects);
    tw_error error = TW_OK;
    for (uint32_t i = 0; i < count && !error; i++) {
        error = subjects[i] ? predict_for(reference, call, subjects[i]) : TW_ERROR_DEAD_ENTITY;
    }
    return error;
}

static model_entity *create(model *reference, tw_entity id) {
    uint32_t index = (uint32_t)id.id;
    CHECK(id.id && index < MAX_MODEL_ENTITIES && !reference->entities[index].id.id);
    if (index >= reference->end) reference->end = index + 1;
    reference->count++;
    reference->entities[index] = (model_entity){.id = id};
    return &reference->entities[index];
}

static void add(model *reference, model_entity *entity, const part *given) {
    int type = given->type;
    bool is_new = !has(entity, type);
    if (!is_new && !given->count) return;
    entity->types |= 1u << type;
    entity->parts[type] = given->count ? *given : (part){.type = type};
    /* A new shared value is a move, which no change filter need report. */
    if (is_new || !is_kind(type, TW_KIND_SHARED)) entity->changed_at[type] = reference->time;
}

static void strip(model *reference, model_entity *entity, uint32_t types) {
    entity->types &= ~types;
    entity->off &= ~types;
    if (!entity->remnant || entity->types || !entity->id.id) return;
    entity->id = TW_NULL_ENTITY;
    reference->count--;
}

static void destroy(model *reference, model_entity *entity) {
    uint32_t ordinary = 0;
    for (int type = 0; type < TYPE_COUNT; type++) ordinary |= (uint32_t)!has_flag(type, TW_CLEANUP) << type;
    entity->remnant = true;
    entity->name = 0;
    strip(reference, entity, ordinary);
}

static void enable(model *reference, model_entity *entity, int type, bool on) {
    entity->off = (entity->off & ~(1u << type)) | (uint32_t)!on << type;
    entity->changed_at[type] = reference->time;
}

/* The links to members of the group, which has all that are alive. */
static part living_links(model_entity **group, uint32_t count, const model_entity *owner) {
    part living = {.type = LINKED};
    for (uint32_t i = 0; has(owner, LINKED) && i < owner->parts[LINKED].count; i++) {
        item link = owner->parts[LINKED].items[i];
        if (index_in(group, count, link.target) < count) living.items[living.count++] = link;
    }
    return living;
}

static void instantiate(model *reference, model_entity *original, tw_world *world, tw_entity copy_id) {
    model_entity *group[MAX_MODEL_ENTITIES];
    uint32_t count = model_group(reference, original, group);
    tw_entity copies[MAX_MODEL_ENTITIES];
    copies[0] = copy_id;
    for (uint32_t g = 0; g < count; g++) {
        part links = living_links(group, count, group[g]);
        for (uint32_t i = 0; i < links.count; i++) {
            uint32_t member = index_in(group, count, links.items[i].target);
            const tw_buffer *copied = &TW_GET(world, copies[g], tw_linked)->buffer;
            EQUAL(copied->count, links.count);
            if (member > 0) copies[member] = TW_BUFFER_ITEMS(copied, tw_linked)[i].entity;
        }
    }
    for (uint32_t g = 0; g < count; g++) {
        model_entity *copy = create(reference, copies[g]);
        for (int type = 0; type < TYPE_COUNT; type++) {
            if (!has(group[g], type) || type == PREFAB || has_flag(type, TW_CLEANUP)) continue;
            part value = type == LINKED ? living_links(group, count, group[g]) : group[g]->parts[type];
            for (uint32_t i = 0; i < value.count; i++) {
                uint32_t member = index_in(group, count, value.items[i].target);
                if (member < count && has(original, LINKED)) value.items[i].target = copies[member];
            }
            add(reference, copy, &value);
        }
        copy->off = group[g]->off & copy->types;
    }
}

static void edit_buffer(model *reference, model_entity *entity, const part *given, bool replace) {
    part *buffer = &entity->parts[given->type];
    if (replace) buffer->count = 0;
    for (uint32_t i = 0; i < given->count; i++) buffer->items[buffer->count++] = given->items[i];
    entity->changed_at[given->type] = reference->time;
}

static void write_row(model *reference, const operation *call, model_entity *entity) {
    int type = call->selection.clauses[0].type;
    if (increments(call, entity->id)) {
        item value = entity->parts[type].items[0];
        add(reference, entity, &(part){type, 1, {{value.number + 1, value.target}}});
    }
    if (has_flag(type, TW_ENABLEABLE) && toggles(entity->id)) enable(reference, entity, type, entity->off >> type & 1);
}

static void apply_to(model *reference, const operation *call, model_entity *entity) {
    switch (call->kind) {
    case DESTROY:
    case DESTROY_MANY:
    case QUERY_DESTROY: destroy(reference, entity); break;
    case ENABLE:
    case QUERY_ENABLE: enable(reference, entity, call->parts[0].type, call->on); break;
    case ACTIVATE:
        if (call->on) strip(reference, entity, 1u << DISABLED);
        else add(reference, entity, &(part){.type = DISABLED});
        break;
    case NAME: entity->name = call->number; break;
    case APPEND:
    case REPLACE: edit_buffer(reference, entity, &call->parts[0], call->kind == REPLACE); break;
    case QUERY_WRITE: write_row(reference, call, entity); break;
    default:
        for (uint32_t p = 0; p < call->part_count; p++) add(reference, entity, &call->parts[p]);
        strip(reference, entity, call->removed);
    }
}

void model_apply(model *reference, const operation *call, tw_world *world, const tw_entity *created) {
    reference->time++;
    model_entity *subjects[MAX_MODEL_ENTITIES];
    uint32_t count = list_subjects(reference, call, subjects);
    switch (call->kind) {
    case CREATE:
    case CREATE_MANY:
        for (; count < call->count; count++) subjects[count] = create(reference, created[count]);
        break;
    case INSTANTIATE:
    case INSTANTIATE_MANY:
        for (uint32_t i = 0; i < call->count; i++) instantiate(reference, subjects[0], world, created[i]);
        return;
    case SET_CHUNK: {
        tw_chunk_info chunk = tw_chunk_inspect(world, tw_entity_inspect(world, call->targets[0]).chunk);
        for (count = 0; count < chunk.count; count++) subjects[count] = model_find(reference, chunk.entities[count]);
        break;
    }
    case DESTROY:
    case DESTROY_MANY:
    case QUERY_DESTROY:
    case ACTIVATE: count = add_linked(reference, subjects, count); break;
    default: break;
    }
    for (uint32_t i = 0; i < count; i++) apply_to(reference, call, subjects[i]);
}
