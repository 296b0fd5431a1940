/* Types and their reflection. declare.h has the macros that fill these structs from C declarations. */
#pragma once

#include <tickwire/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_TYPES 16384     /* In a world. */
#define TW_MAX_TYPE_SIZE 65536 /* The bytes of a value, or of a buffer's inline row. */
#define TW_MAX_FIELDS 256      /* In a type; also the constants of an enum. */
#define TW_MAX_NESTING 8       /* Structs within structs. */
#define TW_MAX_COMPONENTS 256  /* On one entity. */
#define TW_MAX_DIMENSIONS 4    /* Of an array. */
#define TW_MAX_ALIGNMENT 64    /* Of a value, in bytes. */

typedef enum tw_kind {
    TW_KIND_DATA,   /* One value an entity. */
    TW_KIND_TAG,    /* No value. */
    TW_KIND_BUFFER, /* A growable array an entity (buffer.h). */
    TW_KIND_SHARED, /* One value a chunk: entities with different values never share one. */
    TW_KIND_CHUNK,  /* One value a chunk, which does not travel with entities. */
    TW_KIND_STRUCT, /* Not a component: only the type of a field. */
    TW_KIND_ENUM,   /* Likewise. */
} tw_kind;

typedef enum tw_type_flag {
    TW_ENABLEABLE = 1 << 0, /* Data, tag or buffer: each entity has a bit that turns the component off. */
    TW_CLEANUP = 1 << 1,    /* Outlives the destruction of its entity, until it is removed. */
    TW_TRACK_ROWS = 1 << 2, /* Data: a version for each row, so that a change filter yields only changed rows. */
    TW_STATIC = 1 << 3,     /* This struct never changes or goes away, so a world may remember its address. */
    TW_HEAP_ONLY = 1 << 4,  /* Buffer: it keeps no elements within the chunk. */
    TW_BIT_FLAGS = 1 << 5,  /* Enum: its constants are bits, and a value is any combination of them. */
} tw_type_flag;

typedef enum tw_field_kind {
    TW_FIELD_NESTED, /* A struct or an enum: see `type`. */
    TW_FIELD_BOOL,
    TW_FIELD_I8,
    TW_FIELD_I16,
    TW_FIELD_I32,
    TW_FIELD_I64,
    TW_FIELD_U8,
    TW_FIELD_U16,
    TW_FIELD_U32,
    TW_FIELD_U64,
    TW_FIELD_F32,
    TW_FIELD_F64,
    TW_FIELD_ENTITY,
    TW_FIELD_STRING, /* `count` bytes, the final NUL included. */
} tw_field_kind;

typedef struct tw_type tw_type;

typedef struct tw_field {
    const char *name;
    tw_field_kind kind;
    const tw_type *type; /* For TW_FIELD_NESTED: an enum, or any type with fields. */
    uint32_t offset;
    uint32_t size;  /* The bytes of the whole field. Give this or `count`; a registered type has both. */
    uint32_t count; /* More than 1 makes a fixed array. */
} tw_field;

/* What there is to say of a field beyond its tw_field. All zero for most. */
typedef struct tw_field_form {
    /* For an array of arrays: its lengths as C declares them, then zeros. They multiply to the field's `count`, so the
     * last one of an array of strings is the bytes of each. */
    uint32_t lengths[TW_MAX_DIMENSIONS];
    /* For a bit-field: where it lies within the little-endian number that is the field's bytes. Other bit-fields may
     * share those. */
    uint8_t first_bit;
    uint8_t bit_count;
    /* Or else a function that sets all its bits in a value of zeros, and says whether it is signed. The world then
     * works out its offset, size and bits, and an integer's kind. */
    bool (*fill)(void *value);
} tw_field_form;

/* One value of an enum. */
typedef struct tw_constant {
    const char *name;
    int64_t value;
} tw_constant;

/* A type is known by its name. Any description of it serves as its handle in every world: the one that a macro
 * made, or the world's own copy. A world registers a type when it first needs it. */
struct tw_type {
    const char *name; /* Letters, digits and underscores. */
    tw_kind kind;
    uint32_t flags;           /* Of tw_type_flag. */
    uint32_t size;            /* Of a value or a buffer's element. 0 lays the fields out as C would. */
    uint32_t inline_capacity; /* The elements that a buffer holds within its chunk. 0 means 128 bytes' worth. */
    const tw_field *fields;
    uint32_t field_count;
    const tw_constant *constants; /* For an enum, which is a signed integer of `size` bytes (4 unless given). */
    uint32_t constant_count;

    /* These are read only if `flags` has TW_EXTENDED. */
    const tw_field_form *forms; /* Null, or one for each field. */
    uint32_t alignment;         /* If it is stricter than its fields': a power of two up to TW_MAX_ALIGNMENT. */
    uint32_t write_group_count;
    /* The types whose write groups it joins as it is registered, which is then a structural change. A world's copy has
     * none: see tw_type_inspect. */
    const tw_type *const *write_groups;
};

/* The form of a type's nth field. */
static inline tw_field_form tw_type_form(const tw_type *type, uint32_t field) {
    tw_field_form plain = {{0, 0, 0, 0}, 0, 0, NULL};
    return type->flags & TW_EXTENDED && type->forms ? type->forms[field] : plain;
}

/* Whether the type is an enum of bits to combine. It is if it has TW_BIT_FLAGS, and also if its constants are three or
 * more single bits and nothing else but zero and the sum of them all. */
TW_API bool tw_type_is_flags(const tw_type *type);

/* What a world knows of a type, beyond its description. */
typedef struct tw_type_info {
    uint32_t id;        /* Its index for tw_type_at. */
    uint32_t alignment; /* That each of its values has, wherever the world keeps it. */
    uint32_t row_size;  /* Its bytes in each row of a chunk. */
    uint32_t padding;   /* The bytes of a value that no field covers. */
    bool from_setup;    /* A module's setup registered it; otherwise it came at run time. */
    bool built_in;
    const tw_type *const *write_groups; /* The types in whose write groups it is. */
    uint32_t write_group_count;
} tw_type_info;

/* Registers a type, unless an equal one is there, and returns the world's complete copy; null on error. */
TW_API const tw_type *tw_type_register(tw_world *world, const tw_type *type);

/* The world's type of that name, or null, which is no error. */
TW_API const tw_type *tw_type_find(const tw_world *world, const char *name);

/* The types in the order of their registration, structs and enums among them. Null past the end. */
TW_API uint32_t tw_type_count(const tw_world *world);
TW_API const tw_type *tw_type_at(const tw_world *world, uint32_t index);

/* All zero for a type that is not registered. */
TW_API tw_type_info tw_type_inspect(const tw_world *world, const tw_type *type);

/* The entities that have the type, prefabs and remnants included. It costs by the archetypes that have it. */
TW_API uint32_t tw_type_count_entities(const tw_world *world, const tw_type *type);

/* Makes `member` claim the writing of `target`: queries that write `target` and filter write groups then pass over
 * entities with `member`, unless they name it. */
TW_API tw_error tw_write_group_add(tw_world *world, const tw_type *target, const tw_type *member);

#ifdef __cplusplus
}
#endif
