/* seriesperturb. */
#include "core/synthetic/summary.h"
#include "plugins/base/batch.h"
#include "tests/synthetic/run.h"

#include <glib/gstdio.h>
#include <gst/check/gstharness.h>
#include <math.h>

#define SOURCE "seriestestsrc batch-size=1000 context=48 horizon=16"

/* Each text names its kind. */
#define PLAIN_PHRASES                                                                      \
  "kind,split,text\nstop,training,stop\nsurge,training,up\ndip,training,down\n"            \
  "shift-up,training,up for good\nshift-down,training,down for good\nnone,training,none\n" \
  "percent-up,training,{percent}\npercent-down,training,-{percent}\n"

static char *phrases_path;

static void write_phrases(const char *text) {
  g_assert_true(g_file_set_contents(phrases_path, text, -1, NULL));
}

static GPtrArray *with_plain_events(const char *properties) {
  write_phrases(PLAIN_PHRASES);
  return run_windows(SOURCE " ! seriesperturb events=1 wording=training phrases=%s %s",
                     phrases_path, properties);
}

static const PtEvent *event_of(const PtWindow *window, guint index) {
  return &g_array_index(window->events, PtEvent, index);
}

static double value_at(const PtWindow *window, int step) {
  return step > 0 ? window->outcome[step - 1] : window->history[window->length - 1 + step];
}

static void assert_effect(const char *text, PtSummary row, double before, double after) {
  double percent, rounding = row.whole ? 1 : 1e-9 * (fabs(before) + row.deviation);
  if (pt_parse_number(text, &percent)) {
    double size = row.never_negative ? before : hypot(row.mean, row.deviation);
    g_assert_cmpfloat(fabs(after - before - size * percent / 100), <=, rounding);
  } else if (g_str_has_prefix(text, "up")) {
    double least = before + 0.3 * (row.never_negative ? before : row.deviation);
    g_assert_cmpfloat(after, >=, least - rounding);
  } else if (g_str_has_prefix(text, "down")) {
    double most = before - 0.25 * (row.never_negative ? before : row.deviation);
    g_assert_cmpfloat(after, <=, most + rounding);
  }
}

static void assert_step(const PtWindow *original, const PtWindow *window, int step) {
  double before = value_at(original, step), after = value_at(window, step);
  const char *text = NULL;
  int covering = 0;
  for (guint e = 0; e < window->events->len; e++) {
    const PtEvent *event = event_of(window, e);
    if (!pt_event_covers(event, step) || g_str_equal(event->text, "none") || isnan(before))
      continue;
    if (g_str_equal(event->text, "stop"))
      g_assert_cmpfloat(after, ==, 0);
    text = event->text;
    covering++;
  }
  if (covering == 0)
    g_assert_true(same_values(&before, &after, 1));
  PtSummary row = pt_summarise(original->history, original->length);
  row.never_negative &= pt_summarise(original->outcome, original->horizon).never_negative;
  if (covering == 1)
    assert_effect(text, row, before, after);
  g_assert_false(step <= 0 && window->never_negative[0] && after < 0);
}

static void effects_land_exactly_on_covered_steps(void) {
  g_autoptr(GPtrArray) originals = run_windows(SOURCE);
  g_autoptr(GPtrArray) windows = with_plain_events("past=0.4");
  for (guint i = 0; i < windows->len; i++) {
    const PtWindow *original = originals->pdata[i], *window = windows->pdata[i];
    g_assert_true(window->events->len == 1 || window->events->len == 2);
    for (int step = 1 - window->length; step <= window->horizon; step++)
      assert_step(original, window, step);
    g_assert_true(same_values(pt_window_history(original, 1), pt_window_history(window, 1),
                              (window->n_rows - 1) * window->length));
    for (guint e = 0; e < window->events->len; e++) {
      const PtEvent *event = event_of(window, e);
      g_assert_true(event->known <= 1 && event->known < event->start && event->start < event->end);
      g_assert_cmpfloat(event_of(window, 0)->known, <=, event->known);
      g_assert_true(!g_str_has_suffix(event->text, "for good") || isinf(event->end));
    }
  }
}

