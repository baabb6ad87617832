#include "tools/cli/backtest.h"

#include "tools/cli/forecast.h"

const PtOption pt_scoring_options[] = {
    {"baseline", "seasonal|last|average|mean", .help = "Score this rule instead of a model"},
    {"calibrate", .help = "Fit each series' bands to the outcomes of its earlier windows"},
    {"latent", .help = "Also measure a Pythia's latent errors"},
    {"format", "table|csv|json|windows", .help = "Of the scores (default: table)"},
    {0},
};

gboolean pt_check_baseline(GHashTable *parameters, GError **error) {
  static const char *const of_models[] = {"model",  "context-module", "floor",
                                          "latent", "quality",        NULL};
  for (const char *const *name = of_models; *name; name++)
    if (g_hash_table_contains(parameters, "baseline") && g_hash_table_contains(parameters, *name))
      return pt_fail(
          error, PT_ERROR_SETTING,
          "--baseline stands in for the model, so --%s would do nothing; give one of them", *name);
  return TRUE;
}

static const PtOption options[] = {
    {"windows", "COUNT", .help = "Origins to forecast each series from (default: 10)"},
    {"stride", "LENGTH", .help = "Steps or a duration between origins (default: the horizon)"},
    {"season", "STEPS", .help = "The period of seasonal naive (default: the step's usual one)"},
    {"forecasts", .help = "Print the forecasts and what followed them, instead of scores"},
    {0},
};

static gboolean run(PtArguments *arguments, GError **error) {
  if (g_hash_table_contains(arguments->parameters, "cross-learning") &&
      g_strcmp0(g_hash_table_lookup(arguments->parameters, "windows"), "1") != 0)
    return pt_fail(error, PT_ERROR_SETTING,
                   "with --cross-learning, later windows would show earlier ones their outcomes; "
                   "give --windows 1");
  return pt_check_baseline(arguments->parameters, error) &&
         pt_check_quality(arguments->parameters, error) &&
         pt_run_on_file(arguments, "backtest", error);
}

const PtCommand pt_backtest_command = {
    .name = "backtest",
    .operands = "FILE",
    .summary =
        "Score forecasts of a file's own past\nFILE may be gzipped, or - for standard input.",
    .least_operands = 1,
    .most_operands = 1,
    .options = {pt_column_options, pt_grid_options, options, pt_model_options, pt_quality_options,
                pt_scoring_options, pt_forecast_options, pt_run_options},
    .run = run,
};
