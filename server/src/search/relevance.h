/* Tells from versions alone that a query's matches cannot have changed. */
#pragma once

#include "query/selector.h"

/* Whether the selector tests a component, or its presence. */
bool tw_selector_tests(const tw_selector *selector, const tw_type *type);

/* No write after this version has changed what the selector matches. Writes up to `known` are of no interest, so the
 * answer is at least that. */
uint64_t tw_selector_version(const tw_selector *selector, uint64_t known);