static void only_the_text_tells_the_effect(void) {
  g_autoptr(GPtrArray) originals = run_windows(SOURCE);
  g_autoptr(GPtrArray) windows = with_plain_events("past=0");
  double counts[2] = {0}, lasting[2] = {0}, starts[2] = {0};
  for (guint i = 0; i < windows->len; i++) {
    const PtWindow *original = originals->pdata[i], *window = windows->pdata[i];
    g_assert_true(same_values(original->history, window->history, window->length));
    const PtEvent *event = event_of(window, 0);
    gboolean idle = g_str_equal(event->text, "none");
    counts[idle]++;
    lasting[idle] += isinf(event->end) != 0;
    starts[idle] += event->start;
  }
  g_assert_cmpfloat_with_epsilon(counts[1] / windows->len, 0.25, 0.05);
  g_assert_cmpfloat_with_epsilon(lasting[0] / counts[0], lasting[1] / counts[1], 0.1);
  g_assert_cmpfloat_with_epsilon(starts[0] / counts[0], starts[1] / counts[1], 1);
}

static GHashTable *texts_of(const char *source, const char *wording) {
  g_autoptr(GPtrArray) windows =
      run_windows(SOURCE " %s ! seriesperturb events=1 wording=%s", source, wording);
  GHashTable *texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < windows->len; i++) {
    g_assert_null(strchr(event_of(windows->pdata[i], 0)->text, '{'));
    g_hash_table_add(texts, g_strdup(event_of(windows->pdata[i], 0)->text));
  }
  return texts;
}

static gboolean is_in(gpointer text, G_GNUC_UNUSED gpointer value, gpointer texts) {
  return g_hash_table_contains(texts, text);
}

static void validation_has_its_own_wording(void) {
  g_autoptr(GHashTable) training = texts_of("", "auto");
  g_autoptr(GHashTable) validation = texts_of("held-out=true", "auto");
  g_autoptr(GHashTable) seen = texts_of("held-out=true", "training");
  g_autoptr(GHashTable) unseen = texts_of("", "held-out");
  g_assert_null(g_hash_table_find(validation, is_in, training));
  g_assert_null(g_hash_table_find(unseen, is_in, training));
  g_assert_nonnull(g_hash_table_find(seen, is_in, training));
}

static void damage_stays_in_the_history(void) {
  g_autoptr(GPtrArray) originals = run_windows(SOURCE " features=season");
  g_autoptr(GPtrArray) noisy = run_windows(SOURCE " features=season ! seriesperturb noise=0.5");
  g_autoptr(GPtrArray) holed = run_windows(SOURCE " features=season ! seriesperturb missing=0.25");
  g_autoptr(GPtrArray) bare = run_windows(SOURCE " ! seriesperturb missing=1");
  double squares = 0;
  for (guint i = 0; i < originals->len; i++) {
    const PtWindow *a = originals->pdata[i], *b = noisy->pdata[i], *c = holed->pdata[i];
    double deviation = pt_summarise(a->history, 48).deviation;
    for (int t = 0; t < 48; t++)
      squares += pow((b->history[t] - a->history[t]) / deviation, 2);
    g_assert_true(same_values(a->outcome, b->outcome, 16) &&
                  same_values(a->outcome, c->outcome, 16));
    g_assert_true(pt_summarise(b->history, 48).never_negative || !b->never_negative[0]);
    g_assert_cmpint(pt_summarise(c->history, 48).observed, ==, 36);
    g_assert_cmpint(pt_summarise(((PtWindow *)bare->pdata[i])->history, 48).observed, ==, 1);
  }
  g_assert_cmpfloat_with_epsilon(sqrt(squares / 48 / originals->len), 0.5, 0.01);
}

