#include "tools/ablate/job.h"

#include "core/train/trainer.h"
#include "tools/ablate/identity.h"

#include <errno.h>
#include <glib/gstdio.h>

#define TEST_SCOPE "test"
#define CACHE_MIB "4096"
#define TEST_SHARE "0.1"
#define PROBE_STEPS 6

void pt_job_free(PtJob *job) {
  g_free(job->key);
  g_free(job->path);
  g_free(job->label);
  g_free(job->description);
  g_hash_table_unref(job->parameters);
  g_strfreev(job->changes);
  g_free(job);
}

static gboolean mentions(const PtJob *job, const char *name) {
  g_auto(GStrv) names = pt_description_parameters(job->description);
  return g_strv_contains((const char **)names, name);
}

static const char *get(const PtJob *job, const char *name) {
  const char *value = g_hash_table_lookup(job->parameters, name);
  return value && *value ? value : NULL;
}

static void set(PtJob *job, const char *name, const char *value) {
  if (mentions(job, name))
    pt_parameters_set(job->parameters, name, value);
}

static void set_number(PtJob *job, const char *name, int value) {
  g_autofree char *text = g_strdup_printf("%d", value);
  set(job, name, text);
}

static void set_default(PtJob *job, const char *name, const char *value) {
  if (!get(job, name))
    set(job, name, value);
}

/* Takes `description`. */
static PtJob *job_new(const PtVariant *variant, char *description, const char *const *scopes,
                      const PtJob *parent, gboolean probe) {
  static const char *const ours[] = {"model", "seed", "folder", "scores", "live", NULL};
  PtJob *job = g_new(PtJob, 1);
  *job = (PtJob){.variant = variant,
                 .position = parent ? parent->position + 1 : 0,
                 .description = description,
                 .parameters = pt_parameters_new()};
  g_auto(GStrv) names = pt_description_parameters(description);
  for (char **name = names; *name; name++) {
    const char *value = g_strv_contains(ours, *name) ? NULL : pt_layer_find(variant, scopes, *name);
    if (value)
      pt_parameters_set(job->parameters, *name, value);
  }
  if (g_strcmp0(get(job, "data"), "synthetic") == 0 &&
      !g_file_test("synthetic", G_FILE_TEST_EXISTS)) {
    set(job, "data", "");
    set(job, "synthetic", "true");
  }
  const char *model = pt_layer_get(variant, "model");
  set(job, "model", parent ? parent->path : model && *model ? model : PT_DEFAULT_MODEL);
  set_default(job, "cache", CACHE_MIB);
  if (probe)
    set(job, "cache", "0");
  return job;
}

static gboolean check_data(const PtJob *job, GError **error) {
  const char *path = get(job, "suite") ? get(job, "suite") : get(job, "data");
  if (!path && !get(job, "synthetic") && mentions(job, "data"))
    return pt_fail(error, PT_ERROR_SETTING,
                   "there is no data; name a CSV file or a folder of datasets after the plan");
  return !path || g_file_test(path, G_FILE_TEST_EXISTS) ||
         pt_fail(error, PT_ERROR_INPUT, "there is no file or folder %s", path);
}

static gboolean name_result(PtJob *job, const PtJob *parent, const char *folder, const char *kind,
                            const char *suffix, GError **error) {
  job->key = pt_identify(job->description, job->parameters, parent ? parent->key : NULL,
                         job->changes, error);
  g_autofree char *name = g_strconcat(job->key, suffix, NULL);
  job->path = g_build_filename(folder, kind, name, NULL);
  return job->key != NULL;
}

GstElement *pt_job_pipeline(const PtJob *job, GError **error) {
  g_auto(GStrv) words = pt_description_expand(job->description, job->parameters, error);
  return words ? pt_pipeline_new(words, error) : NULL;
}

/* A recipe has defaults of its own, so the counts are read from its trainsink. */
static gboolean count_batches(PtJob *job, GError **error) {
  g_autoptr(GstElement) pipeline = pt_job_pipeline(job, error);
  if (!pipeline)
    return FALSE;
  g_autoptr(GstIterator) sinks =
      gst_bin_iterate_all_by_element_factory_name(GST_BIN(pipeline), "trainsink");
  g_auto(GValue) sink = G_VALUE_INIT;
  if (gst_iterator_next(sinks, &sink) != GST_ITERATOR_OK)
    return pt_fail(error, PT_ERROR_SETTING, "the recipe has no trainsink");
  int every, batches, epochs;
  g_object_get(g_value_get_object(&sink), "steps", &job->steps, "accumulate", &job->accumulate,
               "validate-every", &every, "validation-batches", &batches, "epochs", &epochs, NULL);
  job->in_epochs = epochs > 0;
  if (job->in_epochs) {
    job->steps = epochs;
    job->accumulate = 1;
    return TRUE;
  }
  job->steps = job->steps ? job->steps : PT_USUAL_STEPS;
  every = every ? every : MAX(job->steps / 10, 1);
  job->validated = (int)MIN(batches * (gint64)((job->steps - 1) / every + 2), G_MAXINT);
  return TRUE;
}

