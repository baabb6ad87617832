/* What corpussrc draws. */
#include "core/series/corpus.h"
#include "tests/series/collect.h"

#include <math.h>

#define ROWS 1000
#define CORPUS "corpussrc location=corpus "

/* Its one series has the dataset's name, and its targets count the rows. */
static void write_dataset(const char *name, const char *frequency, gint64 step) {
  g_autoptr(GString) series = g_string_new("id,timestamp,y,z,a,b,c,plan\n");
  g_autoptr(GString) events = g_string_new("id,timestamp,text\n");
  for (int t = 0; t < ROWS; t++) {
    g_autofree char *time = pt_time_to_string((PtTime){t * step, 0, PT_NOTATION_LOCAL});
    g_string_append_printf(series, "%s,%s,%d,%d,1,2,,%d\n", name, time, t, t, t);
    g_string_append_printf(events, ",%s,%d\n", time, t);
  }
  g_autofree char *json = g_strdup_printf(
      "{\"frequency\": \"%s\", \"regular_grid\": %s, \"target_columns\": [\"y\", \"z\"], "
      "\"covariate_columns\": [\"a\", \"b\", \"c\", \"plan\"], \"known_in_advance_covariates\": "
      "[\"plan\"]}",
      frequency, strchr(frequency, '(') ? "false" : "true");
  const char *const files[][2] = {{"dataset.json", json},
                                  {"series.csv", series->str},
                                  {"events.csv", events->str},
                                  {"entities.csv", "id,description\n,a count\n"}};
  for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
    g_autofree char *path = g_build_filename("corpus", name, files[i][0], NULL);
    write_file(path, files[i][1]);
  }
}

static void write_corpus(void) {
  write_dataset("hours", "1h", PT_HOUR);
  write_dataset("days", "1d", PT_DAY);
  write_dataset("trades", "1d (trading days)", 3 * PT_DAY);
}

static double share_of(const GPtrArray *windows, const char *id) {
  guint count = 0;
  for (guint i = 0; i < windows->len; i++)
    count += g_str_equal(((const PtWindow *)windows->pdata[i])->id, id);
  return (double)count / windows->len;
}

static void check_window(const PtWindow *window, int first, int last) {
  double origin = window->history[window->length - 1];
  g_assert_true(window->n_targets == 1 && window->n_rows == 3 && window->length <= MODEL_CONTEXT);
  g_assert_cmpfloat(window->outcome[0], ==, origin + 1);
  g_assert_true(origin >= first && window->outcome[window->horizon - 1] <= last);
  g_assert_cmpstr(window->description, ==, "a count");
  for (int row = 0; row < window->n_rows; row++) {
    g_assert_cmpstr(window->names[row], !=, "c");
    g_assert_cmpint(!isnan(pt_window_future(window, row)[0]), ==,
                    g_str_equal(window->names[row], "plan"));
  }
  g_assert_cmpuint(window->events->len, ==, 5);
  g_assert_cmpfloat(g_ascii_strtod(g_array_index(window->events, PtEvent, 4).text, NULL), ==,
                    origin);
}

static void training_and_validation_are_apart(void) {
  write_corpus();
  for (int held = 0; held < 2; held++) {
    g_autoptr(GPtrArray) windows =
        windows_of(CORPUS "batches=40 max-covariates=2 max-events=5 held-out=%d", held);
    g_assert_cmpuint(windows->len, ==, 40 * 32);
    g_assert_cmpint(((PtWindow *)windows->pdata[0])->horizon, ==, held ? 50 : 96);
    for (guint i = 0; i < windows->len; i++)
      check_window(windows->pdata[i], held ? 900 : 0, held ? 999 : 899);
    g_assert_cmpfloat_with_epsilon(share_of(windows, "hours"), 0.5, 0.1);
    g_assert_cmpfloat_with_epsilon(share_of(windows, "trades"), 0.25, 0.1);
  }
}

