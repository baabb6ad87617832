/* Calibration and anomaly scores for every series of a stream. No series affects another. */
#pragma once

#include "core/scores/scores.h"
#include "core/watch/track.h"

typedef struct {
  PtCalibration calibration;
  PtLedger *tracks; /* of PtTrack */
  guint64 evicted;
} PtCalibrator;

PtCalibrator *pt_calibrator_new(const PtCalibration *calibration, PtLedgerLimits limits);
void pt_calibrator_free(PtCalibrator *calibrator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtCalibrator, pt_calibrator_free)

/* The calibrated forecast; or the same one, if it is about a gap or has no band. A series'
 * forecasts must come in time order. These two add to `anomalies`, as in track.h. */
PtForecast *pt_calibrate(PtCalibrator *calibrator, const PtForecast *forecast, GArray *anomalies);
void pt_calibrator_observe(PtCalibrator *calibrator, const PtArrival *arrival, GArray *anomalies);

/* Running MASE or coverage, over all series. */
double pt_calibrator_score(const PtCalibrator *calibrator, PtScore score);

void pt_pack_calibrator(GByteArray *bytes, const PtCalibrator *calibrator);
void pt_unpack_calibrator(PtUnpack *unpack, PtCalibrator *calibrator);