static gboolean scale(PtJob *job, PtJobOptions options, GError **error) {
  if (!count_batches(job, error))
    return FALSE;
  for (const char *const *name = (const char *[]){"warmup", "validate-every", NULL}; *name;
       name++) {
    double count;
    if (get(job, *name) && pt_parse_number(get(job, *name), &count) && count > 0)
      set_number(job, *name, pt_scale_count((int)MIN(count, G_MAXINT), options.steps));
  }
  set_number(job, job->in_epochs ? "epochs" : "steps", pt_scale_count(job->steps, options.steps));
  if (!job->in_epochs)
    set_number(job, "accumulate", job->accumulate / options.divisor);
  if (options.probe) {
    set_number(job, "steps", PROBE_STEPS);
    set(job, "accumulate", "1");
    set(job, "validation-batches", "0");
  }
  return count_batches(job, error);
}

static gboolean has_suite(const PtVariant *variant) {
  const char *suite =
      pt_layer_find(variant, (const char *[]){TEST_SCOPE, PT_SHARED_SCOPE, NULL}, "suite");
  return suite && *suite;
}

PtJob *pt_job_new_run(const PtVariant *variant, const char *recipe, int seed, const PtJob *parent,
                      PtJobOptions options, GError **error) {
  char *description = pt_description_load(recipe, NULL);
  if (!description)
    return pt_fail_null(error, PT_ERROR_SETTING,
                        "the recipe \"%s\" is neither a file nor one of `pythia train`", recipe);
  g_autofree char *number = g_strdup_printf("%d", parent ? parent->position + 2 : 1);
  g_autoptr(PtJob) job =
      job_new(variant, description, (const char *[]){number, recipe, "train", "", NULL}, parent,
              options.probe);
  job->label = g_strdup_printf("%s of \"%s\", seed %d", recipe, variant->name, seed);
  set_number(job, "seed", seed);
  set(job, "folder", options.folder);
  if (!has_suite(variant))
    set_default(job, "test-share", TEST_SHARE);
  if (!check_data(job, error) || !scale(job, options, error) ||
      !name_result(job, parent, options.folder, "runs", NULL, error))
    return NULL;
  set(job, "folder", job->path);
  return g_steal_pointer(&job);
}

static gboolean check_change(const char *target, const char *value, GError **error) {
  g_auto(GStrv) parts = g_strsplit(target, ".", 2);
  if (g_str_equal(parts[0], "filesink"))
    return pt_fail(error, PT_ERROR_SETTING,
                   "test.%s would lose the scores; choose their folder with -o", target);
  g_autoptr(GstElementFactory) factory = gst_element_factory_find(parts[1] ? parts[0] : value);
  if (!factory)
    return pt_fail(error, PT_ERROR_SETTING, "there is no element \"%s\"",
                   parts[1] ? parts[0] : value);
  g_autofree char *word = parts[1] ? pt_property_word(parts[1], value) : NULL;
  g_autoptr(GstElement) trial =
      pt_pipeline_new((char *[]){"fakesink", GST_OBJECT_NAME(factory), word, NULL}, error);
  return trial != NULL;
}

/* The settings test.ELEMENT.PROPERTY and test.ELEMENT. An empty one undoes its base's. */
static gboolean list_changes(PtJob *job, GError **error) {
  g_autoptr(GTree) changes = g_tree_new((GCompareFunc)strcmp);
  for (const PtLayer *layer = job->variant; layer; layer = layer->below)
    for (guint i = 0; i < layer->settings->len; i++) {
      const char *key = ((PtSetting *)layer->settings->pdata[i])->key;
      const char *target = g_str_has_prefix(key, TEST_SCOPE ".") ? key + sizeof TEST_SCOPE : "";
      g_autoptr(GstElementFactory) factory = gst_element_factory_find(target);
      if (factory || strchr(target, '.'))
        g_tree_insert(changes, (gpointer)target, (gpointer)pt_layer_get(job->variant, key));
    }
  g_autoptr(GStrvBuilder) pairs = g_strv_builder_new();
  for (GTreeNode *node = g_tree_node_first(changes); node; node = g_tree_node_next(node)) {
    const char *target = g_tree_node_key(node), *value = g_tree_node_value(node);
    if (*value && !check_change(target, value, error))
      return FALSE;
    if (*value)
      g_strv_builder_add_many(pairs, target, value, NULL);
  }
  job->changes = g_strv_builder_end(pairs);
  return TRUE;
}