static void memory_changes_no_draw(void) {
  write_corpus();
  g_autoptr(GPtrArray) roomy = windows_of(CORPUS "batches=2 context=20"),
                       tight = windows_of(CORPUS "batches=2 context=20 memory=0");
  assert_same_windows(tight, roomy);
  g_autoptr(PtCorpus) corpus = pt_corpus_open(
      "corpus", &(PtCorpusOptions){.dataset.frame.max_context = 9, .memory = 200000}, NULL);
  g_assert_cmpuint(corpus->used, ==, 0);
  for (guint i = 0; i < 3; i++)
    g_assert_true(pt_corpus_use(corpus, corpus->datasets->pdata[i], NULL));
  g_assert_cmpuint(corpus->loaded.length, ==, 2);
  g_assert_null(((PtDataset *)corpus->datasets->pdata[0])->frame);
}

static void datasets_can_be_set_aside(void) {
  write_corpus();
  g_autoptr(GPtrArray) training =
      windows_of(CORPUS "batches=4 exclude=hours hold-out=days covariates=none");
  g_autoptr(GPtrArray) validation =
      windows_of(CORPUS "batches=4 exclude=hours hold-out=days validation-share=0 held-out=true");
  g_assert_cmpfloat(share_of(training, "trades"), ==, 1);
  g_assert_cmpint(((PtWindow *)training->pdata[0])->n_rows, ==, 1);
  g_assert_cmpfloat(share_of(validation, "days"), ==, 1);
  assert_refused(CORPUS "hold-out=dais", "no dataset \"dais\"");
  assert_refused(CORPUS "target=y", "only with a CSV file");
  assert_refused("corpussrc location=corpus/days hold-out=days", "no dataset is left to train on");
  assert_refused("corpussrc location=nowhere", "no file or folder nowhere");
}

static void distinct_windows_recur(void) {
  write_corpus();
  g_autoptr(GPtrArray) windows = windows_of(CORPUS "batches=6 batch-size=7 distinct=10 context=9");
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < windows->len; i++)
    g_hash_table_add(seen, describe_inputs(windows->pdata[i]));
  g_assert_cmpuint(g_hash_table_size(seen), ==, 10);
}

static void a_batch_keeps_to_its_values(void) {
  write_corpus();
  const char *line = CORPUS "batch-size=16 context=8 horizon=2 covariates=none batch-values=%d";
  g_autoptr(GPtrArray) some = windows_of(line, 59), one = windows_of(line, 1);
  gint64 values = 0;
  for (guint i = 0; i < some->len; i++)
    values += ((PtWindow *)some->pdata[i])->length + 2;
  g_assert_true(values > 49 && values <= 59 && one->len == 1);
}

static void a_file_is_a_corpus(void) {
  write_corpus();
  const char *line = "corpussrc location=corpus/days/series.csv target=y,z covariates=a horizon=1w "
                     "events=corpus/days/events.csv";
  g_autoptr(GPtrArray) windows = windows_of("%s", line);
  const PtWindow *window = windows->pdata[0];
  g_assert_true(window->n_targets == 2 && window->n_rows == 3 && window->horizon == 7 &&
                window->events->len > 0);
  g_auto(Collected) deaf = collect(MODEL_IGNORES_EVENTS, "%s", line);
  g_assert_nonnull(g_strrstr(deaf.error, "cannot read events"));
  write_file("short.csv", "y\n4\n2\n");
  assert_refused("corpussrc location=short.csv", "too short");
}

int main(int argc, char **argv) {
  gst_init(NULL, NULL);
  g_test_init(&argc, &argv, NULL);
  add_test("/corpus/training-and-validation-are-apart", training_and_validation_are_apart);
  add_test("/corpus/memory-changes-no-draw", memory_changes_no_draw);
  add_test("/corpus/datasets-can-be-set-aside", datasets_can_be_set_aside);
  add_test("/corpus/distinct-windows-recur", distinct_windows_recur);
  add_test("/corpus/a-batch-keeps-to-its-values", a_batch_keeps_to_its_values);
  add_test("/corpus/a-file-is-a-corpus", a_file_is_a_corpus);
  return g_test_run();
}
