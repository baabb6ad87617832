/* A large input gives the windows that all its rows would, from few of them. */
#include "core/series/backlog.h"

#include "core/series/reader.h"
#include "tests/series/collect.h"

#include <math.h>

#define ROWS 210000
#define CHUNK 4096

typedef enum { SORTED, DESCENDING, SHUFFLED, SOME_LATE } Order;

typedef struct {
  const char *name;
  Order order;
  int series;
  gboolean irregular;
  const char *step;
  PtAggregate aggregate;
  const char *zone;
  const char *counters; /* NULL for "auto" */
} Case;

/* A row counter, a noisy wave that was once negative, and a counter. The rows cross the start of
 * summer time in Berlin. */
static PtTable *make_rows(const Case *test) {
  write_file("s.csv", "id,time,row,wave,meter\n");
  PtTable *table = pt_read_table("s.csv", &(PtReadOptions){0}, NULL);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autofree gint64 *times = g_new(gint64, ROWS);
  g_autofree int *places = g_new(int, ROWS);
  for (int i = 0; i < ROWS; i++) {
    gint64 pause = test->irregular ? g_rand_int_range(random, 1, 60000000) : 30 * PT_SECOND;
    times[i] = i < test->series ? 1707000000 * PT_SECOND : times[i - test->series] + pause;
    int other = test->order == SHUFFLED ? g_rand_int_range(random, 0, i + 1) : i;
    places[i] = i > other ? places[other] : 0;
    places[other] = test->order == DESCENDING ? ROWS - 1 - i : i;
  }
  for (int row = 0, early = 0, late = ROWS - ROWS / 10; test->order == SOME_LATE && row < ROWS;
       row++)
    places[row % 10 ? early++ : late++] = row;
  for (int row = 0; row < ROWS; row++) {
    int i = places[row];
    PtStamp stamp = {
        {times[i], 0, PT_NOTATION_UTC}, pt_table_intern(table, &"abc"[i % test->series]), row + 2};
    double cells[] = {row, i == 0 ? -1 : 2 + sin(i / 500.0) + g_rand_double(random),
                      3.0 * i + sin(i)};
    g_array_append_val(table->stamps, stamp);
    g_array_append_vals(table->cells, cells, G_N_ELEMENTS(cells));
  }
  return table;
}

static GPtrArray *cut_all(const PtFrame *frame, const PtRolling *rolling) {
  GPtrArray *windows = pt_windows_new();
  for (const char *id = "abc"; *id; id++)
    for (guint s = 0; s < frame->series->len; s++) {
      g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(PtCut));
      if (g_str_equal(pt_frame_series(frame, s)->id, id))
        g_assert_true(pt_plan_rolling(cuts, pt_frame_series(frame, s), rolling, NULL));
      for (guint i = 0; i < cuts->len; i++)
        g_ptr_array_add(windows, pt_frame_cut(frame, &g_array_index(cuts, PtCut, i)));
    }
  return windows;
}

static void assert_close(const double *found, const double *expected, int count) {
  for (int i = 0; i < count; i++)
    if (!isnan(found[i]) || !isnan(expected[i]))
      g_assert_cmpfloat_with_epsilon(found[i], expected[i], 1e-9 * (1 + fabs(expected[i])));
}

static void assert_alike(const PtWindow *found, const PtWindow *expected) {
  g_assert_cmpstrv(found->names, ((const char *[]){"wave", "meter", NULL}));
  g_assert_cmpint(pt_window_time(found, 0).time, ==, pt_window_time(expected, 0).time);
  g_assert_cmpint(found->length, ==, expected->length);
  g_assert_cmpint(found->horizon, ==, expected->horizon);
  g_assert_cmpmem(found->never_negative, 2 * sizeof(gboolean), expected->never_negative,
                  2 * sizeof(gboolean));
  g_assert_cmpint(found->counter[1], ==, expected->counter[1]);
  assert_close(found->history, expected->history, 2 * found->length);
  assert_close(found->outcome, expected->outcome, 2 * found->horizon);
}

static const Case cases[] = {
    {"interleaved", SORTED, 3},
    {"descending", DESCENDING, 1},
    {"shuffled", SHUFFLED, 2},
    {"rows", SORTED, 2, .step = "rows"},
    {"hours", DESCENDING, 2, .step = "1h", .aggregate = PT_AGGREGATE_AUTO},
    {"late", SOME_LATE, 1, .step = "1h", .aggregate = PT_AGGREGATE_AUTO},
    {"held", SORTED, 1, TRUE, "1h", PT_AGGREGATE_AUTO},
    {"largest", DESCENDING, 1, TRUE, "1h", PT_AGGREGATE_MAX},
    {"local-days", SORTED, 1, FALSE, "1d", PT_AGGREGATE_SUM, "Europe/Berlin"},
    {"no-counter", SORTED, 1, .step = "1h", .aggregate = PT_AGGREGATE_AUTO, .counters = "none"},
    {"named-counter", SORTED, 1, .step = "1h", .aggregate = PT_AGGREGATE_AUTO, .counters = "wave"},
};

static void keeps_what_is_needed(void) {
  const Case *test = cases;
  while (!g_str_has_suffix(g_test_get_path(), test->name))
    test++;
  PtRolling rolling = {3, .outcomes = TRUE};
  PtFrameOptions options = {.columns = {test->aggregate == PT_AGGREGATE_SUM ? "wave,meter" : NULL,
                                        "none", NULL, test->counters ? test->counters : "auto"},
                            .zone = test->zone ? pt_zone_find(test->zone, NULL) : NULL,
                            .fold = {test->aggregate, PT_GAPS_AUTO},
                            .max_context = 1500,
                            .reach = 256};
  g_assert_true(pt_frame_options_set_frequency(&options, test->step, NULL));
  PtTable *rows = make_rows(test);
  PtBacklog *backlog = pt_backlog_new(rows->header, &options, &rolling);
  for (guint first = 0; first < ROWS; first += CHUNK) {
    g_autoptr(PtTable) chunk = pt_table_new(rows->header);
    for (guint row = first; row < MIN(first + CHUNK, ROWS); row++) {
      PtStamp stamp = *pt_table_stamp(rows, row);
      stamp.series = pt_table_intern(chunk, pt_table_label(rows, stamp.series));
      memcpy(pt_table_add_row(chunk, stamp), pt_table_row(rows, row),
             sizeof(double) * rows->header->n_columns);
    }
    g_assert_true(pt_backlog_add(backlog, chunk, NULL));
  }
  g_autoptr(PtFrame) kept = pt_backlog_finish(backlog, NULL, NULL);
  g_autoptr(PtFrame) whole = pt_frame_new(rows, NULL, &options, NULL);
  g_assert_cmpuint(kept->table->stamps->len, <, ROWS / 10);
  g_autoptr(GPtrArray) found = cut_all(kept, &rolling), expected = cut_all(whole, &rolling);
  g_assert_cmpuint(found->len, ==, 3 * test->series);
  for (guint i = 0; i < found->len; i++)
    assert_alike(found->pdata[i], expected->pdata[i]);
  pt_backlog_free(backlog);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = g_strconcat("/backlog/", cases[i].name, NULL);
    add_test(path, keeps_what_is_needed);
  }
  return g_test_run();
}
