/* A replay gives the windows of a backtest. */
#include "tests/live/stream.h"

#include <gst/check/gstharness.h>
#include <math.h>

#define FILE_OF(name) "filesrc location=" name " ! seriesparse "
#define COMMON "outcomes=true horizon=5 context=30 stride=1 "

static int by_origin(gconstpointer a, gconstpointer b) {
  const PtWindow *left = *(PtWindow *const *)a, *right = *(PtWindow *const *)b;
  gint64 later = pt_window_time(left, 0).time - pt_window_time(right, 0).time;
  return strcmp(left->id, right->id) ? strcmp(left->id, right->id) : (later > 0) - (later < 0);
}

static void assert_replay_is_backtest(const char *replay, const char *options) {
  g_autoptr(GPtrArray) backtest = windows_of(
      FILE_OF("s.csv") "! serieswindow windows=9999 skip-empty=true " COMMON "%s", options);
  g_autoptr(GPtrArray) live = windows_of("%s", replay);
  g_ptr_array_sort(backtest, by_origin);
  g_ptr_array_sort(live, by_origin);
  g_assert_cmpuint(live->len, >, 50);
  assert_same_windows(live, backtest);
  for (guint i = 0; i < live->len; i++)
    g_assert_cmpint(((PtWindow *)live->pdata[i])->counter[0], ==,
                    ((PtWindow *)backtest->pdata[i])->counter[0]);
}

typedef struct {
  const char *options;
  int rows;
  double first, step; /* in seconds */
  double jitter;      /* in steps; from 1 up, the gaps are random */
  double absent;      /* the share of rows, after the first 20 */
} Sensor;

static void write_sensors(const Sensor *sensor) {
  g_autoptr(GRand) random = g_rand_new_with_seed(sensor->rows);
  g_autoptr(GString) text = g_string_new("id,time,y,meter,sky,price\n");
  double time = sensor->first, meter = 0;
  for (int i = 0; i < 2 * sensor->rows; i++) {
    double chance = g_rand_double(random), off = sensor->jitter * (2 * chance - 1) * sensor->step;
    time += sensor->step * (sensor->jitter >= 1 ? -log(chance) / 2 : i > 0 && i % 2 == 0);
    meter += g_rand_double(random);
    if (i > 40 && g_rand_double(random) < sensor->absent)
      continue;
    g_string_append(text, i % 2 ? "b," : "a,");
    gint64 stamp = START + llround((time + (sensor->jitter < 1 ? off : 0)) * 1000) * 1000;
    pt_time_append(text, (PtTime){stamp, 0, PT_NOTATION_UTC});
    g_string_append_printf(text, ",%.3f,%.3f,%s,%d\n",
                           g_rand_double_range(random, i == 200 ? -9 : 0, 1), meter,
                           i / 2 % 3 ? "sun" : "rain", i % 11);
  }
  write_file("s.csv", text->str);
}

static void samples_land_as_in_a_file(void) {
  const Sensor sensors[] = {
      {"target=y,meter", 150, 0, 60, 0, 0.2},
      {"target=y,meter covariates=price", 150, 0, 60, 0.1, 0.1},
      {"target=y,meter known=price,sky gaps=hold", 150, 0, 3600, 0, 0.2},
      {"target=y covariates=price gaps=zero", 150, 0, 60, 0, 0.3},
      {"target=y covariates=price freq=rows", 150, 0, 60, 0, 0.2},
      {"target=y covariates=price freq=1min", 3000, 0, 3, 0, 0.1},
      {"target=meter covariates=y freq=1min", 500, 0, 10, 0, 0},
      {"target=y covariates=price freq=1min aggregate=sum", 6000, 20, 1, 0, 0},
      {"target=y covariates=none freq=1min aggregate=max", 3000, 0, 2, 0, 0.1},
      {"target=y covariates=price freq=1min", 4000, 0, 1.3, 1, 0},
      {"target=y covariates=price freq=1min", 100, 0, 90, 1, 0},
      {"target=y covariates=none freq=1d timezone=Europe/Berlin", 2900, 0, 3600, 0, 0},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(sensors); i++) {
    g_test_message("%s", sensors[i].options);
    g_autofree char *line =
        g_strconcat(FILE_OF("s.csv") "! serieswindow mode=live " COMMON, sensors[i].options, NULL);
    write_sensors(sensors + i);
    assert_replay_is_backtest(line, sensors[i].options);
  }
}

