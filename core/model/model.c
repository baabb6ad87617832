#include "core/model/model.h"

#include "core/hub/hub.h"
#include "core/model/manifest.h"
#include "core/shipped.h"

/* Raise this when loading derives other weights from the same checkpoint. */
#define LOADER_VERSION "4"

const char *const pt_model_files[] = {"config.json", "model.safetensors", NULL};

static const PtBackboneClass *const backbones[] = {&pt_chronos2_class, &pt_chronos3_class};

/* Work that nobody read may still be queued, and PoCL aborts if the process exits while it compiles
 * a kernel for it. */
static void model_clear(PtModel *model) {
  if (model->store)
    pt_device_finish(model->store->device);
  g_free(model->name);
  if (model->backbone)
    model->backbone->class->free(model->backbone);
  if (model->teacher)
    model->teacher->class->free(model->teacher);
  g_clear_pointer(&model->store, pt_store_free);
  g_clear_pointer(&model->manifest, json_object_unref);
  g_clear_pointer(&model->backbone_config, json_object_unref);
  pt_safetensors_unref(model->backbone_file);
  g_free(model->encoder_id);
}

PT_DEFINE_SHARED(PtModel, pt_model, model_clear)

static char *locate_shipped(GError **error) {
  char *folder = pt_find_shipped("gst-pythia/models/pythia", "models/pythia");
  return folder ? folder
                : pt_fail_null(error, PT_ERROR_MODEL,
                               PT_DEFAULT_MODEL " is missing from the library's folder "
                                                "gst-pythia/models; install gst-pythia again");
}

