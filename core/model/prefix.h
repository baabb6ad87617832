/* The tokens that a backbone trained with text expects before each row, even with no text. */
#pragma once

#include "core/model/tokens.h"

/* Fills `frame` with what scaling takes out of the patches of `history`: its offset and unit, and
 * the spread of all of it and of its last half, quarter and eighth. */
void pt_prefix_describe(float *frame, const double *history, int length, PtScale scale);

/* Puts every prefix just before the earliest context token of its group. */
void pt_prefix_place(PtTokens *tokens, gboolean empty_rows_anchor);
