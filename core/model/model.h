/* A model: a folder of config.json and model.safetensors, or a Hugging Face name. */
#pragma once

#include "core/model/backbone.h"

#define PT_DEFAULT_MODEL "amazon/chronos-2"

/* The files of a model, ending in NULL. */
extern const char *const pt_model_files[];

typedef struct {
  char *name;
  PtPrecision precision;
  PtBackbone *backbone;
} PtModel;

PT_DECLARE_SHARED(PtModel, pt_model)

/* The folder that holds the model, which is downloaded if need be. */
char *pt_model_locate(const char *name, PtProgress progress, GError **error);

/* The kind of model in a folder, such as "Chronos-2", or NULL if it is none that we run. */
const char *pt_model_identify(const char *folder);

PtModel *pt_model_load(const char *name, PtDevice *device, PtPrecision precision,
                       PtProgress progress, GError **error);
