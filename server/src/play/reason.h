/* Why a player's socket is closed, and why an input is dropped. The names appear in byes and in metrics. */
#pragma once

/* Each with whether the client should try again. */
#define TW_BYES(X)                                    \
    X(TW_BYE_BAD_TICKET, "bad_ticket", false)         \
    X(TW_BYE_EXPIRED_TICKET, "expired_ticket", false) \
    X(TW_BYE_WRONG_WORLD, "wrong_world", false)       \
    X(TW_BYE_BAD_RESUME, "bad_resume", true)          \
    X(TW_BYE_FULL, "full", true)                      \
    X(TW_BYE_REPLACED, "replaced", false)             \
    X(TW_BYE_LEFT, "left", false)                     \
    X(TW_BYE_REMOVED, "removed", false)               \
    X(TW_BYE_MATCH_OVER, "match_over", false)         \
    X(TW_BYE_STOPPING, "stopping", true)              \
    X(TW_BYE_MALFORMED, "malformed", false)           \
    X(TW_BYE_FLOOD, "flood", false)                   \
    X(TW_BYE_SILENT, "silent", true)                  \
    X(TW_BYE_SLOW, "slow", true)                      \
    X(TW_BYE_REFUSED, "refused", false)

typedef enum tw_bye_reason {
#define TW_BYE_CONSTANT(constant, name, retry) constant,
    TW_BYES(TW_BYE_CONSTANT)
#undef TW_BYE_CONSTANT
        TW_BYE_COUNT
} tw_bye_reason;

#define TW_DROPS(X)                                                  \
    X(TW_DROP_INVALID, "invalid")   /* It failed its checks. */      \
    X(TW_DROP_STALE, "stale")       /* Its sequence did not rise. */ \
    X(TW_DROP_OVERFLOW, "overflow") /* Too many were waiting. */     \
    X(TW_DROP_LATE, "late")         /* To shorten a backlog. */      \
    X(TW_DROP_CLOSED, "closed")     /* Its socket, or its epoch, ended first. */

typedef enum tw_drop_reason {
#define TW_DROP_CONSTANT(constant, name) constant,
    TW_DROPS(TW_DROP_CONSTANT)
#undef TW_DROP_CONSTANT
        TW_DROP_COUNT
} tw_drop_reason;
