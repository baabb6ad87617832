/* Online conformal calibration of one target of one series.
 *
 * Every quantile is moved from the median by a factor. Each outcome outside the band raises the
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
  double rate;     /* the least that its logarithm moves for a whole miss */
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

  double log_factor, lessons; /* the latter is the weight of the outcomes so far */
  double log_tail;            /* of what anomaly scores are divided by */
  double anomaly;
  PtRunningSums running;
} PtTrack;

void pt_track_init(PtTrack *track, const PtCalibration *calibration);
void pt_track_clear(PtTrack *track);

/* Observes what is new in the forecast's history, then calibrates its `row` in place and keeps its
 * band. Each sample that had a forecast adds to `anomalies`. */
void pt_track_forecast(PtTrack *track, const PtCalibration *calibration, PtForecast *forecast,
                       PtBandLevels levels, int row, GArray *anomalies);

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
