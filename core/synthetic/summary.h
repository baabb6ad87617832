/* What a row of values is like, leaving out the missing ones. */
#pragma once

#include "core/common.h"

typedef struct {
  int observed;
  double mean, deviation; /* both 0 if nothing is observed */
  gboolean never_negative, whole;
} PtSummary;

PtSummary pt_summarise(const double *values, int count);
