/* From a ticket's claims to the component that the game declared for them. */
#pragma once

#include "play/rules.h"

/* The claims that the component has fields for, in `document`. The rest never reach the world or its journal. */
tw_value *tw_claims_select(const tw_rules *rules, const tw_value *claims, tw_document *document);

/* Fills `rules->value` from such a selection. Fields that it lacks get their defaults. A refusal's code is a
 * tw_bye_reason. */
bool tw_claims_decode(tw_rules *rules, const tw_value *selected, tw_problem *refusal);
