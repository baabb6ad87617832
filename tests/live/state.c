/* The state folder: what survives, and what is refused. */
#include "core/live/image.h"
#include "core/live/keep.h"
#include "tests/live/stream.h"

#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>

#define JOURNAL "state/journal.state"
#define NEXT "state/next.state"

static PtLiveOptions summing(void) {
  PtLiveOptions options = usual_options();
  options.realtime = TRUE;
  options.frame.step = (PtStep){PT_UNIT_MICROSECONDS, 10 * PT_SECOND};
  options.frame.fold.aggregate = PT_AGGREGATE_SUM;
  return options;
}

static Stream *restore(void) {
  g_autoptr(GError) error = NULL;
  PtLiveOptions options = summing();
  Stream *stream = stream_restore(&options, "10s", &error);
  g_assert_no_error(error);
  return stream;
}

static GBytes *read_bytes(const char *path) {
  char *contents;
  gsize size;
  g_assert_true(g_file_get_contents(path, &contents, &size, NULL));
  return g_bytes_new_take(contents, size);
}

static void write_bytes(const char *path, gconstpointer bytes, gsize size) {
  g_assert_true(g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT,
                                         0600, NULL));
}

static gsize size_of(const char *path) {
  GStatBuf status;
  return g_stat(path, &status) == 0 ? status.st_size : 0;
}

static void assert_refused_untouched(const char *freq, const char *words) {
  g_autoptr(GBytes) before = read_bytes(JOURNAL);
  g_autoptr(GError) error = NULL;
  PtLiveOptions options = summing();
  g_assert_null(stream_restore(&options, freq, &error));
  if (!strstr(error->message, words))
    g_assert_cmpstr(error->message, ==, words);
  g_autoptr(GBytes) after = read_bytes(JOURNAL);
  g_assert_true(g_bytes_equal(before, after));
}

static void assert_same_sensors(const Stream *found, const Stream *expected) {
  g_autoptr(GPtrArray) sensors = pt_roster_list(&expected->live->roster);
  g_assert_cmpuint(g_hash_table_size(found->live->roster.by_id), ==, sensors->len);
  for (guint i = 0; i < sensors->len; i++) {
    const PtSensor *sensor = sensors->pdata[i];
    g_autoptr(GByteArray) left = g_byte_array_new(), right = g_byte_array_new();
    pt_pack_sensor(left, pt_roster_find(&found->live->roster, sensor->id));
    pt_pack_sensor(right, sensor);
    g_assert_cmpmem(left->data, left->len, right->data, right->len);
  }
  g_assert_cmpuint(found->live->news.items->len, ==, expected->live->news.items->len);
}

/* Ten seconds of forty sensors: some with wild times, some with two columns, some passing by. */
static PtTable *make_batch(int number) {
  g_autoptr(GRand) random = g_rand_new_with_seed(number);
  PtTable *table = table_new();
  for (int i = 0; i < 400; i++) {
    gboolean passing = i == 399;
    g_autofree char *id = g_strdup_printf(passing ? "once %d" : "s%d", passing ? number : i % 40);
    int time = 10 * number + i / 40, wild = g_rand_int_range(random, 0, 300) == 0;
    table_add(table, id, wild ? g_rand_double_range(random, -1e8, 1e8) : time, wave(time + i),
              i % 4 ? NAN : wave(i * number));
  }
  if (number % 10 == 5)
    table_add_event(table, "s1", "serviced");
  return table;
}

static void feed_batch(Stream *stream, int number) {
  g_autoptr(GError) error = NULL;
  stream->now = 10 * number + 10;
  stream_feed(stream, make_batch(number), &error);
  g_assert_no_error(error);
}

/* Nothing is written on closing, so closing is as good as a kill. */
static void restarts_and_redeliveries_change_nothing(void) {
  PtLiveOptions options = summing();
  g_autoptr(Stream) steady = stream_new(&options);
  g_autoptr(Stream) stream = restore();
  g_autofree char *identity = g_strdup(stream->state->identity);
  gsize largest = 0;
  int caught_copying = 0;
  for (int number = 0; number < 330; number++) {
    feed_batch(steady, number);
    feed_batch(stream, number);
    largest = MAX(largest, size_of(JOURNAL) + size_of(NEXT));
    gboolean copying = size_of(NEXT) > 0;
    if (number % 97 > 0 && !(copying && number % 3 == 0))
      continue;
    caught_copying += copying;
    stream_free(stream);
    stream = restore();
    assert_same_sensors(stream, steady);
    g_assert_cmpuint(stream->state->stored, ==, count_of(steady, PT_COUNT_SAMPLES));
    PtTable *again = table_new();
    table_add(again, "s1", 10 * number + 9, wave(10 * number + 9 + 361), NAN);
    g_assert_true(stream_feed(stream, again, NULL));
    g_assert_cmpuint(count_of(stream, PT_COUNT_DUPLICATE), ==, 1);
  }
  g_assert_cmpstr(stream->state->identity, ==, identity);
  g_assert_cmpint(caught_copying, >, 1);
  g_assert_cmpuint(largest, <, 3.5 * (double)steady->live->roster.bytes + (2 << 20));
}

static void a_torn_write_loses_only_itself(void) {
  Stream *stream = restore();
  stream_run(stream, "a", 0, 30);
  gsize whole = size_of(JOURNAL);
  stream_run(stream, "a", 30, 31);
  stream_free(stream);
  g_autoptr(GBytes) file = read_bytes(JOURNAL);
  gsize size = g_bytes_get_size(file);
  for (gsize i = 2 * whole; i < 2 * (size - 1); i++) {
    g_autofree guint8 *blanked = memcpy(g_malloc0(size), g_bytes_get_data(file, NULL), i / 2);
    write_bytes(JOURNAL, blanked, i % 2 ? size : i / 2);
    g_autoptr(Stream) torn = restore();
    g_assert_cmpuint(torn->state->stored, ==, 30);
    g_assert_cmpuint(size_of(JOURNAL), ==, whole);
  }
}

