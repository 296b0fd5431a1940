/* Makes a module a multiplayer game. Call tw_play_setup in `setup`, then declare what crosses the wire.
 *
 * Each player is an entity with Player, Owner (itself) and the input component. All that players do reaches the world
 * between ticks and through the journal, so a match replays exactly. Nothing is sent that was not declared here.
 * To end the match, add the tag Shutdown of server.h: the players get a last frame, and are told that it is over. */
#pragma once

#include <tickwire/tickwire.h>

/* The plain names stay with the structs of ABI 1, for binaries that were built against those. */
#pragma redefine_extname tw_play_add_command tw_play_add_command_abi2
#pragma redefine_extname tw_play_add_event tw_play_add_event_abi2
#pragma redefine_extname tw_play_replicate tw_play_replicate_abi2
#pragma redefine_extname tw_play_setup tw_play_setup_abi2

#ifdef __cplusplus
extern "C" {
#endif

#define TW_MAX_PLAYER_NAME 63 /* The bytes of a player's name. */
#define TW_MAX_PLAY_TYPES 64  /* Replicated components; also events, and commands. */
#define TW_MAX_PLAY_FIELDS 16 /* The entries in a declaration's `fields`. */

/* The systems that tw_play_setup adds. The first opens Initialization and hands each player's input to what they own.
 * The second closes Presentation, and sends and destroys the events. */
#define TW_PLAYER_INPUT "PlayerInput"
#define TW_PLAYER_EVENTS "PlayerEvents"

/* A player. Write only `avatar` and `radius`. Destroying this entity throws the player out. */
typedef struct tw_player {
    char name[TW_MAX_PLAYER_NAME + 1]; /* The ticket's subject, or one made up for an anonymous player. */
    tw_entity avatar; /* The centre of their view, which their client is told. Null: this entity itself. */
    float radius;     /* How far they see, if not 0. Otherwise as the game declared. */
    bool connected;
} tw_player;
TW_TYPE_NAMED(tw_player, "Player", TW_KIND_DATA, 0, (name), (avatar), (radius), (connected));

/* Add it to a player to remove them, with a reason that their client gets. They get a last frame, and leave as if by
 * their own choice: `on_leave` runs. */
typedef struct tw_player_dismissal {
    char reason[128];
} tw_player_dismissal;
TW_TYPE_NAMED(tw_player_dismissal, "PlayerDismissal", TW_KIND_DATA, 0, (reason));

/* In a game with `on_arrive`, a new player has this tag, and waits until the game removes it. */
TW_TAG_NAMED(tw_player_hold, "PlayerHold", 0);
#define TW_MAX_HOLD_SECONDS 8 /* Simulated ones. Then the player is turned away, before their client would give up. */

/* Gives an entity to a player. They always see it, with its owner-only components; if it has the input component, their
 * input is copied there at the start of each tick; and it is destroyed when they leave. The members of its linked group
 * that have no Owner are shown as if they had this one, but get no input. */
typedef struct tw_owner {
    tw_entity player;
} tw_owner;
TW_TYPE_NAMED(tw_owner, "Owner", TW_KIND_DATA, 0, (player));

/* Everyone sees an entity with this tag, wherever it is: the score, the map. */
TW_TAG_NAMED(tw_always_visible, "AlwaysVisible", 0);

/* These two are for a game with teams: see `team` in tw_play_desc. An entity's team is its own, or else its owner's. */

/* Only the entity's team and its owner can see it, by the usual rules: a mine. An event with this tag and the team
 * component goes only to that team. */
TW_TAG_NAMED(tw_team_only, "TeamOnly", 0);

/* The entity's team sees it wherever it is: a flag. Others do by the usual rules. */
TW_TAG_NAMED(tw_team_visible, "TeamVisible", 0);

/* On a player, in a game that has `spectators`: they see without an entity in the world. Give them an avatar all the
 * same to have them follow it, and the team component to have them see as that team does. */
typedef struct tw_spectator {
    float x, y;      /* The centre of their view, while they have no avatar. */
    bool everything; /* They see all, wherever it is and whatever `can_see` and teams say, but for owner-only
                        components. */
} tw_spectator;
TW_TYPE_NAMED(tw_spectator, "Spectator", TW_KIND_DATA, 0, (x), (y), (everything));

/* An event is an entity with this and one declared event type, so any system, job or hook can raise one:
 *     TW_CMD_SPAWN(commands, TW_WITH(Hit, {.damage = 5}), TW_WITH(tw_audience, {.near = ship}));
 * It is sent, in the order raised, and destroyed as the tick ends. With both fields null it goes to everyone. */
typedef struct tw_audience {
    tw_entity to;   /* Only to this player. */
    tw_entity near; /* Only to those who see this entity, or saw it until it was destroyed. */
} tw_audience;
TW_TYPE_NAMED(tw_audience, "Audience", TW_KIND_DATA, 0, (to), (near));

/* How a field travels. A field without such an entry is sent as it is. */
typedef struct tw_play_field {
    const char *name; /* "x" or "pose.x". The name of a struct or an array stands for all within it. */
    /* A number's range, unless both are 0. What a player sends outside it is refused. */
    double low, high;
    /* For a float with a range: send it as a count of these steps from `low`, in 1, 2 or 4 bytes, clamped to the range.
     * A power of two keeps whole numbers exact. */
    double step;
    bool secret; /* Leave it out. In what a player sends, it is zero. */

    /* Between two frames, clients move a float evenly, unless one of these says otherwise. */
    bool never_blend; /* It keeps its value until the next frame, as ammunition should. */
    bool quaternion;  /* Four floats in a row, which turn the short way and keep a length of 1. */
    bool teleport;    /* When this field changes, the whole component jumps. Count teleports and respawns in it. */
    /* For an angle: how much there is in a turn, such as 360. It takes the short way. With a step, it is wrapped into
     * the turn that starts at `low`, where another float is clamped. */
    double turn;
    /* A change of more than this from one frame to the next is a teleport: the whole component jumps. For the axes of
     * `position` the default is `radius`, and INFINITY turns that off. */
    double snap;
} tw_play_field;

/* A type that crosses the wire. An entity field reads as null for a player who cannot see that entity. */
typedef struct tw_play_type {
    const tw_type *type;
    tw_play_field fields[TW_MAX_PLAY_FIELDS];
    bool owner_only;    /* For a component: only its entity's Owner gets it. */
    uint32_t max_items; /* For a buffer: the elements that are sent, at most. Default 32. */
    void *reserved[2];  /* Must be zero. */
    bool team_only;     /* For a component: only its entity's team and Owner get it. */
    float priority;     /* For a component: under a budget, how much sooner its changes go than others'. Default 1. */
    /* For a command: an entity among its arguments that is destroyed or out of view becomes null, and does not have the
     * command refused. For an order to a group, one of which may have just died. */
    bool stale_as_null;
} tw_play_type;

/* Hooks run between ticks, as edits by that player, and may change the world directly. */
typedef void tw_player_function(tw_world *world, tw_entity player);

/* Runs a command whose arguments passed their checks. Returns null, or a reason to refuse it, which is copied to the
 * player. A reason does not undo what the function wrote. */
typedef const char *tw_play_command_function(tw_world *world, tw_entity player, const void *arguments);

/* Zero means default in every field. */
typedef struct tw_play_desc {
    /* A data component. One arrives for each tick; in a tick without one it is all zeros. NaN and infinities are
     * always refused. Default: the game takes only commands. */
    tw_play_type input;
    /* After a delay, inputs arrive in a bunch. For each tick that a player went without, this may be called once, with
     * an extra input to apply as the systems would. Without it, extra inputs that repeat the next one are dropped. */
    void (*catch_up)(tw_world *world, tw_entity player, const void *input);

    tw_player_function *on_join;   /* A new player: give them an entity. */
    tw_player_function *on_drop;   /* Their connection is lost. */
    tw_player_function *on_resume; /* They are back, to the entities that they had. */
    tw_player_function *on_leave;  /* They left, or their grace ran out. What they own is destroyed after this. */
    double grace;                  /* The simulated seconds that a dropped player is waited for. Default 30. */
    bool persistent;               /* A ticket's holder keeps their entities on leaving, for a later ticket. */

    /* Interest: a player sees the entities whose `position` is within `radius` of their avatar's, and goes on seeing
     * them out to `leave_radius`. Without `position`, they see every entity that has a replicated component. */
    const tw_type *position;
    const char *axes[2]; /* Two of its numeric fields. Default: "x" and "y". */
    float radius;
    float leave_radius; /* Default: a tenth more. */
    /* Hides more, such as a cloaked enemy. It is asked for each frame, about each entity in range that the player does
     * not own and that is not AlwaysVisible. It must not write. */
    bool (*can_see)(tw_world *world, tw_entity player, tw_entity entity);

    double frame_hz;       /* Frames a second, rounded to a whole number of ticks between them. Default 20. */
    uint32_t max_entering; /* The entities that enter a view in one frame, nearest first. Default 256. */
    void *reserved[6];     /* Must be zero. */

    /* `can_see` may be called on the world's workers, on several at once, so that frames are made there too. It may
     * then only read: entities' components, singletons and grids. */
    bool can_see_on_workers;

    /* What each player is sent at most, on average. When more changes than fits, rows wait for later frames: those that
     * are near, have a high `priority` or have waited long go first. Default: no limit. */
    uint32_t bytes_per_second;
    /* Beyond `near_radius`, an entity's changes are sent only `far_hz` times a second. Default: nothing is far; and 5.
     */
    float near_radius;
    double far_hz;

    /* A data or shared component that names a team. A player's is on their own entity, or else on their avatar. */
    const tw_type *team;
    const char *team_field; /* An integer or an enum of up to 32 bits, in which -1 is no team. Default: the first. */
    bool share_sight;       /* A player also sees what is within the radius of anyone in their team. */
    bool spectators;        /* Honour tw_spectator. */

    /* A data component for the player's entity. Each ticket fills its fields from the claims of the same names, and is
     * refused if one does not fit. Missing ones, and all of a guest's, get their defaults. */
    const tw_type *claims;
    const char *claims_prefix; /* Tried before each field's name, for claims such as "https://example.com/level". */
    /* Returns null, or a reason to refuse a ticket's holder or a guest, which is copied to their client. It is not
     * asked about a resume token. It must not write. `claims` is null in a game that declares none. */
    const char *(*admit)(tw_world *world, const char *name, const void *claims);
    /* A new player, who has their claims and tw_player_hold: start to load what they need. `on_join` and their welcome
     * follow when the game removes that tag, here or in a later tick. If they go before, no other hook runs. */
    tw_player_function *on_arrive;
} tw_play_desc;

/* Call it once, before the three below. They all copy what they are given; an error in one stops the start. */
TW_API tw_error tw_play_setup(tw_world *world, const tw_play_desc *desc);

/* Sends a component, of any kind, to those who see its entity. While it is disabled, it is absent for them. */
TW_API tw_error tw_play_replicate(tw_world *world, const tw_play_type *component);

/* Declares an event, which is a data component or a tag. See tw_audience. */
TW_API tw_error tw_play_add_event(tw_world *world, const tw_play_type *event);

/* Declares a command, which goes by its type's name: a struct of its arguments, or a tag if it has none. Each is
 * answered, and runs at most once. An entity among the arguments must be null or in the player's view, unless
 * the command has `stale_as_null`. */
TW_API tw_error tw_play_add_command(tw_world *world, const tw_play_type *command, tw_play_command_function *run);

#ifdef __cplusplus
}

inline tw_error tw_play_setup(tw_world *world, const tw_play_desc &desc) { return tw_play_setup(world, &desc); }
inline tw_error tw_play_replicate(tw_world *world, const tw_play_type &component) {
    return tw_play_replicate(world, &component);
}
inline tw_error tw_play_add_event(tw_world *world, const tw_play_type &event) {
    return tw_play_add_event(world, &event);
}
inline tw_error tw_play_add_command(tw_world *world, const tw_play_type &command, tw_play_command_function *run) {
    return tw_play_add_command(world, &command, run);
}
#endif
