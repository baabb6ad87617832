/* The properties of a stage that reads out quantiles, and what they make of a model's own. */
#pragma once

#include "core/series/forecast.h"
#include "plugins/base/stage.h"

typedef struct {
  char *quantiles, *floor;
  gboolean raw;

  GArray *levels;
  PtFinish finish;
  gboolean checked;
} PtFinishing;

/* clang-format off */

/* For a struct with PtFinishing in `finishing`. */
#define PT_FINISHING_PROPERTIES(Type) \
  {"quantiles", PT_STRING, offsetof(Type, finishing.quantiles), \
   "0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9", .blurb = "The levels to forecast, and mean if wanted"}, \
  {"floor", PT_STRING, offsetof(Type, finishing.floor), "auto", \
   .blurb = "The least value to forecast: a number, none, or auto for 0 if never negative"}, \
  {"raw", PT_BOOLEAN, offsetof(Type, finishing.raw), \
   .blurb = "Give the model's plain output: unsorted, and with no automatic floor"}

/* clang-format on */

gboolean pt_finishing_open(PtFinishing *finishing, GError **error);
void pt_finishing_close(PtFinishing *finishing);

/* Notes, the first time, the levels asked for that lie beyond the model's `least` and `most`. */
void pt_finishing_check_levels(PtFinishing *finishing, gpointer stage, double least, double most);
