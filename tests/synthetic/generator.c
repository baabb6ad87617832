/* seriestestsrc. */
#include "core/synthetic/summary.h"
#include "tests/synthetic/run.h"

#include <gst/gst.h>
#include <math.h>

static void the_seed_decides_the_windows(void) {
  g_autoptr(GPtrArray) first = run_windows("seriestestsrc batches=2");
  g_autoptr(GPtrArray) again = run_windows("seriestestsrc batches=2");
  g_autoptr(GPtrArray) other = run_windows("seriestestsrc batches=2 seed=1");
  g_autoptr(GPtrArray) held_out = run_windows("seriestestsrc batches=2 held-out=true");
  g_assert_true(same_windows(first, again));
  g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
  const GPtrArray *runs[] = {first, other, held_out};
  for (int run = 0; run < 3; run++)
    for (guint i = 0; i < 64; i++)
      g_assert_true(g_hash_table_add(ids, ((PtWindow *)runs[run]->pdata[i])->id));
}

static void assert_sound(const PtWindow *window) {
  PtSummary history = pt_summarise(window->history, window->length);
  PtSummary outcome = pt_summarise(window->outcome, window->horizon);
  g_assert_cmpint(window->n_targets, ==, 1);
  g_assert_cmpint(g_strv_length(window->names), ==, window->n_rows);
  g_assert_cmpint(history.observed, >, 0);
  g_assert_cmpint(outcome.observed, ==, window->horizon);
  g_assert_true(isfinite(history.deviation) && isfinite(outcome.deviation));
  g_assert_true(history.never_negative || !window->never_negative[0]);
  g_assert_cmpint(pt_summarise(window->future, window->horizon).observed, ==, 0);
  g_assert_cmpint(pt_window_time(window, 1).time, >, pt_window_time(window, 0).time);
}

static void windows_are_sound_at_any_size(void) {
  static const int sizes[][2] = {{1, 1}, {2, 7}, {7, 33}, {33, 1}, {512, 64}};
  for (gsize s = 0; s < G_N_ELEMENTS(sizes); s++) {
    g_autoptr(GPtrArray) windows =
        run_windows("seriestestsrc batch-size=300 context=%d horizon=%d", sizes[s][0], sizes[s][1]);
    for (guint i = 0; i < windows->len; i++)
      assert_sound(windows->pdata[i]);
  }
}

static double correlation(const double *a, const double *b, int count) {
  PtSummary first = pt_summarise(a, count), second = pt_summarise(b, count);
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += (a[i] - first.mean) * (b[i] - second.mean);
  return sum / count / first.deviation / second.deviation;
}

static gboolean repeats_after(const PtWindow *window, int lag) {
  return correlation(window->history, window->history + lag, window->length - lag) > 0.7;
}

static gboolean has_cycle(const PtWindow *window) {
  return repeats_after(window, 24) && !repeats_after(window, 12);
}

static gboolean changes_level(const PtWindow *window) {
  int part = window->length / 4;
  PtSummary early = pt_summarise(window->history, part);
  PtSummary late = pt_summarise(window->history + window->length - part, part);
  return fabs(early.mean - late.mean) > 3 * MIN(early.deviation, late.deviation);
}

static gboolean rests_at_weekends(const PtWindow *window) {
  double sums[2] = {0}, counts[2] = {0};
  for (int i = 0; i < window->length; i++) {
    gint64 seconds = pt_window_time(window, i + 1 - window->length).time / PT_SECOND;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds);
    gboolean weekend = g_date_time_get_day_of_week(time) >= 6;
    sums[weekend] += window->history[i];
    counts[weekend]++;
  }
  return sums[0] / counts[0] - sums[1] / counts[1] >
         1.2 * pt_summarise(window->history, window->length).deviation;
}

static gboolean is_counts(const PtWindow *window) {
  return pt_summarise(window->history, window->length).whole && window->never_negative[0];
}

