/* A sentence encoder behind a cache of its vectors. It is fetched and loaded when a text is first
 * missing from that cache. */
#pragma once

#include "core/tensor/tensor.h"
#include "core/text/texts.h"

#define PT_DEFAULT_TEXT_ENCODER "intfloat/e5-small-v2"

/* Inside a model's folder, it stands in for the default encoder. */
#define PT_TEXT_ENCODER_FOLDER "text-encoder"

/* The files of an encoder, ending in NULL. One is in a subfolder. */
extern const char *const pt_text_encoder_files[];

typedef struct PtTextEncoder PtTextEncoder;

typedef struct {
  const char *name;   /* a folder or a Hugging Face name */
  const char *model;  /* the name of the model that it serves, or NULL */
  const char *prefix; /* put before each text; NULL for the encoder's usual one */
  PtDevice *device;
  PtPrecision precision;
  PtProgress progress;
} PtTextEncoderSettings;

/* Reads no more than config.json, for the width, and does not download the default's. */
PtTextEncoder *pt_text_encoder_new(const PtTextEncoderSettings *settings, GError **error);

int pt_text_encoder_width(const PtTextEncoder *self);

/* The vectors of `texts`, an array of strings, not normalised. */
PtTexts *pt_text_encoder_embed(PtTextEncoder *self, const GPtrArray *texts, GError **error);

/* Only those that the cache has, so it loads nothing. */
PtTexts *pt_text_encoder_recall(PtTextEncoder *self, const GPtrArray *texts);

void pt_text_encoder_free(PtTextEncoder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtTextEncoder, pt_text_encoder_free)
