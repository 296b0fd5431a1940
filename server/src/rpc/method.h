/* The method table's rows. Each folder lists its methods, topics and shapes in a slice, and the slices together drive
 * dispatch, parameter checks, rpc.discover, the reference in the docs and the TypeScript types.
 *
 * A type is text: one or more alternatives with `|` between them and no spaces. An alternative is
 *     null  bool  int  uint  number  string  binary  any  true  'literal'  or the name of a shape,
 * followed by any number of `[]` (an array of that) and `{}` (a map from names to that):
 *     "uint"   "string|null"   "'data'|'tag'"   "Row[]"   "Value{}"   "Option[]", where Option is an alias */
#pragma once

#include <stdbool.h>

typedef struct tw_call tw_call;
typedef struct tw_outlet tw_outlet;

/* A parameter, or a member of a map. A name that ends in '?' is optional.
 * A row whose name is "..." stands for all the members of the shape that `type` names. */
typedef struct tw_member {
    const char *name;
    const char *type;
    const char *summary;
    double minimum, maximum; /* A number's range, checked unless both are 0. A maximum below the minimum is none. */
} tw_member;

/* A list of members, in place: TW_MEMBERS({"limit?", "uint", "Rows a page.", 1, 10000}, {"...", "Page"}). */
#define TW_MEMBERS(...) ((const tw_member[]){__VA_ARGS__, {0}})

/* A named type: a map with `members`, or an alias of `type`. */
typedef struct tw_shape {
    const char *name;
    const char *summary;
    const tw_member *members;
    const char *type;
} tw_shape;

typedef enum tw_method_flags {
    TW_METHOD_CONTROLS = 1 << 0,   /* Changes something, so that the role `observe` is denied. */
    TW_METHOD_EDITS = 1 << 1,      /* Edits the world: implies CONTROLS, and adds the parameter `durable`. */
    TW_METHOD_STEPS = 1 << 2,      /* Runs systems, waits for a tick or swaps the world: refused in a batch. */
    TW_METHOD_LIVE = 1 << 3,       /* Always runs on the live world's thread. Others get `world`, which routes them. */
    TW_METHOD_ANY_THREAD = 1 << 4, /* Needs no world: the network thread runs it as it arrives. */
    /* Only reads its world, and takes no lock, so it can run in a fork. It should check the call's `deadline`. */
    TW_METHOD_FORKS = 1 << 5,
} tw_method_flags;

typedef struct tw_method {
    const char *name;
    const char *summary;
    unsigned flags;
    const tw_member *params; /* NULL for none. */
    const tw_member *result; /* A result is always a map. */
    const char *example;     /* Parameters as JSON, for the reference. */
    void (*handle)(tw_call *call);
} tw_method;

typedef struct tw_topic {
    const char *name;
    const char *summary;
    unsigned flags;          /* TW_METHOD_ANY_THREAD, or 0. */
    const tw_member *params; /* Besides `topic`, `hz` and `world`. */
    const char *data;        /* The type of each message's `data`. */
    /* Runs as part of stream.open. Unless it fails the call, it owns the outlet and must end it one day. */
    void (*open)(tw_call *call, tw_outlet *outlet);
} tw_topic;

/* Each list may be NULL, and ends with a row of zeros. Any slice may use any other's shapes. */
typedef struct tw_method_slice {
    const tw_method *methods;
    const tw_topic *topics;
    const tw_shape *shapes;
} tw_method_slice;