static void a_slow_rise_is_a_counter_only_by_its_name(void) {
  const char *const names[] = {"population", "mileage"};
  for (gsize n = 0; n < G_N_ELEMENTS(names); n++) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "date,%s\n", names[n]);
    for (int i = 0; i < 90; i++)
      g_string_append_printf(text, "%d-%02d-01,%d\n", 2000 + i / 12, i % 12 + 1, 1000 + i * i);
    write_file("s.csv", text->str);
    assert_replay_is_backtest(FILE_OF("s.csv") "! serieswindow mode=live " COMMON, "");
  }
}

/* Two series, with events as a file of their own and among JSON Lines. */
static void write_with_events(void) {
  g_autoptr(GString) samples = g_string_new("id,timestamp,y\n");
  g_autoptr(GString) events = g_string_new("id,timestamp,start,end,text\n");
  g_autoptr(GString) mixed = g_string_new(NULL);
  for (int t = 0; t < 100; t++) {
    const char *id = t % 3 == 0 ? "" : t % 3 == 1 ? "a" : "b";
    if (t % 7 == 0) {
      g_string_append_printf(events, "%s,%d,%d,%d,plan %d\n%s,%d,,,news %d\n", id, t, t + 3, t + 9,
                             t, id, t, t);
      g_string_append_printf(
          mixed,
          "{\"id\":\"%s\",\"timestamp\":%d,\"start\":%d,\"end\":%d,\"text\":\"plan %d\"}\n"
          "{\"id\":\"%s\",\"timestamp\":%d,\"text\":\"news %d\"}\n",
          id, t, t + 3, t + 9, t, id, t, t);
    }
    for (int name = 'a'; name <= 'b'; name++) {
      g_string_append_printf(samples, "%c,%d,%g\n", name, t, wave(t + name));
      g_string_append_printf(mixed, "{\"id\":\"%c\",\"timestamp\":%d,\"y\":%g}\n", name, t,
                             wave(t + name));
    }
  }
  write_file("s.csv", samples->str);
  write_file("e.csv", events->str);
  write_file("mixed.jsonl", mixed->str);
}

#define LIVE "! serieswindow name=w mode=live max-events=5 " COMMON

static void events_are_those_of_the_backtest(void) {
  const char *const replays[] = {
      FILE_OF("s.csv") LIVE "events=e.csv",
      FILE_OF("mixed.jsonl") "live=true " LIVE,
      FILE_OF("mixed.jsonl blocksize=7") "live=true " LIVE,
      FILE_OF("e.csv blocksize=1") "live=true ! w.events " FILE_OF("s.csv") LIVE,
  };
  write_with_events();
  for (gsize i = 0; i < G_N_ELEMENTS(replays); i++)
    assert_replay_is_backtest(replays[i], "max-events=5 events=e.csv");
  g_auto(Collected) deaf = collect(MODEL_IGNORES_EVENTS, "%s", replays[0]);
  g_assert_nonnull(strstr(deaf.error, "cannot read events"));
  g_auto(Collected) told = collect(MODEL_IGNORES_EVENTS, "%s", replays[1]);
  g_assert_true(!told.error && strstr(told.notes->str, "cannot read events"));
}

static void write_range(const char *path, int from, int to) {
  g_autoptr(GString) text = g_string_new("id,t,y\n");
  for (int i = 8 * from; i < 8 * to; i++)
    g_string_append_printf(text, "s%d,%d,%g\n", i % 8, i / 8, wave(i));
  write_file(path, text->str);
}

#define PLAIN "! serieswindow mode=live horizon=5 context=30 stride=1 "