static gboolean is_intermittent(const PtWindow *window) {
  int zeros = 0;
  for (int i = 0; i < window->length; i++)
    zeros += window->history[i] == 0;
  return zeros > window->length / 2;
}

static gboolean has_gaps(const PtWindow *window) {
  return pt_summarise(window->history, window->length).observed < window->length;
}

static gboolean knows_ahead(const PtWindow *window) {
  return window->n_rows > 1 && !isnan(pt_window_future(window, window->n_rows - 1)[0]);
}

static gboolean is_led(const PtWindow *window) {
  for (int lead = 1; window->n_rows > 1 && lead <= window->horizon; lead++)
    if (fabs(correlation(pt_window_history(window, 1), window->history + lead,
                         window->length - lead)) > 0.7)
      return !knows_ahead(window);
  return FALSE;
}

static double share_of(const GPtrArray *windows, gboolean (*shows)(const PtWindow *)) {
  double count = 0;
  for (guint i = 0; i < windows->len; i++)
    count += shows(windows->pdata[i]);
  return count / windows->len;
}

static void each_feature_shows_only_when_enabled(void) {
  static const struct {
    const char *feature;
    gboolean (*shows)(const PtWindow *);
    double least;
  } cases[] = {
      {"trend", changes_level, 0.2},
      {"season", has_cycle, 0.1},
      {"calendar", rests_at_weekends, 0.1},
      {"regime", changes_level, 0.1},
      {"counts", is_counts, 0.1},
      {"counts", is_intermittent, 0.03},
      {"gaps", has_gaps, 0.1},
      {"covariates", knows_ahead, 0.08},
      {"covariates", is_led, 0.03},
  };
  const char *source = "seriestestsrc batch-size=400 freq=1h features";
  g_autoptr(GPtrArray) plain = run_windows("%s=none", source);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GPtrArray) windows = run_windows("%s=%s", source, cases[i].feature);
    g_test_message("%s", cases[i].feature);
    g_assert_cmpfloat(share_of(windows, cases[i].shows), >, cases[i].least);
    g_assert_cmpfloat(share_of(plain, cases[i].shows), <, cases[i].least / 3);
  }
}

static void levels_and_scales_vary(void) {
  g_autoptr(GPtrArray) windows = run_windows("seriestestsrc batch-size=400");
  int positive = 0, rough = 0, steady = 0, tiny = 0, huge = 0;
  for (guint i = 0; i < windows->len; i++) {
    const PtWindow *window = windows->pdata[i];
    PtSummary row = pt_summarise(window->history, window->length);
    positive += window->never_negative[0];
    rough += row.never_negative && row.mean < 2 * row.deviation;
    steady += row.mean > 10 * row.deviation;
    tiny += fabs(row.mean) < 0.1;
    huge += row.mean > 1e5;
  }
  g_assert_true(positive > 320 && positive < 390);
  g_assert_cmpint(MIN(MIN(rough, steady), MIN(tiny, huge)), >, 30);
}

static void bad_properties_are_refused(void) {
  assert_refused("seriestestsrc features=trend,wiggle", "no feature \"wiggle\"");
  assert_refused("seriestestsrc freq=often", "\"often\" is not a step");
  assert_refused("seriestestsrc freq=100y", "more than 1000 years");
  assert_refused("seriestestsrc context=0", "context is 0");
  assert_refused("seriestestsrc horizon=-1", "horizon is -1");
  assert_refused("seriestestsrc batch-size=0", "batch-size is 0");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  gst_init(NULL, NULL);
  g_test_add_func("/generator/the-seed-decides-the-windows", the_seed_decides_the_windows);
  g_test_add_func("/generator/windows-are-sound-at-any-size", windows_are_sound_at_any_size);
  g_test_add_func("/generator/each-feature-shows-only-when-enabled",
                  each_feature_shows_only_when_enabled);
  g_test_add_func("/generator/levels-and-scales-vary", levels_and_scales_vary);
  g_test_add_func("/generator/bad-properties-are-refused", bad_properties_are_refused);
  return g_test_run();
}
