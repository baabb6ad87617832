/* Counters: columns that only rise, but for resets, such as the readings of a meter. */
#pragma once

#include "core/series/forecast.h"

/* How some readings moved. It starts as zeros. */
typedef struct {
  guint readings, rises, resets;
  gboolean fell; /* other than by a reset, or below zero */
  double latest;
} PtTally;

/* Takes readings in time order, and passes over NaN. */
void pt_tally_add(PtTally *tally, double reading);
gboolean pt_tally_is_counter(const PtTally *tally);
