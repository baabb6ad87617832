/* serieswindow's outcomes, gaps and live mode. */
#include "tests/series/collect.h"

#include <gst/check/gstharness.h>
#include <math.h>

#define WINDOW "filesrc location=s.csv ! seriesparse ! serieswindow "

static void write_counts(int rows) {
  g_autoptr(GString) text = g_string_new("t,y,x\n");
  for (int t = 0; t < rows; t++)
    g_string_append_printf(text, "%d,%d,%d\n", t, 10 * t, t % 7);
  write_file("s.csv", text->str);
}

static void outcomes_end_with_the_data(void) {
  write_counts(20);
  g_autoptr(GPtrArray) windows =
      windows_of(WINDOW "target=y outcomes=true horizon=3 windows=2 stride=5");
  g_assert_cmpuint(windows->len, ==, 2);
  g_assert_cmpfloat(((PtWindow *)windows->pdata[0])->outcome[0], ==, 120);
  g_assert_cmpfloat(((PtWindow *)windows->pdata[1])->outcome[2], ==, 190);
  g_assert_true(isnan(((PtWindow *)windows->pdata[1])->future[0]));
  assert_refused(WINDOW "outcomes=true horizon=20", "longer than the horizon");
}

static void each_gap_gets_a_window(void) {
  write_file("s.csv", "t,y,w\n0,,\n1,11,\n2,12,22\n3,,23\n5,15,25\n6,16,26\n7,17,\n");
  g_autoptr(GPtrArray) windows = windows_of(WINDOW "mode=gaps");
  g_assert_cmpuint(windows->len, ==, 2);
  const PtWindow *first = windows->pdata[0], *last = windows->pdata[1];
  g_assert_cmpint(pt_window_time(first, 0).time, ==, 2 * PT_SECOND);
  g_assert_true(first->gap == 2 && first->horizon == 5 && last->gap == 1 && last->horizon == 1);
  g_assert_cmpfloat(pt_window_future(first, 0)[2], ==, 15);
  g_assert_true(pt_window_asks_at(first, 0, 0) && !pt_window_asks_at(first, 1, 0));
  g_assert_true(pt_window_asks_at(first, 1, 1) && !pt_window_asks_at(first, 1, 4));
  g_assert_true(!pt_window_asks_for(last, 0) && pt_window_asks_for(last, 1));
}

static void live_windows_are_the_rolling_ones(void) {
  const char *const grids[] = {"", "freq=rows", "freq=2"};
  write_counts(200);
  write_file("e.csv", "timestamp,text\n40,a\n90,b\n");
  for (gsize i = 0; i < G_N_ELEMENTS(grids); i++) {
    g_autofree char *options = g_strconcat(
        "target=y outcomes=true horizon=10 stride=5 context=30 events=e.csv ", grids[i], NULL);
    g_autoptr(GPtrArray) rolling = windows_of(WINDOW "windows=99 %s", options);
    g_auto(Collected) live =
        collect(MODEL_READS_EVENTS, WINDOW "mode=live batch-size=8 %s", options);
    g_assert_cmpstr(live.error, ==, NULL);
    assert_same_windows(live.windows, rolling);
    g_assert_cmpuint(live.batches, ==, (rolling->len + 3) / 4);
  }
}

static void feed(GstHarness *harness, const char *text) {
  g_assert_cmpint(gst_harness_push(harness, gst_buffer_new_memdup(text, strlen(text))), ==,
                  GST_FLOW_OK);
}

static void a_live_window_comes_with_its_last_row(void) {
  GstHarness *harness = gst_harness_new_parse("seriesparse ! serieswindow mode=live outcomes=true "
                                              "horizon=4 stride=10 context=8 batch-size=1");
  gst_harness_set_src_caps_str(harness, "text/csv");
  feed(harness, "y\n");
  for (int t = 0; t < 60; t++) {
    g_autofree char *row = g_strdup_printf("%d\n", t * t);
    feed(harness, row);
    g_autoptr(GstBuffer) batch = gst_harness_try_pull(harness);
    g_assert_cmpint(batch != NULL, ==, t == 15 || (t > 15 && t % 10 == 3));
    if (t == 53) {
      const PtWindow *window = ((GPtrArray *)pt_batch_get(batch, "windows"))->pdata[0];
      g_assert_cmpint(pt_window_time(window, 0).time, ==, 49 * PT_SECOND);
      g_assert_cmpfloat(window->outcome[3], ==, t * t);
    }
  }
  gst_harness_teardown(harness);
}

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  g_test_init(&argc, &argv, NULL);
  add_test("/modes/outcomes-end-with-the-data", outcomes_end_with_the_data);
  add_test("/modes/each-gap-gets-a-window", each_gap_gets_a_window);
  add_test("/modes/live-windows-are-the-rolling-ones", live_windows_are_the_rolling_ones);
  add_test("/modes/a-live-window-comes-with-its-last-row", a_live_window_comes_with_its_last_row);
  return g_test_run();
}
