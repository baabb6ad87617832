/* Online conformal calibration of one target of one series.
 *
 * The band's edges are moved from the median by a factor. Each outcome outside the band raises the
 * factor's logarithm and each inside lowers it, in the proportion that balances when the band
 * covers what it claims.
 *
 * Only two forecasts are kept, however often they come. The newest judges anomalies. The probe
 * teaches the factor, and stays until its whole horizon has passed, so that every lead counts
 * alike and every sample once. */
#pragma once

#include "core/live/arrival.h"
#include "core/scores/sums.h"
#include "core/series/place.h"
#include "core/watch/band.h"
#include "core/watch/ledger.h"

typedef struct {
  double initial;  /* the factor of a new series */
  double rate;     /* what its logarithm gains from a horizon of misses, over one of hits */
  gboolean adjust; /* without it, forecasts are only judged */
} PtCalibration;

/* Sums that fade with time. */
typedef struct {
  double points, covered, error, naive_error;
} PtRunningSums;

typedef struct {
  PtLedgerEntry entry;
  PtBand *newest, *probe; /* NULL before the first forecast; they may be one band */
  PtPlace place;          /* of the newest */
  PtGrid grid;            /* of the newest; it has no step if that was restored, or taken by rows */
  int probe_age;          /* the steps from its origin to the newest's */
  int seen;               /* the steps past the newest's origin that have been observed */

  double reading;     /* a counter's latest, else NaN */
  gboolean was_reset; /* it has fallen since the newest's origin */

  double log_factor;
  double width;    /* the usual one of the model's band */
  double log_tail; /* of what anomaly scores are divided by */
  double anomaly;
  PtRunningSums running;
} PtTrack;

void pt_track_init(PtTrack *track, const PtCalibration *calibration);
void pt_track_clear(PtTrack *track);

/* One target of a forecast that is being calibrated. */
typedef struct {
  PtForecast *forecast;
  const PtForecast *naive; /* from pt_naive_yardstick() */
  PtBandLevels levels;
  int row;
} PtCalibrating;

/* Observes what is new in the forecast's history, then calibrates it in place and keeps its
 * band. Each sample that had a forecast adds to `anomalies`. */
void pt_track_forecast(PtTrack *track, const PtCalibration *calibration, const PtCalibrating *work,
                       GArray *anomalies);

/* Observes a sample ahead of the next forecast, unless it has been already. */
void pt_track_arrival(PtTrack *track, const PtCalibration *calibration, const PtArrival *arrival,
                      GArray *anomalies);

/* The running sums that MASE and coverage need. */
PtSums pt_track_sums(const PtTrack *track);

/* The bytes of its bands. */
gsize pt_track_size(const PtTrack *track);

/* All but its entry. */
void pt_pack_track(GByteArray *bytes, const PtTrack *track);
void pt_unpack_track(PtUnpack *unpack, PtTrack *track);
