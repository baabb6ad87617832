/* The times and values that rows take on their grid, and what is refused as open. */
#include "core/series/counter.h"
#include "tests/series/collect.h"

#include <math.h>

#define WINDOW "filesrc location=s.csv ! seriesparse ! serieswindow "

typedef struct {
  const char *rows, *options;
  const char *values; /* of the first target's history */
  const char *times;  /* of the origin and the steps after it */
} Case;

/* Rows are written apart by spaces, and "D" stands for `day`. */
static void write_rows(const char *rows, const char *day) {
  g_autoptr(GString) text = g_string_new(rows);
  g_string_replace(text, " ", "\n", 0);
  g_string_replace(text, "D", day, 0);
  write_file("s.csv", text->str);
}

static void assert_values(const double *values, int count, const char *expected) {
  g_autoptr(GString) found = g_string_new(NULL);
  for (int i = 0; i < count; i++)
    g_string_append_printf(found, isnan(values[i]) ? " -" : " %.6g", values[i]);
  g_assert_cmpstr(found->str + 1, ==, expected);
}

static void assert_cases(const Case *cases, const char *day) {
  for (const Case *test = cases; test->rows; test++) {
    write_rows(test->rows, day);
    g_autoptr(GPtrArray) windows = windows_of(WINDOW "%s", test->options);
    const PtWindow *window = windows->pdata[0];
    assert_values(window->history, window->length, test->values);
    g_auto(GStrv) times = g_strsplit(test->times, " ", -1);
    for (int step = 0; times[step]; step++) {
      g_autoptr(GString) expected = g_string_new(times[step]);
      g_autofree char *time = pt_time_to_string(pt_window_time(window, step));
      g_string_replace(expected, "D", day, 0);
      g_assert_cmpstr(time, ==, expected->str);
    }
  }
}

#define PUMP "time,w D00:00,0 D00:07,600 D00:08,0 D01:41,300 D02:20,0 D04:53,60 D05:02,0 D05:31,30"

static void irregular_readings_hold(void) {
  assert_cases(
      (Case[]){
          {PUMP, "", "10 95 100 0 7 3.87097", "D05:00:00 D06:00:00"},
          {PUMP, "aggregate=max", "600 300 300 0 60 60", ""},
          {PUMP, "aggregate=last", "0 300 0 0 60 30", ""},
          {PUMP, "aggregate=sum", "600 300 0 0 60 30", ""},
          {PUMP, "freq=1h gaps=missing", "200 300 0 - 60 15", ""},
          {PUMP, "freq=3h", "68.3333 3.57616", "D03:00:00"},
          {PUMP " D01:53,unavailable", "freq=1h", "10 67.9245 0 0 7 3.87097", ""},
          {PUMP " D02:31,unavailable", "freq=1h", "10 95 193.548 - 60 3.87097", ""},
          {PUMP " D01:53,", "freq=1h", "10 95 100 0 7 3.87097", ""},
          {"last_changed,w D00:00,1 D01:00,2 D02:00,5 D05:00,4", "", "1 2 5 5 5 4", "D05:00:00"},
          {0},
      },
      "2024-01-01T");
}

#define HOURS "time,y D00:00,5 D01:00,6 D02:00,4 D05:00,9 D06:00,8"

static void regular_rows_keep_their_gaps(void) {
  assert_cases(
      (Case[]){
          {HOURS, "", "5 6 4 - - 9 8", "D06:00:00 D07:00:00"},
          {HOURS, "gaps=zero", "5 6 4 0 0 9 8", ""},
          {HOURS, "gaps=hold", "5 6 4 4 4 9 8", ""},
          {HOURS " D03:00,", "gaps=zero", "5 6 4 - 0 9 8", ""},
          {HOURS " D01:00,6 D00:00,7", "", "6 6 4 - - 9 8", "D06:00:00"},
          {HOURS, "freq=2h", "5.5 4 9 8", "D06:00:00"},
          {HOURS, "freq=2h aggregate=sum", "11 4 9", "D04:00:00"},
          {"time,y D01:00,1 D02:00,2 D03:00,3 D04:00,4 D05:00,5", "freq=2h aggregate=sum", "5 9",
           ""},
          {"time,y D02:00,3 D01:00,2 D01:00,1 D00:00,0", "aggregate=last", "0 2 3", "D02:00:00"},
          {"time,y D00:00,1 D03:00,2", "freq=1h", "1 - - 2", "D03:00:00 D04:00:00"},
          {0},
      },
      "2024-01-01T");
}

#define LOGGER                                                                                \
  "time,y,note D00:50,15, D01:50,25, D02:50,15, D03:50,25, D04:50,15, D05:50,25, D06:50,15, " \
  "D07:50,25, "

