/* Which events a window gets, where they lie, and that nothing comes from its future. */
#include "tests/series/collect.h"

#define WINDOW "filesrc location=s.csv ! seriesparse ! serieswindow events=e.csv horizon=2 "
#define DAYS "date,y\n2024-01-01,1\n2024-01-02,2\n2024-01-03,3\n2024-01-04,4\n2024-01-05,5\n"

/* Each event is "text known start end value;", and each window ends with "|". */
static void assert_events(const char *series, const char *events, const char *options,
                          const char *expected) {
  write_file("s.csv", series);
  write_file("e.csv", events);
  g_autoptr(GPtrArray) windows = windows_of(WINDOW "%s", options);
  g_autoptr(GString) found = g_string_new(NULL);
  for (guint w = 0; w < windows->len; w++) {
    const GArray *all = ((const PtWindow *)windows->pdata[w])->events;
    for (guint i = 0; i < all->len; i++) {
      PtEvent event = g_array_index(all, PtEvent, i);
      g_string_append_printf(found, "%s %g %g %g %g;", event.text, event.known, event.start,
                             event.end, event.value);
    }
    g_string_append_c(found, '|');
  }
  g_assert_cmpstr(found->str, ==, expected);
}

static void a_forecast_uses_every_event(void) {
  assert_events(DAYS,
                "Text,TIMESTAMP,Start,end,value\nlate,2024-01-07,,,\nb,2024-01-03T12:00,,,\n"
                "a,2024-01-03T12:00,,,\nsale,2024-01-04,2024-01-06,2024-01-07,9\n"
                "shut,,2024-01-06,,0\nalways,,,,\n",
                "",
                "always -4 nan nan nan;a -1.5 nan nan nan;b -1.5 nan nan nan;sale -1 1 2 9;"
                "shut 1 1 inf 0;late 1 2 inf nan;|");
  assert_events(DAYS, "id,text\n", "", "|");
}

static void earlier_origins_see_what_was_known(void) {
  const char *events = "text,timestamp,start\nat,2024-01-03,\nafter,2024-01-03T00:00:01,\nplan,,"
                       "2024-01-04\nlate,2024-02-01,\n";
  assert_events(DAYS, events, "outcomes=true", "at 0 nan nan nan;|");
  assert_events(DAYS, "text,timestamp\nx,2024-01-04T12:00\n", "windows=2 stride=1",
                "|x -0.5 nan nan nan;|");
}

static void the_cap_spares_the_horizon(void) {
  assert_events(DAYS,
                "text,timestamp,start,end\ndue,2023-01-06,2024-01-07,2024-01-08\n"
                "over,2024-01-01,2024-01-02,2024-01-06\nfar,2024-01-01,2024-01-08,\n"
                "old,2024-01-02,,\nnew,2024-01-03,,\n",
                "max-events=2", "due -364 2 3 nan;new -2 nan nan nan;|");
}

static void times_follow_the_grid(void) {
  assert_events("y\n5\n6\n8\n", "text,timestamp,start,end\nx,1,3,4\n", "", "x -1 1 2 nan;|");
  assert_events("t,y\n10,5\n20,6\n30,8\n", "text,timestamp,start\nx,15,40\n", "",
                "x -1.5 1 inf nan;|");
  assert_events("date,y\n2024-01-01,1\n2024-01-02,2\n2024-01-09,3\n2024-01-10,5\n",
                "text,timestamp\nx,2024-01-02T12:00\ny,2024-01-05\n", "freq=rows",
                "x -1.5 nan nan nan;y -1 nan nan nan;|");
  assert_events("date,y\n2023-11-30,1\n2023-12-31,2\n2024-01-31,3\n",
                "text,start,end\nx,2024-02-01,2024-03-01\n", "", "x 1 1 2 nan;|");
  assert_events(DAYS, "text,start,end\nx,2024-01-05,2024-01-06\n", "freq=1b", "x 0 0 1 nan;|");
  assert_events("time,y\n2024-01-01T10:00+02:00,1\n2024-01-01T11:00+02:00,2\n",
                "text,timestamp\nutc,2024-01-01T08:00Z\nlocal,2024-01-01T10:30\n",
                "timezone=Europe/Athens", "utc -1 nan nan nan;local -0.5 nan nan nan;|");
  assert_events("date,y\n2024-01-01,1\n2024-01-02,2\n",
                "text,timestamp\nx,2024-01-01T12:00-05:00\n", "", "x -0.5 nan nan nan;|");
  assert_events("date,y\n2024-01-01T00:00-05:00,1\n2024-01-02T00:00-05:00,2\n",
                "text,time\nx,2024-01-01\n", "", "x -1 nan nan nan;|");
}

