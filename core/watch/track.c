#include "core/watch/track.h"

#include "core/scores/scores.h"
#include "core/series/counter.h"
#include "core/series/frame.h"
#include "core/watch/anomaly.h"

#include <math.h>

/* tools/bench/calibration.py compares values of these. */
#define LEAST_FACTOR 0.7
#define MOST_FACTOR 16.0
#define LEAST_HORIZON 8 /* the samples of a horizon weigh 1 together, unless it is shorter */
#define INNER_POWER 3   /* how quickly a widening fades from the band's edge to the median */
#define WIDTH_PULL 0.1  /* the power of usual over present width that also scales a band */
#define WIDTH_RATE 0.1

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
  track->anomaly = track->reading = NAN;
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
  if (!calibration->adjust || !band->informed || !(at->low < at->high))
    return;
  double weight = 1.0 / MAX(band->horizon, LEAST_HORIZON);
  double moved = track->log_factor + calibration->rate * weight * (!covered - band->outside);
  track->log_factor = CLAMP(moved, log(LEAST_FACTOR), log(MOST_FACTOR));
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
  track->was_reset |= value < track->reading;
  if (track->was_reset || !isfinite(value) || !isfinite(at->median + at->low + at->high))
    return;
  track->reading = isnan(track->reading) ? NAN : value;
  if (track->probe_age + step < track->probe->horizon)
    learn(track, calibration, track->probe_age + step, value);
  if (!track->newest->informed)
    return;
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

/* Moves the track on to the window's origin. A probe ends early if time went back, a counter was
 * reset or it was made from too little. */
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
  if (passed < 0 || track->was_reset || !track->probe->informed ||
      passed >= track->probe->horizon - track->probe_age)
    g_clear_pointer(&track->probe, pt_band_unref);
  else
    track->probe_age += (int)passed;
}

/* The model's widths swing a little more than its errors do. */
static double pull_to_usual_width(PtTrack *track, const PtCalibrating *work) {
  int horizon = work->forecast->window->horizon;
  double width = 0;
  for (int step = 0; step < horizon; step++) {
    const double *values = pt_forecast_at(work->forecast, work->row, step);
    width += (values[work->levels.high] - values[work->levels.low]) / horizon;
  }
  if (!(width > 0 && isfinite(width)))
    return 1;
  if (!track->probe)
    track->width += (track->width > 0 ? WIDTH_RATE : 1) * (width - track->width);
  return track->width > 0 ? pow(MIN(track->width / width, MOST_FACTOR), WIDTH_PULL) : 1;
}

/* Inner levels widen less, since that costs less in quantile loss, but narrow as much, so that none
 * cross. A quantile on the floor would have been lower, so it stays there. */
static void adjust(PtTrack *track, const PtCalibrating *work) {
  PtForecast *forecast = work->forecast;
  const double *levels = forecast->levels;
  double pull = pull_to_usual_width(track, work), floor = forecast->floors[work->row];
  g_autofree double *factors = g_new0(double, forecast->n_levels);
  for (int i = 0; i < forecast->n_levels; i++) {
    double edge = levels[levels[i] < 0.5 ? work->levels.low : work->levels.high];
    double share = pow(MIN((levels[i] - 0.5) / (edge - 0.5), 1), INNER_POWER);
    factors[i] = levels[i] == PT_LEVEL_MEAN
                     ? 1
                     : pull * exp(track->log_factor * (track->log_factor > 0 ? share : 1));
  }
  for (int step = 0; step < forecast->window->horizon; step++) {
    double median = pt_band_median(forecast, work->levels, work->row, step);
    double *values = pt_forecast_at(forecast, work->row, step);
    for (int i = 0; i < forecast->n_levels; i++)
      if (values[i] > floor)
        values[i] = MAX(median + factors[i] * (values[i] - median), floor);
  }
  pt_counter_confine(forecast, work->row);
}

void pt_track_forecast(PtTrack *track, const PtCalibration *calibration, const PtCalibrating *work,
                       GArray *anomalies) {
  const PtWindow *window = work->forecast->window;
  int row = work->row;
  if (track->newest)
    catch_up(track, calibration, window, row, anomalies);
  if (calibration->adjust)
    adjust(track, work);
  pt_band_unref(track->newest);
  track->newest = pt_band_new(work->forecast, work->naive, work->levels, row);
  track->place = pt_window_place(window);
  track->grid = window->rows_so_far ? (PtGrid){0} : window->grid;
  track->reading = window->counter[row] ? pt_counter_latest(window, row) : NAN;
  track->was_reset = FALSE;
  if (!track->probe) {
    track->probe = pt_band_ref(track->newest);
    track->probe_age = 0;
  }
  PtSums sums = pt_track_sums(track);
  work->forecast->records[row] = (PtTrackRecord){
      track->running.points, pt_score(&sums, PT_SCORE_COVERAGE), pt_score(&sums, PT_SCORE_MASE),
      calibration->adjust ? exp(track->log_factor) : 1, track->anomaly};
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
  pt_pack_real(bytes, track->width);
  pt_pack_real(bytes, track->log_tail);
  pt_pack_real(bytes, track->anomaly);
  pt_pack_real(bytes, track->reading);
  pt_pack_int(bytes, track->was_reset);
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
  track->width = pt_unpack_real(unpack);
  track->log_tail = pt_unpack_real(unpack);
  track->anomaly = pt_unpack_real(unpack);
  track->reading = pt_unpack_real(unpack);
  track->was_reset = (gboolean)pt_unpack_within(unpack, FALSE, TRUE);
  pt_unpack_words(unpack, &track->running, sizeof track->running / sizeof(double));
  unpack->failed |= !(fabs(track->log_factor) < 10 && fabs(track->log_tail) < 10);
}
