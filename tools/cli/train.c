#include "tools/cli/commands.h"
#include "tools/cli/latenttsf.h"

static const char *const recipes[] = {"backbone", "stage1",    "stage2",      "direct",   "reader",
                                      "finetune", "latenttsf", "autoencoder", "original", NULL};

static const PtOption options[] = {
    {"output", "DIR", "The folder for the model; a run already there is continued", 'o'},
    {"backbone", "NAME",
     .help = "What to start from, as --model; for latenttsf: dlinear, cmos, timebase, patchtst, "
             "itransformer or timexer"},
    {"events", "FILE", .help = "What is said about the series of a CSV file"},
    {"entities", "FILE", .help = "What each series is"},
    {"steps", "COUNT", .help = "Updates to make"},
    {"epochs", "COUNT", .help = "The most passes over the file, for latenttsf (default: 100)"},
    {"batch-size", "WINDOWS", .help = "Windows in a batch"},
    {"rate", "NUMBER", .help = "The peak learning rate"},
    {"seed", "NUMBER", .help = "Decides the first weights and every batch (default: 42)"},
    {0},
};

static void rename_parameter(PtArguments *arguments, const char *from, const char *to) {
  g_autofree char *value = pt_arguments_take(arguments, from);
  if (value)
    pt_parameters_set(arguments->parameters, to, value);
}

/* Without -o, the folder is named after the file and the recipe. */
static gboolean run_latent(PtArguments *arguments, const char *recipe, const char *data,
                           GError **error) {
  g_autofree char *name = g_path_get_basename(data);
  g_autofree char *folder = g_strdup_printf("%.*s-%s", (int)strcspn(name, "."), name, recipe);
  pt_parameters_set(arguments->parameters, "folder", folder);
  rename_parameter(arguments, "output", "folder");
  pt_parameters_set(arguments->parameters, "data", data);
  return pt_check_readable(data, error) && pt_arguments_assign(arguments, 2, error) &&
         pt_train_latent(arguments, recipe, error);
}

static gboolean run(PtArguments *arguments, GError **error) {
  const char *recipe = arguments->operands[0], *data = arguments->operands[1];
  if (!g_strv_contains(recipes, recipe) && !g_file_test(recipe, G_FILE_TEST_IS_REGULAR))
    return pt_fail(error, PT_ERROR_SETTING,
                   "the recipe \"%s\" is not backbone, stage1, stage2, direct, reader, finetune, "
                   "latenttsf, autoencoder, original or a file",
                   recipe);
  if (g_str_equal(recipe, "latenttsf") || g_str_equal(recipe, "original"))
    return run_latent(arguments, recipe, data, error);
  if (!g_hash_table_contains(arguments->parameters, "output"))
    return pt_fail(error, PT_ERROR_SETTING, "name a folder for the model with -o DIR");
  rename_parameter(arguments, "output", "folder");
  rename_parameter(arguments, "backbone", "model");
  gboolean exists = g_file_test(data, G_FILE_TEST_EXISTS);
  const char *source = g_str_equal(data, "-")                      ? "live"
                       : !exists && g_str_equal(data, "synthetic") ? "synthetic"
                                                                   : "data";
  if (g_str_equal(source, "data") && !exists)
    return pt_check_readable(data, error);
  pt_parameters_set(arguments->parameters, source, data);
  g_autofree char *description = g_strv_contains(recipes, recipe)
                                     ? pt_description_built_in(recipe)
                                     : pt_description_load(recipe, error);
  return description && pt_arguments_assign(arguments, 2, error) &&
         pt_arguments_run(arguments, description, error);
}

/* The first of the options for running is -o, which is a folder here. */
const PtCommand pt_train_command = {
    .name = "train",
    .operands = "RECIPE DATA -o DIR [NAME=VALUE...]",
    .summary = "Train a model\n"
               "RECIPE is backbone, stage1, stage2, direct, reader, finetune, latenttsf, "
               "autoencoder, original or a\n"
               ".pipeline file. DATA is a CSV file, a folder of datasets, \"synthetic\", or - for "
               "a live stream.\n"
               "NAME=VALUE sets any parameter of the recipe.",
    .suggestions = recipes,
    .least_operands = 2,
    .most_operands = G_MAXINT,
    .options = {options, pt_column_options, pt_grid_options, pt_model_options, pt_run_options + 1},
    .run = run,
};
