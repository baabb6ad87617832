/* What a live stream makes of sensors that misbehave, and of a model that cannot keep up. */
#include "core/live/arrival.h"
#include "tests/live/stream.h"

#include <math.h>

#define YEAR (365 * 86400)

static Stream *start(gboolean realtime) {
  PtLiveOptions options = usual_options();
  options.realtime = realtime;
  return stream_new(&options);
}

/* The last window ends at `origin`, and its last `count` values are the wave's. */
static void assert_ends_with_wave(const Stream *stream, gint64 origin, int count) {
  const PtWindow *window = last_window(stream);
  g_assert_cmpint(origin_of(window), ==, origin);
  g_assert_cmpint(window->length, >=, count);
  for (int i = 0; i < count; i++)
    g_assert_cmpfloat(window->history[window->length - 1 - i], ==, wave(origin - i));
}

static void a_wild_time_changes_nothing(void) {
  const double wild[] = {-50.0 * YEAR, -5000, 1000, 70.0 * YEAR + 0.37};
  const int places[] = {0, 7, 15, 60};
  for (gsize i = 0; i < 2 * G_N_ELEMENTS(wild) * G_N_ELEMENTS(places); i++) {
    g_autoptr(Stream) stream = start(i % 2 == 1);
    int place = places[i / 2 % G_N_ELEMENTS(places)];
    stream_run(stream, "a", 0, place);
    stream_add(stream, "a", wild[i / 2 / G_N_ELEMENTS(places)], 1e6);
    stream_run(stream, "a", place, 70);
    assert_ends_with_wave(stream, 69, CONTEXT);
    g_assert_cmpuint(count_of(stream, PT_COUNT_JUMPS), ==, 0);
    g_assert_cmpuint(stream->windows->len, <=, 70);
  }
}

static void a_clock_that_is_set_keeps_its_history(void) {
  const gint64 jumps[] = {YEAR, -YEAR, -3600, -20};
  for (gsize i = 0; i < G_N_ELEMENTS(jumps); i++) {
    g_autoptr(Stream) stream = start(TRUE);
    for (int time = 0; time < 100; time++, stream->now++)
      stream_add(stream, "a", time + 0.01, wave(time));
    stream_run(stream, "a", 100 + jumps[i], 105 + jumps[i]);
    assert_ends_with_wave(stream, 104 + jumps[i], 5);
    g_assert_cmpfloat(last_window(stream)->history[0], ==, wave(105 - CONTEXT));
    g_assert_cmpuint(count_of(stream, PT_COUNT_JUMPS), ==, 1);
  }
}

static void a_clock_comes_back_from_an_excursion(void) {
  g_autoptr(Stream) stream = start(TRUE);
  stream_run(stream, "a", 0, 100);
  stream_run(stream, "a", 125, 128);
  stream_run(stream, "a", 103, 110);
  assert_ends_with_wave(stream, 109, 7);
  g_assert_cmpfloat(last_window(stream)->history[CONTEXT - 11], ==, wave(99));
}

static void a_replay_follows_its_clock_both_ways(void) {
  const gint64 jumps[] = {YEAR, -YEAR};
  for (gsize i = 0; i < G_N_ELEMENTS(jumps); i++) {
    g_autoptr(Stream) stream = start(FALSE);
    stream_run(stream, "a", 0, 100);
    guint before = stream->windows->len;
    stream_run(stream, "a", jumps[i], jumps[i] + 20);
    assert_ends_with_wave(stream, jumps[i] + 19, 20);
    g_assert_cmpuint(stream->windows->len - before, ==, 20 + (jumps[i] > 0 ? CONTEXT - 1 : 0));
  }
}

static void a_silence_is_a_gap_at_once(void) {
  g_autoptr(Stream) stream = start(TRUE);
  stream_run(stream, "a", 0, 100);
  stream->now += 20;
  stream_run(stream, "a", 120, 121);
  assert_ends_with_wave(stream, 120, 1);
  g_assert_true(isnan(last_window(stream)->history[CONTEXT - 2]));
}

static void a_backlog_fills_its_gap(void) {
  for (int realtime = 0; realtime < 2; realtime++) {
    g_autoptr(Stream) stream = start(realtime);
    stream_run(stream, "a", 0, 100);
    stream->now += 30;
    stream_run(stream, "a", 130, 135);
    for (int time = 0; time < 130; time++)
      if (time < 50 || time >= 100)
        stream_add(stream, "a", time, wave(time));
    stream_run(stream, "a", 135, 136);
    assert_ends_with_wave(stream, 135, CONTEXT);
    g_assert_cmpuint(count_of(stream, PT_COUNT_LATE), ==, 50);
    g_assert_cmpuint(count_of(stream, PT_COUNT_JUMPS), ==, 0);
  }
}

