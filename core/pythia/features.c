#include "core/pythia/features.h"

#include <math.h>

#define FOR_EVER 1e4 /* steps */
#define BINS 4

gboolean pt_event_touches(const PtEvent *event, int patch, int size) {
  for (int i = 1; i <= size; i++)
    if (pt_event_covers(event, patch * size + i))
      return TRUE;
  return FALSE;
}

static float squash(PtScale scale, double value) {
  scale.arcsinh = TRUE;
  return (float)CLAMP(pt_scale_apply(scale, value), -12, 12) / 2;
}

/* Without the place of zero on the series' scale, "stopped" could not be forecast. */
void pt_event_features(float *features, const PtEvent *event, PtScale scale, int patch, int size) {
  features[0] = pt_signed_log(MAX(event->known, -FOR_EVER));
  features[1] = squash(scale, 0);
  if (!isnan(event->start)) {
    features[2] = 1;
    features[3] = pt_signed_log(CLAMP(event->start, -FOR_EVER, FOR_EVER));
    features[4] = pt_signed_log(CLAMP(event->end, -FOR_EVER, FOR_EVER));
  }
  if (!isnan(event->value)) {
    features[5] = 1;
    features[6] = squash(scale, event->value);
  }
  features[7] = patch >= 0;
  for (int i = 0; patch >= 0 && i < size; i++)
    features[PT_EVENT_FEATURES + i] = (float)pt_event_covers(event, patch * size + i + 1);
}

void pt_covariate_features(float *features, const double *history, int length) {
  PtScale scale = pt_scale_fit(history, length, FALSE);
  double first = NAN, last = NAN, bins[BINS] = {0}, times = 0, squares = 0, products = 0;
  int observed = 0, counts[BINS] = {0};
  for (int i = 0; i < length; i++) {
    if (isnan(history[i]))
      continue;
    double z = pt_scale_apply(scale, history[i]), time = (double)i / length;
    first = observed++ ? first : history[i];
    last = history[i];
    bins[(gint64)i * BINS / length] += z;
    counts[(gint64)i * BINS / length]++;
    times += time;
    squares += time * time;
    products += time * z;
  }
  if (!observed)
    return;
  features[0] = pt_signed_log(scale.mean);
  features[1] = pt_signed_log(scale.deviation);
  features[2] = pt_signed_log(first);
  features[3] = pt_signed_log(last);
  features[4] = (float)asinh(pt_scale_apply(scale, last) - pt_scale_apply(scale, first));
  features[5] = observed > 1 ? (float)asinh(products / (squares - times * times / observed)) : 0;
  features[6] = (float)observed / (float)length;
  features[7] = pt_signed_log(observed);
  for (int i = 0; i < BINS; i++)
    features[8 + i] = counts[i] ? (float)(bins[i] / counts[i]) : 0;
}
