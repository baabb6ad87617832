#include "tools/cli/latenttsf.h"

#include "core/train/cluster.h"
#include "tools/cli/console.h"

#define STAGE_1 "autoencoder"

/* What the stages have in common beside their file. */
static const char *const for_autoencoder[] = {"device", "seed",   "width",      "hidden",
                                              "fill",   "reduce", "save-every", NULL};
static const char *const for_test[] = {"device", "stride", NULL};

static void copy_parameters(GHashTable *to, GHashTable *from, const char *const *names) {
  for (; *names; names++)
    if (g_hash_table_contains(from, *names))
      pt_parameters_set(to, *names, g_hash_table_lookup(from, *names));
}

/* Those that say how the file is read, and `others`. */
static GHashTable *inherit(GHashTable *parameters, const char *const *others) {
  g_autofree char *source = pt_description_built_in("epochs");
  g_auto(GStrv) reading = pt_description_parameters(source);
  GHashTable *inherited = pt_parameters_new();
  copy_parameters(inherited, parameters, (const char *const *)reading);
  copy_parameters(inherited, parameters, others);
  return inherited;
}

static gboolean move_to_stage_1(gpointer name, gpointer value, gpointer stage_1) {
  gboolean its = g_str_has_prefix(name, STAGE_1 ".");
  if (its)
    pt_parameters_set(stage_1, (char *)name + sizeof STAGE_1, value);
  return its;
}

/* The autoencoder's parameters. It is kept inside the model's folder. */
static GHashTable *split_off_stage_1(GHashTable *parameters) {
  GHashTable *own = inherit(parameters, for_autoencoder);
  g_autofree char *folder =
      g_build_filename(g_hash_table_lookup(parameters, "folder"), STAGE_1, NULL);
  g_hash_table_foreach_remove(parameters, move_to_stage_1, own);
  pt_parameters_set(own, "folder", folder);
  pt_parameters_set(parameters, "model", folder);
  return own;
}

/* So that a misspelt setting of a later stage is not found only after the wait. */
static gboolean check(const char *name, GHashTable *parameters, GError **error) {
  g_autofree char *description = pt_description_built_in(name);
  g_auto(GStrv) words = pt_description_expand(description, parameters, error);
  g_autoptr(GstElement) pipeline = words ? pt_pipeline_new(words, error) : NULL;
  return pipeline != NULL;
}

static gboolean run(const char *name, GHashTable *parameters, PtRunOptions options,
                    GError **error) {
  g_autofree char *description = pt_description_built_in(name);
  return pt_run_description(description, parameters, options, error);
}

/* Finds the settings of stage 2 that do not fit the file or each other, before stage 1 is trained.
 */
static gboolean rehearse(GHashTable *parameters, GHashTable *stage_1, GError **error) {
  const char *width = g_hash_table_lookup(stage_1, "width");
  gboolean quiet = pt_console_is_quiet();
  pt_parameters_set(parameters, "rehearse", width && *width ? width : "0");
  pt_console_set_quiet(TRUE);
  gboolean sound = run("latenttsf", parameters, (PtRunOptions){0}, error);
  pt_console_set_quiet(quiet);
  g_hash_table_remove(parameters, "rehearse");
  return sound;
}

gboolean pt_train_latent(PtArguments *arguments, const char *recipe, GError **error) {
  GHashTable *parameters = arguments->parameters;
  PtRunOptions options = {.print_only = g_hash_table_remove(parameters, "print-pipeline")};
  pt_console_set_quiet(g_hash_table_remove(parameters, "quiet"));
  g_autofree char *part = pt_arguments_take(arguments, "part");
  g_autoptr(GHashTable) stage_1 =
      g_str_equal(recipe, "latenttsf") && !g_hash_table_contains(parameters, "model")
          ? split_off_stage_1(parameters)
          : NULL;
  g_autoptr(GHashTable) test = inherit(parameters, for_test);
  pt_parameters_set(test, "model", g_hash_table_lookup(parameters, "folder"));
  pt_parameters_set(test, "part", part ? part : "test");
  return check(recipe, parameters, error) && check("latentscore", test, error) &&
         (!stage_1 || options.print_only || rehearse(parameters, stage_1, error)) &&
         (!stage_1 || run(STAGE_1, stage_1, options, error)) &&
         run(recipe, parameters, options, error) &&
         (pt_cluster_rank() > 0 || run("latentscore", test, options, error));
}
