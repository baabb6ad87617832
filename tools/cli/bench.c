#include "opencl/peak.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"
#include "tools/cli/stopwatch.h"

#include <glib/gstdio.h>
#include <stdio.h>

static const PtOption options[] = {
    {"series", "N", .help = "Windows to cut from each series of the file"},
    {"context", "STEPS", .help = "Steps of history (default: 512)"},
    {"horizon", "STEPS", .help = "Steps to forecast (default: 64)"},
    {"repeats", "N", .help = "Times to forecast them (default: 9)"},
    {"target", "COLUMNS", .help = "What to cut windows from; several form a group"},
    {"peak", .help = "Also measure what share of the processor's peak the products reach"},
    {"json", .help = "Print JSON Lines instead of a table"},
    {"print-pipeline", .help = "Print the gst-launch-1.0 lines instead of running"},
    {0},
};

typedef struct {
  gint64 series, context;
} Shape;

static const Shape usual_shapes[] = {{1, 512}, {1, 2048}, {32, 512}};

typedef struct {
  gint64 repeats;
  gboolean json, peak;
} Settings;

static void set_number(GHashTable *parameters, const char *name, gint64 number) {
  g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
  pt_parameters_set(parameters, name, text);
}

static void print_timing(const PtTiming *timing, Settings settings, gboolean first) {
  double peak =
      settings.peak && timing->device ? pt_peak_rate(timing->device, timing->precision) : 0;
  if (first && !settings.json)
    printf("series  context  milliseconds  series per second%s\n",
           peak > 0 ? "  peak GOP/s  share" : "");
  printf(settings.json
             ? "{\"series\": %d, \"context\": %d, \"milliseconds\": %.3f, \"per_second\": %.1f"
             : "%6d  %7d  %12.2f  %17.1f",
         timing->series, timing->longest, timing->milliseconds,
         1000 * timing->series / timing->milliseconds);
  if (peak > 0)
    printf(settings.json ? ", \"peak\": %.0f, \"share\": %.2f" : "  %10.0f  %5.2f", peak / 1e9,
           1000 * timing->operations / timing->milliseconds / peak);
  puts(settings.json ? "}" : "");
}

static gboolean time_shape(GHashTable *parameters, Shape shape, Settings settings, gboolean first,
                           GError **error) {
  g_autofree char *description = pt_description_built_in("bench");
  g_auto(GStrv) words = pt_description_expand(description, parameters, error);
  g_autoptr(GstElement) pipeline = words ? pt_pipeline_new(words, error) : NULL;
  PtTiming timing;
  if (!pipeline || !pt_time_batches(pipeline, (int)settings.repeats, &timing, error))
    return FALSE;
  if (timing.longest < shape.context || timing.series < shape.series)
    return pt_fail(error, PT_ERROR_INPUT,
                   "the file, or the model's context, is too short for this benchmark");
  print_timing(&timing, settings, first);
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
  Settings settings = {9, g_hash_table_remove(parameters, "json"),
                       g_hash_table_remove(parameters, "peak")};
  gboolean print_only = g_hash_table_remove(parameters, "print-pipeline");
  gboolean chosen =
      g_hash_table_contains(parameters, "series") || g_hash_table_contains(parameters, "context");
  Shape one = usual_shapes[0];

  if (!take_count(arguments, "series", &one.series, error) ||
      !take_count(arguments, "context", &one.context, error) ||
      !take_count(arguments, "repeats", &settings.repeats, error))
    return FALSE;
  for (gsize i = 0; i < (chosen ? 1 : G_N_ELEMENTS(usual_shapes)); i++) {
    Shape shape = chosen ? one : usual_shapes[i];

    set_number(parameters, "context", shape.context);

    set_number(parameters, "windows", shape.series);
    g_autofree char *description = pt_description_built_in("bench");
    if (print_only ? !pt_run_description(description, parameters,
                                         (PtRunOptions){.print_only = TRUE}, error)
                   : !time_shape(parameters, shape, settings, i == 0, error))
      return FALSE;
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