char *pt_model_locate(const char *name, PtProgress progress, GError **error) {
  if (g_str_equal(name, PT_DEFAULT_MODEL))
    return locate_shipped(error);
  if (!g_file_test(name, G_FILE_TEST_IS_DIR)) {
    if (pt_hub_is_name(name))
      return pt_hub_fetch(name, pt_model_files, progress, error);
    return pt_fail_null(
        error, PT_ERROR_MODEL,
        "the model \"%s\" is neither a folder nor a Hugging Face name such as amazon/chronos-2",
        name);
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
  return class                           ? class->name
         : pt_is_manifest(config)        ? "Pythia"
         : pt_is_latent_manifest(config) ? "LatentTSF"
                                         : NULL;
}

gboolean pt_model_is_latent(const char *name) {
  return name && g_strcmp0(pt_model_identify(name), "LatentTSF") == 0;
}

typedef struct {
  char *folder, *config_path, *weights_path;
  JsonObject *config;
  PtSafetensors *weights;
} Checkpoint;

static void checkpoint_clear(Checkpoint *checkpoint) {
  g_free(checkpoint->folder);
  g_free(checkpoint->config_path);
  g_free(checkpoint->weights_path);
  g_clear_pointer(&checkpoint->config, json_object_unref);
  pt_safetensors_unref(checkpoint->weights);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checkpoint, checkpoint_clear)

static gboolean open_checkpoint(Checkpoint *self, const char *name, gboolean may_be_blank,
                                PtProgress progress, GError **error) {
  g_autofree char *local = g_build_filename(name, pt_model_files[1], NULL);
  gboolean blank = may_be_blank && g_file_test(name, G_FILE_TEST_IS_DIR) &&
                   !g_file_test(local, G_FILE_TEST_EXISTS);
  self->folder = blank ? g_strdup(name) : pt_model_locate(name, progress, error);
  if (!self->folder)
    return FALSE;
  self->config_path = g_build_filename(self->folder, pt_model_files[0], NULL);
  self->weights_path = g_build_filename(self->folder, pt_model_files[1], NULL);
  self->config = pt_json_load(self->config_path, error);
  if (self->config)
    self->weights = blank ? pt_safetensors_new() : pt_safetensors_open(self->weights_path, error);
  return self->weights != NULL;
}

static gboolean load_backbone(PtModel *model, const Checkpoint *checkpoint, PtProgress progress,
                              GError **error) {
  PtStore *store = model->store;
  const PtBackboneClass *class = find_class(checkpoint->config);
  if (!class)
    return pt_fail(error, PT_ERROR_MODEL, "%s is not a Chronos-2 or Chronos-3 model",
                   checkpoint->folder);
  g_autofree char *config = pt_json_format(checkpoint->config, TRUE);
  g_autofree char *recipe = g_strconcat(LOADER_VERSION, config, NULL);
  g_autoptr(PtPackCache) cache = pt_pack_cache_open(store->device, checkpoint->weights_path,
                                                    pt_precision_name(model->precision), recipe);
  PtLoader loader = {
      .device = store->device, .file = checkpoint->weights, .cache = cache, .store = store};
  PtJsonReader reader = {checkpoint->config, checkpoint->config_path, &loader.error};
  model->backbone = class->load(reader, &loader, model->precision, progress);
  gboolean encoder_learns =
      pt_store_rate(store, "embedding") > 0 || pt_store_rate(store, "encoder") > 0;
  if (encoder_learns && !loader.error && store->averaging) {
    loader = (PtLoader){.device = store->device,
                        .file = checkpoint->weights,
                        .cache = cache,
                        .store = store,
                        .averaged = TRUE};
    model->teacher = class->load(reader, &loader, model->precision, (PtProgress){0});
  }
  if (loader.error) {
    g_propagate_error(error, loader.error);
    return FALSE;
  }
  pt_pack_cache_save(cache);
  g_autofree char *retrained =
      pt_store_has(store, "encoder.block.0.") || pt_store_has(store, "input_")
          ? pt_fingerprint(store->trained)
          : NULL;
  if (!encoder_learns)
    model->encoder_id = g_strjoin(" ", pt_pack_cache_stamp(cache),
                                  pt_precision_name(model->precision), retrained, NULL);
  model->backbone_config = json_object_ref(checkpoint->config);
  model->backbone_file = pt_safetensors_ref(checkpoint->weights);
  return TRUE;
}

/* Only the kernels in assembly multiply int8 faster than f32. */
static PtPrecision choose_precision(JsonObject *config, const PtDevice *device, gboolean training) {
  const PtBackboneClass *class = find_class(config);
  return !training && device->target->assembly && class && class->bears_int8 &&
                 class->bears_int8(config)
             ? PT_PRECISION_INT8
             : PT_PRECISION_F32;
}

PtModel *pt_model_load_to_train(const char *name, PtDevice *device, PtPrecision precision,
                                const PtTraining *training, PtProgress progress, GError **error) {
  g_auto(Checkpoint) own = {0}, below = {0};
  if (!open_checkpoint(&own, name, training != NULL, progress, error))
    return NULL;
  if (pt_is_latent_manifest(own.config))
    return pt_fail_null(error, PT_ERROR_MODEL,
                        "%s is a LatentTSF, which has no backbone; it runs from a local folder, in "
                        "pythiaforecast or after latentscale",
                        name);
  gboolean pythia = pt_is_manifest(own.config);
  g_autofree char *backbone = pythia ? pt_manifest_backbone(own.config, own.folder, error) : NULL;
  if (pythia && !(backbone && open_checkpoint(&below, backbone, FALSE, progress, error) &&
                  pt_manifest_check_backbone(own.config, below.weights, error)))
    return NULL;

  if (precision == PT_PRECISION_AUTO)
    precision = choose_precision((pythia ? below : own).config, device, training != NULL);
  g_autoptr(PtModel) model = g_atomic_rc_box_new0(PtModel);
  model->name = g_strdup(name);
  model->precision = precision;
  model->manifest = pythia ? json_object_ref(own.config)
                           : pt_manifest_new(name, own.folder, training ? own.weights : NULL);
  model->store =
      pt_store_new(device, precision, name, pythia ? own.weights : NULL, training, error);
  return model->store && load_backbone(model, pythia ? &below : &own, progress, error)
             ? g_steal_pointer(&model)
             : NULL;
}

PtModel *pt_model_load(const char *name, PtDevice *device, PtPrecision precision,
                       PtProgress progress, GError **error) {
  return pt_model_load_to_train(name, device, precision, NULL, progress, error);
}

PtModel *pt_model_load_latent(const char *name, PtDevice *device, const PtTraining *training,
                              PtProgress progress, GError **error) {
  g_auto(Checkpoint) own = {0};
  if (name && !open_checkpoint(&own, name, FALSE, progress, error))
    return NULL;
  if (name && !pt_is_latent_manifest(own.config))
    return pt_fail_null(error, PT_ERROR_MODEL,
                        "%s is not a LatentTSF; `pythia train latenttsf` makes one", name);
  if (name && !pt_manifest_check_version(own.config, own.folder, error))
    return NULL;
  g_autoptr(PtModel) model = g_atomic_rc_box_new0(PtModel);
  model->name = g_strdup(name ? name : "the new model");
  model->manifest = name ? json_object_ref(own.config) : pt_latent_manifest_new();
  model->store = pt_store_new(device, PT_PRECISION_F32, model->name, own.weights, training, error);
  return model->store ? g_steal_pointer(&model) : NULL;
}

/* A new LatentTSF has no weights, and only its manifest tells it from another. */
char *pt_model_fingerprint(const PtModel *model) {
  const PtSafetensors *trained = model->store->trained;
  if (model->backbone)
    return pt_fingerprint(trained->path ? trained : model->backbone_file);
  g_autofree char *weights = pt_fingerprint(trained);
  g_autofree char *manifest = pt_json_format(model->manifest, TRUE);
  g_autofree char *both = g_strconcat(weights, manifest, NULL);
  return g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
}

gboolean pt_model_save(const PtModel *model, const char *folder, GError **error) {
  g_autoptr(GPtrArray) parameters = pt_store_list(model->store);
  gboolean pythia = model->store->trained->path != NULL;
  for (guint i = 0; i < parameters->len; i++)
    pythia = pythia || !((PtParameter *)parameters->pdata[i])->inherited;
  if (pythia && model->backbone && !model->backbone_file->path)
    return pt_fail(error, PT_ERROR_MODEL,
                   "%s has no weights to build on; `pythia train backbone` makes them",
                   model->name);

  g_autoptr(PtSafetensors) file =
      pt_safetensors_copy(pythia ? model->store->trained : model->backbone_file);
  g_hash_table_insert(file->metadata, g_strdup("format"), g_strdup("pt"));
  for (guint i = 0; i < parameters->len; i++) {
    const PtParameter *parameter = parameters->pdata[i];
    if (pt_parameter_changes(parameter) &&
        !pt_store_export(file, parameter->name, parameter->rank, parameter->tensor, error))
      return FALSE;
  }
  g_autofree char *config_path = g_build_filename(folder, pt_model_files[0], NULL);
  g_autofree char *weights_path = g_build_filename(folder, pt_model_files[1], NULL);
  g_rec_mutex_lock(&model->store->lock);
  g_autofree char *config = pt_json_format(pythia ? model->manifest : model->backbone_config, TRUE);
  g_rec_mutex_unlock(&model->store->lock);
  return g_file_set_contents(config_path, config, -1, error) &&
         pt_safetensors_save(file, weights_path, error);
}
