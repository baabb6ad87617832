#include "tools/ablate/cost.h"

#include "core/order.h"
#include "tools/ablate/branches.h"
#include "tools/cli/console.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>

/* A validation batch has no backward pass. */
#define VALIDATION_COST 0.5

#define LEAST_SHARE 1e-12

/* Watches a source. Each batch goes all the way downstream before the next is made. */
typedef struct {
  gboolean sparse; /* drop the batches whose number is no power of two */
  guint count, dropped;
  gint64 since;    /* when the batch being timed went by, or 0 */
  GArray *seconds; /* double */
} Stopwatch;

static GstPadProbeReturn on_batch(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                                  gpointer data) {
  Stopwatch *watch = data;
  gint64 now = g_get_monotonic_time();
  double seconds = (double)(now - watch->since) / G_USEC_PER_SEC;
  guint number = watch->count++;
  gboolean drop = watch->sparse && (number & (number - 1));
  if (watch->since)
    g_array_append_val(watch->seconds, seconds);
  /* The first batch pays for compiling and loading. */
  watch->since = drop || number == 0 ? 0 : now;
  watch->dropped += drop;
  return drop ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

/* The work of an epoch and its validation, in training batches, once `source` has run. */
static double epoch_batches(GstElement *source) {
  g_autoptr(GstStructure) stats = NULL;
  double batches = 1, held = 0;
  g_object_get(source, "stats", &stats, NULL);
  gst_structure_get(stats, "epoch_batches", G_TYPE_DOUBLE, &batches, "held_batches", G_TYPE_DOUBLE,
                    &held, NULL);
  return batches + VALIDATION_COST * held;
}

/* `pipeline` is as in pt_job_play(). A test's whole cost counts as its set-up. */
static gboolean time_pipeline(GstElement *pipeline, PtJob *job, GError **error) {
  g_autoptr(GArray) seconds = g_array_new(FALSE, FALSE, sizeof(double));
  Stopwatch watch = {.sparse = job->changes != NULL, .seconds = seconds};
  g_autoptr(GstIterator) sources = pipeline ? gst_bin_iterate_sources(GST_BIN(pipeline)) : NULL;
  g_auto(GValue) source = G_VALUE_INIT;
  g_autoptr(GstPad) pad = sources && gst_iterator_next(sources, &source) == GST_ITERATOR_OK
                              ? gst_element_get_static_pad(g_value_get_object(&source), "src")
                              : NULL;
  if (pad)
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_batch, &watch, NULL);
  g_autoptr(GTimer) timer = g_timer_new();
  if (!pt_job_play(job, pipeline, error))
    return FALSE;
  g_array_sort(seconds, pt_compare_doubles);
  double median = seconds->len ? g_array_index(seconds, double, seconds->len / 2) : 0;
  double beyond = watch.sparse ? watch.dropped : -(double)watch.count;
  job->per_batch = watch.sparse ? 0 : median;
  if (job->in_epochs && pad)
    job->per_batch *= epoch_batches(g_value_get_object(&source));
  job->setup = MAX(g_timer_elapsed(timer, NULL) + beyond * median, 0);
  return TRUE;
}

static gboolean time_jobs(const PtSchedule *probes, GError **error) {
  for (guint i = 0; i < probes->runs->len; i++) {
    g_autoptr(GstElement) pipeline = pt_job_pipeline(probes->runs->pdata[i], error);
    if (!time_pipeline(pipeline, probes->runs->pdata[i], error))
      return FALSE;
  }
  g_autoptr(GPtrArray) groups = pt_group_tests(probes->tests);
  for (guint g = 0; g < groups->len; g++) {
    const GPtrArray *tests = groups->pdata[g];
    PtJob *first = tests->pdata[0];
    g_autoptr(GstElement) pipeline = pt_branches_new(tests, error);
    if (!time_pipeline(pipeline, first, error))
      return FALSE;
    double each = first->setup / tests->len;
    for (guint i = 0; i < tests->len; i++)
      ((PtJob *)tests->pdata[i])->setup = each;
  }
  return TRUE;
}

static guint count_jobs(const PtSchedule *schedule) {
  return schedule->runs->len + schedule->tests->len;
}

static PtJob *job_at(const PtSchedule *schedule, guint index) {
  guint runs = schedule->runs->len;
  return index < runs ? schedule->runs->pdata[index] : schedule->tests->pdata[index - runs];
}

static void copy_times(const PtSchedule *schedule, const PtSchedule *probes) {
  for (guint i = 0; i < count_jobs(schedule); i++) {
    PtJob *job = job_at(schedule, i);
    const GPtrArray *trial = pt_schedule_trials(probes, job->variant)->pdata[0];
    const PtJob *probe = trial->pdata[job->position];
    job->setup = probe->setup;
    job->per_batch = probe->per_batch;
  }
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place) {
  return remove(path);
}

