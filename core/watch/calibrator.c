#include "core/watch/calibrator.h"

#include "core/scores/naive.h"

PtCalibrator *pt_calibrator_new(const PtCalibration *calibration, PtLedgerLimits limits) {
  PtCalibrator *calibrator = g_new(PtCalibrator, 1);
  *calibrator = (PtCalibrator){
      *calibration, pt_ledger_new(limits, sizeof(PtTrack), (GDestroyNotify)pt_track_clear), 0};
  return calibrator;
}

void pt_calibrator_free(PtCalibrator *calibrator) {
  pt_ledger_free(calibrator->tracks);
  g_free(calibrator);
}

static void make_room(PtCalibrator *calibrator, PtTrack *changed) {
  pt_ledger_charge(calibrator->tracks, changed, pt_track_size(changed));
  for (gpointer old; (old = pt_ledger_surplus(calibrator->tracks)); calibrator->evicted++)
    pt_ledger_remove(calibrator->tracks, old);
}

PtForecast *pt_calibrate(PtCalibrator *calibrator, const PtForecast *forecast, GArray *anomalies) {
  const PtWindow *window = forecast->window;
  PtBandLevels levels;
  if (window->gap || !pt_band_levels_find(forecast, &levels))
    return pt_forecast_ref(forecast);
  g_autoptr(PtForecast) naive = pt_naive_yardstick(window, 0);
  PtForecast *calibrated = pt_forecast_copy(forecast);
  calibrated->records = g_new0(PtTrackRecord, forecast->n_rows);
  for (int row = 0; row < forecast->n_rows; row++) {
    gboolean fresh;
    PtTrack *track = pt_ledger_use(
        calibrator->tracks, (PtLedgerKey){window->group, window->id, window->names[row]}, &fresh);
    if (fresh)
      pt_track_init(track, &calibrator->calibration);
    pt_track_forecast(track, &calibrator->calibration,
                      &(PtCalibrating){calibrated, naive, levels, row}, anomalies);
    make_room(calibrator, track);
  }
  return calibrated;
}

void pt_calibrator_observe(PtCalibrator *calibrator, const PtArrival *arrival, GArray *anomalies) {
  PtTrack *track =
      pt_ledger_find(calibrator->tracks, (PtLedgerKey){NULL, arrival->id, arrival->target});
  if (track)
    pt_track_arrival(track, &calibrator->calibration, arrival, anomalies);
}

double pt_calibrator_score(const PtCalibrator *calibrator, PtScore score) {
  PtOverall overall = {.score = score};
  for (const GList *link = calibrator->tracks->order.head; link; link = link->next) {
    PtSums sums = pt_track_sums(link->data);
    pt_overall_add(&overall, &sums);
  }
  return pt_overall_result(&overall);
}

void pt_pack_calibrator(GByteArray *bytes, const PtCalibrator *calibrator) {
  pt_pack_int(bytes, calibrator->tracks->order.length);
  for (const GList *link = calibrator->tracks->order.head; link; link = link->next) {
    const PtTrack *track = link->data;
    pt_pack_key(bytes, track->entry.key);
    pt_pack_track(bytes, track);
  }
}

void pt_unpack_calibrator(PtUnpack *unpack, PtCalibrator *calibrator) {
  for (guint left = pt_unpack_count(unpack, 1); left > 0 && !unpack->failed; left--) {
    gboolean fresh;
    PtTrack *track = pt_ledger_use(calibrator->tracks, pt_unpack_key(unpack), &fresh);
    pt_unpack_track(unpack, track);
    make_room(calibrator, track);
  }
}
