/* Who attends to whom among tokens: along each row, and across a group at each position. */
#pragma once

#include "core/model/tokens.h"

/* With `future_only`, only `tokens->futures` ask. */
PtPlans pt_plans_new(const PtTokens *tokens, gboolean future_only);
void pt_plans_clear(PtPlans *plans);