static void a_logger_keeps_its_pace(void) {
  assert_cases((Case[]){{LOGGER "D00:54,,opened D08:34,,closed", "", "15 25 15 25 15 25 15 25",
                         "D07:50:00 D08:50:00"},
                        {LOGGER "D08:50,,closed", "", "15 25 15 25 15 25 15 25 -", "D08:50:00"},
                        {LOGGER "D11:25,7, D12:25,8, D13:25,7, D14:25,8,", "",
                         "15 25 15 25 15 25 15 25 - - - 7 8 7 8", "D14:25:00 D15:25:00"},
                        {0}},
               "2024-01-01T");
}

static void the_latest_rate_is_the_step(void) {
  g_autoptr(GString) text = g_string_new("t,y\n");
  for (int t = 0; t <= 1000; t += t < 200 ? 1 : 10)
    g_string_append_printf(text, "%d,%d\n", t, t % 7);
  write_file("s.csv", text->str);
  g_autoptr(GPtrArray) windows = windows_of(WINDOW);
  g_assert_cmpint(pt_window_time(windows->pdata[0], 1).time, ==, 1010 * PT_SECOND);
}

static void steps_follow_the_calendar(void) {
  assert_cases(
      (Case[]){
          {"date,y D01-31,1 D02-29,2 D03-29,3 D04-30,4 D05-31,5 D06-28,6", "", "1 2 3 4 5 6",
           "D06-30 D07-31"},
          {"date,y D01-30,1 D01-31,2 D02-01,3 D02-02,5", "freq=1mo", "1.5 4", "D02-01 D03-01"},
          {"date,y D01-06,1 D01-07,2 D01-08,3 D01-09,5", "freq=1w", "1.5 4", "D01-08 D01-15"},
          {"date,y D01-01,1 D04-01,2 D10-01,4", "", "1 2 - 4", "D10-01 2025-01-01"},
          {"date,y D01-01,10 D01-04,20 D01-12,30 D01-19,40", "gaps=zero",
           "10 0 0 20 0 0 0 0 0 0 0 30 0 0 0 0 0 0 40", "D01-19"},
          {0},
      },
      "2024-");
}

#define BERLIN "timezone=Europe/Berlin"

static void clocks_go_back(void) {
  assert_cases(
      (Case[]){
          {"time,y D01:30,1 D02:00,2 D02:30,3 D02:00,4 D02:30,5 D03:00,6", BERLIN, "1 2 3 4 5 6",
           "D03:00:00"},
          {"time,y D03:00,6 D02:30,5 D02:00,4 D02:30,3 D02:00,2 D01:30,1", BERLIN, "1 2 3 4 5 6",
           ""},
          {"time,y D01:30,1 D02:00,2 D02:00,4 D02:30,3 D02:30,5 D03:00,6", BERLIN, "1 2 3 4 5 6",
           ""},
          {"time,y D01:30,1 D02:00,2 D02:30,3 D02:00,4 D02:30,5 D03:00,6", "", "1 3 4 6", ""},
          {"time,y D00:00,1 D01:00,2", BERLIN, "1 2", "D01:00:00 D02:00:00 D02:00:00 D03:00:00"},
          {"time,y D00:00+02:00,1 D01:00+02:00,2", BERLIN, "1 2",
           "D01:00:00+02:00 D02:00:00+02:00 D02:00:00+01:00"},
          {"time,y D02:00+02:00,1 D02:00+01:00,2", "", "1 2", "D02:00:00+01:00 D03:00:00+01:00"},
          {"time,y D02:00+02:00,1 D02:00+01:00,2 D03:00+01:00,3", "horizon=2 outcomes=true", "1",
           "D02:00:00+02:00"},
          {"time,y 2024-10-26T21:00Z,1 2024-10-26T22:00Z,2 D22:00Z,4 D23:00Z,9",
           BERLIN " freq=1d gaps=missing", "1 3 9", "2024-10-28T00:00:00+01:00"},
          {"time,y 2024-10-26T00:00Z,1 D00:00Z,2 2024-10-28T00:00Z,3", "timezone=UTC", "1 2 3",
           "2024-10-28T00:00:00Z"},
          {0},
      },
      "2024-10-27T");
}

