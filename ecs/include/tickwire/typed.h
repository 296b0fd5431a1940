/* The calls of entity.h, buffer.h and commands.h by a type's C name, with values and results of that type.
 * A value is an expression or an initialiser: TW_SET(world, ship, Position, {1, 2}). */
#pragma once

#include <tickwire/commands.h>
#include <tickwire/declare.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

/* The null entity. */
#define TW_NULL_ENTITY TW_PP_STRUCT(tw_entity, 0)

/* A tw_component with a value; with none, as for a tag; with a buffer's elements; with a value for each entity. */
#define TW_WITH(T, ...) TW_PP_STRUCT(tw_component, &T##_type, TW_PP_VALUE(T, __VA_ARGS__), 0, false)
#define TW_ZERO(T) TW_PP_STRUCT(tw_component, &T##_type, NULL, 0, false)
#define TW_ITEMS(T, items, count) TW_PP_STRUCT(tw_component, &T##_type, TW_PP_TYPED(T, items), count, false)
#define TW_VALUES(T, values) TW_PP_STRUCT(tw_component, &T##_type, TW_PP_TYPED(T, values), 0, true)

/* A list of those as two arguments, an array and its length. */
#define TW_COMPONENTS(...) TW_PP_LIST(tw_component, __VA_ARGS__), TW_PP_LIST_LENGTH(tw_component, __VA_ARGS__)

/* TW_SPAWN(world, TW_WITH(Position, {1, 2}), TW_ZERO(Frozen)) */
#define TW_SPAWN(world, ...) tw_entity_create(world, TW_COMPONENTS(__VA_ARGS__))
#define TW_INSTANTIATE(world, original, ...) tw_entity_instantiate_with(world, original, TW_COMPONENTS(__VA_ARGS__))

#define TW_ADD(world, entity, T, ...) tw_entity_add(world, entity, &T##_type, TW_PP_VALUE(T, __VA_ARGS__))
#define TW_ADD_ZERO(world, entity, T) tw_entity_add(world, entity, &T##_type, NULL)
#define TW_REMOVE(world, entity, T) tw_entity_remove(world, entity, &T##_type)
#define TW_HAS(world, entity, T) tw_entity_has(world, entity, &T##_type)
#define TW_DID_CHANGE(world, entity, T) tw_entity_did_change(world, entity, &T##_type)
#define TW_SET(world, entity, T, ...) tw_entity_set(world, entity, &T##_type, TW_PP_VALUE(T, __VA_ARGS__))
#define TW_PUSH(world, entity, T, ...) tw_entity_append(world, entity, &T##_type, TW_PP_VALUE(T, __VA_ARGS__), 1)

/* These give a T. For a buffer they give its row, whose `buffer` is the tw_buffer. */
#define TW_GET(world, entity, T) ((const T##_row *)tw_entity_get(world, entity, &T##_type))
#define TW_TRY_GET(world, entity, T) ((const T##_row *)tw_entity_try_get(world, entity, &T##_type))
#define TW_MODIFY(world, entity, T) ((T##_row *)tw_entity_modify(world, entity, &T##_type))
#define TW_SINGLETON(world, T) ((const T##_row *)tw_singleton_get(world, &T##_type))
#define TW_TRY_SINGLETON(world, T) TW_TRY_GET(world, tw_singleton_find(world, &T##_type), T)
#define TW_SINGLETON_MODIFY(world, T) ((T##_row *)tw_singleton_modify(world, &T##_type))

/* A buffer's elements, and one more at its end. */
#define TW_BUFFER_ITEMS(buffer, T) ((T *)tw_buffer_items(buffer))
#define TW_BUFFER_PUSH(world, buffer, T, ...) tw_buffer_append(world, &T##_type, buffer, TW_PP_VALUE(T, __VA_ARGS__), 1)

#define TW_CMD_SPAWN(commands, ...) tw_cmd_create(commands, TW_COMPONENTS(__VA_ARGS__))
#define TW_CMD_INSTANTIATE(commands, original, ...) \
    tw_cmd_instantiate_with(commands, original, TW_COMPONENTS(__VA_ARGS__))
#define TW_CMD_ADD(commands, entity, T, ...) tw_cmd_add(commands, entity, &T##_type, TW_PP_VALUE(T, __VA_ARGS__))
#define TW_CMD_ADD_ZERO(commands, entity, T) tw_cmd_add(commands, entity, &T##_type, NULL)
#define TW_CMD_REMOVE(commands, entity, T) tw_cmd_remove(commands, entity, &T##_type)
#define TW_CMD_SET(commands, entity, T, ...) tw_cmd_set(commands, entity, &T##_type, TW_PP_VALUE(T, __VA_ARGS__))
#define TW_CMD_PUSH(commands, entity, T, ...) tw_cmd_append(commands, entity, &T##_type, TW_PP_VALUE(T, __VA_ARGS__), 1)

/* NOLINTEND(bugprone-macro-parentheses) */
