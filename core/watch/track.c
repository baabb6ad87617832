#include "core/watch/track.h"

#include "core/scores/scores.h"
#include "core/series/frame.h"
#include "core/watch/anomaly.h"

#include <math.h>

/* tools/bench/calibration.py chose these. A sample weighs horizon^-SHARING, since the errors of one
 * forecast go together. The rate starts at FIRST_RATE, and halves by HALVING_WEIGHT. */
#define SHARING 0.75
#define FIRST_RATE 0.2
#define HALVING_WEIGHT 10.0
#define LEAST_FACTOR 0.5
#define MOST_FACTOR 16.0

/* Scores are scaled down until only this share of them passes the normal quantile for it. */
#define TAIL_SHARE 0.01
#define TAIL_SCORE 2.576
#define TAIL_RATE 0.1
#define MOST_TAIL 100.0
#define MOST_SCORE 999.0

/* The running sums remember about this many horizons, or else samples. */
#define RUNNING_HORIZONS 30.0
#define RUNNING_SAMPLES 500.0

void pt_track_init(PtTrack *track, const PtCalibration *calibration) {
  track->log_factor = log(calibration->initial);
  track->anomaly = NAN;
}

void pt_track_clear(PtTrack *track) {
  g_clear_pointer(&track->newest, pt_band_unref);
  g_clear_pointer(&track->probe, pt_band_unref);
}

static void learn(PtTrack *track, const PtCalibration *calibration, int step, double value) {
  const PtBand *band = track->probe;
  const PtBandStep *at = band->steps + step;
  gboolean covered = value >= at->low && value <= at->high;
  double keep = 1 - 1 / MAX(RUNNING_HORIZONS * band->horizon, RUNNING_SAMPLES);
  PtRunningSums old = track->running;
  track->running = (PtRunningSums){keep * old.points + 1, keep * old.covered + covered,
                                   keep * old.error + fabs(value - at->median),
                                   keep * old.naive_error + fabs(value - at->naive)};
  /* No factor changes a band without width, so that teaches nothing. */
  if (!calibration->adjust || !(at->low < at->high))
    return;
  double weight = pow(band->horizon, -SHARING);
  double rate = MAX(calibration->rate, FIRST_RATE / (1 + track->lessons / HALVING_WEIGHT));
  double moved = track->log_factor + rate * weight * (!covered - band->outside);
  track->log_factor = CLAMP(moved, log(LEAST_FACTOR), log(MOST_FACTOR));
  track->lessons += weight;
}

static double judge(PtTrack *track, int step, double value) {
  double score = pt_band_deviations(track->newest, step, value) * exp(-track->log_tail);
  double moved = track->log_tail + TAIL_RATE * ((fabs(score) > TAIL_SCORE) - TAIL_SHARE);
  track->log_tail = CLAMP(moved, 0, log(MOST_TAIL));
  return CLAMP(score, -MOST_SCORE, MOST_SCORE);
}

/* `step` counts from 0 in the newest's horizon. */
static void observe(PtTrack *track, const PtCalibration *calibration, int step, PtTime time,
                    double value, GArray *anomalies) {
  const PtBandStep *at = track->newest->steps + step;
  track->seen = step + 1;
  if (!isfinite(value) || !isfinite(at->median + at->low + at->high))
    return;
  if (track->probe_age + step < track->probe->horizon)
    learn(track, calibration, track->probe_age + step, value);
  track->anomaly = judge(track, step, value);
  PtAnomaly anomaly = {g_ref_string_acquire((char *)track->entry.key.id),
                       g_ref_string_acquire((char *)track->entry.key.target),
                       time,
                       value,
                       at->median,
                       at->low,
                       at->high,
                       track->anomaly};
  g_array_append_val(anomalies, anomaly);
}

void pt_track_arrival(PtTrack *track, const PtCalibration *calibration, const PtArrival *arrival,
                      GArray *anomalies) {
  if (!track->grid.step.count)
    return;
  gint64 step =
      pt_grid_cell(&track->grid, arrival->time) - pt_grid_cell(&track->grid, track->place.time) - 1;
  if (step >= track->seen && step < track->newest->horizon)
    observe(track, calibration, (int)step, arrival->time, arrival->value, anomalies);
}