static void a_history_is_where_the_stream_starts(void) {
  write_range("s.csv", 0, 100);
  write_range("old.csv", 0, 60);
  write_range("new.csv", 50, 100);
  g_autoptr(GPtrArray) whole = windows_of(FILE_OF("s.csv") PLAIN);
  g_autoptr(GPtrArray) rest = windows_of(FILE_OF("new.csv") PLAIN "history=old.csv");
  g_ptr_array_remove_range(whole, 0, 8 * 59);
  assert_same_windows(rest, whole);
  assert_refused(FILE_OF("new.csv") PLAIN "history=old.csv target=z", "no column \"z\"");
  assert_refused(FILE_OF("new.csv") PLAIN "target=z", "no column \"z\"");
}

static void a_replay_goes_on_where_its_state_ends(void) {
  const char *const parts[] = {"first.csv", "first.csv", "second.csv", "s.csv"};
  write_range("s.csv", 0, 2000);
  write_range("first.csv", 0, 1501);
  write_range("second.csv", 1400, 1800);
  g_autoptr(GPtrArray) whole = windows_of(FILE_OF("s.csv") PLAIN "freq=10 aggregate=sum");
  g_autoptr(GPtrArray) joined = pt_windows_new();
  for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
    g_ptr_array_extend_and_steal(
        joined, windows_of(FILE_OF("%s") PLAIN "freq=10 aggregate=sum state=state", parts[i]));
  g_ptr_array_set_size(whole, (int)whole->len - 8);
  assert_same_windows(joined, whole);
  assert_refused(FILE_OF("s.csv") PLAIN "freq=10 state=state", "made with aggregate=sum, not auto");
}

static void shards_share_out_the_series(void) {
  write_range("s.csv", 0, 20);
  g_autoptr(GPtrArray) whole = windows_of(FILE_OF("s.csv") PLAIN);
  g_autoptr(GPtrArray) joined = pt_windows_new();
  for (int shard = 0; shard < 3; shard++)
    g_ptr_array_extend_and_steal(joined, windows_of(FILE_OF("s.csv") PLAIN "shard=%d/3", shard));
  g_ptr_array_sort(whole, by_origin);
  g_ptr_array_sort(joined, by_origin);
  assert_same_windows(joined, whole);
  assert_refused(FILE_OF("s.csv") PLAIN "shard=3/3", "from 0 to N - 1");
}

static void live_windows_are_the_rolling_ones(void) {
  const char *const grids[] = {"", "freq=rows", "freq=2"};
  write_range("s.csv", 0, 200);
  write_file("e.csv", "timestamp,text\n40,a\n90,b\n");
  for (gsize i = 0; i < G_N_ELEMENTS(grids); i++) {
    g_autofree char *options =
        g_strconcat("outcomes=true horizon=10 stride=5 context=30 events=e.csv ", grids[i], NULL);
    g_autoptr(GPtrArray) rolling =
        windows_of(FILE_OF("s.csv") "! serieswindow windows=99 %s", options);
    g_auto(Collected) live = collect(
        MODEL_READS_EVENTS, FILE_OF("s.csv") "! serieswindow mode=live batch-size=8 %s", options);
    g_assert_cmpstr(live.error, ==, NULL);
    g_ptr_array_sort(live.windows, by_origin);
    assert_same_windows(live.windows, rolling);
    g_assert_cmpuint(live.batches, ==, (rolling->len + 7) / 8);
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
  add_test("/replay/samples-land-as-in-a-file", samples_land_as_in_a_file);
  add_test("/replay/a-slow-rise-is-a-counter-only-by-its-name",
           a_slow_rise_is_a_counter_only_by_its_name);
  add_test("/replay/events-are-those-of-the-backtest", events_are_those_of_the_backtest);
  add_test("/replay/a-history-is-where-the-stream-starts", a_history_is_where_the_stream_starts);
  add_test("/replay/a-replay-goes-on-where-its-state-ends", a_replay_goes_on_where_its_state_ends);
  add_test("/replay/shards-share-out-the-series", shards_share_out_the_series);
  add_test("/replay/live-windows-are-the-rolling-ones", live_windows_are_the_rolling_ones);
  add_test("/replay/a-live-window-comes-with-its-last-row", a_live_window_comes_with_its_last_row);
  return g_test_run();
}
