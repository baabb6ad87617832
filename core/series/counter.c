#include "core/series/counter.h"

#include <math.h>

/* Fewer rises may be chance, and more frequent resets are a cycle. */
#define LEAST_RISES 12
#define RISES_PER_RESET 4
#define READINGS_PER_RESET 16

static gboolean is_reset(double before, double after) {
  return after < before / 2;
}

void pt_tally_add(PtTally *tally, double reading) {
  if (isnan(reading))
    return;
  if (reading < 0 || (reading < tally->latest && !is_reset(tally->latest, reading)))
    tally->fell = TRUE;
  tally->resets += reading < tally->latest;
  tally->rises += tally->readings++ > 0 && reading > tally->latest;
  tally->latest = reading;
}

gboolean pt_tally_is_counter(const PtTally *tally) {
  return !tally->fell && tally->rises >= LEAST_RISES + RISES_PER_RESET * tally->resets &&
         tally->readings >= READINGS_PER_RESET * tally->resets;
}
