#include "core/model/model.h"

#include "core/hub/hub.h"

/* Raise this when loading derives other weights from the same checkpoint. */
#define LOADER_VERSION "1"

const char *const pt_model_files[] = {"config.json", "model.safetensors", NULL};

static const PtBackboneClass *const backbones[] = {&pt_chronos2_class};

static void model_clear(PtModel *model) {
  g_free(model->name);
  if (model->backbone)
    model->backbone->class->free(model->backbone);
}

PT_DEFINE_SHARED(PtModel, pt_model, model_clear)

char *pt_model_locate(const char *name, PtProgress progress, GError **error) {
  if (!g_file_test(name, G_FILE_TEST_IS_DIR)) {
    if (pt_hub_is_name(name))
      return pt_hub_fetch(name, pt_model_files, progress, error);
    return pt_fail_null(error, PT_ERROR_MODEL,
                        "the model \"%s\" is neither a folder nor a Hugging Face name such as %s",
                        name, PT_DEFAULT_MODEL);
  }
  for (const char *const *file = pt_model_files; *file; file++) {
    g_autofree char *path = g_build_filename(name, *file, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
      return pt_fail_null(error, PT_ERROR_MODEL, "the model folder %s has no %s", name, *file);
  }
  return g_strdup(name);
}

static const PtBackboneClass *find_class(JsonObject *config) {
  for (gsize i = 0; i < G_N_ELEMENTS(backbones); i++)
    if (backbones[i]->recognises(config))
      return backbones[i];
  return NULL;
}

const char *pt_model_identify(const char *folder) {
  g_autofree char *path = g_build_filename(folder, pt_model_files[0], NULL);
  g_autoptr(JsonObject) config = pt_json_load(path, NULL);
  const PtBackboneClass *class = config ? find_class(config) : NULL;
  return class ? class->name : NULL;
}

static char *describe_recipe(JsonObject *config) {
  g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), config);
  g_autofree char *text = json_to_string(root, FALSE);
  return g_strconcat(LOADER_VERSION, text, NULL);
}

PtModel *pt_model_load(const char *name, PtDevice *device, PtPrecision precision,
                       PtProgress progress, GError **error) {
  g_autofree char *folder = pt_model_locate(name, progress, error);
  if (!folder)
    return NULL;
  g_autofree char *config_path = g_build_filename(folder, pt_model_files[0], NULL);
  g_autofree char *weights_path = g_build_filename(folder, pt_model_files[1], NULL);
  g_autoptr(JsonObject) config = pt_json_load(config_path, error);
  if (!config)
    return NULL;
  const PtBackboneClass *class = find_class(config);
  if (!class)
    return pt_fail_null(error, PT_ERROR_MODEL, "%s is not a Chronos-2 model", name);
  g_autoptr(PtSafetensors) file = pt_safetensors_open(weights_path, error);
  if (!file)
    return NULL;

  g_autofree char *recipe = describe_recipe(config);
  g_autoptr(PtPackCache) cache =
      pt_pack_cache_open(device, weights_path, pt_precision_name(precision), recipe);
  PtLoader loader = {.device = device, .file = file, .cache = cache};
  g_autoptr(PtModel) model = g_atomic_rc_box_new0(PtModel);
  model->name = g_strdup(name);
  model->precision = precision;
  model->backbone =
      class->load((PtJsonReader){config, config_path, &loader.error}, &loader, precision, progress);
  if (loader.error) {
    g_propagate_error(error, loader.error);
    return NULL;
  }
  pt_pack_cache_save(cache);
  return g_steal_pointer(&model);
}
