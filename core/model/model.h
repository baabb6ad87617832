/* A model: a folder of config.json and model.safetensors, or a Hugging Face name. It is either a
 * backbone; or a Pythia, which holds only what was trained and names its backbone; or a LatentTSF,
 * which has none. */
#pragma once

#include "core/model/backbone.h"

/* The Pythia that ships with the library. */
#define PT_DEFAULT_MODEL "builtin:pythia"

/* The files of a model, ending in NULL. */
extern const char *const pt_model_files[];

typedef struct {
  char *name;
  PtPrecision precision;
  PtStore *store;
  JsonObject
      *manifest; /* a Pythia's config (manifest.h); a backbone gets an empty one. store->lock */

  PtBackbone *backbone;
  PtBackbone *teacher; /* a copy on moving averages, while the encoder learns; or NULL */
  JsonObject *backbone_config;
  PtSafetensors *backbone_file;
  char *encoder_id; /* changes with the encoder's weights and arithmetic; NULL while it learns */
} PtModel;

PT_DECLARE_SHARED(PtModel, pt_model)

/* The folder that holds the model, which is downloaded if need be. */
char *pt_model_locate(const char *name, PtProgress progress, GError **error);

/* The kind of model in a folder, such as "Chronos-2", or NULL if it is none that we run. */
const char *pt_model_identify(const char *folder);

PtModel *pt_model_load(const char *name, PtDevice *device, PtPrecision precision,
                       PtProgress progress, GError **error);

/* Here a backbone's folder may lack weights, which then start at random. */
PtModel *pt_model_load_to_train(const char *name, PtDevice *device, PtPrecision precision,
                                const PtTraining *training, PtProgress progress, GError **error);

/* Loads a LatentTSF, whose `backbone` is NULL. Training may start one from a `name` of NULL. */
PtModel *pt_model_load_latent(const char *name, PtDevice *device, const PtTraining *training,
                              PtProgress progress, GError **error);

/* Whether `name` is the folder of a LatentTSF. */
gboolean pt_model_is_latent(const char *name);

/* A digest of what a training run starts from. */
char *pt_model_fingerprint(const PtModel *model);

/* Writes the model as it is now: a Pythia if it has parameters of its own, else a whole backbone.
 */
gboolean pt_model_save(const PtModel *model, const char *folder, GError **error);