PtJob *pt_job_new_test(const PtVariant *variant, const PtJob *parent, PtJobOptions options,
                       GError **error) {
  gboolean latent =
      parent ? mentions(parent, "split") : pt_model_is_latent(pt_layer_get(variant, "model"));
  g_autoptr(PtJob) job =
      job_new(variant, pt_description_built_in(latent ? "latentablate" : "ablate"),
              (const char *[]){TEST_SCOPE, PT_SHARED_SCOPE, NULL}, parent, options.probe);
  job->label = g_strdup_printf("test of \"%s\"", variant->name);
  set(job, "scores", options.folder);
  set_default(job, "test-share", TEST_SHARE);
  if (get(job, "suite")) {
    set(job, "data", "");
    set(job, "synthetic", "");
  }
  g_autoptr(GstElement) pipeline = check_data(job, error) ? pt_job_pipeline(job, error) : NULL;
  if (!pipeline || !list_changes(job, error) ||
      !name_result(job, parent, options.folder, "scores", ".csv", error))
    return NULL;
  g_autofree char *partial = g_strconcat(job->path, ".partial", NULL);
  set(job, "scores", partial);
  return g_steal_pointer(&job);
}

static double share_of(const PtJob *job) {
  double share;
  return get(job, "test-share") && pt_parse_number(get(job, "test-share"), &share) ? share : 0;
}

static gboolean lists(const PtJob *job, const char *name, const char *dataset) {
  g_auto(GStrv) datasets = pt_split_list(get(job, name));
  return g_strv_contains((const char **)datasets, dataset);
}

gboolean pt_job_check_unseen(const PtJob *test, const PtJob *run, GError **error) {
  if (!get(test, "data") || g_strcmp0(get(test, "data"), get(run, "data")) != 0)
    return TRUE;
  if (g_strcmp0(get(run, "split"), get(test, "split")) != 0)
    return pt_fail(error, PT_ERROR_SETTING,
                   "%s might see the test's windows, since they split the file differently; set "
                   "split in [plan] alone",
                   run->label);
  if (share_of(run) < share_of(test))
    return pt_fail(
        error, PT_ERROR_SETTING,
        "%s would see the test's windows, since its test-share is %g and the test's %g; %s",
        run->label, share_of(run), share_of(test),
        mentions(run, "test-share") ? "set test-share in [plan] alone"
                                    : "start the recipe with @windows");
  g_auto(GStrv) held = pt_split_list(get(test, "hold-out"));
  for (char **dataset = held; *dataset; dataset++)
    if (!lists(run, "exclude", *dataset) && !lists(run, "hold-out", *dataset))
      return pt_fail(error, PT_ERROR_SETTING,
                     "%s would learn from %s, all of which is tested on; name it in train.exclude",
                     run->label, *dataset);
  return TRUE;
}

gboolean pt_job_play(const PtJob *job, GstElement *pipeline, GError **error) {
  if (pipeline && pt_pipeline_run(pipeline, error))
    return TRUE;
  g_prefix_error(error, "%s: ", job->label);
  return FALSE;
}

static char *state_path(const PtJob *run) {
  return g_build_filename(run->path, "state.safetensors", NULL);
}

gboolean pt_job_is_done(const PtJob *job) {
  g_autofree char *state = state_path(job);
  g_autofree char *weights = g_build_filename(job->path, pt_model_files[1], NULL);
  return g_file_test(job->changes ? job->path : weights, G_FILE_TEST_IS_REGULAR) &&
         !g_file_test(state, G_FILE_TEST_EXISTS);
}

gboolean pt_job_finish(const PtJob *job, GError **error) {
  g_autofree char *state = state_path(job);
  return (job->changes ? g_rename(get(job, "scores"), job->path) : g_unlink(state)) == 0 ||
         pt_fail(error, PT_ERROR_INPUT, "cannot write %s: %s", job->path, g_strerror(errno));
}
