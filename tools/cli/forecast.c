#include "tools/cli/forecast.h"

static const PtOption options[] = {
    {"future", "FILE", .help = "The future of known covariates"},
    {"total", "sum|max|min", .help = "Forecast this of the whole horizon, if the model can"},
    {"skip-empty", .help = "Leave out series without values instead of failing"},
    {0},
};

const PtOption pt_forecast_options[] = {
    {"events", "FILE",
     .help = "What is said about the series: text, and id, timestamp, start, end or value"},
    {"entities", "FILE", .help = "What each series is: id and description"},
    {"max-events", "COUNT", .help = "The most events that a forecast reads (default: 64)"},
    {"cross-learning", .help = "Let the series of a batch inform each other"},
    {"batch-size", "ROWS",
     .help = "Rows in a batch (default: what suits the device; the model's if cross-learning)"},
    {"quantiles", "LEVELS", .help = "Levels to print, and mean if wanted (default: the deciles)"},
    {"floor", "NUMBER|none",
     .help = "The least value (default: 0 for a series that was never negative)"},
    {"raw", .help = "The model's plain output: one pass, unsorted, with no automatic floor"},
    {"format", "csv|jsonl|influx", .help = "Of the output (default: csv)"},
    {"plot", "FILE", .help = "Also draw the forecast, as .png or .svg"},
    {0},
};

const PtOption pt_quality_options[] = {
    {"quality", "fast|best",
     .help = "One pass, or a blend of several views (default: fast; best for Chronos-3)"},
    {0},
};

gboolean pt_check_quality(GHashTable *parameters, GError **error) {
  static const char *const of_one_pass[] = {"raw", "latent", NULL};
  gboolean best = g_strcmp0(g_hash_table_lookup(parameters, "quality"), "best") == 0;
  for (const char *const *name = of_one_pass; *name; name++)
    if (best && g_hash_table_contains(parameters, *name))
      return pt_fail(
          error, PT_ERROR_SETTING,
          "--%s is about a single pass, and --quality best blends several; give one of them",
          *name);
  return TRUE;
}

gboolean pt_run_on_file(PtArguments *arguments, const char *pipeline, GError **error) {
  const char *input = arguments->operands[0];
  if (!g_str_equal(input, "-")) {
    if (!g_hash_table_contains(arguments->parameters, "print-pipeline") &&
        !pt_check_readable(input, error))
      return FALSE;
    pt_parameters_set(arguments->parameters, "input", input);
  }
  g_autofree char *description = pt_description_built_in(pipeline);
  return pt_arguments_run(arguments, description, error);
}

static gboolean run(PtArguments *arguments, GError **error) {
  if (g_hash_table_contains(arguments->parameters, "total") &&
      g_hash_table_contains(arguments->parameters, "plot"))
    return pt_fail(error, PT_ERROR_SETTING,
                   "--plot draws steps, and --total forecasts none; give one of them");
  return pt_check_quality(arguments->parameters, error) &&
         pt_run_on_file(arguments, "forecast", error);
}

const PtCommand pt_forecast_command = {
    .name = "forecast",
    .operands = "FILE",
    .summary = "Forecast the series of a CSV file\nFILE may be gzipped, or - for standard input.",
    .least_operands = 1,
    .most_operands = 1,
    .options = {pt_column_options, pt_grid_options, pt_model_options, pt_quality_options, options,
                pt_forecast_options, pt_run_options},
    .run = run,
};