static void clocks_go_forward(void) {
  assert_cases(
      (Case[]){
          {"time,y D31T00:00,1 D31T01:00,2 D31T03:00,3", BERLIN, "1 2 3", "D31T03:00:00"},
          {"time,y D31T00:00,1 D31T01:00,2 D31T03:00,3", "", "1 2 - 3", ""},
          {"time,y D31T00:00,1 D31T01:00,2", BERLIN, "1 2", "D31T01:00:00 D31T03:00:00"},
          {"time,y D30T09:00+01:00,1 D29T09:00+01:00,2", BERLIN, "2 1",
           "D30T09:00:00+01:00 D31T09:00:00+02:00"},
          {"time,y D30T18:00,1 D31T00:00,2 D31T06:00,3 D31T12:00,4", BERLIN, "1 2 3 4",
           "D31T12:00:00 D31T18:00:00"},
          {"time,y D30T12:00,1 D30T18:00,2 D31T00:00,3", BERLIN, "1 2 3",
           "D31T00:00:00 D31T06:00:00"},
          {"date,y D29,1 D30,2", "timezone=Asia/Beirut", "1 2", "D30 D31 2024-04-01"},
          {0},
      },
      "2024-03-");
  assert_refused(WINDOW "timezone=Mars/Olympus", "Mars/Olympus");
  assert_refused(WINDOW "timezone=UTC+2", "+02:00");
}

static void a_future_needs_the_same_clock(void) {
  write_rows("time,y,x D10:00Z,1,5 D11:00Z,2,6", "2024-01-01T");
  write_file("f.csv", "time,x\n2024-01-01T14:00,7\n");
  assert_refused(WINDOW "future=f.csv", "--timezone");
  g_autoptr(GPtrArray) windows = windows_of(WINDOW "future=f.csv " BERLIN);
  const PtWindow *window = windows->pdata[0];
  assert_values(pt_window_future(window, 1), window->horizon, "- 7");
}

static void covariates_are_never_summed_or_zero(void) {
  write_rows("t,y,x 0,1,10 1,2,20 4,3,30 5,4,50", "");
  g_autoptr(GPtrArray) windows = windows_of(WINDOW "target=y freq=2 aggregate=sum gaps=zero");
  assert_values(((PtWindow *)windows->pdata[0])->history, 6, "3 0 7 15 - 40");
}

static void a_key_is_not_guessed(void) {
  write_rows("t,shop,item,y 1,7,a,1.5 1,8,a,2 1,7,b,3 2,7,a,3 2,8,a,4 2,7,b,1", "");
  assert_refused(WINDOW, "--id \"shop,item\"");
  assert_refused(WINDOW "target=y freq=1", "--id \"shop,item\"");
  assert_refused("filesrc location=s.csv ! seriesparse id=item ! serieswindow",
                 "--id \"item,shop\"");
  assert_refused("corpussrc location=s.csv", "--id");
  g_autoptr(GPtrArray) windows = windows_of(WINDOW "target=y aggregate=sum");
  assert_values(((PtWindow *)windows->pdata[0])->history, 2, "6.5 8");
}

static void left_out_zeros_are_not_guessed(void) {
  const char *sales = "t,y 1,1 2,2 4,1 5,1 6,4 9,1 10,2 11,1";
  write_rows(sales, "");
  assert_refused(WINDOW, "--gaps zero");
  assert_cases((Case[]){{sales, "gaps=zero", "1 2 0 1 1 4 0 0 1 2 1", ""},
                        {"t,y 1,1 2,2 4,0 5,1 6,4 9,1 10,2 11,1", "", "1 2 - 0 1 4 - - 1 2 1", ""},
                        {0}},
               "");
  write_rows("time,y D00:00,1 D00:07,2 D00:08,1 D01:41,1 D02:20,3 D04:53,1 D05:02,2 D05:31,1",
             "2024-01-01T");
  assert_refused(WINDOW, "--aggregate sum");
}

static void series_need_not_be_alike(void) {
  write_rows("id,t,state a,1,5 a,2,6 b,1,heat b,2,idle", "");
  g_auto(Collected) words = collect(MODEL_READS_EVENTS, WINDOW);
  g_assert_cmpuint(words.windows->len, ==, 1);
  g_assert_nonnull(strstr(words.notes->str, "only words"));
  write_rows("id,t,u,v a,1,5, a,2,6, b,1,,7 b,2,,8", "");
  g_autoptr(GPtrArray) windows = windows_of(WINDOW);
  g_assert_cmpstrv(((PtWindow *)windows->pdata[1])->names, ((const char *[]){"v", NULL}));
  assert_refused(WINDOW "target=u,v", "has no values");
}

static void only_what_is_unknown_is_a_gap(void) {
  write_rows(PUMP " D02:31,unavailable", "2024-01-01T");
  g_autoptr(GPtrArray) windows = windows_of(WINDOW "mode=gaps freq=30min");
  g_assert_cmpuint(windows->len, ==, 1);
  g_assert_cmpint(((PtWindow *)windows->pdata[0])->gap, ==, 3);
}

