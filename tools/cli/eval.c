#include "tools/cli/backtest.h"
#include "tools/cli/forecast.h"

static const PtOption options[] = {
    {"only", "A,B", .help = "Score the groups whose name contains one of these"},
    {"covariates", "none|past|known", .help = "What the model sees of them (default: past)"},
    {"events", "true|false", .help = "Give them to a model that reads them (default: true)"},
    {"entities", "true|false", .help = "Give the series' descriptions (default: true)"},
    {"windows", "COUNT", .help = "Only the last of each series"},
    {"context", "STEPS", .help = "The most history to use"},
    {"warm-up", "COUNT", .help = "Earlier windows of each series, for --calibrate to learn from"},
    {"raw", .help = "Score the model's plain output: one pass, unsorted, with no automatic floor"},
    {0},
};

static gboolean run(PtArguments *arguments, GError **error) {
  g_autofree char *description = pt_description_built_in("eval");
  pt_parameters_set(arguments->parameters, "input", arguments->operands[0]);
  return pt_check_baseline(arguments->parameters, error) &&
         pt_check_quality(arguments->parameters, error) &&
         pt_check_readable(arguments->operands[0], error) &&
         pt_arguments_run(arguments, description, error);
}

const PtCommand pt_eval_command = {
    .name = "eval",
    .operands = "SUITE",
    .summary =
        "Score a model on a suite of datasets\nSUITE is a JSON file that lists their windows.",
    .least_operands = 1,
    .most_operands = 1,
    .options = {options, pt_model_options, pt_quality_options, pt_scoring_options, pt_run_options},
    .run = run,
};
