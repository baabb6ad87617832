/* serieswindow's outcomes and gaps. */
#include "tests/series/collect.h"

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

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  g_test_init(&argc, &argv, NULL);
  add_test("/modes/outcomes-end-with-the-data", outcomes_end_with_the_data);
  add_test("/modes/each-gap-gets-a-window", each_gap_gets_a_window);
  return g_test_run();
}