/* Moves the track on to the window's origin. If time went back, the kept forecasts are void. */
static void catch_up(PtTrack *track, const PtCalibration *calibration, const PtWindow *window,
                     int row, GArray *anomalies) {
  gint64 passed = pt_steps_since(track->place, window);
  for (gint64 step = MAX(track->seen, passed - window->length);
       step < MIN(passed, track->newest->horizon); step++) {
    int back = (int)(passed - 1 - step);
    observe(track, calibration, (int)step, pt_window_time(window, -back),
            pt_window_history(window, row)[window->length - 1 - back], anomalies);
  }
  track->seen = passed < 0 ? 0 : (int)MAX(track->seen - passed, 0);
  if (passed < 0 || passed >= track->probe->horizon - track->probe_age)
    g_clear_pointer(&track->probe, pt_band_unref);
  else
    track->probe_age += (int)passed;
}

/* A quantile on the floor would have been lower, so it stays there. */
static void widen(PtForecast *forecast, PtBandLevels levels, int row, double factor) {
  double floor = forecast->floors[row];
  for (int step = 0; step < forecast->window->horizon; step++) {
    double median = pt_band_median(forecast, levels, row, step);
    double *values = pt_forecast_at(forecast, row, step);
    for (int i = 0; i < forecast->n_levels; i++)
      if (forecast->levels[i] != PT_LEVEL_MEAN && values[i] > floor)
        values[i] = MAX(median + factor * (values[i] - median), floor);
  }
}

void pt_track_forecast(PtTrack *track, const PtCalibration *calibration, PtForecast *forecast,
                       PtBandLevels levels, int row, GArray *anomalies) {
  const PtWindow *window = forecast->window;
  if (track->newest)
    catch_up(track, calibration, window, row, anomalies);
  double factor = calibration->adjust ? exp(track->log_factor) : 1;
  if (calibration->adjust)
    widen(forecast, levels, row, factor);
  pt_band_unref(track->newest);
  track->newest = pt_band_new(forecast, levels, row);
  track->place = pt_window_place(window);
  track->grid = window->rows_so_far ? (PtGrid){0} : window->grid;
  if (!track->probe) {
    track->probe = pt_band_ref(track->newest);
    track->probe_age = 0;
  }
  PtSums sums = pt_track_sums(track);
  forecast->records[row] =
      (PtTrackRecord){track->running.points, pt_score(&sums, PT_SCORE_COVERAGE),
                      pt_score(&sums, PT_SCORE_MASE), factor, track->anomaly};
}

PtSums pt_track_sums(const PtTrack *track) {
  return (PtSums){{[PT_SUM_POINTS] = track->running.points,
                   [PT_SUM_COVERED] = track->running.covered,
                   [PT_SUM_SCALED] = track->running.error,
                   [PT_SUM_NAIVE_SCALED] = track->running.naive_error}};
}

gsize pt_track_size(const PtTrack *track) {
  return 2 * sizeof(PtBand) + sizeof(PtBandStep) * (track->newest->horizon + track->probe->horizon);
}

void pt_pack_track(GByteArray *bytes, const PtTrack *track) {
  pt_pack_band(bytes, track->newest);
  pt_pack_int(bytes, track->probe != track->newest);
  if (track->probe != track->newest)
    pt_pack_band(bytes, track->probe);
  pt_pack_time(bytes, track->place.time);
  pt_pack_int(bytes, track->place.rows_so_far);
  pt_pack_int(bytes, track->probe_age);
  pt_pack_int(bytes, track->seen);
  pt_pack_real(bytes, track->log_factor);
  pt_pack_real(bytes, track->lessons);
  pt_pack_real(bytes, track->log_tail);
  pt_pack_real(bytes, track->anomaly);
  pt_pack_words(bytes, &track->running, sizeof track->running / sizeof(double));
}

void pt_unpack_track(PtUnpack *unpack, PtTrack *track) {
  pt_track_clear(track);
  track->newest = pt_unpack_band(unpack);
  track->probe = pt_unpack_int(unpack) ? pt_unpack_band(unpack) : pt_band_ref(track->newest);
  track->place.time = pt_unpack_time(unpack);
  track->place.rows_so_far = pt_unpack_within(unpack, 0, G_MAXINT64 / 2);
  track->probe_age = (int)pt_unpack_within(unpack, 0, PT_MAX_HORIZON);
  track->seen = (int)pt_unpack_within(unpack, 0, PT_MAX_HORIZON);
  track->log_factor = pt_unpack_real(unpack);
  track->lessons = pt_unpack_real(unpack);
  track->log_tail = pt_unpack_real(unpack);
  track->anomaly = pt_unpack_real(unpack);
  pt_unpack_words(unpack, &track->running, sizeof track->running / sizeof(double));
  unpack->failed |=
      !(fabs(track->log_factor) < 10 && fabs(track->log_tail) < 10 && track->lessons >= 0);
}