static void shuffled_and_repeated_samples_are_summed_once(void) {
  PtLiveOptions options = usual_options();
  options.realtime = TRUE;
  options.frame.step = (PtStep){PT_UNIT_MICROSECONDS, 10 * PT_SECOND};
  options.frame.fold.aggregate = PT_AGGREGATE_SUM;
  g_autoptr(Stream) stream = stream_new(&options);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  int times[600] = {0};
  for (int i = 0; i < 600; i++) {
    int other = i < 40 ? i : i - g_rand_int_range(random, 0, 20);
    times[i] = times[other];
    times[other] = i;
  }
  for (int i = 0; i < 600; i++) {
    stream_add(stream, "a", times[i], 1);
    stream_add(stream, "a", times[g_rand_int_range(random, MAX(i - 100, 0), i + 1)], 1);
  }
  stream_run(stream, "a", 600, 601);
  g_assert_cmpint(origin_of(last_window(stream)), ==, 590);
  for (int i = 0; i < CONTEXT; i++)
    g_assert_cmpfloat(last_window(stream)->history[i], ==, 10);
  g_assert_cmpuint(count_of(stream, PT_COUNT_SAMPLES), ==, 601);
}

static void a_step_that_changes_is_found_again(void) {
  const double first_steps[] = {0.001, 1};
  for (gsize i = 0; i < 2 * G_N_ELEMENTS(first_steps); i++) {
    g_autoptr(Stream) stream = start(i % 2 == 1);
    for (int k = 0; k < 30; k++)
      stream_add(stream, "a", k * first_steps[i / 2], wave(k));
    for (int time = 40; time < 400; time += 10) {
      stream->now = time - 1;
      stream_run(stream, "a", time, time + 1);
    }
    g_assert_cmpint(last_window(stream)->grid.step.count, ==, 10 * PT_SECOND);
    g_assert_cmpint(origin_of(last_window(stream)), ==, 390);
  }
}

static void a_column_joins_when_it_first_varies(void) {
  g_autoptr(Stream) stream = start(FALSE);
  for (int time = 0; time < 60; time++) {
    PtTable *table = table_new();
    table_add(table, "constant", time, wave(time), time < 50 ? 0 : 1);
    table_add(table, "absent", time, wave(time), time < 49 ? NAN : wave(time));
    g_assert_true(stream_feed(stream, table, NULL));
    for (guint i = 1; time >= 15 && i <= 2; i++)
      g_assert_cmpint(((PtWindow *)stream->windows->pdata[stream->windows->len - i])->n_targets, ==,
                      time < 50 ? 1 : 2);
  }
}

static void one_bad_sensor_does_not_stop_the_others(void) {
  g_autoptr(Stream) stream = start(FALSE);
  for (int time = 0; time < 32; time++) {
    PtTable *table = table_new();
    double word = pt_cell_from_label(pt_table_intern(table, "error"));
    table_add(table, "words", time, word, NAN);
    table_add(table, "a", time, time == 3 || time == 20 ? word : wave(time), NAN);
    g_assert_true(stream_feed(stream, table, NULL));
  }
  g_assert_true(pt_live_finish(stream->live, NULL));
  assert_ends_with_wave(stream, 31, 11);
  g_assert_true(isnan(last_window(stream)->history[3]) && isnan(last_window(stream)->history[20]));
  g_assert_cmpuint(count_of(stream, PT_COUNT_REJECTED), ==, 33);
}

static void an_overloaded_model_takes_sensors_in_turn(void) {
  g_autoptr(Stream) stream = start(TRUE);
  stream->live->intake.arrivals = pt_arrivals_new();
  int turns[10] = {0}; /* the time of each one's last */
  for (int time = 0; time < 115; time++) {
    for (int sensor = 0; sensor < 10; sensor++)
      stream_add(stream, (char[]){(char)('0' + sensor), 0}, time, wave(time));
    for (int k = 0; time >= 15 && k < 3; k++) {
      g_ptr_array_add(stream->windows, pt_live_take(stream->live));
      assert_ends_with_wave(stream, time, MIN(time + 1, CONTEXT));
      turns[last_window(stream)->id[0] - '0'] = time;
    }
    for (int sensor = 0; time >= 18 && sensor < 10; sensor++)
      g_assert_cmpint(time - turns[sensor], <=, 3);
  }
  g_assert_cmpuint(count_of(stream, PT_COUNT_SKIPPED), ==, 1000 - 300 - 7);
  g_assert_cmpuint(stream->live->intake.arrivals->len, ==, 10 * 114);
}

