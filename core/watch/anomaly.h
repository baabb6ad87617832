/* A sample, judged against the newest forecast that was made before it. */
#pragma once

#include "core/series/time.h"

typedef struct {
  char *id, *target; /* GRefString */
  PtTime time;
  double value;
  double expected, low, high; /* the calibrated median and band */
  double score; /* signed, like standard deviations: about 1% of a series' samples pass 2.6 */
} PtAnomaly;

/* An array that owns PtAnomaly. */
GArray *pt_anomalies_new(void);
