#include "core/series/window.h"
#include "opencl/opencl.h"
#include "plugins/base/batch.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"

#include <glib/gstdio.h>
#include <stdio.h>

#define WARM_UP_BATCHES 2

static const PtOption options[] = {
    {"series", "N", .help = "Series in a batch"},
    {"context", "STEPS", .help = "Steps of history (default: 512)"},
    {"horizon", "STEPS", .help = "Steps to forecast (default: 64)"},
    {"repeats", "N", .help = "Batches to time (default: 9)"},
    {"target", "COLUMN", .help = "The column to cut windows from"},
    {"json", .help = "Print JSON Lines instead of a table"},
    {"print-pipeline", .help = "Print the gst-launch-1.0 lines instead of running"},
    {0},
};

typedef struct {
  gint64 series, context;
} Shape;

static const Shape usual_shapes[] = {{1, 512}, {1, 2048}, {32, 512}};

typedef struct {
  Shape shape;
  gboolean full; /* the batch on its way has that shape */
  gint64 started;
  int warm_ups;
  GArray *milliseconds;
} Stopwatch;

static GstPadProbeReturn start_batch(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *probe,
                                     gpointer data) {
  Stopwatch *watch = data;
  const GPtrArray *windows = pt_batch_get(GST_PAD_PROBE_INFO_BUFFER(probe), "windows");
  gint64 rows = 0;
  for (guint i = 0; i < windows->len; i++) {
    const PtWindow *window = windows->pdata[i];
    rows += window->length == watch->shape.context ? window->n_rows : 0;
  }
  watch->full = rows >= watch->shape.series;
  watch->started = g_get_monotonic_time();
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn end_batch(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *probe,
                                   gpointer data) {
  Stopwatch *watch = data;
  double milliseconds = (double)(g_get_monotonic_time() - watch->started) / 1000;
  if (watch->full && watch->warm_ups++ >= WARM_UP_BATCHES)
    g_array_append_val(watch->milliseconds, milliseconds);
  return GST_PAD_PROBE_OK;
}

static void watch_pad(GstElement *pipeline, const char *name, const char *pad_name,
                      GstPadProbeCallback callback, Stopwatch *watch) {
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), name);
  g_autoptr(GstPad) pad = gst_element_get_static_pad(element, pad_name);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, callback, watch, NULL);
}

static int ascending(gconstpointer a, gconstpointer b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void set_number(GHashTable *parameters, const char *name, gint64 number) {
  g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
  pt_parameters_set(parameters, name, text);
}

static gboolean time_shape(GHashTable *parameters, Shape shape, double *median, GError **error) {
  g_autofree char *description = pt_description_built_in("bench");
  g_auto(GStrv) words = pt_description_expand(description, parameters, error);
  g_autoptr(GstElement) pipeline = words ? pt_pipeline_new(words, error) : NULL;
  if (!pipeline)
    return FALSE;
  g_autoptr(GArray) milliseconds = g_array_new(FALSE, FALSE, sizeof(double));
  Stopwatch watch = {.shape = shape, .milliseconds = milliseconds};
  watch_pad(pipeline, "windows", "src", start_batch, &watch);
  watch_pad(pipeline, "end", "sink", end_batch, &watch);
  if (!pt_pipeline_run(pipeline, error))
    return FALSE;
  if (milliseconds->len == 0)
    return pt_fail(error, PT_ERROR_INPUT,
                   "the file, or the model's context, is too short for this benchmark");
  g_array_sort(milliseconds, ascending);
  *median = g_array_index(milliseconds, double, milliseconds->len / 2);
  return TRUE;
}

static gboolean take_count(PtArguments *arguments, const char *name, gint64 *count,
                           GError **error) {
  g_autofree char *text = pt_arguments_take(arguments, name);
  return !text || g_ascii_string_to_signed(text, 10, 1, 40000, count, NULL) ||
         pt_fail(error, PT_ERROR_SETTING, "--%s must be a number from 1 to 40000", name);
}

static gboolean run_shapes(PtArguments *arguments, GError **error) {
  GHashTable *parameters = arguments->parameters;
  gboolean json = g_hash_table_remove(parameters, "json");
  gboolean print_only = g_hash_table_remove(parameters, "print-pipeline");
  gboolean chosen =
      g_hash_table_contains(parameters, "series") || g_hash_table_contains(parameters, "context");
  Shape one = usual_shapes[0];
  gint64 repeats = 9;
  if (!take_count(arguments, "series", &one.series, error) ||
      !take_count(arguments, "context", &one.context, error) ||
      !take_count(arguments, "repeats", &repeats, error))
    return FALSE;
  for (gsize i = 0; i < (chosen ? 1 : G_N_ELEMENTS(usual_shapes)); i++) {
    Shape shape = chosen ? one : usual_shapes[i];
    double median;
    set_number(parameters, "context", shape.context);
    set_number(parameters, "batch-size", shape.series);
    set_number(parameters, "windows", shape.series * (repeats + WARM_UP_BATCHES));
    g_autofree char *description = pt_description_built_in("bench");
    if (print_only ? !pt_run_description(description, parameters,
                                         (PtRunOptions){.print_only = TRUE}, error)
                   : !time_shape(parameters, shape, &median, error))
      return FALSE;
    if (print_only)
      continue;
    if (i == 0 && !json)
      puts("series  context  ms per batch  series per second");
    printf(json
               ? "{\"series\": %d, \"context\": %d, \"milliseconds\": %.3f, \"per_second\": %.1f}\n"
               : "%6d  %7d  %12.2f  %17.1f\n",
           (int)shape.series, (int)shape.context, median, 1000 * (double)shape.series / median);
  }
  return TRUE;
}

/* Without a file it reads the built-in example, which is put where filesrc can. */
static gboolean run(PtArguments *arguments, GError **error) {
  pt_console_set_quiet(TRUE);
  if (arguments->n_operands > 0) {
    pt_parameters_set(arguments->parameters, "input", arguments->operands[0]);
    return pt_check_readable(arguments->operands[0], error) && run_shapes(arguments, error);
  }
  g_autoptr(GBytes) example = g_resources_lookup_data("/pythia/examples/load.csv", 0, NULL);
  g_autofree char *folder = pt_cache_folder("examples");
  g_autofree char *path = g_build_filename(folder, "load.csv", NULL);
  pt_parameters_set(arguments->parameters, "input", path);
  pt_parameters_set(arguments->parameters, "target", "load");
  pt_parameters_set(arguments->parameters, "stride", "3");
  return g_file_set_contents(path, g_bytes_get_data(example, NULL),
                             (gssize)g_bytes_get_size(example), error) &&
         run_shapes(arguments, error);
}

const PtCommand pt_bench_command = {
    .name = "bench",
    .operands = "[FILE]",
    .summary = "Time the model on windows of a CSV file\nWithout FILE it uses a synthetic series. "
               "Without --series or --context it times three usual shapes.",
    .most_operands = 1,
    .options = {options, pt_model_options},
    .run = run,
};
