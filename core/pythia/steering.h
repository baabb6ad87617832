/* Scheduled events act on the quantiles themselves. Their effects are taken out of a window, the
 * model forecasts that plain window, and they are put back on exactly the steps that they cover. */
#pragma once

#include "core/pythia/reader.h"
#include "core/series/forecast.h"

typedef struct {
  GPtrArray *windows;
  GPtrArray *plain;  /* the same, as if nothing had been scheduled */
  gboolean rewrites; /* some plain history differs, so its tokens do */
  GArray *readings;  /* PtEventReading for each event that touches its window, window by window */
  GArray *places;    /* private: of each reading */
  PtTensor *scores;
} PtSteering;

PT_DECLARE_SHARED(PtSteering, pt_steering)

/* NULL if nothing is scheduled. If reading fails, `scores` carries the error. */
PtSteering *pt_steering_new(const PtEventReader *reader, GPtrArray *windows);

/* The forecast of window `index`, from that of its plain window. */
PtForecast *pt_steer(const PtSteering *self, guint index, const PtForecast *plain);

/* The mean error of the readings whose true gains are known, or shown by the outcomes beside
 * `plain`, a PtForecast for each plain window. NULL if their `count` is 0. */
PtTensor *pt_steering_loss(const PtSteering *self, const GPtrArray *plain, int *count);
