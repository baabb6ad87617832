#include "tools/cli/forecast.h"

static gboolean run(PtArguments *arguments, GError **error) {
  return pt_run_on_file(arguments, "embed", error);
}

/* The first of the grid's options is the horizon, which an embedding does not have. */
const PtCommand pt_embed_command = {
    .name = "embed",
    .operands = "FILE",
    .summary = "Turn each series of a CSV file into a vector\nFILE may be gzipped, or - for "
               "standard input.",
    .least_operands = 1,
    .most_operands = 1,
    .options = {pt_column_options, pt_grid_options + 1, pt_model_options, pt_run_options},
    .run = run,
};
