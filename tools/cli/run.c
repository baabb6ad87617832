#include "tools/cli/commands.h"

static gboolean run(PtArguments *arguments, GError **error) {
  if (!pt_arguments_assign(arguments, 1, error))
    return FALSE;
  g_autofree char *description = pt_description_load(arguments->operands[0], error);
  return description && pt_arguments_run(arguments, description, error);
}

const PtCommand pt_run_command = {
    .name = "run",
    .operands = "FILE.pipeline [NAME=VALUE...]",
    .summary = "Run a pipeline description\nFILE may also name a built-in one, such as forecast.",
    .least_operands = 1,
    .most_operands = G_MAXINT,
    .options = {pt_run_options},
    .run = run,
};