/* Fills in the seconds of every job, working in a temporary folder. */
static gboolean measure(const PtSchedule *schedule, GError **error) {
  g_autofree char *folder = g_dir_make_tmp("pythia-XXXXXX", error);
  if (!folder)
    return FALSE;
  gboolean quiet = pt_console_is_quiet();
  if (!quiet)
    pt_console_say("timing a few batches of each job");
  pt_console_set_quiet(TRUE);
  /* Windows that an earlier probe saw would have their texts in the cache. */
  PtJobOptions options = {folder, 1, 1, g_random_int_range(1, G_MAXINT)};
  g_autoptr(PtSchedule) probes = pt_schedule_new(schedule->plan, options, error);
  gboolean timed = probes && time_jobs(probes, error);
  pt_console_set_quiet(quiet);
  nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
  if (timed)
    copy_times(schedule, probes);
  return timed;
}

static gboolean divides_all(const GPtrArray *runs, int divisor) {
  for (guint i = 0; i < runs->len; i++)
    if (((const PtJob *)runs->pdata[i])->accumulate % divisor)
      return FALSE;
  return TRUE;
}

PtJobOptions pt_scale_options(const PtSchedule *schedule, const char *folder, double share) {
  const PtJob *first = schedule->runs->len ? schedule->runs->pdata[0] : NULL;
  int divisor = first ? (int)CLAMP(1 / share, 1, first->accumulate) : 1;
  while (!divides_all(schedule->runs, divisor))
    divisor--;
  return (PtJobOptions){folder, share * divisor, divisor, 0};
}

static double seconds_of(const PtJob *job, PtJobOptions options) {
  double steps = pt_scale_count(job->steps, options.steps);
  double batches = steps * job->accumulate / options.divisor;
  return job->setup + job->per_batch * (batches + VALIDATION_COST * job->validated);
}

static double total_seconds(const PtSchedule *schedule, double share) {
  PtJobOptions options = pt_scale_options(schedule, NULL, share);
  double total = 0;
  for (guint i = 0; i < count_jobs(schedule); i++)
    total += seconds_of(job_at(schedule, i), options);
  return total;
}

static char *to_words(double seconds) {
  return seconds < 120      ? g_strdup_printf("%.0f s", ceil(seconds))
         : seconds < 7200   ? g_strdup_printf("%.0f min", seconds / 60)
         : seconds < 172800 ? g_strdup_printf("%.1f h", seconds / 3600)
                            : g_strdup_printf("%.0f days", seconds / 86400);
}

static char *path_of_share(const PtSchedule *whole, double seconds, const char *folder) {
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  for (guint i = 0; i < count_jobs(whole); i++)
    g_checksum_update(sum, (const guchar *)job_at(whole, i)->key, -1);
  g_autofree char *name = g_strdup_printf("scale-%.0fs-%.16s", seconds, g_checksum_get_string(sum));
  return g_build_filename(folder, name, NULL);
}

gboolean pt_fit_budget(const PtSchedule *whole, double seconds, const char *folder, gboolean keep,
                       double *share, GError **error) {
  g_autofree char *path = path_of_share(whole, seconds, folder);
  g_autofree char *text = NULL;
  if (g_file_get_contents(path, &text, NULL, NULL) && pt_parse_number(text, share) && *share > 0 &&
      *share <= 1)
    return TRUE;
  if (!measure(whole, error))
    return FALSE;
  g_autofree char *least = to_words(total_seconds(whole, LEAST_SHARE));
  if (total_seconds(whole, LEAST_SHARE) > seconds)
    return pt_fail(
        error, PT_ERROR_SETTING,
        "loading, validating and testing alone take about %s; raise the budget, or lower "
        "seeds, validation-batches or test.batches",
        least);
  /* It is kept as it is shown, so that --scale can repeat it. */
  char digits[G_ASCII_DTOSTR_BUF_SIZE] = "1";
  for (*share = 1; *share > LEAST_SHARE && total_seconds(whole, *share) > seconds;)
    pt_parse_number(g_ascii_formatd(digits, sizeof digits, "%.3g", *share * 0.98), share);
  return !keep || g_file_set_contents(path, digits, -1, error);
}

gboolean pt_write_cost(GString *text, const PtSchedule *whole, const PtSchedule *scaled,
                       GError **error) {
  gboolean measured = job_at(whole, count_jobs(whole) - 1)->setup > 0;
  if (!measured && !measure(whole, error))
    return FALSE;
  copy_times(scaled, whole);
  double total = 0;
  for (guint i = 0; i < count_jobs(scaled); i++) {
    const PtJob *job = job_at(scaled, i);
    gboolean done = pt_job_is_done(job);
    double seconds = done ? 0 : seconds_of(job, (PtJobOptions){NULL, 1, 1, 0});
    g_autofree char *time = done ? g_strdup("done") : to_words(seconds);
    g_string_append_printf(text, "%10s  %s", time, job->label);
    if (job->in_epochs)
      g_string_append_printf(text, ": at most, with epochs=%d", job->steps);
    else if (!job->changes)
      g_string_append_printf(text, ": steps=%d accumulate=%d", job->steps, job->accumulate);
    g_string_append_c(text, '\n');
    total += seconds;
  }
  g_autofree char *time = to_words(total);
  g_string_append_printf(text, "%10s  in all, for %u runs and %u tests\n", time, scaled->runs->len,
                         scaled->tests->len);
  return TRUE;
}
