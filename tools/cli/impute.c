#include "tools/cli/forecast.h"

static gboolean run(PtArguments *arguments, GError **error) {
  return pt_run_on_file(arguments, "impute", error);
}

/* The first of the grid's options is the horizon, which each gap decides. */
const PtCommand pt_impute_command = {
    .name = "impute",
    .operands = "FILE",
    .summary =
        "Estimate the missing values of a CSV file\nFILE may be gzipped, or - for standard input.",
    .least_operands = 1,
    .most_operands = 1,
    .options = {pt_column_options, pt_grid_options + 1, pt_model_options, pt_forecast_options,
                pt_run_options},
    .run = run,
};
