/* What the model downstream can read, and how much work makes a good batch. */
#pragma once

#include "core/series/window.h"

/* The fields of PT_LIMITS_QUESTION. `tokens` is G_MAXINT if the budget is in rows. */
typedef struct {
  int context, reach, patch, tokens, rows;
  gboolean fills_gaps, fixed_lengths;
} PtLimits;

PtLimits pt_limits_ask(gpointer stage);

/* About how many tokens the model makes of a window. */
static inline gint64 pt_limits_tokens(const PtLimits *limits, const PtWindow *window) {
  return (gint64)window->n_rows * ((window->length + window->horizon) / limits->patch + 1);
}
