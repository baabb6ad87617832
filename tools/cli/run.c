#include "tools/cli/commands.h"

static gboolean run(PtArguments *arguments, GError **error) {
  for (char **operand = arguments->operands + 1; *operand; operand++) {
    g_auto(GStrv) pair = g_strsplit(*operand, "=", 2);
    if (!pair[0] || !pair[1])
      return pt_fail(error, PT_ERROR_SETTING, "\"%s\" is not of the form NAME=VALUE", *operand);
    pt_parameters_set(arguments->parameters, pair[0], pair[1]);
  }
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
