#include "core/synthetic/summary.h"

#include "core/model/tokens.h"

#include <math.h>

PtSummary pt_summarise(const double *values, int count) {
  PtScale scale = pt_scale_fit(values, count, FALSE);
  PtSummary summary = {.mean = scale.mean, .never_negative = TRUE, .whole = TRUE};
  for (int i = 0; i < count; i++) {
    if (isnan(values[i]))
      continue;
    summary.observed++;
    summary.never_negative &= values[i] >= 0;
    summary.whole &= values[i] == floor(values[i]);
  }
  summary.deviation = summary.observed ? scale.deviation : 0;
  return summary;
}