/* It rises by 2 a step from 1000, but for what `odd` says: " step:reading" once, " step:=reading"
 * from then on, and " step:" for none. */
static PtWindow *cut_meter(const char *odd, const char *options) {
  g_autoptr(GString) text = g_string_new("t,y\n");
  for (int t = 0, reading = 1000; t < 44; t++, reading += 2) {
    g_autofree char *key = g_strdup_printf(" %d:", t);
    const char *found = strstr(odd, key), *value = found ? found + strlen(key) : NULL;
    reading = value && *value == '=' ? (int)g_ascii_strtod(value + 1, NULL) : reading;
    if (value && *value != '=')
      g_string_append_printf(text, "%d,%.*s\n", t, (int)strcspn(value, " "), value);
    else
      g_string_append_printf(text, "%d,%d\n", t, reading);
  }
  write_file("s.csv", text->str);
  g_autoptr(GPtrArray) windows = windows_of(WINDOW "%s", options);
  return pt_window_ref(windows->pdata[0]);
}

static void a_counter_becomes_its_increments(void) {
  g_autoptr(PtWindow) window = cut_meter(" 33:0 35: 37:=1 41:=0", "outcomes=true horizon=4");
  g_autoptr(PtWindow) increments = pt_counters_difference(window);
  assert_values(window->history + 32, 8, "1064 0 1068 - 1072 1 3 5");
  assert_values(window->outcome, 4, "7 7 9 11");
  assert_values(increments->history + 32, 8, "2 2 2 2 2 1 2 2");
  assert_values(increments->outcome, 4, "2 0 2 2");
}

static void counters_are_found_in_the_past_alone(void) {
  static const struct {
    const char *odd, *options;
    gboolean counter;
  } cases[] = {{"", "", TRUE},
               {" 20:=1030", "", FALSE},
               {" 20:=1030", "counters=y", TRUE},
               {" 42:=1030", "outcomes=true horizon=4", TRUE},
               {" 8:=0 16:=0 24:=0 32:=0", "", FALSE},
               {"", "counters=none", FALSE},
               {"", "context=5", FALSE}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(PtWindow) window = cut_meter(cases[i].odd, cases[i].options);
    g_assert_cmpint(window->counter[0], ==, cases[i].counter);
  }
  g_autoptr(PtWindow) coarse = cut_meter("", "freq=11");
  assert_values(coarse->history, coarse->length, "1020 1042 1064 1086");
}

static void sizes_are_limited(void) {
  g_autoptr(GString) wide = g_string_new("t");
  for (int i = 0; i < 3 * 200; i++)
    g_string_append_printf(wide, i < 200 ? ",c%d" : i % 200 ? ",%d" : "\n%d,5", i);
  write_file("s.csv", wide->str);
  assert_refused(WINDOW "horizon=99999", "limit of 10000000 cells");
  write_rows("t,y 0,1 90000000,2", "");
  assert_refused(WINDOW "freq=1 stride=1 windows=20000000", "limit of 10000000");
  assert_refused(WINDOW "freq=1ms", "10 billion");
}

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  g_test_init(&argc, &argv, NULL);
  add_test("/placement/irregular-readings-hold", irregular_readings_hold);
  add_test("/placement/regular-rows-keep-their-gaps", regular_rows_keep_their_gaps);
  add_test("/placement/a-logger-keeps-its-pace", a_logger_keeps_its_pace);
  add_test("/placement/the-latest-rate-is-the-step", the_latest_rate_is_the_step);
  add_test("/placement/steps-follow-the-calendar", steps_follow_the_calendar);
  add_test("/placement/clocks-go-back", clocks_go_back);
  add_test("/placement/clocks-go-forward", clocks_go_forward);
  add_test("/placement/a-future-needs-the-same-clock", a_future_needs_the_same_clock);
  add_test("/placement/covariates-are-never-summed-or-zero", covariates_are_never_summed_or_zero);
  add_test("/placement/a-key-is-not-guessed", a_key_is_not_guessed);
  add_test("/placement/left-out-zeros-are-not-guessed", left_out_zeros_are_not_guessed);
  add_test("/placement/series-need-not-be-alike", series_need_not_be_alike);
  add_test("/placement/only-what-is-unknown-is-a-gap", only_what_is_unknown_is_a_gap);
  add_test("/placement/a-counter-becomes-its-increments", a_counter_becomes_its_increments);
  add_test("/placement/counters-are-found-in-the-past-alone", counters_are_found_in_the_past_alone);
  add_test("/placement/sizes-are-limited", sizes_are_limited);
  return g_test_run();
}
