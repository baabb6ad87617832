/* What a replay cannot show: the wall clock, endless ids and damaged state. */
#include "core/scores/naive.h"
#include "core/watch/alerter.h"
#include "core/watch/calibrator.h"

#include <math.h>

static const PtCalibration calibration = {1.1, 0.2, TRUE};
static const PtLedgerLimits roomy = {1000000, 256};

static PtForecast *forecast_of(const char *id, gint64 origin) {
  g_autoptr(PtWindow) window = pt_window_new((char *[]){"y", NULL}, 1, 20, 8);
  g_autoptr(GArray) levels = pt_levels_parse("0.1,0.5,0.9", NULL);
  window->id = g_strdup(id);
  window->origin = origin;
  for (int i = 0; i < window->length; i++)
    window->history[i] = sin((double)(origin + i));
  return pt_naive_forecast(&(PtNaive){PT_NAIVE_MEAN, .bands = TRUE}, window, levels);
}

/* Gives the number of samples scored. */
static guint feed(PtCalibrator *calibrator, PtAlerter *alerter, const char *id, gint64 origin) {
  g_autoptr(GArray) anomalies = pt_anomalies_new();
  g_autoptr(PtForecast) plain = forecast_of(id, origin);
  g_autoptr(PtForecast) forecast = pt_calibrate(calibrator, plain, anomalies);
  g_assert_true(pt_alerter_check_forecast(alerter, forecast, NULL));
  pt_alerter_advance(alerter, origin * PT_SECOND);
  pt_alerter_expect(alerter, forecast->window);
  pt_alerter_check_silence(alerter);
  g_array_unref(pt_alerter_take_changes(alerter));
  return anomalies->len;
}

static PtAlerter *alerter_new(const char *rules, PtLedgerLimits limits) {
  return pt_alerter_new(pt_rules_parse(rules, NULL), 3, limits);
}

static void endless_ids_push_out_only_each_other(void) {
  PtLedgerLimits limits = {1000000, 1};
  g_autoptr(PtCalibrator) calibrator = pt_calibrator_new(&calibration, limits);
  g_autoptr(PtAlerter) alerter = alerter_new("q0.9>0", limits);
  for (int i = 0; i < 10000; i++) {
    g_autofree char *id = g_strdup_printf("%0*d", 1 + i % 200, i);
    feed(calibrator, alerter, id, 0);
    if (i % 100 == 0)
      g_assert_cmpuint(feed(calibrator, alerter, "steady", i / 100), ==, i > 0);
  }
  g_assert_cmpuint(calibrator->evicted, >, 8000);
  g_assert_cmpuint(calibrator->tracks->bytes, <=, 1 << 20);
  g_assert_cmpuint(alerter->watches->bytes, <=, 1 << 20);
  g_assert_cmpuint(alerter->active, <, alerter->watches->order.length);
}

static void a_clock_that_jumps_scores_no_sample_twice(void) {
  g_autoptr(PtCalibrator) calibrator = pt_calibrator_new(&calibration, roomy);
  g_autoptr(PtAlerter) alerter = alerter_new("", roomy);
  const gint64 cases[][2] = {{100, 0}, {103, 3},        {103, 0},       {50, 0},
                             {52, 2},  {4000000000, 0}, {4000000010, 8}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
    g_assert_cmpint(feed(calibrator, alerter, "a", cases[i][0]), ==, cases[i][1]);
}

static GBytes *pack_both(const PtCalibrator *calibrator, const PtAlerter *alerter) {
  GByteArray *bytes = g_byte_array_new();
  pt_pack_calibrator(bytes, calibrator);
  pt_pack_alerter(bytes, alerter);
  return g_byte_array_free_to_bytes(bytes);
}

static void time_spent_stopped_is_not_silence(void) {
  g_autoptr(PtCalibrator) calibrator = pt_calibrator_new(&calibration, roomy);
  g_autoptr(PtAlerter) before = alerter_new("silent>1min", roomy);
  g_autoptr(PtAlerter) after = alerter_new("silent>1min", roomy);
  feed(calibrator, before, "a", 0);
  g_autoptr(GBytes) bytes = pack_both(calibrator, before);
  PtUnpack unpack = pt_unpack_bytes(bytes);
  pt_unpack_calibrator(&unpack, calibrator);
  pt_unpack_alerter(&unpack, after);
  for (gint64 seconds = 0; seconds <= 61; seconds++) {
    pt_alerter_advance(after, PT_DAY + seconds * PT_SECOND);
    pt_alerter_check_silence(after);
    g_assert_cmpuint(after->active, ==, seconds > 60);
  }
}

static void a_sensor_that_uploads_in_bulk_does_not_flap(void) {
  g_autoptr(PtAlerter) alerter = alerter_new("silent", roomy);
  for (gint64 minute = 0; minute < 100; minute++) {
    pt_alerter_advance(alerter, minute * PT_MINUTE);
    for (gint64 i = minute - 19; minute % 20 == 0 && i <= minute; i++)
      pt_alerter_hear(alerter, &(PtArrival){"a", "y", {.time = i * PT_MINUTE}, PT_MINUTE, 1});
    pt_alerter_check_silence(alerter);
  }
  g_assert_cmpuint(alerter->changes->len, ==, 1);
}

/* Whatever is accepted must also be safe to go on from. */
static gboolean resume(GBytes *bytes) {
  g_autoptr(PtCalibrator) calibrator = pt_calibrator_new(&calibration, roomy);
  g_autoptr(PtAlerter) alerter = alerter_new("q0.9>0;silent", roomy);
  PtUnpack unpack = pt_unpack_bytes(bytes);
  pt_unpack_calibrator(&unpack, calibrator);
  pt_unpack_alerter(&unpack, alerter);
  for (int origin = 5; !unpack.failed && origin < 30; origin += 6)
    feed(calibrator, alerter, "a", origin);
  return !unpack.failed;
}

static void damaged_state_is_refused_or_harmless(void) {
  g_autoptr(PtCalibrator) calibrator = pt_calibrator_new(&calibration, roomy);
  g_autoptr(PtAlerter) alerter = alerter_new("q0.9>0;silent", roomy);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int origin = 0; origin < 4; origin++)
    feed(calibrator, alerter, origin == 2 ? "b" : "a", origin);
  g_autoptr(GBytes) whole = pack_both(calibrator, alerter);
  gsize size = g_bytes_get_size(whole);
  g_assert_true(resume(whole));
  for (gsize length = 0; length < size; length++) {
    g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(whole, NULL), length);
    g_assert_false(resume(cut));
  }
  for (int round = 0; round < 5000; round++) {
    guint8 *copy = g_memdup2(g_bytes_get_data(whole, NULL), size);
    for (int i = 0; i <= round % 4; i++)
      copy[g_rand_int_range(random, 0, (int)size)] = (guint8)g_rand_int(random);
    g_autoptr(GBytes) damaged = g_bytes_new_take(copy, size);
    resume(damaged);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/watch/endless-ids", endless_ids_push_out_only_each_other);
  g_test_add_func("/watch/clock-jumps", a_clock_that_jumps_scores_no_sample_twice);
  g_test_add_func("/watch/stopped", time_spent_stopped_is_not_silence);
  g_test_add_func("/watch/bulk", a_sensor_that_uploads_in_bulk_does_not_flap);
  g_test_add_func("/watch/damaged-state", damaged_state_is_refused_or_harmless);
  return g_test_run();
}