static void ids_choose_series(void) {
  write_file("n.csv", "ID,Description\nb,\"a shop, small\"\n");
  assert_events("item_id,t,y\na,1,1\na,2,2\nb,1,3\nb,2,4\n",
                "item_id,t,text\nb,1,own\n,2,all\nc,1,other\n", "",
                "all 0 nan nan nan;|own -1 nan nan nan;all 0 nan nan nan;|");
  g_auto(Collected) run = collect(MODEL_READS_EVENTS, WINDOW "entities=n.csv");
  g_assert_null(((PtWindow *)run.windows->pdata[0])->description);
  g_assert_cmpstr(((PtWindow *)run.windows->pdata[1])->description, ==, "a shop, small");
  g_assert_nonnull(strstr(run.notes->str, "using 2 of 3 events"));
}

static void bad_files_are_refused(void) {
  const char *const cases[][2] = {
      {"id,text\nz,x\n", "no id in e.csv matches"},
      {"words\nx\n", "no column \"text\""},
      {"text,timestamp\nx,soon\n", "e.csv:2: \"soon\""},
      {"text,start\nx,7\n", "is not a time"},
      {"text,value\nx,high\n", "is not a number"},
      {"text,start,end\nx,2024-01-02,2024-01-02\n", "not after the start"},
      {"id,text\nx,a, b\n", "quotation marks"},
  };
  write_file("s.csv", DAYS);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    write_file("e.csv", cases[i][0]);
    assert_refused(WINDOW, cases[i][1]);
  }
  write_file("s.csv", "time,y\n2024-01-01T10:00,1\n2024-01-01T11:00,2\n");
  write_file("e.csv", "text,start\nx,2024-01-02T00:00Z\n");
  assert_refused(WINDOW, "--timezone");
}

/* From row 20 on, the second version has other values, signs, categories and events. */
static GPtrArray *cut_version(gboolean second, const char *options) {
  g_autoptr(GString) series = g_string_new("t,y,w,x,sky\n"),
                     events = g_string_new("timestamp,start,text\n");
  for (int t = 0; t < 30; t++) {
    gboolean other = second && t >= 20;
    g_string_append_printf(series, "%d,%d,%d,%d,%s\n", t, other ? -t : t, t % 5, other ? 99 : t % 3,
                           other   ? "hail"
                           : t % 2 ? "sun"
                                   : "rain");
    g_string_append_printf(events, "%d,%s,%s %d\n", t, other ? "3" : "", other ? "other" : "news",
                           t);
  }
  write_file("s.csv", series->str);
  write_file("e.csv", events->str);
  return windows_of(WINDOW "outcomes=true windows=99 stride=1 max-events=3 %s", options);
}

static void nothing_leaks(void) {
  const char *const options[] = {"target=y", "target=y,w", "target=y,w freq=rows"};
  for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
    g_autoptr(GPtrArray) first = cut_version(FALSE, options[i]),
                         second = cut_version(TRUE, options[i]);
    g_assert_cmpuint(first->len, ==, 28);
    for (guint origin = 0; origin < first->len; origin++) {
      g_autofree char *a = describe_inputs(first->pdata[origin]),
                      *b = describe_inputs(second->pdata[origin]);
      g_assert_nonnull(strstr(a, "sky"));
      g_assert_cmpint(g_str_equal(a, b), ==, origin < 20);
    }
  }
}

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  g_test_init(&argc, &argv, NULL);
  add_test("/events/a-forecast-uses-every-event", a_forecast_uses_every_event);
  add_test("/events/earlier-origins-see-what-was-known", earlier_origins_see_what_was_known);
  add_test("/events/the-cap-spares-the-horizon", the_cap_spares_the_horizon);
  add_test("/events/times-follow-the-grid", times_follow_the_grid);
  add_test("/events/ids-choose-series", ids_choose_series);
  add_test("/events/bad-files-are-refused", bad_files_are_refused);
  add_test("/events/nothing-leaks", nothing_leaks);
  return g_test_run();
}
