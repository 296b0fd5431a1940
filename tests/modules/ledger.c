/* A game in whole numbers, for the tests of history, world files and reloading. It writes in every way that there is:
 * directly, through a lookup and by command. tests/fixtures/format-1.tickwire was recorded from it, so its behaviour
 * must stay as it is. Macros make changed builds of it, and parameters make it misbehave. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <tickwire/tickwire.h>

#ifndef NAME
#define NAME "ledger"
#endif
#ifndef INTEREST
#define INTEREST 1
#endif
#ifndef INTEREST_FROM
#define INTEREST_FROM 0 /* The tick from which INTEREST holds; before it, 1. */
#endif
#ifndef BALANCE
#define BALANCE int32_t
#endif

typedef struct {
#ifdef ADDED_FIRST
    int64_t bonus;
#endif
#ifdef REORDERED
    uint32_t luck;
    BALANCE balance;
#else
    BALANCE balance;
    uint32_t luck;
#endif
#ifndef NO_NOTE
    int32_t note; /* No system writes it. */
#endif
} Account;

#if defined(ADDED_FIRST)
TW_COMPONENT(Account, (bonus), (balance), (luck), (note));
#elif defined(REORDERED)
TW_COMPONENT(Account, (luck), (balance), (note));
#elif defined(NO_NOTE)
TW_COMPONENT(Account, (balance), (luck));
#else
TW_COMPONENT(Account, (balance), (luck), (note));
#endif

typedef struct {
    int32_t gold;
} Vault;
TW_COMPONENT(Vault, (gold));

typedef struct {
    int32_t amount;
} Receipt;
TW_BUFFER(Receipt, 2, (amount));

typedef struct {
    int32_t ticks_left;
} Coin;
TW_COMPONENT(Coin, (ticks_left));

typedef struct {
    int32_t rank;
} Badge;
TW_COMPONENT(Badge, (rank));

typedef struct {
    int32_t id;
} Branch;
TW_SHARED(Branch, (id));

TW_TAG_WITH(Frozen, TW_ENABLEABLE);

typedef struct {
    int64_t crash_at, noise_from, memory_from, command_noise_from, replay_delay_ms;
    int32_t updates; /* State outside the world, which no snapshot has. */
} context;

TW_QUERY(Earners, (write, Account, account), (none, Frozen));
TW_QUERY(Savers, (changed, Account, account), (write, Receipt, receipts));
TW_QUERY(Coins, (write, Coin, coin));

static void earn(tw_chunk *chunk) {
    Earners e = Earners_view(chunk);
    TW_EACH(chunk, i) {
        tw_random random = tw_random_for(chunk->world, chunk->entities[i]);
        e.account[i].balance += chunk->tick > INTEREST_FROM ? INTEREST : 1;
        e.account[i].luck = tw_random_below(&random, 1000);
    }
}

static void file_receipts(tw_chunk *chunk) {
    Savers s = Savers_view(chunk);
    TW_EACH(chunk, i) {
        tw_buffer *receipts = &s.receipts[i].buffer;
        if (receipts->count == 5) tw_buffer_resize(chunk->world, &Receipt_type, receipts, 0);
        if (s.account[i].luck < 300) TW_BUFFER_PUSH(chunk->world, receipts, Receipt, {(int32_t)s.account[i].balance});
    }
}

static void spend_coins(tw_chunk *chunk) {
    Coins c = Coins_view(chunk);
    TW_EACH(chunk, i)
        if (--c.coin[i].ticks_left <= 0) tw_cmd_destroy(chunk->commands, chunk->entities[i]);
}

static void mint(tw_update *update) {
    tw_random random = tw_random_for(update->world, TW_NULL_ENTITY);
    if (tw_random_below(&random, 3) == 0) {
        TW_CMD_SPAWN(update->commands, TW_WITH(Coin, {1 + (int32_t)tw_random_below(&random, 20)}));
    }
}

static bool has_begun(const tw_update *update, int64_t from) { return from && (int64_t)update->tick >= from; }

static void tax(tw_update *update) {
    context *game = tw_module_context(update->world);
    tw_entity vault = tw_entity_find(update->world, "vault");
    game->updates++;
    if (tw_world_is_replaying(update->world) && game->replay_delay_ms) poll(NULL, 0, (int)game->replay_delay_ms);
    if (has_begun(update, game->crash_at)) raise(SIGSEGV);
    if (!TW_HAS(update->world, vault, Vault)) return;
    if (update->tick % 10 == 0) TW_MODIFY(update->world, vault, Vault)->gold += 5;
    if (has_begun(update, game->noise_from)) TW_MODIFY(update->world, vault, Vault)->gold += rand() % 100000;
    if (has_begun(update, game->memory_from)) TW_MODIFY(update->world, vault, Vault)->gold += game->updates;
}

static void rob(tw_update *update) {
    const context *game = tw_module_context(update->world);
    tw_entity vault = tw_entity_find(update->world, "vault");
    if (!TW_HAS(update->world, vault, Vault)) return;
    if (update->tick % 50 == 0) TW_CMD_SET(update->commands, vault, Vault, {0});
    if (has_begun(update, game->command_noise_from)) TW_CMD_SET(update->commands, vault, Vault, {rand()});
}

static void setup(tw_world *world) {
    context *game = tw_module_context(world);
    game->crash_at = tw_parameter_integer(world, "crash_at", 0, 0, INT32_MAX);
    game->noise_from = tw_parameter_integer(world, "noise_from", 0, 0, INT32_MAX);
    game->memory_from = tw_parameter_integer(world, "memory_from", 0, 0, INT32_MAX);
    game->command_noise_from = tw_parameter_integer(world, "command_noise_from", 0, 0, INT32_MAX);
    game->replay_delay_ms = tw_parameter_integer(world, "replay_delay_ms", 0, 0, 1000);
    tw_type_register(world, &Branch_type);
#ifndef NO_BADGE
    tw_type_register(world, &Badge_type);
#endif
    tw_system_add(world, &(tw_system_desc){"Earn", .query = &Earners_query, .each_chunk = earn, .parallel = true});
    tw_system_add(world, &(tw_system_desc){"File", .query = &Savers_query, .each_chunk = file_receipts});
    tw_system_add(world, &(tw_system_desc){"Spend", .query = &Coins_query, .each_chunk = spend_coins});
    tw_system_add(world, &(tw_system_desc){"Mint", .update = mint});
    tw_system_add(world, &(tw_system_desc){"Tax", .update = tax, .lookups = {{&Vault_type, .flags = TW_WRITE}}});
    tw_system_add(world, &(tw_system_desc){"Rob", .update = rob});
#ifdef BROKEN_SETUP
    tw_system_add(world, &(tw_system_desc){"Audit", .update = rob, .after = {"Nobody"}});
#endif
}

static void populate(tw_world *world) {
    uint32_t accounts = (uint32_t)tw_parameter_integer(world, "accounts", 20, 0, 10000000);
    tw_entities_create(world, TW_COMPONENTS(TW_ZERO(Account)), accounts, NULL);
    tw_entity hero = TW_SPAWN(world, TW_ZERO(Account), TW_ZERO(Receipt), TW_WITH(Branch, {1}));
    tw_entity vault = TW_SPAWN(world, TW_WITH(Vault, {100}));
#ifndef NO_BADGE
    TW_ADD(world, hero, Badge, {3});
#endif
    tw_entity_set_name(world, hero, "hero");
    tw_entity_set_name(world, vault, "vault");
}

TW_MODULE(.name = NAME, .setup = setup, .populate = populate, .context_size = sizeof(context));