static void endless_new_ids_leave_the_others_alone(void) {
  for (int by_memory = 0; by_memory < 2; by_memory++) {
    PtLiveOptions options = usual_options();
    options.max_series = by_memory ? G_MAXUINT : 100;
    options.memory = by_memory ? 100000 : G_MAXSIZE;
    g_autoptr(Stream) stream = stream_new(&options);
    stream_run(stream, "a", 0, 50);
    for (int i = 0; i < 5000; i++) {
      g_autofree char *id = g_strdup_printf("new %d", i);
      stream_add(stream, id, 50, 1);
    }
    g_assert_cmpuint(g_hash_table_size(stream->live->roster.by_id), <=, 100);
    stream_run(stream, "a", 50, 51);
    assert_ends_with_wave(stream, 50, CONTEXT);
    for (int i = 0; i < 200; i++) {
      g_autofree char *id = g_strdup_printf("lasting %d", i);
      stream_run(stream, id, 0, 16);
      g_assert_cmpstr(last_window(stream)->id, ==, id);
    }
    g_assert_null(pt_roster_find(&stream->live->roster, "a"));
  }
}

static void a_sensor_takes_bounded_memory(void) {
  const double gaps[] = {1, 0.01, 0};
  for (gsize i = 0; i < G_N_ELEMENTS(gaps); i++) {
    PtLiveOptions options = usual_options();
    options.realtime = TRUE;
    options.frame.step = (PtStep){PT_UNIT_MICROSECONDS, PT_SECOND};
    g_autoptr(Stream) stream = stream_new(&options);
    for (int k = 0; k < 10000; k++)
      stream_add(stream, "a", k * gaps[i], k);
    g_assert_cmpuint(stream->live->roster.bytes, <, gaps[i] == 1 ? 2500 : 25000);
  }
}

static void the_oldest_events_make_room(void) {
  g_autoptr(Stream) stream = start(FALSE);
  stream_run(stream, "a", 0, 20);
  PtTable *table = table_new();
  for (int i = 0; i < 70000; i++) {
    g_autofree char *text = g_strdup_printf("%05d", i);
    table_add_event(table, i % 2 ? "a" : text, text);
  }
  g_assert_true(stream_feed(stream, table, NULL));
  stream_run(stream, "a", 20, 21);
  const PtEvents *events = stream->live->news.annotations->events;
  g_assert_cmpuint(events->count, <=, 65536);
  g_assert_cmpuint(g_hash_table_size(events->lists), <=, 65536 / 2 + 1);
  g_assert_cmpstr(g_array_index(last_window(stream)->events, PtEvent, 63).text, ==, "69999");
}

/* The expected shards come from the Python in docs/live.md. */
static void the_shard_of_an_id_never_changes(void) {
  const struct {
    const char *id;
    guint of_1000;
  } cases[] = {{"", 530}, {"sensors/7/temperature", 743}, {"café", 143}};
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
    g_assert_true(pt_shard_has((PtShard){cases[i].of_1000, 1000}, cases[i].id));
  for (guint shard = 0; shard < 4; shard++) {
    int count = 0;
    for (int i = 0; i < 10000; i++) {
      g_autofree char *id = g_strdup_printf("plant/%d", i);
      count += pt_shard_has((PtShard){shard, 4}, id);
    }
    g_assert_cmpint(ABS(count - 2500), <, 150);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/clock/a-wild-time-changes-nothing", a_wild_time_changes_nothing);
  g_test_add_func("/clock/a-clock-that-is-set-keeps-its-history",
                  a_clock_that_is_set_keeps_its_history);
  g_test_add_func("/clock/a-clock-comes-back-from-an-excursion",
                  a_clock_comes_back_from_an_excursion);
  g_test_add_func("/clock/a-replay-follows-its-clock-both-ways",
                  a_replay_follows_its_clock_both_ways);
  g_test_add_func("/clock/a-silence-is-a-gap-at-once", a_silence_is_a_gap_at_once);
  g_test_add_func("/clock/a-backlog-fills-its-gap", a_backlog_fills_its_gap);
  g_test_add_func("/clock/shuffled-and-repeated-samples-are-summed-once",
                  shuffled_and_repeated_samples_are_summed_once);
  g_test_add_func("/clock/a-step-that-changes-is-found-again", a_step_that_changes_is_found_again);
  g_test_add_func("/clock/a-column-joins-when-it-first-varies",
                  a_column_joins_when_it_first_varies);
  g_test_add_func("/clock/one-bad-sensor-does-not-stop-the-others",
                  one_bad_sensor_does_not_stop_the_others);
  g_test_add_func("/clock/an-overloaded-model-takes-sensors-in-turn",
                  an_overloaded_model_takes_sensors_in_turn);
  g_test_add_func("/clock/endless-new-ids-leave-the-others-alone",
                  endless_new_ids_leave_the_others_alone);
  g_test_add_func("/clock/a-sensor-takes-bounded-memory", a_sensor_takes_bounded_memory);
  g_test_add_func("/clock/the-oldest-events-make-room", the_oldest_events_make_room);
  g_test_add_func("/clock/the-shard-of-an-id-never-changes", the_shard_of_an_id_never_changes);
  return g_test_run();
}