static void damage_is_an_error_that_destroys_nothing(void) {
  Stream *stream = restore();
  stream_run(stream, "a", 0, 2);
  gsize before_last = size_of(JOURNAL);
  stream_run(stream, "a", 2, 3);
  assert_refused_untouched("10s", "locked by another stream");
  stream_free(stream);
  assert_refused_untouched("1h", "made with freq=10s, not 1h");
  gsize size;
  g_autofree guint8 *bytes = g_bytes_unref_to_data(read_bytes(JOURNAL), &size);
  for (gsize i = 0; i < before_last; i++) {
    bytes[i] ^= 16;
    write_bytes(JOURNAL, bytes, size);
    assert_refused_untouched("10s", i / 8 == 1 ? "this release reads version 1" : "is damaged");
    bytes[i] ^= 16;
  }
}

static void a_full_disk_is_an_error_that_loses_nothing(void) {
  g_autoptr(GError) error = NULL;
  Stream *stream = restore();
  struct rlimit usual;
  feed_batch(stream, 0);
  g_assert_cmpint(getrlimit(RLIMIT_FSIZE, &usual), ==, 0);
  g_assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){size_of(JOURNAL) + 100, usual.rlim_max});
  gboolean fed = stream_feed(stream, make_batch(1), &error);
  setrlimit(RLIMIT_FSIZE, &usual);
  g_assert_true(!fed && strstr(error->message, "make room"));
  g_assert_false(stream_feed(stream, make_batch(2), NULL));
  stream_free(stream);
  g_autoptr(Stream) again = restore();
  g_assert_cmpuint(again->state->stored, ==, 400);
}

static void a_kept_file_comes_back_or_is_refused(void) {
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  g_autoptr(GBytes) found = NULL, none = NULL;
  pt_pack_int(bytes, G_MININT64);
  pt_pack_text(bytes, "é");
  g_assert_true(pt_keep_load(".", "notes", &none, NULL) && !none);
  g_assert_true(pt_keep_save(".", "notes", bytes, NULL) &&
                pt_keep_load(".", "notes", &found, NULL));
  PtUnpack unpack = pt_unpack_bytes(found);
  g_assert_cmpint(pt_unpack_int(&unpack), ==, G_MININT64);
  g_assert_cmpstr(pt_unpack_text(&unpack), ==, "é");
  g_assert_true(!unpack.failed && pt_unpack_real(&unpack) == 0 && unpack.failed);
  g_assert_cmpint(truncate("notes.state", (off_t)size_of("notes.state") - 1), ==, 0);
  g_assert_false(pt_keep_load(".", "notes", &none, NULL));
}

/* The folder was made by the first release, and is never made again. Its series end at 00:20 UTC:
 * "plain" has a category, an event and a stray; "dense" has retired rows and half a bin; "young"
 * has three rows; and "gone" was forgotten. */
static void version_1_opens(void) {
  g_autoptr(GBytes) journal =
      read_bytes(g_test_get_filename(G_TEST_DIST, "version1", "journal.state", NULL));
  g_autoptr(GString) more = g_string_new("id,timestamp,y\nplain,2024-01-01T00:21:00Z,4\n"
                                         "dense,2024-01-01T00:20:29Z,3\n"
                                         "dense,2024-01-01T00:21:00Z,1\n");
  for (int minute = 3; minute < 16; minute++)
    g_string_append_printf(more, "young,2024-01-01T00:%02d:00Z,6\n", minute);
  write_file("more.csv", more->str);
  g_assert_cmpint(g_mkdir("state", 0700), ==, 0);
  write_bytes(JOURNAL, g_bytes_get_data(journal, NULL), g_bytes_get_size(journal));
  g_autoptr(GPtrArray) windows = windows_of(
      "filesrc location=more.csv ! seriesparse ! serieswindow mode=live freq=1min aggregate=sum "
      "timezone=Europe/Berlin target=y horizon=2 context=20 stride=1 state=state");
  g_assert_cmpuint(windows->len, ==, 2 + 16);
  const PtWindow *plain = windows->pdata[0], *dense = windows->pdata[1],
                 *young = windows->pdata[17];
  g_assert_true(origin_of(plain) == 21 * 60 && origin_of(dense) == 20 * 60);
  for (int i = 0; i < 20; i++) {
    g_assert_cmpfloat(plain->history[i], ==, i == 19 ? 4 : (i + 2) % 7);
    g_assert_cmpfloat(dense->history[i], ==, i == 19 ? 90 : 60 * ((i + 1) % 3 + 1));
  }
  g_assert_cmpstr(plain->names[1], ==, "sky");
  g_assert_cmpstr(g_array_index(plain->events, PtEvent, 0).text, ==, "serviced");
  g_assert_true(young->length == 16 && young->history[2] == 5 && young->history[3] == 6);
}

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  g_test_init(&argc, &argv, NULL);
  add_test("/state/restarts-and-redeliveries-change-nothing",
           restarts_and_redeliveries_change_nothing);
  add_test("/state/a-torn-write-loses-only-itself", a_torn_write_loses_only_itself);
  add_test("/state/damage-is-an-error-that-destroys-nothing",
           damage_is_an_error_that_destroys_nothing);
  add_test("/state/a-full-disk-is-an-error-that-loses-nothing",
           a_full_disk_is_an_error_that_loses_nothing);
  add_test("/state/a-kept-file-comes-back-or-is-refused", a_kept_file_comes_back_or_is_refused);
  add_test("/state/version-1-opens", version_1_opens);
  return g_test_run();
}
