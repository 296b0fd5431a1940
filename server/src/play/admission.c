/* A refusal leaves no trace in the world, so `admit` is asked here and never in a replay. All else is an action. */
#include "play/admission.h"

#include "play/action.h"
#include "play/claims.h"

static bool decode_claims(tw_rules *rules, const tw_value *claims, tw_problem *refusal) {
    tw_document *document = tw_document_create(0);
    const tw_value *selected = tw_claims_select(rules, claims, document);
    bool decoded = tw_document_failed(document) ? tw_problem_refuse(refusal, TW_BYE_FULL, "out of memory")
                                                : tw_claims_decode(rules, selected, refusal);
    tw_document_destroy(document);
    return decoded;
}

bool tw_admission_ask(tw_rules *rules, const char *name, const tw_value *claims, tw_problem *refusal) {
    if (rules->desc.claims && !decode_claims(rules, claims, refusal)) return false;
    if (!rules->desc.admit) return true;
    tw_crash_enter_hook("admit", NULL);
    const char *reason = rules->desc.admit(rules->world, name, rules->desc.claims ? rules->value : NULL);
    tw_crash_leave_hook();
    return !reason || tw_problem_refuse(refusal, TW_BYE_REFUSED, "%.*s", TW_MAX_REFUSAL, reason);
}

void tw_admission_give_claims(tw_play *play, const tw_player_connection *connection, tw_entity player) {
    if (!play->rules->desc.claims) return;
    tw_document *document = tw_document_create(0);
    tw_action_begin(&play->action, TW_ACTION_CLAIMS, player);
    tw_codec_encode(tw_claims_select(play->rules, connection->claims, document), TW_ENCODING_MSGPACK, &play->action);
    play->action.failed |= tw_document_failed(document);
    tw_action_submit(play->stage, &play->action);
    tw_document_destroy(document);
}

bool tw_admission_is_held(const tw_play *play, tw_entity player) {
    return play->rules->desc.on_arrive && TW_HAS(play->rules->world, player, tw_player_hold);
}

bool tw_admission_hold(tw_play *play, tw_entity player) {
    const tw_player_state *state = TW_TRY_GET(play->rules->world, player, tw_player_state);
    if (!play->rules->desc.on_arrive || !state || state->joined) return false;
    if (tw_admission_is_held(play, player)) return true;
    tw_action_begin(&play->action, TW_ACTION_HOLD, player);
    tw_action_submit(play->stage, &play->action);
    return true;
}

const tw_player_dismissal *tw_admission_find_dismissal(const tw_play *play, tw_entity player) {
    const tw_type *type = tw_rules_find_dismissal_type(play->rules);
    return type && tw_entity_has(play->rules->world, player, type) ? tw_entity_get(play->rules->world, player, type)
                                                                   : NULL;
}
