/* New values of live series, for the stages that judge them against earlier forecasts. */
#pragma once

#include "core/series/time.h"

/* A target's value in a cell that has just been completed. */
typedef struct {
  char *id, *target; /* GRefString */
  PtTime time;       /* of the cell */
  gint64 step;       /* its average length, in microseconds */
  double value;
} PtArrival;

/* An array that owns PtArrival. */
GArray *pt_arrivals_new(void);