static GstHarness *harness_new(int seed) {
  GstHarness *harness = gst_harness_new("seriesperturb");
  gst_element_set_state(harness->element, GST_STATE_READY);
  g_object_set(harness->element, "events", 1.0, "noise", 0.1, "missing", 0.1, "seed", seed, NULL);
  gst_harness_play(harness);
  gst_harness_set_src_caps_str(harness, PT_BATCH_MEDIA_TYPE ",windows=true");
  return harness;
}

static GPtrArray *pass(GstHarness *harness, GPtrArray *windows) {
  GstBuffer *batch = pt_batch_new();
  pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, windows);
  g_autoptr(GstBuffer) changed = gst_harness_push_and_pull(harness, batch);
  return g_ptr_array_ref(pt_batch_get(changed, "windows"));
}

static void without_a_ticket_the_seed_decides_and_inputs_stay(void) {
  g_autoptr(GPtrArray) windows = run_windows("seriestestsrc");
  g_autoptr(GPtrArray) untouched = run_windows("seriestestsrc ! seriesperturb");
  GstHarness *harnesses[] = {harness_new(1), harness_new(1), harness_new(2)};
  g_autoptr(GPtrArray) first = pass(harnesses[0], windows);
  g_autoptr(GPtrArray) next = pass(harnesses[0], windows);
  g_autoptr(GPtrArray) again = pass(harnesses[1], windows);
  g_autoptr(GPtrArray) other = pass(harnesses[2], windows);
  g_assert_true(same_windows(first, again) && same_windows(windows, untouched));
  g_assert_false(same_windows(first, next) || same_windows(first, other));
  for (int i = 0; i < 3; i++)
    gst_harness_teardown(harnesses[i]);
}

static void bad_settings_are_refused(void) {
  static const char *const files[][2] = {
      {"", "no training phrase of the kind stop"},
      {"text,kind\n", ":1: the header must be"},
      {"kind,split,text\nboom,training,a\n", ":2: there is no kind \"boom\""},
      {"kind,split,text\nstop,test,a\n", "no split \"test\""},
      {"kind,split,text\nstop,training,a,b\n", "4 fields"},
      {"kind,split,text\nstop,training,\n", "the text is empty"},
      {"kind,split,text\npercent-up,training,more\n", "must hold {percent}"},
      {"kind,split,text\ndip,training,{percent}\n", "must not hold {percent}"},
      {PLAIN_PHRASES, "no held-out phrase"},
  };
  g_autofree char *line = g_strconcat(SOURCE " ! seriesperturb phrases=", phrases_path, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
    write_phrases(files[i][0]);
    assert_refused(line, files[i][1]);
  }
  g_unlink(phrases_path);
  assert_refused(line, phrases_path);
  assert_refused(SOURCE " ! seriesperturb noise=-1", "noise is -1");
  assert_refused(SOURCE " ! seriesperturb missing=2", "missing is 2");
  assert_refused(SOURCE " ! seriesperturb events=1.5", "events is 1.5");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  gst_init(NULL, NULL);
  g_close(g_file_open_tmp("phrases-XXXXXX.csv", &phrases_path, NULL), NULL);
  g_test_add_func("/perturb/effects-land-exactly-on-covered-steps",
                  effects_land_exactly_on_covered_steps);
  g_test_add_func("/perturb/only-the-text-tells-the-effect", only_the_text_tells_the_effect);
  g_test_add_func("/perturb/validation-has-its-own-wording", validation_has_its_own_wording);
  g_test_add_func("/perturb/damage-stays-in-the-history", damage_stays_in_the_history);
  g_test_add_func("/perturb/without-a-ticket-the-seed-decides-and-inputs-stay",
                  without_a_ticket_the_seed_decides_and_inputs_stay);
  g_test_add_func("/perturb/bad-settings-are-refused", bad_settings_are_refused);
  int status = g_test_run();
  g_unlink(phrases_path);
  g_free(phrases_path);
  return status;
}
