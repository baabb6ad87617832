/* Times and grids. GLib's calendar is the oracle. */
#include "core/series/grid.h"
#include "core/series/timecolumn.h"

static PtTime parse(const char *text) {
  PtTime time;
  g_assert_true(pt_time_parse(text, PT_UNIT_AUTO, &time));
  return time;
}

static void agrees_with_glib(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int i = 0; i < 20000; i++) {
    gint64 seconds = (gint64)g_rand_double_range(random, -3e10, 2e11);
    int offset = 900 * g_rand_int_range(random, -48, 56);
    g_autoptr(GTimeZone) zone = g_time_zone_new_offset(offset);
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(seconds);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    g_autofree char *text = g_date_time_format(local, "%Y-%m-%dT%H:%M:%S%:z");
    g_autofree char *again = pt_time_to_string(parse(text));
    g_assert_cmpint(parse(text).time, ==, seconds * PT_SECOND);
    g_assert_cmpstr(again, ==, text);
  }
}

static void infers_the_next_time(void) {
  static const char *const cases[][2] = {
      {"2024-01-01T00:00,2024-01-01T01:00,2024-01-01T02:00,2024-01-01T05:00",
       "2024-01-01T06:00:00"},
      {"2023-12-01,2024-01-01,2024-02-01", "2024-03-01"},
      {"2022-12-31,2023-01-31,2023-02-28", "2023-03-31"},
      {"2022-12-28,2023-01-28,2023-02-28", "2023-03-28"},
      {"2023-03-31,2023-06-30,2023-09-30", "2023-12-31"},
      {"1967-01-01,1968-01-01,1969-01-01", "1970-01-01"},
      {"2024-01-04,2024-02-01,2024-02-29", "2024-03-28"},
      {"2024-01-04,2024-01-05,2024-01-08,2024-01-09,2024-01-11,2024-01-12", "2024-01-15"},
      {"2024-01-03,2024-01-04,2024-01-05", "2024-01-06"},
      {"2024-03-30T00:00+01:00,2024-03-31T00:00+01:00,2024-04-01T00:00+02:00",
       "2024-04-02T00:00:00+02:00"},
      {"2024-03-31T00:00+01:00,2024-03-31T01:00+01:00,2024-03-31T03:00+02:00",
       "2024-03-31T04:00:00+02:00"},
      {"2024-01-01T09:59:59,2024-01-01T10:01:00,2024-01-01T10:02:01,2024-01-01T10:02:59",
       "2024-01-01T10:04:00"},
      {"5,10,15,25", "30"},
      {"2024-01-01T10:00:00,2024-01-01T10:00:07,2024-01-01T10:40:00,2024-01-01T13:11:05", NULL},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_auto(GStrv) texts = pt_split_list(cases[i][0]);
    PtTime times[8] = {0};
    guint count = g_strv_length(texts);
    for (guint t = 0; t < count; t++)
      times[t] = parse(texts[t]);
    PtGrid grid;
    g_autofree char *next =
        pt_grid_infer(&grid, times, count)
            ? pt_time_to_string(pt_grid_time(&grid, pt_grid_cell(&grid, times[count - 1]) + 1))
            : NULL;
    g_assert_cmpstr(next, ==, cases[i][1]);
  }
}

static void knows_the_seasons(void) {
  static const struct {
    const char *step;
    int season, context;
  } cases[] = {{"1s", 60, 2880}, {"1min", 60, 2880}, {"5min", 288, 2880},
               {"h", 24, 2880},  {"1d", 7, 1440},    {"B", 5, 1440},
               {"1w", 52, 360},  {"MS", 12, 180},    {"1q", 4, 180}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    PtStep step;
    g_assert_true(pt_step_parse(cases[i].step, &step));
    g_assert_cmpint(pt_step_season(step), ==, cases[i].season);
    g_assert_cmpint(pt_step_context(step), ==, cases[i].context);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/time/agrees-with-glib", agrees_with_glib);
  g_test_add_func("/grid/infers-the-next-time", infers_the_next_time);
  g_test_add_func("/step/knows-the-seasons", knows_the_seasons);
  return g_test_run();
}
